"""How reports and figures name columns and their levels. Tables and equations keep the file's own names."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import pandas as pd

from evopanel._data.variables import level_key, levels_of
from evopanel._utils.arguments import listing
from evopanel._utils.frames import find_columns, name_key
from evopanel._utils.privacy import OR_RARE
from evopanel._utils.words import joined

_FORM = 'Give a name, or some of name, unit and levels, as in {"crp": {"name": "CRP", "unit": "mg/L"}}.'
# A longer label in a file is the wording of a question, and no name.
_LONGEST_LABEL = 60
_ONE_SEX = re.compile(r"(is|sex|gender)?[ _.]?(male|female|man|woman)([ _.]?(sex|gender))?", re.IGNORECASE)
_TIME_UNIT = re.compile(r"(?<![a-z])(hour|day|week|month|year)s?(?![a-z])", re.IGNORECASE)
_HEADERS_OF_NAMES = ("feature", "features", "nuisance", "nuisances", "stand_in", "adds")
_HEADERS_OF_VALUES = ("term", "variable")


def _entry(column: str, given: Any) -> Mapping[str, Any]:
    entry = {"name": given} if isinstance(given, str) else given
    kinds = {"name": str, "unit": str, "levels": Mapping}
    if not isinstance(entry, Mapping) or not all(
        key in kinds and isinstance(value, kinds[key]) and value for key, value in entry.items()
    ):
        raise ValueError(f"display has {given!r} for {column!r}. {_FORM}")
    return entry


def _level_names(column: pd.Series, given: Mapping[Any, Any]) -> dict[str, str]:
    named = {level_key(level): str(text) for level, text in given.items()}
    held = levels_of(column)
    if not named.keys() & set(map(level_key, held)):
        raise ValueError(
            f"display names the levels {listing(given)}, but {column.name!r} has {listing(held)}."
        )
    if len(set(named.values())) < len(named):
        raise ValueError(f"display gives two levels of {column.name!r} the same name.")
    return named


def _usable_labels(columns: pd.Index, labels: Mapping[str, str]) -> dict[str, str]:
    """Those of a file's labels that are short, and could not be taken for another column's."""
    uses = Counter(labels.values())
    own = {name: labels.get(name_key(name), "") for name in columns.tolist()} if labels else {}
    return {
        name: label
        for name, label in own.items()
        if 0 < len(label) <= _LONGEST_LABEL and uses[label] == 1 and label not in columns
    }


@dataclass(frozen=True)
class Display:
    names: Mapping[str, str] = field(default_factory=dict)
    units: Mapping[str, str] = field(default_factory=dict)
    levels: Mapping[str, Mapping[str, str]] = field(default_factory=dict)

    @classmethod
    def of(cls, given: Any, frame: pd.DataFrame, file_labels: Mapping[str, str]) -> Self:
        """What the user gives comes before the labels of an SPSS, Stata or SAS file."""
        if not isinstance(given, Mapping | None):
            raise ValueError(f"display must map columns to how they are shown. {_FORM}")
        entries = {
            find_columns(frame.columns, [column], "display")[0]: _entry(column, entry)
            for column, entry in (given or {}).items()
        }
        names, units, levels = (
            {column: entry[key] for column, entry in entries.items() if key in entry}
            for key in ("name", "unit", "levels")
        )
        names = _usable_labels(frame.columns, file_labels) | names
        uses = Counter(names.get(column, column) for column in frame.columns.tolist())
        if shared := [name for name, count in uses.items() if count > 1]:
            raise ValueError(f"display would show two columns as {listing(shared)}.")
        return cls(names, units, {column: _level_names(frame[column], own) for column, own in levels.items()})

    def only(self, columns: Collection[str | None]) -> Self:
        parts = (self.names, self.units, self.levels)
        kept: list[Any] = [{name: own[name] for name in own if name in columns} for own in parts]
        return type(self)(*kept)

    def name(self, column: str) -> str:
        return self.names.get(column, column)

    def with_unit(self, column: str) -> str:
        return f"{self.name(column)} ({self.units[column]})" if column in self.units else self.name(column)

    def level(self, column: str, level: str) -> str:
        if level.endswith(OR_RARE):
            return self.level(column, level.removesuffix(OR_RARE)) + OR_RARE
        return self.levels.get(column, {}).get(level_key(level), level)

    def as_codes(self, column: pd.Series) -> pd.Series:
        """A new patient may be described in the words of the report."""
        named = self.levels[str(column.name)]
        codes = {level_key(shown): code for code, shown in named.items() if level_key(shown) not in named}
        if pd.api.types.is_numeric_dtype(column):
            return column
        return column.astype(object).map(lambda cell: codes.get(level_key(cell), cell), na_action="ignore")

    def term(self, term: str) -> str:
        """A column, or one of its levels in the form "column = level"."""
        column, sign, level = term.partition(" = ")
        if term in self.names or term in self.units or not sign:
            return self.with_unit(term)
        return f"{self.name(column)} = {self.level(column, level)}"

    def in_a_sentence(self, columns: Sequence[str]) -> str:
        """A column that marks one sex is a way to record sex."""
        return joined(["sex" if _ONE_SEX.fullmatch(name) else name for name in map(self.name, columns)])

    def length_of_time(self, column: str, time: float) -> str | None:
        """Such as "24 months", if the unit was given or is in the column's name."""
        in_name = _TIME_UNIT.search(self.name(column)) or _TIME_UNIT.search(column)
        unit = self.units.get(column) or (in_name and f"{in_name[1].lower()}s")
        if not unit:
            return None
        return f"{time:g} {unit.removesuffix('s') if time == 1 and _TIME_UNIT.fullmatch(unit) else unit}"

    def _cell(self, header: Any, cell: Any) -> Any:
        if isinstance(cell, list | tuple):
            return [self._cell(header, item) for item in cell]
        if not isinstance(cell, str):
            return cell
        return self.term(cell) if header in _HEADERS_OF_VALUES or " = " in cell else self.name(cell)

    def table[Table: (pd.DataFrame, pd.Series)](self, table: Table) -> Table:
        """With its features renamed, wherever a header says that they are features."""
        if not (self.names or self.units or self.levels):
            return table
        shown = table.copy()
        for header in (*_HEADERS_OF_NAMES, *_HEADERS_OF_VALUES):
            rename = partial(self._cell, header)
            if header in shown.index.names:
                shown = shown.rename(index=rename, level=header if shown.index.nlevels > 1 else None)
            elif isinstance(shown, pd.DataFrame) and header in shown:
                shown[header] = shown[header].astype(object).map(rename)
        return shown
