"""One logistic regression in 64 bits: maximum likelihood, or Firth's estimate where that does not exist."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from evopanel import _core
from evopanel._stats.fit import Fit
from evopanel._utils.arguments import Flags, Floats, Integers


@dataclass(frozen=True)
class Logistic(Fit):
    @classmethod
    def fit(
        cls,
        columns: Floats,
        chances: Flags | Floats,
        ridge: float | Floats = 0.0,
        offsets: Floats | None = None,
        weights: Floats | None = None,
    ) -> Self:
        """`chances` are labels, or another model's probabilities. A ridge is on a standardised slope."""
        ridges = np.full(columns.shape[1], ridge, float).tolist()
        offsets = np.zeros(len(columns)) if offsets is None else offsets
        weights = np.ones(len(columns)) if weights is None else weights
        # The fit starts from an intercept of 0, where offsets far from 0 would leave it no gradient.
        centre = offsets.mean()
        fit = cls(
            *_core.fit_logistic(
                np.asfortranarray(columns), chances.astype(float), offsets - centre, weights, ridges
            )
        )
        fit.coefficients[0] -= centre
        return fit

    @classmethod
    def firth(cls, columns: Floats, is_case: Flags, weights: Floats | None = None) -> Self:
        offsets = np.zeros(len(columns))
        weights = np.ones(len(columns)) if weights is None else weights
        fitted = _core.fit_logistic(np.asfortranarray(columns), is_case.astype(float), offsets, weights, None)
        return cls(*fitted[:3], separated=True)

    @classmethod
    def finite(cls, columns: Floats, is_case: Flags, weights: Floats | None = None) -> Self:
        plain = cls.fit(columns, is_case, weights=weights)
        return cls.firth(columns, is_case, weights) if plain.separated else plain

    @property
    def estimated(self) -> Flags:
        """The coefficients that are not aliased."""
        return np.isfinite(self.standard_errors)

    @property
    def aic(self) -> float:
        return self.deviance + 2 * int(self.estimated.sum())

    def clustered_errors(self, columns: Floats, is_case: Flags, subjects: Integers) -> Floats:
        """Sandwich standard errors, which allow for several rows from one person."""
        kept = self.estimated
        design = np.c_[np.ones(len(columns)), columns]
        chances = expit(design @ self.coefficients)
        design = design[:, kept]
        by_person = np.zeros((subjects.max() + 1, design.shape[1]))
        np.add.at(by_person, subjects, design * (is_case - chances)[:, None])
        influence = np.linalg.solve(design.T * (chances * (1 - chances)) @ design, by_person.T)
        errors = self.standard_errors.copy()
        people = len(np.unique(subjects))
        errors[kept] = np.sqrt((influence**2).sum(axis=1) * people / (people - 1))
        return errors
