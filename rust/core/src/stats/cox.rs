//! Cox's regression, and the Poisson regression with which one Cox model imitates another.

use nalgebra::{DMatrix, DVector};

use super::regression::{Evaluation, Likelihood, weighted_cross_products};
use super::risk_sets::RiskSets;

/// The intercept stays where it starts, so the fitted linear predictor has a mean of zero.
impl Likelihood for RiskSets {
    fn evaluate(&self, design: &DMatrix<f64>, linear: &DVector<f64>) -> Evaluation {
        let hazards = self.hazards(linear.as_slice(), None);
        let (mut score, mut information) = self.derivatives(design, &hazards, None);
        score[0] = 0.0;
        information.row_mut(0).fill(0.0);
        information.column_mut(0).fill(0.0);
        information[(0, 0)] = 1.0;
        Evaluation { deviance: -2.0 * hazards.log_likelihood, score, information }
    }
}

/// Counts need not be whole. Each row's mean is its exposure times the exponential of its linear predictor.
pub struct Poisson<'a> {
    pub counts: &'a [f64],
    pub exposures: &'a [f64],
}

impl Likelihood for Poisson<'_> {
    fn evaluate(&self, design: &DMatrix<f64>, linear: &DVector<f64>) -> Evaluation {
        let counts = DVector::from_column_slice(self.counts);
        let means = linear.map(f64::exp).component_mul(&DVector::from_column_slice(self.exposures));
        Evaluation {
            deviance: 2.0 * (means.sum() - counts.dot(linear)),
            score: design.tr_mul(&(counts - &means)),
            information: weighted_cross_products(design, &means),
        }
    }
}
