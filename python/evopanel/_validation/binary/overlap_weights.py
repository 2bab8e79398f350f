"""Weights under which cases and controls have the same ages, sexes and sites.

Each row is weighted by the chance, given its nuisances, of belonging to the other group. These overlap
weights (Li, Morgan and Zaslavsky) balance every term of the model behind that chance, so a score that
knows only the nuisances has a weighted AUC of one half.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
from scipy.special import expit

from evopanel._data.diagnosis import case_rows
from evopanel._data.people import People
from evopanel._data.variables import Variables
from evopanel._preprocessing.encoding import FilledEncoding
from evopanel._stats.intervals import UNKNOWN, Estimate
from evopanel._stats.logistic import Logistic
from evopanel._utils.arguments import Floats
from evopanel._utils.arrays import ranks, standardise
from evopanel._validation.concordance import Concordance

_RIDGE = 0.01
_LEAST_OVERLAP = 0.15
_FEWEST_PEOPLE = 5
_ROWS_PER_TERM = 8


def _terms(nuisances: Variables, people: People) -> Floats:
    """The nuisances and then, as far as the rows can support them, their curves and their products."""
    rows = people.modelled
    nuisances = nuisances.take(rows)
    expansion = FilledEncoding.learn(nuisances)
    columns = standardise(expansion.apply(nuisances.values))[0]
    blocks = np.split(columns, expansion.bounds[1:-1], axis=1)
    graded = [block for block in blocks if block.shape[1] == 1 and len(np.unique(block)) > 2]
    spread = [2 * ranks(block[:, 0])[:, None] / (len(block) + 1) - 1 for block in graded]
    products = [(a[:, :, None] * b[:, None, :]).reshape(len(a), -1) for a, b in combinations(blocks, 2)]
    products.sort(key=lambda block: block.shape[1])
    extras = (
        [rank**power for power in (2, 1) for rank in spread]
        + products
        + [rank**power for power in (3, 4) for rank in spread]
    )
    room = min(150, np.bincount(people.strata[rows]).min() // _ROWS_PER_TERM)
    kept = [columns, people.site_indicators()]
    for extra in extras:
        if extra.shape[1] <= room:
            kept.append(extra)
            room -= extra.shape[1]
    return np.hstack(kept)


@dataclass(frozen=True)
class Matching:
    chances: Floats
    """Each row's chance of being a case, from its nuisances alone; 0 outside the two classes."""
    weights: Floats
    overlap: float
    """1 when the nuisances say nothing of the class, and 0 when they settle it."""
    is_possible: bool

    @classmethod
    def of(cls, nuisances: Variables, people: People) -> Self:
        terms = _terms(nuisances, people)
        rows = people.modelled
        chances = np.zeros(len(people.strata))
        fitted = Logistic.fit(terms, case_rows(people)[rows], _RIDGE).coefficients
        chances[rows] = expit(fitted[0] + terms @ fitted[1:])
        weights = np.where(case_rows(people), 1 - chances, chances)
        overlap = weights[rows].mean() / (2 * case_rows(people)[rows].var())
        by_person = [
            np.bincount(people.subjects, weights * group) for group in (case_rows(people), ~case_rows(people))
        ]
        effective = min(totals.sum() ** 2 / (totals @ totals) for totals in by_person)
        return cls(
            chances, weights, float(overlap), bool(overlap >= _LEAST_OVERLAP and effective >= _FEWEST_PEOPLE)
        )

    def auc(self, scores: Floats, people: People) -> Estimate:
        """Of the scores of a model that has seen none of these people."""
        return Concordance.of_fixed(scores, people, self.weights).estimate() if self.is_possible else UNKNOWN
