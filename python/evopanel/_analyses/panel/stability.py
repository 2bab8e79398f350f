"""How much a panel's membership is owed to chance."""

import numpy as np
import pandas as pd

from evopanel._parallel.jobs import Job
from evopanel._preprocessing.design import Design
from evopanel._search.fitness import score_positions
from evopanel._search.search import Selection
from evopanel._utils.arguments import Floats

_LEAST_CORRELATION = 0.5
_MOST_STAND_INS = 3


def stability_table(names: tuple[str, ...], selection: Selection, in_folds: Floats) -> pd.DataFrame:
    """Each feature's share of the searches on all rows, and of the outer folds' panels."""
    columns = {
        "in_panel": np.isin(np.arange(len(names)), selection.panel),
        "searches": selection.runs.frequencies(len(names)),
        "outer_folds": in_folds,
    }
    table = pd.DataFrame(columns, pd.Index(names, name="feature"))
    return table.sort_values(list(columns), ascending=False, kind="stable")


def stand_ins(design: Design, selection: Selection, seed: int, job: Job) -> tuple[float, pd.DataFrame]:
    """The panel's search score, and each member's closest relatives with the score's change on a swap."""
    names, columns = design.cohort.features.names, design.standardised
    panel = selection.panel
    swaps = []
    for member in panel[len(design.always) :]:
        products = np.abs(columns[:, design.columns_of([member])].T @ columns).max(axis=0) / len(columns)
        correlations = np.maximum.reduceat(products, design.bounds[:-1]).round(10)
        correlations[panel] = 0
        closest = np.argsort(-correlations, kind="stable")[:_MOST_STAND_INS]
        swaps += [
            (member, int(other), correlations[other])
            for other in closest
            if correlations[other] >= _LEAST_CORRELATION
        ]
    swapped = [[other if at == member else at for at in panel] for member, other, _ in swaps]
    # A consensus's panel is that of no run, and its runs' folds hold only their subsamples.
    plan = selection.plan
    splits = plan.splits(design.people, seed, selection.runs.fittest) if plan.subsamples is None else None
    score, *scores = score_positions(design, [panel, *swapped], seed, job, splits)
    rows = [
        (names[member], names[other], r, new - score)
        for (member, other, r), new in zip(swaps, scores, strict=True)
    ]
    return float(score), pd.DataFrame(
        rows, columns=["feature", "stand_in", "correlation", "search_score_change"]
    )
