"""Training rows as the arrays that the Rust core takes, and the features worth searching among."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evopanel import _core
from evopanel._arguments import Flags, Floats
from evopanel._cohort.cohort import Cohort
from evopanel._cohort.people import People
from evopanel._cohort.preparation import Correction, Expansion


def standardise(columns: Floats) -> tuple[Floats, Floats, Floats]:
    """Columns with mean 0 and SD 1, their means, and their SDs. A constant column becomes zeros."""
    shifted = columns - columns[0]
    means = shifted.mean(axis=0)
    shifted -= means
    # Squares are taken in units of the range, where they can neither overflow nor vanish.
    reach = np.maximum(shifted.max(axis=0), -shifted.min(axis=0))
    shifted /= np.where(reach > 0, reach, 1.0)
    spreads = np.sqrt(np.einsum("ij,ij->j", shifted, shifted) / len(shifted))
    shifted /= np.where(reach > 0, spreads, 1.0)
    return shifted, columns[0] + means, spreads * reach


@dataclass(frozen=True)
class Design:
    """Imputed columns. They are not corrected, since the core refits that in each fold."""

    columns: Floats
    bounds: NDArray[np.uint32]
    nuisances: Floats
    people: People
    always: tuple[int, ...]

    @classmethod
    def of(cls, cohort: Cohort) -> Self:
        features = Expansion.learn(cohort.features, gaps_only=True)
        nuisances = Expansion.learn(cohort.nuisances, baseline=False, gaps_only=True)
        columns, terms = features.apply(cohort.features.values), nuisances.apply(cohort.nuisances.values)
        return cls(columns, features.bounds, terms, cohort.people, cohort.always)

    @cached_property
    def standardised(self) -> Floats:
        """The classified rows, corrected and standardised. A column that the nuisances explain is zero."""
        correction = Correction.learn(self.columns, self.nuisances, self.people.reference)
        rows: Flags | slice = slice(None) if self.people.classified.all() else self.people.classified
        columns, _, spreads = standardise(correction.apply(self.columns, self.nuisances)[rows])
        if self.nuisances.shape[1]:
            raw_spreads = np.ptp(self.columns[rows], axis=0)
            columns[:, (raw_spreads == 0) | (spreads <= _core.EXPLAINED * raw_spreads)] = 0.0
        return columns

    @cached_property
    def copy_of(self) -> dict[int, int]:
        """For each feature that repeats another, in any units, the one that is searched in its place."""
        columns = self.standardised
        probe = np.random.default_rng(0).standard_normal(len(columns))
        # Copies have one fingerprint, so only neighbours in that order need comparing.
        prints = np.add.reduceat(np.abs(probe @ columns), self.bounds[:-1])
        order = np.argsort(prints, kind="stable")
        order = order[prints[order] > 0]
        near = np.diff(prints[order]) < 1e-7 * np.sqrt(len(columns))
        copies = {}
        starts = np.flatnonzero(np.r_[True, ~near, True])
        for run in np.flatnonzero(np.diff(starts) > 1):
            kept: list[int] = []
            for feature in sorted(order[starts[run] : starts[run + 1]].tolist(), key=self._precedence):
                original = next((other for other in kept if self._same(feature, other)), None)
                if original is None:
                    kept.append(feature)
                else:
                    copies[feature] = original
        return copies

    def _precedence(self, feature: int) -> tuple[bool, int]:
        return feature not in self.always, feature

    def _same(self, first: int, second: int) -> bool:
        a, b = (self.standardised[:, self.bounds[at] : self.bounds[at + 1]] for at in (first, second))
        return a.shape == b.shape and bool((np.abs(a.T @ b).max(axis=0) > len(a) * (1 - 1e-12)).all())

    @cached_property
    def candidates(self) -> list[int]:
        """The features that vary, copy no other, and are not in every panel already."""
        usable = np.logical_or.reduceat(self.standardised.any(axis=0), self.bounds[:-1])
        usable[[*self.always, *self.copy_of]] = False
        if not usable.any():
            raise ValueError(
                "There is no feature to choose from: each is constant, a copy, or has another role."
            )
        return np.flatnonzero(usable).tolist()
