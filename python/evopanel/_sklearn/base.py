"""Reads scikit-learn's X and y, in which nuisances and subjects travel as columns of X."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import ClassifierTags, Tags, check_array
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from evopanel._data.cohort import Cohort, check_reference
from evopanel._data.people import People, subject_ids
from evopanel._data.variables import Variables
from evopanel._help import explained
from evopanel._preprocessing.pipeline import Preparation
from evopanel._sklearn.targets import people_from_labels, read_follow_up, read_y, reference_rows
from evopanel._utils.arguments import ColumnKeys, Flags, Floats, as_list, listing
from evopanel._utils.frames import find_columns, is_frame, named_frame, only_columns


def read_x(X: Any) -> pd.DataFrame:
    frame = named_frame(X if is_frame(X) else check_array(X, dtype=None, ensure_all_finite=False))
    if frame.empty:
        raise ValueError(f"X has {frame.shape[0]} rows and {frame.shape[1]} columns.")
    return frame


@dataclass(frozen=True)
class Roles:
    """The columns of X, by the part that they play."""

    features: list[str]
    adjust: list[str]
    subject: list[str]
    always: list[str]

    @classmethod
    def of(
        cls, frame: pd.DataFrame, adjust: ColumnKeys, subject: ColumnKeys = None, always: ColumnKeys = None
    ) -> Self:
        given = {"adjust": adjust, "subject": subject, "always": always}
        found = {argument: find_columns(frame.columns, keys, argument) for argument, keys in given.items()}
        if len(found["subject"]) > 1:
            raise ValueError(f"subject must be one column, not {listing(found['subject'])}.")
        named = [name for names in found.values() for name in names]
        if twice := [name for name in dict.fromkeys(named) if named.count(name) > 1]:
            raise ValueError(f"Give {listing(twice)} to only one of adjust, subject and always.")
        features = [name for name in frame.columns.tolist() if name not in found["adjust"] + found["subject"]]
        if not features:
            raise ValueError(
                f"X has {frame.shape[1]} feature(s), and none is left beside adjust and subject."
            )
        return cls(features, **found)

    def cohort(
        self, frame: pd.DataFrame, y: Any, reference: Any, *, correcting: bool = True
    ) -> tuple[Cohort, NDArray[Any]]:
        """The cohort, and its two classes."""
        labels = read_y(y, frame)
        subjects = subject_ids(frame[self.subject[0]]) if self.subject else None
        rows = reference_rows(labels, reference) if self.adjust and correcting else None
        people, classes = people_from_labels(labels, rows, subjects)
        return self._of(frame, people, people.reference if correcting else people.modelled), classes

    def followed(self, frame: pd.DataFrame, y: Any) -> Cohort:
        """For follow-up times, where everyone defines the correction."""
        subjects = subject_ids(frame[self.subject[0]]) if self.subject else None
        people = People.of(read_follow_up(y, frame), subjects, np.ones(len(frame), bool))
        if people.has_repeats:
            raise ValueError("With follow-up times each person needs one row, but subject repeats.")
        return self._of(frame, people, people.reference)

    def _of(self, frame: pd.DataFrame, people: People, reference: Flags) -> Cohort:
        nuisances = Variables.of(only_columns(frame, self.adjust))
        check_reference(nuisances, reference)
        always = tuple(self.features.index(name) for name in self.always)
        return Cohort(Variables.of(only_columns(frame, self.features)), nuisances, people, always)


class TableEstimator(BaseEstimator):
    """An estimator that learns a `Preparation` from a table and its labels."""

    _preparation: Preparation

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.target_tags.required = True
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_preparation")

    def _read_training(self, X: Any) -> pd.DataFrame:
        # A fit that fails must not leave the previous one looking current.
        for name in [name for name in vars(self) if name.endswith("_") or name == "_preparation"]:
            delattr(self, name)
        frame = read_x(X)
        validate_data(self, X, "no_validation", skip_check_array=True)
        self._names = frame.columns.tolist()
        return frame

    def _read_new(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        frame = read_x(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        return frame.set_axis(self._names, axis="columns")

    def _encoded(self, X: Any) -> tuple[Floats, Floats]:
        """The features and nuisances of new rows. A feature's unknown level counts as missing."""
        frame = self._read_new(X)
        features = self._preparation.features.schema.encode(frame, new_levels=True)
        return features, self._preparation.nuisances.schema.encode(frame)

    def _prepared(self, X: Any) -> Floats:
        features, nuisances = self._encoded(X)
        return self._preparation.apply(features, nuisances)

    def _names_out(self, input_features: Any) -> NDArray[np.object_]:
        check_is_fitted(self)
        given = self._names if input_features is None else list(input_features)
        if hasattr(self, "feature_names_in_") and given != self._names:
            raise ValueError("input_features is not equal to feature_names_in_")
        if len(given) != len(self._names):
            raise ValueError(
                f"input_features should have length equal to the {len(self._names)} columns of X"
            )
        return np.array(
            self._preparation.features.column_names(dict(zip(self._names, given, strict=True))), object
        )


@explained
class TableClassifier(ClassifierMixin, TableEstimator):
    """A classifier of two classes, the second of which has a positive `decision_function`."""

    classes_: NDArray[Any]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's class.

        Parameters
        ----------
        X

        Returns
        -------
        array
            One of `classes_` for each row.
        """
        is_second = self.decision_function(X) > 0
        return np.asarray(self.classes_[is_second.astype(int)])


@explained
class PanelSelector(SelectorMixin, TableEstimator):
    """A selector whose output is prepared as its search saw it."""

    support_: Flags

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self.support_

    def transform(self, X: Any) -> Floats:
        """The panel, imputed and corrected. A feature of three or more levels becomes indicators.

        Parameters
        ----------
        X

        Returns
        -------
        array
            A row for each row of X.
        """
        return self._prepared(X)

    @available_if(lambda self: not as_list(self.adjust))
    def inverse_transform(self, X: Any) -> Any:
        """The panel's columns back in their places, with zeros elsewhere.

        Parameters
        ----------
        X : array
            What `transform` gave.

        Returns
        -------
        array
        """
        return super().inverse_transform(X)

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
