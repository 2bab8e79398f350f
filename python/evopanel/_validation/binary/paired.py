"""Differences between two models' risks, in the same held-out people."""

import numpy as np
from scipy.special import expit

from evopanel._data.diagnosis import case_rows, row_weights
from evopanel._stats.intervals import Estimate, difference
from evopanel._utils.arguments import Floats
from evopanel._validation.evaluator import HeldOut
from evopanel._validation.influence import by_person, variance_of


def squared_errors(held_out: HeldOut, name: str) -> Floats:
    """Their mean is the Brier score."""
    return np.asarray((expit(held_out.scores[name]) - case_rows(held_out)) ** 2)


def benefits(held_out: HeldOut, name: str, threshold: float) -> Floats:
    """Their mean is the net benefit of acting on a risk of at least `threshold`."""
    worth = np.where(case_rows(held_out), 1.0, -threshold / (1 - threshold))
    return np.asarray(worth * (expit(held_out.scores[name]) >= threshold))


def mean_difference(held_out: HeldOut, first: Floats, second: Floats) -> Estimate:
    weights, gaps = row_weights(held_out), first - second
    value = float(np.average(gaps, weights=weights))
    influences = by_person(weights * (gaps - value) / weights.sum(), held_out)
    return difference(value, variance_of(influences, refitted=True) ** 0.5)[0]
