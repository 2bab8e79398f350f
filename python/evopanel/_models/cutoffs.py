"""Where to cut a model's log odds: once, or twice with a grey zone between."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from evopanel._data.diagnosis import case_rows, row_weights
from evopanel._data.outcome import EVENT, NO_EVENT
from evopanel._data.people import People
from evopanel._preprocessing.design import Design
from evopanel._stats.logistic import Logistic
from evopanel._utils.arguments import Flags, Floats, Integers

ZONE_COUNT = 3
# With this many people in the smaller group, labels and predicted risks count equally.
_HALF_TRUST = 800
_MARGIN = 0.5


@dataclass(frozen=True)
class Demands:
    sensitivity: float
    """The share of cases that are not ruled out."""
    specificity: float
    """The share of controls that are not ruled in."""


def youden_cutoff(scores: Floats, is_case: Flags, weights: Floats) -> float:
    """The cut between two scores that makes sensitivity plus specificity largest."""
    levels, level_of = np.unique(scores, return_inverse=True)
    if len(levels) == 1 or is_case.all() or not is_case.any():
        return float(np.median(scores))
    shares = np.where(is_case, -weights / weights[is_case].sum(), weights / weights[~is_case].sum())
    best = int(np.bincount(level_of, shares).cumsum()[:-1].round(12).argmax())
    return float(levels[best : best + 2].mean())


def _cut_off_below(scores: Floats, weights: Floats, share: float) -> float:
    """The cut with `share` of the weight under it. Equal scores fall on one side together."""
    levels, level_of, counts = np.unique(scores, return_inverse=True, return_counts=True)
    masses = np.bincount(level_of, weights) / weights.sum()
    passed = int(np.searchsorted(masses.cumsum() - masses / counts / 2, share))
    padded = np.r_[levels[0] - 1e-6, levels, levels[-1] + 1e-6]
    return float(padded[passed : passed + 2].mean())


def zone_cutoffs(design: Design, log_odds: Floats, demands: Demands) -> Floats:
    """The log odds under which to rule out, and over which to rule in. They are equal if one cut will do.

    The training cases score too high, since the model was fitted to them. But the risks are calibrated for
    new people, so each row counts as a case by its risk. The labels take over as the cohort grows.
    """
    people = People.of(design.outcome.as_two_groups())
    is_case, known, weights = case_rows(people), people.modelled, row_weights(people)
    # Who is a case also depends on the site, and on any nuisance that the model leaves out.
    terms = design.given_terms
    rest = Logistic.fit(terms[known], is_case[known], 1.0, log_odds[known], weights[known])
    risks = expit(log_odds + rest.coefficients[0] + terms @ rest.slopes)
    fewest = people.fewest
    trust = fewest / (fewest + _HALF_TRUST)
    as_case = (1 - trust) * risks + trust * weights * is_case
    as_control = (1 - trust) * (1 - risks) + trust * weights * ~is_case

    def cut_for(misses: Floats) -> tuple[float, float]:
        return _cut_off_below(log_odds, as_case, misses[0]), -_cut_off_below(-log_odds, as_control, misses[1])

    misses = 1 - np.array([demands.sensitivity, demands.specificity])
    low, high = cut_for(misses)
    if low >= high:
        # A cohort that seems to need no grey zone has often been lucky, so it must show that with a margin.
        errors = np.sqrt(misses * (1 - misses) / np.maximum([people.count(EVENT), people.count(NO_EVENT)], 1))
        low, high = cut_for(np.maximum(misses - _MARGIN * errors, misses / 2))
    return np.array([low, high] if low < high else [(low + high) / 2] * 2)


def zone_numbers(scores: Floats, low: float | Floats, high: float | Floats) -> Integers:
    """Each score's zone: 0 to rule out, 1 for grey and 2 to rule in."""
    return np.asarray((scores > low).astype(int) + (scores > high))
