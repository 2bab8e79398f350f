"""Each feature's difference between the groups."""

import numpy as np
import pandas as pd

from evopanel._cohort.cohort import Cohort
from evopanel._cohort.people import CASE, CONTROL, OTHER
from evopanel._validation.significance import chi_square, summarise, t_test


def univariate_table(cohort: Cohort) -> pd.DataFrame:
    """Uncorrected means, with Student's t-test, or the chi-square test for a category or a yes/no feature.

    Each person counts once, with their first row as a case, or else their first row.
    """
    cases_first = np.argsort(-cohort.people.groups, kind="stable")
    cohort = cohort.take(cases_first[np.unique(cohort.people.subjects[cases_first], return_index=True)[1]])
    values, groups, schema = cohort.features.values, cohort.people.groups, cohort.features.schema
    named = {"reference": OTHER, "control": CONTROL, "case": CASE}
    summaries = {
        name: summarise(values[groups == code])
        for name, code in named.items()
        if code != OTHER or OTHER in groups
    }
    columns = {
        f"{name}_{part}": getattr(summary, part)
        for name, summary in summaries.items()
        for part in ("count", "mean", "sd")
    }
    table = pd.DataFrame(columns, pd.Index(schema.names, name="feature"))
    table.loc[list(schema.levels), ~table.columns.str.endswith("count")] = np.nan
    p, tests = (
        t_test(summaries["case"], summaries["control"], welch=False)[1],
        np.full(len(table), "t", object),
    )
    at_an_end = np.isnan(values) | (values == np.fmin.reduce(values)) | (values == np.fmax.reduce(values))
    for at in np.flatnonzero(at_an_end.all(axis=0) | table.index.isin(list(schema.levels))):
        levels = np.unique(values[:, at])
        counts = [(values[groups == code, at, None] == levels).sum(axis=0) for code in (CASE, CONTROL)]
        p[at], tests[at] = chi_square(counts)[1], "chi-square"
    return table.assign(test=tests, p=p)
