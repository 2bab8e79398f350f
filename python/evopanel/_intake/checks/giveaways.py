"""Features that seem to be made from the outcome."""

import numpy as np

from evopanel import _core
from evopanel._data.cohort import Cohort
from evopanel._data.people import CASE, CONTROL
from evopanel._data.variables import at_most_two_values
from evopanel._utils.arguments import Flags, Floats

_SLIPS = 1 / 400


def _separates(cases: Floats, controls: Floats) -> bool:
    """But for about one row in 400, since a giveaway may have a typing slip."""
    lows = [np.quantile(group, _SLIPS, method="higher") for group in (cases, controls)]
    highs = [np.quantile(group, 1 - _SLIPS, method="lower") for group in (cases, controls)]
    return bool(lows[0] > highs[1] or lows[1] > highs[0])


def giveaways(cohort: Cohort) -> dict[str, str]:
    """The features that settle every diagnosis, each with the evidence."""
    values, members = cohort.features.values, [cohort.people.groups == group for group in (CASE, CONTROL)]
    filled = np.isfinite(values)
    known = np.array([np.count_nonzero(filled & rows[:, None], axis=0) for rows in members])
    shares, found = known / np.sum(members, axis=1, keepdims=True), {}
    for at in cohort.far_apart():
        groups = [values[rows & filled[:, at], at] for rows in members]
        if known[:, at].min() >= 10 and known[:, at].max() * _SLIPS >= 1 and _separates(*groups):
            found[at] = "tells almost every case from every control"
    for at in cohort.separating_features():
        if known[:, at].min() >= 10:
            found[at] = "tells every case from every control"
    for at in np.flatnonzero((shares.min(axis=0) == 0) & (shares.max(axis=0) >= 0.5)).tolist():
        found[at] = "is recorded in only one of the two groups"
    return {cohort.features.names[at]: reason for at, reason in found.items()}


def _is_telling(values: Floats, is_case: Flags, *, discrete: bool) -> bool:
    """A very high AUC or, if discrete, a level that a fifth of one group has and almost none of the other."""
    known = np.isfinite(values)
    if not discrete:
        return len(set(is_case[known])) == 2 and abs(_core.auc(values[known], is_case[known]) - 0.5) > 0.43
    levels = np.unique(values[known], return_inverse=True)[1]
    counts = np.array([np.bincount(levels, group[known]) for group in (is_case, ~is_case)])
    low, high = np.sort(counts / [[is_case.sum()], [(~is_case).sum()]], axis=0)
    return bool(((high >= 0.2) & (low <= high / 20) & (counts.sum(axis=0) >= 15)).any())


def near_giveaways(cohort: Cohort) -> list[str]:
    """The features that settle many diagnoses, as a later outcome or a part of the diagnosis does."""
    features, rows = cohort.features, cohort.people.classified
    discrete = at_most_two_values(features.values) | [
        name in features.schema.levels for name in features.names
    ]
    return [
        features.names[at]
        for at in sorted({*np.flatnonzero(discrete).tolist(), *cohort.far_apart()})
        if _is_telling(features.values[rows, at], cohort.people.is_case[rows], discrete=discrete[at])
    ]
