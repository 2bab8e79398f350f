"""The classical tests of the tables.

They use scipy.special, since importing scipy.stats takes about as long as a small study.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtr, stdtr

from evopanel._utils.arguments import Flags, Floats
from evopanel._utils.arrays import ranks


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


def _two_sided(t: Any, degrees: Any) -> Any:
    return 2 * stdtr(degrees, -np.abs(t))


def t_test(first: Summary, second: Summary, *, welch: bool) -> tuple[Any, Any]:
    """The statistic and the two-sided p-value."""
    with np.errstate(invalid="ignore", divide="ignore"):
        counts = np.array([first.count, second.count], float)
        variances = np.square([first.sd, second.sd])
        degrees = counts.sum(axis=0) - 2
        if not welch:
            variances = ((counts - 1) * variances).sum(axis=0) / degrees
        shares = variances / counts
        if welch:
            degrees = np.nan_to_num(shares.sum(axis=0) ** 2 / (shares**2 / (counts - 1)).sum(axis=0), nan=1)
        statistic = np.subtract(first.mean, second.mean) / np.sqrt(shares.sum(axis=0))
    return statistic, _two_sided(statistic, degrees)


def paired_t_test(differences: Floats) -> tuple[float, float]:
    """The statistic and the two-sided p-value; NaN for fewer than two differences, or equal ones."""
    if len(np.unique(differences.round(12))) < 2:
        return np.nan, np.nan
    statistic = float(differences.mean() / differences.std(ddof=1) * np.sqrt(len(differences)))
    return statistic, float(_two_sided(statistic, len(differences) - 1))


def chi_square(counts: Any) -> tuple[float, float]:
    """Pearson's statistic without continuity correction, and its p-value. Empty levels are dropped."""
    table = np.asarray(counts)
    table = table[table.any(axis=1)][:, table.any(axis=0)]
    if min(table.shape) < 2:
        return np.nan, np.nan
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    statistic = float(((table - expected) ** 2 / expected).sum())
    return statistic, float(chdtrc((table.shape[0] - 1) * (table.shape[1] - 1), statistic))


def group_p_values(
    values: Floats, counted: Flags, first: Flags, second: Flags, *, welch: bool = False
) -> Floats:
    """A t-test for each column, or the chi-square test for those that are `counted`."""
    p: Floats = np.array(t_test(summarise(values[first]), summarise(values[second]), welch=welch)[1])
    for at in np.flatnonzero(counted):
        levels = np.unique(values[:, at])
        p[at] = chi_square([(values[rows, at, None] == levels).sum(axis=0) for rows in (first, second)])[1]
    return p


def rank_sum_p(first: Floats, second: Floats) -> float:
    """Mann and Whitney's test, in its normal form with corrections for ties and continuity."""
    both = np.r_[first, second]
    counts = np.unique(both, return_counts=True)[1]
    total, pairs = len(both), len(first) * len(second)
    if not pairs or len(counts) < 2:
        return np.nan
    wins = ranks(both)[: len(first)].sum() - len(first) * (len(first) + 1) / 2
    ties = (counts.astype(float) ** 3 - counts).sum() / (total * (total - 1))
    spread = np.sqrt(pairs * (total + 1 - ties) / 12)
    return float(2 * ndtr(-max(abs(wins - pairs / 2) - 0.5, 0) / spread))


def standardised_difference(first: Floats, second: Floats, *, of_levels: bool) -> float:
    """The size of a difference in SDs. For levels, it is the Mahalanobis distance between their shares."""
    if not of_levels:
        spread = np.sqrt((first.var(ddof=1) + second.var(ddof=1)) / 2)
        return float(abs(first.mean() - second.mean()) / spread) if spread else np.nan
    if not np.isin(first, second).any():
        return np.nan
    levels = np.union1d(first, second)
    shares = [(sample[:, None] == levels).mean(axis=0) for sample in (first, second)]
    covariance = np.mean([np.diag(own) - np.outer(own, own) for own in shares], axis=0)
    gap = shares[0] - shares[1]
    return float(np.sqrt(max(gap @ np.linalg.pinv(covariance, 1e-12, hermitian=True) @ gap, 0)))


def permutation_p(observed: float, null: Floats) -> float:
    """The real labels count as one of the shuffles. A shuffle that gave no value counts as doing as well."""
    return float((1 + (~(null < observed - 1e-12)).sum()) / (1 + len(null)))


def repeated_split_p(differences: Floats, test_to_train: float = 0.0) -> Floats:
    """The paired t-test down each column; with `test_to_train`, as Nadeau and Bengio correct it."""
    splits = len(differences)
    means = np.abs(differences.mean(axis=0))
    errors = np.sqrt((1 / splits + test_to_train) * differences.var(axis=0, ddof=1))
    return np.asarray(_two_sided(means / np.maximum(errors, 1e-12), splits - 1))


def holm(p: Floats) -> Floats:
    """P-values adjusted so that the chance of any false finding among them is controlled."""
    order = np.argsort(p, kind="stable")[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)))
    return adjusted
