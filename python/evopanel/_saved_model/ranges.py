"""Which new values a model may be applied to. Only gross errors, such as other units, are refused."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from evopanel._io.missing import codes_beyond
from evopanel._utils.arguments import Flags, Floats
from evopanel._utils.privacy import rounded_outwards

_FEWEST_TO_JUDGE_UNITS = 10
_MOSTLY_OUTSIDE = 0.75
_OFTEN_OUTSIDE = 0.15
_SEVERALFOLD = 4.0
_CLEAR_RATIO = 1.5
# The range over its shorter half is 2 in a symmetric column. These give margins of 0.8 to 69 ranges.
_LOPSIDEDNESS = (1.6, 30.0)
_TAIL_POWER = 1.25


@dataclass(frozen=True)
class Range:
    """One numeric column in training. The ends are rounded outwards, since each is one person's value."""

    low: float
    median: float
    high: float
    two_valued: bool

    @classmethod
    def of(cls, values: Floats) -> Self:
        known = values[np.isfinite(values)]
        counts = np.unique(known, return_counts=True)[1]
        two_valued = len(counts) == 2 and counts.min() >= max(5, 0.15 * len(known))
        low, high = float(known.min()), float(known.max())
        median = float(np.median(known))
        if not two_valued:
            low, high = rounded_outwards(low, high)
            if scale := min(high - low, abs(median)):
                median = round(median, 2 - math.floor(math.log10(scale)))
        return cls(low, median, high, bool(two_valued))

    def _margin(self, short_side: float) -> float:
        """How far past one end a value may lie. A median far from that end means a long tail."""
        span = self.high - self.low
        lopsidedness = np.clip(span / max(short_side, 1e-300), *_LOPSIDEDNESS)
        return float(span * (lopsidedness**_TAIL_POWER - 1))

    @property
    def accepted(self) -> list[tuple[float, float]]:
        """The closed intervals in which a value may lie, unless it is one of `codes`."""
        lowest = self.low - self._margin(self.high - self.median)
        highest = self.high + self._margin(self.median - self.low)
        if self.low <= 0:
            return [(lowest, highest)]
        # A larger unit shrinks values towards zero, which only a ratio can show.
        reach = min(self.median / self.low, 10.0)
        positive = max(lowest, self.low / float(np.clip(reach**2.5, 3, 100))), highest
        return [(lowest, 0.0), positive] if reach >= 2 and lowest <= 0 else [positive]

    @property
    def codes(self) -> tuple[int, ...]:
        """The usual codes for "missing" that cannot be real values here."""
        return codes_beyond(self.low, self.high)

    @property
    def usual(self) -> tuple[float, float]:
        """The training range, with room for a file's rounding of its ends."""
        slack = 1e-5 * max(abs(self.low), abs(self.high))
        return self.low - slack, self.high + slack

    def is_beyond(self, values: Floats) -> Flags:
        low, high = self.usual
        return (values < low) | (values > high)

    def median_ratio(self, values: Floats) -> float:
        """A new column's median over that of training; 1 where there are few values, or no ratio."""
        known = values[np.isfinite(values)]
        if len(known) < _FEWEST_TO_JUDGE_UNITS or min(np.median(known), self.median) <= 0:
            return 1.0
        return float(np.median(known) / self.median)

    def has_moved_severalfold(self, values: Floats) -> bool:
        return not 1 / _SEVERALFOLD < self.median_ratio(values) < _SEVERALFOLD

    def _is_in_other_units(self, known: Floats) -> bool:
        """Judged from a whole column, since in a long tail most wrong values look possible one by one.

        An older or sicker cohort also leaves the range, but its median does not move so far.
        """
        if len(known) < _FEWEST_TO_JUDGE_UNITS:
            return False
        ratio = self.median_ratio(known)
        above, below = (known > self.high).mean(), (known < self.low).mean()
        if above + below >= _MOSTLY_OUTSIDE:
            distance = np.median(np.maximum(known - self.high, self.low - known))
            if distance > (self.high - self.low) / 2 or not 1 / _CLEAR_RATIO < ratio < _CLEAR_RATIO:
                return True
        if self.has_moved_severalfold(known) and (above if ratio > 1 else below) >= _OFTEN_OUTSIDE:
            return True
        if self.median == self.low == 0:
            # With mostly zeros, the median shows nothing. A rare yes/no may also have become 1/2.
            is_recoded = self.high == 1 and set(known.tolist()) == {1, 2}
            return bool(is_recoded or (known > 2 * self.high).mean() >= _OFTEN_OUTSIDE)
        return False

    def refuses(self, values: Floats) -> Flags:
        known = np.isfinite(values)
        if self.two_valued:
            is_low, is_high = (np.isclose(values, code, atol=0) for code in (self.low, self.high))
            unknown = known & ~is_low & ~is_high
            # With 1/2 in place of 0/1, the ones look right and mean the opposite.
            recoded = not (is_low.any() and is_high.any()) and unknown.sum() >= max(2, 0.2 * known.sum())
            return known if recoded else unknown
        if self._is_in_other_units(values[known]):
            return known
        inside = np.any([(low <= values) & (values <= high) for low, high in self.accepted], axis=0)
        return np.asarray((~inside & ~np.isnan(values)) | np.isin(values, self.codes))

    def __str__(self) -> str:
        return f"{self.low:.6g} {'or' if self.two_valued else 'to'} {self.high:.6g}"
