"""The result of `Study.find_panel`."""

import os
from dataclasses import asdict, astuple, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evopanel._analyses.common.search_result import SearchResult
from evopanel._analyses.panel.predictions import prediction_table
from evopanel._help import explained
from evopanel._output.files import csv_text
from evopanel._output.html import Overview
from evopanel._plots import search as plots
from evopanel._plots.clinic import forest
from evopanel._results import wording
from evopanel._results.performance import Performance
from evopanel._stats.intervals import Estimate
from evopanel._utils.arguments import yes_or_no
from evopanel._utils.frames import find_columns
from evopanel._validation.evaluator import HeldOut
from evopanel._validation.subgroups import subgroup_table

if TYPE_CHECKING:
    from evopanel._plots.chart import Chart


@explained
@dataclass(repr=False, eq=False, kw_only=True)
class PanelResult(SearchResult, Performance):
    """A panel, its model, and what to expect of it in new people. `Study.find_panel` returns it.

    Attributes
    ----------
    panel, auc, matched_auc, verdict, doubts, model, has_signal, coefficients, odds_ratios
    performance, rates, zones, roc, calibration, calibration_measures, decision_curve, by_size
    baselines, rivals, sites, site_gaps, new_site_auc, site_tau, subgroups, misclassified, stability
    stand_ins, search_score, history, permutation_p, permutations, cost, front, predictions
    demographics, rows, columns, settings, tables

    Examples
    --------
    >>> import evopanel as ep
    >>> csf = ep.datasets.load_csf()
    >>> markers = ["tau", "VEGF", "IL_7"]
    >>> study = ep.Study(csf, "Class", "Impaired", "Control", adjust="age", features=markers)
    >>> result = study.find_panel(max_features=2, random_state=0)
    >>> result.by_size["adds"].tolist()
    ['tau', 'VEGF']
    >>> figure = result.plot_roc()
    """

    _command = "run"

    search_score: float
    has_signal: bool
    permutation_p: float | None
    coefficients: pd.DataFrame
    by_size: pd.DataFrame
    baselines: pd.DataFrame
    subgroups: pd.DataFrame
    misclassified: pd.DataFrame
    stability: pd.DataFrame
    stand_ins: pd.DataFrame
    permutations: pd.DataFrame
    cost: float | None
    front: pd.DataFrame
    rivals: pd.DataFrame
    sites: pd.DataFrame
    site_gaps: pd.DataFrame
    new_site_auc: Estimate | None
    site_tau: float | None
    _rival_columns: dict[str, tuple[str, ...]]
    _held_out: HeldOut
    _smaller_size: int | None = None
    """That which the verdict says did about as well."""

    @property
    def predictions(self) -> pd.DataFrame:
        """Each person's risk in each repeat, from the model that had not seen them."""
        cutoffs = self.zones["value"][["lower_cutoff", "upper_cutoff"]].to_numpy(float)
        return prediction_table(self._intake, self._held_out, cutoffs, list(self._rival_columns))

    def save(self, folder: str | os.PathLike[str], *, predictions: bool = False) -> None:
        """Write report.html, result.json, model.json, settings.toml, tables/*.csv and figures/*.svg.

        Parameters
        ----------
        folder
        predictions : bool, default False
            Whether to write `predictions` too. It has a row for each person, with their id.
        """
        asked = yes_or_no("predictions", predictions)
        self._save(folder, {"tables/predictions.csv": csv_text(self.predictions)} if asked else {})

    def plot_sites(self) -> "Chart":
        """A forest plot of the AUC at each site when it was left out.

        Returns
        -------
        Figure
            A matplotlib figure.
        """
        if self.new_site_auc is None:
            raise ValueError("There are no sites to show, since the study was given no site.")
        return forest(self._named_sites, *astuple(self.new_site_auc))

    @property
    def _named_sites(self) -> pd.DataFrame:
        return self.sites.rename(index=self._intake.shown_site)

    def by(self, column: str) -> pd.DataFrame:
        """The results in held-out people, at each level of a column.

        Parameters
        ----------
        column : str
            Any column of the table. A numeric one is cut into thirds.

        Returns
        -------
        DataFrame
            The AUC, rates and calibration at each level.
        """
        [name] = find_columns(self._intake.table.columns, [column], "by")
        return subgroup_table(self._held_out, self._intake, name)

    def plot_stability(self, most: int = 20) -> "Chart":
        """The share of searches, and of outer folds, that chose each feature.

        Parameters
        ----------
        most

        Returns
        -------
        Figure
            A matplotlib figure.
        """
        shares = self.stability[["searches", "outer_folds"]]
        return self._plot_shares(shares.set_axis(["Searches", "Outer folds"], axis=1), most)

    def plot_auc_by_size(self) -> "Chart":
        """The nested AUC as the panel grows.

        Returns
        -------
        Figure
            A matplotlib figure.
        """
        return plots.auc_by_size(self._display.table(self.by_size))

    def plot_front(self) -> "Chart":
        """The nested AUC against the budget.

        Returns
        -------
        Figure
            A matplotlib figure.
        """
        if self.front.empty:
            raise ValueError("There is no front of cost against AUC, since find_panel was given no costs.")
        return plots.front(self.front)

    def _summary(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("search_score", "has_signal", "permutation_p", "cost")}
        return (
            super()._summary()
            | own
            | {"new_site_auc": self.new_site_auc and asdict(self.new_site_auc), "site_tau": self.site_tau}
            | {"zones": self.zones.to_dict("index")}
            | {"cutoff": self.model.cutoff, "performance": self.performance.to_dict()}
            | {"rates": self.rates.to_dict("index")}
            | {"calibration_measures": self.calibration_measures.to_dict("index")}
        )

    def _measure_facts(self) -> dict[str, str]:
        facts = wording.auc_facts(self.auc, self.matched_auc)
        if self.new_site_auc:
            facts["AUC at a new site"] = wording.at_a_new_site(self.new_site_auc)
        measure = ("c_index_", "C-index") if self._intake.labels.time else ("", "AUC")
        for name, row in self.rivals.iterrows():
            facts[f"Against {name}"] = wording.rival_verdict(row, *measure)
        facts |= wording.rates_fact(self.performance) | wording.zone_fact(self.zones)
        return facts | {"Calibration slope": wording.calibration_slope(self.calibration_measures)}

    def _overview(self) -> Overview:
        facts = {"Panel": ", ".join(map(self._display.name, self.panel))}
        # Outer folds share most of their people, and so their luck. The searches of a consensus share less.
        shares = self.stability[["searches", "outer_folds"]].min(axis=1)
        if unstable := [self._display.name(name) for name in self.panel if shares[name] < 0.5]:
            facts["Unstable"] = (
                f"{', '.join(unstable)} (chosen by under half of the searches, or of the folds)"
            )
        if size := self._smaller_size:
            facts["Smaller panel"] = (
                f"run again with max_features={size} (--max-features {size}), and report that this run "
                "chose the size"
            )
        if self.cost is not None:
            facts["Cost"] = f"{self.cost:.12g}"
        facts |= self._measure_facts()
        if self.permutation_p is not None:
            facts["Permutation test"] = wording.permutation_p(self.permutation_p, len(self.permutations))
        if len(self.front):
            shown = self.front["auc"].iloc[np.unique(np.linspace(0, len(self.front) - 1, 6, dtype=int))]
            facts["AUC by budget"] = ", ".join(f"{auc:.2f} for {budget:g}" for budget, auc in shown.items())
        if not self._intake.cohort.is_fixed:
            facts["Search score"] = f"{self.search_score:.3f} (optimistic: not for reporting)"
        facts |= wording.count_fact(self.rows) | wording.left_out_fact(self.rows)
        return Overview(f"Panel for {self._intake.labels.contrast}", self.verdict, facts)
