//! The vector arithmetic from which the kernels are built.

pub(crate) mod cholesky;
pub(crate) mod keys;
pub(crate) mod lanes;
pub(crate) mod products;
#[cfg(test)]
pub(crate) mod tests;
mod width;

pub use width::VectorWidth;
