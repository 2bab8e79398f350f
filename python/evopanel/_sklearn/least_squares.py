"""Koikkalainen et al.'s SMOTE and least-squares classifier, as scikit-learn estimators."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_X_y

from evopanel._data.diagnosis import case_rows
from evopanel._help import explained
from evopanel._models.least_squares import above_half, balanced, least_squares, stepwise_f
from evopanel._preprocessing.design import Design
from evopanel._sklearn.base import Roles, TableClassifier
from evopanel._sklearn.targets import people_from_labels
from evopanel._utils.arguments import Floats
from evopanel._utils.seeds import Seed, seed_from


@explained
class Smote(BaseEstimator):
    """Enlarge the smaller of two classes with synthetic rows. Use it on training rows only.

    Each new row lies between a real one and one of its five nearest neighbours in its class, by distance on
    standardised columns. The real rows serve evenly. It fits into imbalanced-learn's `Pipeline`.

    Parameters
    ----------
    random_state

    Examples
    --------
    >>> import evopanel as ep
    >>> csf = ep.datasets.load_csf()
    >>> X, y = csf[["tau", "Ab_42", "VEGF", "IL_7", "age"]], csf["Class"]
    >>> len(y), len(ep.Smote(random_state=0).fit_resample(X, y)[1])
    (333, 484)
    """

    def __init__(self, random_state: Seed = None) -> None:
        self.random_state = random_state

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, NDArray[Any]]:
        """Add synthetic rows until the classes are equal.

        Parameters
        ----------
        X : DataFrame or array
            Numbers, with none missing.
        y : array
            Each row's class.

        Returns
        -------
        X : DataFrame or array
            The real rows and the new ones.
        y : array
            Their classes.
        """
        values, labels = check_X_y(X, y, dtype=np.float64)
        people, classes = people_from_labels(labels, None, None)
        values, is_case = balanced(values, case_rows(people), seed_from(self.random_state))
        return pd.DataFrame(values, columns=X.columns) if isinstance(X, pd.DataFrame) else values, classes[
            is_case.astype(int)
        ]


@explained
class LeastSquaresClassifier(TableClassifier):
    """Regress the 0/1 label on the features, and call a prediction above one half the second class.

    With both options on, this is the classifier of Koikkalainen et al. (2012).

    Parameters
    ----------
    stepwise : bool, default False
        Whether to select columns by partial F-tests first. If none enters, it predicts the larger class.
    smote : bool, default False
        Whether to balance the classes after selection.
    random_state

    Attributes
    ----------
    coef_ : Series
        Each feature's slope, in its own units.
    intercept_ : float
        The prediction where all features are 0.
    classes_

    Examples
    --------
    >>> import evopanel as ep
    >>> csf = ep.datasets.load_csf()
    >>> X, y = csf[["tau", "Ab_42", "VEGF", "IL_7", "age"]], csf["Class"]
    >>> round(ep.LeastSquaresClassifier().fit(X, y).score(X, y), 1)
    0.9
    """

    def __init__(self, *, stepwise: bool = False, smote: bool = False, random_state: Seed = None) -> None:
        self.stepwise = stepwise
        self.smote = smote
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit the regression, after any selection and balancing.

        Parameters
        ----------
        X
        y : array
            Each row's class, of two.

        Returns
        -------
        self
            The fitted estimator.
        """
        frame = self._read_training(X)
        cohort, self.classes_ = Roles.of(frame, None).cohort(frame, y, None)
        design = Design(cohort)
        chosen = list(range(design.prepared.shape[1]))
        if self.stepwise:
            chosen, _ = stepwise_f(design.standardised, case_rows(design).astype(float))
        fitted = least_squares(
            design.prepared[:, chosen],
            case_rows(design),
            seed_from(self.random_state) if self.smote else None,
        )
        slopes = np.zeros(design.prepared.shape[1])
        slopes[chosen] = fitted[1:]
        self.intercept_ = float(fitted[0])
        self.coef_ = pd.Series(slopes, design.preparation.features.labels())
        self._preparation = design.preparation
        return self

    def decision_function(self, X: Any) -> Floats:
        """The predicted label less one half. It is not a probability.

        Parameters
        ----------
        X

        Returns
        -------
        array
            Positive for the second class.
        """
        return above_half(self._prepared(X), np.r_[self.intercept_, self.coef_])
