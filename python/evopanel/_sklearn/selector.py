"""The panel search as scikit-learn estimators."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.special import expit

from evopanel._help import explained
from evopanel._parallel.blas import one_blas_thread
from evopanel._preprocessing.pipeline import Preparation
from evopanel._preprocessing.prepared_panel import training_values
from evopanel._search.estimator_fitness import EstimatorFitness
from evopanel._sklearn.base import PanelSelector, TableClassifier
from evopanel._sklearn.panel_base import PanelEstimator
from evopanel._sklearn.targets import is_follow_up
from evopanel._utils.arguments import Floats


@explained
@dataclass(repr=False, eq=False, kw_only=True)
class GeneticSelector(PanelSelector, PanelEstimator):
    """Select a small panel with genetic searches over cross-validated logistic AUC.

    With scikit-survival's array of events and times as y, the score is the C-index of a Cox model.

    The scores in `runs_` are the search's own, and optimistic. For an AUC to report, cross-validate the
    whole pipeline, or use `Study.find_panel`.

    Parameters
    ----------
    method, max_features, feature_penalty, n_runs, cv, adjust, reference, subject, always, costs
    groups, budget, random_state, n_jobs, progress, rho, population_size, n_generations
    tournament_size, crossover_rate, mutation_rate, n_elites, start_density, patience, clip
    estimator, scoring : optional
        Any scikit-learn estimator and scorer, in place of logistic regression and "roc_auc". The estimator
        gets the columns that `transform` would give, prepared within each fold. "consensus" then keeps
        the most frequent features.

    Attributes
    ----------
    panel_, support_, frequencies_, cost_, runs_, history_

    Examples
    --------
    >>> import evopanel as ep
    >>> X = ep.datasets.load_csf()
    >>> y = X.pop("Class")
    >>> selector = ep.GeneticSelector(max_features=1, adjust="age", reference="Control", random_state=0)
    >>> selector.fit(X, y).panel_
    ['tau']
    """

    estimator: Any = None
    scoring: Any = None

    @one_blas_thread()
    def fit(self, X: Any, y: Any = None) -> Self:
        """Search for the panel.

        Parameters
        ----------
        X
        y : array
            Each row's label, or scikit-survival's structured array of events and times.

        Returns
        -------
        self
            The fitted estimator.
        """
        cohort, labels = self._read_cohort(X, y, is_timed=is_follow_up(y))
        targets = labels if is_follow_up(y) else labels[cohort.people.outcome.has_event.astype(int)]
        is_custom = self.estimator is not None or self.scoring is not None
        fitness_from = (
            partial(EstimatorFitness.of, self.estimator, self.scoring, targets) if is_custom else None
        )
        _, selection = self._search(cohort, fitness_from, for_risks=False)
        self._preparation = Preparation.learn(
            cohort.features.select(sorted(selection.panel)), cohort.nuisances, cohort.people.reference
        )
        return self


@explained
@dataclass(repr=False, eq=False, kw_only=True)
class PanelClassifier(TableClassifier, PanelEstimator):
    """Find a small panel, and fit a logistic model of it that gives calibrated risks.

    Every search sees the features as the model will: with logs where they help, and given the nuisances.
    Only "published" sees them as its paper did.

    Parameters
    ----------
    method, max_features, feature_penalty, n_runs, cv, adjust, reference, subject, always, costs
    groups, budget, random_state, n_jobs, progress, rho, population_size, n_generations
    tournament_size, crossover_rate, mutation_rate, n_elites, start_density, patience, clip
    include_nuisances

    Attributes
    ----------
    classes_, equation_
    coefficients_ : DataFrame
        Slopes and odds ratios for ``classes_[1]``. They are shrunk, and have no intervals.
    separated_ : bool
        Whether the panel separates the training classes. The coefficients are finite all the same.
    panel_, support_, frequencies_, cost_, runs_, history_

    Examples
    --------
    >>> import evopanel as ep
    >>> csf = ep.datasets.load_csf()
    >>> X, y = csf[["tau", "Ab_42", "VEGF", "IL_7", "age"]], csf["Class"]
    >>> model = ep.PanelClassifier(max_features=2, adjust="age", reference="Control", random_state=0)
    >>> model.fit(X, y).predict_proba(X).shape
    (333, 2)
    """

    include_nuisances: bool = True

    @one_blas_thread()
    def fit(self, X: Any, y: Any = None) -> Self:
        """Search for the panel, and fit its model.

        Parameters
        ----------
        X, y

        Returns
        -------
        self
            The fitted estimator.
        """
        cohort, self.classes_ = self._read_cohort(X, y, is_timed=False)
        design, panel = self._fit_model(cohort, self.include_nuisances)
        columns = self._model.preparation.apply(*training_values(design, panel))
        self.separated_ = design.outcome.fit(columns).separated
        return self

    def decision_function(self, X: Any) -> Floats:
        """The log odds of ``classes_[1]``.

        Parameters
        ----------
        X

        Returns
        -------
        array
            A number for each row.
        """
        features, nuisances = self._encoded(X)
        return self._model.linear(features, nuisances)

    def predict_proba(self, X: Any) -> Floats:
        """Each row's probability of each class.

        Parameters
        ----------
        X

        Returns
        -------
        array
            A column for each of `classes_`.
        """
        return expit(np.outer(self.decision_function(X), [-1, 1]))
