"""Control-only regression correction (Koikkalainen et al. 2012)."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import TransformerMixin

from evopanel._arguments import ColumnKeys, Floats
from evopanel._cohort.cohort import check_reference
from evopanel._cohort.people import reference_rows
from evopanel._cohort.preparation import Preparation
from evopanel._cohort.variables import Variables
from evopanel._estimators.inputs import Roles, TableEstimator, read_y


class ReferenceCorrector(TransformerMixin, TableEstimator):
    """Subtract from each feature what a healthy person of the same age, sex and so on would have.

    Each feature is regressed on the `adjust` columns in the reference rows alone, so that the disease's
    own effect is not removed with them. `transform` needs no labels, and drops the `adjust` columns.
    Gaps get the training median or commonest level, and a categorical feature becomes indicators.

    Parameters
    ----------
    adjust : name, position or list of them, optional
        The nuisance columns of X. Text and pandas categories are categorical.
    reference : label or list of labels, optional
        The healthy group in y. It defaults to 0 only when y is 0/1 or boolean.

    Attributes
    ----------
    coef_ : DataFrame
        A row for each output column, and a slope for each nuisance term. The effects of a nuisance with
        three or more levels are given for every level; only their differences have a meaning.
    intercept_ : Series

    Examples
    --------
    >>> X = pd.DataFrame({"age": [60, 70, 80, 70, 80, 90], "x": [10, 9, 8, 6, 5, 4]})
    >>> corrector = ReferenceCorrector(adjust="age").fit(X, [0, 0, 0, 1, 1, 1])
    >>> corrector.transform(pd.DataFrame({"age": [90], "x": [4]})).round(6)
    array([[-3.]])
    """

    def __init__(self, adjust: ColumnKeys = None, reference: Any = None) -> None:
        self.adjust = adjust
        self.reference = reference

    def fit(self, X: Any, y: Any = None) -> Self:
        frame = self._read_training(X)
        labels, roles = read_y(y, frame), Roles.of(frame, self.adjust)
        reference = reference_rows(labels, self.reference) if roles.adjust else np.ones(len(frame), bool)
        nuisances = Variables.of(frame[roles.adjust])
        check_reference(nuisances, reference)
        self._preparation = Preparation.learn(Variables.of(frame[roles.features]), nuisances, reference)
        correction, names = self._preparation.correction, self.get_feature_names_out()
        terms = [
            name if level is None else f"{name}_{level}"
            for name, level in self._preparation.nuisances.terms()
        ]
        self.coef_ = pd.DataFrame(correction.slopes.T, index=names, columns=terms)
        self.intercept_ = pd.Series(correction.levels - correction.centres @ correction.slopes, index=names)
        return self

    def transform(self, X: Any) -> Floats:
        """The features, less their expected values."""
        return self._prepared(X)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        return self._names_out(input_features)
