//! The gradient and Hessian of the logistic log-likelihood, for up to sixteen folds.
//!
//! Every column is negated in the control rows, so a row's linear predictor is its margin and no
//! labels are needed. Passes over training rows put rows in the lanes, so only the folds that have not
//! converged cost anything. Passes over held-out rows put folds in the lanes.

use std::f32::consts::LOG2_E;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use crate::simd::lanes::{Columns, LANES, Lanes, add_scaled, dot, parts, room, set_lanes, splat, two_to_the};
use crate::simd::products::{
    Subtract, TILE, ToFolds, ToTriangle, all_products, lane_sums, weighted_products, with_tile,
};

/// `weight / (1 + 2^power)`, to a relative error of 3e-6.
#[inline(always)]
fn miss_chance<S: Simd, V: SimdFloat<S, Element = f32, Bits: SimdInt<S, Element = u32>>>(
    power: V,
    weight: V,
) -> V {
    let (series, whole) = two_to_the(power.min(40.0).max(-40.0));
    weight / series.mul_add_precise(whole, 1.0)
}

/// One panel's training data in a block of folds.
#[derive(Clone, Copy)]
pub struct Training<'a> {
    /// The intercept and the panel, which are `size` columns, and then the nuisances.
    pub columns: Columns<'a>,
    pub size: usize,
    /// For each nuisance and each of the `size` columns, how much of it each fold's correction adds.
    pub shifts: &'a [Lanes],
    /// For each fold, how often it trains on each row.
    pub counts: &'a [Lanes],
}

impl<'a> Training<'a> {
    #[inline(always)]
    fn counts_of(&self, lane: usize) -> &'a [Lanes] {
        &self.counts[lane * self.columns.len..][..self.columns.len]
    }

    /// Turns sums over the stored columns and the nuisances into sums over each fold's corrected columns.
    #[inline(always)]
    pub fn correct<S: Simd>(&self, simd: S, sums: &[Lanes], corrected: &mut [Lanes]) {
        corrected.copy_from_slice(&sums[..self.size]);
        for (shifts, sum) in self.shifts.chunks_exact(self.size).zip(&sums[self.size..]) {
            add_scaled(simd, corrected, sum.load(simd), shifts);
        }
    }
}

/// The margins of `F` folds on `R` units of rows from `from`.
#[inline(always)]
fn margin_tile<S: Simd, const F: usize, const R: usize>(
    simd: S,
    columns: Columns,
    powers: &[[f32; TILE]],
    from: usize,
    tile: &mut [[Lanes; F]; R],
) {
    for part in parts::<S>() {
        let mut margins = [[S::f32s::splat(simd, 0.0); F]; R];
        for (start, power) in columns.starts.iter().zip(powers) {
            let values = &columns.data[start + from..][..R];
            for r in 0..R {
                let value = values[r].load_part(simd, part);
                for f in 0..F {
                    margins[r][f] = value.mul_add_precise(power[f], margins[r][f]);
                }
            }
        }
        for r in 0..R {
            for f in 0..F {
                tile[r][f].store_part::<S>(part, margins[r][f]);
            }
        }
    }
}

/// The residuals of `F` folds, interleaved.
#[simd]
fn residuals<S: Simd, const F: usize>(
    simd: S,
    training: &Training,
    lanes: &[usize],
    powers: &[[f32; TILE]],
    residuals: &mut [Lanes],
) {
    let mut counts = [&[] as &[Lanes]; F];
    for (counts, &lane) in counts.iter_mut().zip(lanes) {
        *counts = training.counts_of(lane);
    }
    let (pairs, last) = residuals.as_chunks_mut::<F>().0.as_chunks_mut::<2>();
    for (index, pair) in pairs.iter_mut().enumerate() {
        margin_tile(simd, training.columns, powers, 2 * index, pair);
    }
    if let [last] = last {
        margin_tile(simd, training.columns, powers, 2 * pairs.len(), std::array::from_mut(last));
    }
    // In a loop of its own, the exponential's constants stay in registers.
    for (unit, margins) in residuals.as_chunks_mut::<F>().0.iter_mut().enumerate() {
        for (margin, counts) in margins.iter_mut().zip(counts) {
            margin.store(miss_chance(margin.load(simd), counts[unit].load(simd)));
        }
    }
}

/// Scratch space for the passes, and what the latest gradient left for the Hessian to use.
#[derive(Default)]
pub struct Likelihood {
    /// Coefficients of the stored columns and the nuisances, in base 2.
    powers: Vec<Lanes>,
    tile_powers: Vec<[f32; TILE]>,
    /// The latest gradient over the stored columns and the nuisances.
    pub sums: Vec<Lanes>,
    residuals: Vec<Lanes>,
    /// Where each fold's residuals start, and the distance between them.
    residuals_at: [(usize, usize); LANES],
    weights: Vec<Lanes>,
    weighted: Vec<Lanes>,
    corrected: Vec<Lanes>,
    corrected_starts: Vec<usize>,
}

impl Likelihood {
    /// The gradient at `coefficients`, in the lanes of `folds`; the other lanes get stale numbers.
    #[simd]
    pub fn gradient<S: Simd>(
        &mut self,
        simd: S,
        training: &Training,
        folds: u64,
        coefficients: &[Lanes],
        gradient: &mut [Lanes],
    ) {
        let columns = training.columns;
        let powers = room(&mut self.powers, columns.count());
        let (own, of_nuisances) = powers.split_at_mut(training.size);
        for (power, coefficient) in own.iter_mut().zip(coefficients) {
            power.store(coefficient.load(simd) * LOG2_E);
        }
        for (power, shifts) in of_nuisances.iter_mut().zip(training.shifts.chunks_exact(training.size)) {
            power.store(dot(simd, shifts, own));
        }
        let (mut lanes, count) = ([0; LANES], folds.count_ones() as usize);
        lanes.iter_mut().zip(set_lanes(folds)).for_each(|(slot, lane)| *slot = lane);
        let sums = room(&mut self.sums, columns.count());
        let all_residuals = room(&mut self.residuals, count * columns.len);
        self.tile_powers.resize(columns.count(), [0.0; TILE]);
        let mut start = 0;
        for tile in lanes[..count].chunks(TILE) {
            for (f, &lane) in tile.iter().enumerate() {
                self.residuals_at[lane] = (start + f, tile.len());
                for (of_tile, power) in self.tile_powers.iter_mut().zip(&*powers) {
                    of_tile[f] = power.0[lane % LANES];
                }
            }
            let of_tile = &mut all_residuals[start..][..tile.len() * columns.len];
            with_tile!(tile.len(), F => {
                residuals::<S, F>(simd, training, tile, &self.tile_powers, of_tile);
                all_products::<S, F>(simd, of_tile, columns, &mut ToFolds(tile, sums));
            });
            start += of_tile.len();
        }
        training.correct(simd, sums, gradient);
    }

    /// Extends the latest gradient of a lone fold, and its latest information `matrix`, to the nuisances
    /// that they passed over. Returns that gradient.
    #[simd]
    pub fn extend<S: Simd>(&mut self, simd: S, training: &Training, matrix: &mut [Lanes]) -> &[Lanes] {
        let Training { columns, size, .. } = *training;
        let sums = room(&mut self.sums, columns.count());
        let nuisances = Columns { starts: &columns.starts[size..], ..columns };
        all_products::<S, 1>(simd, &self.residuals, nuisances, &mut ToFolds(&[0], &mut sums[size..]));
        weighted_products(simd, columns, size, &self.weights, &mut self.weighted, &mut ToTriangle(0, matrix));
        sums
    }

    /// Minus the Hessian of one fold, at the coefficients of the latest gradient.
    #[simd]
    pub fn information<S: Simd>(&mut self, simd: S, training: &Training, lane: usize, matrix: &mut [Lanes]) {
        let (size, len) = (training.size, training.columns.len);
        let (start, stride) = self.residuals_at[lane];
        let weights = room(&mut self.weights, len);
        for (unit, (weight, count)) in weights.iter_mut().zip(training.counts_of(lane)).enumerate() {
            let residual = self.residuals[start + unit * stride].load(simd);
            weight.store(residual - residual * residual / count.load(simd).max(1.0));
        }
        let mut columns = training.columns.first(size);
        if !training.shifts.is_empty() {
            let corrected = room(&mut self.corrected, size * len);
            for (column, target) in corrected.chunks_exact_mut(len).enumerate() {
                target.copy_from_slice(columns.get(column));
                for (nuisance, shifts) in training.shifts.chunks_exact(size).enumerate() {
                    let shift = splat(simd, shifts[column].0[lane]);
                    add_scaled(simd, target, shift, training.columns.get(size + nuisance));
                }
            }
            self.corrected_starts.clear();
            self.corrected_starts.extend((0..size).map(|column| column * len));
            columns = Columns { data: corrected, starts: &self.corrected_starts, len };
        }
        let scratch = room(&mut self.weighted, TILE * len);
        weighted_products(simd, columns, 0, weights, scratch, &mut ToTriangle(lane, matrix));
    }

    /// Takes each fold's held-out rows out of a gradient and an information matrix over all rows.
    #[simd]
    pub fn leave_out<S: Simd>(
        &mut self,
        simd: S,
        held_out: Columns,
        coefficients: &[Lanes],
        gradient: &mut [Lanes],
        matrix: &mut [Lanes],
    ) {
        let residuals = room(&mut self.residuals, held_out.len);
        let weights = room(&mut self.weights, held_out.len);
        lane_sums(simd, held_out, coefficients, residuals);
        for (slot, weight) in residuals.iter_mut().zip(weights.iter_mut()) {
            let residual = miss_chance(slot.load(simd) * LOG2_E, splat(simd, 1.0));
            slot.store(residual);
            weight.store(residual - residual * residual);
        }
        all_products::<S, 1>(simd, residuals, held_out, &mut Subtract(gradient));
        let scratch = room(&mut self.weighted, TILE * held_out.len);
        weighted_products(simd, held_out, 0, weights, scratch, &mut Subtract(matrix));
    }
}
