"""The result of `Study.find_panel` for follow-up times."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from evopanel._analyses.panel.result import PanelResult
from evopanel._output.html import Overview
from evopanel._plots import follow_up as follow_up_plots
from evopanel._plots import search as plots
from evopanel._results import wording
from evopanel._stats.intervals import Estimate
from evopanel._validation.verdict import SIGNIFICANCE

if TYPE_CHECKING:
    from evopanel._plots.chart import Chart


@dataclass(repr=False, eq=False, kw_only=True)
class SurvivalResult(PanelResult):
    """A panel for the time to an event. docs/survival.md explains it.

    The AUCs, rates, calibration and decision curve are those of the event by the horizon, weighted for
    censoring. There is no `matched_auc`, and `odds_ratios` and `misclassified` are empty.
    """

    horizon: float
    c_index: Estimate
    """Harrell's, nested, with competing events censored."""
    uno_c_index: Estimate
    """Of the events up to the horizon, weighted so that it does not depend on the censoring."""
    c_index_gain: Estimate | None
    """Over the `adjust` columns alone; None without them. The verdict rests on it."""
    new_site_c_index: Estimate | None
    """As `new_site_auc`."""
    hazard_ratios: pd.DataFrame
    """For one SD of each feature, or for a level. They are shrunk, and have no intervals."""
    proportional_hazards: pd.DataFrame
    """For each term, a test that its effect does not change over time."""
    incidence: pd.DataFrame
    """For each third of people by held-out risk, the share with the event and the number at risk."""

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
        """Each feature's hazard ratio for one SD."""
        return plots.ratios(self.hazard_ratios["hazard_ratio"])

    def plot_incidence(self) -> "Chart":
        """The share who have had the event over time, in thirds by held-out risk."""
        return follow_up_plots.incidence(self.incidence, str(self._intake.labels.time), self.horizon)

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
        facts["Horizon"] = f"{self._intake.labels.time} = {self.horizon:g}"
        if self.settings["horizon"] is None:
            facts["Horizon"] += " (a round time near the median follow-up, since none was given)"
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
            facts["Proportional hazards"] = (
                f"doubtful, most of all for {tests.iloc[:-1].idxmin()}, so check the calibration at each "
                "horizon that you use"
            )
        return Overview(overview.title, overview.verdict, facts)
