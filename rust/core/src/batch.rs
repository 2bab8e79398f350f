//! Whole jobs, spread over the threads of the current rayon pool.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use crate::cohort::Cohort;
use crate::fitness::{Outcome, Problem, Scorer};
use crate::folds::{Plan, Split, rows_in_use};
use crate::random::{Purpose, stream};
use crate::search::{
    Budget, Cached, Fitness, Found, Guide, LeastSquares, Screening, Settings, Space, Target, exact, memetic,
    published, screened,
};
use crate::simd::VectorWidth;
use crate::{Result, Watch};

/// Waking another thread costs about as much as scoring this many rows, counted over folds and panels.
const WORTH_SHARING: usize = 50_000;

/// The held-out score of candidates, together with the features that are in every panel.
struct HeldOutScore<'a> {
    /// One for each thread that may work on a batch.
    scorers: Vec<Box<dyn Scorer + 'a>>,
    effort: usize,
    /// The feature that each candidate stands for.
    candidates: &'a [u32],
    always: &'a [u32],
}

/// Calls `score` for every index below `count`. The scorers take the next index as they become free.
fn share(
    scorers: &mut [Box<dyn Scorer + '_>],
    count: usize,
    score: impl Fn(&mut dyn Scorer, usize) -> Result<f64> + Sync,
) -> Result<Vec<f64>> {
    if let [scorer] = scorers {
        return (0..count).map(|index| score(scorer.as_mut(), index)).collect();
    }
    let next = AtomicUsize::new(0);
    let shares = scorers.par_iter_mut().map(|scorer| {
        let indices =
            std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(|&index| index < count);
        indices.map(|index| Ok((index, score(scorer.as_mut(), index)?))).collect::<Result<Vec<_>>>()
    });
    let mut scores = vec![0.0; count];
    for (index, score) in shares.collect::<Result<Vec<_>>>()?.into_iter().flatten() {
        scores[index] = score;
    }
    Ok(scores)
}

impl Fitness for HeldOutScore<'_> {
    fn score(&mut self, panels: &[&[u32]]) -> Result<Vec<f64>> {
        let threads =
            (panels.len() * self.effort / WORTH_SHARING).min(panels.len()).clamp(1, self.scorers.len());
        share(&mut self.scorers[..threads], panels.len(), |scorer, index| {
            let chosen = panels[index].iter().map(|&candidate| self.candidates[candidate as usize]);
            scorer.score(&mut chosen.chain(self.always.iter().copied()))
        })
    }
}

pub struct Batch<'a> {
    pub cohort: &'a Cohort<'a>,
    pub outcome: &'a dyn Outcome,
    pub width: VectorWidth,
    pub watch: &'a Watch,
}

#[derive(Clone, Copy)]
pub enum Method<'a> {
    Published,
    /// The published algorithm, bred on least squares.
    Screened(Target<'a>),
    Best {
        screening: Screening<'a>,
        patience: usize,
    },
    /// One pass over all panels, whose best take the place of the runs.
    Exact,
}

/// Independent searches of one cohort.
pub struct Searches<'a> {
    pub method: Method<'a>,
    pub runs: usize,
    pub seed: u64,
    /// The features to choose from: one list for each run, or one for all.
    pub candidates: &'a [Vec<u32>],
    pub always: &'a [u32],
    /// Whether a run may choose nothing beyond `always`.
    pub may_be_empty: bool,
    pub most_chosen: usize,
    pub penalty: f64,
    pub budget: Option<Budget>,
    pub settings: Settings,
}

impl Searches<'_> {
    /// How many times [`Self::run`] is to be called.
    pub fn passes(&self) -> usize {
        if matches!(self.method, Method::Exact) { 1 } else { self.runs }
    }

    pub fn features(&self, run: usize) -> &[u32] {
        self.candidates.get(run % self.candidates.len().max(1)).map_or(&[], Vec::as_slice)
    }

    /// A panel that is found lists features, without those that are in every panel.
    /// Without a `rough` fitness, a screened search is the published one.
    pub fn run(
        &self,
        run: usize,
        mut fitness: impl Fitness,
        rough: Option<LeastSquares>,
        watch: &Watch,
    ) -> Result<Vec<Found>> {
        let Self { always, may_be_empty, most_chosen, penalty, .. } = *self;
        let (features, budget) = (self.features(run), self.budget.as_ref());
        let space = &Space { features, most_chosen, may_be_empty, penalty, budget };
        let (settings, random) = (&self.settings, &mut stream(self.seed, run, Purpose::Search));
        let mut results = match (self.method, rough) {
            (Method::Screened(_), Some(mut rough)) => {
                let found = screened::run(settings, space, (&mut rough, &mut fitness), random, watch)?;
                vec![Found { slopes: rough.slopes(&found.panel)?, ..found }]
            }
            (Method::Published | Method::Screened(_), _) => {
                vec![published::run(settings, space, &mut Cached::new(fitness), random, watch)?]
            }
            (Method::Best { screening, patience }, _) => {
                let guide = &mut Guide::new(screening, features, always);
                vec![memetic::run((settings, patience), space, guide, &mut fitness, random, watch)?]
            }
            (Method::Exact, _) => exact::run(space, self.runs, &mut fitness, watch)?,
        };
        for chosen in results.iter_mut().flat_map(|found| &mut found.panel) {
            *chosen = features[*chosen as usize];
        }
        Ok(results)
    }
}

impl Batch<'_> {
    fn scorers<'s>(&'s self, problem: &'s dyn Problem, count: usize) -> Vec<Box<dyn Scorer + 's>> {
        (0..count.max(1)).map(|_| problem.scorer(self.width, self.watch)).collect()
    }

    /// The mean held-out score of each panel, a list of features. Advances the watch by one for each.
    pub fn score(&self, splits: &[Split], panels: &[&[u32]]) -> Result<Vec<f64>> {
        let problem = self.outcome.problem(self.cohort, splits)?;
        let mut scorers = self.scorers(&*problem, rayon::current_num_threads().min(panels.len()));
        share(&mut scorers, panels.len(), |scorer, index| {
            self.watch.advance(1);
            scorer.score(&mut panels[index].iter().copied())
        })
    }

    /// What all the runs find.
    pub fn search(&self, searches: &Searches, plan: &Plan) -> Result<Vec<Found>> {
        let threads_per_run = rayon::current_num_threads().div_ceil(searches.passes().max(1));
        let run = |run: usize| {
            self.watch.check()?;
            let splits = plan.splits(&self.cohort.people, searches.seed, run)?;
            let problem = self.outcome.problem(self.cohort, &splits)?;
            let (scorers, effort) = (self.scorers(&*problem, threads_per_run), problem.effort());
            let (candidates, always) = (searches.features(run), searches.always);
            let rough = if let Method::Screened(target) = searches.method {
                let rows = rows_in_use(&splits, &self.cohort.people);
                Some(LeastSquares::new(self.cohort, target, self.width, rows, (candidates, always))?)
            } else {
                None
            };
            searches.run(run, HeldOutScore { scorers, effort, candidates, always }, rough, self.watch)
        };
        let results: Result<Vec<_>> =
            (0..searches.passes()).into_par_iter().with_max_len(1).map(run).collect();
        Ok(results?.into_iter().flatten().collect())
    }
}
