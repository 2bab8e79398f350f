"""Columns of a few whole numbers, which may be codes and not amounts."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import numpy as np

from evopanel._data.cohort import Cohort
from evopanel._utils.arguments import Flags, Floats, Integers

_MOST_CODES = 8
_COMMON = 10
# In standard errors. Among scores with no trend at all, about one in a thousand passes it both ways.
_CLEAR_STEP = 3.0
_SAMPLE = 50


@dataclass(frozen=True)
class FewValues:
    values: Floats
    sizes: Integers
    steps: Floats
    """How the share of cases changes from each common value to the next, in standard errors."""

    @classmethod
    def of(cls, column: Floats, has_event: Flags) -> Self:
        values, places, sizes = np.unique(column, return_inverse=True, return_counts=True)
        cases, people = (counts[sizes >= _COMMON] for counts in (np.bincount(places, has_event), sizes))
        shared = (cases[1:] + cases[:-1]) / (people[1:] + people[:-1])
        errors = np.sqrt(shared * (1 - shared) * (1 / people[1:] + 1 / people[:-1]))
        return cls(values, sizes, np.diff(cases / people) / np.where(errors > 0, errors, np.inf))

    @property
    def sign_of_codes(self) -> str:
        """Why a straight line will not do, if that is clear."""
        distances, is_common = np.diff(self.values), self.sizes >= _COMMON
        # A count skips numbers only in its thin tail, and a dose or a banded amount has no steps of one.
        if distances.min() == 1 and ((distances > 1) & is_common[1:] & is_common[:-1]).any():
            return "it skips numbers"
        if (self.steps > _CLEAR_STEP).any() and (self.steps < -_CLEAR_STEP).any():
            return "the share of cases both rises and falls along it"
        return ""

    @property
    def is_like_a_count(self) -> bool:
        """Counts and scores start at 0, and the share of cases moves one way along them."""
        turns = (self.steps > 1).any() and (self.steps < -1).any()
        return bool(self.values[0] == 0 and not turns and not self.sign_of_codes)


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
        column = features.values[known, at]
        if 2 < len(np.unique(column)) <= _MOST_CODES and not (column % 1).any():
            found[name] = FewValues.of(column, people.outcome.has_event[known])
    return found
