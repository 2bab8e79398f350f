"""Reads files and DataFrames, and joins several on a subject column."""

import os
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from evopanel._arguments import listing, suggestion
from evopanel._tables.delimited import read_delimited
from evopanel._tables.formats import STATISTICAL, WORKBOOKS, read_statistical, read_workbook
from evopanel._tables.frames import is_frame, named_frame

_MOST_BYTES = 2 * 10**9


@dataclass(frozen=True)
class Reader:
    """What a user may have to say about a file, because the file does not."""

    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {self.decimal!r}.")

    def _file(self, path: Path, text_columns: list[str]) -> pd.DataFrame:
        if (size := path.stat().st_size) > _MOST_BYTES:
            raise ValueError(
                f"{path.name} is {size / 1e9:.1f} GB, and the limit is {_MOST_BYTES / 1e9:.0f} GB."
            )
        suffix = path.suffix.lower()
        try:
            if suffix in WORKBOOKS:
                return read_workbook(path, self.sheet)
            if suffix in STATISTICAL:
                return read_statistical(path)
            if suffix == ".parquet":
                frame = pd.read_parquet(path)
                return frame.reset_index(drop=not any(frame.index.names))
            return read_delimited(path, text_columns, self.encoding, self.decimal)
        except ImportError:
            raise ValueError(
                f'Reading {suffix} files needs an extra: in the clone, pip install ".[formats]".'
            ) from None
        except Exception as error:
            # Each library has its own errors for a damaged file.
            raise ValueError(f"Cannot read {path.name}: {str(error).strip().removesuffix('.')}.") from error

    def read(self, data: Any, text_columns: list[str]) -> pd.DataFrame:
        """A DataFrame, or the file at a path. In a text file, `text_columns` keep their leading zeros."""
        if isinstance(data, str | os.PathLike):
            data = self._file(Path(data), text_columns)
        elif not is_frame(data):
            raise ValueError(f"data must be a DataFrame or the path of a file, not {type(data).__name__}.")
        return named_frame(named_frame(data).rename(columns=str.strip))


def key_text(column: pd.Series) -> pd.Series:
    """Ids as text without stray spaces, so that one person is not taken for two."""
    text = column.astype("string").str.strip()
    return (text.str.removesuffix(".0") if column.dtype.kind == "f" else text).replace({"": pd.NA})


def join_tables(frames: list[pd.DataFrame], subject: str | None) -> tuple[pd.DataFrame, int]:
    """The rows whose subject is in every table, and the number of rows that this leaves out."""
    if len(frames) == 1:
        return frames[0], 0
    if subject is None or not frames:
        raise ValueError("Give one table, or several and the subject column to join them on.")
    for number, frame in enumerate(frames, 1):
        if subject not in frame:
            raise ValueError(f"Table {number} has no column {subject!r}.{suggestion(subject, frame.columns)}")
    counts = Counter(name for frame in frames for name in frame.columns if name != subject)
    if shared := [name for name, count in counts.items() if count > 1]:
        raise ValueError(f"More than one table has {listing(shared)}. Keep each column in one table.")
    keys = [key_text(frame[subject]) for frame in frames]
    repeating = [at for at, key in enumerate(keys) if key.dropna().duplicated().any()]
    if len(repeating) > 1:
        raise ValueError(
            f"Tables {listing(at + 1 for at in repeating)} repeat values of {subject!r}, so their rows "
            "cannot be paired. Only one table may have several rows for a person."
        )
    lead = repeating[0] if repeating else 0
    indexed = [
        frame.drop(columns=subject).set_axis(pd.Index(key)) for frame, key in zip(frames, keys, strict=True)
    ]
    others = [frame[frame.index.notna()] for at, frame in enumerate(indexed) if at != lead]
    matched = keys[lead].isin(set.intersection(*(set(frame.index) for frame in others))).to_numpy(bool)
    rows = frames[lead][matched]
    joined = pd.concat(
        [rows, *(frame.loc[keys[lead][matched]].set_axis(rows.index) for frame in others)], axis=1
    )
    elsewhere = {key for frame in others for key in frame.index} - set(keys[lead].dropna())
    return joined, int((~matched).sum()) + len(elsewhere)
