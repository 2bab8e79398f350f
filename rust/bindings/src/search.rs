//! Folds, panel scores and genetic searches.

use evopanel_core::batch::{Batch, Searches};
use evopanel_core::folds::{Dealing, Plan, Source};
use evopanel_core::search::genetic::Settings;
use numpy::ndarray::Array2;
use numpy::{IntoPyArray, PyArray1, PyArray2, PyReadonlyArray1};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arrays::{CohortArrays, Indices, PeopleArrays, Splits, splits};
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
    subsamples: Vec<PyReadonlyArray1<'py, bool>>,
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
pub struct SearchArguments {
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
    start_density: f64,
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

/// Each run's chosen features, and a row for each generation of each run.
#[pyfunction]
pub fn genetic_search<'py>(
    py: Python<'py>,
    cohort: CohortArrays,
    plan: PlanArguments,
    search: SearchArguments,
    seed: u64,
    job: Job,
) -> PyResult<(Vec<Vec<u32>>, History<'py>)> {
    let searches = Searches {
        runs: search.n_runs,
        seed,
        plan: plan.plan()?,
        candidates: &search.candidates,
        always: &search.always,
        most_chosen: search.max_features,
        penalty: search.feature_penalty,
        settings: Settings {
            population: search.population_size,
            generations: search.n_generations,
            tournament: search.tournament_size,
            crossover_rate: search.crossover_rate,
            mutation_rate: search.mutation_rate,
            elites: search.n_elites,
            start_density: search.start_density,
        },
    };
    let (cohort, width) = (&cohort.cohort()?, width()?);
    let outcomes = job.run(py, |watch| Batch { cohort, width, watch }.search(&searches))?;
    let generations = outcomes.iter().flat_map(|outcome| &outcome.history);
    let history: Vec<[f64; 4]> =
        generations.map(|at| [at.size as f64, at.score, at.fitness, at.mean_fitness]).collect();
    Ok((outcomes.into_iter().map(|outcome| outcome.panel).collect(), Array2::from(history).into_pyarray(py)))
}
