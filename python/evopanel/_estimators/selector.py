"""The panel search as a scikit-learn feature selector."""

import warnings
from dataclasses import fields
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from evopanel._arguments import ColumnKeys, Flags, Floats, Seed, as_list, listing, seed_from, whole_number
from evopanel._cohort.design import Design
from evopanel._cohort.preparation import Preparation
from evopanel._estimators.folds import Split, plans_for, splits_of
from evopanel._estimators.genetic import GeneticSearch
from evopanel._estimators.inputs import Roles, TableEstimator
from evopanel._estimators.jobs import job


class GeneticSelector(SelectorMixin, TableEstimator):
    """Select a small panel with a genetic search over cross-validated logistic AUC."""

    def __init__(
        self,
        method: str = "published",
        *,
        max_features: int | None = None,
        feature_penalty: float | None = None,
        n_runs: int | None = None,
        cv: Any = None,
        adjust: ColumnKeys = None,
        reference: Any = None,
        subject: str | int | None = None,
        always: ColumnKeys = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        progress: bool = True,
        rho: float | None = None,
        population_size: int | None = None,
        n_generations: int | None = None,
        tournament_size: int | None = None,
        crossover_rate: float | None = None,
        mutation_rate: float | None = None,
        n_elites: int | None = None,
        start_density: float | None = None,
    ) -> None:
        self.method = method
        self.max_features = max_features
        self.feature_penalty = feature_penalty
        self.n_runs = n_runs
        self.cv = cv
        self.adjust = adjust
        self.reference = reference
        self.subject = subject
        self.always = always
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.progress = progress
        self.rho = rho
        self.population_size = population_size
        self.n_generations = n_generations
        self.tournament_size = tournament_size
        self.crossover_rate = crossover_rate
        self.mutation_rate = mutation_rate
        self.n_elites = n_elites
        self.start_density = start_density

    def fit(self, X: Any, y: Any = None) -> Self:
        frame = self._read_training(X)
        if self.method != "published":
            raise ValueError(f"method must be 'published', not {self.method!r}.")
        given = {field.name: getattr(self, field.name) for field in fields(GeneticSearch)}
        search = GeneticSearch(**{name: value for name, value in given.items() if value is not None})
        cohort, _ = Roles.of(frame, self.adjust, self.subject, self.always).cohort(frame, y, self.reference)
        names = cohort.features.names
        self._people, self._seed = cohort.people, seed_from(self.random_state)
        self._plans = plans_for(self.cv, cohort.people, self._seed, search.n_runs)
        with job(self.n_jobs, "Searching", search.steps, self.progress) as work:
            runs = search.run(Design.of(cohort), self._plans, self._seed, work)
        if separating := [names[at] for at in cohort.separating_features()]:
            message = (
                f"{listing(separating)} alone separates the classes perfectly. Does it give the outcome away?"
            )
            warnings.warn(message, stacklevel=2)
        panel = cohort.features.select(runs.panels[runs.fittest])
        self.support_ = frame.columns.isin(panel.names)
        self.frequencies_ = pd.Series(runs.frequencies(len(names)), names).reindex(
            frame.columns, fill_value=0.0
        )
        self.runs_ = runs.table(names)
        self.history_ = runs.history_table()
        self._preparation = Preparation.learn(panel, cohort.nuisances, cohort.people.reference)
        return self

    def get_splits(self, run: int = 0) -> list[Split]:
        """The (train, test) rows on which one run scored its panels."""
        check_is_fitted(self)
        return splits_of(
            self._plans, self._people, self._seed, whole_number("run", run, 0, len(self.runs_) - 1)
        )

    def _get_support_mask(self) -> Flags:
        check_is_fitted(self)
        return self.support_

    def transform(self, X: Any) -> Floats:
        """The panel, imputed and corrected. A feature of three or more levels becomes indicators."""
        return self._prepared(X)

    @available_if(lambda self: not as_list(self.adjust))
    def inverse_transform(self, X: Any) -> Any:
        """The panel's columns back in their places, with zeros elsewhere."""
        return super().inverse_transform(X)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        return self._names_out(input_features)
