//! The partial likelihood of all rows, with rows in the lanes. It is only a start, and so breaks ties.

use std::f32::consts::LOG2_E;

use fearless_simd::{f32x16, prelude::*};
use fearless_simd_macros::simd;

use super::problem::CoxProblem;
use super::{TINY, relative_risk};
use crate::fitness::newton::Objective;
use crate::simd::cholesky::triangle;
use crate::simd::lanes::{Columns, LANES, Lanes, add_scaled, room, splat};
use crate::simd::products::{TILE, ToFolds, ToTriangle, all_products, weighted_products};
use crate::{Result, Watch};

#[derive(Default)]
pub struct Buffers {
    risks: Vec<Lanes>,
    /// For an event, one over the total risk of those followed at least as long.
    hazards: Vec<Lanes>,
    expected: Vec<Lanes>,
    residuals: Vec<Lanes>,
    means: Vec<Lanes>,
    mean_starts: Vec<usize>,
    weighted: Vec<Lanes>,
    triangles: [Vec<Lanes>; 2],
}

pub struct AllRows<'a> {
    pub problem: &'a CoxProblem<'a>,
    pub columns: Columns<'a>,
    pub buffers: &'a mut Buffers,
}

/// For each lane, the sum of the `totals` of the lanes that come before it in `order`.
#[inline(always)]
fn carried<S: Simd>(simd: S, totals: f32x16<S>, order: impl Iterator<Item = usize>) -> f32x16<S> {
    let (totals, mut before, mut sum) = (totals.to_array(), Lanes::default(), 0.0);
    for lane in order {
        before.0[lane] = sum;
        sum += totals[lane];
    }
    before.load(simd)
}

impl AllRows<'_> {
    #[simd]
    fn gradient_at<S: Simd>(&mut self, simd: S, slopes: &[Lanes], gradient: &mut [Lanes]) {
        let (problem, columns, zero) = (self.problem, self.columns, splat(simd, 0.0));
        let Buffers { risks, hazards, expected, residuals, .. } = self.buffers;
        let [risks, hazards, expected, residuals] =
            [risks, hazards, expected, residuals].map(|buffer| room(buffer, columns.len));
        risks.fill(Lanes::default());
        for (column, slope) in slopes.iter().enumerate() {
            add_scaled(simd, risks, splat(simd, slope.0[0] * LOG2_E), columns.get(column));
        }
        let mut total = zero;
        for ((risk, at_risk), present) in
            risks.iter_mut().zip(hazards.iter_mut()).zip(&problem.stretched_rows)
        {
            risk.store(relative_risk(risk.load(simd)) * present.load(simd));
            total += risk.load(simd);
            at_risk.store(total);
        }
        let (longer, mut total) = (carried(simd, total, 0..LANES) + TINY, zero);
        for ((hazard, cumulative), event) in
            hazards.iter_mut().zip(expected.iter_mut()).zip(&problem.stretched_events).rev()
        {
            hazard.store(event.load(simd) / (hazard.load(simd) + longer));
            total += hazard.load(simd);
            cumulative.store(total);
        }
        let earlier = carried(simd, total, (0..LANES).rev());
        for (unit, event) in problem.stretched_events.iter().enumerate() {
            let count = risks[unit].load(simd) * (expected[unit].load(simd) + earlier);
            expected[unit].store(count);
            residuals[unit].store(event.load(simd) - count);
        }
        all_products::<S, 1>(simd, residuals, columns, &mut ToFolds(&[0], gradient));
    }

    /// The expected products of the columns, less those of their means in each event's risk set.
    #[simd]
    fn information_at<S: Simd>(&mut self, simd: S, matrix: &mut [Lanes]) {
        let (columns, buffers) = (self.columns, &mut *self.buffers);
        let (len, size) = (columns.len, columns.count());
        let means = room(&mut buffers.means, size * len);
        for (column, means) in means.chunks_exact_mut(len).enumerate() {
            let mut total = splat(simd, 0.0);
            for ((sum, value), risk) in means.iter_mut().zip(columns.get(column)).zip(&buffers.risks) {
                total = value.load(simd).mul_add_precise(risk.load(simd), total);
                sum.store(total);
            }
            let longer = carried(simd, total, 0..LANES);
            for (mean, hazard) in means.iter_mut().zip(&buffers.hazards) {
                mean.store((mean.load(simd) + longer) * hazard.load(simd));
            }
        }
        buffers.mean_starts.clear();
        buffers.mean_starts.extend((0..size).map(|column| column * len));
        let means = Columns { data: means, starts: &buffers.mean_starts, len };
        let scratch = room(&mut buffers.weighted, TILE * len);
        let [whole, of_means] = buffers.triangles.each_mut().map(|buffer| room(buffer, triangle(size)));
        weighted_products(simd, columns, 0, &buffers.expected[..len], scratch, &mut ToTriangle(0, whole));
        weighted_products(
            simd,
            means,
            0,
            &self.problem.stretched_events,
            scratch,
            &mut ToTriangle(0, of_means),
        );
        super::fill_information(simd, 1, whole, of_means, matrix);
    }
}

impl Objective for AllRows<'_> {
    #[inline(always)]
    fn gradient<S: Simd>(&mut self, simd: S, _: u64, coefficients: &[Lanes], gradient: &mut [Lanes]) {
        self.gradient_at(simd, &coefficients[1..], &mut gradient[1..]);
    }

    #[inline(always)]
    fn information<S: Simd>(&mut self, simd: S, _: u64, matrix: &mut [Lanes], _: &Watch) -> Result<()> {
        self.information_at(simd, matrix);
        Ok(())
    }
}
