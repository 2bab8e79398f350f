"""The roles that the names of a table's columns suggest. They are only ever shown."""

import re
from typing import Any

import numpy as np
import pandas as pd

from evopanel._data.variables import level_key, level_numbers, levels_of
from evopanel._intake.checks.repeats import repeating_id
from evopanel._intake.columns import names
from evopanel._intake.columns.kinds import Kind, countable, read_columns
from evopanel._utils.arguments import as_list
from evopanel._utils.frames import find_columns

_OUTCOME_NAMES = [
    re.compile(rf"(^| )({words})( |$)")
    for words in (
        "diagnosis|diagnose|dx|outcome|disease",
        "group|grouping|class|status|label|target|case|dem|event",
    )
]
_CONTROL = re.compile(
    r"(.*[ _-])?(controls?|ctrl|ctl|cn|hc|nc|nl|h|healthy|normal|no|false|negative|stable|0)|(non|not ).*"
)
_TIME = re.compile(
    r"(f ?u ?|follow ?up |surv\w* |event |os |obs\w* )?(time|days|months|years)( (to|of) .*)?"
    r"|follow ?up( \w+)?"
)
_CENSORED = re.compile(r"censored|alive")
_CONVERSION = re.compile(r"ad|dementia|demented|conver.*")
_VISIT_TIME = re.compile(r"(visit |exam )?(age|date|time|days?|months?|years?)|examdate|visitdate")
MOST_LABELS = 8


def _likely_outcome(frame: pd.DataFrame, whole: list[str]) -> str | None:
    grouping = [
        name
        for name in whole
        if not names.named_like_nuisance(name) and 2 <= frame[name].nunique() <= MOST_LABELS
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
    statuses = [name for name in grouping if "censored" in map(level_key, levels_of(frame[name]))]
    return next(iter([*statuses, *named, *labelled[::-1], *hinted, *grouping[::-1]]), None)


def named_like_times(frame: pd.DataFrame) -> list[str]:
    return [str(name) for name in frame.select_dtypes("number") if _TIME.fullmatch(names.words(str(name)))]


def _follow_up(frame: pd.DataFrame, outcome: str, given: dict[str, Any]) -> dict[str, Any]:
    """A time and the meaning of each status, if the outcome looks like the end of a follow-up."""
    counts = frame[outcome].dropna().map(level_key).value_counts()
    labels = list(levels_of(frame[outcome]))
    # Codes count up from the censored, whether from 0 or from 1.
    are_codes = all(label.isdecimal() for label in labels)
    if not are_codes:
        labels.sort(key=lambda label: -counts[level_key(label)])
    times = named_like_times(frame)
    time = given["time"] or next((name for name in times if name != outcome), None)
    censored = [label for label in labels if _CENSORED.fullmatch(level_key(label))]
    is_status = bool({"status", "event"} & set(names.words(outcome).split()))
    if not time or not (censored or is_status or given["time"]):
        return {}
    censored = (
        as_list(given["control"])
        or censored
        or [one for one in labels if are_codes or _CONTROL.fullmatch(level_key(one))][:1]
    )
    events = [label for label in labels if label not in censored]
    case = (
        as_list(given["case"])
        or ([one for one in events if _CONVERSION.fullmatch(level_key(one))] or events)[:1]
    )
    competing = [label for label in events if label not in case]
    return {"case": case, "control": censored, "time": time, "competing": competing} if censored else {}


def _in_use(roles: dict[str, Any]) -> set[str]:
    return {name for value in roles.values() for name in as_list(value) if isinstance(name, str)}


def guessed_roles(frame: pd.DataFrame, given: dict[str, Any]) -> dict[str, Any]:
    """For the roles that were not `given`."""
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
        } | _follow_up(frame, outcome, given)
    guessed["adjust"] = [
        name
        for name in frame
        if name != outcome and names.named_like_nuisance(str(name)) and frame[name].isna().mean() < 0.2
    ]
    guessed["site"] = next(
        (
            name
            for name in whole
            if name != outcome
            and names.named_like_site(name)
            and 2 <= frame[name].nunique() <= len(frame) / 10
        ),
        None,
    )
    guessed["adjust"] = [name for name in guessed["adjust"] if name != guessed["site"]]
    filled = [name for name in whole if names.named_like_person(name) and frame[name].notna().all()]
    readings = read_columns(frame[filled], np.zeros(len(frame), bool), (), ())
    ids = [name for name in filled if readings[name].kind == Kind.ID]
    if outcome:
        is_control = np.isfinite(level_numbers(frame[outcome], as_list(guessed["control"]))[0])
        spare = frame[
            [
                name
                for name in whole
                if name
                not in (outcome, given["time"], guessed.get("time"), guessed["site"], *guessed["adjust"])
            ]
        ]
        repeating = repeating_id(spare, is_control, read_columns(spare, is_control, (), ()))
        ids += [str(repeating.name)] if repeating is not None and repeating.name in frame else []
    guessed["subject"] = min(ids, key=lambda name: frame[name].nunique(), default=None)
    guessed = {name: value for name, value in guessed.items() if value and not given[name]}
    in_use = _in_use(given | guessed)
    if later := [
        name for name in frame.columns if names.named_like_no_predictor(name) and name not in in_use
    ]:
        guessed["exclude"] = [*as_list(given["exclude"]), *later]
    return guessed


def guessed_conversions(frame: pd.DataFrame, roles: dict[str, Any]) -> dict[str, Any]:
    """The arguments of `conversions`, if the rows are dated visits and the diagnosis comes at some time."""
    subject, outcome = roles["subject"], roles["outcome"]
    if roles["time"] or subject not in frame or outcome not in frame or frame[subject].is_unique:
        return {}
    people = frame.groupby(subject)

    def changes(name: str) -> bool:
        return bool((people[name].nunique() > 1).any())

    others = frame.columns.drop([subject, outcome]).tolist()
    times = [name for name in others if _VISIT_TIME.fullmatch(names.words(name)) and changes(name)]
    if not times:
        return {}
    guessed = {"subject": subject, "time": times[0], "diagnosis": outcome}
    # Most studies of conversion start from mild impairment.
    is_mild = "MCI" in levels_of(frame[outcome]) and "MCI" not in as_list(roles["case"])
    guessed |= {"start": "MCI" if is_mild else roles["control"], "to": roles["case"]}
    if changes(outcome):
        return guessed
    ends = [name for name in others if names.named_like_no_predictor(name) and frame[name].nunique() > 2]
    return next((guessed | {"end": name} for name in ends if not changes(name)), {})
