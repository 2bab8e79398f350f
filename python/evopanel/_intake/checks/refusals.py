"""The reasons for which a study refuses to run, each with its remedy."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evopanel._data.cohort import Cohort
from evopanel._data.labels import Labels
from evopanel._data.outcome import EVENT, NO_EVENT
from evopanel._data.people import People
from evopanel._data.variables import plain_numbers
from evopanel._intake.checks import repeats
from evopanel._intake.checks.giveaways import giveaways, nuisances_that_follow_the_time
from evopanel._intake.checks.long_layout import names_the_tests
from evopanel._intake.checks.repeats import Evidence
from evopanel._intake.columns.kinds import Reading
from evopanel._intake.columns.names import named_like_age
from evopanel._intake.request import subject_names
from evopanel._utils.arguments import Flags, listing

FEWEST_PEOPLE = 10
_OLDEST = 125


class Giveaway(ValueError):
    def __init__(self, message: str, columns: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.columns = list(columns)


def stop_for_long_layout(frame: pd.DataFrame, ids: pd.Series, candidates: Mapping[str, Reading]) -> None:
    if name := names_the_tests(frame, ids, candidates):
        raise ValueError(
            f"The table seems to have one row for each test of a person, with the test's name in {name!r}. "
            f"Pivot it, so that each test has a column. If {name!r} names visits, put it in describe."
        )


def stop_for_repeating_id(
    frame: pd.DataFrame,
    has_event: Flags,
    readings: Mapping[str, Reading],
    candidates: Mapping[str, Reading],
    otherwise: str,
) -> None:
    """For a table without a subject column. `otherwise` says what to do with a column that is no id."""
    ids = repeats.repeating_id(frame, has_event, readings)
    if ids is None:
        return
    stop_for_long_layout(frame, ids, {name: one for name, one in candidates.items() if name != ids.name})
    remedy = f"If it is not a person's id, {otherwise}." if ids.name in frame else "First make it a column."
    raise ValueError(
        f"{ids.name!r} looks like a person's id, and {ids.nunique()} people fill {len(frame)} rows. "
        f"Give {ids.name!r} as subject, or visits would count as independent people. {remedy}"
    )


def check_people(cohort: Cohort, ids: Mapping[str, pd.Series], subject: Any) -> list[str]:
    """Stops for visits that no id accounts for. Once `subject` says who is who, they are only a doubt."""
    people = cohort.people
    stems = {
        name: repeats.people_within_ids(column, people.outcome.has_event, cohort.features.values)
        for name, column in ids.items()
    }
    evidence = [
        f"The ids in {name!r} seem to be those of {count} people, each with a mark for the visit."
        for name, count in stems.items()
        if count
    ]
    first = people.one_row_each() if people.has_repeats else slice(None)
    in_rows = repeats.visits_in_rows(cohort.features.values[first], people.outcome.has_event[first])
    if in_rows != Evidence.NONE:
        evidence.append("Rows that are alike share a diagnosis far more often than by chance, as visits do.")
    if not evidence:
        return []
    text = (
        f"{' '.join(evidence)} Visits that count as different people make the AUC too high. Give as subject "
        "a column with one id for each person."
    )
    is_unsettled = subject is None or (subject_names(subject) and any(stems.values()))
    if is_unsettled and (in_rows == Evidence.CLEAR or (in_rows == Evidence.SOME and any(stems.values()))):
        raise ValueError(f'{text} If each row really is another person, give subject="" (--subject=).')
    return [text]


def stop_for_visits(people: People, labels: Labels) -> None:
    if labels.time and people.has_repeats:
        raise ValueError(
            f"With time, each person needs one row, but {people.subjects.max() + 1} people fill "
            f"{len(people.subjects)}. evopanel.conversions turns a table of visits into such a table."
        )


def stop_for_age_as_time(frame: pd.DataFrame, time: str) -> None:
    """An age at the event is no length of follow-up: people were not watched from birth."""
    times = plain_numbers(frame[time])[0]
    if np.nanmax(times) > _OLDEST:
        return
    for name in frame.columns.drop(time).tolist():
        if not (named_like_age(name) and frame[name].dtype.kind in "iuf"):
            continue
        both = pd.DataFrame({"age": frame[name].to_numpy(float, na_value=np.nan), "time": times}).dropna()
        varies = len(both) >= FEWEST_PEOPLE and (both.nunique() > 1).all()
        if varies and (both["time"] >= both["age"] - 1).all() and both["age"].corr(both["time"]) > 0.3:
            raise ValueError(
                f"time: {time!r} looks like an age, since it is never under {name!r} and rises with it. Give "
                "the length of follow-up, which is that age less the age at baseline."
            )


def stop_for_size(people: People, labels: Labels, left_out: Mapping[str, int]) -> None:
    if people.fewest >= FEWEST_PEOPLE:
        return
    if labels.time:
        text = f"A study needs at least {FEWEST_PEOPLE} events, but has {people.fewest} ({labels.event})."
    else:
        text = (
            f"A study needs at least {FEWEST_PEOPLE} people in each group, but has {people.count(EVENT)} "
            f"cases ({labels.case_name}) and {people.count(NO_EVENT)} controls ({labels.control_name})."
        )
    causes = "; ".join(f"{count} for {reason!r}" for reason, count in left_out.items())
    raise ValueError(f"{text} Rows were left out: {causes}." if causes else text)


def stop_for_giveaways(cohort: Cohort, vouched_for: Collection[str]) -> None:
    if later := nuisances_that_follow_the_time(cohort):
        raise ValueError(
            f"adjust gives the outcome away: {listing(later)} follows the time of follow-up. Adjust only for "
            "what was known at baseline."
        )
    if found := {name: reason for name, reason in giveaways(cohort).items() if name not in vouched_for}:
        first, *others = found
        likewise = f" So do {listing(others)}." if others else ""
        raise Giveaway(
            f"Column {first!r} seems to give the outcome away: it {found[first]}.{likewise} "
            "Name such columns in exclude (--exclude) or, if they are honest tests, in full in features. "
            "Leave out all else that was recorded with or after the diagnosis too: no check finds it all.",
            list(found),
        )
