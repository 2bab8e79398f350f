"""The result of `Study.compare_adjustments`."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from evopanel._data.diagnosis import case_rows
from evopanel._data.display import Display
from evopanel._help import explained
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

_METHODS = {
    "correction": "correction for",
    "stratification": "stratification by",
    "both": "correction for and stratification by",
}


def _action(row: pd.Series, display: Display) -> str:
    if not row["assessed"]:
        return "not assessed, as the filter left no feature"
    if row["raises"] and not row["helps"]:
        return "no better than the nuisances alone, even adjusted"
    if not row["helps"]:
        return "no adjustment"
    return f"{_METHODS[row['method']]} {display.in_a_sentence(row['nuisances'])}"


def _features(group: object) -> str:
    return "the features" if group == "all" else f"the {group} features"


@explained
@dataclass(repr=False, eq=False, kw_only=True)
class AdjustmentResult(Result, FeatureViews):
    """The tables of Koikkalainen et al. (2012). `Study.compare_adjustments` returns them.

    Attributes
    ----------
    recommendation : str
        Whether and how to adjust, in a few sentences.
    nested : DataFrame
        For each group of features: the method to use, and what choosing it gains in new people.
    grid : DataFrame
        The accuracy of each method, for each group of features and set of nuisances.
    best_single : DataFrame
        Each method's best single nuisance.
    best_set : DataFrame
        Each method's best set of nuisances.
    by_count : DataFrame
        Each method's best accuracy by the number of nuisances.
    nuisances_alone : DataFrame
        The accuracy of each nuisance as a classifier.
    single_features : DataFrame
        That of each feature, before and after correction.
    surviving : DataFrame
        The share of the splits in which each feature passed the filter.
    interactions : DataFrame
        The type of interaction of each feature with each nuisance.
    doubts, demographics, rows, columns, settings, tables

    Examples
    --------
    >>> import evopanel as ep
    >>> csf = ep.datasets.load_csf()
    >>> markers = ["tau", "VEGF", "IL_7"]
    >>> study = ep.Study(csf, "Class", "Impaired", "Control", adjust="age", features=markers)
    >>> result = study.compare_adjustments(n_splits=20, random_state=0)
    >>> result.grid["method"].tolist()
    ['none', 'correction', 'stratification', 'both']
    """

    _command = "adjust"

    grid: pd.DataFrame
    nested: pd.DataFrame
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
        """One person's neighbours among the cases and controls.

        Parameters
        ----------
        row : label
            The person, by their label in the table's index.
        nuisances : name or list of names
            The `adjust` columns in which neighbours must be alike.

        Returns
        -------
        Series of bool
            Whether each row is a neighbour.
        """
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
        """One person's neighbours, and the densities of a feature among them.

        Parameters
        ----------
        row : label, optional
            The person, by their label in the table's index. By default, a case of middling value.
        feature
        nuisances : name or list of names, optional
            The `adjust` columns in which neighbours must be alike; by default, all. The first is drawn.

        Returns
        -------
        Figure
            A matplotlib figure.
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
        """Each group's local mean of a feature along a nuisance, which shows their type of interaction.

        Parameters
        ----------
        feature, nuisance

        Returns
        -------
        Figure
            A matplotlib figure.
        """
        pair = self._pair(feature, nuisance)
        return plots.profile(pair, self.profile(pair.feature, pair.nuisance))

    def plot_interactions(self) -> "Chart":
        """For each nuisance, how many features show each type of interaction.

        Returns
        -------
        Figure
            A matplotlib figure.
        """
        counts = self.interactions.groupby("nuisance", sort=False)[list(TYPES)].sum()
        return plots.interaction_counts(self._display.table(counts).rename(columns=TYPES))

    def plot_accuracy(self, features: str | None = None) -> "Chart":
        """Each method's best accuracy by the number of nuisances.

        Parameters
        ----------
        features : str, optional
            One of the groups of features. By default, the first.

        Returns
        -------
        Figure
            A matplotlib figure.
        """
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
                f"{_action(row, self._display)}; nested gain {gain} points (95% interval {low} to {high}) "
                f"from a balanced accuracy of {row['unadjusted']:.3f}"
            )
        return advice

    @property
    def recommendation(self) -> str:
        """A few plain sentences. They rest on `nested`, never on the best cell's own accuracy."""
        nested, kinds = self.nested, self.interactions
        sentences = [
            f"Adjustment raised the balanced accuracy of {_features(group)} from {row['unadjusted']:.2f} to "
            f"{row['nested']:.2f}, and the recommended method is {_action(row, self._display)}."
            for group, row in nested[nested["helps"]].iterrows()
        ]
        sentences += [
            f"Adjustment raised the balanced accuracy of {_features(group)} to {row['nested']:.2f}, but "
            f"{self._intake.adjusted_for} alone reached {row['nuisances_alone']:.2f}, which may explain the "
            "gain."
            for group, row in nested[nested["raises"] & ~nested["helps"]].iterrows()
        ]
        if (nested["assessed"] & ~nested["raises"]).any():
            rest = " of the other features" if sentences else ""
            sentences.append(
                f"No method of adjustment clearly improved the accuracy{rest}, once the choice among the "
                "methods was allowed for."
            )
        if empty := nested.index[~nested["assessed"]].tolist():
            which = "" if len(nested) == 1 else f"{joined(empty)} "
            sentences.append(
                f"The filter mostly left none of the {which}features, so they were not assessed."
            )
        dropped = kinds["feature"].isin(self.surviving["feature"][self.surviving["share_of_splits"] < 0.5])
        if hidden := kinds["feature"][dropped & (kinds["type_2"] | kinds["type_3"])].unique().tolist():
            names = [
                *map(self._display.name, hidden[:3]),
                *([f"{len(hidden) - 3} more"] if hidden[3:] else []),
            ]
            sentences.append(
                f"The filter, which sees unadjusted values, dropped {joined(names)}, where a nuisance may "
                "hide a difference (p_threshold=1 keeps every feature)."
            )
        if differing := kinds["nuisance"][kinds["type_1"]].unique().tolist():
            alone = self.nuisances_alone["balanced_accuracy"]
            strongest = self._display.in_a_sentence([str(alone.idxmax())])
            sentences.append(
                f"The groups differ in {self._display.in_a_sentence(differing)}, and {strongest} alone has a "
                f"balanced accuracy of {alone.max():.2f}. Any accuracy here may partly reflect that, and not "
                "disease."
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
        return Overview(f"Ways to adjust: {self._intake.labels.contrast}", self.recommendation, facts)
