"""The result of `Study.replicate_search`."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from evopanel._report.page import Page, Section
from evopanel._results import wording
from evopanel._results.search import SearchResult


@dataclass(repr=False, eq=False)
class ReplicationResult(SearchResult):
    """The tables of Johnson et al. (2014). docs/replication.md maps them to the paper's.

    The panel is that of the run with the highest Monte Carlo AUC. Only `auc` and `matched_auc` are nested:
    every other AUC here comes from the people who chose the panels, and is optimistic.
    """

    _command = "replicate"

    monte_carlo_auc: float
    """The paper's headline figure."""
    runs: pd.DataFrame
    history: pd.DataFrame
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

    def _summary(self) -> dict[str, Any]:
        own = ("monte_carlo_auc", "stepwise_direction", "stepwise_p", "equations")
        return super()._summary() | {name: getattr(self, name) for name in own}

    def _page(self) -> Page:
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
        stepwise = (
            "Backward selection by AIC."
            if self.stepwise_direction == "backward"
            else "Forward selection by AIC, since all the features together separate the groups."
        )
        stepwise += " The comparison favours the genetic search, which maximised this AUC on these people."
        stepwise += "" if np.isnan(self.stepwise_p) else f" Paired over sizes, p = {self.stepwise_p:.2g}."
        # Each mean is shown in full, since the groups may differ only in late digits.
        means = self.univariate.sort_values("p", kind="stable").astype(object)
        shown = means.map(
            lambda cell: f"{cell:.5g}" if isinstance(cell, float) and np.isfinite(cell) else cell
        )
        sections = [
            Section(
                "Runs",
                "The scores here and below come from the people who chose the panels, and are optimistic.",
                self.runs,
            ),
            Section("Selection frequency", table=frequent.to_frame()),
            Section(
                "The most frequent features, their pairs, and single features", table=self.redundancy.head(14)
            ),
            Section(
                "Against random panels",
                "A search wins this comparison on pure noise too.",
                self.against_random,
            ),
            Section("Against stepwise selection", stepwise, self.against_stepwise),
            Section("Wald tests", wording.AFTER_SELECTION, self.wald),
            *(Section(f"Equation: {name}", code=equation) for name, equation in self.equations.items()),
            Section("Each feature alone", "Uncorrected values, from one row for each person.", shown),
            Section("The penalty", table=self.penalty_sweep),
            *wording.account_sections(self.rows, self.columns),
        ]
        return Page(f"The published search: {self._groups}", self.verdict, facts, sections)
