"""Decides once what each column holds: from what the file declares first, and from its values second."""

import datetime
from collections.abc import Collection
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np
import pandas as pd

from evopanel._data.variables import (
    is_category,
    is_date,
    level_key,
    levels_of,
    plain_numbers,
    too_many_levels,
)
from evopanel._intake.columns import cells, names
from evopanel._intake.columns.levels import Notation, initials, mixed_spellings, with_synonyms
from evopanel._utils.arguments import Flags, Floats, listing
from evopanel._utils.frames import columns_of_kind, with_columns

_FEWEST_IDS = 10
_MOST_DENSE_SCORES = 30
# Among n whole numbers that lie closer together than n over this, measurements would have repeated.
_STEPS_TO_REPEAT = 20
_LOWEST_LONG_ID = 10_000
_LOWEST_DATE_NUMBER = 190_000
_DATE_LAYOUTS = {"%Y%m": 6, "%Y%m%d": 8, "%d%m%Y": 8, "%m%d%Y": 8}
_HOUR = 3600
_WORKING_HOURS = (7, 24)
_MOST_MARKED_LEVELS = 10
_NUMBER_WITH_MARKS = r"[(~$€£<>≤≥]?\s*[-+]?\.?\d[-\d .,'/:]*(?:[^\s\d].{0,9})?"
_REDCAP_STATUSES = ((0, 1, 2), ("Incomplete", "Unverified", "Complete"))


class Kind(StrEnum):
    NUMBER = "number"
    CATEGORY = "category"
    ORDERED = "ordered category"
    DURATION = "duration"
    DATE = "date"
    ID = "id"
    TEXT = "text"
    FORM_STATUS = "form status"

    @property
    def has_levels(self) -> bool:
        return self in (Kind.CATEGORY, Kind.ORDERED)

    @property
    def is_amount(self) -> bool:
        return self in (Kind.NUMBER, Kind.DURATION)


@dataclass(frozen=True)
class Reading:
    """What a column was taken for."""

    kind: Kind
    notation: Notation = field(default_factory=Notation)
    synonyms: dict[str, str] = field(default_factory=dict)
    """The level that each initial stands for."""
    fault: str = ""
    """Why a study that uses the column must stop."""
    doubt: str = ""


def countable(frame: pd.DataFrame) -> list[str]:
    """The columns of text or whole numbers. All others are measurements."""
    fractional = columns_of_kind(frame, "f")
    first = frame.head(20).loc[:, fractional].to_numpy(float, na_value=0.0)
    fractional[fractional] = (first != np.round(first)).any(axis=0)
    return frame.columns[~fractional].tolist()


def _is_date_number(name: str, known: Floats) -> bool:
    """Such as 20210115, or the serial number into which a spreadsheet turns a date."""
    if known.max() > _LOWEST_LONG_ID and names.named_like_date(name):
        return True
    if not _LOWEST_DATE_NUMBER < known.min() <= known.max() < 1e8:
        return False
    digits = pd.Series(np.unique(known)[:1000].astype(int).astype(str))
    for layout, width in _DATE_LAYOUTS.items():
        dates = pd.to_datetime(digits.str.zfill(width), format=layout, errors="coerce")
        if (digits.str.len() <= width).all() and dates.dt.year.between(1900, 2100).all():
            return True
    return False


def _is_form_status(column: pd.Series) -> bool:
    """REDCap's record of which forms were filled in, which often follows the diagnosis."""
    held = set(column.dropna()) if str(column.name).endswith("_complete") else set()
    return any(codes[-1] in held <= set(codes) for codes in _REDCAP_STATUSES)


def _looks_measured(known: Floats, distinct: Floats) -> bool:
    """Short numbers that repeat, but neither in a row, as visits do, nor with every number in use."""
    repeats = len(known) - len(distinct)
    is_dense = len(distinct) > max(_MOST_DENSE_SCORES, 0.9 * (distinct[-1] - distinct[0]))
    in_runs = 2 * (np.diff(known) == 0).sum() > repeats
    return bool(repeats and distinct[-1] < _LOWEST_LONG_ID and not is_dense and not in_runs)


def _whole_numbers(name: str, values: Floats, has_event: Flags) -> Reading:
    """A measurement, unless the numbers name or count the rows."""
    known, has_event = values[np.isfinite(values)], has_event[np.isfinite(values)]
    distinct = np.unique(known)
    question = f"Is {name!r} an id? It is a candidate. Unless it is a measurement, name it in exclude."
    if len(distinct) < _FEWEST_IDS:
        return Reading(Kind.NUMBER)
    if names.named_like_id(name):
        is_score = names.may_name_a_score(name) and _looks_measured(known, distinct)
        return Reading(Kind.NUMBER, doubt=question) if is_score else Reading(Kind.ID)
    if len(distinct) < len(known) or (known % 1).any():
        return Reading(Kind.NUMBER)
    if np.median(np.diff(distinct)) <= max(1, len(known) / _STEPS_TO_REPEAT):
        return Reading(Kind.ID)
    groups = [group for group in (known[has_event], known[~has_event]) if len(group)]
    if all((np.diff(group) > 0).all() for group in groups):
        # A table may be sorted by a marker, but then its groups overlap.
        is_apart = len(groups) == 2 and max(map(min, groups)) > min(map(max, groups))
        return Reading(Kind.ID) if is_apart else Reading(Kind.NUMBER, doubt=question)
    is_long = distinct[0] >= _LOWEST_LONG_ID and names.words(name).endswith(
        (" no", " nr", "number", "nummer")
    )
    return Reading(Kind.NUMBER, doubt=question if is_long else "")


def _numbers(column: pd.Series, has_event: Flags, *, is_vouched_for: bool) -> Reading:
    name = str(column.name)
    values = plain_numbers(column)[0]
    known = values[np.isfinite(values)]
    if is_vouched_for or not len(known):
        return Reading(Kind.NUMBER)
    if _is_date_number(name, known):
        return Reading(Kind.DATE)
    return _whole_numbers(name, values, has_event)


def _is_time_of_day(column: pd.Series) -> bool:
    """A sheet's time cells say so, unless all are under an hour. Other times show it by the working day."""
    seconds = plain_numbers(cells.as_numbers(column, cells.DURATION))[0]
    seconds = seconds[np.isfinite(seconds)]
    if not len(seconds):
        return False
    first = column.dropna().iloc[0]
    if isinstance(first, datetime.time):
        return bool(seconds.max() >= _HOUR)
    hours = seconds / (60 if isinstance(first, str) and first.count(":") == 1 else _HOUR)
    return bool(np.median(hours) >= _WORKING_HOURS[0] and hours.max() < _WORKING_HOURS[1])


def _time_of_day(name: str) -> Reading:
    doubt = f"Is {name!r} a time of day? It is left out. If it is a duration, name it in full in features."
    return Reading(Kind.DATE, doubt=doubt)


def _labels(column: pd.Series, *, is_declared: bool, is_vouched_for: bool) -> Reading:
    name = str(column.name)
    count = column.nunique()
    if not is_vouched_for and count >= _FEWEST_IDS and names.named_like_id(name):
        return Reading(Kind.ID)
    # Spellings are merged only in a column that can be a category, since that visits each of them.
    levels = levels_of(column if count < 2000 else column.drop_duplicates()[:2000])
    is_marked = pd.Series(levels, dtype=object).str.fullmatch(_NUMBER_WITH_MARKS).mean() > 0.9
    if len(levels) > _MOST_MARKED_LEVELS and is_marked and not is_declared:
        fault = (
            f"Column {name!r} holds {listing(levels, 3)}, which are not plain numbers. Write one number in "
            "each cell, with a decimal point and at most one unit throughout, or name the column in exclude "
            "or categorical."
        )
        return Reading(Kind.TEXT, fault=fault)
    if too_many_levels(len(levels), len(column)):
        return Reading(Kind.TEXT)
    kind = Kind.ORDERED if getattr(column.dtype, "ordered", False) else Kind.CATEGORY
    synonyms = initials(levels)
    mixed = mixed_spellings([level for level in levels if level_key(level) not in synonyms])
    if mixed and is_declared:
        return Reading(
            kind, synonyms=synonyms, doubt=f"Is one level of {name!r} spelled in two ways? They count as two."
        )
    if mixed:
        fault = (
            f"Column {name!r} holds {mixed}, which may be one level spelled in two ways. Spell each level in "
            "one way or, if they do differ, name the column in categorical."
        )
        return Reading(kind, fault=fault)
    return Reading(kind, synonyms=synonyms)


def _text(column: pd.Series, has_event: Flags, *, is_vouched_for: bool) -> Reading:
    name = str(column.name)
    # A sample spares a long column of ids the parsing.
    sample = column.iloc[:: len(column) // 5000 + 1]
    spellings = cells.spellings(sample)[1]
    unit = cells.shared_unit(spellings)
    if unit == cells.DURATION and _is_time_of_day(sample) and not is_vouched_for:
        return _time_of_day(name)
    if unit and not names.named_like_id(name):
        return Reading(Kind.DURATION if unit == cells.DURATION else Kind.NUMBER, Notation(unit))
    if cells.are_bands(spellings) or is_category(cells.as_numbers(sample)):
        return _labels(column, is_declared=False, is_vouched_for=is_vouched_for)
    return _numbers(cells.as_numbers(column), has_event, is_vouched_for=is_vouched_for)


def _reading(column: pd.Series, has_event: Flags, *, is_categorical: bool, is_vouched_for: bool) -> Reading:
    """`is_vouched_for` says that the user has named the column for a role."""
    if is_categorical:
        return _labels(column, is_declared=True, is_vouched_for=True)
    if column.dtype.kind == "m":
        is_left_out = _is_time_of_day(column) and not is_vouched_for
        return _time_of_day(str(column.name)) if is_left_out else Reading(Kind.DURATION)
    if is_date(column):
        return Reading(Kind.DATE)
    if _is_form_status(column) and not is_vouched_for:
        return Reading(Kind.FORM_STATUS)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return _labels(column, is_declared=True, is_vouched_for=is_vouched_for)
    if column.dtype.kind == "c":
        return Reading(Kind.TEXT, fault=f"Column {column.name!r} holds complex values. Give plain numbers.")
    if column.dtype.kind == "O":
        return _text(column, has_event, is_vouched_for=is_vouched_for)
    return _numbers(column, has_event, is_vouched_for=is_vouched_for)


def read_columns(
    frame: pd.DataFrame, has_event: Flags, categorical: Collection[str], vouched_for: Collection[str]
) -> dict[str, Reading]:
    readings = dict.fromkeys(frame.columns.tolist(), Reading(Kind.NUMBER))
    for name in {*countable(frame), *categorical}.intersection(readings):
        readings[name] = _reading(
            frame[name], has_event, is_categorical=name in categorical, is_vouched_for=name in vouched_for
        )
    return readings


def as_read(frame: pd.DataFrame, readings: dict[str, Reading]) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """The table with amounts as numbers and each level in one spelling, and by column what was changed."""
    changed, notes = {}, {}
    for name in frame.columns[columns_of_kind(frame, "Om")].intersection(list(readings)):
        kind, notation = readings[name].kind, readings[name].notation
        if kind.is_amount:
            changed[name] = cells.as_numbers(frame[name], notation.unit)
            notes[name] = ["read as seconds"] if kind == Kind.DURATION else []
            if notation.unit and kind == Kind.NUMBER:
                notes[name].append(f"read without {notation.unit!r}")
            if limits := cells.count_limits(frame[name]):
                notes[name].append(f"{limits} values beyond a limit were read as the limit")
        elif synonyms := readings[name].synonyms:
            changed[name] = with_synonyms(frame[name], synonyms)
            notes[name] = ["initials were read as the whole label"]
    return with_columns(frame, changed), notes
