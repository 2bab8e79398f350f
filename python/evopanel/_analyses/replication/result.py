"""The result of `Study.replicate_search`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from evopanel._analyses.common.search_result import SearchResult
from evopanel._output.html import Overview
from evopanel._plots import search as plots
from evopanel._results import wording

if TYPE_CHECKING:
    from evopanel._plots.chart import Chart


@dataclass(repr=False, eq=False, kw_only=True)
class ReplicationResult(SearchResult):
    """The tables of Johnson et al. (2014). docs/papers.md maps them to the paper's.

    The panel is that of the run with the highest Monte Carlo AUC. Only `auc` and `matched_auc` are nested:
    every other AUC here comes from the people who chose the panels, and is optimistic.
    """

    _command = "replicate"

    monte_carlo_auc: float
    """The paper's headline figure."""
    runs: pd.DataFrame
    frequencies: pd.Series
    redundancy: pd.DataFrame
    against_random: pd.DataFrame
    stepwise: pd.DataFrame
    stepwise_direction: str
    against_stepwise: pd.DataFrame
    stepwise_p: float
    """Of a paired t-test over the sizes in `against_stepwise`; NaN with fewer than two."""
    wald: pd.DataFrame
    equations: dict[str, str]
    univariate: pd.DataFrame
    penalty_sweep: pd.DataFrame

    def plot_frequencies(self, most: int = 20) -> "Chart":
        """The share of runs that chose each feature."""
        return self._plot_shares(self.frequencies.to_frame("Runs"), most)

    def plot_rivals(self) -> "Chart":
        """The Monte Carlo AUC of genetic, stepwise and random panels of each size."""
        runs = self.runs.set_index("size")["monte_carlo_auc"]
        stepwise = self.stepwise.set_index("size")["monte_carlo_auc"].dropna()
        curves = {
            "Genetic: mean": self.against_random["genetic_auc"],
            "Stepwise": stepwise[stepwise.index <= runs.index.max() + 2],
            "Random: mean": self.against_random["random_auc"],
        }
        return plots.rivals(runs, curves)

    def _summary(self) -> dict[str, Any]:
        own = ("monte_carlo_auc", "stepwise_direction", "stepwise_p", "equations")
        return super()._summary() | {name: getattr(self, name) for name in own}

    def _overview(self) -> Overview:
        frequent = self.frequencies[self.frequencies > 0]
        facts = {
            "Panel": ", ".join(self.panel),
            "Monte Carlo AUC": f"{self.monte_carlo_auc:.3f} (the paper's figure: optimistic)",
        }
        facts |= {
            f"Nested {name.replace('M', 'm')}": fact
            for name, fact in wording.auc_facts(self.auc, self.matched_auc).items()
        }
        facts["Most frequent"] = ", ".join(f"{name} {share:.0%}" for name, share in frequent.head(6).items())
        facts |= wording.count_fact(self.rows) | wording.left_out_fact(self.rows)
        return Overview(f"The published search: {self._intake.labels.contrast()}", self.verdict, facts)
