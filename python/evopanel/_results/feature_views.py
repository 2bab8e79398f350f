"""One feature seen against the nuisances: the data of Koikkalainen et al.'s Figures 1 to 5."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evopanel._data.display import Display
from evopanel._data.variables import Variables, levels_of
from evopanel._help import explained
from evopanel._intake.intake import Intake
from evopanel._plots import nuisances as plots
from evopanel._preprocessing.pipeline import Preparation
from evopanel._stats.density import density
from evopanel._stats.tests import summarise
from evopanel._utils.arguments import ColumnKeys, Floats, number
from evopanel._utils.frames import find_columns

if TYPE_CHECKING:
    from evopanel._plots.chart import Chart

_POINTS = 100


def named(variables: Variables, keys: ColumnKeys, role: str) -> Variables:
    names = find_columns(pd.Index(variables.names), keys, role)
    return variables.select([variables.names.index(name) for name in names])


@explained
@dataclass(repr=False, eq=False, kw_only=True)
class FeatureViews:
    """Each view describes all rows of the study, and is no estimate of accuracy."""

    _intake: Intake

    @cached_property
    def _display(self) -> Display:
        return self._intake.display

    def _groups(self) -> NDArray[np.str_]:
        """Each row's group. One that is neither classified nor a reference is in the transfer group."""
        people = self._intake.cohort.people
        return np.where(people.modelled | people.reference, people.group_names, "transfer")

    def _group_labels(self) -> dict[str, str]:
        """The groups that have rows, under the user's own labels. Codes follow the column's name."""
        labels, groups = self._intake.labels, self._groups()
        column = self._intake.table[labels.outcome]
        return {str(group): labels.shown(levels_of(column[groups == group])) for group in np.unique(groups)}

    def _leading_features(self) -> list[str]:
        """The features that a figure should show unasked, the best choice first."""
        return []

    @property
    def _has_views(self) -> bool:
        cohort = self._intake.cohort
        return bool(cohort.nuisances.names and cohort.features.schema.numeric)

    def _pair(self, feature: str | None, nuisance: str | None) -> plots.Pair:
        """Unless they are given: a leading numeric feature, and the nuisance with the most values."""
        if not self._has_views:
            raise ValueError("This figure needs a study with adjust, and a numeric feature.")
        features, nuisances = self._intake.cohort.features, self._intake.cohort.nuisances
        if feature is None:
            numeric = dict.fromkeys(features.names[at] for at in features.schema.numeric)
            feature = next(name for name in [*self._leading_features(), *numeric] if name in numeric)
        if nuisance is None:
            nuisance = nuisances.names[np.argmax([len(np.unique(own)) for own in nuisances.values.T])]
        against = named(nuisances, [nuisance], "nuisance")
        levels = against.schema.levels.get(against.names[0], ())
        display, feature, nuisance = self._display, self._feature(feature).names[0], against.names[0]
        return plots.Pair(
            feature,
            nuisance,
            levels,
            self._group_labels(),
            display.with_unit(feature),
            display.with_unit(nuisance),
            [display.level(nuisance, level) for level in levels],
        )

    def _feature(self, name: str) -> Variables:
        own = named(self._intake.cohort.features, [name], "feature")
        if own.schema.levels:
            raise ValueError(f"{name!r} is categorical, and these views need a number.")
        return own

    def _values(self, feature: str, adjust: ColumnKeys) -> Floats:
        """Centred on the reference group, or corrected for `adjust`. Gaps stay gaps."""
        cohort = self._intake.cohort
        own = self._feature(feature)
        nuisances = named(cohort.nuisances, adjust, "adjust")
        corrected = Preparation.learn(own, nuisances, cohort.people.reference).apply(
            own.values, nuisances.values
        )[:, 0]
        return np.where(
            np.isnan(own.values[:, 0]), np.nan, corrected - corrected[cohort.people.reference].mean()
        )

    def scatter(self, feature: str, nuisance: str, adjust: ColumnKeys = None) -> pd.DataFrame:
        """A feature against a nuisance, with each group's straight line.

        Parameters
        ----------
        feature, nuisance
        adjust : name or list of names, optional
            The `adjust` columns to correct for. By default, none.

        Returns
        -------
        DataFrame
            Each row's `group`, `nuisance`, `value` and `fitted` value.
        """
        against = named(self._intake.cohort.nuisances, [nuisance], "nuisance")
        values = self._values(feature, adjust)
        groups = self._groups()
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
        places = against.values[:, 0]
        levels = against.schema.levels.get(nuisance)
        shown = np.array(levels)[places.astype(int)] if levels else places
        columns = {"group": groups, "nuisance": shown, "value": values, "fitted": fitted}
        return pd.DataFrame(columns, self._intake.table.index)

    def profile(self, feature: str, nuisance: str, window: float = 0.5) -> pd.DataFrame:
        """Each group's local mean of a feature along a nuisance.

        Parameters
        ----------
        feature, nuisance
        window : float, default 0.5
            A mean is of the rows within this many SDs of a point, or of those at one level.

        Returns
        -------
        DataFrame
            The `mean` and its `standard_error`, for each group and point.
        """
        against = named(self._intake.cohort.nuisances, [nuisance], "nuisance")
        values = self._feature(feature).values[:, 0]
        groups = self._groups()
        places = against.values[:, 0]
        levels = against.schema.levels.get(nuisance)
        exact = bool(levels) or len(np.unique(places)) <= 2
        points = np.unique(places) if exact else np.linspace(places.min(), places.max(), 25)
        near = np.abs(places - points[:, None]) <= (
            0 if exact else number("window", window, 0) * places.std(ddof=1)
        )
        rows = []
        for group in np.unique(groups):
            for point, members in zip(points, near, strict=True):
                mean, sd, count = summarise(values[members & (groups == group)])
                if count >= max(2, self._intake.smallest_group):
                    place = levels[int(point)] if levels else point
                    rows.append((group, place, count, mean, sd / np.sqrt(count)))
        return pd.DataFrame(rows, columns=["group", "nuisance", "rows", "mean", "standard_error"])

    def densities(
        self, feature: str, adjust: ColumnKeys = None, within: pd.Series | None = None
    ) -> pd.DataFrame:
        """Each group's kernel density of a feature, by Scott's rule.

        Parameters
        ----------
        feature
        adjust : name or list of names, optional
            The `adjust` columns to correct for. By default, none.
        within : Series of bool, optional
            The rows to use, such as a `stratum`. By default, all.

        Returns
        -------
        DataFrame
            A column for each group, and a row for each value.
        """
        values = self._values(feature, adjust)
        groups = self._groups()
        kept = np.isfinite(values) & (True if within is None else within.to_numpy(bool))
        low = np.nanmin(values)
        high = np.nanmax(values)
        points = np.linspace(low - (high - low) / 5, high + (high - low) / 5, _POINTS)
        samples = {str(group): values[kept & (groups == group)] for group in np.unique(groups)}
        curves = {
            group: density(sample, points) for group, sample in samples.items() if len(np.unique(sample)) > 1
        }
        return pd.DataFrame(curves, pd.Index(points, name="value"))

    def plot_correction(
        self, feature: str | None = None, nuisance: str | None = None, adjust: ColumnKeys = None
    ) -> "Chart":
        """A feature against a nuisance, with each group's line and density, before and after correction.

        Parameters
        ----------
        feature, nuisance
        adjust : name or list of names, optional
            The `adjust` columns to correct for. By default, all.

        Returns
        -------
        Figure
            A matplotlib figure.
        """
        pair = self._pair(feature, nuisance)
        stages = [None, self._intake.cohort.nuisances.names if adjust is None else adjust]
        points = [self.scatter(pair.feature, pair.nuisance, stage) for stage in stages]
        return plots.correction(pair, points, [self.densities(pair.feature, stage) for stage in stages])
