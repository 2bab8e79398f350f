"""The fitted steps and the ridge, against slow and obvious twins."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import expit
from scipy.stats import skew

from evopanel._preprocessing.correction import Correction
from evopanel._preprocessing.imputation import RegressionFill
from evopanel._preprocessing.tails import Logs
from evopanel._stats.logistic import Logistic
from evopanel._stats.ridge import Ridge
from evopanel._utils import arrays
from evopanel._utils.arrays import basis_of, known_quantiles, partial_out


def with_gaps(values, share, rng):
    return np.where(rng.random(values.shape) < share, np.nan, values)


@pytest.mark.parametrize("seed", range(3))
def test_quantiles_are_numpys(seed):
    rng = np.random.default_rng(seed)
    values, shares = with_gaps(rng.normal(size=(30, 8)), 0.3, rng), [0.025, 0.5, 0.975]
    assert_allclose(known_quantiles(values, shares), np.nanquantile(values, shares, axis=0))


def test_logs_are_taken_only_where_they_lessen_skewness():
    normal = np.random.default_rng(0).normal(size=500)
    with_zeros = np.exp(normal).round()
    columns = np.c_[np.exp(normal), with_zeros, normal + 10, np.exp(normal) - 1, 1e200 * np.exp(normal)]
    logs = Logs.learn(columns, np.zeros(5, bool))
    assert_allclose(logs.shifts, [0, np.quantile(with_zeros[with_zeros > 0], 0.1), np.nan, np.nan, 0])
    assert abs(skew(logs.apply(columns, None)[:, 0])) < 0.2


def test_a_correction_with_gaps_is_least_squares_on_the_known_reference_values():
    rng = np.random.default_rng(0)
    nuisances, reference = rng.normal(size=(400, 2)), np.arange(400) < 300
    columns = with_gaps(nuisances @ rng.normal(size=(2, 3)) + rng.normal(size=(400, 3)), 0.25, rng)
    found = Correction.learn(columns, nuisances, reference, spares_rare_levels=True)
    for column, slopes in zip(columns.T, found.slopes.T, strict=True):
        fit = sm.OLS(column[reference], sm.add_constant(nuisances[reference]), missing="drop").fit()
        assert_allclose(slopes, fit.params[1:], atol=0.01)


def test_gaps_are_filled_by_regression_on_whatever_is_known():
    rng = np.random.default_rng(0)
    whole = rng.normal(size=(4000, 4)) @ rng.normal(size=(4, 4)) * [1, 1e3, 1e-3, 1] + 5
    fill = RegressionFill.learn(with_gaps(whole, 0.1, rng))
    for gaps in ([0], [1, 3], [0, 1, 2]):
        known = np.delete(whole, gaps, axis=1)
        expected = sm.add_constant(known) @ np.linalg.lstsq(sm.add_constant(known), whole[:, gaps])[0]
        blanked = np.where(np.isin(range(4), gaps), np.nan, whole)
        errors = (fill.apply(blanked, None)[:, gaps] - expected) / whole[:, gaps].std(axis=0)
        assert errors.std() < 0.05


@pytest.mark.parametrize("shape", [(40, 6), (20, 50)])
@pytest.mark.parametrize("most_visits", [1, 3])
def test_the_ridge_leaves_out_one_whole_person(shape, most_visits):
    rng = np.random.default_rng(0)
    subjects = rng.permutation(np.repeat(np.arange(shape[0]), rng.integers(1, most_visits + 1, shape[0])))
    free = basis_of(rng.normal(size=(len(subjects), 1)))
    columns = partial_out(rng.normal(size=(len(subjects), shape[1])), free)
    labels = columns[:, 0] + rng.normal(size=len(subjects))

    def refit(terms, rows):
        penalties = np.diag([0, 0] + [7] * (terms.shape[1] - 2))
        return np.linalg.solve(terms[rows].T @ terms[rows] + penalties, terms[rows].T @ labels[rows])

    scales = np.linspace(0.5, 2, columns.shape[1])
    found = Ridge.fit(columns / scales, scales, labels, np.array([7.0]), free, subjects)
    both, found = np.c_[free, columns], Ridge(found.slopes / scales, found.left_out)
    assert_allclose(found.slopes, refit(both, subjects >= 0)[2:], atol=1e-9)
    for person in range(5):
        own = subjects == person
        expected = both[own] @ refit(both, ~own) - free[own] @ refit(free, ~own)
        assert_allclose(found.left_out[own], expected, atol=1e-5)


@pytest.mark.parametrize("shift", [0, 500])
def test_a_fit_to_probabilities_with_an_offset_is_that_of_statsmodels(shift):
    rng = np.random.default_rng(0)
    columns, offsets, chances = rng.normal(size=(80, 3)), rng.normal(size=80), expit(rng.normal(size=80))
    expected = sm.GLM(chances, sm.add_constant(columns), sm.families.Binomial(), offset=offsets).fit().params
    found = Logistic.fit(columns, chances, offsets=offsets + shift).coefficients
    assert_allclose(found, expected - [shift, 0, 0, 0], atol=1e-7)


@pytest.mark.parametrize("rows", [3, 8, 21, 5000])
@pytest.mark.parametrize("unit", [1e-200, 1, 1e200])
def test_summaries_of_columns_match_numpy_in_any_units(rows, unit):
    values = np.random.default_rng(rows).lognormal(size=(rows, 5))
    standard, means, spreads = arrays.standardise(np.c_[values, np.full(rows, 0.1)] * unit)
    np.testing.assert_allclose(standard, np.c_[stats.zscore(values), np.zeros(rows)], atol=1e-10)
    np.testing.assert_allclose(np.c_[means, spreads][:5] / unit, np.c_[values.mean(0), values.std(0)])
    values[3::4, ::2] = np.nan
    gappy = np.c_[values, np.full(rows, np.nan)] * unit
    expected = {
        arrays.known_means: np.nanmean(values, 0) * unit,
        arrays.known_ranges: (np.nanmax(values, 0) - np.nanmin(values, 0)) * unit,
        arrays.absolute_skewness: np.abs(stats.skew(values, nan_policy="omit")),
    }
    for summary, own in expected.items():
        np.testing.assert_allclose(summary(gappy), np.r_[own, 0])
    np.testing.assert_array_equal(
        arrays.fill_gaps(gappy, np.arange(6)), np.where(np.isnan(gappy), range(6), gappy)
    )
