"""The short searches of a consensus, each on its own subsample of people.

The fittest panel of one search fits the noise of its rows. The average of many predicts much better.
"""

from typing import Any

import numpy as np

from evopanel._data.people import People
from evopanel._preprocessing.design import Design
from evopanel._search.costs import Costs
from evopanel._search.genetic import Runs
from evopanel._utils.arguments import Flags, Floats
from evopanel._utils.arrays import spans

SHORTLIST = 100
_SUBSAMPLE = 0.5
# Past this a larger subsample costs time and adds little, since each run then sees other people.
_MOST_PEOPLE_OF_A_CLASS = 500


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
        pulls = weights * (design.response[rows] - (weights @ design.response[rows])[:, None])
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


def most_frequent(design: Design, runs: Runs, count: int, costs: Costs | None) -> list[int]:
    """For a model with no slopes to average. A tie goes to the feature of the fitter runs."""
    shares, panel = runs.frequencies(len(design.bounds) - 1), list(design.always)
    ranked = (at for run in np.argsort(-runs.fitness, kind="stable") for at in runs.panels[run])
    for at in sorted(dict.fromkeys(ranked), key=lambda at: -shares[at]):
        fits = len(panel) < len(design.always) + count and (costs is None or costs.allows([*panel, at]))
        panel += [at] * (fits and at not in panel)
    return panel
