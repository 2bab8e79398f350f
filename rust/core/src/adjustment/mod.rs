//! The linear classifiers of Koikkalainen et al. (2012), and the grid of ways to adjust them.

mod classifier;
pub mod grid;
pub mod smote;
pub mod stepwise;
pub mod strata;

use crate::cohort::Table;

/// Columns are summed this many at a time, which keeps the sums in registers.
const BAND: usize = 16;

/// A matrix stored row by row, since strata are sets of rows. Rows are padded with zeros to whole bands.
#[derive(Clone)]
pub struct Rows {
    bands: Vec<[f64; BAND]>,
    width: usize,
}

impl Rows {
    pub fn new(table: Table) -> Self {
        let width = table.width();
        let mut rows = Self { bands: vec![[0.0; BAND]; table.rows() * width.div_ceil(BAND)], width };
        for (at, column) in table.columns().enumerate() {
            (0..).zip(column).for_each(|(row, &value)| rows.row_mut(row)[at] = value);
        }
        rows
    }

    fn stride(&self) -> usize {
        self.width.div_ceil(BAND)
    }

    #[inline(always)]
    fn row(&self, row: u32) -> &[f64] {
        &self.bands[row as usize * self.stride()..][..self.stride()].as_flattened()[..self.width]
    }

    fn row_mut(&mut self, row: u32) -> &mut [f64] {
        let stride = self.stride();
        &mut self.bands[row as usize * stride..][..stride].as_flattened_mut()[..self.width]
    }

    /// Appends each column's sum over `rows` of `term(value, weight)` to `sums`.
    #[inline(always)]
    fn append_sums(
        &self,
        rows: &[u32],
        weights: &[f64],
        term: impl Fn(f64, f64) -> f64,
        sums: &mut Vec<f64>,
    ) {
        let stride = self.stride();
        for band in 0..stride {
            let mut totals = [0.0; BAND];
            for (&row, &weight) in rows.iter().zip(weights) {
                let values = &self.bands[row as usize * stride + band];
                totals.iter_mut().zip(values).for_each(|(total, &value)| *total += term(value, weight));
            }
            sums.extend(&totals[..BAND.min(self.width - band * BAND)]);
        }
    }
}
