"""Training rows as the arrays that the Rust core takes, and the features worth searching among."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from evopanel import _core
from evopanel._data.cohort import Cohort
from evopanel._data.people import People
from evopanel._preprocessing.encoding import Encoding, FilledEncoding
from evopanel._preprocessing.pipeline import Block, Preparation, Recipe, as_published
from evopanel._utils.arguments import Flags, Floats, Integers
from evopanel._utils.arrays import known_ranges, standardise, take_rows


class NothingToChooseError(ValueError):
    """These rows leave a search no feature."""


@dataclass(frozen=True)
class Scored:
    """What the core fits its logistic models to. It refits a correction for `nuisances` in each fold."""

    columns: Floats
    bounds: NDArray[np.uint32]
    nuisances: Floats
    people: People
    given: tuple[int, ...] = ()
    """Features after the cohort's own, which join every panel without being part of it."""


@dataclass(frozen=True)
class Design:
    """Rows prepared as the papers do it. Each view is computed once, when it is first needed."""

    recipe: ClassVar[Recipe] = staticmethod(as_published)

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

    @cached_property
    def _encoding(self) -> Encoding:
        return Encoding.of(self.cohort.features)

    @property
    def bounds(self) -> NDArray[np.uint32]:
        return self._encoding.bounds

    @cached_property
    def nuisance_encoding(self) -> FilledEncoding:
        return FilledEncoding.learn(self.cohort.nuisances, baseline=False)

    @cached_property
    def nuisances(self) -> Floats:
        return self.nuisance_encoding.apply(self.cohort.nuisances.values)

    @cached_property
    def scored(self) -> Scored:
        if self.clip:
            columns = self._scaled[0]
        else:
            features = self.cohort.features
            columns = FilledEncoding.learn(features, gaps_only=True).apply(features.values)
        return Scored(columns, self.bounds, self.nuisances, self.people)

    @cached_property
    def given_columns(self) -> Floats:
        """The classified rows of the columns that join every panel in `scored`."""
        return self._classified(self.scored.columns[:, self.bounds[-1] :])

    @property
    def _clipped_share(self) -> float:
        return self.clip

    def _prepare(self, receive: Callable[[Block], None] | None = None) -> Preparation:
        cohort = self.cohort
        return Preparation.learn(
            cohort.features,
            cohort.nuisances,
            self.people.reference,
            recipe=type(self).recipe,
            clip=self._clipped_share,
            receive=receive,
        )

    def _learn(self, finish: Callable[[Block], Floats], spare: int = 0) -> Floats:
        """Sets `preparation`, and meanwhile fills one matrix with what `finish` makes of each block."""
        matrix = np.zeros((len(self.people.groups), self.bounds[-1] + spare), order="F")
        done = 0

        def receive(block: Block) -> None:
            nonlocal done
            width = block.columns.shape[1]
            matrix[:, done : done + width] = finish(block)
            done += width

        vars(self)["preparation"] = self._prepare(receive)
        return matrix

    def _varying(self, block: Block) -> Floats:
        """A block's columns, with zeros for those that are constant or explained by the nuisances."""
        raw = known_ranges(self._classified(block.uncorrected))
        left = known_ranges(self._classified(block.columns))
        return np.where((raw == 0) | (left <= _core.EXPLAINED * raw), 0.0, block.columns)

    @cached_property
    def _scaled(self) -> tuple[Floats, Floats]:
        """With all rows in the SDs of the classified ones, and those SDs."""
        spreads = []

        def scale(block: Block) -> Floats:
            values = self._varying(block)
            columns, means, own = standardise(self._classified(values))
            spreads.append(own)
            if len(columns) == len(values):
                return columns
            return (values - means) / np.where(own > 0, own, np.inf)

        return self._learn(scale), np.concatenate(spreads)

    @cached_property
    def preparation(self) -> Preparation:
        return self._prepare()

    @cached_property
    def prepared(self) -> Floats:
        """Imputed, corrected and clipped. A column is zero if constant or explained by the nuisances."""
        return self._learn(self._varying)

    @property
    def spreads(self) -> Floats:
        return self._scaled[1]

    @cached_property
    def standardised(self) -> Floats:
        """The classified rows of `prepared`, with mean 0 and SD 1."""
        return self._classified(self._scaled[0])

    @cached_property
    def is_case(self) -> Flags:
        """The labels of the rows of `standardised`."""
        return self.people.is_case[self.people.classified]

    @cached_property
    def response(self) -> Floats:
        """What the columns of `standardised` are to explain."""
        return self.is_case.astype(float)

    @cached_property
    def penalties(self) -> Floats:
        """How much more than usual each slope of `standardised` is to be shrunk."""
        return np.ones(self.bounds[-1])

    def _classified(self, values: Floats) -> Floats:
        return take_rows(values, self.people.classified)

    def columns_of(self, features: Sequence[int] | Integers) -> list[int]:
        return self._encoding.columns_of(features)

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

    def _precedence(self, feature: int) -> tuple[bool, float, int]:
        return feature not in self.always, self.prices[feature] if self.prices else 0.0, feature

    def _same(self, first: int, second: int) -> bool:
        a, b = (self.standardised[:, self.bounds[at] : self.bounds[at + 1]] for at in (first, second))
        return a.shape == b.shape and bool((np.abs(a.T @ b).max(axis=0) > len(a) * (1 - 1e-12)).all())

    @cached_property
    def candidates(self) -> list[int]:
        """The features that vary, copy no other, and are not in every panel already."""
        usable = np.logical_or.reduceat(self.spreads > 0, self.bounds[:-1])
        usable[[*self.always, *self.copy_of]] = False
        if not usable.any():
            raise NothingToChooseError(
                "There is no feature to choose from: each is constant, a copy, or has another role."
            )
        return np.flatnonzero(usable).tolist()
