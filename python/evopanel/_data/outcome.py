"""What is to be predicted. Searches and validation see an outcome only through this class."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from evopanel._stats.fit import Fit
from evopanel._utils.arguments import Flags, Floats, Integers

NO_EVENT = 0
EVENT = 1
UNMODELLED = -1


@dataclass(frozen=True)
class Outcome(ABC):
    """Each array has an entry for each row. The methods that fit or score expect modelled rows only."""

    needed_strata: ClassVar[tuple[int, ...]] = (EVENT, NO_EVENT)
    """The strata without which nothing can be learned."""
    score_name: ClassVar[str]
    """What a search maximises, for a sentence."""

    strata: NDArray[np.int8]
    """Every fold gets its share of EVENT and NO_EVENT. UNMODELLED rows only define the correction."""

    def __len__(self) -> int:
        return len(self.strata)

    def take(self, rows: Integers | Flags) -> Self:
        return replace(self, **{name: values[rows] for name, values in self.arrays.items()})

    @property
    def arrays(self) -> dict[str, Any]:
        return {name: values for name, values in vars(self).items() if isinstance(values, np.ndarray)}

    @property
    def groups(self) -> dict[str, Flags]:
        """The modelled rows, as tables describe them."""
        return {"control": self.strata == NO_EVENT, "case": self.has_event}

    @property
    def modelled(self) -> Flags:
        return np.not_equal(self.strata, UNMODELLED)

    @property
    def has_event(self) -> Flags:
        return np.equal(self.strata, EVENT)

    @property
    @abstractmethod
    def response(self) -> Floats:
        """A number for each row, which least squares can explain where a full fit would be too slow."""

    @abstractmethod
    def fit(self, columns: Floats, ridge: float | Floats = 0.0, offsets: Floats | None = None) -> Fit:
        """This outcome's regression. A ridge is on a standardised slope."""

    @abstractmethod
    def residuals(self, linear: Floats) -> tuple[Floats, Floats]:
        """Each row's event less what a linear predictor expects of it, and the variance of that."""

    @abstractmethod
    def imitate(self, columns: Floats, teacher: Floats, ridge: float | Floats) -> Fit:
        """The same regression, fitted to the risks that another model's linear predictor implies."""

    @abstractmethod
    def as_two_groups(self) -> Outcome:
        """A `Diagnosis` of whom a predicted probability is about. Calibration and net benefit use it."""

    @abstractmethod
    def lasso_choice(self, columns: Floats, fixed: list[int], offered: list[int], count: int) -> list[int]:
        """The `offered` columns that the lasso holds when it first holds `count`."""

    @abstractmethod
    def placements(self, scores: Floats, weights: Floats, sets: NDArray[np.uint32]) -> Floats:
        """For each row, the weight of the rows in its set that it can be compared with, and how much of
        that the scores rank correctly."""
