"""Everything that a search or a model sees of a table, before anything is learned from it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from evopanel._data.people import CASE, CONTROL, People
from evopanel._data.variables import Variables
from evopanel._utils.arguments import Flags, Floats, Integers, listing

_PAIRS = 100
_MOST_CODES = 8


@dataclass(frozen=True)
class Cohort:
    features: Variables
    nuisances: Variables
    people: People
    always: tuple[int, ...] = ()
    """The positions of the features that are in every panel."""

    def take(self, rows: Integers | Flags) -> Self:
        return type(self)(
            self.features.take(rows), self.nuisances.take(rows), self.people.take(rows), self.always
        )

    def _pairs(self) -> tuple[Floats, Floats]:
        """The features of a sample of cases, and of as many controls."""
        random = np.random.default_rng(0)
        cases, controls = (
            self.features.take(random.choice(np.flatnonzero(self.people.groups == group), _PAIRS)).values
            for group in (CASE, CONTROL)
        )
        return cases, controls

    def far_apart(self) -> list[int]:
        """A quick screen: the features of which a sample of case-control pairs is nearly all in one order."""
        cases, controls = self._pairs()
        misordered = np.minimum((cases >= controls).sum(axis=0), (cases <= controls).sum(axis=0))
        return np.flatnonzero(misordered <= _PAIRS // 10).tolist()

    def _unshared_codes(self) -> list[int]:
        """A quick screen: the features of a few values, in which no case-control pair of a sample agrees."""
        cases, controls = self._pairs()
        sample = np.sort(np.r_[cases[:20], controls[:20]], axis=0)
        few = (np.diff(sample, axis=0) > 0).sum(axis=0) < _MOST_CODES
        return np.flatnonzero(few & ~(cases == controls).any(axis=0)).tolist()

    def separating_features(self) -> list[int]:
        """The features whose value alone tells every case from every control."""
        values, schema = self.features.values, self.features.schema
        members, found = [self.people.groups == group for group in (CASE, CONTROL)], []
        categorical = [at for at, name in enumerate(schema.names) if name in schema.levels]
        for at in sorted({*self.far_apart(), *self._unshared_codes(), *categorical}):
            known = [values[rows & np.isfinite(values[:, at]), at] for rows in members]
            cases, controls = map(np.unique, known)
            if len(cases) and len(controls):
                # Measurements never agree either, but they do not repeat.
                few = len(cases) + len(controls) <= min(_MOST_CODES, sum(map(len, known)) / 5)
                disjoint = (few or at in categorical) and not np.isin(cases, controls).any()
                found += [at] * bool(disjoint or cases[0] > controls[-1] or cases[-1] < controls[0])
        return found


def check_reference(nuisances: Variables, reference: Flags) -> None:
    """Refuse nuisances whose effect the reference rows cannot show."""
    terms = 1
    for name, column in zip(nuisances.names, nuisances.values.T, strict=True):
        known = np.isfinite(column)
        everywhere, in_reference = np.unique(column[known]), np.unique(column[known & reference])
        levels = nuisances.schema.levels.get(name)
        if len(everywhere) < 2:
            raise ValueError(f"The adjust column {name!r} does not vary, so there is nothing to correct for.")
        absent = np.setdiff1d(everywhere, in_reference)
        if len(in_reference) < 2 or (levels and len(absent)):
            shown = listing([levels[int(at)] for at in absent] if levels else absent)
            raise ValueError(
                f"No reference row has {name!r} = {shown}, so its effect cannot be estimated. "
                "Merge that level with another, or leave its rows out."
            )
        terms += len(everywhere) - 1 if levels else 1
    check_terms(nuisances, terms, reference)


def check_terms(nuisances: Variables, terms: int, reference: Flags) -> None:
    if nuisances.names and reference.sum() <= terms:
        raise ValueError(
            f"Correcting for {listing(nuisances.names)} fits {terms} terms, which needs more than the "
            f"{reference.sum()} reference rows."
        )
