"""Turns the `cv` argument into splits of a cohort's rows."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evopanel import _core
from evopanel._data.people import People
from evopanel._utils.arguments import Flags, Integers, whole_number
from evopanel._utils.seeds import derived_seed

type Split = tuple[NDArray[np.uint32], NDArray[np.uint32]]


@dataclass(frozen=True)
class StratifiedFolds:
    """Repeated stratified folds of people, which the core deals afresh for each run."""

    folds: int = 5
    repeats: int = 5
    equal: bool = False


@dataclass(frozen=True)
class Plan:
    """The splits of each run."""

    source: StratifiedFolds | list[list[Split]]
    """A recipe, one list for all runs, or a list for each."""
    subsamples: Flags | None = None
    """For each run, the rows that it may see; without these it sees all."""

    @property
    def differs_by_run(self) -> bool:
        return isinstance(self.source, StratifiedFolds) or len(self.source) > 1 or self.subsamples is not None

    def splits(self, people: People, seed: int, run: int = 0) -> list[Split]:
        return _core.plan_splits(people, self, seed, run)


def training_rows(people: People, split: Split) -> Integers:
    """These take in a third reference group too, less anyone in it who is being tested."""
    return np.repeat(np.arange(len(people.strata)), _core.training_counts(people, split))


def plan_for(cv: Any, people: People, seed: int, runs: int) -> Plan:
    return Plan(StratifiedFolds() if cv is None else _source(cv, people, seed, runs))


def _source(cv: Any, people: People, seed: int, runs: int) -> StratifiedFolds | list[list[Split]]:
    if isinstance(cv, Integral):
        from sklearn.model_selection import StratifiedKFold

        folds = whole_number("cv", cv, 2)
        _check_counts(people, folds)
        return (
            StratifiedFolds(folds, 1)
            if people.has_repeats
            else [_from_splitter(StratifiedKFold(folds), people)]
        )
    if isinstance(cv, str) or not (hasattr(cv, "split") or isinstance(cv, Iterable)):
        raise ValueError(
            f"cv must be a number of folds, a splitter or a list of (train, test) rows, not {cv!r}."
        )
    if not hasattr(cv, "split"):
        return [_checked(cv, people)]
    if getattr(cv, "random_state", 0) is not None or not getattr(cv, "shuffle", True):
        return [_from_splitter(cv, people)]
    # An unseeded splitter would draw on NumPy's global state, and no result could be repeated.
    plans = []
    for run in range(runs):
        seeded = copy.copy(cv)
        seeded.random_state = derived_seed(seed, run)
        plans.append(_from_splitter(seeded, people))
    return plans


def _check_counts(people: People, folds: int) -> None:
    """Dealing folds refuses too few people in the same words for every splitter."""
    Plan(StratifiedFolds(folds, 1)).splits(people, seed=0)


def _from_splitter(splitter: Any, people: People) -> list[Split]:
    rows = np.flatnonzero(people.modelled)
    y, subjects = people.strata[rows], people.subjects[rows]
    if "Stratified" in type(splitter).__name__ and "KFold" in type(splitter).__name__:
        _check_counts(people, splitter.get_n_splits() // getattr(splitter, "n_repeats", 1))
    if hasattr(splitter, "test_fold"):
        return _checked(splitter.split(), people)
    routed = hasattr(splitter, "get_metadata_routing")
    if not routed or splitter.get_metadata_routing().consumes("split", ["groups"]):
        pairs = splitter.split(np.zeros((len(y), 1)), y, subjects)
    elif not people.has_repeats:
        pairs = splitter.split(np.zeros((len(y), 1)), y)
    else:
        # The splitter knows nothing of people, so it is shown one row for each.
        person = np.unique(subjects, return_inverse=True)[1]
        ever_case = np.bincount(person, weights=y) > 0
        of_people = splitter.split(np.zeros((len(ever_case), 1)), ever_case)
        pairs = ([np.isin(person, side) for side in pair] for pair in of_people)
    return _checked(((rows[train], rows[test]) for train, test in pairs), people)


def _row_numbers(side: Any, count: int) -> Integers:
    rows = np.asarray(side)
    if rows.dtype == bool and rows.shape == (count,):
        return np.flatnonzero(rows)
    if (
        rows.ndim != 1
        or rows.dtype.kind not in "iu"
        or not rows.size
        or rows.min() < 0
        or rows.max() >= count
    ):
        raise ValueError(f"Each side of a split in cv must list row positions from 0 to {count - 1}.")
    return rows


def _checked(pairs: Iterable[Any], people: People) -> list[Split]:
    splits = []
    classified = people.modelled
    for number, pair in enumerate(pairs, 1):
        if not isinstance(pair, Iterable) or len(sides := list(pair)) != 2:
            raise ValueError("Each split in cv must be a pair of (train, test) rows.")
        train, test = (_row_numbers(side, len(classified)) for side in sides)
        train, test = train[classified[train]], test[classified[test]]
        trained = np.zeros(len(classified), bool)
        trained[people.subjects[train]] = True
        if trained[people.subjects[test]].any():
            shared = "subject" if people.has_repeats else "row"
            raise ValueError(f"Split {number} of cv has one {shared} in both training and test, which leaks.")
        splits.append((train.astype(np.uint32), test.astype(np.uint32)))
    return splits
