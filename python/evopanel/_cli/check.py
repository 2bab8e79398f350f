"""`evopanel check`: what a study would make of a table, without the slow imports of the analyses."""

import textwrap
from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

import pandas as pd

from evopanel._cli.amendments import Amendment, amendments, remaining_codes
from evopanel._cli.guesses import (
    MOST_LABELS,
    guessed_conversions,
    guessed_roles,
    named_like_times,
)
from evopanel._cli.run import left_out_lines
from evopanel._cli.shell import command_lines
from evopanel._data.variables import levels_of
from evopanel._intake.checks.refusals import Giveaway
from evopanel._intake.columns.roles import Role
from evopanel._intake.doubts import doubts
from evopanel._intake.draft import take_in
from evopanel._intake.intake import Intake
from evopanel._intake.request import Request
from evopanel._io.contents import Expected
from evopanel._io.reader import Reader, Table
from evopanel._io.transposed import ON_ITS_SIDE, looks_turned, turned
from evopanel._utils.arguments import as_list, listing

_NEEDED = ("outcome", "case", "control")
_COLUMNS_SHOWN = 250


def _column_lines(frame: pd.DataFrame) -> Iterator[str]:
    shown = frame.iloc[:, :_COLUMNS_SHOWN]
    width = max(map(len, shown.columns), default=0)
    for name, column in shown.items():
        if column.isna().all():
            content = "empty"
        elif (count := column.nunique()) <= MOST_LABELS:
            content = listing(levels_of(column))
        else:
            content = (
                f"{column.min():.6g} to {column.max():.6g}"
                if column.dtype.kind in "iuf"
                else f"{count} texts"
            )
        gaps = int(column.isna().sum())
        yield f"  {name:<{width}}  {textwrap.shorten(content, 70)}" + (
            f"; {gaps} gaps" if 0 < gaps < len(column) else ""
        )
    if frame.shape[1] > _COLUMNS_SHOWN:
        yield f"  and {frame.shape[1] - _COLUMNS_SHOWN} more columns"


def _study_lines(intake: Intake) -> Iterator[str]:
    labels, columns = intake.labels, intake.columns
    named = {"cases": f" ({labels.case_name})", "controls": f" ({labels.control_name})"}
    named["competing"] = f" ({' or '.join(labels.competing)})"
    yield "\nRows"
    for use, (rows, people) in intake.rows.iterrows():
        visits = f", of {people} people" if pd.notna(people) and people != rows else ""
        yield f"  {rows:>7,}  {use}{named.get(str(use), '')}{visits}"
    yield "\nColumns"
    used = columns[columns["role"] != Role.LEFT_OUT]
    for role, own in used.groupby("role", sort=False):
        yield f"  {str(role).capitalize()} ({len(own)}): {listing(own.index, 12)}"
    if levels := intake.cohort.features.schema.levels | intake.cohort.nuisances.schema.levels:
        yield f"  Read as categories: {listing(levels, 12)}"
    yield from (f"  {line}" for line in left_out_lines(columns))
    yield from (f"  {name!r}: {note}" for name, note in used["note"][used["note"] != ""][:12].items())
    found = doubts(intake)
    yield "\nDoubts" if found else "\nNo doubts."
    yield from (f"  {doubt}" for doubt in found)


def _suggestion_lines(
    table: Table, data: list[Any], roles: dict[str, Any], reading: dict[str, Any]
) -> Iterator[str]:
    if looks_turned(table.frame):
        yield f"The table {ON_ITS_SIDE}. It is turned once the outcome is named."
        table = replace(table, frame=turned(table.frame))
    yield "\nColumns"
    yield from _column_lines(table.frame)
    guessed = guessed_roles(table.frame, roles)
    roles = roles | guessed
    if visits := guessed_conversions(table.frame, roles):
        yield from _conversion_lines(data, visits | reading)
    roles, remarks = _tried(table, roles)
    if "exclude" in guessed:
        yield "\nSome columns are excluded, since their names suggest later events or bookkeeping."
    if "time" in guessed:
        yield "\nIt looks like follow-up: --case is the event, and --control the censored."
    elif not roles["time"] and (times := named_like_times(table.frame)):
        yield f"\nIf {times[0]!r} is the length of follow-up, give it as --time."
    yield "\nThis is a guess from the names and values. Check which label is the cases, then run:"
    yield from (f"  {line}" for line in command_lines("run", data, roles | reading, "out"))
    yield from (f"\n{remark}" for remark in remarks)


def _conversion_lines(data: list[Any], arguments: dict[str, Any]) -> Iterator[str]:
    yield "\nThese look like visits before and after a diagnosis. To predict who will get it, first run:"
    yield from (f"  {line}" for line in command_lines("conversions", data, arguments, "people.csv"))
    yield "  evopanel check people.csv"
    yield "\nThe command below asks another question. It pools all visits, even those after a diagnosis."


def _tried(table: Table, roles: dict[str, Any], *, amends: bool = True) -> tuple[dict[str, Any], list[str]]:
    """The roles as the table's values amend them, and what a study would say of them."""
    if roles["outcome"] not in table.frame:
        return roles, []
    try:
        intake = take_in(table, _request(roles))
    except ValueError as error:
        if not isinstance(error, Giveaway) or set(error.columns) <= set(as_list(roles["exclude"])):
            return roles, [f"As it stands, that would stop: {error}"]
        remark = f"It excludes {listing(error.columns)}, which would give the outcome away."
        changes = [Amendment("exclude", list(error.columns), remark)]
    else:
        if not (changes := amendments(intake) if amends else []):
            hints = filter(None, [*remaining_codes(intake), intake.labels.hint_on_unit])
            return roles, [*hints, *(f"A doubt: {doubt}" for doubt in doubts(intake))]
        amends = False
    for change in changes:
        roles = change.applied(roles)
    roles, remarks = _tried(table, roles, amends=amends)
    return roles, [*(change.remark for change in changes), *remarks]


def _request(roles: dict[str, Any]) -> Request:
    return Request(**{name: value for name, value in roles.items() if value is not None or name in _NEEDED})


def check_lines(arguments: dict[str, Any]) -> Iterator[str]:
    """What was read comes first, so that it shows even if the study then stops."""
    data = arguments["data"]
    reading, roles = (
        {field.name: arguments[field.name] for field in fields(kind)} for kind in (Reader, Request)
    )
    complete = all(roles[name] is not None for name in _NEEDED)
    expected = _request(roles).expected if roles["outcome"] else Expected(subject=roles["subject"] or None)
    table = Reader(**reading).read(data, expected)
    yield from (f"Read {source.path.name}: {source.form}" for source in table.sources)
    if complete:
        yield from _study_lines(take_in(table, _request(roles)))
    else:
        yield from _suggestion_lines(table, data, roles, reading)
