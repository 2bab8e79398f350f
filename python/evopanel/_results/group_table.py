"""Table 1 of a paper: who is in each group."""

from itertools import combinations

import numpy as np
import pandas as pd

from evopanel._data.variables import Variables
from evopanel._output.table_text import mean_and_sd
from evopanel._stats.tests import group_p_values, summarise
from evopanel._utils.arguments import Flags

_TOO_FEW = "too few"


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


def group_table(variables: Variables, groups: dict[str, Flags], smallest_group: int) -> pd.DataFrame:
    """With a p-value for each pair of groups. The cases come last, and an empty group is left out."""
    groups = {
        name: groups[name] for name in sorted(groups, key=lambda name: name == "case") if groups[name].any()
    }
    texts = {
        name: [str(members.sum()), *summaries(variables, members, smallest_group)]
        for name, members in (groups | {"total": np.ones(len(variables.values), bool)}).items()
    }
    # The total, less the other groups, would give away a group that is hidden.
    for at, known in enumerate(np.isfinite(variables.values).T):
        if any(0 < (known & members).sum() < smallest_group for members in groups.values()):
            texts["total"][1 + at] = _TOO_FEW
    p = {
        f"p_{a}_{b}": [
            np.nan,
            *group_p_values(variables.values, variables.schema.is_categorical, groups[a], groups[b]),
        ]
        for a, b in combinations(groups, 2)
    }
    return pd.DataFrame({**texts, **p}, pd.Index(["people", *variables.names], name="variable"))
