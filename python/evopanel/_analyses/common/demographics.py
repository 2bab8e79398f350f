"""Who is in each group, and who is misclassified."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from evopanel._data.people import CASE, CONTROL, OTHER, People
from evopanel._data.variables import Variables, level_numbers, levels_of
from evopanel._intake.intake import Intake
from evopanel._output.table_text import mean_and_sd
from evopanel._stats.tests import group_p_values, holm, summarise
from evopanel._utils.arguments import Flags, Floats
from evopanel._utils.frames import with_columns
from evopanel._validation.evaluator import HeldOut
from evopanel._validation.subgroups import has_subgroups

_TOO_FEW = "too few"


def described(intake: Intake) -> list[str]:
    """The `adjust` and `describe` columns, less ids, dates and free text."""
    names = dict.fromkeys([*intake.cohort.nuisances.names, *intake.describe])
    return [name for name in names if has_subgroups(intake, name)]


def _descriptors(intake: Intake, frame: pd.DataFrame) -> Variables:
    """The described columns that vary in some rows. A level of too few people there becomes a gap."""
    names = [name for name in described(intake) if frame[name].nunique() > 1]
    categorical = [
        name for name in names if intake.readings[name].kind.has_levels or frame[name].nunique() == 2
    ]
    hidden = {}
    for name in categorical:
        codes = pd.Series(level_numbers(frame[name], levels_of(frame[name]))[0])
        hidden[name] = frame[name].mask((codes.map(codes.value_counts()) < intake.smallest_group).to_numpy())
    frame = with_columns(frame[names], hidden)
    return Variables.of(frame.loc[:, frame.notna().any().to_numpy()], categorical)


def _summaries(variables: Variables, members: Flags, smallest_group: int) -> list[str]:
    """Each variable's mean and SD, or the count of each of its levels."""
    texts = []
    for name, column in zip(variables.names, variables.values.T, strict=True):
        own = column[members & np.isfinite(column)]
        if len(own) < max(2, smallest_group):
            texts.append(_TOO_FEW)
        elif levels := variables.schema.levels.get(name):
            counts = zip(levels, np.bincount(own.astype(int), minlength=len(levels)), strict=True)
            texts.append("; ".join(f"{level}: {count} ({count / len(own):.0%})" for level, count in counts))
        else:
            mean, sd, _ = summarise(own)
            texts.append(mean_and_sd(mean, sd, summarise(column).sd))
    return texts


def demographics(intake: Intake, transfer: pd.DataFrame | None = None) -> pd.DataFrame:
    """Table 1 of a paper, with a p-value for each pair of groups. Each person counts once."""
    rows = intake.cohort.people.one_row_each()
    frame = pd.concat([intake.table[described(intake)].iloc[rows], transfer])
    codes = np.r_[intake.cohort.people.groups[rows], np.full(len(frame) - len(rows), 2)]
    named = {"reference": OTHER, "control": CONTROL, "transfer": 2, "case": CASE}
    variables, groups = (
        _descriptors(intake, frame),
        {name: codes == code for name, code in named.items() if code in codes},
    )
    texts = {
        name: [str(members.sum()), *_summaries(variables, members, intake.smallest_group)]
        for name, members in (groups | {"total": np.ones(len(codes), bool)}).items()
    }
    # The total, less the other groups, would give away a group that is hidden.
    for at, known in enumerate(np.isfinite(variables.values).T):
        if any(0 < (known & members).sum() < intake.smallest_group for members in groups.values()):
            texts["total"][1 + at] = _TOO_FEW
    p = {
        f"p_{a}_{b}": [np.nan, *group_p_values(variables, groups[a], groups[b])]
        for a, b in combinations(groups, 2)
    }
    return pd.DataFrame({**texts, **p}, pd.Index(["people", *variables.names], name="variable"))


def with_panel(intake: Intake, panel: list[str]) -> pd.DataFrame:
    """Table 1, with the panel's uncorrected values after the described columns.

    A chosen feature gets no p-value, since it was chosen for its difference between the groups.
    """
    table = demographics(replace(intake, describe=[*intake.describe, *panel]))
    fixed = [*described(intake), *(intake.cohort.features.names[at] for at in intake.cohort.always)]
    chosen = table.index.isin(panel) & ~table.index.isin(fixed)
    table.loc[chosen, table.columns.str.startswith("p_")] = np.nan
    return table


def misclassified(intake: Intake, frame: pd.DataFrame, people: People, called: Flags) -> pd.DataFrame:
    """The three comparisons of Falahati et al., by Student's t-test or Pearson's chi-square."""
    rows = people.one_row_each()
    rows = rows[people.classified[rows]]
    variables, is_case, wrong = (
        _descriptors(intake, frame[described(intake)].iloc[rows]),
        people.is_case[rows],
        (called != people.is_case)[rows],
    )
    pairs = {
        "negatives: right, wrong": (~is_case & ~wrong, ~is_case & wrong),
        "positives: right, wrong": (is_case & ~wrong, is_case & wrong),
        "wrong: negatives, positives": (~is_case & wrong, is_case & wrong),
    }
    tables = {}
    for title, (first, second) in pairs.items():
        columns = {
            "first_people": first.sum(),
            "second_people": second.sum(),
            "first": _summaries(variables, first, intake.smallest_group),
            "second": _summaries(variables, second, intake.smallest_group),
        }
        tests = {"p": group_p_values(variables, first, second), "sparse": _sparse(variables, first, second)}
        tables[title] = pd.DataFrame({**columns, **tests}, pd.Index(variables.names, name="variable"))
    table = pd.concat(tables, names=["comparison"])
    return table.assign(adjusted_p=holm(table["p"].to_numpy()))


def _sparse(variables: Variables, first: Flags, second: Flags) -> list[bool]:
    """Whether a test rests on an expected count, or a group, of under five."""
    found = []
    for name, column in zip(variables.names, variables.values.T, strict=True):
        known = np.isfinite(column)
        counts = np.unique(column[known & (first | second)], return_counts=True)[1]
        rarest = counts.min() / counts.sum() if name in variables.schema.levels and len(counts) else 1.0
        found.append(bool(rarest * min((known & first).sum(), (known & second).sum()) < 5))
    return found


def misclassified_out_of_fold(intake: Intake, held_out: HeldOut, margins: Floats) -> pd.DataFrame:
    """A row is called a case if its held-out margin over the cut-off is positive on average."""
    called = np.bincount(held_out.rows, margins, len(intake.table)) > 0
    return misclassified(intake, intake.table, held_out.people, called)
