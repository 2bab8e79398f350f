"""The share of pairs that scores rank correctly, such as the AUC, with its uncertainty."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import logit

from evopanel._data.diagnosis import row_weights
from evopanel._data.outcome import EVENT, NO_EVENT
from evopanel._data.people import People
from evopanel._stats.intervals import UNKNOWN, Z_95, Estimate, difference, wilson
from evopanel._utils.arguments import Floats
from evopanel._validation.evaluator import HeldOut
from evopanel._validation.influence import by_person, variance_of

# With fewer people in a group, DeLong's variance is often far too small by chance.
FEWEST_FOR_DELONG_ALONE = 50


def _effective_sizes(people: People, weights: Floats) -> tuple[float, float]:
    """Kish's, with each person counted once."""
    sizes = []
    for group in (NO_EVENT, EVENT):
        # Where events are compared with each other, everyone is a rival.
        rows = people.strata == group if group in people.outcome.needed_strata else people.modelled
        by_person = np.zeros(people.subjects.max() + 1)
        np.maximum.at(by_person, people.subjects[rows], weights[rows])
        sizes.append(float(by_person.sum() ** 2 / (by_person @ by_person)) if by_person.any() else 0.0)
    return sizes[0], sizes[1]


@dataclass(frozen=True)
class Concordance:
    """An AUC, and how far each person moves it in each repeat."""

    value: float
    influences: Floats
    group_sizes: tuple[float, float]
    """The numbers of controls and of cases, or with weights their effective numbers."""
    refitted: bool
    """Whether the scores come from models that were trained on each other's test rows."""

    @classmethod
    def of(cls, held_out: HeldOut, name: str, weights: Floats | None = None) -> Self:
        """Rows are compared only with those of their own fold, which the same model scored, and site.

        A pair counts as the product of its rows' `weights`. With no pair at all, the value is NaN.
        """
        people, rows = held_out.people, held_out.rows
        weights = row_weights(people) * (1.0 if weights is None else weights)
        own = weights[rows]
        rivals, won = held_out.outcome.placements(held_out.scores[name], own, held_out.sets).T * own
        present = people.take(weights > 0)
        counts = np.array([present.count(NO_EVENT), present.count(EVENT)])
        value = np.nan
        shares = np.zeros(len(rows))
        if rivals.any():
            value = float(won.sum() / rivals.sum())
            unbiased = np.sqrt(counts / np.maximum(counts - 1, 1))[held_out.outcome.strata]
            shares = (won - value * rivals) * unbiased * (2 / rivals.sum())
        return cls(
            value, by_person(shares, held_out), _effective_sizes(people, weights), bool(held_out.folds.any())
        )

    @classmethod
    def of_fixed(cls, scores: Floats, people: People, weights: Floats | None = None) -> Self:
        """For scores from a model that has seen none of these people."""
        return cls.of(HeldOut.of_fixed(people, {"": np.ascontiguousarray(scores)}), "", weights)

    @property
    def variance(self) -> float:
        """DeLong's, and more if the models were refitted."""
        return variance_of(self.influences, refitted=self.refitted)

    def _typical_variance(self) -> float:
        """Newcombe's (2006), which follows from the AUC and the group sizes alone."""
        auc, (controls, cases) = self.value, self.group_sizes
        shared = (1 - auc) / (2 - auc) + auc / (1 + auc)
        return auc * (1 - auc) * (1 + ((controls + cases) / 2 - 1) * shared) / (controls * cases)

    def on_logit_scale(self) -> tuple[float, float]:
        """The value and its standard error. A perfect ranking counts as if half a pair were wrong."""
        half_pair = 0.5 / np.prod(self.group_sizes)
        inside = replace(self, value=float(np.clip(self.value, half_pair, 1 - half_pair)))
        variance = self.variance
        if min(self.group_sizes) < FEWEST_FOR_DELONG_ALONE or not variance:
            variance = max(variance, inside._typical_variance())
        return float(logit(inside.value)), float(variance**0.5 / (inside.value * (1 - inside.value)))

    def estimate(self) -> Estimate:
        if np.isnan(self.value):
            return UNKNOWN
        variance = self.variance
        smaller_group = min(self.group_sizes)
        reach = Z_95 * variance**0.5
        if smaller_group < FEWEST_FOR_DELONG_ALONE:
            variance = max(variance, self._typical_variance())
        # Near 0 or 1 the estimate is skewed, and a symmetric interval would flatter it.
        elif not self.refitted and 0 < 3 * reach < min(self.value, 1 - self.value):
            return Estimate(self.value, self.value - reach, self.value + reach)
        spread = self.value * (1 - self.value)
        return wilson(self.value, spread / variance if spread and variance else smaller_group)

    def minus(self, other: Self) -> tuple[Estimate, float]:
        """The paired difference, and its two-sided p-value."""
        gap = replace(self, value=self.value - other.value, influences=self.influences - other.influences)
        return difference(gap.value, gap.variance**0.5)
