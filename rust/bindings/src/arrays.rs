//! NumPy arrays as the core's types.

use evopanel_core::cohort::{Cohort, Group, People, Table};
use evopanel_core::folds::Split;
use numpy::{PyArrayMethods, PyReadonlyArray1, PyReadonlyArray2, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::jobs::raise;

pub type Matrix<'py> = PyReadonlyArray2<'py, f64>;
pub type Indices<'py> = PyReadonlyArray1<'py, u32>;
pub type Splits<'py> = Vec<(Indices<'py>, Indices<'py>)>;

pub fn table<'a>(matrix: &'a Matrix) -> PyResult<Table<'a>> {
    if !matrix.is_fortran_contiguous() {
        return Err(PyValueError::new_err("a matrix must be stored column by column"));
    }
    Table::new(matrix.as_slice()?, matrix.shape()[0]).map_err(raise)
}

pub fn splits(pairs: &Splits) -> PyResult<Vec<Split>> {
    pairs.iter().map(|(train, test)| Ok(Split { train: train.to_vec()?, test: test.to_vec()? })).collect()
}

#[derive(FromPyObject)]
pub struct PeopleArrays<'py> {
    /// 0 for a control, 1 for a case, and -1 for a third group.
    groups: PyReadonlyArray1<'py, i8>,
    subjects: Indices<'py>,
    reference: PyReadonlyArray1<'py, bool>,
}

impl PeopleArrays<'_> {
    pub fn people(&self) -> PyResult<People> {
        let groups = self.groups.as_slice()?.iter().map(|code| match code {
            0 => Group::Control,
            1 => Group::Case,
            _ => Group::Other,
        });
        People::new(groups.collect(), self.subjects.to_vec()?).map_err(raise)
    }
}

#[derive(FromPyObject)]
pub struct CohortArrays<'py> {
    columns: Matrix<'py>,
    bounds: Indices<'py>,
    nuisances: Matrix<'py>,
    people: PeopleArrays<'py>,
}

impl CohortArrays<'_> {
    pub fn cohort(&self) -> PyResult<Cohort<'_>> {
        let (columns, nuisances) = (table(&self.columns)?, table(&self.nuisances)?);
        let reference = self.people.reference.as_slice()?;
        Cohort::new(columns, self.bounds.as_slice()?, nuisances, reference, self.people.people()?)
            .map_err(raise)
    }
}
