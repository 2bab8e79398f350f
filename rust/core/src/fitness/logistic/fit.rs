//! The logistic fits of one panel: all rows, and from there each fold.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::likelihood::{Likelihood, Training};
use crate::fitness::newton::{Newton, Objective, broadcast, first_lane};
use crate::simd::cholesky::triangle;
use crate::simd::lanes::{Columns, Lanes, add_scaled, dot, room, set_lanes, splat};
use crate::{Result, Watch};

/// The fit to all rows, from which every fold starts.
#[derive(Default)]
struct Start {
    coefficients: Vec<f32>,
    /// The gradient and the information, over the stored columns and the nuisances.
    sums: Vec<f32>,
    information: Vec<f32>,
}

struct OnRows<'a>(&'a mut Likelihood, &'a Training<'a>);

impl Objective for OnRows<'_> {
    #[inline(always)]
    fn gradient<S: Simd>(&mut self, simd: S, lanes: u64, coefficients: &[Lanes], gradient: &mut [Lanes]) {
        self.0.gradient(simd, self.1, lanes, coefficients, gradient);
    }

    #[inline(always)]
    fn information<S: Simd>(
        &mut self,
        simd: S,
        lanes: u64,
        matrix: &mut [Lanes],
        watch: &Watch,
    ) -> Result<()> {
        for lane in set_lanes(lanes) {
            watch.check()?;
            self.0.information(simd, self.1, lane, matrix);
        }
        Ok(())
    }
}

#[derive(Default)]
pub struct Fitter {
    pub newton: Newton,
    likelihood: Likelihood,
    start: Start,
    crossed: Vec<Lanes>,
}

impl Fitter {
    /// `training` has one fold, and no shifts.
    #[simd]
    pub fn fit_all<S: Simd>(
        &mut self,
        simd: S,
        training: &Training,
        log_odds: f32,
        watch: &Watch,
    ) -> Result<()> {
        let panel_only = Training { columns: training.columns.first(training.size), ..*training };
        let Self { newton, likelihood, start, .. } = self;
        newton.fit_roughly(simd, &mut OnRows(likelihood, &panel_only), training.size, log_odds, watch)?;
        first_lane(&mut start.coefficients, &newton.coefficients);
        newton.information.resize(triangle(training.columns.count()), Lanes::default());
        first_lane(&mut start.sums, likelihood.extend(simd, training, &mut newton.information));
        first_lane(&mut start.information, &newton.information);
        Ok(())
    }

    /// Moves the gradient and information of all rows to each fold's own correction, to first order.
    #[inline(always)]
    fn shift_start<S: Simd>(&mut self, simd: S, training: &Training) {
        let (size, start) = (training.size, &self.start);
        let entry = |a: usize, b: usize| start.information[triangle(a.max(b)) + a.min(b)];
        for (term, shifts) in (size..).zip(training.shifts.chunks_exact(size)) {
            let drift = -dot(simd, shifts, &self.newton.coefficients);
            for (column, sum) in self.likelihood.sums.iter_mut().enumerate() {
                sum.store(drift.mul_add_precise(entry(term, column), sum.load(simd)));
            }
            let crossed = room(&mut self.crossed, size);
            for (column, cross) in crossed.iter_mut().enumerate() {
                cross.store(splat(simd, entry(term, column)));
            }
            for (other, shifts) in (size..).zip(training.shifts.chunks_exact(size)) {
                add_scaled(simd, crossed, splat(simd, 0.5 * entry(term, other)), shifts);
            }
            for row in 1..size {
                let entries = &mut self.newton.information[triangle(row)..][..=row];
                let (shift, cross) = (shifts[row].load(simd), crossed[row].load(simd));
                for ((entry, own_shift), own_cross) in entries.iter_mut().zip(shifts).zip(&*crossed) {
                    let half = shift.mul_add_precise(own_cross.load(simd), entry.load(simd));
                    entry.store(cross.mul_add_precise(own_shift.load(simd), half));
                }
            }
        }
    }

    /// The lanes of `complements` train on about all rows but their held-out ones, so their first step
    /// comes from the start at the price of those rows alone.
    #[simd]
    pub fn fit_folds<S: Simd>(
        &mut self,
        simd: S,
        training: &Training,
        held_out: Columns,
        (folds, complements): (u64, u64),
        watch: &Watch,
    ) -> Result<()> {
        broadcast(&mut self.newton.coefficients, &self.start.coefficients);
        broadcast(&mut self.newton.information, &self.start.information[..triangle(training.size)]);
        broadcast(&mut self.likelihood.sums, &self.start.sums);
        self.shift_start(simd, training);
        let Self { newton, likelihood, .. } = self;
        training.correct(simd, &likelihood.sums, &mut newton.gradient);
        let Newton { coefficients, gradient, information, .. } = newton;
        for rows in held_out.stretches() {
            likelihood.leave_out(simd, rows, coefficients, gradient, information);
        }
        let progress = newton.first_step(simd, folds, complements);
        newton.converge(simd, &mut OnRows(likelihood, training), progress, watch)
    }
}
