"""What a panel costs. One test may yield several features, and is paid for once."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from evopanel._data.cohort import Cohort
from evopanel._data.feature_groups import Groups, match_columns
from evopanel._data.ratios import Ratios, parts_of
from evopanel._preprocessing.design import NothingToChooseError
from evopanel._utils.arguments import Floats, Integers, listing, number

# Costs of 0.1 and 0.2 fit a budget of 0.3.
_ROUNDING = 1e-11


@dataclass(frozen=True)
class Costs:
    names: tuple[str, ...]
    prices: tuple[float, ...]
    tests: tuple[tuple[int, ...], ...]
    """The tests that each feature needs."""
    budget: float
    for_nuisances: frozenset[int]
    """The tests that every model needs, such as the scan that gives a head's size."""

    @classmethod
    def of(
        cls,
        costs: Any,
        groups: Groups,
        budget: float | None,
        columns: pd.Index,
        cohort: Cohort,
        ratios: Ratios | None = None,
    ) -> Self | None:
        """A key of `costs` is a group, a column, a glob or a tuple of them. `columns` are the table's.

        A ratio has no price of its own, and needs the tests of its two columns.
        """
        if costs is None:
            if budget is not None or groups is not None:
                raise ValueError('budget and groups need costs, such as costs={"tau": 50, "mri_*": 300}.')
            return None
        if not isinstance(costs, Mapping | pd.Series) or not isinstance(groups, Mapping | None):
            raise ValueError('costs must map tests to their cost, such as {"tau": 50, "mri_*": 300}.')
        priced: dict[Any, Any] = dict(costs.items())
        if repeated := [key for key, count in Counter(costs.keys()).items() if count > 1]:
            raise ValueError(f"costs has more than one entry for {listing(repeated)}.")
        ratios = {name: parts for name, parts in (ratios or {}).items() if name in cohort.features.names}
        columns = columns.drop(list(ratios))
        measured = [name for name in cohort.features.names if name not in ratios] + parts_of(ratios)
        needs: dict[str, list[int]] = {name: [] for name in measured}
        for_nuisances = set()
        if unpriced := [name for name in groups or {} if name not in priced]:
            raise ValueError(f"costs has no entry for the group {listing(unpriced)}.")
        for test, key in enumerate(priced):
            if not (names := match_columns(columns, (groups or {}).get(key, key), "costs")):
                raise ValueError(f"The group {key!r} in costs lists no column.")
            if not set(cohort.nuisances.names).isdisjoint(names):
                for_nuisances.add(test)
            for name in names:
                needs.get(name, []).append(test)
        if unpriced := [name for name, tests in needs.items() if not tests]:
            raise ValueError(
                f'costs has no entry for {listing(unpriced, 5)}. Give each feature a cost, or "*": 0 to make '
                "the others free."
            )
        needs |= {name: sorted({*needs[top], *needs[bottom]}) for name, (top, bottom) in ratios.items()}
        return cls(
            tuple(map(str, priced)),
            tuple(number(f"The cost of {key!r}", price, 0) for key, price in priced.items()),
            tuple(tuple(needs[name]) for name in cohort.features.names),
            math.inf if budget is None else number("budget", budget, 0),
            frozenset(for_nuisances),
        )

    def needed(self, panel: Iterable[int]) -> list[int]:
        return sorted(self.for_nuisances.union(*(self.tests[feature] for feature in panel)))

    def total(self, panel: Iterable[int]) -> float:
        return float(f"{math.fsum(self.prices[test] for test in self.needed(panel)):.12g}")

    @property
    def limit(self) -> float:
        return self.budget * (1 + _ROUNDING)

    def allows(self, panel: Iterable[int]) -> bool:
        return self.total(panel) <= self.limit

    @cached_property
    def _pairs(self) -> Integers:
        return np.array([(feature, test) for feature, own in enumerate(self.tests) for test in own]).T

    def _unpaid(self, panel: Iterable[int]) -> Floats:
        return np.where(np.isin(np.arange(len(self.prices)), self.needed(panel)), 0.0, self.prices)

    def extra(self, panel: Iterable[int]) -> Floats:
        """What each feature would add to the cost of a panel."""
        return np.bincount(self._pairs[0], self._unpaid(panel)[self._pairs[1]]).astype(float)

    def cheapest(self, candidates: Sequence[int], always: Sequence[int]) -> float:
        """The least cost of a panel with a chosen feature."""
        return self.total([*always, candidates[int(self.extra(always)[list(candidates)].argmin())]])

    def most_features(self, candidates: Sequence[int], always: Sequence[int]) -> int:
        """A bound on how many fit the budget: each pays at least its share of each test that it needs."""
        features, tests = self._pairs
        shares = np.bincount(
            features, (self._unpaid(always) / np.bincount(tests, minlength=len(self.prices)).clip(1))[tests]
        )
        return int((self.total(always) + np.sort(shares[list(candidates)]).cumsum() <= self.limit).sum())

    def affordable(self, candidates: Sequence[int], always: Sequence[int]) -> list[int]:
        fits = self.total(always) + self.extra(always) <= self.limit
        return [at for at in candidates if fits[at]]

    def require_affordable(self, candidates: Sequence[int], always: Sequence[int]) -> list[int]:
        if not (found := self.affordable(candidates, always)):
            fixed = [self.names[test] for test in self.needed(always) if self.prices[test]]
            raise NothingToChooseError(
                f"The budget is {self.budget:g}, and the cheapest panel with a chosen feature costs "
                f"{self.cheapest(candidates, always):g}."
                + (f" Every panel pays for {listing(fixed)}, which always or adjust needs." if fixed else "")
            )
        return found

    def beyond(self, always: Sequence[int]) -> tuple[float, list[float], Sequence[Sequence[int]]]:
        """For the core: what is left of the budget, and the prices, once the tests in `always` are paid."""
        return (
            self.budget * (1 + 2 * _ROUNDING) - self.total(always),
            self._unpaid(always).tolist(),
            self.tests,
        )
