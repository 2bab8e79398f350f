"""Chooses the few features that best imitate a larger model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evopanel._preprocessing.design import Design
from evopanel._search.costs import Costs
from evopanel._utils.arguments import Floats

# A column with this penalty rests on few people: a level under about 4%, or values for under a quarter.
_SPARSE = 4.0
_CLEAR_Z = 3.0
_LAST_RESORT = 1e-6


@dataclass(frozen=True)
class Target:
    """A model of a design's `standardised` columns."""

    slopes: Floats
    scores: Floats
    shrinkage: float
    """Added to each column's variance. Without it, imitation chases the differences of related tests."""


def _priorities(design: Design) -> Floats:
    """For each feature: 1, or next to nothing if it rests on few people and luck could explain them."""
    response = design.response - design.response.mean()
    squared_z = (response @ design.standardised) ** 2 / max(float(response @ response), 1e-300)
    is_sound = (design.penalties < _SPARSE) | (squared_z > _CLEAR_Z**2)
    has_sound_column = np.logical_or.reduceat(is_sound, design.bounds[:-1])
    return np.asarray(np.where(has_sound_column, 1.0, _LAST_RESORT))


def imitate(
    design: Design, target: Target, candidates: Sequence[int], count: int, costs: Costs | None = None
) -> list[int]:
    """After those in `always`, the `count` candidates that forward least squares takes to match `target`.

    The largest gain may use up a budget, so gains are also tried for their price, and the best match kept.
    """
    price_powers = (0.0, 0.5, 1.0) if costs and np.isfinite(costs.budget) else (0.0,)
    priorities = _priorities(design)
    tries = [
        _forward(design, target, candidates, count, costs, price_power, priorities)
        for price_power in price_powers
    ]
    return max(tries, key=lambda tried: round(tried[0], 12))[1]


def _forward(
    design: Design,
    target: Target,
    candidates: Sequence[int],
    count: int,
    costs: Costs | None,
    price_power: float,
    priorities: Floats,
) -> tuple[float, list[int]]:
    """The variance matched, and the features. Each gain is divided by a power of its price."""
    columns = design.standardised
    starts = design.bounds[:-1]
    rows = len(columns)
    shrinkages = target.shrinkage * design.penalties
    # What each column still shares with the model, and its variance, given the columns taken so far.
    shared = target.scores @ columns / rows + shrinkages * target.slopes
    variances = 1 + shrinkages
    factors = np.empty((0, len(variances)))
    open_to = np.isin(np.arange(len(starts)), candidates)
    several = np.flatnonzero(open_to & (np.diff(design.bounds) > 1)).tolist()

    def gain_of(feature: int) -> float:
        own = design.columns_of([feature])
        covariance = columns[:, own].T @ columns[:, own] / rows - factors[:, own].T @ factors[:, own]
        return float(shared[own] @ np.linalg.solve(covariance + np.diag(shrinkages[own]), shared[own]))

    order: list[int] = []
    matched = 0.0
    for place in range(len(design.always) + min(count, len(candidates))):
        if place < len(design.always):
            feature = design.always[place]
        else:
            gains = shared[starts] ** 2 / np.maximum(variances[starts], 1e-12)
            gains[several] = [gain_of(at) if open_to[at] else 0.0 for at in several]
            gains *= priorities
            if costs:
                extra = costs.extra(order)
                open_to &= costs.total(order) + extra <= costs.limit
                gains /= (0.01 + extra / (max(costs.prices) or 1)) ** price_power
            if not open_to.any():
                break
            feature = int(np.where(open_to, gains.round(12), -1.0).argmax())
        order.append(feature)
        open_to[feature] = False
        for column in design.columns_of([feature]):
            covariances = columns[:, column] @ columns / rows - factors[:, column] @ factors
            factor = covariances / np.sqrt(variances[column])
            matched += shared[column] ** 2 / variances[column]
            shared -= factor * shared[column] / np.sqrt(variances[column])
            variances -= factor**2
            factors = np.vstack([factors, factor])
    return matched, order
