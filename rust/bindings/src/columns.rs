//! Summaries of each column of a matrix.

use evopanel_core::stats::columns;
use numpy::{IntoPyArray, PyUntypedArrayMethods};
use pyo3::prelude::*;

use crate::arrays::{List, Matrix, column_by_column};
use crate::statistics::Vector;

/// For fewer cells, handing Python's lock to another thread takes longer than the work.
const CELLS_WORTH_SHARING: usize = 20_000;

fn for_each_column<T: Send>(
    matrix: &Matrix,
    mut work: impl FnMut(usize, &[f64]) -> T + Send,
) -> PyResult<Vec<T>> {
    let (values, rows, width) = (column_by_column(matrix)?, matrix.shape()[0], matrix.shape()[1]);
    let mut all = || (0..width).map(|at| work(at, &values[at * rows..][..rows])).collect();
    Ok(if values.len() < CELLS_WORTH_SHARING { all() } else { matrix.py().detach(all) })
}

#[pyfunction]
pub fn known_means<'py>(py: Python<'py>, matrix: Matrix) -> PyResult<Vector<'py>> {
    Ok(for_each_column(&matrix, |_, column| columns::known_mean(column))?.into_pyarray(py))
}

#[pyfunction]
pub fn known_ranges<'py>(py: Python<'py>, matrix: Matrix) -> PyResult<Vector<'py>> {
    Ok(for_each_column(&matrix, |_, column| columns::known_range(column))?.into_pyarray(py))
}

#[pyfunction]
pub fn absolute_skewness<'py>(py: Python<'py>, matrix: Matrix) -> PyResult<Vector<'py>> {
    Ok(for_each_column(&matrix, |_, column| columns::absolute_skewness(column))?.into_pyarray(py))
}

/// The columns end to end, their means and their SDs.
#[pyfunction]
pub fn standardise<'py>(
    py: Python<'py>,
    matrix: Matrix,
) -> PyResult<(Vector<'py>, Vector<'py>, Vector<'py>)> {
    let mut values = Vec::with_capacity(matrix.len());
    let summaries = for_each_column(&matrix, |_, column| columns::standardise(column, &mut values))?;
    let (means, spreads): (Vec<f64>, Vec<f64>) = summaries.into_iter().unzip();
    Ok((values.into_pyarray(py), means.into_pyarray(py), spreads.into_pyarray(py)))
}

/// The columns end to end.
#[pyfunction]
pub fn fill_gaps<'py>(py: Python<'py>, matrix: Matrix, fills: List<f64>) -> PyResult<Vector<'py>> {
    let (fills, mut values) = (fills.as_slice()?, Vec::with_capacity(matrix.len()));
    for_each_column(&matrix, |at, column| columns::fill_gaps(column, fills[at], &mut values))?;
    Ok(values.into_pyarray(py))
}
