"""The t-test filter as a scikit-learn selector."""

from typing import Any, Self

import pandas as pd
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

from evopanel._data.cohort import Cohort
from evopanel._data.variables import Variables
from evopanel._help import explained
from evopanel._models.prefilter import Prefilter
from evopanel._sklearn.base import TableEstimator
from evopanel._sklearn.targets import people_from_labels, read_y, reference_rows
from evopanel._utils.arguments import ColumnKeys, Flags
from evopanel._utils.frames import find_columns


@explained
class TTestFilter(SelectorMixin, TableEstimator):
    """Keep the features that differ between the classes and are seldom missing. Values pass unchanged.

    Parameters
    ----------
    p_threshold, max_missing
    keep : name, position or list of them, optional
        Columns that pass untested, such as the nuisances that a later step needs.
    reference : label, optional
        A third label in y, whose rows are ignored.

    Attributes
    ----------
    support_
    pvalues_ : Series
        Each tested column's p-value.

    Examples
    --------
    >>> import evopanel as ep
    >>> csf = ep.datasets.load_csf()
    >>> X, y = csf[["tau", "Ab_42", "VEGF", "IL_7", "age"]], csf["Class"]
    >>> ep.TTestFilter(1e-6).fit(X, y).get_feature_names_out().tolist()
    ['tau', 'Ab_42']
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
        """Test each feature.

        Parameters
        ----------
        X, y

        Returns
        -------
        self
            The fitted estimator.
        """
        frame = self._read_training(X)
        labels = read_y(y, frame)
        kept = frame.columns.isin(find_columns(frame.columns, self.keep, "keep"))
        people, _ = people_from_labels(
            labels, None if self.reference is None else reference_rows(labels, self.reference), None
        )
        cohort = Cohort(Variables.of(frame.loc[:, ~kept]), Variables.of(frame[[]]), people)
        passed, p = Prefilter(self.p_threshold, self.max_missing).apply(cohort)
        kept[~kept] = passed
        self.pvalues_ = pd.Series(p, cohort.features.names)
        self.support_ = kept
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "support_")

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self.support_
