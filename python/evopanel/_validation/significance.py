"""The classical tests of the papers' tables."""

from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from evopanel._arguments import Floats


class Summary(NamedTuple):
    """A sample, or one for each column."""

    mean: Any
    sd: Any
    count: Any


def summarise(values: Floats) -> Summary:
    """Gaps are skipped."""
    count = np.isfinite(values).sum(axis=0)
    with np.errstate(invalid="ignore", divide="ignore"):
        mean = np.nansum(values, axis=0) / count
        return Summary(mean, np.sqrt(np.nansum((values - mean) ** 2, axis=0) / (count - 1)), count)


def t_test(first: Summary, second: Summary, *, welch: bool) -> tuple[Any, Any]:
    """The statistic and the two-sided p-value."""
    with np.errstate(invalid="ignore", divide="ignore"):
        result = stats.ttest_ind_from_stats(*first, *second, equal_var=not welch)
    return result.statistic, result.pvalue


def paired_t_test(differences: Floats) -> tuple[float, float]:
    """The statistic and the two-sided p-value; NaN for fewer than two differences, or equal ones."""
    if len(np.unique(differences.round(12))) < 2:
        return np.nan, np.nan
    result = stats.ttest_1samp(differences, 0.0)
    return float(result.statistic), float(result.pvalue)


def chi_square(counts: Any) -> tuple[float, float]:
    """Pearson's statistic without continuity correction, and its p-value. Empty levels are dropped."""
    table = np.asarray(counts)
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if min(table.shape) < 2:
        return np.nan, np.nan
    result = stats.chi2_contingency(table, correction=False)
    return float(result.statistic), float(result.pvalue)
