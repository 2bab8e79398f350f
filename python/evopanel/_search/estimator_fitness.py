"""Any scikit-learn estimator and scorer as the fitness of a search."""

from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass
from functools import lru_cache, partial
from pickle import PicklingError
from typing import Any, Self

import numpy as np
from joblib import Parallel, delayed
from joblib.externals.loky.process_executor import TerminatedWorkerError
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import check_scoring
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from evopanel._data.cohort import Cohort
from evopanel._data.splits import Plan, Split, training_rows
from evopanel._preprocessing.design import Design
from evopanel._preprocessing.pipeline import Preparation
from evopanel._utils.arguments import listing

_Fold = tuple[Split, Preparation]


def _is_one_number(score: NDArray[Any]) -> bool:
    return score.size == 1 and score.dtype.kind in "biuf" and bool(np.isfinite(score))


@dataclass(frozen=True)
class EstimatorFitness:
    estimator: Any
    scorer: Callable[..., float]
    targets: NDArray[Any]
    """The y of each row."""

    @classmethod
    def of(cls, estimator: Any, scoring: Any, targets: NDArray[Any], seed: int) -> Self:
        is_timed = targets.dtype.names is not None
        if estimator is None and is_timed:
            raise ValueError("With follow-up times, scoring needs an estimator.")
        if estimator is None:
            estimator = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        # An unseeded forest would give one panel two scores, and no run could be repeated.
        estimator = clone(estimator)
        for name, value in estimator.get_params().items():
            if name.endswith("random_state") and value is None:
                estimator.set_params(**{name: seed % 2**32})
            elif hasattr(value, "split") and getattr(value, "random_state", 0) is None:
                value.random_state = seed % 2**32
        if isinstance(scoring, list | tuple | set | dict):
            raise ValueError("scoring must be one scorer, since a search needs one score for a panel.")
        # A survival estimator's own score is its C-index.
        usual = None if is_timed else "roc_auc"
        return cls(estimator, check_scoring(estimator, usual if scoring is None else scoring), targets)

    def _mean_score(self, cohort: Cohort, folds: list[_Fold], panel: list[int]) -> float:
        labels = self.targets
        values = cohort.features.select(panel).values
        scores = []
        for (train, test), preparation in folds:
            columns = preparation.select(panel).apply(values, cohort.nuisances.values)
            fitted = clone(self.estimator).fit(columns[train], labels[train])
            scores.append(self.scorer(fitted, columns[test], labels[test]))
        if wrong := [score for score in scores if not _is_one_number(np.asarray(score))]:
            names = listing(cohort.features.names[at] for at in panel)
            raise ValueError(f"The scorer gave {wrong[0]} for the panel {names}, and not one finite number.")
        return float(np.mean(scores))

    def batches(
        self, design: Design, plan: Plan, seed: int, threads: int, report: Callable[[int], None]
    ) -> Callable[[int, list[list[int]]], list[float]]:
        """Scores a batch of one run's panels. Imputation and correction are learned in each fold."""
        cohort, people = design.cohort, design.people

        @lru_cache(1)
        def folds_of(run: int) -> list[_Fold]:
            folds = []
            for train, test in plan.splits(people, seed, run):
                own = cohort.take(training_rows(people, (train, test)))
                learned = Preparation.learn(own.features, own.nuisances, own.people.reference)
                folds.append(((train, test), learned))
            return folds

        def score(run: int, panels: list[list[int]]) -> list[float]:
            folds = folds_of(run if plan.differs_by_run else 0)
            one = partial(self._mean_score, cohort, folds)
            whole = [sorted([*design.always, *own]) for own in panels]
            try:
                scores = Parallel(threads)(map(delayed(one), whole))
            except TerminatedWorkerError:
                raise
            except BrokenExecutor, PicklingError:
                # An estimator or an exception that cannot travel between processes does not need to.
                scores = map(one, whole)
            found = list(scores)
            report(len(panels))
            return found

        return score
