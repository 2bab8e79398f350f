"""The reasons for which a study refuses to run, each with its remedy."""

from collections.abc import Collection

import pandas as pd

from evopanel._data.cohort import Cohort
from evopanel._data.outcome import Labels
from evopanel._data.people import CASE, CONTROL, People
from evopanel._data.variables import Variables
from evopanel._intake.heuristics import countable, giveaways, repeats_people, with_numbers
from evopanel._io.missing import undeclared_code
from evopanel._utils.arguments import Flags, listing

FEWEST_PEOPLE = 10


def stop_for_repeats(frame: pd.DataFrame, is_case: Flags, settled: Collection[str], otherwise: str) -> None:
    """For a table without a subject column. `otherwise` says what to do with a column that is no id."""
    frame = with_numbers(frame)
    in_index = [
        frame.index.get_level_values(at).to_series() for at, name in enumerate(frame.index.names) if name
    ]
    for column in [*in_index, *(frame[name] for name in countable(frame) if name not in settled)]:
        if repeats_people(column, is_case):
            name = column.name
            remedy = (
                f"If it is not a person's id, {otherwise}."
                if name in frame
                else "First make the index a column."
            )
            raise ValueError(
                f"{name!r} looks like a person's id, and {column.nunique()} people fill {len(frame)} rows. "
                f"Give {name!r} as subject, or visits would count as independent people. {remedy}"
            )


def stop_for_codes(variables: Variables) -> None:
    # The numbers of a category's levels have no gaps, so none of them can look like a code.
    if found := undeclared_code(variables.values):
        name, code = variables.names[found[0]], f"{found[1]:g}"
        # A positive code is likely to be a real value in some other column.
        python, shell = (code, code) if found[1] < -4 else (f"{{{name!r}: {code}}}", f"{name}={code}")
        raise ValueError(
            f"Column {name!r} holds {code}, far from its other values. If it is a code, give "
            f"missing={python} "
            f'(--missing "{shell}"). If it is a real value, give missing=[] (--missing "").'
        )


def stop_for_size(people: People, labels: Labels) -> None:
    cases, controls = people.count(CASE), people.count(CONTROL)
    if min(cases, controls) < FEWEST_PEOPLE:
        raise ValueError(
            f"A study needs at least {FEWEST_PEOPLE} people in each group, but has {cases} cases "
            f"({labels.case_name}) and {controls} controls ({labels.control_name})."
        )


def stop_for_giveaways(cohort: Cohort, vouched_for: Collection[str]) -> None:
    if found := {name: reason for name, reason in giveaways(cohort).items() if name not in vouched_for}:
        first, *others = found
        likewise = f" So do {listing(others)}." if others else ""
        raise ValueError(
            f"Column {first!r} seems to give the outcome away: it {found[first]}.{likewise} "
            "Name such columns in exclude (--exclude) or, if they are honest tests, in full in features. "
            "Leave out all else that was recorded with or after the diagnosis too: no check finds it all."
        )
