"""One check of the numbers in every role: for codes that mean "missing", and for wild values."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from evopanel._data.variables import Schema
from evopanel._intake.checks.wild import Wild, far_groups, wild_values, zeros_apart
from evopanel._io.missing import MissingCodes, labelled_codes_beyond, undeclared_codes
from evopanel._utils.arguments import Floats
from evopanel._utils.frames import name_key
from evopanel._utils.privacy import row_names

_MOST_NAMED = 5


def _for_columns(names: Sequence[str], codes: Sequence[float]) -> str:
    texts = [f"{code:g}" for code in codes]
    in_python = texts[0] if len(texts) == 1 else f"[{', '.join(texts)}]"
    in_shell = ",".join(f"{name}={text}" for name in names for text in texts or [""])
    entries = ", ".join(f"{name!r}: {in_python}" for name in names)
    return f'missing={{{entries}}} (--missing "{in_shell}")'


def _counts(by_column: dict[str, int]) -> str:
    return ", ".join(f"{name!r} in {count}" for name, count in list(by_column.items())[:_MOST_NAMED])


@dataclass
class Screen:
    """Stops for a code, and gathers the rest for one doubt of each kind."""

    missing: MissingCodes
    labelled_codes: dict[str, dict[float, str]]
    checks_codes: bool
    _wild: dict[str, str] = field(default_factory=dict)
    _groups: dict[str, int] = field(default_factory=dict)
    zeros: dict[str, int] = field(default_factory=dict)

    def stop_for_codes(self, names: Sequence[str], values: Floats) -> None:
        # The numbers of a category's levels have no gaps, so none of them can look like a code.
        found = {names[at]: [code] for at, code in undeclared_codes(values)} if self.checks_codes else {}
        for at, name in enumerate(names if self.checks_codes and self.labelled_codes else ()):
            if codes := labelled_codes_beyond(values[:, at], self.labelled_codes.get(name_key(name), {})):
                found[name] = codes
        for name, codes in found.items():
            if not self.missing.vouches_for(name):
                # A positive code is likely to be a real value in some other column.
                remedy = _for_columns([name], codes)
                if len(codes) == 1 and codes[0] < -4:
                    remedy = f'missing={codes[0]:g} (--missing "{codes[0]:g}")'
                held = " and ".join(f"{code:g}" for code in codes)
                raise ValueError(
                    f"Column {name!r} holds {held}, far from its other values. If that is a code, give "
                    f"{remedy}. If it is real, give {_for_columns([name], [])}."
                )

    def _is_open(self, schema: Schema, at: int) -> bool:
        return schema.names[at] not in schema.levels and not self.missing.vouches_for(schema.names[at])

    def look_at(self, schema: Schema, values: Floats) -> None:
        """Finds all but wild values, which the caller must deal with."""
        self.stop_for_codes(schema.names, values)
        for at, count in far_groups(values):
            if self._is_open(schema, at):
                self._groups[schema.names[at]] = count
        for at in zeros_apart(values):
            if self._is_open(schema, at):
                self.zeros[schema.names[at]] = int((values[:, at] == 0).sum())

    def wild(self, schema: Schema, values: Floats, index: pd.Index, remedy: str) -> dict[str, Wild]:
        """The wild values by column. `remedy` says what the caller does with them."""
        self.look_at(schema, values)
        names = schema.names
        found = {
            names[wild.position]: wild for wild in wild_values(values) if self._is_open(schema, wild.position)
        }
        for name, wild in found.items():
            self._wild[name] = f"{name!r} in {row_names(index, wild.rows)} ({remedy})"
        return found

    def doubts(self) -> list[str]:
        found = []
        if self._wild:
            places = "; ".join(list(self._wild.values())[:_MOST_NAMED])
            if len(self._wild) > _MOST_NAMED:
                places += f"; and {len(self._wild) - _MOST_NAMED} more columns"
            found.append(
                f"Far from all other values: {places}. Mend any slip. To use real values as they are, "
                f"give {_for_columns(list(self._wild)[:1], [])}."
            )
        if self._groups:
            found.append(
                f"Some rows lie far from all others: {_counts(self._groups)}. If they hold a code, give it "
                "as missing. If they are in other units, convert them."
            )
        if self.zeros:
            found.append(
                f"Some rows hold 0, far below all other values: {_counts(self.zeros)}. If 0 means that "
                f"nothing was measured, give {_for_columns(list(self.zeros)[:_MOST_NAMED], [0])}."
            )
        return found
