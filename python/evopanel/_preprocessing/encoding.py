"""Variables as numeric columns without gaps."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evopanel._data.variables import Schema, Variables
from evopanel._utils.arguments import Floats, Integers
from evopanel._utils.lazy import lazy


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
