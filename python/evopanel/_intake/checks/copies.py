"""Candidates that all but repeat a nuisance, as the age at enrolment repeats the age at baseline."""

import numpy as np
import pandas as pd

from evopanel._data.cohort import Cohort
from evopanel._utils.arguments import Flags, Floats

_LEAST_CORRELATION = 0.95
_FEWEST_ROWS, _MOST_ROWS = 20, 2000
# A few rows clear nearly all the columns of a wide table.
_SAMPLE, _LEAST_IN_SAMPLE = 50, 0.75


def _correlate(nuisances: Floats, features: Floats, least: float) -> Flags:
    """For each nuisance and feature, among the rows that have the feature."""
    known = np.isfinite(features)
    counts = np.maximum(known.sum(axis=0), 1)
    x = np.where(known, features, 0.0)
    x = (x - x.sum(axis=0) / counts) * known
    y = (nuisances - nuisances.mean(axis=0)).T
    spreads = (y**2 @ known - (y @ known) ** 2 / counts) * np.einsum("ij,ij->j", x, x)
    return np.asarray(((y @ x) ** 2 > least**2 * spreads) & (spreads > 0))


def near_copies(cohort: Cohort) -> dict[str, str]:
    """Each such candidate, and its nuisance. Ranks decide, since one far row could make any correlation."""
    features, nuisances = cohort.features, cohort.nuisances
    if not nuisances.names:
        return {}
    few, many = (slice(None, None, len(features.values) // most + 1) for most in (_SAMPLE, _MOST_ROWS))
    found = {}
    for nuisance, at in np.argwhere(
        _correlate(nuisances.values[few], features.values[few], _LEAST_IN_SAMPLE)
    ):
        pair = pd.DataFrame(np.c_[nuisances.values[many, nuisance], features.values[many, at]])
        correlation = pair.corr("spearman", _FEWEST_ROWS).to_numpy()[0, 1]
        if abs(correlation) > _LEAST_CORRELATION and at not in cohort.always:
            found[features.names[at]] = nuisances.names[nuisance]
    return found
