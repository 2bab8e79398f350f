"""What is to be predicted. Searches and validation see an outcome only through this class."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evopanel._stats.fit import Fit
from evopanel._utils.arguments import Flags, Floats, Integers

NO_EVENT = 0
EVENT = 1
UNMODELLED = -1


@dataclass(frozen=True)
class Outcome(ABC):
    """Each field has an entry for each row. The methods that fit or score expect modelled rows only."""

    strata: NDArray[np.int8]
    """Every fold gets its share of EVENT and NO_EVENT. UNMODELLED rows only define the correction."""

    def __len__(self) -> int:
        return len(self.strata)

    def take(self, rows: Integers | Flags) -> Self:
        return replace(self, **{field.name: getattr(self, field.name)[rows] for field in fields(self)})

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
    def imitate(self, columns: Floats, teacher: Floats, ridge: float | Floats) -> Fit:
        """The same regression, fitted to the risks that another model's linear predictor implies."""

    @abstractmethod
    def lasso_choice(self, columns: Floats, fixed: list[int], offered: list[int], count: int) -> list[int]:
        """The `offered` columns that the lasso holds when it first holds `count`."""

    @abstractmethod
    def placements(self, scores: Floats, weights: Floats, sets: NDArray[np.uint32]) -> Floats:
        """For each row, the weight of the rows in its set that it can be compared with, and how much of
        that the scores rank correctly."""
