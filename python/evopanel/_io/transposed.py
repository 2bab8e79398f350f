"""Tables that lie on their side, with a column for each person, as omics tools write them."""

import numpy as np
import pandas as pd

from evopanel._io.contents import Expected
from evopanel._utils.frames import columns_of_kind

ON_ITS_SIDE = "seems to lie on its side, with a column for each person and a row for each measurement"


def _as_numbers(cells: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The numbers, and the cells that hold text instead."""
    values = cells.to_numpy(object)
    numbers = pd.to_numeric(values.ravel(), errors="coerce").astype(float).reshape(values.shape)
    return numbers, np.isnan(numbers) & pd.notna(values)


def names_run_down(frame: pd.DataFrame, expected: Expected) -> bool:
    """Whether the first column holds more of the expected names than the header does."""
    across = expected.count_in(frame.columns.tolist())
    if across == len(set(expected.columns)) or frame.shape[1] < 2 or frame.dtypes.iloc[0].kind != "O":
        return False
    names = frame.iloc[:, 0].dropna()
    return names.is_unique and expected.count_in(names.astype(str).tolist()) > across


def turned(frame: pd.DataFrame) -> pd.DataFrame:
    """The first column becomes the names, and the header the first column."""
    named = frame[frame.iloc[:, 0].notna()]
    cells = named.iloc[:, 1:].T.set_axis(named.iloc[:, 0].astype(str).tolist(), axis=1)
    numbers, is_text = _as_numbers(cells)
    upright = pd.DataFrame(numbers, cells.index, cells.columns)
    for name in cells.columns[np.flatnonzero(is_text.any(axis=0))]:
        upright[name] = cells[name]
    people = pd.DataFrame({frame.columns[0]: cells.index}, cells.index)
    # A person's number in messages is that of their column.
    return pd.concat([people, upright], axis=1).set_axis(pd.RangeIndex(2, len(upright) + 2))


def looks_turned(frame: pd.DataFrame) -> bool:
    """Without names to go by: some rows are text throughout, and most are numbers throughout."""
    if frame.shape[1] < 10 or not columns_of_kind(frame, "O").all() or not frame.iloc[:, 0].is_unique:
        return False
    _, is_text = _as_numbers(frame.iloc[:200, 1:200])
    shares = is_text.mean(axis=1)
    words = frame.iloc[:200, 1:200][shares > 0.9]
    return bool((shares == 0).mean() > 0.5 and (words.nunique(axis=1) < words.shape[1] / 3).any())
