"""What is learned from training rows to turn variables into model columns."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from evopanel._data.variables import Variables, at_most_two_values
from evopanel._preprocessing.correction import Correction
from evopanel._preprocessing.encoding import Expansion
from evopanel._utils.arguments import Flags, Floats, Integers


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
