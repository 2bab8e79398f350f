"""Gives each column of a study's table one role."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from evopanel._data.feature_groups import match_columns
from evopanel._data.variables import is_category, is_date, levels_of, not_numeric, too_many_levels
from evopanel._intake.heuristics import countable, is_date_number, is_form_status, is_id, with_numbers
from evopanel._utils.arguments import ColumnKeys, Flags, as_list, listing

CANDIDATE, LEFT_OUT = "candidate", "left out"
_NUMBER_WITH_MARKS = r"\s*[(~$€£]?[-+]?\d[\d ']*(?:[.,]\d+)*\s*(?:[-%)*€]|[a-zA-Zµμ/]{1,7})?\s*"


def named_roles(frame: pd.DataFrame, given: Mapping[str, ColumnKeys]) -> dict[str, str]:
    """The role of each column that an argument names. Only `describe` can be a second role."""
    roles: dict[str, str] = {}
    for role, keys in given.items():
        for name in match_columns(frame.columns, keys, role):
            if roles.setdefault(name, role) != role and role != "describe":
                raise ValueError(f"Column {name!r} is given as both {roles[name]} and {role}.")
    return roles


def _unusable(
    frame: pd.DataFrame, is_case: Flags, categorical: list[str], settled: set[str]
) -> dict[str, str]:
    """The columns that cannot be candidates, each with the reason."""
    frame, reasons = with_numbers(frame), {}
    for name in set(countable(frame)).difference(settled, categorical):
        if is_date_number(frame[name]):
            reasons[name] = "a date or time"
        elif is_form_status(frame[name]):
            reasons[name] = "the status of a REDCap form"
        elif is_id(frame[name], is_case):
            reasons[name] = "an id or row number"
    for name in (name for name in not_numeric(frame) if name not in settled):
        column = frame[name]
        if is_date(column) and name not in categorical:
            reasons[name] = "a date or time"
        elif name not in reasons and is_category(column):
            levels = levels_of(column)
            if (
                len(levels) > 10
                and pd.Series(levels).str.fullmatch(_NUMBER_WITH_MARKS).mean() > 0.9
                and name not in categorical
            ):
                raise ValueError(
                    f"Column {name!r} holds {listing(levels, 3)}, which are not plain numbers. Write them "
                    "with a decimal point and no units or other marks, or name the column in exclude or "
                    "categorical."
                )
            if too_many_levels(len(levels), len(frame)):
                reasons[name] = "an id, a date or free text"
    return reasons


def column_roles(
    frame: pd.DataFrame,
    is_case: Flags,
    named: dict[str, str],
    features: ColumnKeys,
    exclude: ColumnKeys,
    categorical: list[str],
    averaged: list[str],
) -> pd.DataFrame:
    """Each column's `role`, and a `note` on why it is left out."""
    excluded = match_columns(frame.columns, exclude, "exclude")
    if clash := [name for name in as_list(exclude) if named.get(name) in ("adjust", "always", "outcome")]:
        raise ValueError(f"Column {clash[0]!r} is given as both {named[clash[0]]} and exclude.")
    names = frame.columns.tolist()
    wanted = set(names if features is None else match_columns(frame.columns, features, "features"))
    reasons = {name: "not among features" for name in names if name not in wanted}
    reasons |= dict.fromkeys(excluded, "excluded") | dict.fromkeys(averaged, "averaged with the other side")
    settled = {*named, *reasons, *map(str, as_list(features))}
    reasons |= _unusable(frame, is_case, categorical, settled)
    roles = [named.get(name, LEFT_OUT if name in reasons else CANDIDATE) for name in names]
    notes = ["" if name in named else reasons.get(name, "") for name in names]
    return pd.DataFrame(
        {"role": roles, "note": notes, "missing": np.asarray(frame.isna().sum())}, frame.columns
    ).rename_axis("column")
