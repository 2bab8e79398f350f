//! Efron's partial likelihood of up to sixteen folds, with folds in the lanes.
//!
//! Rows run from the longest followed, so a risk set is a prefix. With `before` and `through` the total
//! risks up to the two ends of an event's ties, its denominator is `before + share * (through - before)`.

use std::f32::consts::LOG2_E;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::problem::{Block, CoxProblem, STRIDE};
use super::store::PlainColumns;
use super::{TINY, relative_risk};
use crate::fitness::newton::Objective;
use crate::simd::cholesky::triangle;
use crate::simd::lanes::{Lanes, add_scaled, parts, room, splat};
use crate::simd::products::{TILE, with_tile};
use crate::{Result, Watch};

#[derive(Default)]
pub struct Buffers {
    powers: Vec<Lanes>,
    risks: Vec<Lanes>,
    /// Entry `i` is the total risk of the rows before `i`.
    totals: Vec<Lanes>,
    /// Entry `i` is the hazard that the rows before `i` meet, and row `i` does not. Zero between passes.
    steps: Vec<Lanes>,
    residuals: Vec<Lanes>,
    /// For the information: sums of each column over the risk set, before and through the latest ties.
    sums: [Vec<Lanes>; 3],
    triangles: [Vec<Lanes>; 2],
}

pub struct Folds<'a> {
    pub problem: &'a CoxProblem<'a>,
    pub block: &'a Block,
    pub columns: PlainColumns<'a>,
    pub buffers: &'a mut Buffers,
}

/// The products of `C` columns with the residuals, in one part of the lanes.
#[inline(always)]
fn column_products<S: Simd, const C: usize>(
    simd: S,
    part: usize,
    data: &[f32],
    starts: &[usize],
    residuals: &[[Lanes; STRIDE]],
    products: &mut [Lanes],
) {
    let mut columns = [&[] as &[[f32; STRIDE]]; C];
    for (column, &start) in columns.iter_mut().zip(starts) {
        *column = &data[start..].as_chunks().0[..residuals.len()];
    }
    // Two sums for each column hide the wait for the one before.
    let mut sums = [[S::f32s::splat(simd, 0.0); 2]; C];
    for (at, residuals) in residuals.iter().enumerate() {
        for (row, residual) in residuals.iter().enumerate() {
            let residual = residual.load_part(simd, part);
            for c in 0..C {
                sums[c][row % 2] = residual.mul_add_precise(columns[c][at][row], sums[c][row % 2]);
            }
        }
    }
    for (product, [even, odd]) in products.iter_mut().zip(sums) {
        product.store_part::<S>(part, even + odd);
    }
}

impl Folds<'_> {
    #[inline(always)]
    fn add_up_risks<S: Simd>(&mut self, simd: S, part: usize) {
        let Buffers { powers, risks, totals, .. } = self.buffers;
        let (counts, data) = (self.block.counts.as_chunks::<STRIDE>().0, self.columns.data);
        let (risks, totals) = (risks.as_chunks_mut::<STRIDE>().0, totals[1..].as_chunks_mut::<STRIDE>().0);
        let mut total = S::f32s::splat(simd, 0.0);
        for (at, ((counts, risks), totals)) in counts.iter().zip(risks).zip(totals).enumerate() {
            let mut linear = [S::f32s::splat(simd, 0.0); STRIDE];
            for (start, power) in self.columns.starts.iter().zip(&*powers) {
                let (values, power) = (&data[start + at * STRIDE..][..STRIDE], power.load_part(simd, part));
                for row in 0..STRIDE {
                    linear[row] = power.mul_add_precise(values[row], linear[row]);
                }
            }
            for row in 0..STRIDE {
                let risk = relative_risk(linear[row]) * counts[row].load_part(simd, part);
                total += risk;
                risks[row].store_part::<S>(part, risk);
                totals[row].store_part::<S>(part, total);
            }
        }
    }

    /// Each row's event, if any, less the number of events that the model expects of it.
    #[inline(always)]
    fn find_residuals<S: Simd>(&mut self, simd: S, part: usize) {
        let Buffers { risks, totals, steps, residuals, .. } = self.buffers;
        let zero = S::f32s::splat(simd, 0.0);
        for (tie, term) in self.problem.events.iter().zip(&self.block.terms) {
            let (before, through) =
                (totals[tie.start].load_part(simd, part), totals[tie.end].load_part(simd, part));
            let share = term.share.load_part(simd, part);
            let hazard =
                term.weight.load_part(simd, part) / (share.mul_add_precise(through - before, before) + TINY);
            let of_tied = hazard * share;
            let (outlasting, tied) =
                (steps[tie.start].load_part(simd, part), steps[tie.end].load_part(simd, part));
            steps[tie.start].store_part::<S>(part, outlasting + (hazard - of_tied));
            steps[tie.end].store_part::<S>(part, tied + of_tied);
        }
        steps[0].store_part::<S>(part, zero);
        let len = self.block.counts.len();
        let rows = self.block.counts.iter().zip(&self.problem.is_event[..len]).zip(&risks[..len]);
        let mut cumulative = zero;
        for ((((count, &event), risk), step), residual) in
            rows.zip(&mut steps[1..=len]).zip(&mut residuals[..len]).rev()
        {
            cumulative += step.load_part(simd, part);
            step.store_part::<S>(part, zero);
            let expected = risk.load_part(simd, part) * cumulative;
            residual.store_part::<S>(part, count.load_part(simd, part).mul_add_precise(event, -expected));
        }
    }

    #[simd]
    fn gradient_at<S: Simd>(&mut self, simd: S, lanes: u64, slopes: &[Lanes], gradient: &mut [Lanes]) {
        let len = self.block.counts.len();
        let Buffers { powers, risks, totals, steps, residuals, .. } = self.buffers;
        for buffer in [risks, totals, steps, residuals] {
            room(buffer, len + 1);
        }
        for (power, slope) in room(powers, slopes.len()).iter_mut().zip(slopes) {
            power.store(slope.load(simd) * LOG2_E);
        }
        // Where a register holds only some of the lanes, those that have converged cost nothing.
        for part in
            parts::<S>().filter(|part| lanes >> (part * S::f32s::LEN) & ((1 << S::f32s::LEN) - 1) != 0)
        {
            self.add_up_risks(simd, part);
            self.find_residuals(simd, part);
            let residuals = self.buffers.residuals[..len].as_chunks().0;
            for (starts, products) in self.columns.starts.chunks(TILE).zip(gradient.chunks_mut(TILE)) {
                with_tile!(starts.len(), C => column_products::<S, C>(simd, part, self.columns.data, starts, residuals, products));
            }
        }
    }

    /// The expected products of the columns, less those of their means in each event's risk set.
    #[simd]
    fn information_at<S: Simd>(
        &mut self,
        simd: S,
        lanes: u64,
        matrix: &mut [Lanes],
        watch: &Watch,
    ) -> Result<()> {
        let (PlainColumns { data, starts }, block) = (self.columns, self.block);
        let Buffers { risks, totals, residuals, sums, triangles, .. } = self.buffers;
        let [before, through, means] = sums.each_mut().map(|buffer| room(buffer, starts.len()));
        let [whole, of_means] = triangles.each_mut().map(|buffer| room(buffer, triangle(starts.len())));
        for buffer in [&mut *through, &mut *whole, &mut *of_means] {
            buffer.fill(Lanes::default());
        }
        let mut next = 0;
        for (tie, term) in self.problem.events.iter().zip(&block.terms) {
            watch.check()?;
            // Rows after the last event are in no risk set.
            for row in next..tie.end {
                if row == tie.start {
                    before.copy_from_slice(through);
                }
                let expected =
                    block.counts[row].load(simd) * self.problem.is_event[row] - residuals[row].load(simd);
                for (a, start) in starts.iter().enumerate() {
                    let value = data[start + row];
                    through[a].store(risks[row].load(simd).mul_add_precise(value, through[a].load(simd)));
                    let weighted = expected * value;
                    for (entry, other) in whole[triangle(a)..][..=a].iter_mut().zip(starts) {
                        entry.store(weighted.mul_add_precise(data[other + row], entry.load(simd)));
                    }
                }
            }
            next = tie.end;
            let share = term.share.load(simd);
            let blend = |before: &Lanes, through: &Lanes| {
                share.mul_add_precise(through.load(simd) - before.load(simd), before.load(simd))
            };
            let inverse = splat(simd, 1.0) / (blend(&totals[tie.start], &totals[tie.end]) + TINY);
            for a in 0..starts.len() {
                means[a].store(blend(&before[a], &through[a]) * inverse);
                let weighted = means[a].load(simd) * term.weight.load(simd);
                add_scaled(simd, &mut of_means[triangle(a)..][..=a], weighted, means);
            }
        }
        super::fill_information(simd, lanes, whole, of_means, matrix);
        Ok(())
    }
}

impl Objective for Folds<'_> {
    /// With such slopes, relative risks reach the limits of 32 bits.
    const MOST_SQUARED_LENGTH: f32 = 400.0;

    #[inline(always)]
    fn gradient<S: Simd>(&mut self, simd: S, lanes: u64, coefficients: &[Lanes], gradient: &mut [Lanes]) {
        self.gradient_at(simd, lanes, &coefficients[1..], &mut gradient[1..]);
    }

    #[inline(always)]
    fn information<S: Simd>(
        &mut self,
        simd: S,
        lanes: u64,
        matrix: &mut [Lanes],
        watch: &Watch,
    ) -> Result<()> {
        self.information_at(simd, lanes, matrix, watch)
    }
}
