"""Cells that are not what they seem: gaps, limits of detection, numbers with a unit, and durations."""

import re
from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd

from evopanel._io.freesurfer import is_thickness
from evopanel._io.missing import GAP_SPELLINGS, MissingCodes
from evopanel._utils.arguments import Flags, Integers
from evopanel._utils.frames import columns_of_kind, with_columns

DURATION = "m:ss"
"""Stands for the unit of cells such as 1:36 or 0:01:36, which are read as seconds."""

_AMOUNT = re.compile(
    r"(?P<limit>[<>]=?|[≤≥])?\s*(?P<number>[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(?P<unit>.*)"
)
_UNIT = re.compile(r"/\s*\d+|(?:[%‰°/]|[^\W\d]).{0,15}")
_CLOCK = re.compile(r"(?:\d+:)?\d+:[0-5]\d(?:\.\d+)?")
# A spreadsheet's errors are in its own language: #N/A, #NV, #DIV/0!, #¡VALOR!, #SPILL!.
_GAP = re.compile(r"(?i:n/a|n\.a\.)|#[^\da-z\s]{2,}0?[!?]?|Err:\d+")
# Among other words these could be answers, as "-" is beside "+", and "Null" among genotypes.
_GAPS_AMONG_NUMBERS = ("na", "nan", "null", "missing", "-", "--", "\u2013", "\u2014")
_FEWEST_WITH_UNIT = 3
# The genotypes 2/4, 3/4, 4/4 and 3/3 reach three quarters, and are no scores out of 4.
_SHARE_WITH_UNIT = 0.75


def spellings(column: pd.Series) -> tuple[Integers, list[str]]:
    """Text repeats, so each spelling is read once. The first part gives each row's, and -1 for a gap."""
    places, distinct = pd.factorize(column)
    return places, [str(cell).strip().replace("\u2212", "-") for cell in distinct.tolist()]


def _in_rows(flags: list[bool], places: Integers) -> Flags:
    return np.asarray(np.array([*flags, False])[places], bool)


def _text_gaps(column: pd.Series, codes: list[str], numbers: list[float]) -> tuple[Flags, Flags]:
    """The rows that spell a gap, and those that hold a code for one."""
    places, cells = spellings(column)
    spelled = [cell in GAP_SPELLINGS or bool(_GAP.fullmatch(cell)) for cell in cells]
    coded = pd.Series(cells, dtype=object).isin(codes)
    if numbers:
        coded |= pd.to_numeric(pd.Series(cells, dtype=object), errors="coerce").isin(numbers)
    return _in_rows(spelled, places), _in_rows(coded.tolist(), places)


def without_gaps(
    frame: pd.DataFrame, missing: MissingCodes, spared: Collection[str] = ()
) -> tuple[pd.DataFrame, dict[str, int]]:
    """Blanks the spellings and codes for "missing", and counts the codes by column."""
    is_text = columns_of_kind(frame, "O")
    looked_at = is_text | frame.columns.isin(list(missing.by_column))
    looked_at |= np.array([is_thickness(name) for name in frame.columns.tolist()], bool)
    if everywhere := missing.numbers_for(""):
        looked_at[~is_text] |= frame.loc[:, ~is_text].isin(everywhere).any().to_numpy()
    looked_at &= ~frame.columns.isin(list(spared))
    blanked, counts = {}, {}
    for name, holds_text in zip(frame.columns[looked_at].tolist(), is_text[looked_at], strict=True):
        column = frame[name]
        numbers = missing.numbers_for(name)
        if is_thickness(name) and not missing.vouches_for(name):
            numbers = [*numbers, 0.0]
        if holds_text:
            spelled, coded = _text_gaps(column, missing.codes_for(name), numbers)
        else:
            spelled = coded = column.isin(numbers).to_numpy(bool)
        if (spelled | coded).any():
            blanked[name] = column.mask(spelled | coded)
        if coded.any():
            counts[name] = int(coded.sum())
    return with_columns(frame, blanked), counts


def _seconds(cell: str) -> float:
    return sum(float(part) * 60.0**power for power, part in enumerate(reversed(cell.split(":"))))


def shared_unit(cells: list[str]) -> str:
    """What follows the number in most of the distinct cells, such as "%", "kg/m2" or "/30"."""
    if 2 * sum(bool(_CLOCK.fullmatch(cell)) for cell in cells) > len(cells):
        return DURATION
    amounts = [amount for amount in map(_AMOUNT.fullmatch, cells) if amount]
    units = Counter(amount["unit"].casefold() for amount in amounts if _UNIT.fullmatch(amount["unit"]))
    telling = sum(cell != "0" and cell.casefold() not in _GAPS_AMONG_NUMBERS for cell in cells)
    for unit, count in units.most_common(1):
        if count >= _FEWEST_WITH_UNIT and count > _SHARE_WITH_UNIT * telling:
            return next(amount["unit"] for amount in amounts if amount["unit"].casefold() == unit)
    return ""


def are_bands(cells: list[str]) -> bool:
    """Limits with no plain number among them, or one number as both limits, as in <12, 12 and >12."""
    amounts = [amount for amount in map(_AMOUNT.fullmatch, cells) if amount and not amount["unit"]]
    plain = {float(amount["number"]) for amount in amounts if not amount["limit"]}
    below, above = (
        {amount["number"] for amount in amounts if amount["limit"] and amount["limit"][0] in signs}
        for signs in ("<≤", ">≥")
    )
    return bool(below | above) and (not plain or (len(plain) == 1 and bool(below & above)))


def count_limits(column: pd.Series) -> int:
    places, cells = spellings(column)
    return int(_in_rows([cell.startswith(tuple("<>≤≥")) for cell in cells], places).sum())


def _number(cell: str, unit: str) -> float | str:
    if unit == DURATION and _CLOCK.fullmatch(cell):
        return _seconds(cell)
    amount = _AMOUNT.fullmatch(cell)
    if amount and amount["unit"].casefold() in ("", unit.casefold()):
        return float(amount["number"])
    return np.nan if cell.casefold() in _GAPS_AMONG_NUMBERS else cell


def as_numbers(column: pd.Series, unit: str = "") -> pd.Series:
    """Reads "<0.5" as 0.5, and a duration as seconds. Other text stays, so that it can be reported."""
    if column.dtype.kind == "m":
        return pd.Series(column.dt.total_seconds())
    if column.dtype.kind != "O":
        return column
    if pd.api.types.infer_dtype(column) == "boolean":
        return column.astype(float)
    places, cells = spellings(column)
    read = [_number(cell, unit) for cell in cells]
    is_plain = [isinstance(_number(cell, ""), float) for cell in cells] if unit else []
    if any(not plain and isinstance(number, float) for plain, number in zip(is_plain, read, strict=False)):
        # Beside 40%, the cell 0.5 could mean either of two things.
        for at in np.flatnonzero(is_plain):
            if abs(float(read[at])) > 0:
                read[at] = f"{cells[at]}, unlike the other cells in {unit}"
    values = np.array([*read, np.nan], object if str in map(type, read) else float)
    return pd.Series(values[places], column.index, name=column.name)
