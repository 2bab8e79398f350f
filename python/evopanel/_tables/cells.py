"""Cells that are not what they seem: codes for missing values, and limits of detection."""

import re
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from evopanel._arguments import Floats
from evopanel._tables.files import GAP_SPELLINGS

_LIMIT = re.compile(r"^\s*(?:[<>]=?|[≤≥])\s*(?=[-+]?\.?\d)")
NEGATIVE_CODES = (-7, -8, -9, -77, -88, -99, -888, -999, -9999, -99999)
_CODES = (*NEGATIVE_CODES, 99, 888, 999, 8888, 9999, 99999)


def clean_cells(
    frame: pd.DataFrame, missing: list[Any], categorical: Collection[str]
) -> tuple[pd.DataFrame, dict[str, int]]:
    """Blank the `missing` codes and read "<0.5" as 0.5. Also gives each column's count of such limits."""
    words = {*GAP_SPELLINGS, *(str(code).strip() for code in missing)}
    numbers = pd.to_numeric(pd.Series(missing, dtype=object), errors="coerce").dropna().tolist()
    if numbers:
        frame = frame.mask(frame.isin(numbers))
    cleaned, limits = {}, {}
    for name, dtype in frame.dtypes.items():
        if dtype.kind in "biufmMc":
            continue
        text = frame[name].astype("string").str.strip()
        plain = pd.to_numeric(text, errors="coerce")
        gap = (text.isna() | text.isin(words) | plain.isin(numbers)).to_numpy(bool)
        cleaned[name] = frame[name].mask(gap)
        if name in categorical or isinstance(dtype, pd.CategoricalDtype) or not plain[~gap].notna().any():
            continue
        bare = text.str.replace(_LIMIT, "", regex=True)
        if count := int((bare != text)[~gap].sum()):
            cleaned[name], limits[str(name)] = bare.astype(object).mask(gap), count
    if cleaned:
        frame = pd.concat([frame.drop(columns=list(cleaned)), pd.DataFrame(cleaned)], axis=1)[frame.columns]
    return frame, limits


def undeclared_code(values: Floats) -> tuple[int, float] | None:
    """The first column with a usual code for "missing" far from its other values, and that code."""
    lows, highs = np.fmin.reduce(values), np.fmax.reduce(values)
    for at in np.flatnonzero(np.isin(lows, _CODES) | np.isin(highs, _CODES)):
        column = values[:, at]
        others = column[np.isfinite(column) & ~np.isin(column, _CODES)]
        if not len(others):
            continue
        span = np.ptp(others)
        if lows[at] in NEGATIVE_CODES and (others.min() >= 0 or others.min() - lows[at] > span / 2):
            return int(at), float(lows[at])
        if highs[at] in _CODES and highs[at] - others.max() > 2 * span:
            return int(at), float(highs[at])
    return None
