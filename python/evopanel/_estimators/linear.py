"""The parts of Koikkalainen et al.'s classifier: partial-F selection, SMOTE and least squares."""

from functools import lru_cache
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import stats
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_X_y

from evopanel import _core
from evopanel._arguments import Flags, Floats, Seed, number, seed_from
from evopanel._cohort.design import Design, standardise
from evopanel._cohort.people import people_from_labels
from evopanel._estimators.inputs import Roles, TableClassifier

P_ENTER, P_REMOVE = 0.05, 0.10


@lru_cache(maxsize=16)
def f_thresholds(rows: int, p_enter: float = P_ENTER, p_remove: float = P_REMOVE) -> tuple[Floats, Floats]:
    """The F statistics of the two p-values, by residual degrees of freedom."""
    if number("p_enter", p_enter, 0, 1) > number("p_remove", p_remove, 0, 1):
        raise ValueError(
            f"p_enter ({p_enter}) must not exceed p_remove ({p_remove}), or selection would cycle."
        )
    degrees = np.maximum(np.arange(rows), 1)
    return np.asarray(stats.f.isf(p_enter, 1, degrees)), np.asarray(stats.f.isf(p_remove, 1, degrees))


def stepwise_f(
    columns: Floats, response: Floats, p_enter: float = P_ENTER, p_remove: float = P_REMOVE
) -> tuple[list[int], pd.DataFrame]:
    """The chosen ones of some standardised columns, and the steps that led there."""
    found = _core.stepwise_f(
        np.asfortranarray(columns), response, f_thresholds(len(response), p_enter, p_remove)
    )
    steps = pd.DataFrame(found, columns=["column", "entered", "f", "df"]).astype({"f": float, "df": int})
    inside = steps.groupby("column")["entered"].last()
    return inside.index[inside.astype(bool)].tolist(), steps.assign(p=stats.f.sf(steps["f"], 1, steps["df"]))


def balanced(columns: Floats, is_case: Flags, seed: int) -> tuple[Floats, Flags]:
    """The rows, followed by as many synthetic ones as make the classes equal."""
    values = _core.smote(np.ravel(columns), is_case, seed).reshape(-1, columns.shape[1])
    return values, np.r_[is_case, np.full(len(values) - len(is_case), is_case.mean() < 0.5)]


def least_squares(columns: Floats, is_case: Flags, smote_seed: int | None) -> Floats:
    """The intercept and slopes of the 0/1 label. With no column it is the share of real cases."""
    if smote_seed is not None and columns.shape[1]:
        columns, is_case = balanced(columns, is_case, smote_seed)
    scaled, means, spreads = standardise(columns)
    slopes = np.linalg.lstsq(scaled, is_case - is_case.mean())[0] / np.where(spreads > 0, spreads, np.inf)
    return np.r_[is_case.mean() - means @ slopes, slopes]  # type: ignore[no-any-return]


def above_half(columns: Floats, coefficients: Floats) -> Floats:
    """The predicted label less one half. What rounding leaves of exactly one half is zero."""
    margins = coefficients[0] - 0.5 + np.einsum("ij,j->i", columns, coefficients[1:])
    return np.where(np.abs(margins) > 1e-9, margins, 0.0)


class Smote(BaseEstimator):
    """Enlarge the smaller of two classes with synthetic rows. Use it on training rows only.

    Each new row lies between a real one and one of its five nearest neighbours in its class, by distance on
    standardised columns. The real rows serve evenly. It fits into imbalanced-learn's `Pipeline`.
    """

    def __init__(self, random_state: Seed = None) -> None:
        self.random_state = random_state

    def fit_resample(self, X: Any, y: Any) -> tuple[Any, NDArray[Any]]:
        values, labels = check_X_y(X, y, dtype=np.float64)
        people, classes = people_from_labels(labels, None, None)
        values, is_case = balanced(values, people.is_case, seed_from(self.random_state))
        return pd.DataFrame(values, columns=X.columns) if isinstance(X, pd.DataFrame) else values, classes[
            is_case.astype(int)
        ]


class LeastSquaresClassifier(TableClassifier):
    """Regress the 0/1 label on the features, and call a prediction above one half the second class.

    With both options on, this is the classifier of Koikkalainen et al. (2012).

    Parameters
    ----------
    stepwise : bool, default False
        Whether to select columns by partial F-tests first. If none enters, it predicts the larger class.
    smote : bool, default False
        Whether to balance the classes after selection.
    random_state : int, optional

    Attributes
    ----------
    coef_ : Series
    intercept_ : float
    classes_ : array
    """

    def __init__(self, *, stepwise: bool = False, smote: bool = False, random_state: Seed = None) -> None:
        self.stepwise = stepwise
        self.smote = smote
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        frame = self._read_training(X)
        cohort, self.classes_ = Roles.of(frame, None).cohort(frame, y, None)
        design = Design(cohort)
        chosen = list(range(design.prepared.shape[1]))
        if self.stepwise:
            chosen, _ = stepwise_f(design.standardised, design.is_case.astype(float))
        fitted = least_squares(
            design.prepared[:, chosen], design.is_case, seed_from(self.random_state) if self.smote else None
        )
        slopes = np.zeros(design.prepared.shape[1])
        slopes[chosen] = fitted[1:]
        self.intercept_, self.coef_ = (
            float(fitted[0]),
            pd.Series(slopes, design.preparation.features.labels()),
        )
        self._preparation = design.preparation
        return self

    def decision_function(self, X: Any) -> Floats:
        """The predicted label less one half. It is not a probability."""
        return above_half(self._prepared(X), np.r_[self.intercept_, self.coef_])
