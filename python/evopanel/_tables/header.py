"""Finds the row of column names under any title, in a text file or a sheet."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from evopanel._tables.frames import name_key
from evopanel._tables.freesurfer import is_subject_header

_SHEET_ERRORS = ("#N/A", "#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?")
# Unlike pandas' own list this lacks "None", which is an answer on many clinical forms.
GAP_SPELLINGS = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", ".", "?", *_SHEET_ERRORS)
TOP_ROWS = 30


@dataclass(frozen=True)
class Expected:
    """The columns that the caller has named. They show which sheet and which row are the table's."""

    names: tuple[str, ...] = ()
    subject: str | None = None

    @property
    def columns(self) -> list[str]:
        return [*self.names, *([self.subject] if self.subject else [])]

    def count_in(self, row: Sequence[str]) -> int:
        return len(set(map(name_key, self.columns)).intersection(map(name_key, row)))

    def id_positions(self, header: Sequence[str]) -> set[int]:
        """Ids are read as text, which keeps their leading zeros."""
        subject = self.subject and name_key(self.subject)
        named = {at for at, name in enumerate(header) if name_key(name) == subject} if subject else set()
        return named or ({0} if is_subject_header(header[0]) else set())


def _only_numbers(cells: Sequence[str]) -> bool:
    words = " ".join(cell for cell in cells if cell not in GAP_SPELLINGS).replace(",", ".").split()
    return bool(pd.to_numeric(pd.Series(words[:1000]), errors="coerce").notna().all())


def _filled(row: Sequence[str]) -> int:
    return len(row) - row.count("")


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
    return at


def labelled(body: pd.DataFrame, header: Sequence[str], at: int) -> pd.DataFrame:
    """Names the columns, and numbers the rows as a spreadsheet does, for messages."""
    body.columns = [name.strip() or f"Unnamed column {number}" for number, name in enumerate(header, 1)]
    body.index = pd.RangeIndex(at + 2, at + 2 + len(body))
    unnamed = [body.columns[place] for place, name in enumerate(header) if not name.strip()]
    return body.drop(columns=[name for name in unnamed if body[name].isna().all()]) if unnamed else body
