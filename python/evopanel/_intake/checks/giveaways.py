"""Features that seem to be made from the outcome."""

import numpy as np
import pandas as pd

from evopanel import _core
from evopanel._data.cohort import Cohort
from evopanel._data.outcome import EVENT, NO_EVENT
from evopanel._data.people import People
from evopanel._data.variables import Variables, at_most_two_values
from evopanel._utils.arguments import Flags, Floats
from evopanel._utils.arrays import basis_of, known_means, partial_out, standardise

_SLIPS = 1 / 400
_PAIRS = 100
_ROWS_FOR_CORRELATIONS = 300
_AS_GOOD_AS_A_COPY = 0.93
_MOST_CODES = 8
_FEWEST_TO_JUDGE = 10


def _sample_pairs(cohort: Cohort) -> tuple[Floats, Floats]:
    """The features of a sample of rows with an event, and of as many without."""
    random = np.random.default_rng(0)
    strata = cohort.people.strata
    cases, controls = (
        cohort.features.take(random.choice(np.flatnonzero(strata == stratum), _PAIRS)).values
        for stratum in (EVENT, NO_EVENT)
    )
    return cases, controls


def _far_apart(cases: Floats, controls: Floats) -> list[int]:
    """A quick screen: the features of which a sample of pairs is nearly all in one order."""
    misordered = np.minimum((cases >= controls).sum(axis=0), (cases <= controls).sum(axis=0))
    return np.flatnonzero(misordered <= _PAIRS // 10).tolist()


def _unshared_codes(cases: Floats, controls: Floats) -> list[int]:
    """A quick screen: the features of a few values, in which no pair of a sample agrees."""
    sample = np.sort(np.r_[cases[:20], controls[:20]], axis=0)
    few = (np.diff(sample, axis=0) > 0).sum(axis=0) < _MOST_CODES
    return np.flatnonzero(few & ~(cases == controls).any(axis=0)).tolist()


def _suspects(cohort: Cohort) -> list[int]:
    pairs = _sample_pairs(cohort)
    categories = np.flatnonzero(cohort.features.schema.is_categorical)
    return sorted({*_far_apart(*pairs), *_unshared_codes(*pairs), *categories.tolist()})


def _known_values(cohort: Cohort, feature: int) -> tuple[Floats, Floats]:
    values = cohort.features.values[:, feature]
    strata = cohort.people.strata
    known = np.isfinite(values)
    return values[known & (strata == EVENT)], values[known & (strata == NO_EVENT)]


def _separates_fully(cases: Floats, controls: Floats, *, is_category: bool) -> bool:
    if not (len(cases) and len(controls)):
        return False
    if cases.min() > controls.max() or cases.max() < controls.min():
        return True
    # Measurements never agree either, but they do not repeat.
    codes = np.unique(cases), np.unique(controls)
    are_codes = sum(map(len, codes)) <= min(_MOST_CODES, (len(cases) + len(controls)) / 5)
    return (is_category or are_codes) and not np.isin(*codes).any()


def _has_both_strata(cohort: Cohort) -> bool:
    """Follow-up may have censored nobody, or too few to tell anything by."""
    needs_both = NO_EVENT in cohort.people.outcome.needed_strata
    return needs_both or cohort.people.count(NO_EVENT) >= _FEWEST_TO_JUDGE


def _correlations(columns: Floats, times: Floats, given: Floats) -> Floats:
    """In size, and between what the `given` terms leave of each."""
    left = standardise(partial_out(standardise(np.c_[times, columns])[0], basis_of(given)).round(9))[0]
    return np.asarray(np.abs(left[:, 0] @ left[:, 1:]) / len(left))


def _follow_the_time(variables: Variables, given: Variables, people: People) -> Flags:
    """The columns that are the time over again: in other units, or as an age at the end of follow-up.

    The date of entry also follows the time, but only among the censored.
    """
    found = np.full(len(variables.names), people.times is not None)
    if people.times is None or not variables.names:
        return found
    for rows in map(np.flatnonzero, (people.modelled, people.outcome.has_event)):
        rows = rows[:: len(rows) // _ROWS_FOR_CORRELATIONS + 1]
        values, times = variables.take(rows).values, people.times[rows]
        values = np.where(np.isnan(values), known_means(values), values)
        terms = given.take(rows).values[:, given.schema.numeric]
        ranks = pd.DataFrame(np.c_[times, values]).rank().to_numpy()
        by_rank = _correlations(ranks[:, 1:], ranks[:, 0], terms[:, :0])
        found &= np.maximum(by_rank, _correlations(values, times, terms)) > _AS_GOOD_AS_A_COPY
    return found


def nuisances_that_follow_the_time(cohort: Cohort) -> list[str]:
    nuisances, places = cohort.nuisances, range(len(cohort.nuisances.names))
    return [
        nuisances.names[at]
        for at in (places if cohort.people.times is not None else ())
        if _follow_the_time(
            nuisances.select([at]),
            nuisances.select([other for other in places if other != at]),
            cohort.people,
        )[0]
    ]


def separating_features(cohort: Cohort) -> list[int]:
    """The features whose value alone tells every row with an event from every row without."""
    if not _has_both_strata(cohort):
        return []
    is_categorical = cohort.features.schema.is_categorical
    return [
        at
        for at in _suspects(cohort)
        if _separates_fully(*_known_values(cohort, at), is_category=is_categorical[at])
    ]


def _separates_nearly(cases: Floats, controls: Floats) -> bool:
    """But for about one row in 400, since a giveaway may have a typing slip."""
    lows = [np.quantile(group, _SLIPS, method="higher") for group in (cases, controls)]
    highs = [np.quantile(group, 1 - _SLIPS, method="lower") for group in (cases, controls)]
    return bool(lows[0] > highs[1] or lows[1] > highs[0])


def giveaways(cohort: Cohort) -> dict[str, str]:
    """The features that settle every diagnosis, each with the evidence."""
    copies = np.flatnonzero(_follow_the_time(cohort.features, cohort.nuisances, cohort.people)).tolist()
    found = dict.fromkeys(copies, "follows the time of follow-up")
    if _has_both_strata(cohort):
        found |= _of_the_event(cohort)
    return {cohort.features.names[at]: reason for at, reason in found.items()}


def _of_the_event(cohort: Cohort) -> dict[int, str]:
    values = cohort.features.values
    members = [cohort.people.strata == group for group in (EVENT, NO_EVENT)]
    filled = np.isfinite(values)
    known = np.array([np.count_nonzero(filled & rows[:, None], axis=0) for rows in members])
    shares = known / np.sum(members, axis=1, keepdims=True)
    found = {}
    is_categorical = cohort.features.schema.is_categorical
    for at in (at for at in _suspects(cohort) if known[:, at].min() >= _FEWEST_TO_JUDGE):
        groups = _known_values(cohort, at)
        if _separates_fully(*groups, is_category=is_categorical[at]):
            found[at] = "tells every case from every control"
        elif known[:, at].max() * _SLIPS >= 1 and _separates_nearly(*groups):
            found[at] = "tells almost every case from every control"
    for at in np.flatnonzero((shares.min(axis=0) == 0) & (shares.max(axis=0) >= 0.5)).tolist():
        found[at] = "is recorded in only one of the two groups"
    return found


def _is_telling(values: Floats, has_event: Flags, *, discrete: bool) -> bool:
    """A very high AUC or, if discrete, a level that a fifth of one group has and almost none of the other."""
    known = np.isfinite(values)
    if not discrete:
        return (
            len(set(has_event[known])) == 2 and abs(_core.auc(values[known], has_event[known]) - 0.5) > 0.43
        )
    levels = np.unique(values[known], return_inverse=True)[1]
    counts = np.array([np.bincount(levels, group[known]) for group in (has_event, ~has_event)])
    low, high = np.sort(counts / [[has_event.sum()], [(~has_event).sum()]], axis=0)
    return bool(((high >= 0.2) & (low <= high / 20) & (counts.sum(axis=0) >= 15)).any())


def near_giveaways(cohort: Cohort) -> list[str]:
    """The features that settle many diagnoses, as a later outcome or a part of the diagnosis does."""
    if not _has_both_strata(cohort):
        return []
    features, rows = cohort.features, cohort.people.modelled
    discrete = at_most_two_values(features.values) | features.schema.is_categorical
    return [
        features.names[at]
        for at in sorted({*np.flatnonzero(discrete).tolist(), *_far_apart(*_sample_pairs(cohort))})
        if _is_telling(
            features.values[rows, at], cohort.people.outcome.has_event[rows], discrete=discrete[at]
        )
    ]
