"""From a table of visits, with a diagnosis at each, to one row for each person."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from evopanel._data.labels import Labels
from evopanel._data.people import subject_ids
from evopanel._data.variables import Schema, is_date, level_numbers, levels_of
from evopanel._help import explained
from evopanel._intake.columns.cells import without_gaps
from evopanel._io.contents import Expected
from evopanel._io.missing import MissingCodes
from evopanel._io.reader import Reader
from evopanel._utils.arguments import Flags, Floats, Integers, as_list, listing
from evopanel._utils.frames import find_columns
from evopanel._utils.privacy import row_names

TIME, STATUS = "time", "status"
CONVERTED, CENSORED, COMPETING = "converted", "censored", "competing"
NEVER_SEEN_AGAIN = "never seen again"
_NEVER = np.iinfo(np.intp).max
_ROUNDING = 1e-4
_YEAR = pd.Timedelta(days=365.25)
_ORIGIN = pd.Timestamp("2000-01-01", tz="UTC")
# A named month and a full year leave one reading, as in SAS's 01FEB2024.
_WITH_MONTH_NAME = re.compile(r"(\d\d?[-/. ]*[A-Za-z]{3,9}[-/., ]*|[A-Za-z]{3,9}\.? \d\d?,? )\d{4}")


def _read_times(column: pd.Series, argument: str) -> tuple[Floats, bool]:
    """The times, and whether they were dates. Numbers stay as they are, and dates become years."""
    times: Floats
    are_dates = is_date(column)
    if not are_dates:
        times = Schema((str(column.name),), {}).encode(column.to_frame())[:, 0]
        if are_dates := bool(((times > 1900_00_00) & (times < 2100_00_00)).all()):
            column = pd.Series(times.astype(int).astype(str), column.index, name=column.name)
    if are_dates:
        names_months = all(_WITH_MONTH_NAME.fullmatch(str(cell)) for cell in column.dropna())
        try:
            dates = pd.to_datetime(column, format="mixed" if names_months else "ISO8601", utc=True)
        except ValueError, TypeError:
            raise ValueError(
                f"{argument}: write the dates in {column.name!r} as 2024-02-01, since 01/02/2024 can be "
                "read in two ways. Or give a number, such as the months since baseline."
            ) from None
        times = np.asarray((dates - _ORIGIN) / _YEAR, float)
    if np.isnan(times).any():
        raise ValueError(
            f"{argument}: {column.name!r} is missing in {row_names(column.index, np.isnan(times))}."
        )
    return times, are_dates


def _first(rows: Flags, people: Integers) -> Integers:
    """For each person, the place of their first such row, or `_NEVER`."""
    first = np.full(people.max() + 1, _NEVER)
    np.minimum.at(first, people[rows], np.flatnonzero(rows))
    return first


def _longest_wait(people: Integers, times: Floats, is_visit: Flags) -> float:
    """Twice the usual time between two visits."""
    waits = np.diff(times[is_visit])[np.diff(people[is_visit]) == 0]
    return 2 * float(np.median(waits[waits > 0])) if waits.any() else np.inf


def _follow(
    people: Integers, times: Floats, is_start: Flags, is_to: Flags, is_competing: Flags
) -> pd.DataFrame:
    """Each person's baseline row, time and status, and any reason to leave them out. Visits are in order."""
    place = np.arange(len(people))
    baseline, converted = _first(is_start, people), _first(is_to, people)
    competed = _first(is_competing & (place > baseline[people]), people)
    last = np.bincount(people).cumsum() - 1
    last_seen = np.full(len(last), -1)
    np.maximum.at(last_seen, people[~is_competing], place[~is_competing])
    # Long after the last visit, nobody knows whether a person converted before dying.
    is_unwatched = (competed != _NEVER) & (last_seen < competed)
    is_unwatched &= times[np.minimum(competed, last)] - times[last_seen] > _longest_wait(
        people, times, ~is_competing
    )
    competed[is_unwatched], last[is_unwatched] = _NEVER, last_seen[is_unwatched]
    end = np.minimum.reduce([converted, competed, last])
    # A conversion that is recorded on the day of death came first.
    is_converted = (converted != _NEVER) & (times[np.minimum(converted, last)] <= times[end])
    lengths = (times[end] - times[np.minimum(baseline, last)]).round(10)
    reasons = {
        "already converted at baseline": converted < baseline,
        "never had a start diagnosis": baseline == _NEVER,
        NEVER_SEEN_AGAIN: lengths <= 0,
        "reverted after converting": is_converted & ~is_to[last_seen],
    }
    return pd.DataFrame(
        {
            "row": baseline,
            TIME: lengths,
            STATUS: np.select([is_converted, competed != _NEVER], [CONVERTED, COMPETING], CENSORED),
            "is_unwatched": is_unwatched & ~is_converted,
            "reason": np.select(list(reasons.values()), list(reasons), ""),
        }
    )


def _stop_for_unknown_status(diagnoses: pd.Series, is_unknown: Flags) -> None:
    if not is_unknown.any():
        return
    found = listing(levels_of(diagnoses[is_unknown]))
    remedy = "Give each" if found else "Fill it in, with a diagnosis given"
    raise ValueError(
        f"{diagnoses.name!r} has an unknown status in {row_names(diagnoses.index, is_unknown)}: "
        f"{found or 'it is empty'}. {remedy} as to (the event), start (censored) or competing. To leave "
        "these people out would bias every risk, since they were at risk for a while."
    )


def _until_the_end(
    people: Integers, times: Floats, ends: pd.Series, statuses: Any, *, are_dates: bool
) -> pd.DataFrame:
    """As `_follow`, where every row has the person's final status and its time."""
    end_times, ends_are_dates = _read_times(ends, "end")
    if ends_are_dates != are_dates:
        raise ValueError(f"Of time and end ({ends.name!r}), one holds dates and the other does not.")
    first = _first(np.ones(len(people), bool), people)
    if (differs := (end_times != end_times[first][people]) | (statuses != statuses[first][people])).any():
        raise ValueError(
            f"With end, a person's diagnosis and {ends.name!r} must be the same on all their rows, but they "
            f"change in {row_names(ends.index, differs)}."
        )
    lengths, statuses = (end_times - times)[first].round(10), statuses[first]
    # Two columns that were rounded differently can put a last contact a moment after the only visit.
    is_unfollowed = lengths <= _ROUNDING * max(np.median(lengths), 0)
    reasons = {
        "already converted at baseline": is_unfollowed & (statuses == CONVERTED),
        NEVER_SEEN_AGAIN: is_unfollowed,
    }
    reason = np.select(list(reasons.values()), list(reasons), "")
    return pd.DataFrame(
        {"row": first, TIME: lengths, STATUS: statuses, "is_unwatched": False, "reason": reason}
    )


@explained
def conversions(
    table: Any,
    subject: str,
    time: str,
    diagnosis: str,
    start: Any,
    to: Any,
    competing: Any = None,
    *,
    end: str | None = None,
    missing: Any = None,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> pd.DataFrame:
    """Turn visits into one row for each person: their baseline values, and when they converted if they did.

    A person's baseline is their first visit with a `start` diagnosis. Visits without a diagnosis are ignored.

    Parameters
    ----------
    table : DataFrame, path, or a list of them
        A row for each visit.
    subject, time, diagnosis : str
        The columns with the person, the time of the visit and its diagnosis. Dates give times in years.
    start, to : label or list of labels
        The diagnoses from which, and to which, people convert.
    competing : label or list of labels, optional
        Diagnoses, such as "Dead", after which nobody can convert. If one comes over twice the usual time
        between visits after the last visit, the person is censored at that visit.
    end : str, optional
        For a table whose `diagnosis` is each person's final one, on all their rows: the column with the time
        of that diagnosis or else of the last contact, on the scale of `time`. The first visit is baseline,
        and every diagnosis must be one of `start`, `to` and `competing`.
    missing, sheet, encoding, decimal

    Returns
    -------
    DataFrame
        The baseline rows, with the `time` since baseline and a `status`: "converted", "censored" or
        "competing". ``attrs["left_out"]`` counts the other people by reason, and
        ``attrs["other_diagnoses"]`` lists the labels that were given no role and count as not converted.

    Examples
    --------
    >>> import pandas as pd
    >>> import evopanel as ep
    >>> diagnoses = ["MCI", "AD", "MCI", "MCI"]
    >>> visits = pd.DataFrame({"id": [1, 1, 2, 2], "month": [0, 12, 0, 24], "dx": diagnoses})
    >>> ep.conversions(visits, "id", "month", "dx", start="MCI", to="AD")
       id  month  time     status
    0   1      0  12.0  converted
    1   2      0  24.0   censored
    """
    codes = MissingCodes.of(missing)
    frame = (
        Reader(sheet, encoding, decimal)
        .read(table, Expected((time, diagnosis, *as_list(end), *codes.by_column), subject, codes))
        .frame
    )
    for argument, name in {"subject": subject, "time": time, "diagnosis": diagnosis}.items():
        find_columns(frame.columns, [name], argument)
    find_columns(frame.columns, end, "end")
    find_columns(frame.columns, codes.by_column, "missing")
    codes.check_form(frame.columns)
    if taken := [name for name in (TIME, STATUS) if name in frame and name not in (time, diagnosis, end)]:
        raise ValueError(f"The table has a column {listing(taken)}, as the result will. Rename it.")
    frame, _ = without_gaps(frame, codes, spared=[subject])
    everyone = subject_ids(frame[subject]).nunique()
    if end is not None:
        _stop_for_unknown_status(frame[diagnosis], (frame[diagnosis].isna() & frame[end].notna()).to_numpy())
    frame = frame[frame[diagnosis].notna()]
    times, are_dates = _read_times(frame[time], "time")
    ids = pd.factorize(subject_ids(frame[subject]))[0]
    order = np.lexsort((times, ids))
    frame, times, people = frame.iloc[order], times[order], ids[order]

    given = {"start": start, "to": to, "competing": competing}
    is_start, is_to, is_competing = (
        np.isfinite(level_numbers(frame[diagnosis], Labels.known(frame[diagnosis], labels, argument))[0])
        if argument != "competing" or as_list(labels)
        else np.zeros(len(frame), bool)
        for argument, labels in given.items()
    )
    if (is_start & is_to).any() or (is_competing & (is_start | is_to)).any():
        raise ValueError("A diagnosis is given as more than one of start, to and competing.")
    same_visit = (np.diff(people) == 0) & (np.diff(times) == 0) & ~is_competing[1:] & ~is_competing[:-1]
    if (clash := np.r_[False, same_visit & (is_to[1:] != is_to[:-1])]).any():
        raise ValueError(f"A person has two diagnoses at one time, in {row_names(frame.index, clash)}.")

    if end is None:
        followed = _follow(people, times, is_start, is_to, is_competing)
    else:
        statuses = np.select([is_to, is_competing, is_start], [CONVERTED, COMPETING, CENSORED], "")
        _stop_for_unknown_status(frame[diagnosis], statuses == "")
        followed = _until_the_end(people, times, frame[end], statuses, are_dates=are_dates)
    kept = followed[followed["reason"] == ""]
    if end is None and is_to.any() and not (frame[diagnosis].groupby(people).nunique() > 1).any():
        raise ValueError(
            f"Nobody's {diagnosis!r} ever changes, so nobody converts. If it is each person's final "
            "diagnosis, give the column with its time, such as the age at diagnosis, as end (--end)."
        )
    result: pd.DataFrame = frame.iloc[kept["row"].to_numpy()].reset_index(drop=True)
    if end or len(as_list(start)) == 1:
        result = result.drop(columns=[diagnosis, *as_list(end)])
    result = result.rename(columns={STATUS: "start"})
    result[TIME], result[STATUS] = kept[TIME].to_numpy(), kept[STATUS].to_numpy()
    reasons = [*followed["reason"], *["never diagnosed"] * (everyone - len(followed))]
    result.attrs["left_out"] = dict(Counter(filter(None, reasons)).most_common())
    result.attrs["censored_before_competing"] = int(kept["is_unwatched"].sum())
    others = levels_of(frame[diagnosis][~(is_start | is_to | is_competing)])
    result.attrs["other_diagnoses"] = list(others)
    return result
