"""Training rows as the arrays that the Rust core takes, and the features worth searching among."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from evopanel import _core
from evopanel._arguments import Flags, Floats, Integers
from evopanel._cohort.cohort import Cohort
from evopanel._cohort.people import People
from evopanel._cohort.preparation import Expansion, Preparation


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
    """Each view of the rows is computed once, when it is first needed."""

    cohort: Cohort
    clip: float = 0.0

    @property
    def people(self) -> People:
        return self.cohort.people

    @property
    def always(self) -> tuple[int, ...]:
        return self.cohort.always

    @cached_property
    def _expansion(self) -> Expansion:
        return Expansion.learn(self.cohort.features, gaps_only=True)

    @cached_property
    def _filled(self) -> Floats:
        return self._expansion.apply(self.cohort.features.values)

    @property
    def bounds(self) -> NDArray[np.uint32]:
        return self._expansion.bounds

    @property
    def columns(self) -> Floats:
        """What the core scores. It refits the correction in each fold, whether or not one is applied."""
        return self.prepared if self.clip else self._filled

    @cached_property
    def nuisances(self) -> Floats:
        return Expansion.learn(self.cohort.nuisances, baseline=False).apply(self.cohort.nuisances.values)

    @cached_property
    def preparation(self) -> Preparation:
        return Preparation.learn(
            self.cohort.features, self.cohort.nuisances, self.people.reference, self.clip
        )

    @cached_property
    def prepared(self) -> Floats:
        """Imputed, corrected and clipped. A column is zero if constant or explained by the nuisances."""
        columns = self.preparation.apply(self.cohort.features.values, self.cohort.nuisances.values)
        raw, left = (np.ptp(self._classified(values), axis=0) for values in (self._filled, columns))
        columns[:, (raw == 0) | (left <= _core.EXPLAINED * raw)] = 0.0
        return columns

    @cached_property
    def scaling(self) -> tuple[Floats, Floats, Floats]:
        """The classified rows of `prepared`, standardised, with their means and SDs."""
        return standardise(self._classified(self.prepared))

    @property
    def standardised(self) -> Floats:
        return self.scaling[0]

    @cached_property
    def is_case(self) -> Flags:
        """The labels of the rows of `standardised`."""
        return self.people.is_case[self.people.classified]

    def _classified(self, values: Floats) -> Floats:
        rows = self.people.classified
        return values if rows.all() else np.asfortranarray(values[rows])

    def columns_of(self, features: Sequence[int] | Integers) -> list[int]:
        return self._expansion.columns_of(features)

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
