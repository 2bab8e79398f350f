//! The hot loop: the cross-validated logistic AUC of one panel.
//!
//! All rows are fitted once. Each fold starts there, takes a Newton step whose gradient and Hessian are
//! those of all rows less its held-out rows, and then iterates on its own rows until it has converged.

mod fit;
mod likelihood;
mod problem;
mod ranks;
mod store;
#[cfg(test)]
mod tests;

use fearless_simd::{dispatch, prelude::*};
use fearless_simd_macros::simd;

use super::{Outcome, Problem, Scorer, keep_real_slope, list_columns};
use crate::cohort::Cohort;
use crate::folds::Split;
use crate::simd::VectorWidth;
use crate::simd::lanes::{Lanes, room};
use crate::simd::products::lane_sums;
use crate::{Result, Watch};
use fit::Fitter;
use likelihood::Training;
use problem::LogisticProblem;
use store::Store;

/// Cases against controls. The cases are the stratum with an event.
pub struct Diagnosis;

impl Outcome for Diagnosis {
    fn problem<'a>(&'a self, cohort: &'a Cohort<'a>, splits: &[Split]) -> Result<Box<dyn Problem + 'a>> {
        Ok(Box::new(LogisticProblem::new(cohort, splits)?))
    }
}

impl Problem for LogisticProblem<'_> {
    fn effort(&self) -> usize {
        self.rows.len() * self.folds()
    }

    fn scorer<'s>(&'s self, width: VectorWidth, watch: &'s Watch) -> Box<dyn Scorer + 's> {
        Box::new(LogisticScorer::new(self, width, watch))
    }
}

struct LogisticScorer<'a> {
    problem: &'a LogisticProblem<'a>,
    width: VectorWidth,
    watch: &'a Watch,
    store: Store<'a>,
    fitter: Fitter,
    columns: Vec<usize>,
    starts: Vec<usize>,
    shifts: Vec<Lanes>,
    scores: Vec<Lanes>,
}

impl Scorer for LogisticScorer<'_> {
    fn score(&mut self, features: &mut dyn Iterator<Item = u32>) -> Result<f64> {
        list_columns(self.problem.cohort, features, &mut self.columns)?;
        self.store.fetch(&self.columns, &mut self.starts);
        dispatch!(self.width.level, simd => self.cross_validate(simd))
    }
}

impl<'a> LogisticScorer<'a> {
    fn new(problem: &'a LogisticProblem<'a>, width: VectorWidth, watch: &'a Watch) -> Self {
        Self {
            problem,
            width,
            watch,
            store: Store::new(problem),
            fitter: Fitter::default(),
            columns: Vec::new(),
            starts: Vec::new(),
            shifts: Vec::new(),
            scores: Vec::new(),
        }
    }

    #[simd]
    fn cross_validate<S: Simd>(&mut self, simd: S) -> Result<f64> {
        let (problem, size) = (self.problem, self.columns.len() + 1);
        let panel = &self.starts[..size];
        let all =
            Training { columns: self.store.rows(&self.starts), size, shifts: &[], counts: &problem.everyone };
        self.fitter.fit_all(simd, &all, problem.log_odds, self.watch)?;
        let mut total = 0.0;
        for (index, block) in problem.blocks.iter().enumerate() {
            self.store.shifts(index, panel, &mut self.shifts);
            let training = Training { shifts: &self.shifts, counts: &block.counts, ..all };
            let lanes = ((1 << block.folds) - 1, block.complements);
            let held_out = self.store.held_out(index, panel);
            self.fitter.fit_folds(simd, &training, held_out, lanes, self.watch)?;

            // The intercept changes no rank.
            let slopes = &mut self.fitter.newton.coefficients[1..];
            for (slope, &start) in slopes.iter_mut().zip(&panel[1..]) {
                keep_real_slope(simd, slope, self.store.varies(index, start));
            }
            let scores = room(&mut self.scores, held_out.len);
            lane_sums(simd, self.store.held_out(index, &panel[1..]), slopes, scores);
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
