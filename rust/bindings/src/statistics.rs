//! Single fits and scores.

use evopanel_core::stats::correction::Correction;
use evopanel_core::stats::logistic::{self, Fit, Penalty, Response};
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::arrays::{Indices, List, Matrix, column_by_column, table};
use crate::jobs::raise;

pub type Vector<'py> = Bound<'py, PyArray1<f64>>;
/// Coefficients, standard errors, deviance and separation.
pub type Fitted<'py> = (Vector<'py>, Vector<'py>, f64, bool);

pub fn fitted(py: Python, fit: Fit) -> Fitted {
    (fit.coefficients.into_pyarray(py), fit.standard_errors.into_pyarray(py), fit.deviance, fit.separated)
}

#[pyfunction]
pub fn auc(scores: List<f64>, is_case: List<bool>) -> PyResult<f64> {
    evopanel_core::stats::auc::auc(scores.as_slice()?, is_case.as_slice()?).map_err(raise)
}

#[pyfunction]
pub fn fit_correction<'py>(
    py: Python<'py>,
    columns: Matrix,
    nuisances: Matrix,
    reference: List<bool>,
    spares_rare_levels: bool,
) -> PyResult<(Vector<'py>, Vector<'py>, Vector<'py>)> {
    let (nuisances, reference) = (table(&nuisances)?, reference.as_slice()?);
    let columns = column_by_column(&columns)?.chunks(columns.shape()[0].max(1));
    let fitted =
        py.detach(|| Correction::fit(columns, nuisances, reference, spares_rare_levels)).map_err(raise)?;
    Ok((fitted.centres.into_pyarray(py), fitted.levels.into_pyarray(py), fitted.slopes.into_pyarray(py)))
}

#[pyfunction]
pub fn placements<'py>(
    py: Python<'py>,
    scores: List<f64>,
    is_case: List<bool>,
    weights: List<f64>,
    sets: Indices,
) -> PyResult<Bound<'py, PyArray2<f64>>> {
    let placed = evopanel_core::stats::auc::placements(
        scores.as_slice()?,
        is_case.as_slice()?,
        weights.as_slice()?,
        sets.as_slice()?,
    );
    Ok(Array2::from(placed.map_err(raise)?).into_pyarray(py))
}

/// Without ridges, the estimate is Firth's.
#[pyfunction]
pub fn fit_logistic<'py>(
    py: Python<'py>,
    columns: Matrix,
    chances: List<f64>,
    offsets: List<f64>,
    weights: List<f64>,
    ridges: Option<Vec<f64>>,
) -> PyResult<Fitted<'py>> {
    let columns = table(&columns)?;
    let response =
        Response { chances: chances.as_slice()?, offsets: offsets.as_slice()?, weights: weights.as_slice()? };
    let penalty = ridges.as_deref().map_or(Penalty::Firth, Penalty::Ridges);
    let fit = py.detach(|| logistic::fit(columns, response, penalty)).map_err(raise)?;
    Ok(fitted(py, fit))
}

#[pyfunction]
pub fn lasso_choice(
    py: Python,
    columns: Matrix,
    has_event: List<bool>,
    times: Option<List<f64>>,
    fixed: Vec<usize>,
    offered: Vec<usize>,
    count: usize,
) -> PyResult<Vec<usize>> {
    let (columns, has_event) = (table(&columns)?, has_event.as_slice()?);
    let times = times.as_ref().map(|times| times.as_slice()).transpose()?;
    py.detach(|| {
        evopanel_core::stats::lasso::first_chosen(columns, has_event, times, &fixed, &offered, count)
    })
    .map_err(raise)
}
