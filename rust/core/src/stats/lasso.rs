//! The path of the logistic or Cox lasso, by coordinate descent on Newton's quadratic model.
//!
//! scikit-learn takes sixty times as long to reach six columns, and every outer fold needs that.

use nalgebra::{DVector, DVectorView};

use crate::Result;
use crate::cohort::Table;
use crate::error::require;
use crate::stats::logistic::sigmoid;
use crate::stats::risk_sets::RiskSets;

/// Each penalty on the path is this share of the one before.
const SHRINK: f64 = 0.95;
const MOST_PENALTIES: usize = 135;
const TOLERANCE: f64 = 1e-7;

struct Path<'a> {
    /// The intercept is last.
    columns: Vec<DVectorView<'a, f64>>,
    penalised: Vec<bool>,
    labels: DVector<f64>,
    /// For a Cox model.
    risk_sets: Option<RiskSets>,
    slopes: Vec<f64>,
    predictor: DVector<f64>,
    active: Vec<usize>,
    lengths: Vec<f64>,
    /// For each column outside the active set, at least the size of its gradient at `residuals`.
    gradients: Vec<f64>,
    residuals: DVector<f64>,
}

impl Path<'_> {
    /// What the model expects of each label, and the variance of that.
    fn moments(&self) -> (DVector<f64>, DVector<f64>) {
        if let Some(sets) = &self.risk_sets {
            let expected = DVector::from(sets.hazards(self.predictor.as_slice(), None).expected);
            return (expected.clone(), expected);
        }
        let chances = self.predictor.map(sigmoid);
        let variances = chances.map(|chance| chance * (1.0 - chance));
        (chances, variances)
    }

    /// Updates `gradients`, exactly wherever one might exceed `penalty`.
    ///
    /// A gradient can grow by no more than its column's length times that of the change in the residuals.
    fn update_gradients(&mut self, penalty: f64) {
        let residuals = &self.labels - self.moments().0;
        let drift = (&residuals - &self.residuals).norm();
        for ((gradient, column), length) in self.gradients.iter_mut().zip(&self.columns).zip(&self.lengths) {
            *gradient += drift * length;
            if *gradient > penalty {
                *gradient = column.dot(&residuals).abs();
            }
        }
        self.active.iter().for_each(|&at| self.gradients[at] = 0.0);
        self.residuals = residuals;
    }

    fn fit_active(&mut self, penalty: f64) {
        let tolerance = TOLERANCE * self.labels.len() as f64;
        for _ in 0..25 {
            let (chances, variances) = self.moments();
            let weights = variances.map(|variance| variance.max(1e-3));
            let weighted: Vec<_> =
                self.active.iter().map(|&at| self.columns[at].component_mul(&weights)).collect();
            let curvatures: Vec<_> =
                self.active.iter().zip(&weighted).map(|(&at, w)| w.dot(&self.columns[at])).collect();
            let mut residuals = &self.labels - chances;
            let mut sweep = || {
                let mut largest = 0.0_f64;
                for ((&at, weighted), curvature) in self.active.iter().zip(&weighted).zip(&curvatures) {
                    let gradient = self.columns[at].dot(&residuals) + curvature * self.slopes[at];
                    let threshold = if self.penalised[at] { penalty } else { 0.0 };
                    let change = (gradient.abs() - threshold).max(0.0).copysign(gradient)
                        / curvature.max(1e-12)
                        - self.slopes[at];
                    self.slopes[at] += change;
                    residuals.axpy(-change, weighted, 1.0);
                    self.predictor.axpy(change, &self.columns[at], 1.0);
                    largest = largest.max(curvature * change * change);
                }
                largest
            };
            if (0..100).take_while(|_| sweep() > tolerance).count() == 0 {
                return;
            }
        }
    }
}

/// The `offered` columns that the lasso holds when it first holds `count`, the largest slope first.
/// If its path ends sooner, there are fewer. The columns are to be standardised; `fixed` ones pay nothing.
pub fn first_chosen(
    columns: Table,
    has_event: &[bool],
    times: Option<&[f64]>,
    fixed: &[usize],
    offered: &[usize],
    count: usize,
) -> Result<Vec<usize>> {
    let used = [offered, fixed].concat();
    require!(
        has_event.len() == columns.rows() && used.iter().all(|&at| at < columns.width()),
        "the sizes do not match"
    );
    let (rows, ones) = (columns.rows(), vec![1.0; columns.rows()]);
    let penalised: Vec<bool> = (0..=used.len()).map(|at| at < offered.len()).collect();
    let slices = used.iter().map(|&at| columns.column(at)).chain([&ones[..]]);
    let columns: Vec<_> = slices.map(|column| DVectorView::from_slice(column, rows)).collect();
    let mut path = Path {
        lengths: columns.iter().map(|column| column.norm()).collect(),
        gradients: vec![f64::INFINITY; columns.len()],
        residuals: DVector::zeros(rows),
        columns,
        labels: DVector::from_iterator(rows, has_event.iter().map(|&event| f64::from(event))),
        risk_sets: times.map(|times| RiskSets::new(times, has_event)).transpose()?,
        slopes: vec![0.0; penalised.len()],
        predictor: DVector::zeros(rows),
        active: (0..penalised.len()).filter(|&at| !penalised[at]).collect(),
        penalised,
    };
    path.fit_active(0.0);
    path.update_gradients(0.0);
    let (mut penalty, mut chosen) = (path.gradients.iter().copied().fold(0.0, f64::max), Vec::new());
    for _ in 0..MOST_PENALTIES {
        penalty *= SHRINK;
        loop {
            path.active.extend((0..path.gradients.len()).filter(|&at| path.gradients[at] > penalty));
            path.fit_active(penalty);
            // The next penalty starts from these too.
            path.update_gradients(penalty * SHRINK);
            if !path.gradients.iter().any(|&gradient| gradient > penalty) {
                break;
            }
        }
        chosen =
            path.active.iter().copied().filter(|&at| path.penalised[at] && path.slopes[at] != 0.0).collect();
        if chosen.len() >= count {
            break;
        }
    }
    chosen.sort_by(|&a, &b| path.slopes[b].abs().total_cmp(&path.slopes[a].abs()));
    Ok(chosen.into_iter().take(count).map(|at| used[at]).collect())
}
