"""What every reader is told about a table, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from evopanel._io.freesurfer import is_subject_header
from evopanel._io.missing import MissingCodes
from evopanel._utils.frames import name_key


@dataclass(frozen=True)
class Expected:
    """The columns that the caller has named. They show which sheet and which row are the table's."""

    names: tuple[str, ...] = ()
    subject: str | None = None
    missing: MissingCodes = field(default_factory=lambda: MissingCodes.of(None))
    is_category: Mapping[str, bool] = field(default_factory=dict)
    """What a model has settled, since a few new rows may not show it."""
    looks_like_id: Callable[[str], bool] = lambda name: False
    is_joined: bool = False

    @property
    def columns(self) -> list[str]:
        return [*self.names, *([self.subject] if self.subject else [])]

    def count_in(self, row: Sequence[str]) -> int:
        keys = set(map(name_key, self.columns))
        # Numbers fill most rows, and need no respelling.
        words = (cell for cell in row if cell in keys or not cell[-1:].isdigit() or not cell[0].isdigit())
        return len(keys.intersection(map(name_key, words))) if keys else 0

    def id_positions(self, header: Sequence[str]) -> set[int]:
        """Ids are read as text, which keeps their leading zeros."""
        subject = self.subject and name_key(self.subject)
        named = {at for at, name in enumerate(header) if name_key(name) == subject} if subject else set()
        named = named or {at for at, name in enumerate(header) if self.looks_like_id(name)}
        return named or ({0} if is_subject_header(header[0]) else set())


@dataclass(frozen=True)
class Contents:
    """A file's table. What the file declares of a column, such as a date or labels, is in its dtype."""

    frame: pd.DataFrame
    form: str
    """How the file was read, in words."""
    doubts: list[str] = field(default_factory=list)
    labelled_codes: dict[str, dict[float, str]] = field(default_factory=dict)
    """By column, the values that have a label though the column stayed a number."""
    column_labels: dict[str, str] = field(default_factory=dict)
    """What the file calls each column, beside its name."""
