"""Reads files and DataFrames into one table."""

import hashlib
import os
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from evopanel._io.delimited import read_delimited
from evopanel._io.formats import STATISTICAL, WORKBOOKS, read_parquet, read_statistical, read_workbook
from evopanel._io.freesurfer import is_subject_header
from evopanel._io.header import Expected
from evopanel._io.joins import join_tables
from evopanel._io.limits import check_shape, check_size
from evopanel._utils.frames import is_frame, named_frame, respelled

_MANY_COLUMNS = 500
_ARCHIVES = (".gz", ".zip", ".bz2", ".xz", ".7z")


@dataclass(frozen=True)
class Source:
    path: Path
    sha256: str
    form: str
    """How the file was read, in words."""


@dataclass(frozen=True)
class Table:
    frame: pd.DataFrame
    sources: list[Source]
    """The files among what was read."""
    unmatched: dict[str, int]
    """The rows that a join left out, by reason."""


def _without_empty_rows(frame: pd.DataFrame, expected: Expected) -> pd.DataFrame:
    """With no id and no spare column, an empty row may be a person whose tests are all missing."""
    if expected.subject not in frame and set(frame.columns) <= set(expected.names):
        return frame
    suspects = np.flatnonzero(frame.iloc[:, :8].isna().all(axis=1))
    empty = suspects[frame.iloc[suspects].isna().all(axis=1).to_numpy()] if len(suspects) else suspects
    return frame.drop(frame.index[empty]) if len(empty) else frame


@dataclass(frozen=True)
class Reader:
    """What a user may have to say about a file, because the file does not."""

    sheet: str | None = None
    encoding: str | None = None
    decimal: str | None = None

    def __post_init__(self) -> None:
        if self.decimal not in (None, ".", ","):
            raise ValueError(f"decimal must be '.' or ',', not {self.decimal!r}.")

    def _parse(self, path: Path, content: bytes, expected: Expected) -> tuple[pd.DataFrame, str]:
        suffix = path.suffix.lower()
        if suffix in WORKBOOKS:
            return read_workbook(path, expected, self.sheet, self.decimal)
        if suffix in STATISTICAL:
            return read_statistical(path, expected, self.encoding)
        if suffix == ".parquet":
            return read_parquet(path), "Parquet"
        if suffix in _ARCHIVES:
            raise ValueError("it is compressed. Unpack it first")
        return read_delimited(path, content, expected, self.encoding, self.decimal)

    def _file(self, path: Path, expected: Expected) -> tuple[pd.DataFrame, Source]:
        try:
            check_size(path)
            content = path.read_bytes()
            with ThreadPoolExecutor(1) as beside:
                digest = beside.submit(hashlib.sha256, content)
                frame, form = self._parse(path, content, expected)
            if not len(frame):
                raise ValueError("it has column names, but no rows")
        except ImportError:
            raise ValueError(
                f'Reading {path.suffix} files needs an extra: in the clone, pip install ".[formats]".'
            ) from None
        except FileNotFoundError:
            raise
        except Exception as error:
            # Each library has its own errors for a damaged file.
            raise ValueError(f"Cannot read {path.name}: {str(error).strip().removesuffix('.')}.") from error
        shape = f"{len(frame):,} rows, {frame.shape[1]:,} columns"
        return frame, Source(path.absolute(), digest.result().hexdigest(), f"{shape}; {form}")

    def read(self, data: Any, expected: Expected = Expected()) -> Table:  # noqa: B008
        """A DataFrame, the file at a path, or a list of them, joined on the subject."""
        tables: dict[str, pd.DataFrame] = {}
        sources, data = [], data if isinstance(data, list | tuple) else [data]
        expected = replace(expected, is_joined=len(data) > 1)
        for number, one in enumerate(data, 1):
            title = f"table {number}"
            if is_file := isinstance(one, str | os.PathLike):
                one, source = self._file(Path(one), expected)
                sources.append(source)
                title = title if source.path.name in tables else source.path.name
            elif not is_frame(one):
                raise ValueError(f"data must be a DataFrame or the path of a file, not {type(one).__name__}.")
            check_shape(*one.shape)
            frame = _tidy(named_frame(one), expected)
            tables[title] = _without_empty_rows(frame, expected) if is_file else frame
        frame, unmatched = join_tables(tables, expected.subject)
        return Table(frame, sources, unmatched)


def _tidy(frame: pd.DataFrame, expected: Expected) -> pd.DataFrame:
    names = [unicodedata.normalize("NFC", name.strip()) for name in frame.columns.tolist()]
    names = respelled(names, expected.columns)
    if expected.subject and expected.subject not in names and names and is_subject_header(names[0]):
        names[0] = expected.subject
    # A deep copy puts columns of one type in one block, without which each step visits every column.
    tidy = frame.copy(deep=len(names) > _MANY_COLUMNS)
    tidy.columns = pd.Index(names)
    return named_frame(tidy)
