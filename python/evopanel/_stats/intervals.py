"""Values with their 95% intervals."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

Z_95 = float(ndtri(0.975))


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval."""

    value: float
    low: float
    high: float

    def __str__(self) -> str:
        if np.isnan(self.value):
            return "cannot be estimated"
        return f"{self.value:.3f} (95% interval {self.low:.3f} to {self.high:.3f})"

    def __float__(self) -> float:
        return self.value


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
