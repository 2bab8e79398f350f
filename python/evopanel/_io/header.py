"""Finds the row of column names under any title, in a text file or a sheet."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

import pandas as pd

from evopanel._io.freesurfer import is_subject_header
from evopanel._utils.frames import name_key

_SHEET_ERRORS = (
    *("#N/A", "#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?"),
    *("#NV", "#WERT!", "#VALEUR!", "#N/B", "#WAARDE!", "#N/D", "#¡VALOR!", "#¡DIV/0!", "#VALORE!"),
)
# Unlike pandas' own list this lacks "None", which is an answer on many clinical forms.
GAP_SPELLINGS = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", ".", "?", *_SHEET_ERRORS)
TOP_ROWS = 30
_NUMBER = re.compile(r"\s*[-+]?\d+([.,]\d+)?\s*")


@dataclass(frozen=True)
class Expected:
    """The columns that the caller has named. They show which sheet and which row are the table's."""

    names: tuple[str, ...] = ()
    subject: str | None = None
    is_category: Mapping[str, bool] = field(default_factory=dict)
    """What a model has settled, since a few new rows may not show it."""
    looks_like_id: Callable[[str], bool] = lambda name: False
    is_joined: bool = False

    @property
    def columns(self) -> list[str]:
        return [*self.names, *([self.subject] if self.subject else [])]

    def count_in(self, row: Sequence[str]) -> int:
        return len(set(map(name_key, self.columns)).intersection(map(name_key, row)))

    def id_positions(self, header: Sequence[str]) -> set[int]:
        """Ids are read as text, which keeps their leading zeros."""
        subject = self.subject and name_key(self.subject)
        named = {at for at, name in enumerate(header) if name_key(name) == subject} if subject else set()
        named = named or {at for at, name in enumerate(header) if self.looks_like_id(name)}
        return named or ({0} if is_subject_header(header[0]) else set())


def _only_numbers(cells: Sequence[str]) -> bool:
    words = " ".join(cell for cell in cells if cell not in GAP_SPELLINGS).replace(",", ".").split()
    return bool(pd.to_numeric(pd.Series(words[:1000]), errors="coerce").notna().all())


def _filled(row: Sequence[str]) -> int:
    return len(row) - row.count("")


def _is_word(cell: str) -> bool:
    return cell not in GAP_SPELLINGS and not any(map(str.isdigit, cell[:1])) and any(map(str.isalpha, cell))


def _has_recurring_word(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """A label comes again in its column. A name does so only in a copy of its whole row."""
    others = [other for other in below if other != row]
    return any(_is_word(cell) and cell in rest for cell, *rest in zip_longest(row, *others, fillvalue=""))


def _has_names_below(rows: Sequence[Sequence[str]]) -> bool:
    """The second row holds no number, and names a column of numbers that the first leaves blank."""
    if len(rows) < 3 or any(map(_NUMBER.fullmatch, rows[1])) or _has_recurring_word(rows[1], rows[2:]):
        return False
    # A first column without a name holds row names.
    return any(
        not first and _is_word(second) and any(map(_NUMBER.fullmatch, rest))
        for first, second, *rest in list(zip(*rows, strict=False))[1:]
    )


def header_row(top: Sequence[Sequence[str]], expected: Expected) -> int:
    """The first row that fills over half as many cells as the fullest does, unless the next has the names."""
    widest = max(map(_filled, top), default=0)
    if not widest:
        raise ValueError("it is empty")
    at = next(at for at, row in enumerate(top) if _filled(row) > widest / 2)
    if _only_numbers(top[at]):
        raise ValueError("its first row holds only numbers. Add a row of column names")
    if expected.columns and not expected.count_in(top[at]):
        full = (later for later in range(at + 1, min(at + 6, len(top))) if _filled(top[later]) > widest / 2)
        at = next((later for later in full if expected.count_in(top[later]) > 1), at)
    has_number = any(map(_NUMBER.fullmatch, top[at]))
    if has_number and not expected.count_in(top[at]) and _has_recurring_word(top[at], top[at + 1 :]):
        raise ValueError(f"row {at + 1} looks like a person's values. Add a row of column names")
    if _has_names_below(top[at:]):
        if _filled(top[at + 1]) < widest:
            raise ValueError(
                f"its column names are spread over rows {at + 1} and {at + 2}. Put them in one row"
            )
        at += 1
    return at


def labelled(body: pd.DataFrame, header: Sequence[str], at: int) -> pd.DataFrame:
    """Names the columns, and numbers the rows as a spreadsheet does, for messages."""
    body.columns = [name.strip() or f"Unnamed column {number}" for number, name in enumerate(header, 1)]
    body.index = pd.RangeIndex(at + 2, at + 2 + len(body))
    unnamed = [body.columns[place] for place, name in enumerate(header) if not name.strip()]
    return body.drop(columns=[name for name in unnamed if body[name].isna().all()]) if unnamed else body
