//! Single fits and scores of follow-up times.

use evopanel_core::stats::concordance::{self, Followed};
use evopanel_core::stats::cox::Poisson;
use evopanel_core::stats::regression;
use evopanel_core::stats::risk_sets::RiskSets;
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{Indices, List, Matrix, table};
use crate::jobs::raise;
use crate::statistics::{Fitted, Vector, fitted};

#[derive(FromPyObject)]
pub struct FollowUpArrays<'py> {
    times: List<'py, f64>,
    has_event: List<'py, bool>,
}

fn require_rows(lengths: &[usize]) -> PyResult<()> {
    let are_equal = lengths.iter().all(|&length| length == lengths[0]);
    are_equal.then_some(()).ok_or_else(|| PyValueError::new_err("the rows do not match"))
}

impl FollowUpArrays<'_> {
    fn risk_sets(&self, rows: usize) -> PyResult<RiskSets> {
        require_rows(&[rows, self.times.as_slice()?.len()])?;
        RiskSets::new(self.times.as_slice()?, self.has_event.as_slice()?).map_err(raise)
    }
}

#[pyfunction]
pub fn fit_cox<'py>(
    py: Python<'py>,
    columns: Matrix,
    follow_up: FollowUpArrays,
    offsets: List<f64>,
    ridges: Vec<f64>,
) -> PyResult<Fitted<'py>> {
    let (columns, offsets) = (table(&columns)?, offsets.as_slice()?);
    let sets = follow_up.risk_sets(columns.rows())?;
    Ok(fitted(py, py.detach(|| regression::fit(columns, &sets, offsets, &ridges)).map_err(raise)?))
}

#[pyfunction]
pub fn fit_poisson<'py>(
    py: Python<'py>,
    columns: Matrix,
    counts: List<f64>,
    exposures: List<f64>,
    ridges: Vec<f64>,
) -> PyResult<Fitted<'py>> {
    let columns = table(&columns)?;
    let poisson = Poisson { counts: counts.as_slice()?, exposures: exposures.as_slice()? };
    require_rows(&[columns.rows(), poisson.counts.len(), poisson.exposures.len()])?;
    let offsets = vec![0.0; columns.rows()];
    Ok(fitted(py, py.detach(|| regression::fit(columns, &poisson, &offsets, &ridges)).map_err(raise)?))
}

/// Each row's expected events, and what its event adds to the hazard of the highest linear predictor.
#[pyfunction]
pub fn cox_hazards<'py>(
    py: Python<'py>,
    follow_up: FollowUpArrays,
    linear: List<f64>,
) -> PyResult<(Vector<'py>, Vector<'py>)> {
    let linear = linear.as_slice()?;
    let hazards = follow_up.risk_sets(linear.len())?.hazards(linear, None);
    Ok((hazards.expected.into_pyarray(py), hazards.increments.into_pyarray(py)))
}

/// The score and the flattened information, with each event's term weighted.
#[pyfunction]
pub fn cox_derivatives<'py>(
    py: Python<'py>,
    columns: Matrix,
    follow_up: FollowUpArrays,
    linear: List<f64>,
    weights: List<f64>,
) -> PyResult<(Vector<'py>, Vector<'py>)> {
    let (columns, linear, weights) = (table(&columns)?, linear.as_slice()?, weights.as_slice()?);
    require_rows(&[columns.rows(), linear.len(), weights.len()])?;
    let (score, information) =
        follow_up.risk_sets(linear.len())?.score_and_information(&columns.matrix(), linear, Some(weights));
    Ok((PyArray1::from_slice(py, score.as_slice()), PyArray1::from_slice(py, information.as_slice())))
}

#[pyfunction]
pub fn timed_placements<'py>(
    py: Python<'py>,
    scores: List<f64>,
    follow_up: FollowUpArrays,
    event_weights: List<f64>,
    weights: List<f64>,
    sets: Indices,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let (times, has_event) = (follow_up.times.as_slice()?, follow_up.has_event.as_slice()?);
    let followed = Followed { times, has_event, event_weights: event_weights.as_slice()? };
    let placed = concordance::placements(scores.as_slice()?, followed, weights.as_slice()?, sets.as_slice()?);
    Ok(Array2::from(placed.map_err(raise)?).into_pyarray(py))
}
