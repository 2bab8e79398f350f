"""The result of `Study.compare_adjustments`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evopanel._data.diagnosis import case_rows
from evopanel._models.strata import Windows
from evopanel._output.html import Overview
from evopanel._plots import nuisances as plots
from evopanel._results import wording
from evopanel._results.base import Result
from evopanel._results.feature_views import FeatureViews, named
from evopanel._utils.arguments import ColumnKeys, listing
from evopanel._utils.words import joined

if TYPE_CHECKING:
    from evopanel._plots.chart import Chart

TYPES = {
    "type_0": "Type 0: no relation detected",
    "type_1": "Type 1: the groups differ in the nuisance",
    "type_2": "Type 2: the feature follows the nuisance",
    "type_3": "Type 3: its trend or spread varies",
}

_VERBS = {"correction": "correct for", "stratification": "stratify by", "both": "correct for and stratify by"}


def _action(row: pd.Series) -> str:
    if not row["assessed"]:
        return "not assessed, as the filter left no feature"
    if row["raises"] and not row["helps"]:
        return "no better than the nuisances alone, even adjusted"
    return f"{_VERBS[row['method']]} {joined(row['nuisances'])}" if row["helps"] else "do not adjust"


@dataclass(repr=False, eq=False, kw_only=True)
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

    def stratum(self, row: Any, nuisances: ColumnKeys) -> pd.Series:
        """Which cases and controls are the neighbours of one row, given by its label in the table's index."""
        return self._stratum(self._place(row), nuisances)

    def _place(self, row: Any) -> int:
        index = self._intake.table.index
        if (index == row).sum() != 1:
            raise ValueError(f"row must be the label of one row in the study, such as {listing(index[:3])}.")
        return int(np.argmax(index == row))

    def _stratum(self, place: int, nuisances: ColumnKeys) -> pd.Series:
        cohort, index = self._intake.cohort, self._intake.table.index
        own = named(cohort.nuisances, nuisances, "nuisances")
        rows = np.flatnonzero(cohort.people.modelled)
        width = self.settings["width"]
        width = (
            {name: width[name] for name in own.names if name in width} if isinstance(width, dict) else width
        )
        [(members, _)] = Windows.of(own.take(rows), case_rows(cohort.people)[rows], width, 1).strata(
            own.values[[place]]
        )
        return pd.Series(np.isin(np.arange(len(index)), rows[members]), index, name="in_stratum")

    def _leading_features(self) -> list[str]:
        """Those that follow a nuisance, and of them the best classifiers."""
        table = self.single_features
        follows = table.index.isin(self.interactions["feature"][self.interactions["type_2"]])
        return table.index[np.lexsort((-table["balanced_corrected"], ~follows))].tolist()

    def plot_stratum(
        self, row: Any = None, feature: str | None = None, nuisances: ColumnKeys = None
    ) -> "Chart":
        """One person's neighbours in `nuisances`, against the first of them, and the densities among them.

        By default the neighbours are alike in every nuisance, and the person is a case of middling value.
        """
        cohort = self._intake.cohort
        chosen = named(cohort.nuisances, nuisances, "nuisances").names
        pair = self._pair(feature, chosen[0] if chosen else None)
        points = self.scatter(pair.feature, pair.nuisance).reset_index(drop=True)
        if row is None:
            cases = points[case_rows(cohort.people)]
            cases = cases.dropna() if cases["value"].count() else cases
            place = int(cases.sort_values("nuisance", kind="stable").index[len(cases) // 2])
        else:
            place = self._place(row)
        within = self._stratum(place, chosen or cohort.nuisances.names)
        densities = [self.densities(pair.feature, within=rows) for rows in (None, within)]
        return plots.stratum(
            pair, points.assign(in_stratum=within.to_numpy()), points.iloc[[place]], densities
        )

    def plot_profile(self, feature: str | None = None, nuisance: str | None = None) -> "Chart":
        """Each group's local mean of a feature along a nuisance, which shows their type of interaction."""
        pair = self._pair(feature, nuisance)
        return plots.profile(pair, self.profile(pair.feature, pair.nuisance))

    def plot_interactions(self) -> "Chart":
        """For each nuisance, how many features show each type of interaction."""
        counts = self.interactions.groupby("nuisance", sort=False)[list(TYPES)].sum()
        return plots.interaction_counts(counts.rename(columns=TYPES))

    def plot_accuracy(self, features: str | None = None) -> "Chart":
        """Each method's best accuracy by number of nuisances, in a group of features (the first)."""
        groups = self.nested.index.tolist()
        group = wording.one_of("features", features, groups, groups[0])
        return plots.accuracy_by_count(
            self.by_count[self.by_count["features"] == group], group if len(groups) > 1 else ""
        )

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
        sentences += [
            f"For {group} features, adjusting raises the balanced accuracy to {row['nested']:.2f}, but the "
            f"nuisances alone reach {row['nuisances_alone']:.2f}, so the gain may be theirs."
            for group, row in nested[nested["raises"] & ~nested["helps"]].iterrows()
        ]
        if (nested["assessed"] & ~nested["raises"]).any():
            rest = " the others" if sentences else ""
            sentences.append(
                f"Do not adjust{rest} for accuracy's sake: allowing for the choice, no method clearly helps."
            )
        if empty := nested.index[~nested["assessed"]].tolist():
            which = "" if len(nested) == 1 else f"{joined(empty)} "
            sentences.append(
                f"The filter mostly left none of the {which}features, so they were not assessed."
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
                f"The groups differ in {joined(differing)}, and {alone.idxmax()} alone scores "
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

    def _overview(self) -> Overview:
        facts = {f"Features: {group}": advice for group, advice in self._advice().items()}
        facts |= wording.count_fact(self.rows) | wording.left_out_fact(self.rows)
        return Overview(f"Ways to adjust: {self._intake.labels.contrast()}", self.recommendation, facts)
