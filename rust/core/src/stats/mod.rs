//! Single fits and scores, in 64 bits.

pub mod auc;
pub mod columns;
pub mod concordance;
pub mod correction;
pub mod cox;
pub mod lasso;
pub mod logistic;
pub mod regression;
pub mod risk_sets;
