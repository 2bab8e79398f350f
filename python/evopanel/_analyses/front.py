"""What each budget buys: the front of cost against nested AUC."""

import numpy as np
import pandas as pd

from evopanel._analyses.nested import Nested
from evopanel._cohort.costs import Costs
from evopanel._cohort.design import Design
from evopanel._estimators.baselines import Predictor, refitted
from evopanel._estimators.jobs import Job
from evopanel._estimators.methods import PanelSearch, Selection


def _name(budget: float) -> str:
    return f"within {budget!r}"


def front_predictors(
    search: PanelSearch, budgets: list[float], design: Design, top: Selection, seed: int, job: Job
) -> dict[str, Predictor]:
    """A fold's own panel within each budget, the largest first. With none, it has `always`, or guesses."""
    predictors, found = {}, top
    for budget in budgets:
        cheaper = search.within(budget, design, found, seed, job)
        found, panel = cheaper or found, cheaper.panel if cheaper else list(design.always)
        predictors[_name(budget)] = refitted(design, panel) if panel else lambda rows, _: np.zeros(len(rows))
    return predictors


def front_table(nested: Nested, costs: Costs, front: list[list[int]]) -> pd.DataFrame:
    names = nested.intake.cohort.features.names
    rows = {
        costs.total(panel): {
            "features": [names[at] for at in panel],
            "tests": [costs.names[test] for test in costs.needed(panel) if costs.prices[test]],
            **nested.auc_row(_name(costs.total(panel))),
        }
        for panel in reversed(front)
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("cost")
