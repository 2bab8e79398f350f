//! Folds, panel scores and genetic searches.

use evopanel_core::batch::{Batch, Method, Searches};
use evopanel_core::folds::{Plan, Source, Split, StratifiedFolds};
use evopanel_core::search::{Budget, Fitness, Found, Screening, Settings, Target};
use evopanel_core::{Error, Watch};
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, Ix2, PyArray1, PyArray2, PyArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{Aligned, CohortArrays, Indices, List, Matrix, PeopleArrays, Splits, splits, table};
use crate::jobs::{Job, raise, width};

type Rows<'py> = Bound<'py, PyArray1<u32>>;
type Runs<'py> = (Vec<Vec<u32>>, Vec<Vec<(usize, f64)>>, Vec<usize>, Bound<'py, PyArray2<f64>>);

#[derive(FromPyObject)]
enum SourceArgument<'py> {
    Dealt { folds: usize, repeats: usize, equal: bool },
    Given(Vec<Splits<'py>>),
}

#[derive(FromPyObject)]
pub struct PlanArguments<'py> {
    source: SourceArgument<'py>,
    /// One matrix, since borrowing many views of the same array takes quadratic time.
    subsamples: Option<Aligned<'py, bool, Ix2>>,
}

impl PlanArguments<'_> {
    fn plan(&self) -> PyResult<Plan> {
        let source = match self.source {
            SourceArgument::Dealt { folds, repeats, equal } => {
                Source::Dealt(StratifiedFolds { folds, repeats, equal })
            }
            SourceArgument::Given(ref lists) => {
                Source::Given(lists.iter().map(splits).collect::<PyResult<_>>()?)
            }
        };
        let subsamples = self.subsamples.as_ref().map_or_else(Vec::new, |runs| {
            runs.as_array().rows().into_iter().map(|rows| rows.to_vec()).collect()
        });
        Ok(Plan { source, subsamples })
    }
}

/// Each method has fields of its own, by which it is told from the others.
#[derive(FromPyObject)]
enum MethodArgument<'py> {
    Guided {
        n_runs: usize,
        standardised: Matrix<'py>,
        response: List<'py, f64>,
        bounds: Indices<'py>,
        patience: usize,
    },
    Screened {
        n_runs: usize,
        response: List<'py, f64>,
        penalties: List<'py, f64>,
    },
    Published {
        n_runs: usize,
    },
    Exact {
        n_kept: usize,
    },
}

#[derive(FromPyObject)]
struct SpaceArguments {
    candidates: Vec<Vec<u32>>,
    always: Vec<u32>,
    may_be_empty: bool,
    max_features: usize,
    feature_penalty: f64,
    start_density: f64,
    /// The limit, each test's price, and each feature's tests.
    budget: Option<(f64, Vec<f64>, Vec<Vec<u32>>)>,
}

#[derive(FromPyObject)]
struct BreedingArguments {
    population_size: usize,
    n_generations: usize,
    tournament_size: usize,
    crossover_rate: f64,
    mutation_rate: f64,
    n_elites: usize,
}

#[derive(FromPyObject)]
pub struct SearchArguments<'py>(MethodArgument<'py>, SpaceArguments, BreedingArguments);

impl SearchArguments<'_> {
    fn searches(&self, seed: u64) -> PyResult<Searches<'_>> {
        let Self(method, space, breeding) = self;
        let (method, runs) = match method {
            MethodArgument::Guided { n_runs, standardised, response, bounds, patience } => {
                let (columns, response, bounds) =
                    (table(standardised)?, response.as_slice()?, bounds.as_slice()?);
                (
                    Method::Best { screening: Screening { columns, response, bounds }, patience: *patience },
                    *n_runs,
                )
            }
            MethodArgument::Screened { n_runs, response, penalties } => (
                Method::Screened(Target { response: response.as_slice()?, penalties: penalties.as_slice()? }),
                *n_runs,
            ),
            MethodArgument::Published { n_runs } => (Method::Published, *n_runs),
            MethodArgument::Exact { n_kept } => (Method::Exact, *n_kept),
        };
        Ok(Searches {
            method,
            runs,
            seed,
            candidates: &space.candidates,
            always: &space.always,
            may_be_empty: space.may_be_empty,
            most_chosen: space.max_features,
            penalty: space.feature_penalty,
            budget: space.budget.clone().map(|(limit, prices, tests)| Budget { limit, prices, tests }),
            settings: Settings {
                population: breeding.population_size,
                generations: breeding.n_generations,
                tournament: breeding.tournament_size,
                crossover_rate: breeding.crossover_rate,
                mutation_rate: breeding.mutation_rate,
                elites: breeding.n_elites,
                start_density: space.start_density,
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

#[pyfunction]
pub fn training_counts<'py>(
    py: Python<'py>,
    people: PeopleArrays,
    split: (Indices, Indices),
) -> PyResult<Rows<'py>> {
    let split = Split { train: split.0.to_vec()?, test: split.1.to_vec()? };
    Ok(split.training_counts(&people.people()?).into_pyarray(py))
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
    let outcome = &*cohort.outcome()?;
    let (cohort, splits, width) = (&cohort.cohort()?, splits(&folds)?, width()?);
    let mut rest = features.as_slice()?;
    let panels: Option<Vec<&[u32]>> =
        sizes.as_slice()?.iter().map(|&size| rest.split_off(..size as usize)).collect();
    let panels = panels.ok_or_else(|| PyValueError::new_err("the panels' sizes exceed their features"))?;
    Ok(job.run(py, |watch| Batch { cohort, outcome, width, watch }.score(&splits, &panels))?.into_pyarray(py))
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
fn search_by(score: &Bound<PyAny>, searches: &Searches) -> PyResult<Vec<Found>> {
    let (mut results, mut raised) = (Vec::new(), None);
    for run in 0..searches.passes() {
        let fitness = Callback { score, run, features: searches.features(run), raised: &mut raised };
        let found = searches.run(run, fitness, None, &Watch::default());
        results.extend(found.map_err(|error| raised.take().unwrap_or_else(|| raise(error)))?);
    }
    Ok(results)
}

/// Each run's chosen features, any slopes and its number of generations, and a row for each generation.
#[pyfunction]
pub fn search_panels<'py>(
    py: Python<'py>,
    cohort: CohortArrays,
    plan: PlanArguments,
    search: SearchArguments,
    score: Option<Bound<PyAny>>,
    seed: u64,
    job: Job,
) -> PyResult<Runs<'py>> {
    let searches = search.searches(seed)?;
    let results = if let Some(score) = &score {
        search_by(score, &searches)?
    } else {
        let outcome = &*cohort.outcome()?;
        let (cohort, plan, width) = (&cohort.cohort()?, plan.plan()?, width()?);
        job.run(py, |watch| Batch { cohort, outcome, width, watch }.search(&searches, &plan))?
    };
    let generations = results.iter().flat_map(|found| &found.history);
    let history: Vec<[f64; 4]> =
        generations.map(|at| [at.size as f64, at.score, at.fitness, at.mean_fitness]).collect();
    let (panels, slopes, lengths) =
        results.into_iter().map(|found| (found.panel, found.slopes, found.history.len())).collect();
    Ok((panels, slopes, lengths, Array2::from(history).into_pyarray(py)))
}
