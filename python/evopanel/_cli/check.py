"""`evopanel check`: what a study would make of a table, without the slow imports of the analyses."""

import re
import shlex
import textwrap
from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from evopanel._cli.run import left_out_lines
from evopanel._data.variables import level_key, level_numbers, levels_of
from evopanel._intake.checks.repeats import repeating_id
from evopanel._intake.columns import names
from evopanel._intake.columns.kinds import Kind, countable, read_columns
from evopanel._intake.columns.roles import Role
from evopanel._intake.doubts import doubts
from evopanel._intake.draft import take_in
from evopanel._intake.intake import Intake
from evopanel._intake.request import Request
from evopanel._io.contents import Expected
from evopanel._io.reader import Reader, Table
from evopanel._io.transposed import ON_ITS_SIDE, looks_turned, turned
from evopanel._utils.arguments import as_list, listing
from evopanel._utils.frames import find_columns

_OUTCOME_NAMES = [
    re.compile(rf"(^| )({words})( |$)")
    for words in (
        "diagnosis|diagnose|dx|outcome|disease",
        "group|grouping|class|status|label|target|case|dem",
    )
]
_CONTROL = re.compile(
    r"(.*[ _-])?(controls?|ctrl|ctl|cn|hc|nc|nl|h|healthy|normal|no|false|negative|stable|0)|(non|not ).*"
)
_NEEDED = ("outcome", "case", "control")
_MOST_LABELS = 8
_COLUMNS_SHOWN = 250


def _column_lines(frame: pd.DataFrame) -> Iterator[str]:
    shown = frame.iloc[:, :_COLUMNS_SHOWN]
    width = max(map(len, shown.columns), default=0)
    for name, column in shown.items():
        if column.isna().all():
            content = "empty"
        elif (count := column.nunique()) <= _MOST_LABELS:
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


def _likely_outcome(frame: pd.DataFrame, whole: list[str]) -> str | None:
    grouping = [
        name
        for name in whole
        if not names.named_like_nuisance(name) and 2 <= frame[name].nunique() <= _MOST_LABELS
    ]
    named, hinted = (
        [name for pattern in _OUTCOME_NAMES for name in grouping if find(pattern, names.words(name))]
        for find in (re.fullmatch, re.search)
    )
    labelled = [
        name
        for name in grouping
        if {"control", "healthy", "normal"} & set(map(level_key, levels_of(frame[name])))
    ]
    return next(iter([*named, *labelled[::-1], *hinted, *grouping[::-1]]), None)


def _guessed_roles(frame: pd.DataFrame, given: dict[str, Any]) -> dict[str, Any]:
    """What the names suggest, for the roles that were not given. They are only ever shown."""
    whole = countable(frame)
    outcome = given["outcome"] or _likely_outcome(frame, whole)
    guessed: dict[str, Any] = {"outcome": "COLUMN", "case": "LABEL", "control": "LABEL"}
    if outcome:
        [outcome] = find_columns(frame.columns, outcome, "outcome")
        keys = frame[outcome].dropna().astype(str).map(level_key)
        labels = sorted(levels_of(frame[outcome]), key=lambda label: -np.sum(keys == level_key(label)))
        labels = [label for label in labels if label not in as_list(given["case"])]
        control = (
            given["control"]
            or [label for label in labels if _CONTROL.fullmatch(level_key(label))][:1]
            or labels[:1]
        )
        others = [label for label in labels if label not in as_list(control)]
        guessed = {
            "outcome": outcome,
            "case": (["AD"] if "AD" in others else others[:1]) or "LABEL",
            "control": control,
        }
    guessed["adjust"] = [
        name
        for name in frame
        if name != outcome and names.named_like_nuisance(str(name)) and frame[name].isna().mean() < 0.2
    ]
    filled = [name for name in whole if names.named_like_person(name) and frame[name].notna().all()]
    readings = read_columns(frame[filled], np.zeros(len(frame), bool), (), ())
    ids = [name for name in filled if readings[name].kind == Kind.ID]
    if outcome:
        is_control = np.isfinite(level_numbers(frame[outcome], as_list(guessed["control"]))[0])
        spare = frame[[name for name in whole if name not in (outcome, *guessed["adjust"])]]
        repeating = repeating_id(spare, is_control, read_columns(spare, is_control, (), ()))
        ids += [str(repeating.name)] if repeating is not None and repeating.name in frame else []
    guessed["subject"] = min(ids, key=lambda name: frame[name].nunique(), default=None)
    guessed = {name: value for name, value in guessed.items() if value and not given[name]}
    in_use = {
        name for value in (given | guessed).values() for name in as_list(value) if isinstance(name, str)
    }
    if later := [
        name for name in frame.columns if names.named_like_no_predictor(name) and name not in in_use
    ]:
        guessed["exclude"] = [*as_list(given["exclude"]), *later]
    return guessed


def _command(data: list[Any], arguments: dict[str, Any]) -> str:
    parts = ["evopanel", "run", *map(str, data)]
    for name, value in arguments.items():
        if value is True:
            parts.append(f"--{name.replace('_', '-')}")
        elif value is not None and value is not False:
            pairs = [
                f"{column}={code}" if column else str(code)
                for item in ([value] if isinstance(value, dict) else as_list(value))
                for column, codes in (item.items() if isinstance(item, dict) else [("", item)])
                for code in as_list(codes) or [""]
            ]
            listed = name not in ("outcome", "subject", "sheet", "encoding", "decimal")
            parts += [
                f"--{name.replace('_', '-')}",
                ",".join(f'"{one}"' if listed and "," in one else one for one in pairs),
            ]
    return shlex.join([*parts, "-o", "out"])


def _study_lines(intake: Intake) -> Iterator[str]:
    labels, columns = intake.labels, intake.columns
    named = {"cases": f" ({labels.case_name})", "controls": f" ({labels.control_name})"}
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
    guessed = _guessed_roles(table.frame, roles)
    roles = roles | guessed
    if "exclude" in guessed:
        yield "\nSome columns are excluded, since their names suggest later events or bookkeeping."
    yield "\nThis is a guess from the names. Check which label is the cases, then run:"
    yield f"  {_command(data, roles | reading)}"
    try:
        if roles["outcome"] in table.frame:
            found = doubts(take_in(table, _request(roles)))
            yield from (f"\nA doubt: {doubt}" for doubt in found)
    except ValueError as error:
        yield f"\nAs it stands, that would stop: {error}"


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
