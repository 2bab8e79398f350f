"""Small seeded forms of the simulations, and checks that nothing leaks."""

import numpy as np
import pandas as pd
import pytest

from evopanel._analyses.panel.procedure import PanelProcedure
from evopanel._data.diagnosis import Diagnosis, case_rows
from evopanel._data.people import People
from evopanel._models.cutoffs import Demands
from evopanel._parallel.jobs import Job
from evopanel._search.methods.consensus import Consensus
from evopanel._validation.binary.overlap_weights import Matching
from evopanel._validation.evaluator import Evaluation, Learned, OuterFolds
from evopanel._validation.permutation import shuffled
from support import honesty_trials
from support.studies import QUICK, quick, study

SMALL = {name: value for name, value in QUICK.items() if name != "random_state"}


@pytest.mark.parametrize("scenario", honesty_trials.NOISE)
def test_noise_scores_one_half_and_is_not_called_signal(scenario):
    aucs, claims = np.transpose([honesty_trials.noise_trial(scenario, seed, **SMALL) for seed in range(16)])
    assert aucs.mean() == pytest.approx(0.5, abs=0.06)
    assert claims.sum() <= 2


def test_the_interval_covers_the_true_auc():
    trials = pd.DataFrame([honesty_trials.coverage_trial(100, seed, **SMALL) for seed in range(30)])
    assert trials["covered"].sum() >= 26
    assert trials["width"].mean() < 0.32


def test_any_score_of_the_nuisances_has_a_matched_auc_of_one_half():
    plain, matched = honesty_trials.nuisance_scores(2000, seed=0)
    assert plain["age"] > 0.8
    assert all(value == pytest.approx(0.5, abs=0.03) for value in matched.values()), matched


def test_age_written_into_noise_is_no_better_than_age(clinic):
    rng = np.random.default_rng(0)
    ill = (clinic["diagnosis"] == "AD").to_numpy()
    data = pd.DataFrame(rng.normal(size=(120, 50))).assign(age=rng.normal(size=120) + 1.5 * ill)
    result = quick(data.join(clinic[["diagnosis", "sex"]]), adjust=["age", "sex"])
    assert "not shown to be better than age and sex alone" in result.verdict


def test_groups_that_barely_overlap_get_no_verdict(clinic):
    clinic["age"] += 29 * (clinic["diagnosis"] == "AD")
    result = quick(clinic, adjust="age")
    assert "cannot tell" in result.verdict
    assert not result.has_signal
    assert np.isnan(result.matched_auc.value)


def test_nothing_learned_in_a_fold_depends_on_its_test_rows(clinic):
    clinic.loc[::7, "a"] = np.nan
    cohort = study(clinic, adjust=["age", "sex"])._intake.cohort
    procedure = PanelProcedure(Consensus.of({"n_runs": 4}), True, Demands(0.9, 0.9), []).panel_and_baselines
    evaluation = Evaluation(cohort, procedure, OuterFolds(5, 1).deal(cohort.people, seed=0), seed=0)
    before, panel = evaluation.tasks[0](Job(1))
    of_next_fold, _ = evaluation.tasks[1](Job(1))
    changed = evaluation.splits[0][1][1:]
    cohort.features.values[changed, :6] = 1e3
    cohort.nuisances.values[changed, 0] = 20
    cohort.people.strata[changed] ^= 1
    cohort.people.reference[changed] ^= True
    after, same_panel = evaluation.tasks[0](Job(1))
    assert same_panel == panel
    assert {name: scores[0].tolist() for name, scores in after.items()} == {
        name: scores[0].tolist() for name, scores in before.items()
    }
    # The change did reach the fold: the rows that it touched score differently.
    assert (after["panel"][1:] != before["panel"][1:]).all()
    # It would have changed what is learned, as another fold that trains on those rows shows.
    assert evaluation.tasks[1](Job(1))[0]["panel"].tolist() != of_next_fold["panel"].tolist()


def test_a_tested_person_leaves_the_reference_group(clinic):
    earlier = clinic.assign(id=range(120), diagnosis="Healthy")
    data = pd.concat([earlier, clinic.assign(id=range(120))])
    cohort = study(data, subject="id", adjust="age", reference="Healthy")._intake.cohort
    evaluation = Evaluation(
        cohort,
        lambda training, *_: Learned({}, training.people),
        OuterFolds(5, 1).deal(cohort.people, seed=0),
        seed=0,
    )
    _, trained = evaluation.tasks[0](Job(1))
    assert trained.reference.sum() == trained.modelled.sum() == 96


def test_a_shuffle_keeps_people_whole_and_cases_older(clinic):
    clinic["age"] += 12 * (clinic["diagnosis"] == "AD")
    visits = clinic.assign(id=range(120)).loc[clinic.index.repeat(1 + clinic.index % 2)]
    cohort = study(visits, subject="id", adjust="age")._intake.cohort
    people = shuffled(
        cohort, Matching.of(cohort.nuisances, cohort.people).chances, np.random.default_rng(0)
    ).people
    labels = pd.Series(case_rows(people)).groupby(people.subjects).mean()
    assert labels.value_counts().to_dict() == {0: 80, 1: 40}
    assert (labels != (clinic["diagnosis"] == "AD")).sum() > 15
    assert clinic["age"].groupby(labels).mean().diff()[1] == pytest.approx(12, abs=3)
    assert (people.reference == ~case_rows(people)).all()


def test_the_permutation_test_separates_signal_from_noise(clinic):
    assert quick(clinic, {"n_permutations": 19}, adjust="age").permutation_p == 0.05
    p_values = []
    for seed in range(8):
        clinic[list("abcdef")] = np.random.default_rng(seed).normal(size=(120, 6))
        p_values.append(quick(clinic, {"n_permutations": 19}, adjust="age").permutation_p)
    assert np.mean(p_values) == pytest.approx(0.525, abs=0.25)


@pytest.mark.parametrize(("cases", "folds"), [(2499, 10), (2500, 5)])
def test_the_smaller_group_decides_the_number_of_outer_folds(cases, folds):
    people = People.of(Diagnosis.of(np.r_[np.ones(cases, int), np.zeros(9000, int)]))
    assert OuterFolds.of(people, None, None) == OuterFolds(folds, 2)
