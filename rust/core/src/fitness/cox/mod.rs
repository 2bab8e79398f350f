//! The hot loop for follow-up times: the cross-validated C-index of one panel's Cox model.
//!
//! All rows are fitted once. Each fold starts there, and iterates on its own rows until it has converged.
//! The nuisances are terms of every model.

mod all_rows;
mod concordance;
mod folds;
mod problem;
mod store;
#[cfg(test)]
mod tests;

use fearless_simd::{dispatch, mask32x16, prelude::*};
use fearless_simd_macros::simd;

use super::newton::{Newton, Objective, broadcast, first_lane};
use super::{Outcome, Problem, Scorer, keep_real_slope, list_columns};
use crate::cohort::Cohort;
use crate::folds::Split;
use crate::simd::VectorWidth;
use crate::simd::cholesky::triangle;
use crate::simd::lanes::{Lanes, room, splat, two_to_the};
use crate::simd::products::lane_sums;
use crate::{Result, Watch};
use all_rows::AllRows;
use folds::Folds;
use problem::CoxProblem;
use store::Store;

/// Within this power of two, sums over millions of rows stay finite.
const MOST_POWER: f32 = 90.0;
/// Keeps an empty risk set, whose event counts for nothing, from dividing by zero.
const TINY: f32 = 1e-35;

#[inline(always)]
fn relative_risk<S: Simd, V: SimdFloat<S, Element = f32, Bits: SimdInt<S, Element = u32>>>(power: V) -> V {
    let (series, whole) = two_to_the(power.min(MOST_POWER).max(-MOST_POWER));
    series * whole
}

/// Sets some lanes of Newton's matrix to `whole - of_means`, after a first row for the intercept.
/// A Cox model has none, and with a gradient of zero it stays at zero.
#[inline(always)]
fn fill_information<S: Simd>(simd: S, lanes: u64, whole: &[Lanes], of_means: &[Lanes], matrix: &mut [Lanes]) {
    let lanes = mask32x16::from_bitmask(simd, lanes);
    matrix[0].store(splat(simd, 1.0));
    for row in (0..).take_while(|&row| triangle(row) < whole.len()) {
        let entries = &mut matrix[triangle(row + 1)..][..=row + 1];
        entries[0] = Lanes::default();
        for (entry, at) in entries[1..].iter_mut().zip(triangle(row)..) {
            entry.store(lanes.select(whole[at].load(simd) - of_means[at].load(simd), entry.load(simd)));
        }
    }
}

/// The time to an event, or else to the end of follow-up, for each row.
pub struct Survival<'a> {
    pub times: &'a [f64],
}

impl Outcome for Survival<'_> {
    fn problem<'a>(&'a self, cohort: &'a Cohort<'a>, splits: &[Split]) -> Result<Box<dyn Problem + 'a>> {
        Ok(Box::new(CoxProblem::new(cohort, self.times, splits)?))
    }
}

impl Problem for CoxProblem<'_> {
    fn effort(&self) -> usize {
        self.rows.len() * self.blocks.iter().map(|block| block.folds).sum::<usize>()
    }

    fn scorer<'s>(&'s self, width: VectorWidth, watch: &'s Watch) -> Box<dyn Scorer + 's> {
        Box::new(CoxScorer {
            problem: self,
            width,
            watch,
            store: Store::new(self),
            scratch: Scratch::default(),
        })
    }
}

#[derive(Default)]
struct Scratch {
    newton: Newton,
    of_all_rows: all_rows::Buffers,
    of_folds: folds::Buffers,
    columns: Vec<usize>,
    start: Vec<f32>,
    start_information: Vec<f32>,
    scores: Vec<Lanes>,
}

struct CoxScorer<'a> {
    problem: &'a CoxProblem<'a>,
    width: VectorWidth,
    watch: &'a Watch,
    store: Store<'a>,
    scratch: Scratch,
}

impl Scorer for CoxScorer<'_> {
    fn score(&mut self, features: &mut dyn Iterator<Item = u32>) -> Result<f64> {
        let (cohort, columns) = (self.problem.cohort, &mut self.scratch.columns);
        list_columns(cohort, features, columns)?;
        columns.extend((0..cohort.nuisances.width()).map(|nuisance| cohort.columns.width() + nuisance));
        self.store.fetch(columns);
        dispatch!(self.width.level, simd => self.cross_validate(simd))
    }
}

impl CoxScorer<'_> {
    #[simd]
    fn cross_validate<S: Simd>(&mut self, simd: S) -> Result<f64> {
        let Self { problem, watch, ref store, .. } = *self;
        let Scratch { newton, of_all_rows, of_folds, columns, start, start_information, scores } =
            &mut self.scratch;
        let all_rows = &mut AllRows { problem, columns: store.stretched(), buffers: of_all_rows };
        newton.fit_roughly(simd, all_rows, 1 + columns.len(), 0.0, watch)?;
        first_lane(start, &newton.coefficients);
        first_lane(start_information, &newton.information);
        let (mut total, mut scored) = (0.0, 0.0);
        for (index, block) in problem.blocks.iter().enumerate() {
            let lanes = (1 << block.folds) - 1;
            let folds = &mut Folds { problem, block, columns: store.plain(), buffers: of_folds };
            broadcast(&mut newton.coefficients, start);
            for (entry, &whole) in newton.information.iter_mut().zip(&*start_information) {
                entry.store(block.event_share.load(simd) * whole);
            }
            folds.gradient(simd, lanes, &newton.coefficients, &mut newton.gradient);
            let progress = newton.first_step(simd, lanes, lanes);
            newton.converge(simd, folds, progress, watch)?;

            let slopes = &mut newton.coefficients[1..];
            for (column, slope) in slopes.iter_mut().enumerate() {
                keep_real_slope(simd, slope, store.varies(index, column));
            }
            let scores = room(scores, block.slots.len());
            lane_sums(simd, store.held_out(index), slopes, scores);
            let twice_won = concordance::twice_won(simd, scores, &block.is_query);
            // A fold whose events all come last has no pair, and no say.
            for (&won, &pairs) in twice_won.iter().zip(&block.pairs).filter(|fold| *fold.1 > 0) {
                total += won as f64 / (2 * pairs) as f64;
                scored += 1.0;
            }
        }
        Ok(total / scored)
    }
}
