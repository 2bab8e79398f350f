"""Values with their 95% intervals."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

Z_95 = float(ndtri(0.975))


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. It prints with the interval, and formats as the value alone.

    Parameters
    ----------
    value, low, high : float
        The value, and the two ends of its interval. They are also its attributes.

    Examples
    --------
    >>> from evopanel import Estimate
    >>> auc = Estimate(0.902, 0.843, 0.941)
    >>> print(auc)
    0.902 (95% interval 0.843 to 0.941)
    >>> f"{auc:.2f}"
    '0.90'
    """

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        if np.isnan(self.value):
            return "cannot be estimated"
        return f"{self.value:.3f} (95% interval {self.low:.3f} to {self.high:.3f})"

    def __float__(self) -> float:
        return self.value

    def __format__(self, spec: str) -> str:
        return format(self.value, spec) if spec else str(self)

    def __round__(self, digits: int | None = None) -> float:
        return round(self.value, digits)


UNKNOWN = Estimate(np.nan, 0.0, 1.0)


def difference(value: float, error: float) -> tuple[Estimate, float]:
    """A difference with its normal interval, and the two-sided p-value that it is zero."""
    p = float(2 * ndtr(-abs(value) / error)) if error else float(value == 0)
    return Estimate(value, value - Z_95 * error, value + Z_95 * error), p


def wilson(share: float, count: float) -> Estimate:
    """Wilson's interval for a share of `count` independent trials."""
    prior = Z_95**2 / count
    centre = share + prior / 2
    reach = np.sqrt(prior * share * (1 - share) + prior**2 / 4)
    low, high = np.clip(np.array([centre - reach, centre + reach]) / (1 + prior), 0, 1).round(14).tolist()
    return Estimate(share, low, high)


def weighted_mean(first: Estimate, second: Estimate, weight: float) -> Estimate:
    """Of two independent estimates, with `weight` on the first. The interval is Zou and Donner's."""
    value = weight * first.value + (1 - weight) * second.value
    below = np.hypot(weight * (first.value - first.low), (1 - weight) * (second.value - second.low))
    above = np.hypot(weight * (first.high - first.value), (1 - weight) * (second.high - second.value))
    return Estimate(value, float(value - below), float(value + above))


def ratio(top: Estimate, bottom: Estimate) -> Estimate:
    """Of two independent shares, by the same method on the log scale."""
    if not bottom.value:
        return Estimate(np.inf if top.value else np.nan, top.low / bottom.high, np.inf)
    if not top.value:
        return Estimate(0.0, 0.0, top.high / bottom.low)
    value = top.value / bottom.value
    below = np.hypot(np.log(top.value / top.low), np.log(bottom.high / bottom.value))
    above = np.hypot(np.log(top.high / top.value), np.log(bottom.value / bottom.low))
    return Estimate(value, float(value / np.exp(below)), float(value * np.exp(above)))
