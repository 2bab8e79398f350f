//! Single fits and scores.

use evopanel_core::correction::Correction;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

use crate::arrays::{Matrix, table};
use crate::jobs::raise;

type Vector<'py> = Bound<'py, PyArray1<f64>>;

#[pyfunction]
pub fn auc(scores: PyReadonlyArray1<f64>, is_case: PyReadonlyArray1<bool>) -> PyResult<f64> {
    evopanel_core::auc::auc(scores.as_slice()?, is_case.as_slice()?).map_err(raise)
}

#[pyfunction]
pub fn fit_correction<'py>(
    py: Python<'py>,
    columns: Matrix,
    nuisances: Matrix,
    reference: PyReadonlyArray1<bool>,
) -> PyResult<(Vector<'py>, Vector<'py>, Vector<'py>)> {
    let (columns, nuisances, reference) = (table(&columns)?, table(&nuisances)?, reference.as_slice()?);
    let fitted = py.detach(|| Correction::fit(columns, nuisances, reference)).map_err(raise)?;
    Ok((fitted.centres.into_pyarray(py), fitted.levels.into_pyarray(py), fitted.slopes.into_pyarray(py)))
}
