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
# On a scale of a few steps, the next step is already a whole range away.
_MOST_STEPS_OF_A_SCALE, _RANGES_AWAY_ON_A_SCALE = 12, 3.0
_LARGEST_GROUP, _GROUP_RANGES_AWAY = 0.2, 2.0
_FEWEST_VALUES = 20
_MOST_SORTED = 2000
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


def _count_beyond(ordered: Floats, lowest: float, ranges_away: float, share: float = _MOST_WILD) -> int:
    """How many of the highest values, up to a `share` of all, lie beyond a wide gap."""
    most = max(2, int(share * len(ordered)))
    last_tame, first_wild = ordered[-most - 1 : -1], ordered[-most:]
    is_gap = (first_wild - last_tame > ranges_away * (last_tame - lowest)) & (last_tame > lowest)
    return most - int(is_gap.argmax()) if is_gap.any() else 0


def _logs_agree(ordered: Floats, above: int) -> bool:
    """A long tail looks wild until its log is taken."""
    if ordered[0] < 0:
        return True
    lowest, last_tame, first_wild = np.log([ordered[ordered > 0][0], *ordered[-above - 1 :][:2]])
    return bool(first_wild - last_tame > _RANGES_AWAY * (last_tame - lowest))


def _tame_range(ordered: Floats, ranges_away: float) -> tuple[float, float]:
    count = len(ordered)
    if np.count_nonzero(np.diff(ordered)) < _MOST_STEPS_OF_A_SCALE:
        ranges_away = max(ranges_away, _RANGES_AWAY_ON_A_SCALE)
    # The other end may hold a wild value too, which would stretch the range.
    above = _count_beyond(ordered, ordered[max(2, int(_MOST_WILD * count))], ranges_away)
    if above and not _logs_agree(ordered, above):
        above = 0
    below = _count_beyond(-ordered[::-1], -ordered[-1 - above], ranges_away)
    return float(ordered[below]), float(ordered[-1 - above])


def _suspects(values: Floats, inner: float, ranges_away: float) -> Iterator[tuple[int, Floats]]:
    """A sample shows that most columns have no value far enough out to be worth sorting them."""
    if not values.size:
        return
    low, high = known_quantiles(values[:: len(values) // _SAMPLE + 1], [inner, 1 - inner])
    reach = ranges_away * (high - low)
    is_suspect = (np.fmin.reduce(values) < low - reach) | (np.fmax.reduce(values) > high + reach)
    for position in np.flatnonzero(is_suspect).tolist():
        column = values[:, position]
        ordered = np.sort(column[np.isfinite(column)])
        if len(ordered) >= _FEWEST_VALUES:
            yield position, ordered


def _room(values: Floats) -> float:
    """Among more columns, more of them have a far value by chance."""
    return float(np.log10(max(10, values.shape[1])))


def wild_values(values: Floats) -> Iterator[Wild]:
    ranges_away = _RANGES_AWAY * _room(values)
    for position, ordered in _suspects(values, 0.05, ranges_away):
        lowest, highest = _tame_range(ordered, ranges_away)
        if lowest > ordered[0] or highest < ordered[-1]:
            column = values[:, position]
            yield Wild(position, (column < lowest) | (column > highest), lowest, highest)


def far_groups(values: Floats) -> Iterator[tuple[int, int]]:
    """The columns with too many far values for slips, as with an odd code or unit, and how many."""
    ranges_away = _GROUP_RANGES_AWAY * _room(values)
    for position, ordered in _suspects(
        values[:: len(values) // _MOST_SORTED + 1], _LARGEST_GROUP, 2 * ranges_away
    ):
        above = _count_beyond(ordered, ordered[0], ranges_away, _LARGEST_GROUP)
        # Codes repeat, and then need not stand out on the log scale.
        if above and len(np.unique(ordered[-above:])) > above / 2 and not _logs_agree(ordered, above):
            above = 0
        below = _count_beyond(-ordered[::-1], -ordered[-1], ranges_away, _LARGEST_GROUP)
        column = values[:, position]
        if max(above, below) > max(2, _MOST_WILD * len(ordered)) and ordered[below - 1] != 0:
            yield position, int(((column < ordered[below]) | (column > ordered[-1 - above])).sum())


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
