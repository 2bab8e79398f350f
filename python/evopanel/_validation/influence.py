"""The variance of a held-out measure, from how far each person moves it."""

import numpy as np

from evopanel._utils.arguments import Floats
from evopanel._validation.evaluator import HeldOut


def by_person(shares: Floats, held_out: HeldOut) -> Floats:
    """From each entry's share of a measure's error, each person's influence in each repeat alone."""
    repeats = held_out.repeats.max() + 1
    subjects = held_out.people.subjects
    influences = np.zeros((repeats, subjects.max() + 1))
    np.add.at(influences, (held_out.repeats, subjects[held_out.rows]), shares * repeats)
    return influences


def variance_of(influences: Floats, *, refitted: bool) -> float:
    """The usual variance, plus what it misses when the same people both train and test the models.

    The addition is the variance of each person's influence between repeats, which only the models and the
    folds can cause. It is capped by Cauchy and Schwarz: a person's effect as a training row can at most
    double the variance from their effect as a test row. docs/measurements.md has the coverage.
    """
    given_models = float((influences**2).sum(axis=1).mean())
    if not refitted:
        return given_models
    doubled = 2 * float((influences.mean(axis=0) ** 2).sum())
    if len(influences) == 1:
        return doubled
    return min(given_models + float(influences.var(axis=0, ddof=1).sum()), doubled)
