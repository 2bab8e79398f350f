"""Training rows as the arrays that the Rust core takes, and the features worth searching among."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from evopanel import _core
from evopanel._data.cohort import Cohort
from evopanel._data.outcome import Outcome
from evopanel._data.people import People
from evopanel._preprocessing.encoding import Encoding, FilledEncoding, SiteEncoding
from evopanel._preprocessing.pipeline import Block, Preparation, Recipe, as_published
from evopanel._utils.arguments import Floats, Integers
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
        if self.cohort.corrects_site:
            return SiteEncoding.of_reference(self.cohort.nuisances, self.people.reference)
        return FilledEncoding.learn(self.cohort.nuisances, baseline=False)

    @cached_property
    def nuisances(self) -> Floats:
        return self.nuisance_encoding.apply(self.cohort.nuisances.values)

    @cached_property
    def nuisance_terms(self) -> Floats:
        """The classified rows of the nuisances that can be terms of the risk, as the site cannot."""
        count = self.nuisance_encoding.bounds[-2 if self.cohort.corrects_site else -1]
        return self._modelled(self.nuisances[:, :count])

    @cached_property
    def given_terms(self) -> Floats:
        """Those terms and then the sites. A feature counts for what it adds to them."""
        return np.asfortranarray(np.c_[self.nuisance_terms, self.people.site_indicators()])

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
        return self._modelled(self.scored.columns[:, self.bounds[-1] :])

    @property
    def _clipped_share(self) -> float:
        return self.clip

    def _learn(self, finish: Callable[[Block], Floats], spare: int = 0) -> tuple[Preparation, Floats]:
        """The preparation, and one matrix of what `finish` makes of each block, with `spare` more columns."""
        cohort = self.cohort
        matrix = np.zeros((len(self.people.strata), self.bounds[-1] + spare), order="F")
        done = 0

        def receive(block: Block) -> None:
            nonlocal done
            width = block.columns.shape[1]
            matrix[:, done : done + width] = finish(block)
            done += width

        preparation = Preparation.learn(
            cohort.features,
            cohort.nuisances,
            self.people.reference,
            recipe=type(self).recipe,
            clip=self._clipped_share,
            encoding=self.nuisance_encoding,
            receive=receive,
        )
        return preparation, matrix

    def _varying(self, block: Block) -> Floats:
        """A block's columns, with zeros for those that are constant or explained by the nuisances."""
        raw = known_ranges(self._modelled(block.uncorrected))
        left = known_ranges(self._modelled(block.columns))
        return np.where((raw == 0) | (left <= _core.EXPLAINED * raw), 0.0, block.columns)

    @cached_property
    def _learned(self) -> tuple[Preparation, Floats]:
        return self._learn(self._varying)

    @property
    def preparation(self) -> Preparation:
        return self._learned[0]

    @property
    def prepared(self) -> Floats:
        """Imputed, corrected and clipped. A column is zero if constant or explained by the nuisances."""
        return self._learned[1]

    @cached_property
    def _scaled(self) -> tuple[Floats, Floats]:
        """With all rows in the SDs of the modelled ones, and those SDs."""
        columns, means, spreads = standardise(self._modelled(self.prepared))
        if len(columns) < len(self.prepared):
            columns = (self.prepared - means) / np.where(spreads > 0, spreads, np.inf)
        return columns, spreads

    @property
    def spreads(self) -> Floats:
        return self._scaled[1]

    @cached_property
    def standardised(self) -> Floats:
        """The classified rows of `prepared`, with mean 0 and SD 1."""
        return self._modelled(self._scaled[0])

    @cached_property
    def outcome(self) -> Outcome:
        """That of the rows of `standardised`."""
        return self.people.outcome.take(self.people.modelled)

    @cached_property
    def response(self) -> Floats:
        """What the columns of `standardised` are to explain."""
        return self.outcome.response

    @cached_property
    def penalties(self) -> Floats:
        """How much more than usual each slope of `standardised` is to be shrunk."""
        return np.ones(self.bounds[-1])

    def _modelled(self, values: Floats) -> Floats:
        return take_rows(values, self.people.modelled)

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
