"""DataFrames with distinct text names, and the columns that arguments point at."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from evopanel._utils.arguments import ColumnKeys, Flags, as_list, listing, suggestion

# Each column that is set splits pandas' blocks, and many blocks slow every later step.
_MOST_SET_SINGLY = 50


def is_frame(data: Any) -> bool:
    return isinstance(data, pd.DataFrame) or hasattr(data, "get_columns")


def named_frame(data: Any) -> pd.DataFrame:
    """A pandas or Polars frame, or a 2-D array, whose columns are then named x0, x1 and so on."""
    if isinstance(data, pd.DataFrame):
        names = [str(name) for name in data.columns.tolist()]
        if repeated := [name for name, count in Counter(names).items() if count > 1]:
            raise ValueError(f"More than one column is named {listing(repeated)}. Rename or drop the others.")
        return data if names == data.columns.tolist() else data.set_axis(names, axis="columns")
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


def only_columns(frame: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    """As `frame[names]`, which takes a millisecond even to select all columns or none."""
    if not names:
        return frame.iloc[:, :0]
    return frame if frame.columns.tolist() == list(names) else frame[list(names)]


def columns_of_kind(frame: pd.DataFrame, kinds: str) -> Flags:
    """By NumPy's letters, in which text and categories are "O"."""
    return np.array([dtype.kind.replace("U", "O") in kinds for dtype in frame.dtypes.tolist()], bool)


def name_key(name: str) -> str:
    """What two spellings of a column's name share."""
    return "_".join(unicodedata.normalize("NFC", name).casefold().split())


def respelled(names: list[str], wanted: Collection[str]) -> list[str]:
    """A wanted name that is absent goes to the one column that differs from it only in case or spaces."""
    absent = set(wanted).difference(names)
    if not absent:
        return names
    keys = [name_key(name) for name in names]
    taken = set(wanted)
    held, asked = Counter(keys), Counter(map(name_key, absent))
    spelling = {key: name for name in absent if held[key := name_key(name)] == asked[key] == 1}
    return [name if name in taken else spelling.get(key, name) for name, key in zip(names, keys, strict=True)]


def key_text(column: pd.Series) -> pd.Series:
    """Ids as text without stray spaces, so that one person is not taken for two."""
    return (
        column.astype("string").str.strip().str.replace(r"^(\d+)\.0$", r"\1", regex=True).replace({"": pd.NA})
    )


def person_key(column: pd.Series) -> pd.Series:
    """What two spellings of one id share, or 007 and 7 could fall on both sides of a split."""
    return key_text(column).str.lower().str.lstrip("0")


def with_columns(frame: pd.DataFrame, changed: Mapping[str, pd.Series]) -> pd.DataFrame:
    """A new table in which some columns are replaced."""
    if len(changed) > _MOST_SET_SINGLY:
        new = pd.DataFrame({name: column.array for name, column in changed.items()}, frame.index)
        return pd.concat([frame.drop(columns=list(changed)), new], axis=1)[frame.columns].copy()
    frame = frame.copy(deep=False)
    for name, column in changed.items():
        frame[name] = column.array
    return frame
