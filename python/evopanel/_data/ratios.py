"""Features that are one column over another."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from evopanel._utils.arguments import Floats, as_list
from evopanel._utils.frames import find_columns

type Ratios = dict[str, tuple[str, str]]
"""The name of each ratio, and its top and bottom column."""


def read_ratios(given: Any, columns: pd.Index) -> Ratios:
    if given is None:
        return {}
    if not isinstance(given, Mapping) or any(len(set(as_list(parts))) != 2 for parts in given.values()):
        raise ValueError('ratios must map each name to two columns, such as {"tau_ab": ("tau", "amyloid")}.')
    ratios = {}
    for name, parts in given.items():
        if name in columns:
            raise ValueError(f"ratios: the table already has a column {name!r}. Give the ratio another name.")
        top, bottom = find_columns(columns, as_list(parts), f"ratio {name!r}")
        ratios[str(name)] = top, bottom
    return ratios


def parts_of(ratios: Ratios) -> list[str]:
    return list(dict.fromkeys(part for parts in ratios.values() for part in parts))


def ratio_of(top: Floats, bottom: Floats) -> Floats:
    """A zero in either is a gap: it mostly means "not detected", and would make the ratio extreme."""
    return np.asarray(np.where(top == 0, np.nan, top) / np.where(bottom == 0, np.nan, bottom))
