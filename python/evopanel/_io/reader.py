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

from evopanel._io.containers import read_content
from evopanel._io.contents import Contents, Expected
from evopanel._io.freesurfer import is_subject_header
from evopanel._io.joins import join_tables
from evopanel._io.limits import check_shape, check_size
from evopanel._io.transposed import names_run_down, turned
from evopanel._utils.frames import is_frame, named_frame, respelled

_MANY_COLUMNS = 500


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
    doubts: list[str]
    labelled_codes: dict[str, dict[float, str]]
    column_labels: dict[str, str]
    """This and the last are as in `Contents`."""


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

    def _file(self, path: Path, expected: Expected) -> tuple[Contents, Source]:
        try:
            check_size(path)
            content = path.read_bytes()
            with ThreadPoolExecutor(1) as beside:
                digest = beside.submit(hashlib.sha256, content)
                contents = read_content(path, content, expected, **vars(self))
            if not len(contents.frame):
                raise ValueError("it has column names, but no rows")
        except ImportError:
            raise ValueError(
                f'Reading {path.suffix} files needs an extra: in the clone, pip install ".[formats]".'
            ) from None
        except FileNotFoundError:
            raise
        except Exception as error:
            # Each library has its own errors for a damaged file.
            cause = str(error).strip().removesuffix(".") or type(error).__name__
            raise ValueError(f"Cannot read {path.name}: {cause}.") from error
        if names_run_down(contents.frame, expected):
            form = f"{contents.form}, turned since each person had a column"
            contents = replace(contents, frame=turned(contents.frame), form=form)
        rows, columns = contents.frame.shape
        form = f"{rows:,} rows, {columns:,} columns; {contents.form}"
        return contents, Source(path.absolute(), digest.result().hexdigest(), form)

    def read(self, data: Any, expected: Expected = Expected()) -> Table:  # noqa: B008
        """A DataFrame, the file at a path, or a list of them, joined on the subject."""
        data = data if isinstance(data, list | tuple) else [data]
        expected = replace(expected, is_joined=len(data) > 1)
        tables: dict[str, pd.DataFrame] = {}
        sources: list[Source] = []
        doubts: list[str] = []
        labelled_codes: dict[str, dict[float, str]] = {}
        column_labels: dict[str, str] = {}
        for number, one in enumerate(data, 1):
            title = f"table {number}"
            if isinstance(one, str | os.PathLike):
                contents, source = self._file(Path(one), expected)
                sources.append(source)
                doubts += contents.doubts
                labelled_codes |= contents.labelled_codes
                column_labels |= contents.column_labels
                title = title if source.path.name in tables else source.path.name
                tables[title] = _without_empty_rows(_tidy(contents.frame, expected), expected)
            elif is_frame(one):
                tables[title] = _tidy(one, expected)
            else:
                raise ValueError(f"data must be a DataFrame or the path of a file, not {type(one).__name__}.")
        frame, unmatched = join_tables(tables, expected.subject)
        return Table(frame, sources, unmatched, doubts, labelled_codes, column_labels)


def _make_plain(frame: pd.DataFrame) -> None:
    """pandas can neither sort nor count lists, or numbers in the other byte order, as FITS and HDF5 give."""
    for name, dtype in zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True):
        if isinstance(dtype, np.dtype) and not dtype.isnative:
            frame[name] = frame[name].to_numpy().astype(dtype.newbyteorder("="))
        elif dtype == np.dtype(object) and any(kind.__hash__ is None for kind in set(map(type, frame[name]))):
            frame[name] = frame[name].map(str, na_action="ignore")


def _tidy(data: Any, expected: Expected) -> pd.DataFrame:
    check_shape(*data.shape)
    frame = named_frame(data)
    names = [unicodedata.normalize("NFC", name.strip()) for name in frame.columns.tolist()]
    names = respelled(names, expected.columns)
    if expected.subject and expected.subject not in names and names and is_subject_header(names[0]):
        names[0] = expected.subject
    # A deep copy puts columns of one type in one block, without which each step visits every column.
    tidy = frame.copy(deep=len(names) > _MANY_COLUMNS)
    tidy.columns = pd.Index(names)
    tidy = named_frame(tidy)
    _make_plain(tidy)
    return tidy
