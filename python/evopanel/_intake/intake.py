"""From a study's table to its cohort, with an account of all that is left out."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from evopanel._data.cohort import Cohort, check_reference
from evopanel._data.feature_groups import match_columns
from evopanel._data.outcome import Labels, other_labels
from evopanel._data.people import CASE, CONTROL, OTHER, People, subject_ids
from evopanel._data.variables import (
    Variables,
    is_category,
    level_numbers,
    levels_of,
    not_numeric,
    refuse_dates,
)
from evopanel._intake.accounting import account
from evopanel._intake.refusals import stop_for_codes, stop_for_giveaways, stop_for_repeats, stop_for_size
from evopanel._intake.roles import CANDIDATE, LEFT_OUT, column_roles, named_roles
from evopanel._io.freesurfer import paired_sides, with_means
from evopanel._io.header import Expected
from evopanel._io.missing import MissingCodes, clean_cells
from evopanel._io.reader import Source, Table
from evopanel._utils.arguments import ColumnKeys, Flags, as_list, listing
from evopanel._utils.frames import columns_of_kind, find_columns


@dataclass(frozen=True)
class Request:
    """The arguments of a `Study`, other than its data."""

    outcome: str
    case: Any
    control: Any
    adjust: ColumnKeys = None
    reference: Any = None
    subject: str | None = None
    features: ColumnKeys = None
    exclude: ColumnKeys = None
    always: ColumnKeys = None
    describe: ColumnKeys = None
    follow_up: ColumnKeys = None
    categorical: ColumnKeys = None
    missing: Any = None
    average_sides: bool = False

    @property
    def checks_codes(self) -> bool:
        return self.missing is None or bool(as_list(self.missing))

    @property
    def expected(self) -> Expected:
        if len(as_list(self.outcome)) != 1 or len(as_list(self.subject)) > 1:
            raise ValueError("outcome and subject must each be one column.")
        roles = ("outcome", "adjust", "features", "exclude", "always", "describe", "follow_up", "categorical")
        names = [name for role in roles for name in as_list(getattr(self, role)) if isinstance(name, str)]
        subject = next((name for name in as_list(self.subject) if isinstance(name, str)), None)
        return Expected((*names, *MissingCodes.of(self.missing).by_column), subject)


class _Rows:
    """The rows still in the study, and a count of the others by reason."""

    def __init__(self, count: int) -> None:
        self.kept = np.ones(count, bool)
        self.account: dict[str, int] = {}

    def drop(self, rows: Any, reason: str) -> None:
        if count := int((self.kept & np.asarray(rows)).sum()):
            self.account[f"left out: {reason}"] = count
        self.kept &= ~np.asarray(rows)

    def of(self, frame: pd.DataFrame) -> pd.DataFrame:
        return frame if self.kept.all() else frame[self.kept]


def _drop_uncorrectable(
    rows: _Rows, nuisances: pd.DataFrame, is_reference: Flags, categorical: list[str]
) -> None:
    """Leaves out the rows that lack a nuisance, and then any level left with no reference row."""
    had_reference = rows.kept & is_reference
    for name in nuisances:
        rows.drop(nuisances[name].isna(), f"no value for {name}")
    for name, column in nuisances.items():
        if name in categorical or is_category(column):
            levels = levels_of(column)
            codes = level_numbers(column, levels)[0]
            for code in np.setdiff1d(codes[had_reference & (codes >= 0)], codes[rows.kept & is_reference]):
                rows.drop(codes == code, f"no complete reference row has {name} = {levels[int(code)]}")


def _with_sides_averaged(frame: pd.DataFrame, request: Request) -> tuple[pd.DataFrame, list[str]]:
    """The table with the means of left and right, and the columns that went into them."""
    if not request.average_sides:
        return frame, []
    if not (pairs := paired_sides(frame.columns.tolist())):
        raise ValueError(
            "average_sides found no pair of columns such as lh_x and rh_x, or Left-x and Right-x."
        )
    sides = [side for pair in pairs.values() for side in pair]
    if request.checks_codes:
        # Half of a code would no longer look like one.
        stop_for_codes(Variables.of(frame[sides].select_dtypes("number")))
    return with_means(frame, pairs), sides


@dataclass(frozen=True)
class Intake:
    cohort: Cohort
    labels: Labels
    table: pd.DataFrame
    """Every column, for the cohort's rows."""
    rows: pd.DataFrame
    columns: pd.DataFrame
    subject: str | None
    describe: list[str]
    categorical: list[str]
    missing: MissingCodes
    others: pd.DataFrame
    """The rows of neither class, from which a transfer group can be taken."""
    sources: list[Source]

    def without(self, rows: Flags, reason: str) -> Self:
        """For an analysis that cannot use some rows. They are counted like the others."""
        cohort, earlier = self.cohort.take(~rows), self.rows["rows"][self.rows["people"].isna()]
        stop_for_size(cohort.people, self.labels)
        left_out = {str(use): int(count) for use, count in earlier.items()} | {
            f"left out: {reason}": int(rows.sum())
        }
        return replace(self, cohort=cohort, table=self.table[~rows], rows=account(cohort.people, left_out))

    @classmethod
    def of(cls, table: Table, request: Request) -> Self:
        frame, missing = table.frame, MissingCodes.of(request.missing)
        outcome, *_ = find_columns(frame.columns, request.outcome, "outcome")
        subject = next(iter(find_columns(frame.columns, request.subject, "subject")), None)
        categorical = match_columns(frame.columns, request.categorical, "categorical")
        find_columns(frame.columns, missing.by_column, "missing")
        # An id that happens to equal a code for "missing" is still an id.
        frame, notes = clean_cells(frame, missing, [*categorical, outcome], spared=as_list(subject))
        frame, sides = _with_sides_averaged(frame, request)
        keys = {key: getattr(request, key) for key in ("adjust", "always", "follow_up", "describe")}
        named = named_roles(frame, {"outcome": outcome, "subject": subject, **keys})
        adjust = [name for name, role in named.items() if role == "adjust"]
        describe = match_columns(frame.columns, request.describe, "describe")

        labels = Labels.of(frame[outcome], request.case, request.control, request.reference)
        is_case, is_control, is_reference = labels.rows(frame[outcome])
        rows, others = _Rows(len(frame)), frame[~(is_case | is_control)]
        rows.drop(frame[outcome].isna(), f"no value for {outcome}")
        unwanted = ~(is_case | is_control | (is_reference & bool(adjust)))
        rows.drop(unwanted, other_labels(frame[outcome][unwanted]))
        _drop_uncorrectable(rows, frame[adjust], is_reference, categorical)
        kept = rows.of(frame)
        if subject is None:
            stop_for_repeats(kept, is_case[rows.kept], {*named, *categorical}, "name it in describe")
        columns = column_roles(
            kept, is_case[rows.kept], named, request.features, request.exclude, categorical, sides
        )
        measured = columns.index[columns["role"].isin([CANDIDATE, "always"])]
        if not len(measured):
            raise ValueError("No column is left to be a candidate.")
        for name in not_numeric(frame):
            if columns["role"][name] in (CANDIDATE, "always", "adjust") and name not in categorical:
                refuse_dates(kept[name])
        if columns["missing"][measured].all() and frame[measured[:8]].isna().all(axis=1).any():
            rows.drop(frame[measured].isna().all(axis=1), "no measurement at all")

        frame, groups = rows.of(frame), np.select([is_case, is_control], [CASE, CONTROL], OTHER)[rows.kept]
        people = People.of(groups, subject_ids(frame[subject]) if subject else None, is_reference[rows.kept])
        stop_for_size(people, labels)
        features, nuisances = (
            Variables.of(frame[measured], categorical),
            Variables.of(frame[adjust], categorical),
        )
        if request.checks_codes:
            stop_for_codes(features)
            stop_for_codes(nuisances)
        check_reference(nuisances, people.reference)
        cohort = _without_constants(features, nuisances, people, columns)
        stop_for_giveaways(cohort, {*named, *map(str, as_list(request.features))})

        for name, note in notes.items():
            if columns.loc[name, "role"] != LEFT_OUT:
                columns.loc[name, "note"] = note
        counts = account(
            people, {f"left out: {why}": count for why, count in table.unmatched.items()} | rows.account
        )
        return cls(
            cohort,
            labels,
            _sharing_values(frame, cohort.features),
            counts,
            columns,
            subject,
            describe,
            categorical,
            missing,
            others,
            table.sources,
        )


def _sharing_values(frame: pd.DataFrame, features: Variables) -> pd.DataFrame:
    """The same table, whose fractional features are views of the cohort's matrix and take no memory."""
    shared = pd.DataFrame(features.values, frame.index, pd.Index(features.names), copy=False)
    same = frame.columns[columns_of_kind(frame, "f")].difference(list(features.schema.levels))
    edges = np.flatnonzero(np.diff(np.r_[False, shared.columns.isin(same), False])).reshape(-1, 2)
    if len(edges) > 20:
        return frame
    stretches = [shared.iloc[:, start:stop] for start, stop in edges]
    return pd.concat([frame.drop(columns=same.intersection(shared.columns)).copy(), *stretches], axis=1)


def _without_constants(
    features: Variables, nuisances: Variables, people: People, columns: pd.DataFrame
) -> Cohort:
    """The cohort of the features that vary. The others are marked in `columns`."""
    classified = features.values if people.classified.all() else features.values[people.classified]
    varies = np.fmax.reduce(classified) > np.fmin.reduce(classified)
    names = np.array(features.names, object)
    always = columns.index[columns["role"] == "always"]
    if flat := [name for name in names[~varies] if name in always]:
        raise ValueError(f"always: {listing(flat)} does not vary.")
    if varies.sum() == len(always):
        raise ValueError("No column that varies is left to be a candidate.")
    columns.loc[names[~varies], ["role", "note"]] = [LEFT_OUT, "constant or empty"]
    features = features.select(np.flatnonzero(varies))
    return Cohort(features, nuisances, people, tuple(features.names.index(name) for name in always))
