"""Who each row is: its outcome, its person, and whether it defines normal ageing."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evopanel._data.outcome import NO_EVENT, Outcome
from evopanel._data.survival import Survival
from evopanel._utils.arguments import Flags, Floats, Integers
from evopanel._utils.frames import person_key


@dataclass(frozen=True)
class People:
    outcome: Outcome
    subjects: NDArray[np.uint32]
    """Each row's person, numbered from 0 in order of appearance."""
    reference: Flags
    sites: Integers | None = None
    """Each row's site, if the study has sites. Rows are compared only within one."""

    @classmethod
    def of(
        cls, outcome: Outcome, subjects: Any = None, reference: Any = None, sites: Integers | None = None
    ) -> Self:
        numbers = np.arange(len(outcome)) if subjects is None else pd.factorize(subjects)[0]
        reference = outcome.strata == NO_EVENT if reference is None else reference
        return cls(outcome, numbers.astype(np.uint32), np.ascontiguousarray(reference, dtype=bool), sites)

    def take(self, rows: Integers | Flags) -> Self:
        sites = None if self.sites is None else self.sites[rows]
        return self.of(self.outcome.take(rows), self.subjects[rows], self.reference[rows], sites)

    def site_indicators(self) -> Floats:
        """For the modelled rows, a column for each site among them."""
        if self.sites is None:
            return np.zeros((self.modelled.sum(), 0))
        sites = self.sites[self.modelled]
        return np.asfortranarray(sites[:, None] == np.unique(sites), float)

    @property
    def strata(self) -> NDArray[np.int8]:
        return self.outcome.strata

    @property
    def times(self) -> Floats | None:
        """By these the core knows to fit Cox models."""
        return self.outcome.times if isinstance(self.outcome, Survival) else None

    @property
    def modelled(self) -> Flags:
        return self.outcome.modelled

    @property
    def has_repeats(self) -> bool:
        return int(self.subjects.max()) + 1 < len(self.subjects)

    def one_row_each(self) -> Integers:
        """For tables that count people: each one's first row with an event, or else their first."""
        events_first = np.argsort(-self.strata, kind="stable")
        return events_first[np.unique(self.subjects[events_first], return_index=True)[1]]

    @property
    def group_names(self) -> NDArray[np.str_]:
        return np.asarray(np.array(["control", "case", "reference"])[self.strata])

    def exchange_kinds(self) -> Integers:
        """People can swap labels only within a kind. Where diagnoses change, whole sequences are swapped,
        so a kind is a number of visits; otherwise all are of one kind."""
        visits, cases = (
            np.bincount(self.subjects, rows).astype(int) for rows in (self.modelled, self.outcome.has_event)
        )
        return (visits * ((cases > 0) & (cases < visits)).any())[self.subjects]  # type: ignore[no-any-return]

    def exchanger(self, strata: Integers) -> Callable[[np.random.Generator], Integers]:
        """Draws, for each row, the row to take a label from. Whole people swap, within their `strata`."""
        rows = np.flatnonzero(self.modelled)
        rows = rows[np.argsort(self.subjects[rows], kind="stable")]
        _, starts, visits = np.unique(self.subjects[rows], return_index=True, return_counts=True)
        keys = strata[rows[starts]], self.exchange_kinds()[rows[starts]]
        places = np.lexsort(keys)
        visit = np.arange(len(rows)) - np.repeat(starts, visits)

        def draw(random: np.random.Generator) -> Integers:
            donor = np.empty(len(starts), int)
            sources = np.arange(len(self.strata))
            donor[places] = np.lexsort((random.random(len(starts)), *keys))
            last = np.repeat(visits[donor], visits) - 1
            sources[rows] = rows[np.repeat(starts[donor], visits) + np.minimum(visit, last)]
            return sources

        return draw

    def count(self, stratum: int) -> int:
        """The number of people with a row in a stratum."""
        return int(np.count_nonzero(np.bincount(self.subjects[self.strata == stratum])))

    @property
    def fewest(self) -> int:
        """The number of people in the smallest stratum that the outcome needs."""
        return min(map(self.count, self.outcome.needed_strata))


def subject_ids(column: pd.Series) -> pd.Series:
    ids = person_key(column)
    if ids.isna().any():
        raise ValueError(f"The subject column {column.name!r} is empty in row {ids.index[ids.isna()][0]}.")
    return ids
