"""AUCs with their uncertainty: of fixed scores by DeLong's method, and of a cross-validated procedure."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evopanel import _core
from evopanel._data.people import CASE, CONTROL, People
from evopanel._stats.intervals import UNKNOWN, Z_95, Estimate, difference, wilson
from evopanel._utils.arguments import Floats
from evopanel._validation.evaluator import HeldOut


@dataclass(frozen=True)
class Area:
    """An AUC, and how far each person pulls it in each repeat."""

    value: float
    pulls: Floats
    smaller_group: int
    refitted: bool
    """Whether the scores come from models that were trained on each other's test rows."""

    @classmethod
    def of(cls, held_out: HeldOut, name: str, weights: Floats | None = None) -> Self:
        """Cases are compared only with the controls of their own fold, whom the same model scored.

        A pair counts as the product of its rows' `weights`. With no pair at all, the value is NaN.
        """
        people, rows = held_out.people, held_out.rows
        own, is_case = np.ones(len(rows)) if weights is None else weights[rows], people.is_case[rows]
        rivals, won = _core.placements(held_out.scores[name], is_case, own, held_out.folds).T * own
        present = people if weights is None else people.take(weights > 0)
        counts = np.array([present.count(CONTROL), present.count(CASE)])
        pulls = np.zeros((held_out.repeats.max() + 1, people.subjects.max() + 1))
        value = float(won.sum() / rivals.sum()) if rivals.any() else np.nan
        if rivals.any():
            unbiased = np.sqrt(counts / np.maximum(counts - 1, 1))[is_case.astype(int)]
            shares = (won - value * rivals) * unbiased * (2 * len(pulls) / rivals.sum())
            np.add.at(pulls, (held_out.repeats, people.subjects[rows]), shares)
        return cls(value, pulls, int(counts.min()), bool(held_out.folds.any()))

    @classmethod
    def of_fixed(cls, scores: Floats, people: People, weights: Floats | None = None) -> Self:
        """For scores from a model that has seen none of these people."""
        return cls.of(HeldOut.of_fixed(people, {"": np.ascontiguousarray(scores)}), "", weights)

    @property
    def variance(self) -> float:
        """DeLong's variance, plus what it misses when the same people both train and test the models.

        The addition is the variance of each person's pull between repeats, which only the models and the
        folds can cause. It is capped by Cauchy and Schwarz: a person's effect as a training row can at
        most double the variance from their effect as a test row. docs/measurements.md has the coverage.
        """
        given_models = float((self.pulls**2).sum(axis=1).mean())
        if not self.refitted:
            return given_models
        doubled = 2 * float((self.pulls.mean(axis=0) ** 2).sum())
        if len(self.pulls) == 1:
            return doubled
        return min(given_models + float(self.pulls.var(axis=0, ddof=1).sum()), doubled)

    def estimate(self) -> Estimate:
        if np.isnan(self.value):
            return UNKNOWN
        reach = Z_95 * self.variance**0.5
        # Near 0 or 1 the estimate is skewed, and a symmetric interval would flatter it.
        if not self.refitted and 0 < 3 * reach < min(self.value, 1 - self.value):
            return Estimate(self.value, self.value - reach, self.value + reach)
        spread = self.value * (1 - self.value)
        return wilson(self.value, spread / self.variance if spread and self.variance else self.smaller_group)

    def minus(self, other: Self) -> tuple[Estimate, float]:
        """The paired difference, and its two-sided p-value."""
        gap = type(self)(
            self.value - other.value, self.pulls - other.pulls, self.smaller_group, self.refitted
        )
        return difference(gap.value, gap.variance**0.5)
