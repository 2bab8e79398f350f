"""Spellings and codes for "missing"."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd

from evopanel._utils.arguments import Floats, as_list
from evopanel._utils.frames import name_key

# Unlike pandas' own list this lacks "None", which is an answer on many clinical forms.
GAP_SPELLINGS = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", ".", "?")
_NEGATIVE_CODES = (-7, -8, -9, -77, -88, -99, -888, -999, -9999, -99999)
# These are real values more often, so in a study it takes several of them to raise suspicion.
_RARER_CODES = (-1, -4, 77, 88, 97, 98, 997, 998, 9998)
_CODES = (*_NEGATIVE_CODES, *_RARER_CODES, 99, 888, 999, 8888, 9999, 99999)
_FEWEST_FOR_A_SCALE = 3


@dataclass(frozen=True)
class MissingCodes:
    everywhere: tuple[str, ...]
    by_column: dict[str, tuple[str, ...]]

    @classmethod
    def of(cls, missing: Any) -> Self:
        """From codes, mappings of columns to codes, or a list of both."""
        everywhere: list[str] = []
        by_column: dict[str, tuple[str, ...]] = {}
        for item in [missing] if isinstance(missing, Mapping) else as_list(missing):
            if isinstance(item, Mapping):
                for name, codes in item.items():
                    by_column[str(name)] = (*by_column.get(str(name), ()), *map(str, as_list(codes)))
            else:
                everywhere.append(str(item))
        return cls(tuple(everywhere), by_column)

    def also(self, missing: Any) -> Self:
        more = self.of(missing)
        return self.of([*self.everywhere, self.by_column, *more.everywhere, more.by_column])

    def check_form(self, columns: Collection[str]) -> None:
        """Only the columns tell "mmse=99" from a code that has an equals sign, such as "<=LOD"."""
        for name, sign, code in (code.rpartition("=") for code in self.everywhere):
            if sign and name in columns:
                raise ValueError(
                    f"missing: '{name}={code}' is the form for the command line. In Python write "
                    f"{{{name!r}: {code or '[]'}}}, and in a settings file {{ {name} = {code or '[]'} }}."
                )

    def codes_for(self, name: str) -> list[str]:
        own = (codes for column, codes in self.by_column.items() if name_key(column) == name_key(name))
        return [code.strip() for codes in (self.everywhere, *own) for code in codes]

    def numbers_for(self, name: str) -> list[float]:
        codes = self.codes_for(name)
        return (
            pd.to_numeric(pd.Series(codes, dtype=object), errors="coerce").dropna().tolist() if codes else []
        )

    def vouches_for(self, name: str) -> bool:
        """Whether the column was given an empty list of codes, which says that all its values are real."""
        return name in self.by_column and not any(self.by_column[name])


def codes_beyond(low: float, high: float) -> tuple[int, ...]:
    """The usual codes for "missing" that would stand out from values in this range."""
    gaps = {code: max(low - code, code - high) for code in _CODES}
    return tuple(
        code
        for code, gap in gaps.items()
        if gap > 2 * (high - low) or (code in _NEGATIVE_CODES and (low >= 0 or gap > (high - low) / 2))
    )


def undeclared_codes(values: Floats) -> Iterator[tuple[int, float]]:
    """The columns with a usual code for "missing" far from their other values, each with that code."""
    ends = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
    for at in np.flatnonzero(np.isin(ends, _CODES).any(axis=0)):
        column = values[:, at]
        others = column[np.isfinite(column) & ~np.isin(column, _CODES)]
        for code in ends[:, at] if len(others) else []:
            if code in codes_beyond(others.min(), others.max()) and (
                code not in _RARER_CODES or ((column == code).sum() > 1 and len(np.unique(others)) > 2)
            ):
                yield int(at), float(code)


def labelled_codes_beyond(column: Floats, labelled: Collection[float]) -> list[float]:
    """The values that a file labels, if they lie far from those that it does not."""
    is_labelled = np.isin(column, [code for code in labelled if isinstance(code, Real)])
    others = np.unique(column[np.isfinite(column) & ~is_labelled])
    if len(others) < _FEWEST_FOR_A_SCALE:
        return []
    low, high = others[0], others[-1]
    codes = np.unique(column[is_labelled]).tolist()
    # One label may mark the end of a scale that nobody comes near, but several cannot.
    least_gap = (high - low) * (0.5 if sum(code > high + 1 for code in codes) > 1 else 1.0)
    return [code for code in codes if max(low - code, code - high) > max(1, least_gap) or code < 0 <= low]
