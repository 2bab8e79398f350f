"""A classifier for each test person, trained on the people who are like them."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evopanel import _core
from evopanel._data.variables import Variables
from evopanel._stats.tests import summarise
from evopanel._utils.arguments import Flags, Floats, listing, number, whole_number

StratumWidth = float | Mapping[str, float]
# A gap becomes a value that is in nobody's window: this in training, and its negative in a test row.
_FAR = 1e300


@dataclass(frozen=True)
class Windows:
    """Training rows, and how far from a person's nuisances they may lie to be in that person's stratum."""

    training: Floats
    is_case: Flags
    widths: list[float]
    fewest: int

    @classmethod
    def of(cls, nuisances: Variables, is_case: Flags, width: StratumWidth, min_class_size: int) -> Self:
        """A number is in training SDs. A mapping is in the columns' units, with one SD for the others."""
        own, in_sds = (width, 1.0) if isinstance(width, Mapping) else ({}, number("width", width, 0))
        if unknown := [name for name in own if name not in nuisances.names]:
            raise ValueError(f"width names {listing(unknown)}, which is not in adjust.")
        widths = []
        for name, column in zip(nuisances.names, nuisances.values.T, strict=True):
            exact = name in nuisances.schema.levels or len(np.unique(column[np.isfinite(column)])) <= 2
            widths.append(
                0.0 if exact else number("width", own.get(name, in_sds * float(summarise(column).sd)), 0)
            )
        training = np.asfortranarray(np.nan_to_num(nuisances.values, nan=_FAR))
        return cls(training, is_case, widths, whole_number("min_class_size", min_class_size, 1))

    @staticmethod
    def placed(nuisances: Floats) -> Floats:
        return np.asfortranarray(np.nan_to_num(nuisances, nan=-_FAR))

    def strata(self, nuisances: Floats) -> list[tuple[NDArray[np.uint32], bool]]:
        """Each person's training rows, and whether both classes have enough of them."""
        return _core.strata(self, self.placed(nuisances))
