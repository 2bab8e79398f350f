//! One split of the grid: no adjustment, and then three methods for each set of nuisances.

use fearless_simd::dispatch;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Rows;
use super::classifier::{Fitter, Line};
use super::stepwise::Thresholds;
use super::strata::{RowSet, Strata, members};
use crate::cohort::Table;
use crate::error::require;
use crate::random::{Purpose, stream};
use crate::simd::VectorWidth;
use crate::stats::correction::Correction;
use crate::{Result, Watch};

/// The bits of one test person's outcome in one cell of the grid.
pub const CALLED_CASE: u8 = 1;
pub const FELL_BACK: u8 = 2;
pub const NO_FEATURE: u8 = 4;

/// The tables hold the training rows, then any further reference rows, and then the test rows.
pub struct Grid<'a> {
    /// Standardised features.
    pub columns: Table<'a>,
    /// Nuisance `n` owns the columns from `bounds[n]` to `bounds[n + 1]`.
    pub terms: Table<'a>,
    pub bounds: &'a [usize],
    /// For the training rows: 1 for a case and 0 for a control.
    pub labels: Vec<f64>,
    /// For every row but the test rows.
    pub reference: &'a [bool],
    pub strata: Strata,
    pub thresholds: Thresholds<'a>,
    /// Without a seed there is no SMOTE.
    pub seed: Option<u64>,
    pub width: VectorWidth,
}

fn outcome(line: &Line, row: &[f64]) -> u8 {
    u8::from(line.calls_case(row)) * CALLED_CASE + u8::from(line.columns.is_empty()) * NO_FEATURE
}

impl Grid<'_> {
    fn test_rows(&self) -> std::ops::Range<u32> {
        self.reference.len() as u32..self.columns.rows() as u32
    }

    /// `task` names the fit, so that its synthetic rows do not depend on what else is in the grid.
    fn fit(&self, fitter: &mut Fitter, data: &Rows, rows: &[u32], task: usize) -> Line {
        let random = self.seed.map(|seed| stream(seed, task, Purpose::Smote));
        dispatch!(self.width.level, simd => fitter.fit(simd, data, &self.labels, rows, self.thresholds, random))
    }

    fn unstratified(&self, fitter: &mut Fitter, data: &Rows) -> Vec<u8> {
        let line = self.fit(fitter, data, &Vec::from_iter(0..self.labels.len() as u32), 0);
        self.test_rows().map(|row| outcome(&line, data.row(row))).collect()
    }

    fn corrected(&self, plain: &Rows, set: &[usize]) -> Result<Rows> {
        let own = set.iter().flat_map(|&nuisance| self.bounds[nuisance]..self.bounds[nuisance + 1]);
        let terms: Vec<f64> = own.flat_map(|term| self.terms.column(term)).copied().collect();
        let terms = Table::new(&terms, self.terms.rows())?;
        let mut reference = self.reference.to_vec();
        reference.resize(terms.rows(), false);
        // A constant changes no fit, so the reference levels are not subtracted.
        let Correction { centres, slopes, .. } =
            Correction::fit(self.columns.columns(), terms, &reference, false)?;
        let mut corrected = plain.clone();
        for (term, (values, centre)) in terms.columns().zip(&centres).enumerate() {
            let slopes: Vec<f64> = slopes.iter().skip(term).step_by(centres.len()).copied().collect();
            for (row, value) in (0..).zip(values) {
                corrected
                    .row_mut(row)
                    .iter_mut()
                    .zip(&slopes)
                    .for_each(|(cell, slope)| *cell -= slope * (value - centre));
            }
        }
        Ok(corrected)
    }

    /// Correction, stratification and both, for one set.
    fn adjusted(
        &self,
        plain: &Rows,
        unadjusted: &[u8],
        set: &[usize],
        fitter: &mut Fitter,
        watch: &Watch,
    ) -> Result<Vec<u8>> {
        let corrected = self.corrected(plain, set)?;
        let correction = self.unstratified(fitter, &corrected);
        let (mut stratified, mut both) = (Vec::new(), Vec::new());
        // People with the same stratum, as by sex alone, share its models.
        let mut fitted: FxHashMap<RowSet, [Line; 2]> = FxHashMap::default();
        let (mut stratum, mut rows) = (RowSet::new(), Vec::new());
        for (person, row) in self.test_rows().enumerate() {
            watch.check()?;
            if !self.strata.find(person, set, &mut stratum) {
                stratified.push(unadjusted[person] | FELL_BACK);
                both.push(correction[person] | FELL_BACK);
                continue;
            }
            let lines = fitted.entry(stratum.clone()).or_insert_with(|| {
                rows.clear();
                rows.extend(members(&stratum));
                [plain, &corrected].map(|data| self.fit(fitter, data, &rows, 1 + person))
            });
            stratified.push(outcome(&lines[0], plain.row(row)));
            both.push(outcome(&lines[1], corrected.row(row)));
        }
        Ok([correction, stratified, both].concat())
    }

    /// Each test person's outcome in the first cell, then in the second, and so on.
    pub fn run(&self, sets: &[Vec<usize>], watch: &Watch) -> Result<Vec<u8>> {
        let (training, rows) = (self.labels.len(), self.columns.rows());
        require!(
            (1..=self.reference.len()).contains(&training) && self.reference.len() < rows,
            "the rows do not match"
        );
        require!(
            self.thresholds.enter.len().min(self.thresholds.stay.len()) >= training,
            "too few thresholds"
        );
        require!(sets.iter().flatten().all(|&nuisance| nuisance + 1 < self.bounds.len()), "no such nuisance");
        let plain = Rows::new(self.columns);
        let unadjusted = self.unstratified(&mut Fitter::default(), &plain);
        let cells = sets
            .par_iter()
            .map_init(Fitter::default, |fitter, set| self.adjusted(&plain, &unadjusted, set, fitter, watch));
        let cells = cells.collect::<Result<Vec<_>>>()?;
        Ok([unadjusted, cells.concat()].concat())
    }
}
