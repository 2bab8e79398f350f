"""What each budget buys: the front of cost against nested AUC."""

import pandas as pd

from evopanel._analyses.common.nested import Nested
from evopanel._analyses.common.predictors import named
from evopanel._models.panel import Predictor
from evopanel._search.costs import Costs
from evopanel._search.distillation import Distiller


def _name(budget: float) -> str:
    return f"within {budget!r}"


def front_predictors(
    distiller: Distiller, budgets: list[float], panels: list[list[int]]
) -> dict[str, Predictor]:
    """For a fold's own panel within each budget. A fold that can afford nothing has only the nuisances."""
    models = {own: distiller.model(list(own)) for own in set(map(tuple, panels))}
    predictors: dict[str, Predictor] = {}
    for budget, panel in zip(budgets, panels, strict=True):
        predictors |= named(_name(budget), models[tuple(panel)], panel)
    return predictors


def front_table(nested: Nested, costs: Costs, budgets: list[float], panels: list[list[int]]) -> pd.DataFrame:
    names = nested.intake.cohort.features.names
    rows = {
        budget: {
            "features": [names[at] for at in panel],
            "tests": [costs.names[test] for test in costs.needed(panel) if costs.prices[test]],
            "cost": costs.total(panel),
            **nested.auc_row(_name(budget)),
        }
        for budget, panel in zip(budgets, panels, strict=True)
    }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("budget").sort_index()
