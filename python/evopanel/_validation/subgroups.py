"""Held-out results within the levels of a column."""

from itertools import pairwise

import numpy as np
import pandas as pd

from evopanel._data.diagnosis import case_rows, row_weights
from evopanel._data.outcome import EVENT, NO_EVENT
from evopanel._data.variables import is_category, plain_numbers
from evopanel._intake.columns.kinds import Kind
from evopanel._intake.columns.levels import as_levels
from evopanel._intake.columns.names import named_like_person
from evopanel._intake.intake import Intake
from evopanel._utils.arguments import Flags
from evopanel._utils.privacy import without_small_levels
from evopanel._validation.binary.calibration import calibration_columns
from evopanel._validation.binary.risk import rates
from evopanel._validation.concordance import Concordance
from evopanel._validation.evaluator import ABOVE_CUTOFF, PANEL, HeldOut
from evopanel._validation.follow_up import c_index_columns

_FEWEST_IDS = 10
_MOST_VALUES = 6


def has_subgroups(intake: Intake, name: str) -> bool:
    """Dates, free text and empty columns have none. Nor have people's ids, which would be listed."""
    column = intake.table[name]
    kind = intake.readings[name].kind
    if kind in (Kind.DATE, Kind.TEXT) or name == intake.subject or column.isna().all():
        return False
    return not (
        named_like_person(name)
        and column.nunique() >= _FEWEST_IDS
        and name not in intake.cohort.features.names
    )


def _round_between(highest: float, next_lowest: float) -> str:
    """The shortest number that parts two groups. Their exact ends are the values of two people."""
    middle = (highest + next_lowest) / 2
    rounded = (float(f"{near:.{digits}g}") for digits in range(1, 18) for near in (middle, highest))
    cut = next(cut for cut in rounded if highest <= cut < next_lowest)
    return np.format_float_positional(cut, trim="-")


def _levels(column: pd.Series, categorical: bool) -> "pd.Categorical[str]":
    if categorical or column.nunique() <= _MOST_VALUES or is_category(column):
        return as_levels(column)
    values = plain_numbers(column)[0]
    thirds = pd.Series(values).groupby(pd.qcut(values, 3, labels=False, duplicates="drop"))
    cuts = list(map(_round_between, thirds.max().tolist()[:-1], thirds.min().tolist()[1:], strict=True))
    names = [
        ", ".join(f"{word} {end}" for word, end in (("over", low), ("up to", high)) if end) or "all"
        for low, high in pairwise(["", *cuts, ""])
    ]
    return pd.Categorical.from_codes(thirds.ngroup().fillna(-1).astype(int), pd.Index(names))


def _of_probabilities(held_out: HeldOut, members: Flags) -> dict[str, float]:
    people, entries = held_out.people.take(members), members[held_out.rows]
    row: dict[str, float] = {"cases": people.count(EVENT), "controls": people.count(NO_EVENT)}
    if not entries.any():
        return row
    auc = Concordance.of(held_out, PANEL, members.astype(float)).estimate()
    row |= {"auc": auc.value, "low": auc.low, "high": auc.high}
    called = held_out.scores[ABOVE_CUTOFF] > 0
    row |= rates(called[entries], case_rows(held_out)[entries], row_weights(held_out)[entries])
    return row | calibration_columns(held_out, entries)


def subgroup_table(held_out: HeldOut, intake: Intake, name: str) -> pd.DataFrame:
    """A row for each level that enough people have. One with no case-control pair in any fold has no AUC."""
    if not has_subgroups(intake, name):
        raise ValueError(
            f"Column {name!r} is empty, or holds ids, dates or free text, so it gives no subgroups."
        )
    people = held_out.people
    table = {}
    levels = _levels(intake.table[name], intake.readings[name].kind.has_levels)
    levels[~people.modelled] = np.nan
    levels = without_small_levels(levels, people.subjects, intake.smallest_group)
    for code, level in [*enumerate(levels.categories), (-1, "(missing)")]:
        members = (levels.codes == code) & people.modelled
        if len(np.unique(people.subjects[members])) >= intake.smallest_group:
            table[level] = _of_probabilities(held_out.known_among(members), members)
            if held_out.in_two_groups is not held_out:
                table[level] |= c_index_columns(held_out, PANEL, members.astype(float))
    return pd.DataFrame.from_dict(table, orient="index").rename_axis("level")
