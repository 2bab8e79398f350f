"""Table 1 of a paper: who is in each group."""

from collections.abc import Collection
from itertools import combinations

import numpy as np
import pandas as pd

from evopanel._data.display import Display
from evopanel._data.variables import Variables
from evopanel._intake.columns.levels import as_levels
from evopanel._output.table_text import decimals_for, mean_and_sd
from evopanel._stats.tests import group_p_values, rank_sum_p, standardised_difference, summarise
from evopanel._utils.arguments import Flags, Floats, Integers
from evopanel._utils.arrays import absolute_skewness
from evopanel._utils.frames import with_columns
from evopanel._utils.privacy import without_small_levels

_TOO_FEW = "too few"
_MOST_SKEWNESS = 1.0
_FEWEST_FOR_SKEWNESS = 50


def as_described(frame: pd.DataFrame, with_levels: Collection[str], smallest_group: int) -> Variables:
    """A column of two values is counted too, and not averaged. A level of too few people joins another."""
    categorical = [name for name in frame.columns if name in with_levels or frame[name].nunique() == 2]
    people = np.arange(len(frame))
    hidden = {
        name: pd.Series(without_small_levels(as_levels(frame[name]), people, smallest_group), frame.index)
        for name in categorical
    }
    return Variables.of(with_columns(frame, hidden), categorical)


def summaries(variables: Variables, members: Flags, smallest_group: int, display: Display) -> list[str]:
    """Each variable's mean and SD, or the count of each of its levels."""
    texts = []
    for name, column in zip(variables.names, variables.values.T, strict=True):
        own = column[members & np.isfinite(column)]
        if len(own) < max(2, smallest_group):
            texts.append(_TOO_FEW)
        elif levels := variables.schema.levels.get(name):
            shown = [display.level(name, level) for level in levels]
            counts = zip(shown, np.bincount(own.astype(int), minlength=len(levels)), strict=True)
            texts.append("; ".join(f"{level}: {count} ({count / len(own):.0%})" for level, count in counts))
        else:
            mean, sd, _ = summarise(own)
            texts.append(mean_and_sd(mean, sd, summarise(column).sd))
    return texts


def group_table(
    variables: Variables, groups: dict[str, Flags], smallest_group: int, display: Display
) -> pd.DataFrame:
    """The papers' form, with means and a p-value for each pair of groups.

    The cases come last, and an empty group is left out.
    """
    groups = {
        name: groups[name] for name in sorted(groups, key=lambda name: name == "case") if groups[name].any()
    }
    texts = {
        name: [str(members.sum()), *summaries(variables, members, smallest_group, display)]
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


def _is_skewed(samples: list[Floats]) -> bool:
    """Within the groups, so that a difference between them is not taken for a long tail."""
    residuals = np.concatenate([sample - sample.mean() for sample in samples if len(sample)] or [np.zeros(1)])
    large = [sample for sample in samples if len(sample) >= _FEWEST_FOR_SKEWNESS]
    return any(absolute_skewness(own[:, None])[0] > _MOST_SKEWNESS for own in [residuals, *large])


def _decimals_of_quartiles(values: Floats) -> int:
    """At most one more than the values have."""
    most = decimals_for(np.ptp(np.quantile(values, [0.25, 0.75])) or values.std())
    return next((places + 1 for places in range(most) if (values.round(places) == values).all()), most)


def _median_and_quartiles(sample: Floats, decimals: int) -> str:
    low, median, high = (f"{value:.{decimals}f}" for value in np.quantile(sample, [0.25, 0.5, 0.75]))
    return f"{median} ({low} to {high})"


def table_one(
    variables: Variables, gaps: Integers, groups: dict[str, Flags], smallest_group: int, display: Display
) -> pd.DataFrame:
    """As journals ask for it: medians for skewed values, standardised differences, and counts of gaps."""
    table = group_table(variables, groups, smallest_group, display)
    present = [group for group in table.columns if group in groups]
    differences = pd.Series(np.nan, table.index)
    for row, (name, column) in enumerate(zip(variables.names, variables.values.T, strict=True), 1):
        known, has_levels = np.isfinite(column), name in variables.schema.levels
        samples = {group: column[groups[group] & known] for group in present}
        compared = [samples.get(group, np.zeros(0)) for group in ("case", "control")]
        if min(map(len, compared)) >= max(2, smallest_group):
            differences.iloc[row] = standardised_difference(*compared, of_levels=has_levels)
        if has_levels or not _is_skewed(list(samples.values())):
            continue
        decimals = _decimals_of_quartiles(column[known])
        cells: dict[str, str | float] = {
            group: _median_and_quartiles(sample, decimals)
            for group, sample in (samples | {"total": column[known]}).items()
            if table[group].iloc[row] != _TOO_FEW
        }
        cells |= {f"p_{a}_{b}": rank_sum_p(samples[a], samples[b]) for a, b in combinations(present, 2)}
        for header, cell in cells.items():
            table.iloc[row, table.columns.tolist().index(header)] = cell
    return table.assign(standardised_difference=differences, missing=pd.array([None, *gaps], "Int64"))
