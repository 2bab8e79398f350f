//! Stepwise regression, SMOTE, strata and the grid of adjustments.

use evopanel_core::adjustment::Rows;
use evopanel_core::adjustment::grid::Grid;
use evopanel_core::adjustment::smote::Smote;
use evopanel_core::adjustment::stepwise::{Stepwise, Thresholds};
use evopanel_core::adjustment::strata::{Strata, members};
use evopanel_core::random::{Purpose, stream};
use numpy::{IntoPyArray, PyArray1, PyArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{List, Matrix, table};
use crate::jobs::{Job, raise, width};

type Flags<'py> = List<'py, bool>;
type Stratum<'py> = (Bound<'py, PyArray1<u32>>, bool);

#[derive(FromPyObject)]
pub struct ThresholdArrays<'py>(List<'py, f64>, List<'py, f64>);

impl ThresholdArrays<'_> {
    fn thresholds(&self) -> PyResult<Thresholds<'_>> {
        Ok(Thresholds { enter: self.0.as_slice()?, stay: self.1.as_slice()? })
    }
}

#[derive(FromPyObject)]
pub struct WindowArrays<'py> {
    training: Matrix<'py>,
    is_case: Flags<'py>,
    widths: Vec<f64>,
    fewest: usize,
}

impl WindowArrays<'_> {
    fn strata(&self, test: &Matrix) -> PyResult<Strata> {
        Strata::new(table(&self.training)?, self.is_case.as_slice()?, table(test)?, &self.widths, self.fewest)
            .map_err(raise)
    }
}

/// Each step's column, whether it entered, its F statistic and the residual degrees of freedom.
#[pyfunction]
pub fn stepwise_f(
    py: Python,
    columns: Matrix,
    response: List<f64>,
    thresholds: ThresholdArrays,
) -> PyResult<Vec<(usize, bool, f64, usize)>> {
    let (columns, response, thresholds) = (table(&columns)?, response.as_slice()?, thresholds.thresholds()?);
    if [response.len(), thresholds.enter.len(), thresholds.stay.len()] != [columns.rows(); 3] {
        return Err(PyValueError::new_err("the rows do not match"));
    }
    let mut stepwise = Stepwise::default();
    py.detach(|| {
        stepwise.select(&Rows::new(columns), response, &Vec::from_iter(0..response.len() as u32), thresholds)
    });
    Ok(stepwise.steps.iter().map(|step| (step.column, step.entered, step.f, step.degrees)).collect())
}

/// The rows, end to end, followed by the synthetic ones.
#[pyfunction]
pub fn smote<'py>(
    py: Python<'py>,
    values: List<f64>,
    is_case: Flags,
    seed: u64,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (mut values, mut is_case) = (values.to_vec()?, is_case.to_vec()?);
    py.detach(|| Smote::default().balance(&mut values, &mut is_case, &mut stream(seed, 0, Purpose::Smote)));
    Ok(values.into_pyarray(py))
}

/// Each test person's training rows, and whether they are enough.
#[pyfunction]
pub fn strata<'py>(py: Python<'py>, windows: WindowArrays, test: Matrix) -> PyResult<Vec<Stratum<'py>>> {
    let (strata, all, mut stratum) =
        (windows.strata(&test)?, Vec::from_iter(0..windows.widths.len()), Vec::new());
    let found = (0..table(&test)?.rows()).map(|person| {
        let enough = strata.find(person, &all, &mut stratum);
        (PyArray1::from_iter(py, members(&stratum)), enough)
    });
    Ok(found.collect())
}

#[derive(FromPyObject)]
pub struct GridArrays<'py> {
    columns: Matrix<'py>,
    terms: Matrix<'py>,
    bounds: Vec<usize>,
    reference: Flags<'py>,
    windows: WindowArrays<'py>,
    test_nuisances: Matrix<'py>,
    thresholds: ThresholdArrays<'py>,
    seed: Option<u64>,
}

#[pyfunction]
pub fn adjustment_grid<'py>(
    py: Python<'py>,
    split: GridArrays,
    sets: Vec<Vec<usize>>,
    job: Job,
) -> PyResult<Bound<'py, PyArray1<u8>>> {
    let grid = Grid {
        columns: table(&split.columns)?,
        terms: table(&split.terms)?,
        bounds: &split.bounds,
        labels: split.windows.is_case.as_slice()?.iter().map(|&case| f64::from(case)).collect(),
        reference: split.reference.as_slice()?,
        strata: split.windows.strata(&split.test_nuisances)?,
        thresholds: split.thresholds.thresholds()?,
        seed: split.seed,
        width: width()?,
    };
    Ok(job.run(py, |watch| grid.run(&sets, watch))?.into_pyarray(py))
}
