"""Each feature's difference between the groups."""

import numpy as np
import pandas as pd

from evopanel._data.cohort import Cohort
from evopanel._data.outcome import EVENT, NO_EVENT, UNMODELLED
from evopanel._data.variables import at_most_two_values
from evopanel._stats.tests import group_p_values, summarise


def univariate_table(cohort: Cohort) -> pd.DataFrame:
    """Uncorrected means, with Student's t-test, or the chi-square test for a category or a yes/no feature.

    Each person counts once, with their first row as a case, or else their first row.
    """
    cohort = cohort.take(cohort.people.one_row_each())
    values = cohort.features.values
    groups = cohort.people.strata
    schema = cohort.features.schema
    named = {"reference": UNMODELLED, "control": NO_EVENT, "case": EVENT}
    summaries = {
        name: summarise(values[groups == code])
        for name, code in named.items()
        if code != UNMODELLED or UNMODELLED in groups
    }
    columns = {
        f"{name}_{part}": getattr(summary, part)
        for name, summary in summaries.items()
        for part in ("count", "mean", "sd")
    }
    table = pd.DataFrame(columns, pd.Index(schema.names, name="feature"))
    table.loc[list(schema.levels), ~table.columns.str.endswith("count")] = np.nan
    counted = at_most_two_values(values) | table.index.isin(list(schema.levels))
    p = group_p_values(values, counted | schema.is_categorical, groups == EVENT, groups == NO_EVENT)
    return table.assign(test=np.where(counted, "chi-square", "t"), p=p)
