//! Newton's method in 64 bits, for the models that are printed and saved.

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

use crate::cohort::{Table, mean_and_spread};
use crate::error::require;
use crate::{Error, Result};

const MOST_STEPS: usize = 500;
/// A column that keeps less than this share of its variance beside the earlier ones is aliased.
const ALIASED: f64 = 1e-11;

/// A log-likelihood and its derivatives, at one set of coefficients.
pub struct Evaluation {
    pub deviance: f64,
    pub score: DVector<f64>,
    pub information: DMatrix<f64>,
}

pub trait Likelihood {
    /// `design` has an intercept and standardised columns, and `linear` includes any offsets.
    fn evaluate(&self, design: &DMatrix<f64>, linear: &DVector<f64>) -> Evaluation;

    /// The log of any prior that rests on the information, and its gradient.
    fn prior(
        &self,
        _: &DMatrix<f64>,
        _: &DVector<f64>,
        _: &Cholesky<f64, Dyn>,
    ) -> Option<(f64, DVector<f64>)> {
        None
    }
}

/// The intercept comes first. An aliased column has slope 0 and an error of NaN.
pub struct Fit {
    pub coefficients: Vec<f64>,
    pub standard_errors: Vec<f64>,
    pub deviance: f64,
    /// The likelihood has no maximum, and `deviance` is its limit.
    pub separated: bool,
}

/// nalgebra's `tr_mul` is not blocked, and is several times slower than a plain product on many columns.
fn cross_products(left: &DMatrix<f64>, right: &DMatrix<f64>) -> DMatrix<f64> {
    if left.ncols() > 16 { left.transpose() * right } else { left.tr_mul(right) }
}

pub fn weighted_cross_products(columns: &DMatrix<f64>, weights: &DVector<f64>) -> DMatrix<f64> {
    let mut weighted = columns.clone();
    weighted.column_iter_mut().for_each(|mut column| column.component_mul_assign(weights));
    cross_products(&weighted, columns)
}

/// The model at one set of coefficients.
struct Point {
    coefficients: DVector<f64>,
    deviance: f64,
    objective: f64,
    gradient: DVector<f64>,
    /// Of the information, with the ridges.
    factor: Cholesky<f64, Dyn>,
}

struct Model<'a> {
    design: DMatrix<f64>,
    likelihood: &'a dyn Likelihood,
    offsets: DVector<f64>,
    ridges: DVector<f64>,
}

impl Model<'_> {
    /// `None` where the information matrix has become singular.
    fn at(&self, coefficients: DVector<f64>) -> Option<Point> {
        let linear = &self.design * &coefficients + &self.offsets;
        let Evaluation { deviance, score, information } = self.likelihood.evaluate(&self.design, &linear);
        let factor = (information + DMatrix::from_diagonal(&self.ridges)).cholesky()?;
        let shrinkage = self.ridges.component_mul(&coefficients);
        let mut objective = -(deviance + shrinkage.dot(&coefficients)) / 2.0;
        let mut gradient = score - shrinkage;
        if let Some((log_prior, slope)) = self.likelihood.prior(&self.design, &linear, &factor) {
            objective += log_prior;
            gradient += slope;
        }
        Some(Point { coefficients, deviance, objective, gradient, factor })
    }

    /// The optimum, and whether the coefficients were still running away when the gains ran out.
    fn maximise(&self) -> Option<(Point, bool)> {
        let mut point = self.at(DVector::zeros(self.design.ncols()))?;
        for _ in 0..MOST_STEPS {
            let step = point.factor.solve(&point.gradient);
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
        let running = (&self.design * point.factor.solve(&point.gradient)).amax() > 0.5;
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

/// `offsets` are a known part of the linear predictor. There is a ridge for each standardised slope.
pub fn fit(
    columns: Table,
    likelihood: &dyn Likelihood,
    offsets: &[f64],
    given_ridges: &[f64],
) -> Result<Fit> {
    require!(offsets.len() == columns.rows(), "the rows do not match");
    require!(given_ridges.len() == columns.width(), "each column needs a ridge");
    let size = columns.width() + 1;
    let ridges = DVector::from_iterator(size, [0.0].iter().chain(given_ridges).copied());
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
        likelihood,
        offsets: DVector::from_column_slice(offsets),
        ridges: ridges.select_rows(&kept),
    };
    let units = units.select_columns(&kept);
    let (point, separated) =
        model.maximise().ok_or(Error::Input("the columns are too nearly collinear to fit".into()))?;
    let covariance = point.factor.inverse();
    let mut standard_errors = vec![f64::NAN; size];
    standard_errors[0] = (units.row(0) * &covariance).dot(&units.row(0)).sqrt();
    for (at, &column) in kept.iter().enumerate().skip(1) {
        standard_errors[column] = covariance[(at, at)].sqrt() * units[(column, at)];
    }
    let coefficients = (units * point.coefficients).data.into();
    Ok(Fit { coefficients, standard_errors, deviance: point.deviance, separated })
}
