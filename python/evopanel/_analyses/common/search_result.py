"""What the results of both panel searches hold."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from evopanel._plots import search as plots
from evopanel._results.base import Result
from evopanel._results.feature_views import FeatureViews
from evopanel._saved_model import format as model_file
from evopanel._saved_model.model import Model
from evopanel._search.search import PanelSearch
from evopanel._stats.intervals import Estimate
from evopanel._utils.arguments import whole_number

if TYPE_CHECKING:
    from evopanel._plots.chart import Chart


@dataclass(repr=False, eq=False, kw_only=True)
class SearchResult(Result, FeatureViews):
    panel: list[str]
    auc: Estimate
    matched_auc: Estimate | None
    verdict: str
    model: Model
    odds_ratios: pd.DataFrame
    history: pd.DataFrame
    demographics: pd.DataFrame
    rows: pd.DataFrame
    columns: pd.DataFrame
    settings: dict[str, Any]
    _search: PanelSearch

    @property
    def _ratios(self) -> pd.DataFrame:
        return self.odds_ratios

    def plot_odds_ratios(self) -> "Chart":
        """Each feature's odds ratio for one SD.

        Returns
        -------
        Figure
            A matplotlib figure.
        """
        if self.odds_ratios.empty:
            raise ValueError("A Cox model has hazard ratios. Use plot_hazard_ratios.")
        return plots.ratios(self._display.table(self.odds_ratios["odds_ratio"]))

    def plot_convergence(self) -> "Chart":
        """The fitness of the searches on all rows, by generation.

        Returns
        -------
        Figure
            A matplotlib figure.
        """
        return plots.convergence(self.history)

    def _plot_shares(self, shares: pd.DataFrame, most: int) -> "Chart":
        """The panel, and the features that were chosen most often after it."""
        chosen = shares.index.isin(self.panel)
        often = shares.max(axis=1)
        others = often[~chosen & (often > 0)].nlargest(
            max(0, whole_number("most", most, 1) - len(self.panel))
        )
        shown = shares[chosen | shares.index.isin(others.index)]
        shown = shown.sort_values(list(shown.columns), ascending=False, kind="stable")
        return plots.frequencies(self._display.table(shown), list(map(self._display.name, self.panel)))

    def _leading_features(self) -> list[str]:
        return self.panel

    def _files(self) -> dict[str, str]:
        return super()._files() | {"model.json": model_file.to_text(self.model._contents)}

    def _summary(self) -> dict[str, Any]:
        return {
            "panel": self.panel,
            "auc": asdict(self.auc),
            "matched_auc": self.matched_auc and asdict(self.matched_auc),
            "verdict": self.verdict,
            "rows": self.rows["rows"].to_dict(),
            "settings": self.settings,
        }
