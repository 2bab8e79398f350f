"""Who is in each group."""

from dataclasses import replace

import numpy as np
import pandas as pd

from evopanel._data.variables import Variables
from evopanel._intake.intake import Intake
from evopanel._results.group_table import as_described, group_table, table_one
from evopanel._utils.arguments import Flags
from evopanel._validation.subgroups import has_subgroups


def described(intake: Intake) -> list[str]:
    """The `adjust` and `describe` columns, less ids, dates and free text."""
    names = dict.fromkeys([*intake.cohort.nuisances.names, *intake.describe])
    return [name for name in names if has_subgroups(intake, name)]


def descriptors(intake: Intake, frame: pd.DataFrame) -> Variables:
    """The described columns that vary in some rows. A level of too few people there joins another."""
    names = [name for name in described(intake) if frame[name].nunique() > 1]
    with_levels = [name for name in names if intake.readings[name].kind.has_levels]
    variables = as_described(frame[names], with_levels, intake.smallest_group)
    return variables.select(np.flatnonzero(np.isfinite(variables.values).any(axis=0)))


def _people(intake: Intake, transfer: pd.DataFrame | None = None) -> tuple[pd.DataFrame, dict[str, Flags]]:
    """A row for each person, and the rows of each group."""
    rows = intake.cohort.people.one_row_each()
    frame = pd.concat([intake.table[described(intake)].iloc[rows], transfer])
    outcome = intake.cohort.people.outcome.take(rows)
    extra = len(frame) - len(rows)
    groups = {
        name: np.pad(members, (0, extra))
        for name, members in ({"reference": ~outcome.modelled} | outcome.groups).items()
    }
    groups["transfer"] = np.arange(len(frame)) >= len(rows)
    return frame, groups


def demographics(intake: Intake, transfer: pd.DataFrame | None = None) -> pd.DataFrame:
    """Table 1 as the papers give it."""
    frame, groups = _people(intake, transfer)
    return group_table(descriptors(intake, frame), groups, intake.smallest_group, intake.display)


def with_panel(intake: Intake, panel: list[str]) -> pd.DataFrame:
    """Table 1, with the panel's uncorrected values after the described columns.

    A chosen feature gets no p-value, since it was chosen for its difference between the groups.
    """
    wider = replace(intake, describe=[*intake.describe, *panel])
    frame, groups = _people(wider)
    variables = descriptors(wider, frame)
    gaps = frame[list(variables.names)].isna().sum().to_numpy()
    table = table_one(variables, gaps, groups, intake.smallest_group, intake.display)
    fixed = [*described(intake), *(intake.cohort.features.names[at] for at in intake.cohort.always)]
    chosen = table.index.isin(panel) & ~table.index.isin(fixed)
    table.loc[chosen, table.columns.str.startswith("p_")] = np.nan
    return table
