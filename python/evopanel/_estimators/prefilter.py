"""The filter that Koikkalainen et al. (2012) apply before selection."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from evopanel._arguments import ColumnKeys, Flags, Floats, number
from evopanel._cohort.cohort import Cohort
from evopanel._cohort.people import CASE, CONTROL, people_from_labels, reference_rows
from evopanel._cohort.variables import Variables
from evopanel._estimators.inputs import TableEstimator, read_y
from evopanel._estimators.significance import group_p_values
from evopanel._tables.frames import find_columns


@dataclass(frozen=True)
class Prefilter:
    p_threshold: float
    max_missing: float

    def __post_init__(self) -> None:
        number("p_threshold", self.p_threshold, 0, 1)
        number("max_missing", self.max_missing, 0, 1)

    def apply(self, cohort: Cohort) -> tuple[Flags, Floats]:
        """The features that pass, and their p-values; 1 where there is no test. Each person counts once."""
        cohort = cohort.take(cohort.people.one_row_each())
        features, groups = cohort.features, cohort.people.groups
        p = np.nan_to_num(group_p_values(features, groups == CASE, groups == CONTROL), nan=1.0)
        gaps = np.isnan(features.values[cohort.people.classified]).mean(axis=0)
        return (p <= self.p_threshold) & (gaps <= self.max_missing), p


class TTestFilter(SelectorMixin, TableEstimator):
    """Keep the features that differ between the classes and are seldom missing. Values pass unchanged.

    Parameters
    ----------
    p_threshold : float, default 0.01
        For Student's t-test, or the chi-square test for a categorical feature.
    max_missing : float, default 0.1
        The largest share of gaps.
    keep : name, position or list of them, optional
        Columns that pass untested, such as the nuisances that a later step needs.
    reference : label, optional
        A third label in y, whose rows are ignored.

    Attributes
    ----------
    support_ : array of bool
    pvalues_ : Series
    """

    def __init__(
        self,
        p_threshold: float = 0.01,
        *,
        max_missing: float = 0.1,
        keep: ColumnKeys = None,
        reference: Any = None,
    ) -> None:
        self.p_threshold = p_threshold
        self.max_missing = max_missing
        self.keep = keep
        self.reference = reference

    def fit(self, X: Any, y: Any = None) -> Self:
        frame = self._read_training(X)
        labels, kept = read_y(y, frame), frame.columns.isin(find_columns(frame.columns, self.keep, "keep"))
        people, _ = people_from_labels(
            labels, None if self.reference is None else reference_rows(labels, self.reference), None
        )
        cohort = Cohort(Variables.of(frame.loc[:, ~kept]), Variables.of(frame[[]]), people)
        passed, p = Prefilter(self.p_threshold, self.max_missing).apply(cohort)
        kept[~kept] = passed
        self.pvalues_, self.support_ = pd.Series(p, cohort.features.names), kept
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "support_")

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self.support_
