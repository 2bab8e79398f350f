"""Training rows as the arrays that the Rust core takes, and the features worth searching among."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from evopanel import _core
from evopanel._data.cohort import Cohort
from evopanel._data.people import People
from evopanel._preprocessing.encoding import Expansion
from evopanel._preprocessing.pipeline import Preparation
from evopanel._utils.arguments import Flags, Floats, Integers
from evopanel._utils.arrays import standardise
from evopanel._utils.lazy import lazy


class NothingToChooseError(ValueError):
    """These rows leave a search no feature."""


@dataclass(frozen=True)
class Design:
    """Each view of the rows is computed once, when it is first needed."""

    cohort: Cohort
    clip: float = 0.0
    prices: Sequence[float] = ()
    """What each feature costs, if anything does."""

    @property
    def people(self) -> People:
        return self.cohort.people

    @property
    def always(self) -> tuple[int, ...]:
        return self.cohort.always

    @lazy
    def _expansion(self) -> Expansion:
        if not self.clip:
            return Expansion.learn(self.cohort.features, gaps_only=True)
        _ = self._scaled  # It will be needed, and brings the preparation with it.
        return self.preparation.features

    @property
    def bounds(self) -> NDArray[np.uint32]:
        return self._expansion.bounds

    @lazy
    def columns(self) -> Floats:
        """What the core scores. It refits the correction in each fold, whether or not one is applied."""
        return self._scaled[0] if self.clip else self._expansion.apply(self.cohort.features.values)

    @lazy
    def nuisances(self) -> Floats:
        return Expansion.learn(self.cohort.nuisances, baseline=False).apply(self.cohort.nuisances.values)

    def _learn(self, finish: Callable[[Floats], Floats]) -> Floats:
        """Sets `preparation`, and meanwhile fills one matrix with what `finish` makes of each block."""
        cohort, done = self.cohort, 0
        most = len(cohort.features.names) + sum(map(len, cohort.features.schema.levels.values()))
        matrix = np.empty((len(self.people.groups), most), order="F")

        def receive(filled: Floats, block: Floats) -> None:
            nonlocal done
            raw, left = (np.ptp(self._classified(values), axis=0) for values in (filled, block))
            block[:, (raw == 0) | (left <= _core.EXPLAINED * raw)] = 0.0
            matrix[:, done : done + block.shape[1]] = finish(block)
            done += block.shape[1]

        learned = Preparation.learn(
            cohort.features, cohort.nuisances, self.people.reference, self.clip, None, receive
        )
        vars(self)["preparation"] = learned
        return matrix[:, :done]

    @lazy
    def _scaled(self) -> tuple[Floats, Floats]:
        """With all rows in the SDs of the classified ones, and those SDs."""
        spreads = []

        def scale(block: Floats) -> Floats:
            columns, means, own = standardise(self._classified(block))
            spreads.append(own)
            return columns if len(columns) == len(block) else (block - means) / np.where(own > 0, own, np.inf)

        return self._learn(scale), np.concatenate(spreads)

    @lazy
    def preparation(self) -> Preparation:
        return Preparation.learn(
            self.cohort.features, self.cohort.nuisances, self.people.reference, self.clip
        )

    @lazy
    def prepared(self) -> Floats:
        """Imputed, corrected and clipped. A column is zero if constant or explained by the nuisances."""
        return self._learn(lambda block: block)

    @property
    def spreads(self) -> Floats:
        return self._scaled[1]

    @lazy
    def standardised(self) -> Floats:
        """The classified rows of `prepared`, with mean 0 and SD 1."""
        return self._classified(self._scaled[0])

    @lazy
    def is_case(self) -> Flags:
        """The labels of the rows of `standardised`."""
        return self.people.is_case[self.people.classified]

    def _classified(self, values: Floats) -> Floats:
        rows = self.people.classified
        return values if rows.all() else np.asfortranarray(values[rows])

    def columns_of(self, features: Sequence[int] | Integers) -> list[int]:
        return self._expansion.columns_of(features)

    @lazy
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

    def _precedence(self, feature: int) -> tuple[bool, float, int]:
        return feature not in self.always, self.prices[feature] if self.prices else 0.0, feature

    def _same(self, first: int, second: int) -> bool:
        a, b = (self.standardised[:, self.bounds[at] : self.bounds[at + 1]] for at in (first, second))
        return a.shape == b.shape and bool((np.abs(a.T @ b).max(axis=0) > len(a) * (1 - 1e-12)).all())

    @lazy
    def candidates(self) -> list[int]:
        """The features that vary, copy no other, and are not in every panel already."""
        usable = np.logical_or.reduceat(self.spreads > 0, self.bounds[:-1])
        usable[[*self.always, *self.copy_of]] = False
        if not usable.any():
            raise NothingToChooseError(
                "There is no feature to choose from: each is constant, a copy, or has another role."
            )
        return np.flatnonzero(usable).tolist()
