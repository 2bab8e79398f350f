"""Control-only regression correction (Koikkalainen et al. 2012)."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import TransformerMixin

from evopanel._data.cohort import check_reference, check_terms
from evopanel._data.variables import Variables
from evopanel._help import explained
from evopanel._preprocessing.correction import Correction
from evopanel._preprocessing.encoding import FilledEncoding
from evopanel._preprocessing.pipeline import Preparation
from evopanel._preprocessing.polynomial_terms import PolynomialTerms
from evopanel._sklearn.base import Roles, TableEstimator, read_x
from evopanel._sklearn.targets import read_y, reference_rows
from evopanel._utils.arguments import ColumnKeys, Floats, listing, whole_number
from evopanel._utils.arrays import standardise
from evopanel._utils.frames import find_columns, is_frame


@explained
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
    degree : int, default 1
        The highest power of each numeric nuisance.
    interactions : bool, default False
        Whether to add the product of each pair of nuisances.
    add_mean : bool, default False
        Whether to add the reference group's mean back, so that values keep their usual level.

    Attributes
    ----------
    coef_ : DataFrame
        A row for each output column, and a slope for each nuisance term. The effects of a nuisance with
        three or more levels are given for every level; only their differences have a meaning.
    intercept_ : Series
        The expected value where each nuisance equals its entry in `centres_`.
    centres_ : Series
        What is subtracted from each nuisance before terms are formed: its reference mean, or 0 if two-valued.
    reference_mean_, r2_ : Series
        Each column's mean in the reference rows, and the share of its variance there that the terms explain.

    Examples
    --------
    >>> import pandas as pd
    >>> from evopanel import ReferenceCorrector
    >>> X = pd.DataFrame({"age": [60, 70, 80, 70, 80, 90], "x": [10, 9, 8, 6, 5, 4]})
    >>> corrector = ReferenceCorrector(adjust="age").fit(X, [0, 0, 0, 1, 1, 1])
    >>> corrector.transform(pd.DataFrame({"age": [90], "x": [4]})).round(6)
    array([[-3.]])
    """

    def __init__(
        self,
        adjust: ColumnKeys = None,
        reference: Any = None,
        *,
        degree: int = 1,
        interactions: bool = False,
        add_mean: bool = False,
    ) -> None:
        self.adjust = adjust
        self.reference = reference
        self.degree = degree
        self.interactions = interactions
        self.add_mean = add_mean

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each feature's normal relation to the `adjust` columns, from the reference rows.

        Parameters
        ----------
        X
        y : array
            Each row's label, which shows whether it is in the `reference` group.

        Returns
        -------
        self
            The fitted estimator.
        """
        frame = self._read_training(X)
        labels = read_y(y, frame)
        roles = Roles.of(frame, self.adjust)
        reference = reference_rows(labels, self.reference) if roles.adjust else np.ones(len(frame), bool)
        features, nuisances = Variables.of(frame[roles.features]), Variables.of(frame[roles.adjust])
        check_reference(nuisances, reference)
        curves = PolynomialTerms.up_to(
            nuisances, reference, whole_number("degree", self.degree, 1, 5), self.interactions
        )
        if self.degree > 1 or self.interactions:
            check_terms(
                nuisances,
                int(np.linalg.matrix_rank(standardise(curves.apply(nuisances.values))[0])) + 1,
                reference,
            )
        self._preparation = preparation = Preparation.learn(features, nuisances, reference, encoding=curves)
        self._reach = np.fmin.reduce(nuisances.values[reference]), np.fmax.reduce(nuisances.values[reference])
        correction = preparation.correction
        names = self.get_feature_names_out()
        raw = preparation.replacing(Correction).apply(features.values[reference], nuisances.values[reference])
        left = preparation.apply(features.values[reference], nuisances.values[reference])
        self.coef_ = pd.DataFrame(correction.slopes.T, index=names, columns=curves.labels())
        self.intercept_ = pd.Series(correction.levels - correction.centres @ correction.slopes, index=names)
        self.centres_ = pd.Series(curves.centres, FilledEncoding.labels(curves))
        self.reference_mean_ = pd.Series(raw.mean(axis=0), index=names)
        before, after = standardise(raw)[2], standardise(left)[2]
        self.r2_ = pd.Series(
            1 - np.divide(after, before, out=np.ones(len(names)), where=before > 0) ** 2, index=names
        )
        return self

    def _within_reach(self, nuisances: Floats) -> Floats:
        """Warns of values further outside the reference range than a line, or a curve, can be trusted."""
        schema, (low, high) = self._preparation.nuisances.schema, self._reach
        margin = (high - low) * (0.25 if self.degree > 1 else 1.0)
        beyond = ((nuisances < low - margin) | (nuisances > high + margin)).any(axis=0)
        if far := [schema.names[at] for at in schema.numeric if beyond[at]]:
            warnings.warn(
                f"{listing(far)} lies far outside the reference rows, so the correction extrapolates.",
                stacklevel=3,
            )
        return nuisances

    def transform(self, X: Any) -> Floats:
        """The features, less their expected values.

        Parameters
        ----------
        X

        Returns
        -------
        array
            The corrected features, without the `adjust` columns.
        """
        features, nuisances = self._encoded(X)
        corrected = self._preparation.apply(features, self._within_reach(nuisances))
        return corrected + self._preparation.correction.levels if self.add_mean else corrected

    def patient_view(self, X: Any, patient: Any) -> pd.DataFrame:
        """The rows of X as they would be at one patient's age, sex and so on.

        The patient's raw values can then be read against these rows.

        Parameters
        ----------
        X
        patient : mapping, Series or table of one row
            A value for each `adjust` column.

        Returns
        -------
        DataFrame
            The features, in their own units.
        """
        corrected = self._prepared(X)
        preparation = self._preparation
        row = read_x(patient if is_frame(patient) else pd.DataFrame([dict(patient)]))
        find_columns(row.columns, preparation.nuisances.schema.names, "patient")
        values = preparation.nuisances.schema.encode(row)
        if len(row) != 1 or np.isnan(values).any():
            raise ValueError("patient must be one row, with a value for each adjust column.")
        terms = preparation.nuisances.apply(self._within_reach(values))
        shifted = corrected - preparation.correction.apply(np.zeros((1, corrected.shape[1])), terms)
        return pd.DataFrame(
            shifted, X.index if isinstance(X, pd.DataFrame) else None, self.get_feature_names_out()
        )

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """The names of the columns that `transform` gives.

        Parameters
        ----------
        input_features

        Returns
        -------
        array of str
        """
        return self._names_out(input_features)
