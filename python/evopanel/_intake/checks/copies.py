"""Candidates that all but repeat a nuisance, as the age at enrolment repeats the age at baseline."""

import numpy as np

from evopanel._data.cohort import Cohort

_LEAST_CORRELATION = 0.95
_FEWEST_ROWS = 20
# So high a correlation shows in a sample, which keeps a large table quick.
_SAMPLE = 300


def near_copies(cohort: Cohort) -> dict[str, str]:
    """Each such candidate, and its nuisance."""
    if not cohort.nuisances.names:
        return {}
    step = len(cohort.features.values) // _SAMPLE + 1
    features, nuisances = (own.values[::step] for own in (cohort.features, cohort.nuisances))
    known = np.isfinite(features)
    counts = np.maximum(known.sum(axis=0), 1)
    x = np.where(known, features, 0.0)
    x = (x - x.sum(axis=0) / counts) * known
    y = (nuisances - nuisances.mean(axis=0)).T
    # A nuisance's spread is that among the rows which have the feature.
    spreads = (y**2 @ known - (y @ known) ** 2 / counts) * np.einsum("ij,ij->j", x, x)
    is_copy = ((y @ x) ** 2 > _LEAST_CORRELATION**2 * spreads) & (spreads > 0) & (counts >= _FEWEST_ROWS)
    return {
        cohort.features.names[at]: cohort.nuisances.names[nuisance]
        for nuisance, at in np.argwhere(is_copy)
        if at not in cohort.always
    }
