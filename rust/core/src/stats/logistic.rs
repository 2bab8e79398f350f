//! Logistic regression in 64 bits, for the models that are printed and saved.

use nalgebra::{DMatrix, DVector};

use crate::cohort::{Table, mean_and_spread};
use crate::error::require;
use crate::{Error, Result};

const MOST_STEPS: usize = 500;
/// A column that keeps less than this share of its variance beside the earlier ones is aliased.
const ALIASED: f64 = 1e-11;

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
}

/// The intercept comes first. An aliased column has slope 0 and an error of NaN.
pub struct Fit {
    pub coefficients: Vec<f64>,
    pub standard_errors: Vec<f64>,
    pub deviance: f64,
    /// The likelihood has no maximum, and `deviance` is its limit.
    pub separated: bool,
}

pub(crate) fn sigmoid(value: f64) -> f64 {
    (1.0 + (-value).exp()).recip()
}

/// nalgebra's `tr_mul` is not blocked, and is several times slower than a plain product on many columns.
fn cross_products(left: &DMatrix<f64>, right: &DMatrix<f64>) -> DMatrix<f64> {
    if left.ncols() > 16 { left.transpose() * right } else { left.tr_mul(right) }
}

/// The model at one set of coefficients.
struct Point {
    coefficients: DVector<f64>,
    deviance: f64,
    objective: f64,
    gradient: DVector<f64>,
    covariance: DMatrix<f64>,
}

struct Model<'a> {
    /// An intercept and standardised columns.
    design: DMatrix<f64>,
    response: Response<'a>,
    ridges: DVector<f64>,
    is_firth: bool,
}

impl Model<'_> {
    /// `None` where the information matrix has become singular.
    fn at(&self, coefficients: DVector<f64>) -> Option<Point> {
        let rows = self.design.nrows();
        let log_odds = &self.design * &coefficients + DVector::from_column_slice(self.response.offsets);
        let mut deviance = 0.0;
        let mut risks = DVector::zeros(rows);
        let mut residuals = DVector::zeros(rows);
        let mut weights = DVector::zeros(rows);
        for (row, (&t, &chance)) in log_odds.iter().zip(self.response.chances).enumerate() {
            // Both tails are computed directly, since 1 - risk loses its digits under separation.
            let odds = (-t.abs()).exp();
            let (smaller, larger) = (odds / (1.0 + odds), (1.0 + odds).recip());
            let (risk, rest) = if t > 0.0 { (larger, smaller) } else { (smaller, larger) };
            deviance += 2.0 * (chance * (-t).max(0.0) + (1.0 - chance) * t.max(0.0) + odds.ln_1p());
            risks[row] = risk;
            residuals[row] = chance * rest - (1.0 - chance) * risk;
            weights[row] = risk * rest;
        }
        let mut weighted = self.design.clone();
        weighted.column_iter_mut().for_each(|mut column| column.component_mul_assign(&weights));
        let information = cross_products(&weighted, &self.design) + DMatrix::from_diagonal(&self.ridges);
        let factor = information.cholesky()?;
        let covariance = factor.inverse();
        let shrinkage = self.ridges.component_mul(&coefficients);
        let mut objective = -(deviance + shrinkage.dot(&coefficients)) / 2.0;
        if self.is_firth {
            objective += factor.ln_determinant() / 2.0;
            let leverages = (weighted * &covariance).component_mul(&self.design).column_sum();
            residuals += leverages.component_mul(&risks.map(|risk| 0.5 - risk));
        }
        let gradient = self.design.tr_mul(&residuals) - shrinkage;
        Some(Point { coefficients, deviance, objective, gradient, covariance })
    }

    /// The optimum, and whether the coefficients were still running away when the gains ran out.
    fn maximise(&self) -> Option<(Point, bool)> {
        let mut point = self.at(DVector::zeros(self.design.ncols()))?;
        for _ in 0..MOST_STEPS {
            let step = &point.covariance * &point.gradient;
            let (gain, reach) = (step.dot(&point.gradient), (&self.design * &step).amax());
            if reach < 1e-9 || (gain < 1e-11 && reach > 0.5) {
                return Some((point, reach > 0.5));
            }
            let slack = 1e-13 * (1.0 + point.objective.abs());
            let mut tries =
                (0..30).filter_map(|halvings| self.at(&point.coefficients + &step * 0.5_f64.powi(halvings)));
            match tries.find(|next| next.objective >= point.objective - slack) {
                Some(next) if gain < 1e-15 => return Some((next, false)),
                Some(next) => point = next,
                None => return Some((point, reach > 0.5)),
            }
        }
        let running = (&self.design * (&point.covariance * &point.gradient)).amax() > 0.5;
        Some((point, running))
    }
}

/// The columns that add a direction to those before them, by Cholesky's method on their cross products.
fn independent(design: &DMatrix<f64>) -> Vec<usize> {
    let mut products = cross_products(design, design);
    let mut kept = Vec::new();
    for column in 0..design.ncols() {
        let (pivot, along) = (products[(column, column)], products.column(column).into_owned());
        if pivot > ALIASED * design.nrows() as f64 {
            products.ger(-pivot.recip(), &along, &along, 1.0);
            kept.push(column);
        }
    }
    kept
}

pub fn fit(columns: Table, response: Response, penalty: Penalty) -> Result<Fit> {
    let Response { chances, offsets } = response;
    require!([chances.len(), offsets.len()] == [columns.rows(); 2], "the rows do not match");
    require!(
        chances.iter().any(|&chance| chance > 0.0) && chances.iter().any(|&chance| chance < 1.0),
        "a model needs both cases and controls"
    );
    let size = columns.width() + 1;
    let mut ridges = DVector::zeros(size);
    if let Penalty::Ridges(given) = penalty {
        require!(given.len() == columns.width(), "each column needs a ridge");
        ridges.as_mut_slice()[1..].copy_from_slice(given);
    }
    let mut design = DMatrix::repeat(columns.rows(), size, 1.0);
    // Takes standardised coefficients back to the columns' own units.
    let mut units = DMatrix::identity(size, size);
    for (at, column) in (1..).zip(columns.columns()) {
        let (mean, spread) = mean_and_spread(column.iter().copied());
        let scale = if spread > 0.0 { spread.recip() } else { 0.0 };
        design.column_mut(at).iter_mut().zip(column).for_each(|(cell, value)| *cell = (value - mean) * scale);
        (units[(0, at)], units[(at, at)]) = (-mean * scale, scale);
    }
    // A ridge makes the fit unique, even where columns repeat each other.
    let is_ridged = ridges.iter().skip(1).all(|&ridge| ridge > 0.0);
    let kept = if is_ridged { (0..size).collect() } else { independent(&design) };
    let model = Model {
        design: design.select_columns(&kept),
        response,
        ridges: ridges.select_rows(&kept),
        is_firth: penalty == Penalty::Firth,
    };
    let units = units.select_columns(&kept);
    let (point, separated) =
        model.maximise().ok_or(Error::Input("the columns are too nearly collinear to fit".into()))?;
    let mut standard_errors = vec![f64::NAN; size];
    standard_errors[0] = (units.row(0) * &point.covariance).dot(&units.row(0)).sqrt();
    for (at, &column) in kept.iter().enumerate().skip(1) {
        standard_errors[column] = point.covariance[(at, at)].sqrt() * units[(column, at)];
    }
    let coefficients = (units * point.coefficients).data.into();
    Ok(Fit { coefficients, standard_errors, deviance: point.deviance, separated })
}
