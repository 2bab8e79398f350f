"""DataFrames with distinct text names, and the columns that arguments point at."""

from collections import Counter
from numbers import Integral
from typing import Any

import pandas as pd

from evopanel._arguments import ColumnKeys, as_list, listing, suggestion


def is_frame(data: Any) -> bool:
    return isinstance(data, pd.DataFrame) or hasattr(data, "get_columns")


def named_frame(data: Any) -> pd.DataFrame:
    """A pandas or Polars frame, or a 2-D array, whose columns are then named x0, x1 and so on."""
    if isinstance(data, pd.DataFrame):
        names = [str(name) for name in data.columns]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise ValueError(f"More than one column is named {listing(repeated)}. Rename or drop the others.")
        return data.set_axis(names, axis="columns")
    if is_frame(data):
        return pd.DataFrame({column.name: column.to_numpy() for column in data.get_columns()})
    return pd.DataFrame(data, columns=[f"x{index}" for index in range(data.shape[1])], copy=False)


def find_columns(columns: pd.Index, keys: ColumnKeys, argument: str) -> list[str]:
    """The names of the columns that `keys` gives by name or position, without repeats."""
    found = []
    for key in as_list(keys):
        if str(key) in columns:
            found.append(str(key))
        elif isinstance(key, Integral) and not isinstance(key, bool) and 0 <= int(key) < len(columns):
            found.append(columns[int(key)])
        else:
            raise ValueError(f"{argument}: there is no column {listing([key])}.{suggestion(key, columns)}")
    return list(dict.fromkeys(found))
