"""Powers and products of nuisances, for corrections that are not straight lines."""

from dataclasses import dataclass
from itertools import combinations, product
from typing import Self

import numpy as np

from evopanel._data.variables import Variables
from evopanel._preprocessing.encoding import FilledEncoding
from evopanel._utils.arguments import Flags, Floats


@dataclass(frozen=True)
class PolynomialTerms(FilledEncoding):
    """An encoding whose columns are products of the plain ones."""

    centres: Floats
    """Subtracted from the plain columns first: the reference mean, or 0 for a two-valued column."""
    factors: list[tuple[int, ...]]

    @classmethod
    def up_to(cls, nuisances: Variables, reference: Flags, degree: int, interactions: bool) -> Self:
        plain = FilledEncoding.learn(nuisances, baseline=False)
        columns = plain.apply(nuisances.values)
        values = np.array([len(np.unique(column)) for column in columns.T], int)
        # A column of k values supports no power above k - 1.
        factors = [
            (at,) * power
            for at, count in enumerate(values)
            for power in range(1, min(degree + 1, max(count, 2)))
        ]
        if interactions:
            for first, second in combinations(range(len(nuisances.names)), 2):
                factors += product(plain.columns_of([first]), plain.columns_of([second]))
        centres = np.where(values > 2, columns[reference].mean(axis=0), 0.0)
        return cls(plain.schema, plain.indicated, plain.fill, centres, factors)

    def labels(self) -> list[str]:
        plain = super().labels()
        return [
            f"{plain[own[0]]}^{len(own)}" if len(set(own)) < len(own) else ":".join(plain[at] for at in own)
            for own in self.factors
        ]

    def apply(self, values: Floats) -> Floats:
        centred = super().apply(values) - self.centres
        terms = np.empty((len(values), len(self.factors)), order="F")
        for term, own in zip(terms.T, self.factors, strict=True):
            term[:] = centred[:, own].prod(axis=1)
        return terms
