"""The nested variance, and the intervals of calibration and of small groups."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy.special import expit, ndtr, ndtri

import evopanel as ep
from evopanel._data.diagnosis import Diagnosis, case_rows
from evopanel._data.people import People
from evopanel._validation.binary.calibration import calibration_measures
from evopanel._validation.concordance import Concordance
from evopanel._validation.evaluator import HeldOut
from support.studies import quick


def cross_validated(x, is_case, repeats, rng):
    """Held-out scores along the difference of the training means, in five stratified folds."""
    rows, folds, scores = [], [], []
    for repeat in range(repeats):
        order = np.lexsort((rng.random(len(x)), is_case))
        for fold in range(5):
            test, train = order[fold::5], np.delete(order, slice(fold, None, 5))
            signs = np.where(is_case[train], 1, -1)
            rows.append(test)
            folds.append(np.full(len(test), 5 * repeat + fold, np.uint32))
            scores.append(x[test] @ (signs @ x[train]))
    rows, folds, scores = map(np.concatenate, (rows, folds, scores))
    return HeldOut(People.of(Diagnosis.of(is_case)), rows, folds, folds // 5, {"": scores})


def slow_influences(held_out, auc):
    """Each person's placement less the AUC, in each repeat. The folds are of one size."""
    influences = np.zeros((held_out.repeats.max() + 1, len(held_out.people.strata)))
    scores, is_case = held_out.scores[""], case_rows(held_out)
    for entry, row in enumerate(held_out.rows):
        rivals = scores[(held_out.folds == held_out.folds[entry]) & (is_case != is_case[entry])]
        placement = np.mean(scores[entry] > rivals if is_case[entry] else scores[entry] < rivals)
        group = np.sum(case_rows(held_out.people) == is_case[entry])
        influences[held_out.repeats[entry], row] = (placement - auc) / np.sqrt(group * (group - 1))
    return influences


@pytest.mark.parametrize(("repeats", "features"), [(1, 10), (4, 3), (4, 200), (2, 30)])
def test_the_nested_variance_follows_its_formula(repeats, features):
    rng, is_case = np.random.default_rng(0), np.arange(60) < 30
    held_out = cross_validated(
        rng.normal(size=(60, features)) + 0.1 * is_case[:, None], is_case, repeats, rng
    )
    area = Concordance.of(held_out, "")
    influences = slow_influences(held_out, area.value)
    expected = 2 * np.sum(influences.mean(axis=0) ** 2)
    if repeats > 1:
        expected = min(
            expected, np.mean(np.sum(influences**2, axis=1)) + influences.var(axis=0, ddof=1).sum()
        )
    assert area.variance == pytest.approx(expected)


def test_the_nested_variance_covers_where_delongs_does_not():
    rng, is_case = np.random.default_rng(0), np.arange(100) < 50
    areas = [
        Concordance.of(cross_validated(rng.normal(size=(100, 20)), is_case, 4, rng), "") for _ in range(1500)
    ]
    delong = np.mean([(area.influences**2).sum(axis=1).mean() for area in areas])
    true_variance = np.var([area.value for area in areas])
    assert delong < 0.8 * true_variance
    assert np.mean([area.variance for area in areas]) == pytest.approx(true_variance, rel=0.2)
    # With 1,500 trials, a method of 86% coverage would not pass once in a million.
    assert np.mean([area.estimate().low <= 0.5 <= area.estimate().high for area in areas]) > 0.91


@pytest.mark.parametrize("cases", [3, 8, 20])
def test_an_auc_interval_holds_in_a_small_and_varied_group(cases):
    rng, people = np.random.default_rng(0), People.of(Diagnosis.of(np.arange(cases + 100) < cases))
    means, spreads = ndtri(0.9) * np.sqrt(5) * case_rows(people), 1 + case_rows(people)
    found = [Concordance.of_fixed(rng.normal(means, spreads), people).estimate() for _ in range(1000)]
    assert np.mean([own.low <= ndtr(means[0] / np.sqrt(5)) <= own.high for own in found]) > 0.9


def fixed_measures(log_odds, is_case, subjects=None):
    return calibration_measures(log_odds, HeldOut.of_fixed(People.of(Diagnosis.of(is_case), subjects), {}))


def test_calibration_is_that_of_statsmodels():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(0, 1.5, 3000)
    is_case = rng.random(3000) < expit(0.7 * log_odds - 0.4)
    found = fixed_measures(log_odds, is_case)
    line = sm.GLM(is_case, sm.add_constant(log_odds), sm.families.Binomial()).fit()
    level = sm.GLM(is_case, np.ones(3000), sm.families.Binomial(), offset=log_odds).fit(cov_type="HC0")
    assert_allclose(found.loc["calibration_slope"], [line.params[1], *line.conf_int()[1]], atol=0.003)
    assert_allclose(found.loc["calibration_intercept"], [level.params[0], *level.conf_int()[0]], atol=0.001)
    errors = (expit(log_odds) - is_case) ** 2
    reach = 1.96 * errors.std() / np.sqrt(3000)
    assert_allclose(found.loc["brier"], errors.mean() + np.array([0, -reach, reach]), atol=0.001)


def test_copies_of_a_visit_do_not_narrow_calibration_intervals():
    rng = np.random.default_rng(0)
    log_odds = rng.normal(size=300)
    is_case, rows = rng.random(300) < expit(log_odds), np.repeat(np.arange(300), 4)
    assert_allclose(
        fixed_measures(log_odds[rows], is_case[rows], rows), fixed_measures(log_odds, is_case), atol=0.02
    )


def test_a_small_group_gets_calibration_without_intervals():
    measures = fixed_measures(np.random.default_rng(0).normal(size=50), np.arange(50) < 6)
    assert measures["value"].notna().all()
    assert measures[["low", "high"]].isna().all().all()


def test_a_study_gives_calibration_overall_and_by_subgroup(clinic):
    result = quick(clinic, adjust="sex")
    for name, value, low, high in result.calibration_measures.itertuples():
        assert low < value == result.performance[name] < high
        assert (result.subgroups[f"{name}_low"] < result.subgroups[name]).all()


def test_a_nested_slope_has_no_interval_without_signal(clinic):
    result = quick(clinic.drop(columns=["a", "b"]), describe="sex")
    assert result.calibration_measures.loc["calibration_slope"].isna().tolist() == [False, True, True]
    assert result.subgroups["calibration_slope_low"].isna().all()
    assert "too little signal" in repr(result)


def test_an_estimate_formats_as_a_number():
    estimate = ep.Estimate(0.9024, 0.843, 0.941)
    assert (f"{estimate:.2f}", f"{estimate:.0%}", round(estimate, 1)) == ("0.90", "90%", 0.9)
    assert f"{estimate}" == "0.902 (95% interval 0.843 to 0.941)"
