"""The outcome of a permutation test of an OPLS model."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import pandas as pd

from evopanel._plots import opls as plots
from evopanel._stats.tests import permutation_p

if TYPE_CHECKING:
    from evopanel._plots.chart import Chart


@dataclass(frozen=True)
class PermutationTest:
    """The real R2Y and Q2 of one pass of the folds, their p-values, and a row for each shuffle."""

    r2y: float
    q2: float
    r2y_p: float
    q2_p: float
    shuffles: pd.DataFrame

    @classmethod
    def _of(cls, fits: pd.DataFrame) -> Self:
        """The first row of `fits` has the true labels."""
        r2y, q2 = fits["r2y"].to_numpy(), fits["q2"].to_numpy()
        r2y_p, q2_p = (permutation_p(values[0], values[1:]) for values in (r2y, q2))
        return cls(float(r2y[0]), float(q2[0]), r2y_p, q2_p, fits[1:])

    def plot(self) -> "Chart":
        """R2Y and Q2 with shuffled labels, and with the true ones."""
        return plots.permutations(self.shuffles, {"r2y": (self.r2y, self.r2y_p), "q2": (self.q2, self.q2_p)})
