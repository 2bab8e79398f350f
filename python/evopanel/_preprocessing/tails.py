"""Steps that keep a few extreme values from ruling a model: clipping, and logs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from evopanel._preprocessing.step import Step
from evopanel._utils.arguments import Flags, Floats
from evopanel._utils.arrays import absolute_skewness, known_quantiles

LEAST_SKEWNESS_GAIN = 0.25
# Zero has no log, so a column with zeros is first raised by this quantile of its positive values.
_SHIFT_QUANTILE = 0.1


@dataclass(frozen=True)
class Clipping(Step):
    """Keeps each column within its limits. NaN stands for no limit."""

    name = "clipping"
    by_column = ("low", "high")

    low: Floats
    high: Floats

    @classmethod
    def learn(cls, columns: Floats, share: float, spared: Flags) -> Self:
        """Cuts `share` off each end, unless a column is `spared` or would be left constant."""
        if not share:
            return cls(*np.full((2, columns.shape[1]), np.nan))
        low, high = known_quantiles(columns, [share, 1 - share])
        unlimited = spared | (low == high)
        return cls(np.where(unlimited, np.nan, low), np.where(unlimited, np.nan, high))

    def apply(self, columns: Floats, nuisances: Floats) -> Floats:
        return np.asarray(
            np.minimum(np.maximum(columns, np.fmax(self.low, -np.inf)), np.fmin(self.high, np.inf))
        )

    def describe(self, value: str, column: int, nuisances: Sequence[str]) -> str:
        low, high = self.low[column], self.high[column]
        if np.isfinite(low):
            value = f"max({value}, {low:.8g})"
        if np.isfinite(high):
            value = f"min({value}, {high:.8g})"
        return value


@dataclass(frozen=True)
class Logs(Step):
    """Takes log(value + shift). A column whose shift is NaN stays as it is."""

    name = "logs"
    by_column = ("shifts",)

    shifts: Floats

    @classmethod
    def learn(cls, columns: Floats, spared: Flags) -> Self:
        """For the columns without negative values whose logs are clearly less skewed."""
        lowest = np.fmin.reduce(columns)
        possible = np.flatnonzero((lowest >= 0) & ~spared)
        values = columns[:, possible]
        has_zeros = lowest[possible] == 0
        positive = np.where(values[:, has_zeros] > 0, values[:, has_zeros], np.nan)
        tried = np.zeros(len(possible))
        tried[has_zeros] = known_quantiles(positive, [_SHIFT_QUANTILE])[0]
        helps = absolute_skewness(values) - absolute_skewness(np.log(values + tried)) > LEAST_SKEWNESS_GAIN
        shifts = np.full(columns.shape[1], np.nan)
        shifts[possible[helps]] = tried[helps]
        return cls(shifts)

    @property
    def taken(self) -> Flags:
        return np.isfinite(self.shifts)

    def apply(self, columns: Floats, nuisances: Floats) -> Floats:
        logged, taken = columns.copy(order="F"), self.taken
        logged[:, taken] = np.log(columns[:, taken] + self.shifts[taken])
        return logged

    def undo(self, row: Floats) -> Floats:
        raw = row.copy()
        raw[self.taken] = np.exp(row[self.taken]) - self.shifts[self.taken]
        return raw

    def describe(self, value: str, column: int, nuisances: Sequence[str]) -> str:
        shift = self.shifts[column]
        if np.isnan(shift):
            return value
        return f"log({value} + {shift:.8g})" if shift else f"log({value})"
