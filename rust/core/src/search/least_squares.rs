//! A rough fitness: how well least squares on a panel would correlate with a response in new rows.
//!
//! The product of two columns is computed once, so a panel costs little more than one small solve.

use std::ops::Range;

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::Fitness;
use crate::Result;
use crate::cohort::Cohort;
use crate::error::require;
use crate::fitness::MOST_COLUMNS;
use crate::simd::VectorWidth;
use crate::simd::cholesky::triangle;
use crate::simd::lanes::{LANES, Lanes, dot, pack};

/// On a standardised slope. It shrinks about as much as a ridge of 1 does in a logistic regression.
const RIDGE: f64 = 4.0;
const RESPONSE: usize = 0;

/// What is to be explained in each row, and how much more than usual each column is to be shrunk.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub response: &'a [f64],
    pub penalties: &'a [f64],
}

pub struct LeastSquares<'a> {
    cohort: &'a Cohort<'a>,
    target: Target<'a>,
    width: VectorWidth,
    rows: Vec<u32>,
    /// The feature that each candidate stands for.
    features: &'a [u32],
    /// The response and each column that has been used, centred. Their places here are their slots.
    values: Vec<Lanes>,
    column_in: Vec<usize>,
    slots_of: Vec<Range<usize>>,
    fixed_slots: Vec<usize>,
    /// A triangle of the slots' products, with the ridge. NaN is not yet known.
    products: Vec<f32>,
    /// The latest panel's slots, and then the response.
    slots: Vec<usize>,
    /// Its products after elimination: the pivots on the diagonal, and the multipliers under it.
    factors: Vec<f32>,
    unscaled: Vec<f32>,
}

impl<'a> LeastSquares<'a> {
    pub fn new(
        cohort: &'a Cohort<'a>,
        target: Target<'a>,
        width: VectorWidth,
        rows: Vec<u32>,
        (features, always): (&'a [u32], &[u32]),
    ) -> Result<Self> {
        require!(
            (target.response.len(), target.penalties.len()) == (cohort.people.rows(), cohort.columns.width()),
            "the target does not match the cohort"
        );
        require!(
            features.iter().chain(always).all(|&feature| (feature as usize) < cohort.features()),
            "a feature is not in the cohort"
        );
        let mut fitness = Self {
            cohort,
            target,
            width,
            values: Vec::with_capacity(rows.len().div_ceil(LANES) * (features.len() + always.len() + 1)),
            rows,
            features,
            column_in: vec![usize::MAX],
            slots_of: vec![0..0; features.len()],
            fixed_slots: Vec::new(),
            products: Vec::new(),
            slots: Vec::new(),
            factors: Vec::new(),
            unscaled: Vec::new(),
        };
        fitness.append(target.response);
        fitness.fixed_slots = always.iter().flat_map(|&feature| fitness.load(feature)).collect();
        Ok(fitness)
    }

    fn append(&mut self, column: &[f64]) {
        let own = self.rows.iter().map(|&row| column[row as usize]);
        let mean = own.clone().sum::<f64>() / self.rows.len() as f64;
        let start = self.values.len();
        self.values.resize(start + self.rows.len().div_ceil(LANES), Lanes::default());
        pack(&mut self.values[start..], own.map(|value| (value - mean) as f32));
        self.products.resize(triangle(self.column_in.len()), f32::NAN);
    }

    fn load(&mut self, feature: u32) -> Range<usize> {
        let first = self.column_in.len();
        for column in self.cohort.columns_of(feature) {
            self.column_in.push(column);
            self.append(self.cohort.columns.column(column));
        }
        first..self.column_in.len()
    }

    fn list_slots(&mut self, panel: &[u32]) -> Result<()> {
        self.slots.clone_from(&self.fixed_slots);
        for &candidate in panel {
            if self.slots_of[candidate as usize].is_empty() {
                self.slots_of[candidate as usize] = self.load(self.features[candidate as usize]);
            }
            self.slots.extend(self.slots_of[candidate as usize].clone());
        }
        require!(
            self.slots.len() <= MOST_COLUMNS,
            "a panel has {} columns, counting each level of a category, and the limit is {MOST_COLUMNS}",
            self.slots.len()
        );
        self.slots.push(RESPONSE);
        Ok(())
    }

    /// Sets `factors` to the products of `slots`.
    #[simd]
    fn gather<S: Simd>(&mut self, simd: S) {
        let units = self.rows.len().div_ceil(LANES);
        self.factors.clear();
        for (row, &first) in self.slots.iter().enumerate() {
            for &second in &self.slots[..=row] {
                let product = &mut self.products[triangle(first.max(second)) + first.min(second)];
                if product.is_nan() {
                    let [left, right] = [first, second].map(|slot| &self.values[slot * units..][..units]);
                    *product = dot(simd, left, right).reduce_sum();
                    if first == second && first != RESPONSE {
                        *product += (RIDGE * self.target.penalties[self.column_in[first]]) as f32;
                    }
                }
                self.factors.push(*product);
            }
        }
    }

    /// Fits a panel, and returns the share of the response's variance that it leaves.
    fn fit(&mut self, panel: &[u32]) -> Result<f64> {
        self.list_slots(panel)?;
        dispatch!(self.width.level, simd => self.gather(simd));
        self.unscaled.resize(self.slots.len(), 0.0);
        let total = self.products[0].max(f32::MIN_POSITIVE);
        for row in 0..self.slots.len() {
            let (above, entries) = self.factors.split_at_mut(triangle(row));
            let mut pivot = entries[row];
            for column in 0..row {
                let earlier = &above[triangle(column)..][..=column];
                let known = earlier[..column].iter().zip(&self.unscaled);
                let rest = known.fold(entries[column], |rest, (factor, value)| rest - factor * value);
                self.unscaled[column] = rest;
                entries[column] = rest / earlier[column];
                pivot -= rest * entries[column];
            }
            entries[row] = pivot.max(1e-6 * total);
        }
        Ok(f64::from(self.factors[self.factors.len() - 1] / total))
    }

    /// Each column of a panel, and of the features that are in every panel, with its slope.
    pub fn slopes(&mut self, panel: &[u32]) -> Result<Vec<(usize, f64)>> {
        self.fit(panel)?;
        let size = self.slots.len() - 1;
        let mut slopes = self.factors[triangle(size)..][..size].to_vec();
        for row in (0..size).rev() {
            for column in 0..row {
                slopes[column] -= self.factors[triangle(row) + column] * slopes[row];
            }
        }
        Ok(self.slots.iter().zip(slopes).map(|(&slot, slope)| (self.column_in[slot], slope.into())).collect())
    }
}

impl Fitness for LeastSquares<'_> {
    /// From 0.5 to 1, so that a feature's penalty weighs about as much as it does against an AUC.
    fn score(&mut self, panels: &[&[u32]]) -> Result<Vec<f64>> {
        let score = |panel: &&[u32]| {
            let left = self.fit(panel)?;
            // Akaike's final prediction error: each slope flatters the fit, and costs as much in new rows.
            let (rows, size) = (self.rows.len() as f64, (self.slots.len() - 1) as f64);
            let explained = 1.0 - left * (rows + size) / (rows - size).max(1.0);
            Ok(0.5 + 0.5 * explained.abs().sqrt().copysign(explained))
        };
        panels.iter().map(score).collect()
    }
}
