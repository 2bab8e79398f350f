"""Table 1 of a paper: who is in each group."""

from itertools import combinations

import numpy as np
import pandas as pd

from evopanel._arguments import Floats
from evopanel._cohort.intake import Intake
from evopanel._cohort.people import CASE, CONTROL, OTHER
from evopanel._cohort.variables import Variables, is_category, levels_of, too_many_levels
from evopanel._estimators.significance import group_p_values, summarise


def _mean_and_sd(values: Floats, overall_sd: float) -> str:
    """With enough decimals to show a hundredth of the spread, whatever the units."""
    mean, sd, count = summarise(values)
    decimals = int(np.clip(2 - np.floor(np.log10(overall_sd)), 0, 12))
    return f"{mean:.{decimals}f} ± {sd:.{decimals}f}" if count > 1 else "too few"


def _describable(column: pd.Series) -> bool:
    if column.dtype.kind in "mMc" or column.nunique() < 2:
        return False
    return not (is_category(column) and too_many_levels(len(levels_of(column)), len(column)))


def demographics(intake: Intake) -> pd.DataFrame:
    """The `adjust` and `describe` columns by group, with a p-value for each pair of groups."""
    rows = intake.cohort.people.one_row_each()
    frame, codes = intake.table.iloc[rows], intake.cohort.people.groups[rows]
    names = [
        name
        for name in dict.fromkeys([*intake.cohort.nuisances.names, *intake.describe])
        if _describable(frame[name])
    ]
    variables = Variables.of(
        frame[names], [*intake.categorical, *(name for name in names if frame[name].nunique() == 2)]
    )
    groups = {
        name: codes == code
        for name, code in {"reference": OTHER, "control": CONTROL, "case": CASE}.items()
        if code in codes
    }
    p = {
        f"p_{a}_{b}": np.nan_to_num(group_p_values(variables, groups[a], groups[b]), nan=1.0)
        for a, b in combinations(groups, 2)
    }
    groups["total"] = np.ones(len(codes), bool)
    table: dict[str, dict[str, object]] = {
        "people": {name: str(members.sum()) for name, members in groups.items()}
    }
    for at, (name, column) in enumerate(zip(names, variables.values.T, strict=True)):
        tests = {pair: values[at] for pair, values in p.items()}
        if name not in variables.schema.levels:
            table[name] = {
                group: _mean_and_sd(column[members], summarise(column).sd)
                for group, members in groups.items()
            } | tests
        for code, level in enumerate(variables.schema.levels.get(name, ())):
            counts = {
                group: ((column[members] == code).sum(), np.isfinite(column[members]).sum())
                for group, members in groups.items()
            }
            table[f"{name} = {level}"] = {
                group: f"{count} ({count / max(known, 1):.0%})" for group, (count, known) in counts.items()
            } | tests
    return pd.DataFrame.from_dict(table, orient="index").rename_axis("variable")
