"""What does not stop a study, but deserves a look before its results are trusted."""

import difflib
from collections.abc import Iterator

import numpy as np
import pandas as pd

from evopanel._data.outcome import EVENT, NO_EVENT
from evopanel._data.variables import level_key, level_numbers, levels_of
from evopanel._intake.checks.codes import could_be_codes
from evopanel._intake.checks.copies import near_copies
from evopanel._intake.checks.giveaways import near_giveaways
from evopanel._intake.columns import names as naming
from evopanel._intake.columns.kinds import Kind
from evopanel._intake.columns.roles import Role
from evopanel._intake.intake import Intake
from evopanel._utils.arguments import Flags, Floats, listing
from evopanel._utils.privacy import row_names
from evopanel._utils.words import counted

_MOST_CODES = 30
_FEW_PEOPLE = 25
_MOSTLY_GAPS = 2 / 3


def _codes_or_amounts(intake: Intake) -> Iterator[str]:
    nuisances = intake.cohort.nuisances
    for at in nuisances.schema.numeric:
        name = nuisances.names[at]
        values = np.unique(nuisances.values[:, at])
        if could_be_codes(values, _MOST_CODES) and not naming.named_like_amount(name):
            yield (
                f"Is {name!r} an amount or a code? It holds {len(values)} whole numbers, and is corrected "
                "for as a straight line. If they are codes, such as sites, name it in categorical."
            )


def _unadjusted(intake: Intake) -> Iterator[str]:
    if names := list(filter(naming.named_like_nuisance, intake.named(Role.CANDIDATE))):
        yield f"Should {listing(names)} be in adjust? A candidate can be chosen for the panel."


def _copies_of_nuisances(intake: Intake) -> Iterator[str]:
    if copies := near_copies(intake.cohort):
        yield (
            f"The adjust column {listing(dict.fromkeys(copies.values()))} is nearly copied by "
            f"{listing(copies, 5)}. A copy can be chosen as if it were a test, and new people would then "
            "need both. Unless their difference is what you study, name it in exclude."
        )


def _no_predictors(intake: Intake) -> Iterator[str]:
    if names := list(filter(naming.named_like_no_predictor, intake.named(Role.CANDIDATE))):
        yield (
            f"By its name, {listing(names, 5)} may be known only after baseline, or may describe the record "
            "and not the person. If so, the AUC is too high: name it in exclude or follow_up."
        )


def _sites(intake: Intake) -> Iterator[str]:
    ids = [name for name in intake.named(Role.LEFT_OUT) if intake.readings[name].kind == Kind.ID]
    others = [*intake.named(Role.CANDIDATE), *intake.named(Role.ADJUST), *ids]
    for name in filter(naming.named_like_site, [] if intake.site else others):
        sites = pd.Series(intake.cohort.people.outcome.has_event).groupby(intake.table[name].to_numpy())
        shares = sites.mean()[sites.size() >= 20]
        if shares.max() - shares.min() > 0.25:
            span = f"{shares.min():.0%} to {shares.max():.0%}"
            yield f"The share of cases runs from {span} by {name!r}. Should it be given as site?"


def _too_good(intake: Intake) -> Iterator[str]:
    if names := near_giveaways(intake.cohort):
        yield (
            f"Alone, {listing(names, 5)} all but settles the diagnosis of many people. If it was recorded "
            "later, or was used to make the diagnosis, the AUC is too high: name it in follow_up or exclude."
        )


def _near_labels(intake: Intake) -> Iterator[str]:
    """The label itself is not quoted, since it may hold a name."""
    labels = intake.labels
    used = {level_key(label): label for label in (*labels.case, *labels.control)}
    others = intake.others[labels.outcome]
    for label in levels_of(others)[:_MOST_CODES]:
        near = difflib.get_close_matches(level_key(label), used, 1, 0.8)
        if near and label not in labels.reference:
            rows = row_names(others.index, np.isfinite(level_numbers(others, [label])[0]))
            yield f"Is the label in {rows} a misspelling of {used[near[0]]!r}? As it stands, it is left out."


def _unlabelled(intake: Intake) -> Iterator[str]:
    outcome = intake.labels.outcome
    if (count := int(intake.others[outcome].isna().sum())) > len(intake.table):
        yield (
            f"{count} rows have no {outcome!r}, which is more than the study uses. If it stands only in the "
            "first of several rows that share it, fill it down."
        )


def _gaps_follow_outcome(cases: Flags, controls: Flags) -> bool:
    """Whether one group has clearly more gaps in all, though in no one feature."""
    counts = [gaps.sum(axis=1) for gaps in (cases, controls)]
    fewer, more = sorted(own.mean() for own in counts)
    error = np.concatenate(counts).std() * np.sqrt(1 / len(cases) + 1 / len(controls))
    return bool(more - fewer > max(2.5 * error, 0.1) and more > 1.5 * fewer)


def _uneven_gaps(cases: Flags, controls: Flags, share: Floats) -> Flags:
    """The features that one group lacks more often, given the `share` of all rows that lack each."""
    gap = np.abs(cases.mean(axis=0) - controls.mean(axis=0))
    error = np.sqrt(share * (1 - share) * (1 / len(cases) + 1 / len(controls)))
    uneven = (gap > 0.1) & (gap > 3.5 * error)
    if not uneven.any() and _gaps_follow_outcome(cases, controls):
        uneven = gap >= gap.max() / 2
    return np.asarray(uneven)


def _gaps(intake: Intake) -> Iterator[str]:
    cohort = intake.cohort
    names = np.array(cohort.features.names, object)
    gaps = np.isnan(cohort.features.values)
    cases, controls = (gaps[cohort.people.strata == group] for group in (EVENT, NO_EVENT))
    share = gaps.mean(axis=0)
    if len(controls) and (uneven := _uneven_gaps(cases, controls, share)).any():
        cause = "If people were too ill for a test, a filled gap can make them look healthier."
        if intake.site:
            cause += " Some sites may simply not have done the test."
        yield (
            f"One group lacks {listing(names[uneven], 5)} much more often than the other, so the gaps follow "
            f"the outcome. {cause}"
        )
    if (sparse := share > 0.5).any():
        yield f"Over half the rows lack {listing(names[sparse], 5)}. Consider exclude."
    if hollow := int((gaps.mean(axis=1) > _MOSTLY_GAPS).sum()):
        yield (
            f"In {counted(hollow, 'row')}, over two thirds of the features are missing. Such rows are scored "
            "mostly on values that were filled in, so consider leaving them out."
        )


def _copied_rows(intake: Intake) -> Iterator[str]:
    values = intake.cohort.features.values[:, :50]
    people = intake.cohort.people.subjects
    # Rows of a few coarse scores agree by chance.
    if (pd.DataFrame(values[:1000]).nunique() > 20).sum() < 4:
        return
    table = pd.DataFrame(np.c_[values, intake.cohort.nuisances.values])
    digests = pd.DataFrame({"row": pd.util.hash_pandas_object(table, index=False), "person": people})
    if (copies := (digests["row"].duplicated() & ~digests.duplicated()).to_numpy()).any():
        repeated = digests["row"][copies].unique()
        places = [row_names(intake.table.index, (digests["row"] == row).to_numpy()) for row in repeated[:3]]
        more = f"; and in {counted(len(repeated) - 3, 'more set')} of rows" if len(repeated) > 3 else ""
        where = "; in ".join(places) + more
        yield f"Different people have the same values in {where}. Was someone entered twice?"


def doubts(intake: Intake) -> list[str]:
    found = intake.noticed + [
        text
        for look in (
            _too_good,
            _no_predictors,
            _codes_or_amounts,
            _unadjusted,
            _copies_of_nuisances,
            _sites,
            _near_labels,
            _unlabelled,
            _gaps,
            _copied_rows,
        )
        for text in look(intake)
    ]
    if (fewest := intake.cohort.people.fewest) < _FEW_PEOPLE:
        found.append(
            f"The smaller group has {fewest} people. Expect wide intervals, and keep the panel small."
        )
    return found
