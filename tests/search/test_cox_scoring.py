"""The Cox kernel, against its slow twin."""

import numpy as np
import pytest
from sklearn.model_selection import StratifiedKFold

import evopanel as ep
from evopanel import _core
from support import twins
from support.follow_up_trials import as_y


def cohort(seed):
    """From no ties to three distinct times, with skewed, coarse and nearly equal columns."""
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rng.integers(50, 160), 8))
    times = rng.exponential(np.exp(-rng.uniform(0, 2) * x[:, 0] - 0.5 * x[:, 1]))
    times = [times, times.round(1), np.ceil(times).clip(0, 3)][seed % 3]
    x[:, 1], x[:, 2], x[:, 3] = np.exp(x[:, 1]) * 1e4, x[:, 2] > 0.5, x[:, 0] + 0.05 * x[:, 3]
    events = rng.random(len(x)) < rng.uniform(0.35, 0.9)
    return x, times, events, list(StratifiedKFold(shuffle=True, random_state=seed).split(x, events))


PANELS = [[0], [2], [1, 2], [0, 3, 4], [0, 1, 2, 5, 6, 7], list(range(8))]


@pytest.mark.parametrize("seed", range(6))
def test_scores_match_the_twin_in_any_row_order_on_every_width(seed, monkeypatch):
    x, times, events, splits = cohort(seed)
    expected = [twins.cv_c_index(x[:, panel], times, events, splits) for panel in PANELS]
    order = np.random.default_rng(seed).permutation(len(x))
    moved = [tuple(order.argsort()[rows] for rows in split) for split in splits]
    found = []
    for width in _core.simd_widths():
        monkeypatch.setenv("EVOPANEL_SIMD", width)
        found.append(ep.score_panels(x, as_y(times, events), PANELS, cv=splits))
        shuffled = ep.score_panels(x[order], as_y(times, events)[order], PANELS, cv=moved)
        np.testing.assert_allclose([found[-1], shuffled], [expected] * 2, atol=0.001)
        np.testing.assert_array_equal(found[-1], found[0])


def test_a_score_does_not_depend_on_the_panels_before_it_or_on_threads():
    x, times, events, splits = cohort(0)
    forwards = ep.score_panels(x, as_y(times, events), PANELS * 20, cv=splits, n_jobs=2)
    backwards = ep.score_panels(x, as_y(times, events), PANELS[::-1], cv=splits, n_jobs=1)
    np.testing.assert_array_equal(forwards, np.tile(backwards[::-1], 20))


def test_a_monotone_likelihood_a_constant_and_a_copy_have_finite_scores():
    x, times, events, splits = cohort(0)
    x[:, 4], x[:, 5], x[:, 6] = -times.argsort().argsort(), 7.0, x[:, 0]
    scores = ep.score_panels(x, as_y(times, events), [[4], [4, 1], [5], [0, 6], [0]], cv=splits)
    assert scores[0] == 1
    assert scores[1] > 0.99
    assert scores[2] == 0.5
    assert scores[3] == scores[4]


def test_nobody_need_be_censored():
    x, times, _, splits = cohort(1)
    events = np.ones(len(x), bool)
    expected = twins.cv_c_index(x[:, :2], times, events, splits)
    assert ep.score_panels(x, as_y(times, events), [[0, 1]], cv=splits) == pytest.approx(expected, abs=0.001)
