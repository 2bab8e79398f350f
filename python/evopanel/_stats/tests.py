"""The classical tests of the papers' tables."""

from typing import Any, NamedTuple

import numpy as np
import scipy

from evopanel._utils.arguments import Flags, Floats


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
        return Summary(
            mean, np.sqrt(np.nansum((values - mean) ** 2, axis=0) / np.maximum(count - 1, 0)), count
        )


def t_test(first: Summary, second: Summary, *, welch: bool) -> tuple[Any, Any]:
    """The statistic and the two-sided p-value."""
    with np.errstate(invalid="ignore", divide="ignore"):
        result = scipy.stats.ttest_ind_from_stats(*first, *second, equal_var=not welch)
    return result.statistic, result.pvalue


def paired_t_test(differences: Floats) -> tuple[float, float]:
    """The statistic and the two-sided p-value; NaN for fewer than two differences, or equal ones."""
    if len(np.unique(differences.round(12))) < 2:
        return np.nan, np.nan
    result = scipy.stats.ttest_1samp(differences, 0.0)
    return float(result.statistic), float(result.pvalue)


def chi_square(counts: Any) -> tuple[float, float]:
    """Pearson's statistic without continuity correction, and its p-value. Empty levels are dropped."""
    table = np.asarray(counts)
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if min(table.shape) < 2:
        return np.nan, np.nan
    result = scipy.stats.chi2_contingency(table, correction=False)
    return float(result.statistic), float(result.pvalue)


def group_p_values(
    values: Floats, counted: Flags, first: Flags, second: Flags, *, welch: bool = False
) -> Floats:
    """A t-test for each column, or the chi-square test for those that are `counted`."""
    p: Floats = np.array(t_test(summarise(values[first]), summarise(values[second]), welch=welch)[1])
    for at in np.flatnonzero(counted):
        levels = np.unique(values[:, at])
        p[at] = chi_square([(values[rows, at, None] == levels).sum(axis=0) for rows in (first, second)])[1]
    return p


def permutation_p(observed: float, null: Floats) -> float:
    """The real labels count as one of the shuffles. A shuffle that gave no value counts as doing as well."""
    return float((1 + (~(null < observed - 1e-12)).sum()) / (1 + len(null)))


def repeated_split_p(differences: Floats, test_to_train: float = 0.0) -> Floats:
    """The paired t-test down each column; with `test_to_train`, as Nadeau and Bengio correct it."""
    splits = len(differences)
    means = np.abs(differences.mean(axis=0))
    errors = np.sqrt((1 / splits + test_to_train) * differences.var(axis=0, ddof=1))
    return np.asarray(2 * scipy.stats.t.sf(means / np.maximum(errors, 1e-12), splits - 1))


def holm(p: Floats) -> Floats:
    """P-values adjusted so that the chance of any false finding among them is controlled."""
    order = np.argsort(p, kind="stable")[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)))
    return adjusted
