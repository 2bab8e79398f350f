//! Columns made ready for the kernel, each on first use, within a fixed amount of memory.
//!
//! A stored column is corrected on all reference rows and standardised. A fold's own correction differs
//! from that by a few multiples of the nuisances, its shifts, so the folds share one copy of the rows.

use nalgebra::DVector;
use rustc_hash::FxHashMap;

use super::problem::LogisticProblem;
use crate::cohort::mean_and_spread;
use crate::fitness::{MOST_STORED_BYTES, varies};
use crate::simd::lanes::{Columns, LANES, Lanes, pack};
use crate::stats::correction::EXPLAINED;

/// Where one block's share of a record lies.
struct BlockLayout {
    held_out: usize,
    shifts: usize,
    /// One unit: 1 in the folds whose training rows vary, 0 in the others.
    varies: usize,
}

/// Records of one length: a column's rows, and then what each block needs of it.
/// The nuisances come first, then the intercept, then the columns in the order of their first use.
pub struct Store<'a> {
    problem: &'a LogisticProblem<'a>,
    layouts: Vec<BlockLayout>,
    record: usize,
    data: Vec<Lanes>,
    start_of: FxHashMap<usize, usize>,
    values: Vec<f64>,
    signed: Vec<f32>,
    moments: [DVector<f64>; 2],
    fitted: [DVector<f64>; 2],
}

impl<'a> Store<'a> {
    pub fn new(problem: &'a LogisticProblem<'a>) -> Self {
        let terms = problem.corrections.as_ref().map_or(0, |corrections| corrections.terms.count());
        let mut record = problem.everyone.len();
        let layouts = problem.blocks.iter().map(|block| {
            let (held_out, shifts) = (record, record + block.slots.len());
            record = shifts + problem.shifting_terms() + 1;
            BlockLayout { held_out, shifts, varies: record - 1 }
        });
        let mut store = Self {
            problem,
            layouts: layouts.collect(),
            record,
            data: Vec::new(),
            start_of: FxHashMap::default(),
            values: Vec::new(),
            signed: Vec::new(),
            moments: [DVector::zeros(terms), DVector::zeros(terms)],
            fitted: [DVector::zeros(terms), DVector::zeros(terms)],
        };
        store.data.reserve(record * (terms + 1 + problem.cohort.columns.width()).min(store.capacity()));
        if let Some(corrections) = &problem.corrections {
            for term in 1..=problem.shifting_terms() {
                store.values = problem.rows.iter().map(|&row| corrections.terms.of_row(row)[term]).collect();
                store.append(0.0, 1.0);
            }
        }
        store.values = vec![1.0; problem.rows.len()];
        store.append(0.0, 1.0);
        store
    }

    fn capacity(&self) -> usize {
        MOST_STORED_BYTES / size_of::<Lanes>() / self.record
    }

    /// Adds a record of `(values - centre) * scale`, without shifts, and returns its start.
    fn append(&mut self, centre: f64, scale: f64) -> usize {
        let start = self.data.len();
        self.data.resize(start + self.record, Lanes::default());
        self.signed.clear();
        let rows = self.values.iter().zip(&self.problem.signs);
        self.signed.extend(rows.map(|(value, sign)| ((value - centre) * scale) as f32 * sign));
        pack(&mut self.data[start..], self.signed.iter().copied());
        for (block, layout) in self.problem.blocks.iter().zip(&self.layouts) {
            for (target, rows) in self.data[start + layout.held_out..].iter_mut().zip(&block.slots) {
                target.0 = rows.map(|row| self.signed.get(row as usize).copied().unwrap_or(0.0));
            }
        }
        start
    }

    fn prepare(&mut self, column: usize) -> usize {
        let problem = self.problem;
        let raw = problem.cohort.columns.column(column);
        self.values.clear();
        self.values.extend(problem.rows.iter().map(|&row| raw[row as usize]));
        let (origin, raw_spread) = mean_and_spread(self.values.iter().copied());
        let (mut centre, mut spread) = (origin, raw_spread);
        if let Some(corrections) = &problem.corrections {
            self.moments[0].fill(0.0);
            corrections.terms.add_moments(raw, origin, &corrections.pooled.rows, &mut self.moments[0]);
            corrections.pooled.solver.mul_to(&self.moments[0], &mut self.fitted[0]);
            corrections.terms.remove(&self.fitted[0], &problem.rows, &mut self.values);
            (centre, spread) = mean_and_spread(self.values.iter().copied());
        }
        let scale = if raw_spread > 0.0 && spread > EXPLAINED * raw_spread { spread.recip() } else { 0.0 };
        let start = self.append(centre, scale);
        for (block, layout) in problem.blocks.iter().zip(&self.layouts) {
            let units = problem.everyone.len();
            let count = |row: usize, lane: usize| block.counts[lane * units + row / LANES].0[row % LANES];
            self.data[start + layout.varies] = varies(raw, &problem.rows, block.folds, count);
        }
        self.shift(start, raw, origin, scale);
        start
    }

    /// Refits the correction in each fold, and applies the difference to the held-out rows.
    fn shift(&mut self, start: usize, raw: &[f64], origin: f64, scale: f64) {
        let Some(corrections) = &self.problem.corrections else { return };
        let ([pooled_moments, moments], [pooled, fitted]) = (&mut self.moments, &mut self.fitted);
        let (earlier, record) = self.data.split_at_mut(start);
        for (folds, layout) in corrections.folds.chunks(LANES).zip(&self.layouts) {
            let (held_out, shifts) =
                record[layout.held_out..layout.varies].split_at_mut(layout.shifts - layout.held_out);
            for (lane, fold) in folds.iter().enumerate() {
                moments.copy_from(pooled_moments);
                corrections.terms.add_moments(raw, origin, &fold.rows, moments);
                fold.solver.mul_to(moments, fitted);
                for (term, shift) in (1..).zip(shifts.iter_mut()) {
                    shift.0[lane] = ((pooled[term] - fitted[term]) * scale) as f32;
                }
            }
            for (shift, nuisance) in shifts.iter().zip(earlier.chunks_exact(self.record)) {
                for (value, term) in held_out.iter_mut().zip(&nuisance[layout.held_out..]) {
                    (0..LANES).for_each(|lane| value.0[lane] += shift.0[lane] * term.0[lane]);
                }
            }
        }
    }

    /// Sets `starts` to the records of the intercept, of `columns`, and of the nuisances.
    pub fn fetch(&mut self, columns: &[usize], starts: &mut Vec<usize>) {
        let nuisances = self.problem.shifting_terms();
        let absent = || columns.iter().filter(|column| !self.start_of.contains_key(column)).count();
        if self.start_of.len() + columns.len() > self.capacity()
            && self.start_of.len() + absent() > self.capacity()
        {
            self.start_of.clear();
            self.data.truncate((nuisances + 1) * self.record);
        }
        starts.clear();
        starts.push(nuisances * self.record);
        for &column in columns {
            let start = self.start_of.get(&column).copied().unwrap_or_else(|| {
                let start = self.prepare(column);
                self.start_of.insert(column, start);
                start
            });
            starts.push(start);
        }
        starts.extend((0..nuisances).map(|nuisance| nuisance * self.record));
    }

    pub fn rows<'s>(&'s self, starts: &'s [usize]) -> Columns<'s> {
        Columns { data: &self.data, starts, len: self.problem.everyone.len() }
    }

    pub fn held_out<'s>(&'s self, block: usize, starts: &'s [usize]) -> Columns<'s> {
        let layout = &self.layouts[block];
        Columns { data: &self.data[layout.held_out..], starts, len: layout.shifts - layout.held_out }
    }

    /// The shifts of some records, nuisance by nuisance.
    pub fn shifts(&self, block: usize, starts: &[usize], shifts: &mut Vec<Lanes>) {
        shifts.clear();
        for offset in self.layouts[block].shifts..self.layouts[block].varies {
            shifts.extend(starts.iter().map(|start| self.data[start + offset]));
        }
    }

    pub fn varies(&self, block: usize, start: usize) -> &Lanes {
        &self.data[start + self.layouts[block].varies]
    }
}
