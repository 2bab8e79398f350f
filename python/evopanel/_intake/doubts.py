"""What does not stop a study, but deserves a look before its results are trusted."""

import difflib
import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from evopanel import _core
from evopanel._data.people import CASE, CONTROL
from evopanel._data.variables import at_most_two_values, level_key, levels_of
from evopanel._intake.heuristics import words
from evopanel._intake.intake import Intake
from evopanel._intake.roles import CANDIDATE
from evopanel._utils.arguments import Flags, Floats, listing

NUISANCE_NAME = re.compile(
    r"(age|sex|gender|male|female)( (at|in|years?|yrs?|baseline|bl|\d+)( .*)?)?|pt(gender|educat)"
)
_AMOUNT_NAME = re.compile(r"age\b|pteducat")
_SITE_NAME = re.compile(r"(site|cent(er|re)|hospital|scanner)( id| code| name)?")
_NUMBER_NAME = re.compile(r"(no|nr|number|nummer|#)\.?$", re.IGNORECASE)
_MOST_CODES = 30
_FEW_PEOPLE = 25


def _codes_or_amounts(intake: Intake) -> Iterator[str]:
    nuisances = intake.cohort.nuisances
    for at in nuisances.schema.numeric:
        name, values = nuisances.names[at], np.unique(nuisances.values[:, at])
        if 2 < len(values) <= _MOST_CODES and not (values % 1).any() and not _AMOUNT_NAME.match(words(name)):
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


def _numbers_or_counts(intake: Intake) -> Iterator[str]:
    features = intake.cohort.features
    for at, name in enumerate(features.names):
        if _NUMBER_NAME.search(name):
            known = features.values[np.isfinite(features.values[:, at]), at]
            if known.min() >= 10_000 and not (known % 1).any() and len(np.unique(known)) > 0.95 * len(known):
                yield f"Is {name!r} an id? It is a candidate. Unless it is a measurement, name it in exclude."


def _sites(intake: Intake) -> Iterator[str]:
    columns = intake.columns
    unused = columns.index[(columns["role"] == CANDIDATE) | columns["note"].str.startswith("an id")]
    for name in (name for name in unused.tolist() if _SITE_NAME.fullmatch(words(name))):
        sites = pd.Series(intake.cohort.people.is_case).groupby(intake.table[name].to_numpy())
        shares = sites.mean()[sites.size() >= 20]
        if shares.max() - shares.min() > 0.25:
            span = f"{shares.min():.0%} to {shares.max():.0%}"
            yield f"The share of cases runs from {span} by {name!r}. Should it be in adjust?"


def _is_telling(values: Floats, is_case: Flags, *, discrete: bool) -> bool:
    """A very high AUC or, if discrete, a level that a fifth of one group has and almost none of the other."""
    known = np.isfinite(values)
    if not discrete:
        return len(set(is_case[known])) == 2 and abs(_core.auc(values[known], is_case[known]) - 0.5) > 0.43
    levels = np.unique(values[known], return_inverse=True)[1]
    counts = np.array([np.bincount(levels, group[known]) for group in (is_case, ~is_case)])
    low, high = np.sort(counts / [[is_case.sum()], [(~is_case).sum()]], axis=0)
    return bool(((high >= 0.2) & (low <= high / 20) & (counts.sum(axis=0) >= 15)).any())


def _too_good(intake: Intake) -> Iterator[str]:
    """Only a perfect giveaway stops a study. A later outcome, or a part of the diagnosis, is often less."""
    cohort, features, rows = intake.cohort, intake.cohort.features, intake.cohort.people.classified
    discrete = at_most_two_values(features.values) | [
        name in features.schema.levels for name in features.names
    ]
    names = [
        features.names[at]
        for at in sorted({*np.flatnonzero(discrete).tolist(), *cohort.far_apart()})
        if _is_telling(features.values[rows, at], cohort.people.is_case[rows], discrete=discrete[at])
    ]
    if names:
        yield (
            f"Alone, {listing(names, 5)} all but settles the diagnosis of many people. If it was recorded "
            "later, or was used to make the diagnosis, the AUC is too high: name it in follow_up or exclude."
        )


def _near_labels(intake: Intake) -> Iterator[str]:
    labels = intake.labels
    used = {level_key(label): label for label in (*labels.case, *labels.control)}
    others = intake.others[labels.outcome]
    for label in levels_of(others)[:_MOST_CODES]:
        if label not in labels.reference and (
            near := difflib.get_close_matches(level_key(label), used, 1, 0.8)
        ):
            yield f"Is {label!r} a misspelling of {used[near[0]]!r}? Its rows are left out."


def _gaps_follow_outcome(cases: Flags, controls: Flags) -> bool:
    """Whether one group has clearly more gaps in all, though in no one feature."""
    counts = [gaps.sum(axis=1) for gaps in (cases, controls)]
    fewer, more = sorted(own.mean() for own in counts)
    error = np.concatenate(counts).std() * np.sqrt(1 / len(cases) + 1 / len(controls))
    return bool(more - fewer > max(2.5 * error, 0.1) and more > 1.5 * fewer)


def _gaps(intake: Intake) -> Iterator[str]:
    cohort = intake.cohort
    names, gaps = np.array(cohort.features.names, object), np.isnan(cohort.features.values)
    cases, controls = (gaps[cohort.people.groups == group] for group in (CASE, CONTROL))
    share, gap = gaps.mean(axis=0), np.abs(cases.mean(axis=0) - controls.mean(axis=0))
    error = np.sqrt(share * (1 - share) * (1 / len(cases) + 1 / len(controls)))
    uneven = (gap > 0.1) & (gap > 3.5 * error)
    if not uneven.any() and _gaps_follow_outcome(cases, controls):
        uneven = gap >= gap.max() / 2
    if uneven.any():
        yield (
            f"One group lacks {listing(names[uneven], 5)} much more often than the other, so the gaps follow "
            "the outcome. If people were too ill for a test, a filled gap can make them look healthier."
        )
    if (sparse := share > 0.5).any():
        yield f"Over half the rows lack {listing(names[sparse], 5)}. Consider exclude."


def _copied_rows(intake: Intake) -> Iterator[str]:
    values = intake.cohort.features.values[:, :50]
    people = intake.cohort.people.subjects
    distinct = pd.DataFrame(values).assign(person=people).drop_duplicates().drop(columns="person")
    # Rows of a few coarse scores agree by chance.
    if (distinct[:1000].nunique() > 20).sum() >= 4 and (copies := int(distinct.duplicated().sum())):
        yield f"{copies} rows repeat another person's values. Was someone entered twice?"


def doubts(intake: Intake) -> list[str]:
    found = [
        text
        for look in (
            _too_good,
            _codes_or_amounts,
            _unadjusted,
            _numbers_or_counts,
            _sites,
            _near_labels,
            _gaps,
            _copied_rows,
        )
        for text in look(intake)
    ]
    if (fewest := min(intake.cohort.people.count(group) for group in (CASE, CONTROL))) < _FEW_PEOPLE:
        found.append(
            f"The smaller group has {fewest} people. Expect wide intervals, and keep the panel small."
        )
    return found
