"""Held-out results within the levels of a column."""

from dataclasses import asdict

import numpy as np
import pandas as pd

from evopanel._data.people import CASE, CONTROL
from evopanel._data.variables import is_category, level_numbers, levels_of, plain_numbers, too_many_levels
from evopanel._intake.intake import Intake
from evopanel._validation.auc import Area
from evopanel._validation.calibration import calibration_measures
from evopanel._validation.evaluator import ABOVE_CUTOFF, PANEL, HeldOut
from evopanel._validation.risk import rates


def has_subgroups(column: pd.Series) -> bool:
    """Dates, ids, free text and empty columns have none."""
    if column.dtype.kind in "mMc" or column.isna().all():
        return False
    return not (is_category(column) and too_many_levels(len(levels_of(column)), len(column)))


def _levels(column: pd.Series, categorical: bool) -> "pd.Categorical[str]":
    if categorical or column.nunique() <= 6 or is_category(column):
        levels = levels_of(column)
        return pd.Categorical.from_codes(
            np.nan_to_num(level_numbers(column, levels)[0], nan=-1).astype(int), pd.Index(levels)
        )
    values = plain_numbers(column)[0]
    thirds = pd.Series(values).groupby(pd.qcut(values, 3, labels=False, duplicates="drop"))
    names = thirds.agg(lambda part: f"{part.min():.5g} to {part.max():.5g}")
    return pd.Categorical.from_codes(thirds.ngroup().fillna(-1).astype(int), pd.Index(names))


def subgroup_table(held_out: HeldOut, intake: Intake, name: str) -> pd.DataFrame:
    """A row for each level. A level with no case-control pair in any fold has no AUC."""
    if not has_subgroups(intake.table[name]):
        raise ValueError(f"Column {name!r} is empty, or holds dates or free text, so it gives no subgroups.")
    people, table = held_out.people, {}
    levels = _levels(intake.table[name], name in intake.categorical)
    for code, level in [*enumerate(levels.categories), (-1, "(missing)")]:
        members = (levels.codes == code) & people.classified
        if members.any():
            entries = members[held_out.rows]
            auc = asdict(Area.of(held_out, PANEL, members.astype(float)).estimate())
            calls = rates(held_out.scores[ABOVE_CUTOFF][entries] > 0, people.is_case[held_out.rows][entries])
            counts = {
                "cases": people.take(members).count(CASE),
                "controls": people.take(members).count(CONTROL),
            }
            table[level] = counts | {"auc": auc.pop("value"), **auc} | calls
            measures = calibration_measures(held_out.scores[PANEL], held_out, entries)
            for measure, value, low, high in measures.itertuples():
                table[level] |= {measure: value, f"{measure}_low": low, f"{measure}_high": high}
    return pd.DataFrame.from_dict(table, orient="index").rename_axis("level")
