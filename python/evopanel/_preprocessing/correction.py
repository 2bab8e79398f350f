"""Subtracts from each column what the nuisances predict in the reference group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from evopanel import _core
from evopanel._preprocessing.step import Step, sum_text
from evopanel._utils.arguments import Flags, Floats
from evopanel._utils.arrays import known_means, take_rows

# A column is left uncorrected if this share of the reference group has its lowest value, or its highest.
_NEARLY_ALL = 0.9
_MOST_ROUNDS = 10
_TOLERANCE = 1e-3


@dataclass(frozen=True)
class Correction(Step):
    """In the reference group a column is expected to be ``levels + (nuisances - centres) @ slopes``."""

    name = "correction"
    by_column = ("levels", "slopes")

    centres: Floats
    levels: Floats
    slopes: Floats

    @classmethod
    def learn(cls, columns: Floats, nuisances: Floats, reference: Flags) -> Self:
        """From columns without gaps."""
        if not nuisances.shape[1]:
            return cls(np.zeros(0), np.zeros(columns.shape[1]), np.zeros((0, columns.shape[1])))
        centres, levels, slopes = _core.fit_correction(
            np.asfortranarray(columns), np.asfortranarray(nuisances), reference
        )
        return cls(centres, levels, slopes.reshape(len(levels), len(centres)).T)

    @classmethod
    def learn_from_known(cls, columns: Floats, nuisances: Floats, reference: Flags) -> Self:
        """From the known values alone, and sparing rare levels, which it would turn into copies of age.

        Gaps are refilled with what the last round expects. The rounds approach least squares on the known
        values, and stop short of it only for a nearly empty column, whose slopes are thereby shrunk.
        """
        if not nuisances.shape[1]:
            return cls.learn(columns, nuisances, reference)
        values, terms = take_rows(columns, reference), take_rows(nuisances, reference)
        gaps = np.isnan(values)
        everyone = np.ones(len(values), bool)
        missing = gaps.mean(axis=0)
        means = known_means(values)
        means[missing == 1] = known_means(columns[:, missing == 1])
        correction = cls.learn(np.where(gaps, means, values), terms, everyone)
        for rounds in range(1, _MOST_ROUNDS):
            unsettled = np.flatnonzero(missing**rounds > _TOLERANCE).tolist()
            if not unsettled:
                break
            expected = correction.select(unsettled).expected(terms)
            refitted = cls.learn(
                np.where(gaps[:, unsettled], expected, values[:, unsettled]), terms, everyone
            )
            correction.levels[unsettled] = refitted.levels
            correction.slopes[:, unsettled] = refitted.slopes
        at_lowest = (values == np.fmin.reduce(values)).sum(axis=0)
        at_highest = (values == np.fmax.reduce(values)).sum(axis=0)
        return correction.sparing(np.maximum(at_lowest, at_highest) >= _NEARLY_ALL * (~gaps).sum(axis=0))

    def sparing(self, columns: Flags) -> Self:
        return replace(self, slopes=np.where(columns, 0.0, self.slopes))

    def _shifts(self, nuisances: Floats) -> Floats:
        # Unlike a BLAS product, einsum rounds each row alike, so equal rows stay tied.
        return np.asarray(np.einsum("ik,kj->ij", nuisances - self.centres, self.slopes, order="F"))

    def expected(self, nuisances: Floats) -> Floats:
        return self.levels + self._shifts(nuisances)

    def apply(self, columns: Floats, nuisances: Floats) -> Floats:
        if not len(self.centres):
            return columns - self.levels if self.levels.any() else columns
        return columns - self.levels - self._shifts(nuisances)

    def describe(self, value: str, column: int, nuisances: Sequence[str]) -> str:
        if not nuisances and not self.levels[column]:
            return value
        slopes = self.slopes[:, column]
        if not slopes.any():
            return f"{value} - ({self.levels[column]:.8g})"
        return f"{value} - ({sum_text(self.levels[column] - self.centres @ slopes, slopes, nuisances)})"

    @classmethod
    def from_saved(cls, saved: Mapping[str, Any]) -> Self:
        step = super().from_saved(saved)
        # Without nuisances the slopes are an empty list, which has lost its shape.
        return replace(step, slopes=step.slopes.reshape(len(step.centres), len(step.levels)))
