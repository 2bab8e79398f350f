//! Logistic regression in 64 bits, for the models that are printed and saved.

use nalgebra::{DMatrix, DVector};

use crate::cohort::{Table, mean_and_spread};
use crate::error::require;
use crate::{Error, Result};

const MOST_STEPS: usize = 500;
/// A column that keeps less than this share of its variance beside the earlier ones is aliased.
const ALIASED: f64 = 1e-11;

#[derive(Clone, Copy, PartialEq)]
pub enum Penalty {
    /// On standardised slopes. Zero gives maximum likelihood.
    Ridge(f64),
    /// Jeffreys' prior, as in Firth (1993), which keeps the estimate finite under separation.
    Firth,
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

/// An intercept and standardised columns, negated in the control rows.
struct Model {
    design: DMatrix<f64>,
    penalty: Penalty,
}

impl Model {
    /// `None` where the information matrix has become singular.
    fn at(&self, coefficients: DVector<f64>) -> Option<Point> {
        let margins = &self.design * &coefficients;
        let deviance = 2.0 * margins.iter().map(|m| (-m).max(0.0) + (-m.abs()).exp().ln_1p()).sum::<f64>();
        let mut misses = margins.map(|margin| sigmoid(-margin));
        let weights = misses.map(|miss| miss * (1.0 - miss));
        let mut weighted = self.design.clone();
        weighted.column_iter_mut().for_each(|mut column| column.component_mul_assign(&weights));
        let mut ridges = DVector::repeat(
            coefficients.len(),
            if let Penalty::Ridge(ridge) = self.penalty { ridge } else { 0.0 },
        );
        ridges[0] = 0.0;
        let factor =
            (cross_products(&weighted, &self.design) + DMatrix::from_diagonal(&ridges)).cholesky()?;
        let (covariance, pull) = (factor.inverse(), ridges.component_mul(&coefficients));
        let mut objective = -(deviance + pull.dot(&coefficients)) / 2.0;
        if self.penalty == Penalty::Firth {
            objective += factor.ln_determinant() / 2.0;
            let leverages = (weighted * &covariance).component_mul(&self.design).column_sum();
            misses.zip_apply(&leverages, |miss, leverage| *miss += leverage * (*miss - 0.5));
        }
        let gradient = self.design.tr_mul(&misses) - pull;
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

pub fn fit(columns: Table, is_case: &[bool], penalty: Penalty) -> Result<Fit> {
    require!(is_case.len() == columns.rows(), "the rows do not match");
    require!(is_case.contains(&true) && is_case.contains(&false), "a model needs both cases and controls");
    let size = columns.width() + 1;
    let mut design = DMatrix::from_fn(is_case.len(), size, |row, _| if is_case[row] { 1.0 } else { -1.0 });
    // Takes standardised coefficients back to the columns' own units.
    let mut units = DMatrix::identity(size, size);
    for (at, column) in (1..).zip(columns.columns()) {
        let (mean, spread) = mean_and_spread(column.iter().copied());
        let scale = if spread > 0.0 { spread.recip() } else { 0.0 };
        design
            .column_mut(at)
            .iter_mut()
            .zip(column)
            .for_each(|(sign, value)| *sign *= (value - mean) * scale);
        (units[(0, at)], units[(at, at)]) = (-mean * scale, scale);
    }
    let kept = if matches!(penalty, Penalty::Ridge(ridge) if ridge > 0.0) {
        (0..size).collect()
    } else {
        independent(&design)
    };
    let (model, units) =
        (Model { design: design.select_columns(&kept), penalty }, units.select_columns(&kept));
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
