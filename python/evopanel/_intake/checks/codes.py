"""Columns of a few whole numbers, which may be codes and not amounts."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from evopanel._data.cohort import Cohort
from evopanel._utils.arguments import Floats, Integers

_MOST_CODES = 8
_COMMON = 10
_SAMPLE = 50


@dataclass(frozen=True)
class FewValues:
    """The outcome has no say here, since a choice made from it would escape the outer folds."""

    values: Floats
    sizes: Integers

    @property
    def skips_numbers(self) -> bool:
        distances, is_common = np.diff(self.values), self.sizes >= _COMMON
        # A count skips numbers only in its thin tail, and a dose or a banded amount has no steps of one.
        return bool(distances.min() == 1 and ((distances > 1) & is_common[1:] & is_common[:-1]).any())

    @property
    def is_numbered_from_one(self) -> bool:
        return np.array_equal(self.values, 1 + np.arange(len(self.values)))

    @property
    def is_like_a_count(self) -> bool:
        return bool(self.values[0] == 0) and not self.skips_numbers


def could_be_codes(distinct: Floats, most: int) -> bool:
    """Two values give the same model whether they are codes or amounts."""
    return 2 < len(distinct) <= most and not (distinct % 1).any()


def possible_codes(cohort: Cohort, names: Iterable[str]) -> dict[str, FewValues]:
    """Those of the named features that hold a few whole numbers, and are read as amounts."""
    features, people, wanted = cohort.features, cohort.people, set(names)
    rows = people.one_row_each()
    rows = rows[people.modelled[rows]]
    found = {}
    for at, name in enumerate(features.names):
        if (
            name not in wanted
            or name in features.schema.levels
            or (features.values[:_SAMPLE, at] % 1 > 0).any()
        ):
            continue
        known = rows[np.isfinite(features.values[rows, at])]
        values, sizes = np.unique(features.values[known, at], return_counts=True)
        if could_be_codes(values, _MOST_CODES):
            found[name] = FewValues(values, sizes)
    return found
