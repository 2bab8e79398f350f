"""The folds of Johnson et al. (2014), as a scikit-learn splitter."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils.validation import column_or_1d

from evopanel._data.splits import Plan, StratifiedFolds
from evopanel._help import explained
from evopanel._sklearn.targets import people_from_labels
from evopanel._utils.arguments import Integers, whole_number
from evopanel._utils.seeds import Seed, seed_from


@explained
@dataclass
class EqualFolds(BaseCrossValidator):
    """Repeated stratified folds of exactly equal size.

    Each repeat cuts each class into `n_splits` equal parts. The few people left over are drawn at
    random, and take no part in that repeat. Rows that share a value of `groups` stay together.

    Parameters
    ----------
    n_splits : int, default 5
        The number of folds.
    n_repeats : int, default 5
        How often they are drawn.
    random_state

    Examples
    --------
    >>> from evopanel import EqualFolds
    >>> y = [0] * 11 + [1] * 7
    >>> {(len(train), len(test)) for train, test in EqualFolds(random_state=0).split(y, y)}
    {(12, 3)}
    """

    # With metadata routing on, scikit-learn passes the groups only to a splitter that asks for them.
    __metadata_request__split: ClassVar = {"groups": True}

    n_splits: int = 5
    n_repeats: int = 5
    random_state: Seed = None

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """The number of splits, over all repeats.

        Parameters
        ----------
        X, y, groups : optional
            They are ignored.

        Returns
        -------
        int
        """
        return self.n_splits * self.n_repeats

    def split(self, X: Any, y: Any, groups: Any = None) -> Iterator[tuple[Integers, Integers]]:
        """Deal the rows into folds.

        Parameters
        ----------
        X : array
            It is ignored.
        y : array
            Each row's class, of two.
        groups : array, optional
            Each row's person.

        Returns
        -------
        iterator of (train, test)
            Positions of rows.
        """
        people, _ = people_from_labels(column_or_1d(y), None, None if groups is None else np.asarray(groups))
        folds = whole_number("n_splits", self.n_splits, 2)
        repeats = whole_number("n_repeats", self.n_repeats, 1)
        for train, test in Plan(StratifiedFolds(folds, repeats, equal=True)).splits(
            people, seed_from(self.random_state)
        ):
            yield train.astype(np.intp), test.astype(np.intp)
