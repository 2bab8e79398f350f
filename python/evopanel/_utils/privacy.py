"""What keeps a single person out of the outputs."""

import math

import numpy as np
import pandas as pd

from evopanel._utils.arguments import Flags, Floats, Integers, listing

SMALLEST_GROUP = 5
"""By default, fewer people than this are neither named nor described as a group."""
RARE = "(rare)"
OR_RARE = f" or {RARE}"
"""Follows the name of a level that has taken in a few people of other levels."""


def rounded_outwards(low: float, high: float) -> tuple[float, float]:
    """The ends of a range are the values of two people. The step is a twelfth to a fifth of the range."""
    if not low < high:
        return low, high
    most = (high - low) / 5
    power = 10.0 ** math.floor(math.log10(most))
    step = max(size * power for size in (1, 2, 5) if size == 1 or size * power <= most)
    lowest = float(f"{math.floor(low / step) * step:.15g}")
    highest = float(f"{math.ceil(high / step) * step:.15g}")
    # A positive range stays positive, since ratios and logs depend on that.
    if low > 0:
        lowest = max(lowest, float(f"{rounded_down(np.array(low)):.15g}"))
    return lowest, highest


def rounded_down(values: Floats) -> Floats:
    """Positive values to one significant digit. Others stay."""
    is_positive = values > 0
    powers = 10.0 ** np.floor(np.log10(np.where(is_positive, values, 1.0)))
    return np.where(is_positive, np.minimum(np.floor(values / powers) * powers, values), values)


def without_small_levels(
    levels: "pd.Categorical[str]", subjects: Integers, smallest_group: int
) -> "pd.Categorical[str]":
    """Pools the levels of too few people. If they are still too few, they join the smallest other level.

    To leave them out would not do, since the total less the other levels is their count.
    """
    people = pd.Series(subjects)
    sizes = people.groupby(pd.Series(levels), observed=True).nunique()
    small, large = sizes.index[sizes < smallest_group], sizes[sizes >= smallest_group]
    if small.empty:
        return levels
    names: dict[str, str | None]
    if people[levels.isin(small)].nunique() >= smallest_group:
        names = dict.fromkeys(small, RARE)
    elif large.empty:
        names = dict.fromkeys(small)
    else:
        host = RARE if RARE in large.index else str(large.idxmin())
        names = dict.fromkeys([*small, host], RARE if host == RARE else host + OR_RARE)
    order = [names.get(level, level) for level in [*large.index, *small]]
    labels = pd.Series(levels).astype(object).map(lambda level: names.get(level, level))
    return pd.Categorical(labels, list(dict.fromkeys(filter(None, order))), ordered=True)


def row_names(index: pd.Index, rows: Flags) -> str:
    """Where to look in the table. An index that may hold people's ids is not quoted."""
    count = int(rows.sum())
    noun = "rows" if count > 1 else "row"
    if index.name is None and index.dtype.kind in "iu":
        return f"{noun} {listing(index[rows], 3)}"
    return f"{count} {noun}"
