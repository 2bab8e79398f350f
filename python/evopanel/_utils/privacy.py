"""What keeps a single person out of the outputs."""

import math

import numpy as np
import pandas as pd

from evopanel._utils.arguments import Flags, Floats, listing

SMALLEST_GROUP = 5
"""By default, fewer people than this are neither named nor described as a group."""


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


def row_names(index: pd.Index, rows: Flags) -> str:
    """Where to look in the table. An index that may hold people's ids is not quoted."""
    count = int(rows.sum())
    noun = "rows" if count > 1 else "row"
    if index.name is None and index.dtype.kind in "iu":
        return f"{noun} {listing(index[rows], 3)}"
    return f"{count} {noun}"
