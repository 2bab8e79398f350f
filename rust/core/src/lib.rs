//! The numerical core of evopanel. It sees numbers only: no names, tables or Python.

pub mod auc;
pub mod batch;
pub mod cohort;
pub mod correction;
mod error;
pub mod folds;
pub mod kernel;
pub mod lasso;
pub mod linear;
pub mod logistic;
pub mod random;
pub mod search;
mod watch;

pub use error::{Error, Result};
pub use watch::Watch;
