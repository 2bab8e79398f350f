"""Which new values a model may be applied to. Only gross errors, such as other units, are refused."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evopanel._arguments import Flags, Floats
from evopanel._tables.cells import NEGATIVE_CODES


@dataclass(frozen=True)
class Range:
    """One numeric column in training."""

    low: float
    median: float
    high: float
    two_valued: bool

    @classmethod
    def of(cls, values: Floats) -> Self:
        known = values[np.isfinite(values)]
        counts = np.unique(known, return_counts=True)[1]
        two_valued = len(counts) == 2 and counts.min() >= max(5, 0.15 * len(known))
        return cls(float(known.min()), float(np.median(known)), float(known.max()), bool(two_valued))

    def _margin(self, short_side: float) -> float:
        """How far past one end a value may lie. A median far from that end means a long tail."""
        span = self.high - self.low
        return float(span * (np.clip(span / max(short_side, 1e-300), 1.6, 30) ** 1.25 - 1))

    def refuses(self, values: Floats) -> Flags:
        known = np.isfinite(values)
        if self.two_valued:
            return known & ~np.isclose(values, self.low, atol=0) & ~np.isclose(values, self.high, atol=0)
        outside = (values < self.low) | (values > self.high)
        # A column that lies almost wholly outside is in other units, even where a value looks possible.
        if known.sum() >= 10 and outside.sum() >= 0.9 * known.sum():
            return known
        too_low = values < self.low - self._margin(self.high - self.median)
        if self.low > 0:
            # A smaller unit shows as a value near zero, which the margin alone may reach.
            too_low |= (
                values < self.low / 10
                if self.high < 3 * self.low
                else (values > 0) & (values < self.low / 100)
            )
        too_high = values > self.high + self._margin(self.median - self.low)
        return too_low | too_high | (np.isin(values, NEGATIVE_CODES) & (self.low >= 0))

    def __str__(self) -> str:
        return f"{self.low:.6g} {'or' if self.two_valued else 'to'} {self.high:.6g}"
