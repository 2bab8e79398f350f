"""One feature seen against the nuisances: the data of Koikkalainen et al.'s Figures 1 to 5."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gaussian_kde

from evopanel._arguments import ColumnKeys, Floats, listing, number
from evopanel._cohort.intake import Intake
from evopanel._cohort.preparation import Preparation
from evopanel._cohort.variables import Variables
from evopanel._estimators.significance import summarise
from evopanel._estimators.strata import Windows
from evopanel._tables.frames import find_columns

_POINTS = 100


def _named(variables: Variables, keys: ColumnKeys, role: str) -> Variables:
    names = find_columns(pd.Index(variables.names), keys, role)
    return variables.select([variables.names.index(name) for name in names])


class FeatureViews:
    """Each view describes all rows of the study, and is no estimate of accuracy."""

    _intake: Intake
    settings: dict[str, Any]

    def _feature(self, name: str) -> Variables:
        own = _named(self._intake.cohort.features, [name], "feature")
        if own.schema.levels:
            raise ValueError(f"{name!r} is categorical, and these views need a number.")
        return own

    def _values(self, feature: str, adjust: ColumnKeys) -> Floats:
        """Centred on the reference group, or corrected for `adjust`. Gaps stay gaps."""
        cohort = self._intake.cohort
        own, nuisances = (
            self._feature(feature),
            _named(cohort.nuisances, adjust, "adjust"),
        )
        corrected = Preparation.learn(own, nuisances, cohort.people.reference).apply(
            own.values, nuisances.values
        )[:, 0]
        return np.where(
            np.isnan(own.values[:, 0]), np.nan, corrected - corrected[cohort.people.reference].mean()
        )

    def scatter(self, feature: str, nuisance: str, adjust: ColumnKeys = None) -> pd.DataFrame:
        """Each row's `value`, corrected for `adjust`, and its group's straight line in `fitted`."""
        against = _named(self._intake.cohort.nuisances, [nuisance], "nuisance")
        values, groups = self._values(feature, adjust), self._intake.cohort.people.group_names
        design = np.c_[
            np.ones(len(values)),
            pd.get_dummies(against.values[:, 0])
            if against.schema.levels
            else against.values - against.values.mean(),
        ]
        fitted = np.empty(len(values))
        for group in np.unique(groups):
            known = (groups == group) & np.isfinite(values)
            fitted[groups == group] = (
                design[groups == group] @ np.linalg.lstsq(design[known], values[known])[0]
            )
        table = self._intake.table
        return pd.DataFrame(
            {"group": groups, "nuisance": table[nuisance].to_numpy(), "value": values, "fitted": fitted},
            table.index,
        )

    def profile(self, feature: str, nuisance: str, window: float = 0.5) -> pd.DataFrame:
        """Each group's mean and standard error at each level, or within `window` SDs of each point."""
        against = _named(self._intake.cohort.nuisances, [nuisance], "nuisance")
        values, groups = (
            self._feature(feature).values[:, 0],
            self._intake.cohort.people.group_names,
        )
        places, levels = against.values[:, 0], against.schema.levels.get(nuisance)
        exact = bool(levels) or len(np.unique(places)) <= 2
        points = np.unique(places) if exact else np.linspace(places.min(), places.max(), 25)
        near = np.abs(places - points[:, None]) <= (
            0 if exact else number("window", window, 0) * places.std(ddof=1)
        )
        rows = []
        for group in np.unique(groups):
            for point, members in zip(points, near, strict=True):
                mean, sd, count = summarise(values[members & (groups == group)])
                rows += (
                    [(group, levels[int(point)] if levels else point, count, mean, sd / np.sqrt(count))]
                    if count > 1
                    else []
                )
        return pd.DataFrame(rows, columns=["group", "nuisance", "rows", "mean", "standard_error"])

    def stratum(self, row: Any, nuisances: ColumnKeys) -> pd.Series:
        """Which cases and controls are the neighbours of one row, given by its label in the table's index."""
        cohort, index = self._intake.cohort, self._intake.table.index
        if (index == row).sum() != 1:
            raise ValueError(f"row must be the label of one row in the study, such as {listing(index[:3])}.")
        own, rows = _named(cohort.nuisances, nuisances, "nuisances"), np.flatnonzero(cohort.people.classified)
        width = self.settings["width"]
        width = (
            {name: width[name] for name in own.names if name in width} if isinstance(width, dict) else width
        )
        [(members, _)] = Windows.of(own.take(rows), cohort.people.is_case[rows], width, 1).strata(
            own.values[index == row]
        )
        return pd.Series(np.isin(np.arange(len(index)), rows[members]), index, name="in_stratum")

    def densities(
        self, feature: str, adjust: ColumnKeys = None, within: pd.Series | None = None
    ) -> pd.DataFrame:
        """Each group's kernel density by Scott's rule, corrected for `adjust` or `within` a stratum."""
        values, groups = self._values(feature, adjust), self._intake.cohort.people.group_names
        kept = np.isfinite(values) & (True if within is None else within.to_numpy(bool))
        low, high = np.nanmin(values), np.nanmax(values)
        points = np.linspace(low - (high - low) / 5, high + (high - low) / 5, _POINTS)
        samples = {str(group): values[kept & (groups == group)] for group in np.unique(groups)}
        curves = {
            group: gaussian_kde(sample)(points)
            for group, sample in samples.items()
            if len(np.unique(sample)) > 1
        }
        return pd.DataFrame(curves, pd.Index(points, name="value"))
