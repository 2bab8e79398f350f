"""The levels of a category: those that are spelled in two ways, and those that few people have."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evopanel._data.variables import level_key, level_numbers, levels_of
from evopanel._utils.arguments import Integers, listing
from evopanel._utils.privacy import RARE

_WORD = re.compile(r"(?![ivx]+$)[^\W\d_]{3,}")
_LONGEST_ABBREVIATION = 4
# Among more labels, one begins like another by chance.
_MOST_LEVELS_TO_COMPARE = 8


def digest_of(label: object) -> str:
    return hashlib.sha256(level_key(label).encode()).hexdigest()[:8]


def relabelled(column: pd.Series, level_of: Callable[[object], object]) -> pd.Series:
    """An ordered category keeps its order."""
    places, distinct = pd.factorize(column, sort=isinstance(column.dtype, pd.CategoricalDtype))
    levels = [level_of(label) for label in distinct]
    labels = pd.Series(np.array([*levels, np.nan], object)[places], column.index, name=column.name)
    if not getattr(column.dtype, "ordered", False):
        return labels
    order = sorted(dict.fromkeys(levels), key=lambda level: level == RARE)
    return labels.astype(pd.CategoricalDtype(pd.Index(order, dtype=object), ordered=True))


def as_levels(column: pd.Series) -> "pd.Categorical[str]":
    levels = levels_of(column)
    codes = np.nan_to_num(level_numbers(column, levels)[0], nan=-1).astype(int)
    return pd.Categorical.from_codes(codes, pd.Index(levels), ordered=True)


def with_synonyms(column: pd.Series, synonyms: Mapping[str, str]) -> pd.Series:
    return relabelled(column, lambda label: synonyms.get(level_key(label), label)) if synonyms else column


@dataclass(frozen=True)
class Notation:
    """How a column's cells became numbers or levels. A saved model reads new rows in the same way."""

    unit: str = ""
    pooled: Sequence[str] = ()
    """Digests of the levels that too few people have for them to be named."""

    def pool(self, column: pd.Series) -> pd.Series:
        if not self.pooled:
            return column
        return relabelled(column, lambda label: RARE if digest_of(label) in self.pooled else label)

    def labels(self, column: pd.Series, known: Sequence[str]) -> pd.Series:
        """New cells as the `known` levels, whichever of the two has the initials."""
        column = self.pool(column)
        keys = set(map(level_key, known))
        synonyms = {}
        for initial, word in initials([*known, *levels_of(column)]).items():
            if initial not in keys:
                synonyms[initial] = word
            elif level_key(word) not in keys:
                synonyms[level_key(word)] = initial
        return with_synonyms(column, synonyms)


def _abbreviations(levels: Sequence[str]) -> dict[str, str]:
    """The short labels with which exactly one other label begins, and that label."""
    by_key = {level_key(level): level for level in levels}
    found = {}
    if len(by_key) > _MOST_LEVELS_TO_COMPARE:
        return {}
    for short in by_key:
        longer = [key for key in by_key if key != short and key.startswith(short)]
        if len(short) <= _LONGEST_ABBREVIATION and len(longer) == 1 and _WORD.fullmatch(longer[0]):
            found[short] = by_key[longer[0]]
    return found


def initials(levels: Sequence[str]) -> dict[str, str]:
    """Such as M beside Male. Where other letters have no word, as in B, C and Both, none is an initial."""
    found = {short: level for short, level in _abbreviations(levels).items() if len(short) == 1}
    keys = set(map(level_key, levels))
    letters = {key for key in keys if len(key) == 1 and key.isalpha()}
    return found if letters == set(found) or len(keys) - len(found) == 2 else {}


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
    return tuple(sorted(map(digest_of, rare)))
