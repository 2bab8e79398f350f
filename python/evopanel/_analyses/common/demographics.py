"""Who is in each group."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pandas as pd

from evopanel._data.variables import Variables, level_numbers, levels_of
from evopanel._intake.intake import Intake
from evopanel._output.table_text import mean_and_sd
from evopanel._stats.tests import group_p_values, summarise
from evopanel._utils.arguments import Flags
from evopanel._utils.frames import with_columns
from evopanel._validation.subgroups import has_subgroups

_TOO_FEW = "too few"


def described(intake: Intake) -> list[str]:
    """The `adjust` and `describe` columns, less ids, dates and free text."""
    names = dict.fromkeys([*intake.cohort.nuisances.names, *intake.describe])
    return [name for name in names if has_subgroups(intake, name)]


def descriptors(intake: Intake, frame: pd.DataFrame) -> Variables:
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


def summaries(variables: Variables, members: Flags, smallest_group: int) -> list[str]:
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
    outcome = intake.cohort.people.outcome.take(rows)
    extra = len(frame) - len(rows)
    groups = {
        name: np.pad(members, (0, extra))
        for name, members in ({"reference": ~outcome.modelled} | outcome.groups).items()
    }
    groups["transfer"] = np.arange(len(frame)) >= len(rows)
    # The cases come last.
    groups["case"] = groups.pop("case")
    groups = {name: members for name, members in groups.items() if members.any()}
    variables = descriptors(intake, frame)
    texts = {
        name: [str(members.sum()), *summaries(variables, members, intake.smallest_group)]
        for name, members in (groups | {"total": np.ones(len(frame), bool)}).items()
    }
    # The total, less the other groups, would give away a group that is hidden.
    for at, known in enumerate(np.isfinite(variables.values).T):
        if any(0 < (known & members).sum() < intake.smallest_group for members in groups.values()):
            texts["total"][1 + at] = _TOO_FEW
    p = {
        f"p_{a}_{b}": [
            np.nan,
            *group_p_values(variables.values, variables.schema.is_categorical, groups[a], groups[b]),
        ]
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
