//! The logistic likelihood, with or without Firth's prior.

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

pub use super::regression::Fit;
use super::regression::{self, Evaluation, Likelihood, weighted_cross_products};
use crate::Result;
use crate::cohort::Table;
use crate::error::require;

#[derive(Clone, Copy, PartialEq)]
pub enum Penalty<'a> {
    /// One for each standardised slope. Zeros give maximum likelihood.
    Ridges(&'a [f64]),
    /// Jeffreys' prior, as in Firth (1993), which keeps the estimate finite under separation.
    Firth,
}

/// What is fitted, for each row.
#[derive(Clone, Copy)]
pub struct Response<'a> {
    /// 1 for a case and 0 for a control, or the probability that another model gives.
    pub chances: &'a [f64],
    /// A part of the log odds that is already known.
    pub offsets: &'a [f64],
    pub weights: &'a [f64],
}

pub(crate) fn sigmoid(value: f64) -> f64 {
    (1.0 + (-value).exp()).recip()
}

struct Logistic<'a> {
    response: Response<'a>,
    is_firth: bool,
}

impl Likelihood for Logistic<'_> {
    fn evaluate(&self, design: &DMatrix<f64>, log_odds: &DVector<f64>) -> Evaluation {
        let mut deviance = 0.0;
        let mut residuals = DVector::zeros(design.nrows());
        let mut variances = DVector::zeros(design.nrows());
        for (row, &t) in log_odds.iter().enumerate() {
            let (chance, weight) = (self.response.chances[row], self.response.weights[row]);
            // Both tails are computed directly, since 1 - risk loses its digits under separation.
            let odds = (-t.abs()).exp();
            let (smaller, larger) = (odds / (1.0 + odds), (1.0 + odds).recip());
            let (risk, rest) = if t > 0.0 { (larger, smaller) } else { (smaller, larger) };
            deviance += 2.0 * weight * (chance * (-t).max(0.0) + (1.0 - chance) * t.max(0.0) + odds.ln_1p());
            residuals[row] = weight * (chance * rest - (1.0 - chance) * risk);
            variances[row] = weight * risk * rest;
        }
        Evaluation {
            deviance,
            score: design.tr_mul(&residuals),
            information: weighted_cross_products(design, &variances),
        }
    }

    fn prior(
        &self,
        design: &DMatrix<f64>,
        log_odds: &DVector<f64>,
        factor: &Cholesky<f64, Dyn>,
    ) -> Option<(f64, DVector<f64>)> {
        self.is_firth.then(|| {
            let spreads = (design * factor.inverse()).component_mul(design).column_sum();
            let residuals = DVector::from_fn(design.nrows(), |row, _| {
                let (risk, rest) = (sigmoid(log_odds[row]), sigmoid(-log_odds[row]));
                self.response.weights[row] * risk * rest * spreads[row] * (0.5 - risk)
            });
            (factor.ln_determinant() / 2.0, design.tr_mul(&residuals))
        })
    }
}

pub fn fit(columns: Table, response: Response, penalty: Penalty) -> Result<Fit> {
    let Response { chances, offsets, weights } = response;
    require!([chances.len(), weights.len()] == [columns.rows(); 2], "the rows do not match");
    require!(
        chances.iter().any(|&chance| chance > 0.0) && chances.iter().any(|&chance| chance < 1.0),
        "a model needs both cases and controls"
    );
    let likelihood = Logistic { response, is_firth: penalty == Penalty::Firth };
    match penalty {
        Penalty::Ridges(ridges) => regression::fit(columns, &likelihood, offsets, ridges),
        Penalty::Firth => regression::fit(columns, &likelihood, offsets, &vec![0.0; columns.width()]),
    }
}
