"""The result of `Study.replicate_search`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from evopanel._analyses.common.search_result import SearchResult
from evopanel._help import explained
from evopanel._output.html import Overview
from evopanel._plots import search as plots
from evopanel._results import wording

if TYPE_CHECKING:
    from evopanel._plots.chart import Chart


@explained
@dataclass(repr=False, eq=False, kw_only=True)
class ReplicationResult(SearchResult):
    """The tables of Johnson et al. (2014). `Study.replicate_search` returns them.

    The panel is that of the run with the highest Monte Carlo AUC. Only `auc` and `matched_auc` are nested:
    every other AUC here comes from the people who chose the panels, and is optimistic.

    Attributes
    ----------
    panel, auc, matched_auc, verdict, doubts, model, odds_ratios
    monte_carlo_auc : float
        The paper's headline figure.
    runs : DataFrame
        Each run's panel and scores.
    frequencies : Series
        The share of the runs that chose each feature.
    redundancy : DataFrame
        The most frequent features together and in pairs, and each feature alone.
    against_random : DataFrame
        The genetic panels against random ones of each size.
    stepwise : DataFrame
        Each step of selection by AIC.
    stepwise_direction : str
        "backward" or, if all the features together separate the groups, "forward".
    against_stepwise : DataFrame
        The best genetic panel against the stepwise one, at each size.
    stepwise_p : float
        Of a paired t-test over those sizes. NaN with fewer than two.
    wald : DataFrame
        The unshrunk models of the main panels. Their p-values ignore the search.
    equations : dict of str
        Those models as formulas.
    univariate : DataFrame
        Each feature by group.
    penalty_sweep : DataFrame
        The mean size and score of the runs at each cost for a feature.
    history, demographics, rows, columns, settings, tables

    Examples
    --------
    >>> import evopanel as ep
    >>> csf = ep.datasets.load_csf()
    >>> markers = ["tau", "VEGF", "IL_7"]
    >>> study = ep.Study(csf, "Class", "Impaired", "Control", adjust="age", features=markers)
    >>> result = study.replicate_search(n_runs=5, n_generations=10, random_state=0)
    >>> float(result.frequencies["tau"])
    1.0
    """

    _command = "replicate"

    monte_carlo_auc: float
    runs: pd.DataFrame
    frequencies: pd.Series
    redundancy: pd.DataFrame
    against_random: pd.DataFrame
    stepwise: pd.DataFrame
    stepwise_direction: str
    against_stepwise: pd.DataFrame
    stepwise_p: float
    wald: pd.DataFrame
    equations: dict[str, str]
    univariate: pd.DataFrame
    penalty_sweep: pd.DataFrame

    def plot_frequencies(self, most: int = 20) -> "Chart":
        """The share of runs that chose each feature.

        Parameters
        ----------
        most

        Returns
        -------
        Figure
            A matplotlib figure.
        """
        return self._plot_shares(self.frequencies.to_frame("Runs"), most)

    def plot_rivals(self) -> "Chart":
        """The Monte Carlo AUC of genetic, stepwise and random panels of each size.

        Returns
        -------
        Figure
            A matplotlib figure.
        """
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
        frequent = self._display.table(self.frequencies[self.frequencies > 0])
        facts = {
            "Panel": ", ".join(map(self._display.name, self.panel)),
            "Monte Carlo AUC": f"{self.monte_carlo_auc:.3f} (the paper's figure: optimistic)",
        }
        facts |= {
            f"Nested {name.replace('M', 'm')}": fact
            for name, fact in wording.auc_facts(self.auc, self.matched_auc).items()
        }
        facts["Most frequent"] = ", ".join(f"{name} {share:.0%}" for name, share in frequent.head(6).items())
        facts |= wording.count_fact(self.rows) | wording.left_out_fact(self.rows)
        return Overview(f"The published search: {self._intake.labels.contrast}", self.verdict, facts)
