"""Cells that are not what they seem: codes for missing values, and limits of detection."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from evopanel._io.header import GAP_SPELLINGS
from evopanel._utils.arguments import Floats, as_list
from evopanel._utils.frames import columns_of_kind

_LIMIT = re.compile(r"^\s*(?:[<>]=?|[≤≥])\s*(?=[-+]?\.?\d)")
_GAPS_IN_ANY_CASE = ("n/a", "n.a.")
# Among other words these could be answers, as "-" is beside "+", and "Null" among genotypes.
_GAPS_AMONG_NUMBERS = ("na", "nan", "null", "missing", "-", "--", "\u2013", "\u2014")
_NEGATIVE_CODES = (-7, -8, -9, -77, -88, -99, -888, -999, -9999, -99999)
# These are real values more often, so in a study it takes several of them to raise suspicion.
_RARER_CODES = (-1, -4, 77, 88, 97, 98, 997, 998, 9998)
_CODES = (*_NEGATIVE_CODES, *_RARER_CODES, 99, 888, 999, 8888, 9999, 99999)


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


def _numbers(codes: tuple[str, ...]) -> list[float]:
    return pd.to_numeric(pd.Series(codes, dtype=object), errors="coerce").dropna().tolist()


def _are_bands(text: pd.Series) -> bool:
    """Such as <12, 12 and >12. No assay has one number as both its limits."""
    limits = text[text.str.contains(_LIMIT).to_numpy(bool)]
    bare, is_low = limits.str.replace(_LIMIT, "", regex=True), limits.str.match("[<≤]").to_numpy(bool)
    return bool(bare[is_low].isin(bare[~is_low]).any())


def _clean_text(
    column: pd.Series, codes: tuple[str, ...], numeric: bool | None
) -> tuple[pd.Series, int, int]:
    """The column, its count of codes, and its count of limits. `numeric` is None where that is unknown."""
    places, distinct = pd.factorize(column.astype("string"), use_na_sentinel=False)
    text = pd.Series(distinct).str.strip()
    signed = text.str.replace("\u2212", "-")
    plain = pd.to_numeric(signed, errors="coerce")
    coded = (text.isin([code.strip() for code in codes]) | plain.isin(_numbers(codes))).to_numpy(bool)
    spelled = text.isna() | text.isin(GAP_SPELLINGS) | text.str.casefold().isin(_GAPS_IN_ANY_CASE)
    gap = coded | spelled.to_numpy(bool)
    if numeric is None and plain[~gap].nunique() == 1 and _are_bands(text[~gap]):
        column, numeric = column.astype("category"), False
    # With no plain number at all, "<50" and ">=50" are more likely two bands than two limits.
    if numeric is None:
        numeric = not isinstance(column.dtype, pd.CategoricalDtype) and bool(plain[~gap].notna().any())
    limits = 0
    if numeric:
        bare = signed.str.replace(_LIMIT, "", regex=True)
        limits = int(((bare != signed).to_numpy(bool, na_value=False) & ~gap)[places].sum())
        words = pd.to_numeric(bare, errors="coerce").isna().to_numpy() & ~gap
        if text[words].str.casefold().isin(_GAPS_AMONG_NUMBERS).all():
            gap = gap | words
        if (bare != text)[~gap].any():
            column = pd.Series(bare.to_numpy(object)[places], column.index, name=column.name)
    return column.mask(gap[places]), int(coded[places].sum()), limits


def clean_cells(
    frame: pd.DataFrame,
    codes: MissingCodes,
    categorical: Collection[str],
    numeric: Collection[str] = (),
    spared: Collection[str] = (),
) -> tuple[pd.DataFrame, dict[str, str]]:
    """Blank the codes for "missing", and read "<0.5" as 0.5. Also gives a note on each changed column."""
    cleaned, notes, everywhere = {}, {}, _numbers(codes.everywhere)
    is_text, holds_code = columns_of_kind(frame, "O"), frame.columns.isin(list(codes.by_column))
    if everywhere:
        holds_code[~is_text] |= frame.loc[:, ~is_text].isin(everywhere).any().to_numpy()
    looked_at = (is_text | holds_code) & ~frame.columns.isin(list(spared))
    for name, text in zip(frame.columns[looked_at].tolist(), is_text[looked_at], strict=True):
        own, limits = codes.by_column.get(name, ()), 0
        if text:
            kind = False if name in categorical else True if name in numeric else None
            cleaned[name], coded, limits = _clean_text(frame[name], codes.everywhere + own, kind)
        else:
            is_code = frame[name].isin(everywhere + _numbers(own) if own else everywhere)
            cleaned[name], coded = frame[name].mask(is_code), int(is_code.sum())
        if coded or limits:
            counts = {
                "values beyond a limit were read as the limit": limits,
                "codes were read as missing": coded,
            }
            notes[name] = "; ".join(f"{count} {what}" for what, count in counts.items() if count)
    if len(cleaned) > 50:
        frame = pd.concat([frame.drop(columns=list(cleaned)), pd.DataFrame(cleaned)], axis=1)[frame.columns]
        return frame.copy(), notes
    frame = frame.copy(deep=False)
    for name, column in cleaned.items():
        frame[name] = column
    return frame, notes


def codes_beyond(low: float, high: float) -> tuple[int, ...]:
    """The usual codes for "missing" that would stand out from values in this range."""
    gaps = {code: max(low - code, code - high) for code in _CODES}
    return tuple(
        code
        for code, gap in gaps.items()
        if gap > 2 * (high - low) or (code in _NEGATIVE_CODES and (low >= 0 or gap > (high - low) / 2))
    )


def undeclared_code(values: Floats) -> tuple[int, float] | None:
    """The first column with a usual code for "missing" far from its other values, and that code."""
    ends = np.array([np.fmin.reduce(values), np.fmax.reduce(values)])
    for at in np.flatnonzero(np.isin(ends, _CODES).any(axis=0)):
        column = values[:, at]
        others = column[np.isfinite(column) & ~np.isin(column, _CODES)]
        for code in ends[:, at] if len(others) else []:
            if code in codes_beyond(others.min(), others.max()) and (
                code not in _RARER_CODES or ((column == code).sum() > 1 and len(np.unique(others)) > 2)
            ):
                return int(at), float(code)
    return None
