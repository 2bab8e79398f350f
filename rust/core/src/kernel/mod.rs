//! The hot loop: the cross-validated logistic AUC of one panel.
//!
//! All rows are fitted once. Each fold starts there, takes a Newton step whose gradient and Hessian are
//! those of all rows less its held-out rows, and then iterates on its own rows until it has converged.

mod cholesky;
mod lanes;
mod likelihood;
mod newton;
mod problem;
mod products;
mod ranks;
mod store;
mod width;

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use crate::error::require;
use crate::{Result, Watch};
use lanes::{Lanes, room, splat};
use likelihood::{Training, held_out_margins};
use newton::{Newton, Start};
pub use problem::Problem;
use store::Store;
pub use width::Width;

/// Time grows with the cube of a panel's width, and a wider one could not be interrupted promptly.
pub const MOST_COLUMNS: usize = 500;
/// A smaller standardised slope is what rounding leaves of zero, and must not break ties.
const NEGLIGIBLE_SLOPE: f32 = 2e-5;

/// Scores panels of one problem on one thread. Its buffers are reused, and no score depends on them.
pub struct Scorer<'a> {
    problem: &'a Problem<'a>,
    width: Width,
    watch: &'a Watch,
    store: Store<'a>,
    newton: Newton,
    start: Start,
    columns: Vec<usize>,
    starts: Vec<usize>,
    shifts: Vec<Lanes>,
    scores: Vec<Lanes>,
}

impl<'a> Scorer<'a> {
    pub fn new(problem: &'a Problem<'a>, width: Width, watch: &'a Watch) -> Self {
        Self {
            problem,
            width,
            watch,
            store: Store::new(problem),
            newton: Newton::default(),
            start: Start::default(),
            columns: Vec::new(),
            starts: Vec::new(),
            shifts: Vec::new(),
            scores: Vec::new(),
        }
    }

    /// The mean held-out AUC of a set of features.
    pub fn score(&mut self, features: impl IntoIterator<Item = u32>) -> Result<f64> {
        let cohort = self.problem.cohort;
        self.columns.clear();
        for feature in features {
            require!((feature as usize) < cohort.features(), "there is no feature {feature}");
            self.columns.extend(cohort.columns_of(feature));
        }
        self.columns.sort_unstable();
        self.columns.dedup();
        require!(
            self.columns.len() <= MOST_COLUMNS,
            "a panel has {} columns, counting each level of a category, and the limit is {MOST_COLUMNS}",
            self.columns.len()
        );
        self.store.fetch(&self.columns, &mut self.starts);
        dispatch!(self.width.level, simd => self.cross_validate(simd))
    }

    #[simd]
    fn cross_validate<S: Simd>(&mut self, simd: S) -> Result<f64> {
        let (problem, size) = (self.problem, self.columns.len() + 1);
        let panel = &self.starts[..size];
        let all =
            Training { columns: self.store.rows(&self.starts), size, shifts: &[], counts: &problem.everyone };
        self.newton.fit_all(simd, &all, problem.log_odds, &mut self.start, self.watch)?;
        let mut total = 0.0;
        for (index, block) in problem.blocks.iter().enumerate() {
            self.store.shifts(index, panel, &mut self.shifts);
            let training = Training { shifts: &self.shifts, counts: &block.counts, ..all };
            let lanes = ((1 << block.folds) - 1, block.complements);
            let held_out = self.store.held_out(index, panel);
            self.newton.fit_folds(simd, &training, held_out, lanes, &self.start, self.watch)?;

            // The intercept changes no rank. A column that is constant in training has no slope.
            let slopes = &mut self.newton.coefficients[1..];
            for (slope, &start) in slopes.iter_mut().zip(&panel[1..]) {
                let value = slope.load(simd) * self.store.varies(index, start).load(simd);
                slope.store(value.abs().simd_gt(NEGLIGIBLE_SLOPE).select(value, splat(simd, 0.0)));
            }
            let scores = room(&mut self.scores, held_out.len);
            held_out_margins(simd, self.store.held_out(index, &panel[1..]), slopes, scores);
            for (slot, (score, padding)) in scores.iter_mut().zip(&block.padding).enumerate() {
                let sign = if slot < block.case_slots { 1.0 } else { -1.0 };
                score.store(score.load(simd) * sign + padding.load(simd));
            }
            let twice_won = ranks::twice_won(simd, scores, block.case_slots);
            for (won, pairs) in twice_won.iter().zip(&block.pairs[..block.folds]) {
                total += *won as f64 / (2 * pairs) as f64;
            }
        }
        Ok(total / problem.folds() as f64)
    }
}
