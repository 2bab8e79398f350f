"""The result of `Study.find_panel`."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from evopanel._cohort.intake import Intake
from evopanel._report.page import Page, Section
from evopanel._results import wording
from evopanel._results.search import SearchResult
from evopanel._tables.frames import find_columns
from evopanel._validation.evaluator import HeldOut
from evopanel._validation.subgroups import subgroup_table


@dataclass(repr=False, eq=False)
class PanelResult(SearchResult):
    """A panel, its model, and what to expect of it on new people. docs/results.md explains each figure."""

    _command = "run"

    search_score: float
    """The panel's cross-validated score among the people who chose it. It is optimistic."""
    has_signal: bool
    permutation_p: float | None
    coefficients: pd.DataFrame
    """Odds ratios for one unit of each feature, fitted after selection."""
    performance: pd.Series
    calibration: pd.DataFrame
    roc: pd.DataFrame
    by_size: pd.DataFrame
    baselines: pd.DataFrame
    subgroups: pd.DataFrame
    misclassified: pd.DataFrame
    stability: pd.DataFrame
    stand_ins: pd.DataFrame
    permutations: pd.DataFrame
    _intake: Intake
    _held_out: HeldOut

    def by(self, column: str) -> pd.DataFrame:
        """Held-out results for each level of any column; a numeric one is cut into thirds."""
        [name] = find_columns(self._intake.table.columns, [column], "by")
        return subgroup_table(self._held_out, self._intake, name)

    def _summary(self) -> dict[str, Any]:
        own = {name: getattr(self, name) for name in ("search_score", "has_signal", "permutation_p")}
        return (
            super()._summary()
            | own
            | {"cutoff": self.model.cutoff, "performance": self.performance.to_dict()}
        )

    def _page(self) -> Page:
        labels, settings = self._intake.labels, self.settings
        facts = {"Panel": ", ".join(self.panel)} | wording.auc_facts(self.auc, self.matched_auc)
        facts |= wording.rates_fact(self.performance)
        if self.permutation_p is not None:
            facts["Permutation p"] = f"{self.permutation_p:.3g} ({len(self.permutations)} permutations)"
        facts["Search score"] = f"{self.search_score:.3f} (optimistic: not for reporting)"
        facts |= wording.count_fact(self.rows) | wording.left_out_fact(self.rows)
        firth = " The panel separates the groups, so these are Firth's estimates." * self.model.firth
        sections = [
            Section(
                "Odds ratios",
                f"For one unit of each feature. {wording.AFTER_SELECTION}{firth}",
                self.coefficients,
            ),
            Section(
                "Equation",
                f"A probability above {self.model.cutoff:.4g} is called {labels.case_name}.",
                code=self.model.equation,
            ),
            Section(
                "What one more feature buys",
                "Nested AUC by panel size, and the gain over the size before.",
                self.by_size,
            ),
            Section(
                "Simpler and larger models",
                "On the same folds. The difference is the panel's AUC less the model's.",
                self.baselines,
            ),
            Section(
                "Stability",
                "The share of searches, and of outer folds, whose panel holds each feature.",
                self.stability[self.stability["in_panel"] | (self.stability["searches"] >= 0.1)],
            ),
            Section(
                "Stand-ins",
                "Related features that could take a member's place."
                if len(self.stand_ins)
                else "No other feature is closely related to a member of the panel.",
                self.stand_ins,
            ),
            Section(
                "Performance",
                f"Held out, at cut-offs learned in training. {wording.MEASURES}",
                self.performance.to_frame(),
            ),
            Section("Calibration", "Held-out predictions against the share of cases.", self.calibration),
            *[Section("Subgroups", table=self.subgroups)] * bool(len(self.subgroups)),
            *[Section("Who is misclassified", wording.MISCLASSIFIED, self.misclassified)]
            * bool(len(self.misclassified)),
            *wording.account_sections(self.rows, self.columns),
            Section(
                "Method",
                f"Imputation, correction, the {settings['method']} search, the model and its cut-off were "
                f"repeated in {settings['outer_repeats']} x {settings['outer_folds']} outer folds, with "
                f"seed {settings['random_state']}.",
            ),
        ]
        return Page(f"Panel for {self._groups}", self.verdict, facts, sections)
