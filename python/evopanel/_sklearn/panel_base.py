"""What the estimators that search for a panel share."""

import warnings
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from evopanel._data.cohort import Cohort
from evopanel._data.feature_groups import Groups
from evopanel._data.splits import Split
from evopanel._intake.checks.giveaways import separating_features
from evopanel._parallel.jobs import Job, job, thread_count
from evopanel._preprocessing.design import Design
from evopanel._search.costs import Costs
from evopanel._search.distillation import Distiller
from evopanel._search.methods.registry import search_named
from evopanel._search.search import SETTINGS, OwnFitness, Selection
from evopanel._sklearn.base import Roles, TableEstimator
from evopanel._utils.arguments import ColumnKeys, listing, whole_number, yes_or_no
from evopanel._utils.seeds import Seed, seed_from


@dataclass(repr=False, eq=False)
class PanelEstimator(TableEstimator):
    method: str = "consensus"
    _: KW_ONLY
    max_features: int | None = None
    feature_penalty: float | None = None
    n_runs: int | None = None
    cv: Any = None
    adjust: ColumnKeys = None
    reference: Any = None
    subject: str | int | None = None
    always: ColumnKeys = None
    costs: Any = None
    groups: Groups = None
    budget: float | None = None
    random_state: Seed = None
    n_jobs: int | None = None
    progress: bool = True
    rho: float | None = None
    population_size: int | None = None
    n_generations: int | None = None
    tournament_size: int | None = None
    crossover_rate: float | None = None
    mutation_rate: float | None = None
    n_elites: int | None = None
    start_density: float | None = None
    patience: int | None = None
    clip: float | None = None

    def _read_cohort(self, X: Any, y: Any, *, is_timed: bool) -> tuple[Cohort, NDArray[Any]]:
        """The cohort, and its two classes or else y itself."""
        frame = self._read_training(X)
        roles = Roles.of(frame, self.adjust, self.subject, self.always)
        return (roles.followed(frame, y), y) if is_timed else roles.cohort(frame, y, self.reference)

    def _search(
        self, cohort: Cohort, fitness_from: Callable[[int], OwnFitness] | None = None, *, for_risks: bool
    ) -> tuple[Design, Selection]:
        """Sets the attributes that describe the search. `fitness_from` takes the seed."""
        columns = pd.Index(self._names)
        self._people = cohort.people
        self._seed = seed_from(self.random_state)
        names = cohort.features.names
        costs = Costs.of(self.costs, self.groups, self.budget, columns, cohort)
        fitness = fitness_from(self._seed) if fitness_from else None
        search = search_named(self.method).of(
            {name: getattr(self, name) for name in SETTINGS}, costs, fitness
        )
        search.check(cohort)
        design = search.design(cohort, for_risks=for_risks)
        with job(self.n_jobs, "Searching", search.steps(design), self.progress) as work:
            selection = search.select(design, self._seed, work)
        if separating := [names[at] for at in separating_features(cohort)]:
            message = (
                f"{listing(separating)} alone separates the classes perfectly. Does it give the outcome away?"
            )
            warnings.warn(message, stacklevel=3)
        self._plan, runs = selection.plan, selection.runs
        self.panel_ = [names[at] for at in selection.panel]
        self.support_ = columns.isin(self.panel_)
        self.frequencies_ = pd.Series(runs.frequencies(len(names)), names).reindex(columns, fill_value=0.0)
        self.runs_ = runs.table(names)
        self.history_ = runs.history_table()
        if costs:
            self.cost_ = costs.total(selection.panel)
            self.runs_["cost"] = list(map(costs.total, runs.panels))
        return design, selection

    def _fit_model(self, cohort: Cohort, include_nuisances: bool) -> tuple[Design, list[int]]:
        """Searches, and sets the risk model. Returns the training rows and the panel."""
        included = yes_or_no("include_nuisances", include_nuisances)
        design, selection = self._search(cohort, for_risks=True)
        work = Job(thread_count(self.n_jobs))
        distiller = Distiller.after(selection, design, self._seed, work, include_nuisances=included)
        panel = sorted(selection.panel)
        self._model = distiller.final_model(panel)
        self.coefficients_ = self._model.table()
        self.equation_ = self._model.equation()
        self._preparation = self._model.preparation
        return design, panel

    def get_splits(self, run: int = 0) -> list[Split]:
        """The folds on which one search scored its panels.

        Parameters
        ----------
        run : int, default 0
            The number of the search.

        Returns
        -------
        list of (train, test)
            Positions of rows.
        """
        check_is_fitted(self)
        return self._plan.splits(self._people, self._seed, whole_number("run", run, 0, len(self.runs_) - 1))
