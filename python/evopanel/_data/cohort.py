"""Everything that a search or a model sees of a table, before anything is learned from it."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evopanel._data.people import People
from evopanel._data.survival import Survival
from evopanel._data.variables import Variables
from evopanel._utils.arguments import Flags, Integers, listing


@dataclass(frozen=True)
class Cohort:
    features: Variables
    nuisances: Variables
    people: People
    always: tuple[int, ...] = ()
    """The positions of the features that are in every panel."""
    corrects_site: bool = False
    """Whether the last nuisance is the site, which corrects the features and is no term of the risk."""

    def take(self, rows: Integers | Flags) -> Self:
        return replace(
            self,
            features=self.features.take(rows),
            nuisances=self.nuisances.take(rows),
            people=self.people.take(rows),
        )

    @property
    def is_fixed(self) -> bool:
        """Whether there is nothing to search among, so that the panel is given."""
        return len(self.always) == len(self.features.names)

    def with_horizon(self, horizon: float | None) -> Self:
        """Follow-up times get this horizon, or else their usual one."""
        outcome = self.people.outcome
        if isinstance(outcome, Survival):
            return replace(self, people=replace(self.people, outcome=outcome.with_horizon(horizon)))
        if horizon is not None:
            raise ValueError("horizon needs follow-up times. Give their column as time.")
        return self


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
