"""Variables as numeric columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evopanel._data.variables import Schema, Variables
from evopanel._utils.arguments import Flags, Floats, Integers
from evopanel._utils.arrays import known_quantiles


def _level_counts(variables: Variables) -> dict[int, Integers]:
    """By the position of each categorical variable."""
    counts: dict[int, Integers] = {}
    for at, name in enumerate(variables.names if variables.schema.levels else ()):
        if name in variables.schema.levels:
            # `values` would copy all of a fold's columns.
            codes = variables.select([at]).values[:, 0]
            counts[at] = np.bincount(codes[np.isfinite(codes)].astype(int), minlength=1)
    return counts


def typical_values(variables: Variables, *, gaps_only: bool = False) -> Floats:
    """Each variable's median or commonest level. `gaps_only` spares the medians of complete columns."""
    values = variables.values
    needed = np.isnan(values).any(axis=0) if gaps_only else slice(None)
    typical = np.zeros(values.shape[1])
    if typical[needed].size:
        typical[needed] = np.nan_to_num(known_quantiles(values[:, needed], [0.5])[0])
    for at, counts in _level_counts(variables).items():
        typical[at] = counts.argmax()
    return typical


@dataclass(frozen=True)
class Encoding:
    """Turns categories into indicators. Gaps stay gaps."""

    schema: Schema
    indicated: dict[str, tuple[int, ...]]
    """For each categorical variable, the levels that get a column."""

    @classmethod
    def of(cls, variables: Variables, *, baseline: bool = True) -> "Encoding":
        """Of three levels or more, the commonest is the `baseline`. Without one, each gets a column."""
        indicated: dict[str, tuple[int, ...]] = {}
        for at, counts in _level_counts(variables).items():
            levels = np.flatnonzero(counts).tolist() or [0]
            if len(levels) <= 2:
                levels = levels[-1:]
            elif baseline:
                levels.remove(int(counts.argmax()))
            indicated[variables.names[at]] = tuple(levels)
        return Encoding(variables.schema, indicated)

    @cached_property
    def bounds(self) -> NDArray[np.uint32]:
        """Variable i becomes the columns from bounds[i] to bounds[i + 1]."""
        if not self.indicated:
            return np.arange(len(self.schema.names) + 1, dtype=np.uint32)
        widths = np.ones(len(self.schema.names), np.uint32)
        for name, levels in self.indicated.items():
            widths[self.schema.names.index(name)] = len(levels)
        return np.cumsum(np.r_[0, widths], dtype=np.uint32)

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

    def select(self, positions: Sequence[int] | Integers) -> "Encoding":
        schema = self.schema.select(positions)
        return Encoding(schema, {name: self.indicated[name] for name in schema.levels})

    def apply(self, values: Floats) -> Floats:
        columns = values
        if self.indicated:
            columns = np.repeat(values.T, np.diff(self.bounds), axis=0).T
            for name, levels in self.indicated.items():
                start = self.bounds[self.schema.names.index(name)]
                codes = columns[:, start : start + len(levels)]
                codes[:] = np.where(np.isnan(codes), np.nan, codes == levels)
        return np.asfortranarray(columns)


@dataclass(frozen=True)
class FilledEncoding(Encoding):
    """For variables that get no further steps, such as the nuisances. A gap takes the typical value."""

    fill: Floats

    @classmethod
    def learn(cls, variables: Variables, *, baseline: bool = True, gaps_only: bool = False) -> Self:
        """`gaps_only` suits an encoding that will see no other rows."""
        indicated = Encoding.of(variables, baseline=baseline).indicated
        return cls(variables.schema, indicated, typical_values(variables, gaps_only=gaps_only))

    def apply(self, values: Floats) -> Floats:
        gaps = np.isnan(values)
        return super().apply(np.where(gaps, self.fill, values) if gaps.any() else values)


@dataclass(frozen=True)
class SiteEncoding(FilledEncoding):
    """Nuisances of which the last is the site. A site that it does not know counts as the average one."""

    shares: Floats
    """Of the reference rows, at each site that has any."""

    @classmethod
    def of_reference(cls, nuisances: Variables, reference: Flags) -> Self:
        plain = FilledEncoding.learn(nuisances, baseline=False)
        sites, counts = np.unique(nuisances.values[reference, -1].astype(int), return_counts=True)
        indicated = plain.indicated | {nuisances.names[-1]: tuple(sites.tolist())}
        return cls(plain.schema, indicated, np.r_[plain.fill[:-1], np.nan], counts / counts.sum())

    def apply(self, values: Floats) -> Floats:
        columns = super().apply(values)
        sites = columns[:, -len(self.shares) :]
        sites[~(sites == 1).any(axis=1)] = self.shares
        return columns
