//! The numerical core of evopanel. It sees numbers only: no names, tables or Python.

pub mod adjustment;
pub mod batch;
pub mod cohort;
mod error;
pub mod fitness;
pub mod folds;
pub mod random;
pub mod search;
pub mod simd;
pub mod stats;
mod watch;

pub use error::{Error, Result};
pub use watch::Watch;
