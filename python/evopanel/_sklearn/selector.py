"""The panel search as scikit-learn estimators."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from scipy.special import expit

from evopanel._parallel.blas import one_blas_thread
from evopanel._preprocessing.pipeline import Preparation
from evopanel._preprocessing.prepared_panel import training_values
from evopanel._search.estimator_fitness import EstimatorFitness
from evopanel._sklearn.base import PanelSelector, TableClassifier
from evopanel._sklearn.panel_base import PanelEstimator
from evopanel._sklearn.targets import is_follow_up
from evopanel._utils.arguments import Floats


@dataclass(repr=False, eq=False, kw_only=True)
class GeneticSelector(PanelSelector, PanelEstimator):
    """Select a small panel with genetic searches over cross-validated logistic AUC.

    With scikit-survival's array of events and times as y, the score is the C-index of a Cox model.

    The scores in `runs_` are the search's own, and optimistic. For an AUC to report, cross-validate the
    whole pipeline, or use `Study.find_panel`.

    Parameters
    ----------
    method : {"consensus", "best", "published", "exact"}
        "consensus" distils many short searches on subsamples of people into the panel that predicts best.
        "published" is the search of Johnson et al. (2014), and gives the fittest panel of its runs.
        "best" is a far stronger search for the fittest panel. "exact" scores every panel, and refuses
        past 100 million of them.
    max_features : int, optional
        A categorical feature counts as one, and those in `always` do not count. It defaults to 6 for
        "consensus", which fills it unless given an `estimator`. The others have none by default.
    feature_penalty : float, default 0.005
        The AUC that a feature must add to earn its place in a run.
    n_runs : int, optional
        The number of independent searches; for "exact", the number of top panels to keep.
    cv : int, splitter or list of (train, test), optional
        The folds on which panels are scored. By default there are five stratified folds, drawn five
        times except for "consensus". The runs of "best" share them. An int means what it does in
        scikit-learn.
    adjust : name, position or list of them, optional
        Nuisance columns of X. They are never candidates. "consensus" scores a panel given them, and the
        other methods regress them out in each fold.
    reference : label or list of labels, optional
        The healthy group in y, on which the correction is fitted. It may be a third label, which is then
        never classified. It defaults to 0 only when y is 0/1 or boolean.
    subject : name or position, optional
        A column of X with each row's person. A person's rows stay together in folds and subsamples.
    always : name, position or list of them, optional
        Features that are in every panel.
    costs : mapping, optional
        The cost of each test. A key is a column, a glob, a tuple of them, or a name in `groups`; it is paid
        for once, however many of its features are chosen. A feature under several keys needs them all.
    groups : mapping of names to features or globs, optional
        Names for the tests in `costs` that yield several features.
    budget : float, optional
        The most that a panel may cost, with its `always` features.
    estimator, scoring : optional
        Any scikit-learn estimator and scorer, in place of logistic regression and "roc_auc". The estimator
        gets the columns that `transform` would give, prepared within each fold. "consensus" then keeps
        the most frequent features.
    random_state : int, optional
        One seed gives one result for any number of threads and any vector instructions.
    n_jobs : int, optional
        Threads; all usable cores by default.
    progress : bool, default True
        Whether long work shows a bar on standard error.
    rho : float, optional
        The paper's form of the penalty: `feature_penalty` times the number of candidates.
    population_size, n_generations, tournament_size, crossover_rate, mutation_rate, n_elites, start_density
        Settings of the genetic algorithm. The defaults depend on `method`; see docs/search.md.
    patience : int, optional
        For "best": the generations without a gain before local search, whose depth also grows with it.
    clip : float, optional
        The share of each tail of a feature that is pulled in for the search and for the model
        of `PanelClassifier`: 0.025 for "consensus" and 0 for the others. `transform` does not clip.

    Attributes
    ----------
    panel_ : list of str
        The chosen features, the most useful first.
    support_ : array of bool
    frequencies_ : Series
        The share of runs whose panel holds each column of X. For "consensus" this is the feature's
        stability across subsamples.
    cost_ : float
        With `costs`, that of the panel.
    runs_ : DataFrame
        Each run's `features`, `size`, `search_score` and `fitness`.
    history_ : DataFrame
        The best genome and the mean fitness of each generation of each run.

    Examples
    --------
    >>> from evopanel.datasets import load_csf
    >>> X = load_csf()
    >>> y = X.pop("Class")
    >>> selector = GeneticSelector(max_features=1, adjust="age", reference="Control", random_state=0)
    >>> selector.fit(X, y).panel_
    ['tau']
    """

    estimator: Any = None
    scoring: Any = None

    @one_blas_thread()
    def fit(self, X: Any, y: Any = None) -> Self:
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


@dataclass(repr=False, eq=False, kw_only=True)
class PanelClassifier(TableClassifier, PanelEstimator):
    """The search of `GeneticSelector`, and a logistic model of its panel that gives calibrated risks.

    It has the same parameters, except `estimator` and `scoring`. Here "best" and "exact" see the features
    as the model will: with logs where they help, and given the nuisances.

    Parameters
    ----------
    include_nuisances : bool, default True
        Whether the `adjust` columns are terms of the model. False suits groups that differ in age only by
        how they were recruited.

    Attributes
    ----------
    classes_ : array
        The two labels in sorted order. A third label that is only the `reference` is not among them.
    coefficients_ : DataFrame
        Slopes and odds ratios for ``classes_[1]``. They are shrunk, and have no intervals.
    equation_ : str
    separated_ : bool
        Whether the panel separates the training classes. The coefficients are finite all the same.
    panel_, support_, frequencies_, runs_, history_
        As in `GeneticSelector`.
    """

    include_nuisances: bool = True

    @one_blas_thread()
    def fit(self, X: Any, y: Any = None) -> Self:
        cohort, self.classes_ = self._read_cohort(X, y, is_timed=False)
        design, panel = self._fit_model(cohort, self.include_nuisances)
        columns = self._model.preparation.apply(*training_values(design, panel))
        self.separated_ = design.outcome.fit(columns).separated
        return self

    def decision_function(self, X: Any) -> Floats:
        """The log odds of ``classes_[1]``."""
        features, nuisances = self._encoded(X)
        return self._model.linear(features, nuisances)

    def predict_proba(self, X: Any) -> Floats:
        return expit(np.outer(self.decision_function(X), [-1, 1]))
