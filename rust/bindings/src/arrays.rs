//! NumPy arrays as the core's types.

use std::ops::Deref;

use evopanel_core::cohort::{Cohort, People, Stratum, Table};
use evopanel_core::fitness::{Diagnosis, Outcome, Survival};
use evopanel_core::folds::Split;
use numpy::ndarray::Dimension;
use numpy::{Element, Ix1, Ix2, PyArrayMethods, PyReadonlyArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::jobs::raise;

/// An array that can be read as a slice. One that came over a network may start at any byte, and is copied.
pub struct Aligned<'py, T: Element, D: Dimension>(PyReadonlyArray<'py, T, D>);

impl<'py, T: Element + 'static, D: Dimension + 'static> FromPyObject<'_, 'py> for Aligned<'py, T, D> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        let array: PyReadonlyArray<'py, T, D> = object.extract()?;
        if array.data().is_aligned() {
            return Ok(Self(array));
        }
        Ok(Self(object.call_method1("copy", ("K",))?.extract()?))
    }
}

impl<'py, T: Element, D: Dimension> Deref for Aligned<'py, T, D> {
    type Target = PyReadonlyArray<'py, T, D>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

pub type List<'py, T> = Aligned<'py, T, Ix1>;
pub type Matrix<'py> = Aligned<'py, f64, Ix2>;
pub type Indices<'py> = List<'py, u32>;
pub type Splits<'py> = Vec<(Indices<'py>, Indices<'py>)>;

pub fn column_by_column<'a>(matrix: &'a Matrix) -> PyResult<&'a [f64]> {
    if !matrix.is_fortran_contiguous() {
        return Err(PyValueError::new_err("a matrix must be stored column by column"));
    }
    Ok(matrix.as_slice()?)
}

pub fn table<'a>(matrix: &'a Matrix) -> PyResult<Table<'a>> {
    Table::new(column_by_column(matrix)?, matrix.shape()[0]).map_err(raise)
}

pub fn splits(pairs: &Splits) -> PyResult<Vec<Split>> {
    pairs.iter().map(|(train, test)| Ok(Split { train: train.to_vec()?, test: test.to_vec()? })).collect()
}

#[derive(FromPyObject)]
pub struct PeopleArrays<'py> {
    /// 1 with an event, 0 without, and -1 for a third group.
    strata: List<'py, i8>,
    subjects: Indices<'py>,
    reference: List<'py, bool>,
    times: Option<List<'py, f64>>,
}

impl PeopleArrays<'_> {
    pub fn people(&self) -> PyResult<People> {
        let strata = self.strata.as_slice()?.iter().map(|code| match code {
            0 => Stratum::NoEvent,
            1 => Stratum::Event,
            _ => Stratum::Unmodelled,
        });
        let people = People::new(strata.collect(), self.subjects.to_vec()?).map_err(raise)?;
        Ok(if self.times.is_some() { people.followed_over_time() } else { people })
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
    pub fn outcome(&self) -> PyResult<Box<dyn Outcome + '_>> {
        Ok(match &self.people.times {
            Some(times) => Box::new(Survival { times: times.as_slice()? }),
            None => Box::new(Diagnosis),
        })
    }

    pub fn cohort(&self) -> PyResult<Cohort<'_>> {
        let (columns, nuisances) = (table(&self.columns)?, table(&self.nuisances)?);
        let reference = self.people.reference.as_slice()?;
        Cohort::new(columns, self.bounds.as_slice()?, nuisances, reference, self.people.people()?)
            .map_err(raise)
    }
}
