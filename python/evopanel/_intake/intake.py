"""A study's cohort, with an account of how it came from the table."""

from dataclasses import dataclass, replace
from typing import Self

import pandas as pd

from evopanel._data.cohort import Cohort
from evopanel._data.display import Display
from evopanel._data.labels import Labels
from evopanel._data.ratios import Ratios
from evopanel._intake.accounting import account
from evopanel._intake.checks import refusals
from evopanel._intake.columns.kinds import Reading
from evopanel._intake.columns.roles import Role
from evopanel._io.missing import MissingCodes
from evopanel._io.reader import Source
from evopanel._utils.arguments import Flags
from evopanel._utils.words import joined


@dataclass(frozen=True)
class Intake:
    cohort: Cohort
    labels: Labels
    table: pd.DataFrame
    """Every column, for the cohort's rows."""
    left_out: dict[str, int]
    """The number of other rows, by reason."""
    columns: pd.DataFrame
    readings: dict[str, Reading]
    tamed: set[str]
    """The features in which wild values were pulled in."""
    zeros: dict[str, int]
    """The columns in which 0 lies far below all other values, and how many rows hold it."""
    subject: str | None
    site: str | None
    site_names: tuple[str, ...]
    """By the numbers in `cohort.people.sites`."""
    ratios: Ratios
    describe: list[str]
    missing: MissingCodes
    smallest_group: int
    others: pd.DataFrame
    """The rows of neither class, from which a transfer group can be taken."""
    sources: list[Source]
    noticed: list[str]
    """The doubts that arose on the way from the file to the cohort."""

    @property
    def rows(self) -> pd.DataFrame:
        return account(self.cohort.people, self.left_out)

    @property
    def display(self) -> Display:
        return self.labels.display

    @property
    def adjusted_for(self) -> str:
        """Such as "age and sex"."""
        return self.display.in_a_sentence(self.cohort.nuisances.names)

    @property
    def always_held(self) -> str:
        """The features in `always`, for a sentence."""
        return joined([self.display.name(self.cohort.features.names[at]) for at in self.cohort.always])

    def shown_site(self, name: str) -> str:
        return self.display.level(str(self.site), name)

    def named(self, role: Role) -> list[str]:
        return self.columns.index[self.columns["role"] == role].tolist()

    def without(self, rows: Flags, reason: str) -> Self:
        """For an analysis that cannot use some rows. They are counted like the others."""
        cohort = self.cohort.take(~rows)
        left_out = self.left_out | {reason: int(rows.sum())}
        refusals.stop_for_size(cohort.people, self.labels, left_out)
        return replace(self, cohort=cohort, table=self.table[~rows], left_out=left_out)
