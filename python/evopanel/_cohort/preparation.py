"""What is learned from training rows to turn variables into model columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evopanel import _core
from evopanel._arguments import Flags, Floats, Integers
from evopanel._cohort.variables import Schema, Variables, at_most_two_values
from evopanel._lazy import lazy


def _medians(values: Floats) -> Floats:
    """Column medians of the known values, and 0 where there is none."""
    ordered, known = np.sort(values, axis=0), np.isfinite(values).sum(axis=0)
    low, high = np.take_along_axis(ordered, np.array([np.maximum(known - 1, 0) // 2, known // 2]), axis=0)
    return np.where(known > 0, low / 2 + high / 2, 0.0)


@dataclass(frozen=True)
class Expansion:
    """Fills gaps with the median or the commonest level, and turns categories into indicators."""

    schema: Schema
    fill: Floats
    indicated: dict[str, tuple[int, ...]]
    """For each categorical variable, the levels that get a column."""

    @classmethod
    def learn(cls, variables: Variables, *, baseline: bool = True, gaps_only: bool = False) -> Self:
        """Learn from training rows.

        Without `baseline`, every level of three or more gets a column. `gaps_only` spares the medians of
        complete columns, for an expansion that will see no other rows.
        """
        values = variables.values
        needed = np.isnan(values).any(axis=0) if gaps_only else np.ones(values.shape[1], bool)
        fill = np.zeros(values.shape[1])
        indicated: dict[str, tuple[int, ...]] = {}
        fill[needed] = _medians(values[:, needed] if gaps_only else values)
        for at, name in enumerate(variables.names if variables.schema.levels else ()):
            if name in variables.schema.levels:
                counts = np.bincount(values[np.isfinite(values[:, at]), at].astype(int), minlength=1)
                fill[at], present = counts.argmax(), np.flatnonzero(counts).tolist() or [0]
                if len(present) <= 2:
                    indicated[name] = (present[-1],)
                else:
                    indicated[name] = tuple(level for level in present if not baseline or level != fill[at])
        return cls(variables.schema, fill, indicated)

    @lazy
    def bounds(self) -> NDArray[np.uint32]:
        """Variable i becomes the columns from bounds[i] to bounds[i + 1]."""
        if not self.indicated:
            return np.arange(len(self.schema.names) + 1, dtype=np.uint32)
        widths = (len(self.indicated.get(name, (0,))) for name in self.schema.names)
        return np.cumsum([0, *widths], dtype=np.uint32)

    def columns_of(self, positions: Sequence[int] | Integers) -> list[int]:
        return [column for at in positions for column in range(self.bounds[at], self.bounds[at + 1])]

    def terms(self) -> list[tuple[str, str | None]]:
        """Each column's variable, and its level if it is an indicator."""
        return [
            (name, None if level is None else self.schema.levels[name][level])
            for name in self.schema.names
            for level in self.indicated.get(name, (None,))
        ]

    def labels(self) -> list[str]:
        return [name if level is None else f"{name} = {level}" for name, level in self.terms()]

    def column_names(self, shown: dict[str, str]) -> list[str]:
        """The columns' names, given the variables'. A variable that stays one column keeps its own."""
        several = {name for name, levels in self.indicated.items() if len(levels) > 1}
        return [f"{shown[name]}_{level}" if name in several else shown[name] for name, level in self.terms()]

    def select(self, positions: Sequence[int] | Integers) -> Self:
        schema = self.schema.select(positions)
        return type(self)(
            schema, self.fill[list(positions)], {name: self.indicated[name] for name in schema.levels}
        )

    def apply(self, values: Floats) -> Floats:
        gaps = np.isnan(values)
        columns = np.where(gaps, self.fill, values) if gaps.any() else values
        if self.indicated:
            columns = np.repeat(columns.T, np.diff(self.bounds), axis=0).T
            for name, levels in self.indicated.items():
                start = self.bounds[self.schema.names.index(name)]
                indicators = columns[:, start : start + len(levels)]
                indicators[:] = indicators == levels
        return np.asfortranarray(columns)


@dataclass(frozen=True)
class Correction:
    """In the reference group a column is expected to be ``levels + (nuisances - centres) @ slopes``."""

    centres: Floats
    levels: Floats
    slopes: Floats

    @classmethod
    def learn(cls, columns: Floats, nuisances: Floats, reference: Flags) -> Self:
        if not nuisances.shape[1]:
            return cls(np.zeros(0), np.zeros(columns.shape[1]), np.zeros((0, columns.shape[1])))
        centres, levels, slopes = _core.fit_correction(columns, nuisances, reference)
        return cls(centres, levels, slopes.reshape(len(levels), len(centres)).T)

    def select(self, columns: list[int]) -> Self:
        return type(self)(self.centres, self.levels[columns], self.slopes[:, columns])

    def apply(self, columns: Floats, nuisances: Floats) -> Floats:
        if not len(self.centres):
            return columns
        # Unlike a BLAS product, einsum rounds each row alike, so equal rows stay tied.
        expected = np.einsum("ik,kj->ij", nuisances - self.centres, self.slopes, order="F")
        return np.subtract(columns - self.levels, expected, out=expected)  # type: ignore[no-any-return]


def _limits(columns: Floats, corrected: Floats, clip: float) -> Floats:
    """The quantiles that cut `clip` off each end, except where that would flatten a two-valued column."""
    unlimited = np.array([[-np.inf], [np.inf]]).repeat(columns.shape[1], axis=1)
    if not clip:
        return unlimited
    places = np.array([clip, 1 - clip]) * (len(columns) - 1)
    ordered, below = np.sort(corrected, axis=0), places.astype(int)
    limits = ordered[below] + (places - below)[:, None] * (ordered[below + 1] - ordered[below])
    return np.where(at_most_two_values(columns) | (limits[0] == limits[1]), unlimited, limits)


@dataclass(frozen=True)
class Preparation:
    """Imputation, indicators, correction and clipping, in that order."""

    features: Expansion
    nuisances: Expansion
    correction: Correction
    limits: Floats
    """Each corrected column's lowest and highest value, in two rows; infinite where it is not clipped."""

    @classmethod
    def learn(
        cls,
        features: Variables,
        nuisances: Variables,
        reference: Flags,
        clip: float = 0.0,
        curves: Expansion | None = None,
        receive: Callable[[Floats, Floats], None] | None = None,
    ) -> Self:
        """`curves` takes the place of the nuisances' main effects.

        Features are learned a block at a time. `receive` gets each block's columns as filled, and as
        prepared, which spares the caller a second pass.
        """
        of_nuisances = curves or Expansion.learn(nuisances, baseline=False)
        terms, parts = of_nuisances.apply(nuisances.values), []
        for block in features.blocks():
            expansion = Expansion.learn(block)
            columns = expansion.apply(block.values)
            correction = Correction.learn(columns, terms, reference)
            corrected = correction.apply(columns, terms)
            limits = _limits(columns, corrected, clip)
            parts.append((expansion.fill, correction.levels, correction.slopes, limits, expansion.indicated))
            if receive:
                receive(columns, np.clip(corrected, *limits))
        *arrays, indicated = zip(*parts, strict=True)
        fill, levels, slopes, limits = map(np.hstack, arrays)
        of_features = Expansion(features.schema, fill, {name: own[name] for own in indicated for name in own})
        return cls(of_features, of_nuisances, Correction(correction.centres, levels, slopes), limits)

    def select(self, positions: Sequence[int] | Integers) -> Self:
        columns = self.features.columns_of(positions)
        correction, limits = self.correction.select(columns), self.limits[:, columns]
        return type(self)(self.features.select(positions), self.nuisances, correction, limits)

    def apply(self, features: Floats, nuisances: Floats) -> Floats:
        corrected = self.correction.apply(self.features.apply(features), self.nuisances.apply(nuisances))
        return np.asfortranarray(np.clip(corrected, *self.limits))
