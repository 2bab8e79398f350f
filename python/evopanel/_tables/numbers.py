"""Numbers that are written as text, with either decimal mark and any grouping of thousands."""

import re
from collections.abc import Collection, Sequence
from itertools import islice

import pandas as pd

from evopanel._tables.frames import columns_of_kind

_EITHER_WAY = re.compile(r"[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}")
_CELLS_SEEN = 5000


def _grouping(decimal: str) -> str:
    """What may stand between thousands: the other mark, an apostrophe, or a space of any width."""
    return "[" + ",.".replace(decimal, "") + "' \u00a0\u202f]"


def _number_pattern(decimal: str) -> str:
    mark, grouping = re.escape(decimal), _grouping(decimal)
    whole = rf"(?:[1-9]\d{{0,2}}(?:{grouping}\d{{3}})+|\d+)"
    return rf"\s*(?:[<>]=?|[≤≥])?\s*[-+{chr(0x2212)}]?{whole}(?:{mark}\d+)?(?:[eE][-+]?\d+)?\s*"


def decimal_mark(rows: Sequence[Sequence[object]], ids: Collection[int], *, point_groups: bool) -> str | None:
    """The mark that the text in the first rows proves, or None if it proves neither or both.

    `point_groups` says that the file may come from where a point groups thousands.
    """
    texts = (cell for row in rows for at, cell in enumerate(row) if isinstance(cell, str) and at not in ids)
    marked = list(islice((cell.strip() for cell in texts if "." in cell or "," in cell), _CELLS_SEEN))
    unclear = [cell for cell in marked if _EITHER_WAY.fullmatch(cell)]
    clear = set(marked).difference(unclear)
    proved = [mark for mark in ".," if any(map(re.compile(_number_pattern(mark)).fullmatch, clear))]
    if len(proved) == 1:
        return proved[0]
    if doubtful := [cell for cell in unclear if "," in cell or point_groups]:
        raise ValueError(f"{doubtful[0]!r} could be a decimal or a thousand. Give decimal as '.' or ','")
    return None


def rewrite_numbers(body: pd.DataFrame, ids: Collection[int], decimal: str | None) -> None:
    """Gives text cells that are numbers a point and no grouping. The columns are named by position."""
    if decimal is None:
        return
    for at in body.columns[columns_of_kind(body, "O")].difference(list(ids)):
        column = body[at]
        # A sheet's column can hold real numbers among the text, and their point is always a decimal.
        text = (column.where(column.map(type).isin([str])) if column.dtype == object else column).astype(
            "string"
        )
        is_number = text.str.fullmatch(_number_pattern(decimal)).fillna(False).astype(bool)
        if is_number.any():
            plain = text.str.replace(_grouping(decimal), "", regex=True).str.replace(decimal, ".")
            body[at] = column.mask(is_number, plain)
