"""A classifier for each test person, trained on the people who are like them."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.utils.metaestimators import available_if

from evopanel._data.diagnosis import case_rows
from evopanel._help import explained
from evopanel._models.strata import StratumWidth, Windows
from evopanel._preprocessing.pipeline import Preparation
from evopanel._sklearn.base import Roles, TableClassifier
from evopanel._sklearn.least_squares import LeastSquaresClassifier
from evopanel._utils.arguments import ColumnKeys, Floats


@explained
class StratifiedClassifier(TableClassifier):
    """Train a classifier for each new person on the training rows with similar nuisances.

    A person with too few neighbours in either class, or with a missing nuisance, gets the classifier of all
    rows; `fallback_rate` says how often. The fitted object holds the training rows. Its scores come from
    different models for different people, so judge it by accuracy more than by AUC.

    Parameters
    ----------
    estimator : classifier, optional
        `LeastSquaresClassifier()` by default. It is given the features, imputed, without the nuisances.
    adjust, width, min_class_size
    correct : bool, default False
        Whether to correct the features for the nuisances too, on all reference rows.
    reference

    Attributes
    ----------
    classes_
    estimator_ : classifier
        That of all rows.

    Examples
    --------
    >>> import evopanel as ep
    >>> csf = ep.datasets.load_csf()
    >>> X, y = csf[["tau", "Ab_42", "VEGF", "IL_7", "age"]], csf["Class"]
    >>> ep.StratifiedClassifier(adjust="age").fit(X, y).predict(X[:1]).tolist()
    ['Control']
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        adjust: ColumnKeys = None,
        width: StratumWidth = 1.0,
        min_class_size: int = 10,
        correct: bool = False,
        reference: Any = None,
    ) -> None:
        self.estimator = estimator
        self.adjust = adjust
        self.width = width
        self.min_class_size = min_class_size
        self.correct = correct
        self.reference = reference

    def fit(self, X: Any, y: Any = None) -> Self:
        """Keep the training rows, and fit the classifier of them all.

        Parameters
        ----------
        X, y

        Returns
        -------
        self
            The fitted estimator.
        """
        frame = self._read_training(X)
        cohort, self.classes_ = Roles.of(frame, self.adjust).cohort(
            frame, y, self.reference, correcting=self.correct
        )
        rows = cohort.people.modelled
        corrected_for = cohort.nuisances if self.correct else cohort.nuisances.select([])
        preparation = Preparation.learn(cohort.features, corrected_for, cohort.people.reference)
        self._columns = preparation.apply(cohort.features.values, corrected_for.values)[rows]
        self._windows = Windows.of(
            cohort.nuisances.take(rows), case_rows(cohort.people)[rows], self.width, self.min_class_size
        )
        self.estimator_ = self._fitted_on(np.arange(len(self._columns)))
        self._nuisances = cohort.nuisances.schema
        self._preparation = preparation
        return self

    def _fitted_on(self, rows: NDArray[Any]) -> Any:
        estimator = LeastSquaresClassifier() if self.estimator is None else clone(self.estimator)
        return estimator.fit(self._columns[rows], self.classes_[self._windows.is_case[rows].astype(int)])

    def _strata(self, X: Any) -> list[tuple[NDArray[np.uint32], bool]]:
        frame = self._read_new(X)
        return self._windows.strata(self._nuisances.encode(frame, new_levels=True))

    def _each(self, method: str, X: Any) -> NDArray[Any]:
        columns = self._prepared(X)
        alike: dict[bytes, list[int]] = {}
        for person, (rows, enough) in enumerate(self._strata(X)):
            if enough and len(rows) < len(self._columns):
                alike.setdefault(rows.tobytes(), []).append(person)
        answers: NDArray[Any] = getattr(self.estimator_, method)(columns)
        for stratum, people in alike.items():
            answers[people] = getattr(self._fitted_on(np.frombuffer(stratum, np.uint32)), method)(
                columns[people]
            )
        return answers

    def fallback_rate(self, X: Any) -> float:
        """The share of these people who get the classifier of all rows.

        Parameters
        ----------
        X

        Returns
        -------
        float
        """
        return float(np.mean([not enough for _, enough in self._strata(X)]))

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's class, by the classifier of its neighbours.

        Parameters
        ----------
        X

        Returns
        -------
        array
            One of `classes_` for each row.
        """
        return self._each("predict", X)

    @available_if(lambda self: self.estimator is None or hasattr(self.estimator, "decision_function"))
    @explained
    def decision_function(self, X: Any) -> Floats:
        """Each row's score, by the classifier of its neighbours.

        Parameters
        ----------
        X

        Returns
        -------
        array
            Positive for the second class.
        """
        return self._each("decision_function", X)

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    @explained
    def predict_proba(self, X: Any) -> Floats:
        """Each row's probabilities, by the classifier of its neighbours.

        Parameters
        ----------
        X

        Returns
        -------
        array
            A column for each of `classes_`.
        """
        return self._each("predict_proba", X)
