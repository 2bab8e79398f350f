"""Numbers that are written as text, with either decimal mark and any grouping of thousands."""

import re
from collections.abc import Collection, Iterable, Sequence

import pandas as pd

from evopanel._utils.frames import columns_of_kind

_EITHER_WAY = re.compile(r"[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}")
_CELLS_SEEN = 5000


def _grouping(decimal: str) -> str:
    """What may stand between thousands: the other mark, an apostrophe, or a space of any width."""
    return "[" + ",.".replace(decimal, "") + "' \u00a0\u202f]"


def _number_pattern(decimal: str) -> str:
    mark = re.escape(decimal)
    grouping = _grouping(decimal)
    whole = rf"(?:[1-9]\d{{0,2}}(?:{grouping}\d{{3}})+|\d+)"
    return rf"\s*(?:[<>]=?|[≤≥])?\s*[-+{chr(0x2212)}]?{whole}(?:{mark}\d+)?(?:[eE][-+]?\d+)?\s*"


def decimal_mark(rows: Iterable[Sequence[object]], ids: Collection[int], *, point_groups: bool) -> str | None:
    """The mark that the first marked cells prove, or None if it proves neither or both.

    `point_groups` says that the file may come from where a point groups thousands. So does 1.050 in a
    column that also has 950.
    """
    marked: list[str] = []
    with_points, with_hundreds = set(), set()
    for row in rows:
        for at, cell in enumerate(row):
            text = cell.strip() if isinstance(cell, str) and at not in ids else ""
            if "." in text or "," in text:
                marked.append(text)
                with_points.add(at)
            elif (len(text) == 3 and text.isdigit()) or (
                isinstance(cell, float | int) and 100 <= cell < 1000
            ):
                with_hundreds.add(at)
        if len(marked) > _CELLS_SEEN:
            break
    point_groups = point_groups or bool(with_points & with_hundreds)
    marked = marked[:_CELLS_SEEN]
    unclear = [cell for cell in marked if _EITHER_WAY.fullmatch(cell)]
    clear = set(marked).difference(unclear)
    proved = [mark for mark in ".," if any(map(re.compile(_number_pattern(mark)).fullmatch, clear))]
    if len(proved) == 1:
        return proved[0]
    if doubtful := [cell for cell in unclear if "," in cell or point_groups]:
        raise ValueError(f"{doubtful[0]!r} could be a decimal or a thousand. Give decimal as '.' or ','")
    return None


def _matches(text: pd.Series, pattern: str) -> pd.Series:
    return text.str.fullmatch(pattern).fillna(False).astype(bool)


def _unlikely_thousands(text: pd.Series, is_number: pd.Series, decimal: str) -> pd.Series:
    """Cells such as 1,234 in a column of small numbers, or one that uses the other mark as its decimal."""
    other = ",.".replace(decimal, "")
    unclear = _matches(text, rf"\s*[-+]?\d{{1,3}}[{other}]\d{{3}}\s*")
    if not unclear.any():
        return unclear
    rest = text[is_number & ~unclear]
    small = len(rest) and _matches(rest, rf"\s*[-+]?\d\d?([{decimal}]\d*)?\s*").all()
    return unclear & bool(small or (_matches(text, _number_pattern(other)) & ~is_number).any())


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
        if _matches(text.drop_duplicates(), _number_pattern(decimal)).any():
            is_number = _matches(text, _number_pattern(decimal))
            is_number &= ~_unlikely_thousands(text, is_number, decimal)
            plain = text.str.replace(_grouping(decimal), "", regex=True).str.replace(decimal, ".")
            body[at] = column.mask(is_number, plain)
