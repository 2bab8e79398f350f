"""What does not stop a study, but deserves a look before its results are trusted."""

import difflib
import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from evopanel._arguments import listing
from evopanel._cohort.intake import Intake
from evopanel._cohort.people import CASE, CONTROL
from evopanel._cohort.suspects import words
from evopanel._cohort.variables import level_key, levels_of

NUISANCE_NAME = re.compile(
    r"(age|sex|gender|male|female)( (at|in|years?|yrs?|baseline|bl|\d+)( .*)?)?|pt(gender|educat)"
)
_MOST_CODES = 30
_FEW_PEOPLE = 25


def _codes_or_amounts(intake: Intake) -> Iterator[str]:
    nuisances = intake.cohort.nuisances
    for at in nuisances.schema.numeric:
        name, values = nuisances.names[at], np.unique(nuisances.values[:, at])
        if (
            2 < len(values) <= _MOST_CODES
            and not (values % 1).any()
            and not NUISANCE_NAME.fullmatch(words(name))
        ):
            yield (
                f"Is {name!r} an amount or a code? It holds {len(values)} whole numbers, and is corrected "
                "for as a straight line. If they are codes, such as sites, name it in categorical."
            )


def _unadjusted(intake: Intake) -> Iterator[str]:
    cohort = intake.cohort
    fixed = {cohort.features.names[at] for at in cohort.always}
    if names := [
        name for name in cohort.features.names if NUISANCE_NAME.fullmatch(words(name)) and name not in fixed
    ]:
        yield f"Should {listing(names)} be in adjust? A candidate can be chosen for the panel."


def _near_labels(intake: Intake) -> Iterator[str]:
    labels = intake.labels
    used = {level_key(label): label for label in (*labels.case, *labels.control)}
    others = intake.others[labels.outcome]
    for label in levels_of(others)[:_MOST_CODES]:
        if label not in labels.reference and (
            near := difflib.get_close_matches(level_key(label), used, 1, 0.8)
        ):
            yield f"Is {label!r} a misspelling of {used[near[0]]!r}? Its rows are left out."


def _gaps(intake: Intake) -> Iterator[str]:
    cohort = intake.cohort
    names, gaps = np.array(cohort.features.names, object), np.isnan(cohort.features.values)
    cases, controls = (gaps[cohort.people.groups == group] for group in (CASE, CONTROL))
    share, gap = gaps.mean(axis=0), np.abs(cases.mean(axis=0) - controls.mean(axis=0))
    error = np.sqrt(share * (1 - share) * (1 / len(cases) + 1 / len(controls)))
    if (uneven := (gap > 0.1) & (gap > 3.5 * error)).any():
        yield (
            f"One group lacks {listing(names[uneven], 5)} much more often than the other. Gaps get the "
            "median, which can hide a difference or make one."
        )
    if (sparse := share > 0.5).any():
        yield f"Over half the rows lack {listing(names[sparse], 5)}. Consider exclude."


def _copied_rows(intake: Intake) -> Iterator[str]:
    values = intake.cohort.features.values[:, :200]
    people = intake.cohort.people.subjects
    distinct = pd.DataFrame(values).assign(person=people).drop_duplicates().drop(columns="person")
    # Rows of a few coarse scores agree by chance.
    if (distinct[:1000].nunique() > 20).sum() >= 4 and (copies := int(distinct.duplicated().sum())):
        yield f"{copies} rows repeat another person's values. Was someone entered twice?"


def doubts(intake: Intake) -> list[str]:
    found = [
        text
        for look in (_codes_or_amounts, _unadjusted, _near_labels, _gaps, _copied_rows)
        for text in look(intake)
    ]
    if (fewest := min(intake.cohort.people.count(group) for group in (CASE, CONTROL))) < _FEW_PEOPLE:
        found.append(
            f"The smaller group has {fewest} people. Expect wide intervals, and keep the panel small."
        )
    return found
