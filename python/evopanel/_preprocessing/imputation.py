"""Steps that fill gaps."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evopanel._preprocessing.step import Step
from evopanel._utils.arguments import Flags, Floats
from evopanel._utils.arrays import fill_gaps, known_means, known_ranges, spans

_ROUNDS = 12
# A correlation that moves by less in a round is known far better than the data allow.
_SETTLED = 1e-3
# Correlations are shrunk as if by this many more people without any, so that few rows cannot mislead.
_PRIOR_PEOPLE = 2


@dataclass(frozen=True)
class ConstantFill(Step):
    """Gives every gap in a column the same value."""

    name = "constant_fill"
    by_column = ("values",)

    values: Floats

    def apply(self, columns: Floats, nuisances: Floats) -> Floats:
        return fill_gaps(columns, self.values)


class _Gaps:
    """The rows of a matrix that have gaps. People with the same gaps share one solve."""

    def __init__(self, gaps: Flags) -> None:
        self.rows = np.flatnonzero(gaps.any(axis=1))
        self.gaps = gaps[self.rows]
        self.groups = []
        for span in spans(len(self.rows), gaps.shape[1] ** 2):
            keys = np.ascontiguousarray(np.packbits(self.gaps[span], axis=1))
            _, first, pattern_of = np.unique(
                keys.view(f"V{keys.shape[1]}").ravel(), return_index=True, return_inverse=True
            )
            self.groups.append((span, self.gaps[span][first], pattern_of))

    def expect(self, scores: Floats, correlations: Floats) -> tuple[Floats, Floats]:
        """These rows' standard scores with each gap at its expected value, and the gaps' covariance."""
        identity, precision = np.eye(len(correlations)), np.linalg.inv(correlations)
        filled, uncertainty = np.where(self.gaps, 0.0, scores), np.zeros_like(identity)
        for span, patterns, pattern_of in self.groups:
            both = patterns[:, :, None] & patterns[:, None, :]
            covariances = (np.linalg.inv(np.where(both, precision, identity)) * both)[pattern_of]
            gradients = np.einsum("ij,jk->ik", filled[span], precision)
            filled[span] -= np.einsum("ijk,ik->ij", covariances, gradients)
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
        gaps = _Gaps(np.isnan(values)) if np.isnan(values).any() else None
        filled, products = values.copy("F"), np.zeros((width, width))
        for _ in range(_ROUNDS if gaps else 1):
            if gaps:
                scores, uncertainty = gaps.expect((values[gaps.rows] - means) / spreads, correlations)
                filled[gaps.rows] = means + scores * spreads
                products = uncertainty * np.outer(spreads, spreads)
            means = filled.sum(axis=0) / rows
            centred = filled - means
            covariances = (centred.T @ centred + products + _PRIOR_PEOPLE * np.diag(variances)) / (
                rows + _PRIOR_PEOPLE
            )
            before, spreads = correlations, np.sqrt(covariances.diagonal())
            correlations = covariances / np.outer(spreads, spreads)
            if np.abs(correlations - before).max(initial=0) < _SETTLED:
                break
        return cls(means * units, spreads * units, correlations)

    def apply(self, columns: Floats, nuisances: Floats) -> Floats:
        if not np.isnan(columns).any():
            return columns
        gaps, filled = _Gaps(np.isnan(columns)), columns.copy("F")
        known = columns[gaps.rows]
        scores, _ = gaps.expect((known - self.means) / self.spreads, self.correlations)
        filled[gaps.rows] = np.where(gaps.gaps, self.means + scores * self.spreads, known)
        return filled

    def select(self, columns: list[int]) -> Self:
        return type(self)(
            self.means[columns], self.spreads[columns], self.correlations[np.ix_(columns, columns)]
        )
