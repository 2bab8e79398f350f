"""The result of `Study.find_panel` for follow-up times."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from evopanel._analyses.panel.result import PanelResult
from evopanel._help import explained
from evopanel._output.html import Overview
from evopanel._plots import follow_up as follow_up_plots
from evopanel._plots import search as plots
from evopanel._results import wording
from evopanel._stats.intervals import Estimate
from evopanel._validation.verdict import SIGNIFICANCE

if TYPE_CHECKING:
    from evopanel._plots.chart import Chart


@explained
@dataclass(repr=False, eq=False, kw_only=True)
class SurvivalResult(PanelResult):
    """A panel for the time to an event. `Study.find_panel` returns it for a study with `time`.

    The AUCs, rates, calibration and decision curve are those of the event by the horizon, weighted for
    censoring. `matched_auc` is None, and `odds_ratios` and `misclassified` are empty.

    Attributes
    ----------
    panel, c_index, uno_c_index
    c_index_gain : Estimate or None
        The gain over the `adjust` columns alone, on which the verdict rests. None without them.
    new_site_c_index : Estimate or None
        With `site`: the sites' C-indices pooled, with an interval for a new site.
    hazard_ratios : DataFrame
        For one SD of each feature, or for a level. They are shrunk, and have no intervals.
    proportional_hazards : DataFrame
        For each term, a test that its effect does not change over time.
    incidence : DataFrame
        For each third of people by held-out risk, the share with the event and the number at risk.
    horizon, auc, matched_auc, verdict, doubts, model, has_signal, coefficients, odds_ratios
    performance, rates, zones, roc, calibration, calibration_measures, decision_curve, by_size
    baselines, rivals, sites, site_gaps, new_site_auc, site_tau, subgroups, misclassified, stability
    stand_ins, search_score, history, permutation_p, permutations, cost, front, predictions
    demographics, rows, columns, settings, tables

    Examples
    --------
    >>> import evopanel as ep
    >>> mci = ep.make_cohort(100, random_state=0).dropna(subset="last_seen_months")
    >>> mci = mci.assign(months=mci["conversion_months"].fillna(mci["last_seen_months"]))
    >>> study = ep.Study(mci, "group", "pMCI", "sMCI", time="months", features=["mmse", "cognitive_*"])
    >>> study.find_panel(1, horizon=24, random_state=0).hazard_ratios.index.tolist()
    ['mmse']
    """

    horizon: float
    c_index: Estimate
    uno_c_index: Estimate
    c_index_gain: Estimate | None
    new_site_c_index: Estimate | None
    hazard_ratios: pd.DataFrame
    proportional_hazards: pd.DataFrame
    incidence: pd.DataFrame

    @property
    def _ratios(self) -> pd.DataFrame:
        return self.hazard_ratios

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Every table of the result, by name."""
        return {
            name: table
            for name, table in super().tables.items()
            if name not in ("odds_ratios", "misclassified")
        }

    def plot_hazard_ratios(self) -> "Chart":
        """Each feature's hazard ratio for one SD.

        Returns
        -------
        Figure
            A matplotlib figure.
        """
        return plots.ratios(self._display.table(self.hazard_ratios["hazard_ratio"]))

    def plot_incidence(self) -> "Chart":
        """The share who have had the event over time, in thirds by held-out risk.

        Returns
        -------
        Figure
            A matplotlib figure.
        """
        return follow_up_plots.incidence(
            self.incidence, self._display.with_unit(str(self._intake.labels.time)), self.horizon
        )

    def _summary(self) -> dict[str, Any]:
        estimates = {
            name: getattr(self, name)
            for name in ("c_index", "uno_c_index", "c_index_gain", "new_site_c_index")
        }
        return (
            super()._summary()
            | {"horizon": self.horizon}
            | {name: one and asdict(one) for name, one in estimates.items()}
        )

    def _measure_facts(self) -> dict[str, str]:
        facts = {"C-index": f"{self.c_index}; Uno's {self.uno_c_index.value:.3f}"}
        if self.c_index_gain:
            facts["Gain in C-index"] = str(self.c_index_gain)
        if self.new_site_c_index:
            facts["C-index at a new site"] = wording.at_a_new_site(self.new_site_c_index)
        facts["Horizon"] = self._intake.labels.length(self.horizon)
        if self.settings["horizon"] is None:
            facts["Horizon"] += " (a round time near the median follow-up, since none was given)"
        if hint := self._intake.labels.hint_on_unit:
            facts["Unit of time"] = f"not known. {hint}"
        risks = self.performance
        facts["Risk by then"] = (
            f"{risks['prevalence']:.3f} observed, {risks['mean_probability']:.3f} predicted"
        )
        return facts | super()._measure_facts()

    def _overview(self) -> Overview:
        overview = super()._overview()
        facts = overview.facts | wording.follow_up_count(self.rows)
        tests = self.proportional_hazards["p"]
        if tests.iloc[-1] < SIGNIFICANCE:
            worst = self._display.term(str(tests.iloc[:-1].idxmin()))
            facts["Proportional hazards"] = (
                f"doubtful, most of all for {worst}, so check the calibration at each horizon that you use"
            )
        if caution := self._intake.labels.caution_on_deaths:
            facts["Caution"] = caution
        return Overview(overview.title, overview.verdict, facts)
