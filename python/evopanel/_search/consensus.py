"""Distils many searches on subsamples of people into one panel.

The fittest panel of one search fits the noise of its rows. The average of many searches' models predicts
much better, but has too many features. The panel is the few features that best imitate that average.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evopanel._data.people import People
from evopanel._preprocessing.design import Design
from evopanel._search.costs import Costs
from evopanel._search.genetic import Runs
from evopanel._stats.logistic import Logistic
from evopanel._utils.arguments import Flags, Floats
from evopanel._utils.arrays import spans

SHORTLIST = 100
_SUBSAMPLE = 0.5
# Past this a larger subsample costs time and adds little, since each run then sees other people.
_MOST_PEOPLE_OF_A_CLASS = 500
_RIDGE = 1.0
# Correlations are halved before the imitation. Otherwise it chases small differences between related tests.
_SHRINKAGE = 1.0


def draw_subsamples(people: People, runs: int, fewest: int, random: np.random.Generator) -> Flags:
    """For each run, the rows of half the people of each class, and of at least `fewest`."""
    has_case, has_control = (
        np.bincount(people.subjects, rows) > 0
        for rows in (people.is_case, people.classified & ~people.is_case)
    )
    drawn = np.zeros((runs, len(has_case)), bool)
    for kind in (has_case & ~has_control, has_case & has_control, ~has_case & has_control):
        members = np.flatnonzero(kind)
        count = min(
            len(members), max(fewest, min(_MOST_PEOPLE_OF_A_CLASS, int(np.ceil(_SUBSAMPLE * len(members)))))
        )
        for run in drawn:
            run[random.choice(members, count, replace=False)] = True
    return drawn.take(people.subjects, axis=1)


def single_strengths(design: Design, subsamples: Flags) -> Floats:
    """For each subsample, how much of the label's variance each feature explains alone."""
    drawn, columns = subsamples.compress(design.people.classified, axis=1), design.standardised
    strengths = np.empty((len(drawn), columns.shape[1]))
    # Subsamples that overlap share one matrix product. Those of a tall table are better taken one by one.
    for runs in [slice(None)] if drawn.mean() > 0.1 else [slice(run, run + 1) for run in range(len(drawn))]:
        rows: Any = slice(None) if runs.stop is None else np.flatnonzero(drawn[runs])
        weights = drawn[runs, rows] / drawn[runs].sum(axis=1, keepdims=True)
        pulls = weights * (design.is_case[rows] - (weights @ design.is_case[rows])[:, None])
        for span in spans(columns.shape[1], weights.shape[1]):
            block = columns[rows, span]
            variances = weights @ block**2 - (weights @ block) ** 2
            strengths[runs, span] = (pulls @ block) ** 2 / np.maximum(variances, 1e-9)
    if len(design.bounds) <= columns.shape[1]:
        return np.maximum.reduceat(strengths, design.bounds[:-1], axis=1)
    return strengths


def draw_shortlists(
    design: Design, offered: list[int], subsamples: Flags, length: int, random: np.random.Generator
) -> list[list[int]]:
    """For each run, the candidates that best separate its own subsample alone.

    They come in random order, so that crossover does not tie a feature to its neighbours in the table.
    """
    candidates = np.array(offered)
    lists = np.broadcast_to(candidates, (len(subsamples), len(candidates)))
    if len(candidates) > length:
        strengths = single_strengths(design, subsamples)
        # Ties go to the earlier feature, whatever the linear algebra library makes of the last digits.
        ranks = np.arange(len(candidates)) - (strengths[:, candidates] * 1e10).astype(np.int64) * len(
            candidates
        )
        lists = candidates[np.sort(np.argpartition(ranks, length, axis=1)[:, :length], axis=1)]
    return random.permuted(lists, axis=1).tolist()  # type: ignore[no-any-return]


def mean_slopes(design: Design, panels: list[list[int]], subsamples: Flags) -> Floats:
    """The average of the panels' standardised slopes, each fitted on its own subsample."""
    total = np.zeros(design.standardised.shape[1])
    for panel, rows in zip(panels, subsamples.compress(design.people.classified, axis=1), strict=True):
        columns = design.columns_of(panel)
        own = design.standardised.T[np.ix_(columns, rows)].T
        total[columns] += Logistic.fit(own, design.is_case[rows], _RIDGE).coefficients[1:]
    return total / len(panels)


def most_frequent(design: Design, runs: Runs, count: int, costs: Costs | None) -> list[int]:
    """For a model with no slopes to average. A tie goes to the feature of the fitter runs."""
    shares, panel = runs.frequencies(len(design.bounds) - 1), list(design.always)
    ranked = (at for run in np.argsort(-runs.fitness, kind="stable") for at in runs.panels[run])
    for at in sorted(dict.fromkeys(ranked), key=lambda at: -shares[at]):
        fits = len(panel) < len(design.always) + count and (costs is None or costs.allows([*panel, at]))
        panel += [at] * (fits and at not in panel)
    return panel


def imitate(
    design: Design, slopes: Floats, candidates: Sequence[int], count: int, costs: Costs | None = None
) -> list[int]:
    """After those in `always`, the `count` candidates that forward least squares takes to match `slopes`.

    The largest gain may use up a budget, so gains are also tried for their price, and the best match kept.
    """
    thrifts = (0.0, 0.5, 1.0) if costs and np.isfinite(costs.budget) else (0.0,)
    tries = [_forward(design, slopes, candidates, count, costs, thrift) for thrift in thrifts]
    return max(tries, key=lambda tried: round(tried[0], 12))[1]


def _forward(
    design: Design, slopes: Floats, candidates: Sequence[int], count: int, costs: Costs | None, thrift: float
) -> tuple[float, list[int]]:
    """The variance matched, and the features. Each gain is divided by its price to the power `thrift`."""
    columns, starts = design.standardised, design.bounds[:-1]
    rows = len(columns)
    used = np.flatnonzero(slopes)
    model = sum(columns[:, used[span]] @ slopes[used[span]] for span in spans(len(used), rows))
    # What each column still shares with the model, and its variance, given the columns taken so far.
    shared = model @ columns / rows + _SHRINKAGE * slopes
    variances, factors = np.full(len(slopes), 1 + _SHRINKAGE), np.empty((0, len(slopes)))
    open_to = np.isin(np.arange(len(starts)), candidates)
    several = np.flatnonzero(open_to & (np.diff(design.bounds) > 1)).tolist()

    def gain_of(feature: int) -> float:
        own = design.columns_of([feature])
        covariance = columns[:, own].T @ columns[:, own] / rows - factors[:, own].T @ factors[:, own]
        return float(shared[own] @ np.linalg.solve(covariance + _SHRINKAGE * np.eye(len(own)), shared[own]))

    order: list[int] = []
    matched = 0.0
    for place in range(len(design.always) + min(count, len(candidates))):
        if place < len(design.always):
            feature = design.always[place]
        else:
            gains = shared[starts] ** 2 / np.maximum(variances[starts], 1e-12)
            gains[several] = [gain_of(at) if open_to[at] else 0.0 for at in several]
            if costs:
                extra = costs.extra(order)
                open_to &= costs.total(order) + extra <= costs.limit
                gains /= (0.01 + extra / (max(costs.prices) or 1)) ** thrift
            if not open_to.any():
                break
            feature = int(np.where(open_to, gains.round(12), -1.0).argmax())
        order.append(feature)
        open_to[feature] = False
        for column in design.columns_of([feature]):
            covariances = columns[:, column] @ columns / rows - factors[:, column] @ factors
            factor = covariances / np.sqrt(variances[column])
            matched += shared[column] ** 2 / variances[column]
            shared -= factor * shared[column] / np.sqrt(variances[column])
            variances -= factor**2
            factors = np.vstack([factors, factor])
    return matched, order
