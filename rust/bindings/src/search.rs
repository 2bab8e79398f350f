//! Folds, panel scores and genetic searches.

use evopanel_core::batch::{Batch, Method, Searches};
use evopanel_core::folds::{Dealing, Plan, Source};
use evopanel_core::search::{Budget, Fitness, Outcome, Screening, Settings};
use evopanel_core::{Error, Watch};
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{CohortArrays, Indices, List, Matrix, PeopleArrays, Splits, splits, table};
use crate::jobs::{Job, raise, width};

type Rows<'py> = Bound<'py, PyArray1<u32>>;
type History<'py> = Bound<'py, PyArray2<f64>>;

#[derive(FromPyObject)]
enum SourceArgument<'py> {
    Dealt { folds: usize, repeats: usize, equal: bool },
    Given(Vec<Splits<'py>>),
}

#[derive(FromPyObject)]
pub struct PlanArguments<'py> {
    source: SourceArgument<'py>,
    subsamples: Vec<List<'py, bool>>,
}

impl PlanArguments<'_> {
    fn plan(&self) -> PyResult<Plan> {
        let source = match self.source {
            SourceArgument::Dealt { folds, repeats, equal } => {
                Source::Dealt(Dealing { folds, repeats, equal })
            }
            SourceArgument::Given(ref lists) => {
                Source::Given(lists.iter().map(splits).collect::<PyResult<_>>()?)
            }
        };
        Ok(Plan { source, subsamples: self.subsamples.iter().map(|rows| rows.as_array().to_vec()).collect() })
    }
}

#[derive(FromPyObject)]
struct ScreeningArrays<'py> {
    standardised: Matrix<'py>,
    is_case: List<'py, bool>,
    bounds: Indices<'py>,
}

#[derive(FromPyObject)]
pub struct SearchArguments<'py> {
    exact: bool,
    /// With these the search is the guided one.
    screening: Option<ScreeningArrays<'py>>,
    score: Option<Bound<'py, PyAny>>,
    /// The limit, each test's price, and each feature's tests.
    budget: Option<(f64, Vec<f64>, Vec<Vec<u32>>)>,
    candidates: Vec<Vec<u32>>,
    always: Vec<u32>,
    n_runs: usize,
    max_features: usize,
    feature_penalty: f64,
    population_size: usize,
    n_generations: usize,
    tournament_size: usize,
    crossover_rate: f64,
    mutation_rate: f64,
    n_elites: usize,
    patience: usize,
    start_density: f64,
}

impl SearchArguments<'_> {
    fn searches(&self, seed: u64) -> PyResult<Searches<'_>> {
        let method = match &self.screening {
            Some(arrays) => Method::Best {
                screening: Screening {
                    columns: table(&arrays.standardised)?,
                    is_case: arrays.is_case.as_slice()?,
                    bounds: arrays.bounds.as_slice()?,
                },
                patience: self.patience,
            },
            None if self.exact => Method::Exact,
            None => Method::Published,
        };
        Ok(Searches {
            method,
            runs: self.n_runs,
            seed,
            candidates: &self.candidates,
            always: &self.always,
            most_chosen: self.max_features,
            penalty: self.feature_penalty,
            budget: self.budget.clone().map(|(limit, prices, tests)| Budget { limit, prices, tests }),
            settings: Settings {
                population: self.population_size,
                generations: self.n_generations,
                tournament: self.tournament_size,
                crossover_rate: self.crossover_rate,
                mutation_rate: self.mutation_rate,
                elites: self.n_elites,
                start_density: self.start_density,
            },
        })
    }
}

#[pyfunction]
pub fn plan_splits<'py>(
    py: Python<'py>,
    people: PeopleArrays,
    plan: PlanArguments,
    seed: u64,
    run: usize,
) -> PyResult<Vec<(Rows<'py>, Rows<'py>)>> {
    let splits = plan.plan()?.splits(&people.people()?, seed, run).map_err(raise)?;
    Ok(splits.into_iter().map(|split| (split.train.into_pyarray(py), split.test.into_pyarray(py))).collect())
}

/// The panels lie end to end in `features`, and `sizes` gives their lengths.
#[pyfunction]
pub fn score_panels<'py>(
    py: Python<'py>,
    cohort: CohortArrays,
    folds: Splits,
    features: Indices,
    sizes: Indices,
    job: Job,
) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (cohort, splits, width) = (&cohort.cohort()?, splits(&folds)?, width()?);
    let mut rest = features.as_slice()?;
    let panels: Option<Vec<&[u32]>> =
        sizes.as_slice()?.iter().map(|&size| rest.split_off(..size as usize)).collect();
    let panels = panels.ok_or_else(|| PyValueError::new_err("the panels' sizes exceed their features"))?;
    Ok(job.run(py, |watch| Batch { cohort, width, watch }.score(&splits, &panels))?.into_pyarray(py))
}

/// Scores panels by a Python function of the run and the panels' features.
struct Callback<'a, 'py> {
    score: &'a Bound<'py, PyAny>,
    run: usize,
    features: &'a [u32],
    /// What the function raised. The search is cancelled, and the caller raises it again.
    raised: &'a mut Option<PyErr>,
}

impl Fitness for Callback<'_, '_> {
    fn score(&mut self, panels: &[&[u32]]) -> evopanel_core::Result<Vec<f64>> {
        let features = |panel: &&[u32]| panel.iter().map(|&at| self.features[at as usize]).collect();
        let panels: Vec<Vec<u32>> = panels.iter().map(features).collect();
        self.score.call1((self.run, panels)).and_then(|scores| scores.extract()).map_err(|error| {
            *self.raised = Some(error);
            Error::Cancelled
        })
    }
}

/// The user's code runs on the calling thread, where it sees signals and its own thread-local settings.
fn search_by(score: &Bound<PyAny>, searches: &Searches) -> PyResult<Vec<Outcome>> {
    let (mut outcomes, mut raised) = (Vec::new(), None);
    for run in 0..searches.passes() {
        let fitness = Callback { score, run, features: searches.features(run), raised: &mut raised };
        let found = searches.run(run, fitness, &Watch::default());
        outcomes.extend(found.map_err(|error| raised.take().unwrap_or_else(|| raise(error)))?);
    }
    Ok(outcomes)
}

/// Each run's chosen features and its number of generations, and a row for each of those generations.
#[pyfunction]
pub fn search_panels<'py>(
    py: Python<'py>,
    cohort: CohortArrays,
    plan: PlanArguments,
    search: SearchArguments,
    seed: u64,
    job: Job,
) -> PyResult<(Vec<Vec<u32>>, Vec<usize>, History<'py>)> {
    let searches = search.searches(seed)?;
    let outcomes = if let Some(score) = &search.score {
        search_by(score, &searches)?
    } else {
        let (cohort, plan, width) = (&cohort.cohort()?, plan.plan()?, width()?);
        job.run(py, |watch| Batch { cohort, width, watch }.search(&searches, &plan))?
    };
    let generations = outcomes.iter().flat_map(|outcome| &outcome.history);
    let history: Vec<[f64; 4]> =
        generations.map(|at| [at.size as f64, at.score, at.fitness, at.mean_fitness]).collect();
    let (panels, lengths) =
        outcomes.into_iter().map(|outcome| (outcome.panel, outcome.history.len())).unzip();
    Ok((panels, lengths, Array2::from(history).into_pyarray(py)))
}
