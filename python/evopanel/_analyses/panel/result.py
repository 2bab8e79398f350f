"""The result of `Study.find_panel`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evopanel._analyses.common.search_result import SearchResult
from evopanel._output.html import Overview
from evopanel._plots import search as plots
from evopanel._results import wording
from evopanel._results.performance import Performance
from evopanel._utils.frames import find_columns
from evopanel._validation.evaluator import HeldOut
from evopanel._validation.subgroups import subgroup_table

if TYPE_CHECKING:
    from evopanel._plots.chart import Chart


@dataclass(repr=False, eq=False, kw_only=True)
class PanelResult(SearchResult, Performance):
    """A panel, its model, and what to expect of it on new people. docs/panel.md explains each table."""

    _command = "run"

    search_score: float
    """The panel's cross-validated score among the people who chose it. It is optimistic."""
    has_signal: bool
    permutation_p: float | None
    coefficients: pd.DataFrame
    """The terms of the model, with odds ratios for one unit. They are shrunk, and have no intervals."""
    by_size: pd.DataFrame
    baselines: pd.DataFrame
    subgroups: pd.DataFrame
    misclassified: pd.DataFrame
    stability: pd.DataFrame
    stand_ins: pd.DataFrame
    permutations: pd.DataFrame
    cost: float | None
    """With `costs`, that of the panel."""
    front: pd.DataFrame
    """With `costs`, the panel for each of a range of budgets, and the nested AUC within that budget."""
    _held_out: HeldOut

    def by(self, column: str) -> pd.DataFrame:
        """Held-out results for each level of any column; a numeric one is cut into thirds."""
        [name] = find_columns(self._intake.table.columns, [column], "by")
        return subgroup_table(self._held_out, self._intake, name)

    def plot_stability(self, most: int = 20) -> "Chart":
        """The share of searches, and of outer folds, that chose each feature."""
        shares = self.stability[["searches", "outer_folds"]]
        return self._plot_shares(shares.set_axis(["Searches", "Outer folds"], axis=1), most)

    def plot_auc_by_size(self) -> "Chart":
        """The nested AUC as the panel grows."""
        return plots.auc_by_size(self.by_size)

    def plot_front(self) -> "Chart":
        """The nested AUC against the budget."""
        if self.cost is None:
            raise ValueError("There is no front of cost against AUC, since find_panel was given no costs.")
        return plots.front(self.front)

    def _summary(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("search_score", "has_signal", "permutation_p", "cost")}
        return (
            super()._summary()
            | own
            | {"cutoff": self.model.cutoff, "performance": self.performance.to_dict()}
            | {"rates": self.rates.to_dict("index")}
            | {"calibration_measures": self.calibration_measures.to_dict("index")}
        )

    def _measure_facts(self) -> dict[str, str]:
        facts = wording.auc_facts(self.auc, self.matched_auc) | wording.rates_fact(self.performance)
        return facts | {"Calibration slope": wording.calibration_slope(self.calibration_measures)}

    def _overview(self) -> Overview:
        facts = {"Panel": ", ".join(self.panel)}
        # Outer folds share most of their people, and so their luck. The searches of a consensus share less.
        shares = self.stability[["searches", "outer_folds"]].min(axis=1)
        if unstable := [name for name in self.panel if shares[name] < 0.5]:
            facts["Unstable"] = f"{', '.join(unstable)} (left out by most searches or folds)"
        if self.cost is not None:
            facts["Cost"] = f"{self.cost:.12g}"
        facts |= self._measure_facts()
        if self.permutation_p is not None:
            facts["Permutation test"] = wording.permutation_p(self.permutation_p, len(self.permutations))
        if len(self.front):
            shown = self.front["auc"].iloc[np.unique(np.linspace(0, len(self.front) - 1, 6, dtype=int))]
            facts["AUC by budget"] = ", ".join(f"{auc:.2f} for {budget:g}" for budget, auc in shown.items())
        facts["Search score"] = f"{self.search_score:.3f} (optimistic: not for reporting)"
        facts |= wording.count_fact(self.rows) | wording.left_out_fact(self.rows)
        return Overview(f"Panel for {self._intake.labels.contrast()}", self.verdict, facts)
