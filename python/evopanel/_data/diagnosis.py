"""The outcome of two groups: cases and controls."""

from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from evopanel import _core
from evopanel._data.outcome import Outcome
from evopanel._stats.fit import Fit
from evopanel._stats.logistic import Logistic
from evopanel._utils.arguments import Flags, Floats


@dataclass(frozen=True)
class Diagnosis(Outcome):
    """The cases are the rows with an event. Its model is logistic, and its concordance is the AUC."""

    score_name = "AUC of a logistic regression"

    weights: Floats | None = None
    """How many people each row stands for in measures of performance, if some diagnoses are unknown."""

    @classmethod
    def of(cls, strata: Any) -> Self:
        """From the strata, or from a flag for each case."""
        return cls(np.ascontiguousarray(strata, dtype=np.int8))

    @property
    def response(self) -> Floats:
        return self.has_event.astype(float)

    def fit(self, columns: Floats, ridge: float | Floats = 0.0, offsets: Floats | None = None) -> Fit:
        return Logistic.fit(columns, self.has_event, ridge, offsets)

    def residuals(self, linear: Floats) -> tuple[Floats, Floats]:
        risks = expit(linear)
        return self.has_event - risks, risks * (1 - risks)

    def as_two_groups(self) -> Self:
        return self

    def imitate(self, columns: Floats, teacher: Floats, ridge: float | Floats) -> Fit:
        return Logistic.fit(columns, expit(teacher), ridge)

    def lasso_choice(self, columns: Floats, fixed: list[int], offered: list[int], count: int) -> list[int]:
        return _core.lasso_choice(columns, self.has_event, None, fixed, offered, count)

    def placements(self, scores: Floats, weights: Floats, sets: NDArray[np.uint32]) -> Floats:
        return _core.placements(scores, self.has_event, weights, sets)


class _HasOutcome(Protocol):
    @property
    def outcome(self) -> Outcome: ...


def case_rows(rows: _HasOutcome) -> Flags:
    """For the models and measures that mean nothing for another outcome."""
    if not isinstance(rows.outcome, Diagnosis):
        raise ValueError("This analysis needs two groups, cases and controls.")
    return rows.outcome.has_event


def row_weights(rows: _HasOutcome) -> Floats:
    outcome = rows.outcome
    if isinstance(outcome, Diagnosis) and outcome.weights is not None:
        return outcome.weights
    return np.ones(len(outcome))
