"""What each budget buys: the front of cost against nested AUC."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from evopanel._analyses.nested import Nested
from evopanel._cohort.costs import Costs
from evopanel._cohort.design import Design
from evopanel._estimators.baselines import Predictor, refitted
from evopanel._validation.subgroups import PANEL

Front = list[list[int]]
"""Panels, the dearest first."""


def front_predictors(design: Design, front: Front) -> dict[str, Predictor]:
    return {f"front {place}": refitted(design, panel) for place, panel in enumerate(front)}


def front_table(nested: Nested, costs: Costs, front: Front, of_folds: Sequence[Front]) -> pd.DataFrame:
    """At each cost, a fold uses the dearest panel of its own front that costs no more, or else guesses."""
    held_out, names, rows = nested.held_out, nested.intake.cohort.features.names, {}
    for panel in front[::-1]:
        within, scores = replace(costs, budget=costs.total(panel)), np.zeros(len(held_out.rows))
        for fold, own in enumerate(of_folds):
            if places := [place for place, other in enumerate(own) if within.allows(other)]:
                tested = held_out.folds == fold
                scores[tested] = held_out.scores[f"front {places[0]}"][tested]
        rows[within.budget] = {
            "features": [names[at] for at in panel],
            "tests": [costs.names[test] for test in costs.needed(panel) if costs.prices[test]],
            **nested.with_scores(scores).auc_row(PANEL),
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("cost")
