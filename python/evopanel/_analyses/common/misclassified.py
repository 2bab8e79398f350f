"""How the people whom a model gets wrong differ from the others."""

import numpy as np
import pandas as pd

from evopanel._analyses.common.demographics import described, descriptors
from evopanel._data.diagnosis import case_rows
from evopanel._data.people import People
from evopanel._data.variables import Variables
from evopanel._intake.intake import Intake
from evopanel._results.group_table import summaries
from evopanel._stats.tests import group_p_values, holm
from evopanel._utils.arguments import Flags, Floats
from evopanel._validation.evaluator import HeldOut


def misclassified(intake: Intake, frame: pd.DataFrame, people: People, called: Flags) -> pd.DataFrame:
    """The three comparisons of Falahati et al., by Student's t-test or Pearson's chi-square."""
    rows = people.one_row_each()
    rows = rows[people.modelled[rows]]
    variables = descriptors(intake, frame[described(intake)].iloc[rows])
    is_case = case_rows(people)[rows]
    wrong = (called != case_rows(people))[rows]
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
            "first": summaries(variables, first, intake.smallest_group, intake.display),
            "second": summaries(variables, second, intake.smallest_group, intake.display),
        }
        tests = {
            "p": group_p_values(variables.values, variables.schema.is_categorical, first, second),
            "sparse": _sparse(variables, first, second),
        }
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
