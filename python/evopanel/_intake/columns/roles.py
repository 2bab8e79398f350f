"""Gives each column of a study's table one role."""

from collections.abc import Collection, Mapping
from enum import StrEnum

import pandas as pd

from evopanel._data.feature_groups import match_columns
from evopanel._data.variables import refuse_dates
from evopanel._intake.columns.kinds import Kind, Reading
from evopanel._intake.request import Request
from evopanel._utils.arguments import ColumnKeys, as_list


class Role(StrEnum):
    OUTCOME = "outcome"
    TIME = "time"
    SUBJECT = "subject"
    SITE = "site"
    ADJUST = "adjust"
    ALWAYS = "always"
    FOLLOW_UP = "follow_up"
    DESCRIBE = "describe"
    CANDIDATE = "candidate"
    LEFT_OUT = "left out"


_UNUSABLE = {
    Kind.DATE: "a date or time",
    Kind.ID: "an id or row number",
    Kind.TEXT: "an id, a date or free text",
    Kind.FORM_STATUS: "the status of a REDCap form",
}


def named_roles(columns: pd.Index, given: Mapping[Role, ColumnKeys]) -> dict[str, Role]:
    """The role of each column that an argument names. Only `describe` can be a second role."""
    roles: dict[str, Role] = {}
    for role, keys in given.items():
        for name in match_columns(columns, keys, role):
            if roles.setdefault(name, role) != role and role != Role.DESCRIBE:
                raise ValueError(f"Column {name!r} is given as both {roles[name]} and {role}.")
    return roles


def set_aside(
    columns: pd.Index, named: Mapping[str, Role], request: Request, averaged: Collection[str]
) -> dict[str, str]:
    """The columns that the arguments leave out, each with the reason."""
    excluded = match_columns(columns, request.exclude, "exclude")
    for name in as_list(request.exclude):
        if named.get(name) in (Role.ADJUST, Role.ALWAYS, Role.OUTCOME, Role.TIME, Role.SITE):
            raise ValueError(f"Column {name!r} is given as both {named[name]} and exclude.")
    reasons = {}
    if request.features is not None:
        wanted = set(match_columns(columns, request.features, "features")) | set(request.ratios or ())
        reasons = {name: "not among features" for name in columns.tolist() if name not in wanted}
    reasons |= dict.fromkeys(excluded, "excluded") | dict.fromkeys(averaged, "averaged with the other side")
    return {name: reason for name, reason in reasons.items() if name not in named}


def unusable(
    frame: pd.DataFrame,
    readings: Mapping[str, Reading],
    named: Mapping[str, Role],
    vouched_for: Collection[str],
) -> dict[str, str]:
    """Of the columns in `readings`, those whose kind makes them no candidates, each with the reason."""
    reasons = {}
    for name, reading in readings.items():
        if reading.fault:
            raise ValueError(reading.fault)
        if reading.kind in _UNUSABLE and name not in vouched_for:
            reasons[name] = _UNUSABLE[reading.kind]
        elif reading.kind == Kind.DATE and named.get(name) not in (Role.DESCRIBE, Role.FOLLOW_UP):
            refuse_dates(frame[name])
    return reasons
