"""The levels of a category: those that are spelled in two ways, and those that few people have."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from evopanel._data.variables import level_key, level_numbers, levels_of
from evopanel._intake.cells import as_numbers
from evopanel._utils.arguments import Integers, listing

RARE = "(rare)"
_WORD = re.compile(r"(?![ivx]+$)[^\W\d_]{3,}")
_LONGEST_ABBREVIATION = 4
# Among more labels, one begins like another by chance.
_MOST_LEVELS_TO_COMPARE = 8


def _digest(label: object) -> str:
    return hashlib.sha256(level_key(label).encode()).hexdigest()[:8]


@dataclass(frozen=True)
class Notation:
    """How a column's cells become numbers or levels. A saved model reads new rows in the same way."""

    unit: str = ""
    synonyms: dict[str, str] = field(default_factory=dict)
    """The level that each initial stands for."""
    pooled: Sequence[str] = ()
    """Digests of the levels that too few people have for them to be named."""

    def numbers(self, column: pd.Series) -> pd.Series:
        return as_numbers(column, self.unit)

    def _level(self, label: object) -> object:
        label = self.synonyms.get(level_key(label), label)
        return RARE if _digest(label) in self.pooled else label

    def labels(self, column: pd.Series) -> pd.Series:
        if not (self.synonyms or self.pooled):
            return column
        places, distinct = pd.factorize(column, sort=isinstance(column.dtype, pd.CategoricalDtype))
        levels = [self._level(label) for label in distinct]
        labels = pd.Series(np.array([*levels, np.nan], object)[places], column.index, name=column.name)
        if not getattr(column.dtype, "ordered", False):
            return labels
        order = sorted(dict.fromkeys(levels), key=lambda level: level == RARE)
        return labels.astype(pd.CategoricalDtype(pd.Index(order, dtype=object), ordered=True))


def _abbreviations(levels: Sequence[str]) -> dict[str, str]:
    """The short labels with which exactly one other label begins, and that label."""
    if len(levels) > _MOST_LEVELS_TO_COMPARE:
        return {}
    by_key, found = {level_key(level): level for level in levels}, {}
    for short in by_key:
        longer = [key for key in by_key if key != short and key.startswith(short)]
        if len(short) <= _LONGEST_ABBREVIATION and len(longer) == 1 and _WORD.fullmatch(longer[0]):
            found[short] = by_key[longer[0]]
    return found


def initials(levels: Sequence[str]) -> dict[str, str]:
    """Such as M beside Male, or Y beside yes."""
    return {short: level for short, level in _abbreviations(levels).items() if len(short) == 1}


def mixed_spellings(levels: Sequence[str]) -> str:
    """Labels that may or may not mean the same, as text for a message."""
    # Two letters are mostly a word or an acronym of their own: No beside Normal, AD beside ADHD.
    for short, level in _abbreviations(levels).items():
        if len(short) > 2:
            return f"{short!r} and {level!r}"
    codes = [level for level in levels if level in ("0", "1", "2")]
    answers = [level for level in levels if level.isalpha()]
    if codes and len(answers) == 2 and len(levels) <= 4:
        return listing(levels)
    return ""


def rare_levels(column: pd.Series, subjects: Integers, smallest_group: int) -> tuple[str, ...]:
    """The digests of the levels that fewer than `smallest_group` people have."""
    levels = levels_of(column)
    codes = level_numbers(column, levels)[0]
    sizes = pd.Series(subjects).groupby(codes).nunique()
    rare = (level for level, size in zip(levels, sizes, strict=True) if size < smallest_group)
    return tuple(sorted(map(_digest, rare)))
