"""Random-effects meta-analysis."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy
from scipy.special import stdtrit

from evopanel._utils.arguments import Floats

FEWEST_TO_POOL = 3


@dataclass(frozen=True)
class Pooled:
    mean: float
    error: float
    tau: float
    """The SD of the true values between studies."""
    count: int

    @classmethod
    def of(cls, values: Floats, errors: Floats) -> Self:
        """With tau by restricted maximum likelihood."""

        def deviance(tau: float) -> float:
            weights = 1 / (errors**2 + tau**2)
            deviations = values - np.average(values, weights=weights)
            return float(weights @ deviations**2 + np.log(weights.sum()) - np.log(weights).sum())

        # The likelihood may have two peaks, so a grid finds the higher one first.
        grid = np.linspace(0, 2 * np.ptp(values) + 1e-9, 201)
        best = int(np.argmin([deviance(tau) for tau in grid]))
        around = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
        refined = scipy.optimize.minimize_scalar(deviance, bounds=around, options={"xatol": 1e-9}).x
        tau = min(0.0, float(refined), key=deviance)
        weights = 1 / (errors**2 + tau**2)
        return cls(float(np.average(values, weights=weights)), float(weights.sum() ** -0.5), tau, len(values))

    def prediction_interval(self) -> tuple[float, float]:
        """For the true value in a new study, by Higgins, Thompson and Spiegelhalter."""
        reach = float(stdtrit(self.count - 2, 0.975) * np.hypot(self.tau, self.error))
        return self.mean - reach, self.mean + reach
