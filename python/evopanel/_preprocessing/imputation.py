"""Steps that fill gaps."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evopanel._preprocessing.step import Step
from evopanel._utils.arguments import Floats
from evopanel._utils.arrays import known_means, known_ranges, spans

_ROUNDS = 12
# Correlations are shrunk as if by this many more people without any, so that few rows cannot mislead.
_PRIOR_PEOPLE = 2


@dataclass(frozen=True)
class ConstantFill(Step):
    """Gives every gap in a column the same value."""

    name = "constant_fill"
    by_column = ("values",)

    values: Floats

    def apply(self, columns: Floats, nuisances: Floats) -> Floats:
        gaps = np.isnan(columns)
        return np.where(gaps, self.values, columns) if gaps.any() else columns


def _expect(scores: Floats, correlations: Floats) -> tuple[Floats, Floats]:
    """Standard scores with each gap at its expected value, and the sum of the gaps' covariances."""
    width = len(correlations)
    precision = np.linalg.inv(correlations)
    gaps = np.isnan(scores)
    filled = np.where(gaps, 0.0, scores)
    uncertainty = np.zeros((width, width))
    rows = np.flatnonzero(gaps.any(axis=1))
    for span in spans(len(rows), width * width):
        own = rows[span]
        # People with the same gaps share one solve.
        keys = np.ascontiguousarray(np.packbits(gaps[own], axis=1))
        _, first, pattern_of = np.unique(
            keys.view(f"V{keys.shape[1]}").ravel(), return_index=True, return_inverse=True
        )
        patterns = gaps[own[first]]
        both = patterns[:, :, None] & patterns[:, None, :]
        covariances = (np.linalg.inv(np.where(both, precision, np.eye(width))) * both)[pattern_of]
        gradients = np.einsum("ij,jk->ik", filled[own], precision)
        filled[own] -= np.einsum("ijk,ik->ij", covariances, gradients)
        uncertainty += covariances.sum(axis=0)
    return filled, uncertainty


@dataclass(frozen=True)
class RegressionFill(Step):
    """Fills a gap by regression on the person's other columns, as a multivariate normal implies."""

    name = "regression_fill"
    by_column = ()

    means: Floats
    spreads: Floats
    correlations: Floats

    @classmethod
    def learn(cls, columns: Floats) -> Self:
        """By expectation maximisation, so that rows with gaps count too. The outcome takes no part."""
        rows, width = columns.shape
        ranges = known_ranges(columns)
        units = np.where(ranges > 0, ranges, 1.0)
        values = columns / units
        means = known_means(values)
        variances = np.where(ranges > 0, known_means((values - means) ** 2), 1.0)
        spreads = np.sqrt(variances)
        correlations = np.eye(width)
        for _ in range(_ROUNDS if np.isnan(values).any() else 1):
            scores, uncertainty = _expect((values - means) / spreads, correlations)
            filled = means + scores * spreads
            means = filled.mean(axis=0)
            products = (filled - means).T @ (filled - means) + uncertainty * np.outer(spreads, spreads)
            covariances = (products + _PRIOR_PEOPLE * np.diag(variances)) / (rows + _PRIOR_PEOPLE)
            spreads = np.sqrt(np.diag(covariances))
            correlations = covariances / np.outer(spreads, spreads)
        return cls(means * units, spreads * units, correlations)

    def apply(self, columns: Floats, nuisances: Floats) -> Floats:
        gaps = np.isnan(columns)
        if not gaps.any():
            return columns
        scores, _ = _expect((columns - self.means) / self.spreads, self.correlations)
        return np.where(gaps, self.means + scores * self.spreads, columns)

    def select(self, columns: list[int]) -> Self:
        return type(self)(
            self.means[columns], self.spreads[columns], self.correlations[np.ix_(columns, columns)]
        )
