//! The numbers that describe a study: measurements, labels, nuisances and people.

use std::ops::Range;

use crate::Result;
use crate::error::require;

/// A borrowed column-major matrix.
#[derive(Clone, Copy)]
pub struct Table<'a> {
    values: &'a [f64],
    rows: usize,
}

impl<'a> Table<'a> {
    pub fn new(values: &'a [f64], rows: usize) -> Result<Self> {
        require!(rows > 0 && values.len().is_multiple_of(rows), "a table needs whole columns and a row");
        require!(values.iter().all(|value| value.is_finite()), "a table holds missing or infinite values");
        Ok(Self { values, rows })
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn width(&self) -> usize {
        self.values.len() / self.rows
    }

    pub fn column(&self, index: usize) -> &'a [f64] {
        &self.values[index * self.rows..][..self.rows]
    }

    pub fn columns(&self) -> impl ExactSizeIterator<Item = &'a [f64]> + use<'a> {
        self.values.chunks_exact(self.rows)
    }

    pub fn matrix(&self) -> nalgebra::DMatrix<f64> {
        nalgebra::DMatrix::from_column_slice(self.rows, self.width(), self.values)
    }
}

/// Folds are dealt so that each has its share of both modelled strata.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Stratum {
    NoEvent,
    Event,
    /// A third group: it can define the correction, and is never fitted or scored.
    Unmodelled,
}

/// Who each row is.
#[derive(Clone)]
pub struct People {
    pub(crate) strata: Vec<Stratum>,
    /// Each row's person, as a number below the count of rows.
    pub(crate) subjects: Vec<u32>,
    /// Follow-up times compare events with each other, so they need no row without one.
    pub(crate) needs_both_strata: bool,
}

impl People {
    pub fn new(strata: Vec<Stratum>, subjects: Vec<u32>) -> Result<Self> {
        require!(strata.len() == subjects.len(), "every row needs a label and a subject");
        require!(subjects.iter().all(|&id| (id as usize) < strata.len()), "a subject number is too large");
        Ok(Self { strata, subjects, needs_both_strata: true })
    }

    pub fn followed_over_time(self) -> Self {
        Self { needs_both_strata: false, ..self }
    }

    pub fn rows(&self) -> usize {
        self.strata.len()
    }

    pub fn stratum(&self, row: u32) -> Stratum {
        self.strata[row as usize]
    }
}

pub struct Cohort<'a> {
    pub(crate) columns: Table<'a>,
    /// Feature `f` owns the columns from `bounds[f]` to `bounds[f + 1]`: several, if it is categorical.
    bounds: &'a [u32],
    pub(crate) nuisances: Table<'a>,
    /// The rows whose nuisance effects count as normal.
    pub(crate) reference: &'a [bool],
    pub people: People,
}

impl<'a> Cohort<'a> {
    pub fn new(
        columns: Table<'a>,
        bounds: &'a [u32],
        nuisances: Table<'a>,
        reference: &'a [bool],
        people: People,
    ) -> Result<Self> {
        let rows = [nuisances.rows(), reference.len(), people.rows()];
        require!(rows == [columns.rows(); 3], "the parts of a cohort differ in their number of rows");
        require!(
            bounds.is_sorted() && bounds.last() == Some(&(columns.width() as u32)),
            "the features do not cover the columns"
        );
        Ok(Self { columns, bounds, nuisances, reference, people })
    }

    pub fn features(&self) -> usize {
        self.bounds.len() - 1
    }

    pub(crate) fn columns_of(&self, feature: u32) -> Range<usize> {
        self.bounds[feature as usize] as usize..self.bounds[feature as usize + 1] as usize
    }
}

/// The mean and the standard deviation (dividing by n). Equal values give exactly zero spread.
pub(crate) fn mean_and_spread(values: impl ExactSizeIterator<Item = f64> + Clone) -> (f64, f64) {
    let count = values.len() as f64;
    let origin = values.clone().next().unwrap_or(0.0);
    let (sum, reach) = values.clone().fold((0.0, 0.0), |(sum, reach), value| {
        (sum + (value - origin), f64::max(reach, (value - origin).abs()))
    });
    if reach < f64::MIN_POSITIVE {
        return (origin, 0.0);
    }
    // Squares are taken in units of the range, where they can neither overflow nor vanish.
    let (mean, unit) = (origin + sum / count, reach.recip());
    let squares: f64 = values.map(|value| ((value - mean) * unit).powi(2)).sum();
    (mean, reach * (squares / count).sqrt())
}
