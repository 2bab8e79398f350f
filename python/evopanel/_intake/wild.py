"""Values that lie far from all others in their column. The outcome plays no part in finding them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evopanel._utils.arguments import Flags, Floats
from evopanel._utils.arrays import known_quantiles

# A wild value lies this many ranges of the other values beyond them. Wide tables get more room.
_RANGES_AWAY = 0.8
# More far values than this share are a group of people, and no slip.
_MOST_WILD = 0.02
_FEWEST_VALUES = 20
_SAMPLE = 200
# Zeros stand apart if the gap up to the lowest values is this many times that from there to the median.
_MANY_ZEROS_AWAY, _FEW_ZEROS_AWAY = 0.7, 2.0


@dataclass(frozen=True)
class Wild:
    """The wild values of one column."""

    position: int
    rows: Flags
    low: float
    high: float
    """The range of the other values."""


def _count_beyond(ordered: Floats, lowest: float, ranges_away: float) -> int:
    """How many of the highest values lie beyond a wide gap."""
    most = max(2, int(_MOST_WILD * len(ordered)))
    last_tame, first_wild = ordered[-most - 1 : -1], ordered[-most:]
    is_gap = first_wild - last_tame > ranges_away * (last_tame - lowest)
    return most - int(is_gap.argmax()) if is_gap.any() else 0


def _tame_range(column: Floats, ranges_away: float) -> tuple[float, float]:
    ordered = np.sort(column[np.isfinite(column)])
    count = len(ordered)
    if count < _FEWEST_VALUES or ordered[count // 4] == ordered[3 * count // 4]:
        return -np.inf, np.inf
    # The other end may hold a wild value too, which would stretch the range.
    inner = max(2, int(_MOST_WILD * count))
    above = _count_beyond(ordered, ordered[inner], ranges_away)
    if above and ordered[0] >= 0:
        # A long tail looks wild until its log is taken.
        logs = np.log(ordered[ordered > 0])
        above = min(above, _count_beyond(logs, logs[0], ranges_away)) if len(logs) > 2 * inner else 0
    below = _count_beyond(-ordered[::-1], -ordered[-1 - max(above, 0)], ranges_away)
    return float(ordered[below]), float(ordered[-1 - above])


def wild_values(values: Floats) -> Iterator[Wild]:
    if not values.size:
        return
    ranges_away = _RANGES_AWAY * max(1.0, np.log10(values.shape[1]))
    # A sample shows that most columns have no value far enough out to be worth sorting them.
    low, high = known_quantiles(values[:: len(values) // _SAMPLE + 1], [0.05, 0.95])
    reach = ranges_away * (high - low)
    suspects = (np.fmin.reduce(values) < low - reach) | (np.fmax.reduce(values) > high + reach)
    for position in np.flatnonzero(suspects).tolist():
        column = values[:, position]
        lowest, highest = _tame_range(column, ranges_away)
        if (rows := (column < lowest) | (column > highest)).any():
            yield Wild(position, rows, lowest, highest)


def zeros_apart(values: Floats) -> list[int]:
    """The columns of positive measurements that also hold zeros, as cholesterol does where none was taken."""
    found = []
    for position in np.flatnonzero(np.fmin.reduce(values) == 0).tolist():
        column = values[:, position]
        positive = column[column > 0]
        if len(np.unique(positive[:: len(positive) // _SAMPLE + 1])) >= _FEWEST_VALUES:
            lowest, median = np.quantile(positive, [0.01, 0.5])
            are_many = (column == 0).sum() > max(2, _MOST_WILD * len(column))
            if lowest >= (_MANY_ZEROS_AWAY if are_many else _FEW_ZEROS_AWAY) * (median - lowest):
                found.append(position)
    return found
