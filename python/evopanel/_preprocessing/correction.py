"""Subtracts from each column what the nuisances predict in the reference group."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evopanel import _core
from evopanel._utils.arguments import Flags, Floats


@dataclass(frozen=True)
class Correction:
    """In the reference group a column is expected to be ``levels + (nuisances - centres) @ slopes``."""

    centres: Floats
    levels: Floats
    slopes: Floats

    @classmethod
    def learn(cls, columns: Floats, nuisances: Floats, reference: Flags) -> Self:
        if not nuisances.shape[1]:
            return cls(np.zeros(0), np.zeros(columns.shape[1]), np.zeros((0, columns.shape[1])))
        centres, levels, slopes = _core.fit_correction(columns, nuisances, reference)
        return cls(centres, levels, slopes.reshape(len(levels), len(centres)).T)

    def select(self, columns: list[int]) -> Self:
        return type(self)(self.centres, self.levels[columns], self.slopes[:, columns])

    def apply(self, columns: Floats, nuisances: Floats) -> Floats:
        if not len(self.centres):
            return columns
        # Unlike a BLAS product, einsum rounds each row alike, so equal rows stay tied.
        expected = np.einsum("ik,kj->ij", nuisances - self.centres, self.slopes, order="F")
        return np.subtract(columns - self.levels, expected, out=expected)  # type: ignore[no-any-return]
