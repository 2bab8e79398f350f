"""What the two OPLS classifiers share: their folds, Q2, verdict and scores."""

from typing import TYPE_CHECKING, Any

import numpy as np

from evopanel._data.diagnosis import case_rows
from evopanel._data.people import People
from evopanel._data.splits import Split, plan_for
from evopanel._help import explained
from evopanel._models.opls.fit import (
    FOLDS,
    Opls,
    Recipe,
    explained_share,
    inner_folds,
    mean_and_sd_of,
    q2_by_repeat,
)
from evopanel._models.opls.hierarchy import Hierarchy, HierarchyRecipe
from evopanel._plots import opls as plots
from evopanel._preprocessing.design import Design
from evopanel._sklearn.base import TableClassifier
from evopanel._utils.arguments import Floats, number, whole_number
from evopanel._utils.seeds import derived_seed

if TYPE_CHECKING:
    from evopanel._plots.chart import Chart

_REPEATS = 5


@explained
class OplsClassifier(TableClassifier):
    _model: Opls | Hierarchy

    def _splits(self, people: People, seed: int) -> list[Split]:
        if self.cv is None:
            return inner_folds(people, seed, _REPEATS)
        rows = np.arange(len(people.strata))
        ropls = [(rows[rows % FOLDS != fold], rows[fold::FOLDS]) for fold in range(min(FOLDS, len(rows)))]
        plan = plan_for(ropls if self._as_ropls else self.cv, people, seed, 1)
        # Unlike an AUC, Q2 needs no second class in a test fold, so given splits pass as they are.
        return plan.source[0] if isinstance(plan.source, list) else plan.splits(people, seed)

    @property
    def _as_ropls(self) -> bool:
        return isinstance(self.cv, str) and self.cv == "ropls"

    def _describe(
        self, recipe: Recipe | HierarchyRecipe, design: Design, splits: list[Split], seed: int
    ) -> None:
        """Cross-validates the whole recipe, and sets the figures that both classes have."""
        x = design.prepared
        people = design.people
        y = case_rows(design).astype(float)
        if not x.any():
            raise ValueError("Every feature is constant, so there is nothing to model.")
        held_out = [
            recipe.fit(x[train], people.take(train), derived_seed(seed, fold)).predict(x[test])
            for fold, (train, test) in enumerate(splits)
        ]
        q2 = q2_by_repeat(np.concatenate(held_out), y, np.concatenate([test for _, test in splits]))
        self.q2_, self.q2_sd_ = mean_and_sd_of(q2)
        self.r2y_ = explained_share(self._model.predict(x), y)
        # On noise, held-out predictions correlate with the label with a variance of up to 2 / people.
        self._q2_of_luck = 2 * 1.96**2 / (int(people.subjects.max()) + 1)
        self._cutoff = number("cutoff", self.cutoff, 0, 1)
        self._preparation = design.preparation

    @property
    def verdict_(self) -> str:
        spread = f", SD {self.q2_sd_:.2f} over repeated folds" if np.isfinite(self.q2_sd_) else ""
        figure = f"Q2 {self.q2_:.2f}{spread}"
        if self.q2_ <= 0:
            return f"The model predicts nothing ({figure}), whatever its R2Y or its scores suggest."
        if self.q2_ <= self._q2_of_luck:
            return f"The model predicts nothing that luck could not, with this many people ({figure})."
        return f"The model predicts {self.q2_:.0%} of the label's variance in held-out rows ({figure})."

    def plot_vip(self, most: int = 20) -> "Chart":
        """The features of highest VIP.

        Parameters
        ----------
        most

        Returns
        -------
        Figure
            A matplotlib figure.
        """
        return plots.vip(self.vip_, whole_number("most", most, 1))

    def predict_score(self, X: Any) -> Floats:
        """The predicted label: about 0 for the first class and 1 for the second. It is not a probability.

        Parameters
        ----------
        X

        Returns
        -------
        array
            A score for each row.
        """
        x = self._prepared(X)
        return self._model.predict(x)

    def decision_function(self, X: Any) -> Floats:
        """The score less the cut-off.

        Parameters
        ----------
        X

        Returns
        -------
        array
            Positive for the second class.
        """
        return self.predict_score(X) - self._cutoff
