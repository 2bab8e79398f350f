"""How much each feature explains alone."""

from typing import Any

import numpy as np

from evopanel._preprocessing.design import Design
from evopanel._utils.arguments import Flags, Floats
from evopanel._utils.arrays import spans


def single_strengths(design: Design, subsamples: Flags) -> Floats:
    """For each subsample, how much of the response's variance each feature explains alone."""
    drawn = subsamples.compress(design.people.modelled, axis=1)
    columns = design.standardised
    strengths = np.empty((len(drawn), columns.shape[1]))
    # Subsamples that overlap share one matrix product. Those of a tall table are better taken one by one.
    for runs in [slice(None)] if drawn.mean() > 0.1 else [slice(run, run + 1) for run in range(len(drawn))]:
        rows: Any = slice(None) if runs.stop is None else np.flatnonzero(drawn[runs])
        weights = drawn[runs, rows] / drawn[runs].sum(axis=1, keepdims=True)
        deviations = weights * (design.response[rows] - (weights @ design.response[rows])[:, None])
        for span in spans(columns.shape[1], weights.shape[1]):
            block = columns[rows, span]
            variances = weights @ block**2 - (weights @ block) ** 2
            strengths[runs, span] = (deviations @ block) ** 2 / np.maximum(variances, 1e-9)
    if len(design.bounds) <= columns.shape[1]:
        return np.maximum.reduceat(strengths, design.bounds[:-1], axis=1)
    return strengths
