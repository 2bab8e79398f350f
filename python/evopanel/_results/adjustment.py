"""The result of `Study.compare_adjustments`."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from evopanel._arguments import listing
from evopanel._cohort.intake import Intake
from evopanel._report.page import Page, Section
from evopanel._results import wording
from evopanel._results.base import Result
from evopanel._results.views import FeatureViews

_VERBS = {"correction": "correct for", "stratification": "stratify by", "both": "correct for and stratify by"}


def _action(row: pd.Series) -> str:
    if not row["assessed"]:
        return "not assessed, as the filter left no feature"
    return f"{_VERBS[row['method']]} {wording.joined(row['nuisances'])}" if row["helps"] else "do not adjust"


@dataclass(repr=False, eq=False)
class AdjustmentResult(Result, FeatureViews):
    """The tables of Koikkalainen et al. (2012), and a recommendation. docs/adjustment.md explains them."""

    _command = "adjust"

    grid: pd.DataFrame
    nested: pd.DataFrame
    """For each group of features: what picking the best cell is really worth, and the cell to use."""
    best_single: pd.DataFrame
    best_set: pd.DataFrame
    by_count: pd.DataFrame
    nuisances_alone: pd.DataFrame
    single_features: pd.DataFrame
    surviving: pd.DataFrame
    interactions: pd.DataFrame
    demographics: pd.DataFrame
    rows: pd.DataFrame
    columns: pd.DataFrame
    settings: dict[str, Any]
    _intake: Intake

    def _advice(self) -> dict[str, str]:
        advice = {}
        for group, row in self.nested.iterrows():
            gain, low, high = (f"{100 * row[name]:+.1f}" for name in ("gain", "low", "high"))
            advice[str(group)] = (
                f"{_action(row)}; nested gain {gain} points (95% interval {low} to {high}) "
                f"from a balanced accuracy of {row['unadjusted']:.3f}"
            )
        return advice

    @property
    def recommendation(self) -> str:
        """A few plain sentences. They rest on `nested`, never on the best cell's own accuracy."""
        nested, kinds = self.nested, self.interactions
        sentences = [
            f"For {group} features, {_action(row)}." for group, row in nested[nested["helps"]].iterrows()
        ]
        if (nested["assessed"] & ~nested["helps"]).any():
            rest = " the others" * bool(sentences)
            sentences.append(
                f"Do not adjust{rest} for accuracy's sake: allowing for the choice, no method clearly helps."
            )
        if empty := nested.index[~nested["assessed"]].tolist():
            sentences.append(
                f"The filter mostly left none of the {wording.joined(empty)} features, so they were not "
                "assessed."
            )
        dropped = kinds["feature"].isin(self.surviving["feature"][self.surviving["share_of_splits"] < 0.5])
        if hidden := kinds["feature"][dropped & (kinds["type_2"] | kinds["type_3"])].unique().tolist():
            sentences.append(
                f"The filter, which sees unadjusted values, drops {listing(hidden, 3)}, where a nuisance may "
                "hide a difference; p_threshold=1 keeps every feature."
            )
        if differing := kinds["nuisance"][kinds["type_1"]].unique().tolist():
            alone = self.nuisances_alone["balanced_accuracy"]
            sentences.append(
                f"The groups differ in {wording.joined(differing)}, and {alone.idxmax()} alone scores "
                f"{alone.max():.2f}, so any accuracy here may partly reflect that and not disease; "
                "find_panel's matched AUC tells the two apart."
            )
        return " ".join(sentences)

    def _summary(self) -> dict[str, Any]:
        nested = self.nested.to_dict("index")
        return {
            "recommendation": self.recommendation,
            "nested": nested,
            "rows": self.rows["rows"].to_dict(),
            "settings": self.settings,
        }

    def _page(self) -> Page:
        facts = {f"Features: {group}": advice for group, advice in self._advice().items()}
        facts |= wording.count_fact(self.rows) | wording.left_out_fact(self.rows)
        shown = [
            "features",
            "method",
            "nuisances",
            "accuracy",
            "gain",
            "paper_p",
            "corrected_p",
            "adjusted_p",
            "fallback",
            "note",
        ]
        related = self.interactions[self.interactions["type_2"] | self.interactions["type_3"]]
        sections = [
            Section(
                "Picking the best of the grid",
                "Balanced accuracies. The nested one repeats the choice without the people that it is "
                "judged on.",
                self.nested,
            ),
            Section(
                "Best single nuisance",
                "The best of several looks too good, and the paper's p-value ignores that the splits "
                "overlap. Trust the adjusted one.",
                self.best_single[shown],
            ),
            Section("Best set of nuisances", table=self.best_set[shown]),
            Section("Each nuisance alone", table=self.nuisances_alone),
            Section(
                "Features that are related to a nuisance",
                f"{len(related)} of {len(self.interactions)} pairs.",
                related[["feature", "nuisance", "p_type_2", "p_type_3", "remedy"]],
            ),
            Section(
                "Single features",
                "Accuracy before and after correction for all the nuisances.",
                self.single_features.sort_values("corrected", ascending=False).head(15),
            ),
            Section("The groups", table=self.demographics),
            *wording.account_sections(self.rows, self.columns),
        ]
        return Page(f"Ways to adjust: {self._intake.labels.contrast()}", self.recommendation, facts, sections)
