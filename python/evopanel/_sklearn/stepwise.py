"""Stepwise selection as a scikit-learn selector."""

from typing import Any, Self

import numpy as np

from evopanel._data.diagnosis import case_rows
from evopanel._help import explained
from evopanel._models.least_squares import P_ENTER, P_REMOVE, stepwise_f
from evopanel._models.stepwise import path_table, stepwise_path
from evopanel._preprocessing.design import Design
from evopanel._sklearn.base import PanelSelector, Roles
from evopanel._utils.arguments import ColumnKeys


@explained
class StepwiseSelector(PanelSelector):
    """Select features one at a time, by the AIC of a logistic regression or by partial F-tests.

    Parameters
    ----------
    direction : {"auto", "backward", "forward"}, default "auto"
        Backward selection starts from all features. That model has no estimate when they separate the
        classes: "backward" is then an error, and "auto" goes forward from no feature.
    criterion : {"aic", "f"}, default "aic"
        "f" regresses the 0/1 label on the features as MATLAB's stepwisefit does, whatever the `direction`: it
        adds the best column while its p is under `p_enter`, and only then removes the worst if its p is over
        `p_remove`. It may select nothing. A category is selected if any of its levels is.
    p_enter, p_remove : float, default 0.05 and 0.1
        The levels of those tests.
    adjust, reference, always

    Attributes
    ----------
    support_ : array of bool
        With AIC, the model at which it stops falling, which has at least one feature.
    path_ : DataFrame
        Every step in turn. Backward, it goes on down to one feature.
    direction_ : str
        The direction taken.

    Examples
    --------
    >>> import evopanel as ep
    >>> csf = ep.datasets.load_csf()
    >>> X, y = csf[["tau", "Ab_42", "VEGF", "IL_7", "age"]], csf["Class"]
    >>> "tau" in ep.StepwiseSelector().fit(X, y).get_feature_names_out()
    True
    """

    def __init__(
        self,
        direction: str = "auto",
        *,
        criterion: str = "aic",
        p_enter: float = P_ENTER,
        p_remove: float = P_REMOVE,
        adjust: ColumnKeys = None,
        reference: Any = None,
        always: ColumnKeys = None,
    ) -> None:
        self.direction = direction
        self.criterion = criterion
        self.p_enter = p_enter
        self.p_remove = p_remove
        self.adjust = adjust
        self.reference = reference
        self.always = always

    def fit(self, X: Any, y: Any = None) -> Self:
        """Select the features.

        Parameters
        ----------
        X, y

        Returns
        -------
        self
            The fitted estimator.
        """
        frame = self._read_training(X)
        cohort, _ = Roles.of(frame, self.adjust, None, self.always).cohort(frame, y, self.reference)
        design = Design(cohort)
        if self.criterion == "aic":
            path, chosen, self.direction_ = stepwise_path(design, self.direction)
            panel = path[chosen].panel
            self.path_ = path_table(path, chosen, cohort.features.names)
        elif self.criterion == "f" and not cohort.always:
            columns, steps = stepwise_f(
                design.standardised, case_rows(design).astype(float), self.p_enter, self.p_remove
            )
            panel = np.unique(np.searchsorted(design.bounds, columns, side="right") - 1).tolist()
            labels = design.preparation.features.labels()
            self.path_ = steps.assign(column=[labels[at] for at in steps["column"]])
            self.direction_ = "both"
        else:
            raise ValueError(f"criterion must be 'aic' or, without always, 'f'; not {self.criterion!r}.")
        self._preparation = design.preparation.select(panel)
        self.support_ = frame.columns.isin(self._preparation.features.schema.names)
        return self
