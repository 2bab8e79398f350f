"""Reads an outside cohort whose outcomes are known, for a saved model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from evopanel._data.cohort import Cohort
from evopanel._data.labels import Labels
from evopanel._data.people import People, subject_ids
from evopanel._data.variables import Variables, level_numbers, levels_of
from evopanel._intake.accounting import Rows, account
from evopanel._intake.checks.refusals import check_people, stop_for_repeating_id, stop_for_visits
from evopanel._intake.columns.cells import without_gaps
from evopanel._intake.columns.kinds import read_columns
from evopanel._intake.request import subject_names
from evopanel._io.reader import Reader
from evopanel._models.cox import CoxModel
from evopanel._saved_model import format as model_file
from evopanel._saved_model.new_rows import NewRows
from evopanel._saved_model.origin import table_digest
from evopanel._utils.arguments import as_list, listing
from evopanel._utils.frames import find_columns, key_text
from evopanel._utils.privacy import SMALLEST_GROUP

_TIMES_LONGER = 2


@dataclass(frozen=True)
class OutcomeColumns:
    """What differs from the study. Anything that is None stays as it was there."""

    outcome: str | None = None
    case: Any = None
    control: Any = None
    time: str | None = None
    competing: Any = None
    subject: str | None = None


@dataclass(frozen=True)
class Labelled:
    cohort: Cohort
    """The rows that the model can score, with the panel as their features."""
    labels: Labels
    rows: pd.DataFrame
    doubts: list[str]
    site_names: tuple[str, ...]
    at_new_sites: int
    """How many of the rows are from sites that the model was not made for."""
    refusal: str
    """A sentence on why a row could not be scored, if any could not."""
    digest: Callable[[], str]
    """Gives that of the whole table, which only a validation needs."""

    def check_for_validation(self) -> None:
        features = self.cohort.features
        if empty := np.array(features.names, object)[np.isnan(features.values).all(axis=0)].tolist():
            raise ValueError(
                f"No row has a value for {listing(empty)}, so these rows say nothing of the model."
            )
        outcome, labels = self.cohort.people.outcome, self.labels
        if min(np.sum(outcome.strata == stratum) for stratum in outcome.needed_strata) < 2:
            cases = outcome.has_event.sum()
            raise ValueError(
                f"Validation needs both groups, but {labels.outcome!r} gives {cases} usable rows of "
                f"{labels.case_name} and {len(outcome) - cases} of {labels.control_name}.{self.refusal}"
            )


def _doubts_of_units(contents: model_file.Contents, people: People) -> list[str]:
    if not isinstance(contents.fitted, CoxModel) or people.times is None:
        return []
    usual, last = np.median(people.times), contents.fitted.times[-1]
    doubt = (
        f"The median follow-up is {usual:g}, but that of the study ended at {last:g}. If the times are not "
        "in "
        f"the units of its column {contents.labels.time!r}, these figures mean nothing."
    )
    return [doubt] if usual > _TIMES_LONGER * last else []


def read_labelled(
    contents: model_file.Contents, reader: Reader, data: Any, asked: OutcomeColumns, missing: Any
) -> Labelled:
    new_rows, labels, subject = NewRows(contents), contents.labels, asked.subject
    if asked.time and not labels.time:
        raise ValueError("time needs a model of follow-up times, and this one is of two groups.")
    subjects = as_list(subject or contents.subject)
    outcome, time = asked.outcome or labels.outcome, asked.time or labels.time
    expected = new_rows.expected(subject or contents.subject, missing, outcome, *as_list(time))
    table = reader.read(data, expected)
    frame = table.frame
    read = [*find_columns(frame.columns, outcome, "outcome"), *find_columns(frame.columns, time, "time")]
    (features, nuisances), reasons = new_rows.read(frame, missing)
    outcomes, _ = without_gaps(frame[read], contents.missing.also(missing))
    column = outcomes[read[0]]
    labels = replace(labels, outcome=read[0], time=time).given(
        column, asked.case, asked.control, asked.competing
    )
    observed = labels.read(outcomes)
    digest = partial(table_digest, features, nuisances, observed)
    labelled = observed.modelled
    used = labelled & (np.array(reasons, object) == "")
    refused = np.flatnonzero(labelled & ~used)
    observed = observed.take(used)
    refusal = f" One row is refused because {reasons[refused[0]]}." if len(refused) else ""
    if not used.any():
        wanted = f"{labels.case_name} or {labels.control_name}"
        raise ValueError(f"{column.name!r} gives no usable rows of {wanted}.{refusal}")
    named = find_columns(frame.columns, subject_names(subject), "subject") or [
        name for name in subjects if name in frame
    ]
    rows = Rows(len(frame), table.unmatched)
    persons = pd.factorize(key_text(frame[named[0]]))[0] if named else np.arange(len(frame))
    rows.drop_other_labels(column, ~labelled, persons, SMALLEST_GROUP)
    if len(refused):
        # The reasons quote cells, which may hold ids, so the account names only the columns.
        text = " ".join(reasons[row] for row in refused)
        blamed = listing(
            dict.fromkeys(
                name for name in new_rows.panel + new_rows.adjust + new_rows.inputs if repr(name) in text
            )
        )
        rows.drop(~used, f"no usable value for {blamed} (predict gives each reason)")
    site_columns = [contents.sites.column] if contents.sites and contents.sites.column in frame else []
    site_names: tuple[str, ...] = ()
    sites = None
    if site_columns:
        site_names = levels_of(frame[site_columns[0]][used])
        sites = np.nan_to_num(
            level_numbers(frame[site_columns[0]][used], site_names)[0], nan=len(site_names)
        ).astype(int)
    if not named and subject is None:
        spare = frame[used].drop(columns=[*read, *new_rows.inputs, *site_columns], errors="ignore")
        readings = read_columns(spare, observed.has_event, (), ())
        stop_for_repeating_id(spare, observed.has_event, readings, {}, "drop it from the table")
    reference = np.ones(len(observed), bool) if labels.time else None
    people = People.of(observed, subject_ids(frame[named[0]][used]) if named else None, reference, sites)
    cohort = Cohort(
        Variables(new_rows.schemas[0], features[used]),
        Variables(new_rows.schemas[1], nuisances[used]),
        people,
    )
    stop_for_visits(people, labels)
    ids = {name: frame[name][used] for name in named or filter(expected.looks_like_id, frame.columns)}
    doubts = table.doubts + _doubts_of_units(contents, people)
    doubts += check_people(cohort, ids, named[0] if named else subject)
    at_new_sites = int(new_rows.at_new_sites(frame)[used].sum())
    return Labelled(
        cohort,
        labels,
        account(people, rows.left_out),
        doubts,
        site_names,
        at_new_sites,
        refusal,
        digest,
    )
