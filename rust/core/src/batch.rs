//! Whole jobs, spread over the threads of the current rayon pool.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use crate::cohort::Cohort;
use crate::error::require;
use crate::folds::{Plan, Split};
use crate::kernel::{Problem, Scorer, Width};
use crate::random::{Purpose, stream};
use crate::search::genetic::{Outcome, Settings};
use crate::search::{Cached, Fitness, Space};
use crate::{Result, Watch};

/// Waking another thread costs about as much as scoring this many rows, counted over folds and panels.
const WORTH_SHARING: usize = 50_000;

/// The cross-validated AUC of candidates, together with the features that are in every panel.
struct LogisticAuc<'a> {
    /// One for each thread that may work on a batch.
    scorers: Vec<Scorer<'a>>,
    effort: usize,
    /// The feature that each candidate stands for.
    candidates: &'a [u32],
    always: &'a [u32],
}

/// Calls `score` for every index below `count`. The scorers take the next index as they become free.
fn share(
    scorers: &mut [Scorer],
    count: usize,
    score: impl Fn(&mut Scorer, usize) -> Result<f64> + Sync,
) -> Result<Vec<f64>> {
    if let [scorer] = scorers {
        return (0..count).map(|index| score(scorer, index)).collect();
    }
    let next = AtomicUsize::new(0);
    let shares = scorers.par_iter_mut().map(|scorer| {
        let indices =
            std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&index| index < count);
        indices.map(|index| Ok((index, score(scorer, index)?))).collect::<Result<Vec<_>>>()
    });
    let mut scores = vec![0.0; count];
    for (index, score) in shares.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
        scores[index] = score;
    }
    Ok(scores)
}

impl Fitness for LogisticAuc<'_> {
    fn score(&mut self, panels: &[&[u32]]) -> Result<Vec<f64>> {
        let threads =
            (panels.len() * self.effort / WORTH_SHARING).min(panels.len()).clamp(1, self.scorers.len());
        share(&mut self.scorers[..threads], panels.len(), |scorer, index| {
            let chosen = panels[index].iter().map(|&candidate| self.candidates[candidate as usize]);
            scorer.score(chosen.chain(self.always.iter().copied()))
        })
    }
}

pub struct Batch<'a> {
    pub cohort: &'a Cohort<'a>,
    pub width: Width,
    pub watch: &'a Watch,
}

/// Independent genetic searches of one cohort.
pub struct Searches<'a> {
    pub runs: usize,
    pub seed: u64,
    pub plan: Plan,
    /// The features to choose from: one list for each run, or one for all.
    pub candidates: &'a [Vec<u32>],
    pub always: &'a [u32],
    pub most_chosen: usize,
    pub penalty: f64,
    pub settings: Settings,
}

impl<'a> Batch<'a> {
    fn scorers(&self, problem: &'a Problem<'a>, count: usize) -> Vec<Scorer<'a>> {
        (0..count.max(1)).map(|_| Scorer::new(problem, self.width, self.watch)).collect()
    }

    /// The mean held-out AUC of each panel, a list of features. Advances the watch by one for each.
    pub fn score(&self, splits: &[Split], panels: &[&[u32]]) -> Result<Vec<f64>> {
        let problem = Problem::new(self.cohort, splits)?;
        let mut scorers = self.scorers(&problem, rayon::current_num_threads().min(panels.len()));
        share(&mut scorers, panels.len(), |scorer, index| {
            self.watch.advance(1);
            scorer.score(panels[index].iter().copied())
        })
    }

    /// The outcome of each run. Its panel lists features, without those that are in every panel.
    pub fn search(&self, searches: &Searches) -> Result<Vec<Outcome>> {
        let Searches { runs, seed, always, most_chosen, penalty, .. } = *searches;
        require!(runs > 0 && !searches.candidates.is_empty(), "a search needs a run and candidates");
        let threads_per_run = rayon::current_num_threads().div_ceil(runs);
        let run = |run: usize| {
            self.watch.check()?;
            let candidates = &searches.candidates[run % searches.candidates.len()];
            let space = Space {
                candidates: candidates.len(),
                most_chosen,
                may_be_empty: !always.is_empty(),
                penalty,
            };
            let problem = Problem::new(self.cohort, &searches.plan.splits(&self.cohort.people, seed, run)?)?;
            let scorers = self.scorers(&problem, threads_per_run);
            let mut fitness =
                Cached::new(LogisticAuc { scorers, effort: problem.effort(), candidates, always });
            let mut random = stream(seed, run, Purpose::Search);
            let mut outcome = searches.settings.run(&space, &mut fitness, &mut random, self.watch)?;
            outcome.panel.iter_mut().for_each(|chosen| *chosen = candidates[*chosen as usize]);
            Ok(outcome)
        };
        (0..runs).into_par_iter().with_max_len(1).map(run).collect()
    }
}
