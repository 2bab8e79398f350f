"""What every way of getting from training rows to a panel shares. Each way is a class in `methods`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import Any, ClassVar, Protocol, Self

import numpy as np

from evopanel._data.cohort import Cohort
from evopanel._data.splits import Plan, StratifiedFolds
from evopanel._parallel.jobs import Job
from evopanel._preprocessing.design import Design
from evopanel._preprocessing.risk_design import RiskDesign
from evopanel._search.costs import Costs
from evopanel._search.genetic import DEFAULT_PENALTY, BatchScore, GeneticSearch, Runs
from evopanel._search.reference import Reference
from evopanel._utils.arguments import number, suggestion
from evopanel._utils.words import counted

SETTINGS = ("cv", "clip", *(field.name for field in fields(GeneticSearch)))


class OwnFitness(Protocol):
    """A user's own score for panels, in place of the core's."""

    def batches(
        self, design: Design, plan: Plan, seed: int, threads: int, report: Callable[[int], None]
    ) -> BatchScore: ...


@dataclass(frozen=True)
class Selection:
    panel: list[int]
    """The features in `always`, and then the others, the most useful first."""
    runs: Runs
    plan: Plan
    reference: Reference | None = None
    """The model that a consensus imitated."""


@dataclass(frozen=True)
class PanelSearch(ABC):
    name: ClassVar[str]
    """What users give as `method`."""
    usual_folds: ClassVar[StratifiedFolds] = StratifiedFolds()
    has_generations: ClassVar[bool] = True

    genetic: GeneticSearch
    cv: Any
    clip: float
    costs: Costs | None = None
    fitness: OwnFitness | None = None

    @classmethod
    def defaults(cls, max_features: Any, *, has_own_fitness: bool) -> dict[str, Any]:
        """Where the method departs from the paper's settings. A user's fitness is far slower than ours."""
        return {}

    @classmethod
    def of(
        cls, settings: Mapping[str, Any], costs: Costs | None = None, fitness: OwnFitness | None = None
    ) -> Self:
        """A setting of None takes the method's default."""
        if unknown := [name for name in settings if name not in SETTINGS]:
            raise ValueError(f"There is no setting {unknown[0]!r}.{suggestion(unknown[0], SETTINGS)}")
        given = cls.defaults(settings.get("max_features"), has_own_fitness=fitness is not None)
        given |= {name: value for name, value in settings.items() if value is not None}
        cv = given.pop("cv", None)
        clip = number("clip", given.pop("clip", 0.0), 0, 0.25)
        return cls(GeneticSearch(**given), cv, clip, costs, fitness)

    @abstractmethod
    def select(self, design: Design, seed: int, job: Job) -> Selection: ...

    @abstractmethod
    def describe(self, score: str) -> str:
        """Sentences for a paper's methods. `score` says what was maximised."""

    def sees_model_columns(self, *, for_risks: bool) -> bool:
        """Whether features are searched as the risk model will see them, and not as the paper has them."""
        return for_risks

    def design(self, cohort: Cohort, *, for_risks: bool = True) -> Design:
        """Of two copies of a feature, the cheaper is kept. A user's estimator gets its columns unclipped."""
        prices = self.costs.extra(cohort.always).tolist() if self.costs else []
        if self.fitness:
            return Design(cohort, 0.0, prices)
        kind = RiskDesign if self.sees_model_columns(for_risks=for_risks) else Design
        return kind(cohort, self.clip, prices)

    def check(self, cohort: Cohort) -> None:  # noqa: B027
        """Refuses settings that make no sense for a cohort, before any work."""

    def steps(self, design: Design) -> int:
        """How far the progress of `select` will go."""
        return self.genetic.n_runs * self.genetic.n_generations

    def _steps_in_batch(self, panels: int) -> int:
        return 1

    def _candidates(self, design: Design) -> list[int]:
        found = design.candidates
        return self.costs.require_affordable(found, design.always) if self.costs else found

    def _cap(self, design: Design) -> int:
        return self.genetic.max_features or len(self._candidates(design))

    def _own_score(self, design: Design, plan: Plan, seed: int, job: Job) -> BatchScore | None:
        if self.fitness is None:
            return None
        done = 0

        def report(panels: int) -> None:
            nonlocal done
            done += self._steps_in_batch(panels)
            job.report(done)

        return self.fitness.batches(design, plan, seed, job.threads, report)

    def within(
        self, budgets: list[float], design: Design, top: Selection, seed: int, job: Job
    ) -> list[list[int]]:
        """What this search chooses under each of some falling budgets, having chosen `top` under its own."""
        panels = []
        panel = top.panel
        for budget in budgets:
            assert self.costs, "a budget needs costs"
            costs = replace(self.costs, budget=budget)
            if not costs.allows(panel):
                panel = list(design.always)
                if costs.affordable(design.candidates, design.always):
                    panel = replace(self, costs=costs)._choose_again(design, top, seed, job)
            panels.append(panel)
        return panels

    def _choose_again(self, design: Design, earlier: Selection, seed: int, job: Job) -> list[int]:
        """Under a smaller budget than `earlier` had."""
        return self.select(design, seed, job).panel

    def _goal(self, score: str) -> str:
        genetic = self.genetic
        if self.cv is None:
            folds = f"{self.usual_folds.folds} stratified folds"
            if self.usual_folds.repeats > 1:
                folds += f", drawn {self.usual_folds.repeats} times"
        elif isinstance(self.cv, Integral):
            folds = f"{self.cv} stratified folds"
        else:
            folds = f"the splits of {type(self.cv).__name__}"
        if genetic.rho is None:
            cost = f"{DEFAULT_PENALTY if genetic.feature_penalty is None else genetic.feature_penalty:g}"
        else:
            cost = f"{genetic.rho:g} divided by the number of candidates"
        goal = f"maximised the mean {score} over {folds}, less {cost} for each feature."
        if self.costs and np.isfinite(self.costs.budget):
            goal += f" A panel's tests could cost at most {self.costs.budget:g}, each being paid for once."
        return goal

    def _size_limit(self) -> str:
        cap = self.genetic.max_features
        return f" A panel had up to {counted(cap, 'feature')}." if cap else ""
