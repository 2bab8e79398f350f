"""Subtracts from each column what the nuisances predict in the reference group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from evopanel import _core
from evopanel._preprocessing.step import Step, sum_text
from evopanel._utils.arguments import Flags, Floats


@dataclass(frozen=True)
class Correction(Step):
    """In the reference group a column is expected to be ``levels + (nuisances - centres) @ slopes``."""

    name = "correction"
    by_column = ("levels", "slopes")

    centres: Floats
    levels: Floats
    slopes: Floats

    @classmethod
    def learn(
        cls, columns: Floats, nuisances: Floats, reference: Flags, *, spares_rare_levels: bool = False
    ) -> Self:
        """From the known values alone. Unless it is spared, a rare level becomes a copy of age."""
        if not nuisances.shape[1]:
            return cls(np.zeros(0), np.zeros(columns.shape[1]), np.zeros((0, columns.shape[1])))
        centres, levels, slopes = _core.fit_correction(
            np.asfortranarray(columns), np.asfortranarray(nuisances), reference, spares_rare_levels
        )
        return cls(centres, levels, slopes.reshape(len(levels), len(centres)).T)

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
