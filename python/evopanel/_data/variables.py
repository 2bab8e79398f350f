"""Columns as one matrix of numbers, in which a category is its level's number and a gap is NaN."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from evopanel._utils.arguments import Flags, Floats, Integers, listing
from evopanel._utils.arrays import spans
from evopanel._utils.frames import columns_of_kind, only_columns

MOST_LEVELS = 200
_DATE = re.compile(
    r"\d{1,4}([-/. ])(\d\d?|[^\W\d]{3,9})\1(\d{4}|\d\d)(?!\d)|(19|20)\d\d[-/](0\d|1[012])$"
    r"|(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
    r"[-. ]+(\d\d?,? )?(\d{4}|\d\d)$|\d\d?[A-Za-z]{3}(19|20)\d\d|\d\d?:\d\d(:\d\d)? ?[AaPp][Mm]$"
)
_GENOTYPE = re.compile(r"([a-z])\1", re.IGNORECASE)


def level_text(value: Any) -> str:
    """A label as text, so that 1, 1.0 and " 1" are one level."""
    text = " ".join(unicodedata.normalize("NFC", str(value)).split())
    return text.removesuffix(".0") if re.fullmatch(r"-?\d+\.0", text) else text


def level_key(value: Any) -> str:
    """What two spellings of one level share. Case is ignored, except in genotypes such as AA and Aa."""
    text = unicodedata.normalize("NFKC", level_text(value)).rstrip(".\0")
    if text.isdigit():
        # Only some formats keep the zero of 01.
        return text.lstrip("0") or "0"
    return text if _GENOTYPE.fullmatch(text) else text.casefold()


def _in_natural_order(key: str) -> tuple[float, str]:
    return (int(key), "") if key.isdecimal() and len(key) < 100 else (np.inf, key)


def levels_of(column: pd.Series) -> tuple[str, ...]:
    """The distinct levels in their declared order, or else sorted, each in its commonest spelling."""
    spellings: dict[str, str] = {}
    for value, count in column.value_counts().items():
        if count and level_key(value):
            spellings.setdefault(level_key(value), level_text(value))
    if getattr(column.dtype, "ordered", False):
        keys = list(dict.fromkeys(map(level_key, column.cat.categories)))
    else:
        keys = sorted(spellings, key=_in_natural_order)
    return tuple(spellings[key] for key in keys if key in spellings)


def level_numbers(column: pd.Series, levels: Sequence[str]) -> tuple[Floats, Flags]:
    """Each cell's level, and the cells that are filled in but hold none of `levels`."""
    number_of = {level_key(level): float(number) for number, level in enumerate(levels)} | {"": np.nan}
    codes, values = pd.factorize(column)
    numbers = np.array([*(number_of.get(level_key(value), -1.0) for value in values), np.nan])[codes]
    return np.where(numbers < 0, np.nan, numbers), numbers < 0


def plain_numbers(column: pd.Series) -> tuple[Floats, Flags]:
    """Each cell as a number, and the cells that are filled in but hold text."""
    if pd.api.types.is_numeric_dtype(column):
        return column.to_numpy(np.float64, na_value=np.nan), np.zeros(len(column), bool)
    # Text repeats, so each spelling is read once. Other objects need not be hashable.
    places, cells = (np.arange(len(column)), column) if column.dtype == object else pd.factorize(column)
    cells = pd.Series([*cells, None], dtype=object)
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    stray = np.isnan(numbers) & cells.notna().to_numpy()
    stray[stray] = [bool(str(cell).strip()) for cell in cells[stray]]
    return numbers[places], stray[places]


def is_date(column: pd.Series) -> bool:
    """By its type or its text. Dates are never parsed, since 01/02/2024 can be read in two ways."""
    if column.dtype.kind != "O":
        return column.dtype.kind in "mM"
    first = column.dropna()[:50]
    return 2 * sum(bool(_DATE.match(str(cell))) for cell in first) > len(first)


def refuse_dates(column: pd.Series) -> None:
    if is_date(column):
        raise ValueError(
            f"Column {column.name!r} holds dates or times, such as {str(column.dropna().iloc[0])!r}. "
            "Give it as plain numbers, such as an age or the years since a first visit. "
            "If they name a few waves or batches, name it in categorical."
        )


def is_category(column: pd.Series) -> bool:
    """Whether a column is declared categorical, or is text with at most a few numeric labels."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return True
    if column.dtype.kind == "c":
        raise ValueError(f"Column {column.name!r} holds complex values. Give it as plain numbers.")
    if column.dtype.kind in "mM":
        refuse_dates(column)
    numbers, stray = plain_numbers(column)
    known = numbers[np.isfinite(numbers)]
    return bool(stray.sum() > len(known) and len(np.unique(known)) <= 3)


def at_most_two_values(values: Floats) -> Flags:
    """For each column, gaps aside."""
    found = np.ones(values.shape[1], bool)
    # A few rows settle it for most columns.
    for rows in (values[:10], values):
        own = rows[:, found]
        found[found] = (np.isnan(own) | (own == np.fmin.reduce(own)) | (own == np.fmax.reduce(own))).all(
            axis=0
        )
    return found


def too_many_levels(levels: int, rows: int) -> bool:
    return levels > min(MOST_LEVELS, max(10, rows / 2))


def not_numeric(frame: pd.DataFrame) -> list[str]:
    """The columns whose type does not settle that they are numbers."""
    return frame.columns[~columns_of_kind(frame, "biuf")].tolist()


@dataclass(frozen=True)
class Schema:
    """The names of some columns, and the levels of the categorical ones."""

    names: tuple[str, ...]
    levels: dict[str, tuple[str, ...]]

    @classmethod
    def of(cls, frame: pd.DataFrame, categorical: Collection[str] = ()) -> Self:
        names = {
            *(name for name in not_numeric(frame) if name not in categorical and is_category(frame[name]))
        }
        order = tuple(frame.columns.tolist())
        levels = {name: levels_of(frame[name]) for name in order if name in names or name in categorical}
        for name, found in levels.items():
            if too_many_levels(len(found), len(frame)):
                raise ValueError(
                    f"Column {name!r} has {len(found)} different labels in {len(frame)} rows "
                    f"({listing(found, 3)}), too many for a category. Leave out ids and free text."
                )
        return cls(order, levels)

    @property
    def is_categorical(self) -> Flags:
        return np.array([name in self.levels for name in self.names], bool)

    @property
    def numeric(self) -> list[int]:
        return [at for at, name in enumerate(self.names) if name not in self.levels]

    def select(self, positions: Sequence[int] | Integers) -> Self:
        names = tuple(self.names[position] for position in positions)
        return type(self)(names, {name: self.levels[name] for name in names if name in self.levels})

    def parse(self, frame: pd.DataFrame) -> tuple[Floats, dict[str, Flags]]:
        """The matrix, and by column the cells that could not be read, which become gaps."""
        frame = only_columns(frame, self.names)
        special = {*not_numeric(frame), *self.levels}
        plain = np.array([name not in special for name in self.names], bool)
        values = np.empty(frame.shape, order="F")
        positions = np.flatnonzero(plain)
        for span in spans(len(positions), len(frame) // 8) if len(positions) else []:
            own = positions[span]
            block = frame if len(own) == len(self.names) else frame.iloc[:, own]
            values.T[own] = block.to_numpy(np.float64, na_value=np.nan).T
        unread = {}
        for position in np.flatnonzero(~plain):
            name = self.names[position]
            column = frame[name]
            values[:, position], unread[name] = (
                level_numbers(column, self.levels[name]) if name in self.levels else plain_numbers(column)
            )
        infinite = np.isinf(values)
        for position in np.flatnonzero(infinite.any(axis=0)):
            name = self.names[position]
            unread[name] = infinite[:, position] | unread.get(name, False)
            values[infinite[:, position], position] = np.nan
        return values, {name: cells for name, cells in unread.items() if cells.any()}

    def complaint(self, name: str, value: Any) -> str:
        """Why a cell could not be read."""
        if name in self.levels:
            return (
                f"{name!r} is {listing([value])}, which is not a known level ({listing(self.levels[name])})"
            )
        return f"{name!r} is {listing([value])}, which is not a finite number"

    def encode(self, frame: pd.DataFrame, *, new_levels: bool = False) -> Floats:
        """The matrix. An unreadable cell is an error; with `new_levels`, an unknown level is a gap."""
        values, unread = self.parse(frame)
        for name, cells in unread.items():
            if not (new_levels and name in self.levels):
                row = int(cells.argmax())
                value = frame[name].iloc[row]
                if isinstance(value, dict | list | set):
                    raise TypeError(
                        f"Each argument must be a string or a number, and {name!r} holds {value!r}."
                    )
                raise ValueError(
                    f"In row {frame.index[row]}, {self.complaint(name, value)}. "
                    f"Mend the cell, or leave the column out."
                )
        return values


@dataclass(frozen=True)
class Variables:
    """Some rows of a matrix. They are copied only on demand, since each outer fold has most of them."""

    schema: Schema
    _matrix: Floats
    _rows: Integers | None = None

    @classmethod
    def of(cls, frame: pd.DataFrame, categorical: Collection[str] = ()) -> Self:
        if not frame.shape[1]:
            return cls(Schema((), {}), np.empty(frame.shape, order="F"))
        schema = Schema.of(frame, categorical)
        return cls(schema, schema.encode(frame))

    @property
    def names(self) -> tuple[str, ...]:
        return self.schema.names

    def _columns(self, positions: Sequence[int] | Integers | slice) -> Floats:
        columns = self._matrix[:, positions]
        return columns if self._rows is None else columns.T.take(self._rows, axis=1).T

    @cached_property
    def values(self) -> Floats:
        return self._columns(slice(None))

    def take(self, rows: Integers | Flags) -> Self:
        own = np.arange(len(self._matrix)) if self._rows is None else self._rows
        return type(self)(self.schema, self._matrix, own[rows])

    def select(self, positions: Sequence[int] | Integers) -> Self:
        if len(positions) == len(self.names) and np.array_equal(positions, np.arange(len(self.names))):
            return self
        return type(self)(self.schema.select(positions), self._columns(positions))

    def blocks(self) -> Iterator[Self]:
        """A few variables at a time, in order."""
        for span in spans(len(self.names), len(self._matrix)):
            yield type(self)(self.schema.select(range(span.start, span.stop)), self._columns(span))
