//! Single fits and scores, in 64 bits.

pub mod auc;
pub mod correction;
pub mod lasso;
pub mod logistic;
