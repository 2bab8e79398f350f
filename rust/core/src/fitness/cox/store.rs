//! Columns made ready for the Cox kernel, each on first use, within a fixed amount of memory.

use rustc_hash::FxHashMap;

use super::problem::{CoxProblem, stretch};
use crate::cohort::mean_and_spread;
use crate::fitness::{MOST_STORED_BYTES, varies};
use crate::simd::lanes::{Columns, LANES, Lanes};

/// Records of one length: a standardised column in stretches, and then for each block its held-out slots
/// and whether it varies. `plain` has the same column in the order of the rows.
pub struct Store<'a> {
    problem: &'a CoxProblem<'a>,
    /// Where each block's share of a record starts.
    offsets: Vec<usize>,
    record: usize,
    data: Vec<Lanes>,
    plain: Vec<f32>,
    number_of: FxHashMap<usize, usize>,
    /// Those of the latest panel, in `data` and in `plain`.
    starts: Vec<usize>,
    plain_starts: Vec<usize>,
}

/// A panel's columns in the order of the rows.
#[derive(Clone, Copy)]
pub struct PlainColumns<'a> {
    pub data: &'a [f32],
    pub starts: &'a [usize],
}

impl<'a> Store<'a> {
    pub fn new(problem: &'a CoxProblem<'a>) -> Self {
        let mut record = problem.stretched_rows.len();
        let mut offsets = Vec::new();
        for block in &problem.blocks {
            offsets.push(record);
            record += block.slots.len() + 1;
        }
        let (data, plain, number_of, starts, plain_starts) = Default::default();
        Self { problem, offsets, record, data, plain, number_of, starts, plain_starts }
    }

    /// Columns past the cohort's own are its nuisances.
    fn prepare(&mut self, column: usize) {
        let problem = self.problem;
        let raw = match column.checked_sub(problem.cohort.columns.width()) {
            Some(nuisance) => problem.cohort.nuisances.column(nuisance),
            None => problem.cohort.columns.column(column),
        };
        let values = problem.rows.iter().map(|&row| raw[row as usize]);
        let (mean, spread) = mean_and_spread(values.clone());
        let scale = if spread > 0.0 { spread.recip() } else { 0.0 };
        let (start, plain_start) = (self.data.len(), self.plain.len());
        self.plain.extend(values.map(|value| ((value - mean) * scale) as f32));
        let plain = &self.plain[plain_start..];
        self.data.resize(start + self.record, Lanes::default());
        let record = &mut self.data[start..];
        stretch(plain, &mut record[..problem.stretched_rows.len()]);
        for (block, &offset) in problem.blocks.iter().zip(&self.offsets) {
            for (target, rows) in record[offset..].iter_mut().zip(&block.slots) {
                target.0 = rows.map(|row| plain.get(row as usize).copied().unwrap_or(0.0));
            }
            let count = |row: usize, lane: usize| block.counts[row].0[lane % LANES];
            record[offset + block.slots.len()] = varies(raw, &problem.rows, block.folds, count);
        }
        self.plain.resize(plain_start + problem.is_event.len(), 0.0);
    }

    /// Makes `columns` the panel that the other methods speak of.
    pub fn fetch(&mut self, columns: &[usize]) {
        if size_of_val(&self.data[..]) + size_of_val(&self.plain[..]) > MOST_STORED_BYTES {
            self.number_of.clear();
            self.data.clear();
            self.plain.clear();
        }
        self.starts.clear();
        self.plain_starts.clear();
        for &column in columns {
            let next = self.number_of.len();
            let number = *self.number_of.entry(column).or_insert(next);
            if number == next {
                self.prepare(column);
            }
            self.starts.push(number * self.record);
            self.plain_starts.push(number * self.problem.is_event.len());
        }
    }

    pub fn stretched(&self) -> Columns<'_> {
        Columns { data: &self.data, starts: &self.starts, len: self.problem.stretched_rows.len() }
    }

    pub fn plain(&self) -> PlainColumns<'_> {
        PlainColumns { data: &self.plain, starts: &self.plain_starts }
    }

    pub fn held_out(&self, block: usize) -> Columns<'_> {
        let len = self.problem.blocks[block].slots.len();
        Columns { data: &self.data[self.offsets[block]..], starts: &self.starts, len }
    }

    pub fn varies(&self, block: usize, column: usize) -> &Lanes {
        &self.data[self.starts[column] + self.offsets[block] + self.problem.blocks[block].slots.len()]
    }
}
