"""Who each row is: its class, its person, and whether it defines normal ageing."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evopanel._utils.arguments import Flags, Integers, as_list, listing
from evopanel._utils.frames import key_text

CONTROL, CASE, OTHER = 0, 1, -1


@dataclass(frozen=True)
class People:
    groups: NDArray[np.int8]
    """CASE, CONTROL, or OTHER for a reference group that is never classified."""
    subjects: NDArray[np.uint32]
    """Each row's person, numbered from 0 in order of appearance."""
    reference: Flags

    @classmethod
    def of(cls, groups: Any, subjects: Any = None, reference: Any = None) -> Self:
        groups = np.ascontiguousarray(groups, dtype=np.int8)
        numbers = np.arange(len(groups)) if subjects is None else pd.factorize(subjects)[0]
        reference = groups == CONTROL if reference is None else reference
        return cls(groups, numbers.astype(np.uint32), np.ascontiguousarray(reference, dtype=bool))

    def take(self, rows: Integers | Flags) -> Self:
        return self.of(self.groups[rows], self.subjects[rows], self.reference[rows])

    @property
    def classified(self) -> Flags:
        return np.not_equal(self.groups, OTHER)

    @property
    def is_case(self) -> Flags:
        return np.equal(self.groups, CASE)

    @property
    def has_repeats(self) -> bool:
        return int(self.subjects.max()) + 1 < len(self.subjects)

    def one_row_each(self) -> Integers:
        """For tables that count people: each one's first row as a case, or else their first."""
        cases_first = np.argsort(-self.groups, kind="stable")
        return cases_first[np.unique(self.subjects[cases_first], return_index=True)[1]]

    @property
    def group_names(self) -> NDArray[np.str_]:
        return np.array(["control", "case", "reference"])[self.groups]

    def exchange_kinds(self) -> Integers:
        """People can swap labels only within a kind. Where diagnoses change, whole sequences are swapped,
        so a kind is a number of visits; otherwise all are of one kind."""
        visits, cases = (
            np.bincount(self.subjects, rows).astype(int) for rows in (self.classified, self.is_case)
        )
        return (visits * ((cases > 0) & (cases < visits)).any())[self.subjects]  # type: ignore[no-any-return]

    def exchanger(self, strata: Integers) -> Callable[[np.random.Generator], Integers]:
        """Draws, for each row, the row to take a label from. Whole people swap, within their `strata`."""
        rows = np.flatnonzero(self.classified)
        rows = rows[np.argsort(self.subjects[rows], kind="stable")]
        _, starts, visits = np.unique(self.subjects[rows], return_index=True, return_counts=True)
        keys = strata[rows[starts]], self.exchange_kinds()[rows[starts]]
        places, visit = np.lexsort(keys), np.arange(len(rows)) - np.repeat(starts, visits)

        def draw(random: np.random.Generator) -> Integers:
            donor, sources = np.empty(len(starts), int), np.arange(len(self.groups))
            donor[places] = np.lexsort((random.random(len(starts)), *keys))
            last = np.repeat(visits[donor], visits) - 1
            sources[rows] = rows[np.repeat(starts[donor], visits) + np.minimum(visit, last)]
            return sources

        return draw

    def count(self, group: int) -> int:
        """The number of people with a row in a group."""
        return int(np.count_nonzero(np.bincount(self.subjects[self.groups == group])))


def subject_ids(column: pd.Series) -> pd.Series:
    """Case and leading zeros are ignored, or 007 and 7 could fall on both sides of a split."""
    ids = key_text(column).str.lower().str.lstrip("0")
    if ids.isna().any():
        raise ValueError(f"The subject column {column.name!r} is empty in row {ids.index[ids.isna()][0]}.")
    return ids


def reference_rows(y: NDArray[Any], reference: Any) -> Flags:
    """The rows whose label is `reference`, which defaults to 0 only where 0 plainly means healthy."""
    labels = pd.unique(y)
    if reference is None:
        if not set(labels) <= {0, 1}:
            raise ValueError(f"With adjust, reference must name the healthy group, one of {listing(labels)}.")
        reference = 0
    wanted = as_list(reference)
    if not wanted or any(label not in set(labels) for label in wanted):
        raise ValueError(f"reference is {reference!r}, but the labels in y are {listing(labels)}.")
    return np.logical_or.reduce([y == label for label in wanted])  # type: ignore[no-any-return]


def people_from_labels(
    y: NDArray[Any], reference: Flags | None, subjects: Any
) -> tuple[People, NDArray[Any]]:
    """The people behind a target vector, and its two classes; the second is the case."""
    classes = np.unique(y)
    if len(classes) > 2 and reference is not None and len(np.unique(y[~reference])) >= 2:
        classes = np.unique(y[~reference])
    if len(classes) < 2:
        raise ValueError(f"y holds only one class, {listing(classes)}; two are needed.")
    if len(classes) > 2:
        raise ValueError(
            f"Only binary classification is supported, and y holds {listing(classes)}. "
            "A third label is allowed only as the reference group of adjust."
        )
    groups = np.select([y == classes[0], y == classes[1]], [CONTROL, CASE], OTHER)
    return People.of(groups, subjects, reference), classes
