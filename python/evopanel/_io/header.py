"""Finds the row of column names under any title, in a text file or a sheet."""

import re
from collections.abc import Sequence
from itertools import zip_longest

import pandas as pd

from evopanel._io.contents import Expected
from evopanel._io.missing import GAP_SPELLINGS

TOP_ROWS = 200
_NUMBER = re.compile(r"\s*[-+]?\d+([.,]\d+)?\s*")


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


def _holds_values(row: Sequence[str]) -> bool:
    """A few labels over and over, or numbers, as in a person's row or a table that lies on its side."""
    cells = [cell for cell in row[1:200] if cell not in GAP_SPELLINGS]
    return 3 * len(set(cells)) < len(cells) or 10 * sum(map(bool, map(_NUMBER.fullmatch, cells))) > 9 * len(
        cells
    )


def _named_row(top: Sequence[Sequence[str]], full: list[int], expected: Expected) -> int | None:
    """The first row with the most expected names, or the row under it if a heading was merged over both."""
    counts: dict[int, int] = {}
    for at in full:
        count = expected.count_in(top[at])
        counts[at] = 0 if count == 1 and at != full[0] and _holds_values(top[at]) else count
        if counts.get(at - 1) == len(set(expected.columns)):
            break
    at = max(counts, key=counts.__getitem__)
    if not counts[at]:
        return None
    below = top[at + 1] if counts.get(at + 1) == counts[at] else []
    is_fuller = len(set(below) - {""}) > len(set(top[at]) - {""})
    return at + 1 if is_fuller and not any(map(_NUMBER.fullmatch, below)) else at


def header_row(top: Sequence[Sequence[str]], expected: Expected) -> int:
    """Of the rows that fill over half as many cells as the fullest, that with the names, or the first."""
    widest = max(map(_filled, top), default=0)
    if not widest:
        raise ValueError("it is empty")
    full = [at for at, row in enumerate(top) if _filled(row) > widest / 2]
    named = _named_row(top, full, expected) if expected.columns else None
    if named is None and expected.count_in([row[0] for row in top if row]):
        # The table may lie on its side, and then its first row holds the ids.
        return full[0]
    at = full[0] if named is None else named
    if named is None and _only_numbers(top[at]):
        raise ValueError("its first row holds only numbers. Add a row of column names")
    has_number = any(map(_NUMBER.fullmatch, top[at]))
    if named is None and has_number and _has_recurring_word(top[at], top[at + 1 :]):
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
