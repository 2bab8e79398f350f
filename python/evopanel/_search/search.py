"""The ways of getting from training rows to a panel."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from functools import partial
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from evopanel._data.cohort import Cohort
from evopanel._data.splits import Dealing, Plan, plan_for
from evopanel._parallel.jobs import Job
from evopanel._preprocessing.design import Design
from evopanel._preprocessing.risk_design import RiskDesign
from evopanel._search import consensus
from evopanel._search.budgets import affordable_count
from evopanel._search.costs import Costs
from evopanel._search.exact import MOST_ESTIMATOR_PANELS, MOST_PANELS, panel_count, refusal
from evopanel._search.fitness import score_positions
from evopanel._search.genetic import GeneticSearch, Runs
from evopanel._search.imitation import Target, imitate
from evopanel._search.reference import Reference, fit_run
from evopanel._utils.arguments import listing, number, suggestion, whole_number
from evopanel._utils.seeds import derived_seed

if TYPE_CHECKING:
    from evopanel._search.estimator_fitness import EstimatorFitness

SETTINGS = ("cv", "clip", *(field.name for field in fields(GeneticSearch)))

# Where each method departs from the paper's settings.
_DEFAULTS: dict[str, dict[str, Any]] = {
    "consensus": {
        "max_features": 6,
        "clip": 0.025,
        "n_runs": 80,
        "population_size": 24,
        "n_generations": 12,
        "mutation_rate": 0.5,
    },
    "best": {"n_runs": 10, "population_size": 8, "n_generations": 200, "mutation_rate": 0.3},
    "published": {},
    "exact": {"n_generations": 0},
}
# A user's estimator is thousands of times slower than the core.
_WITH_ESTIMATOR: dict[str, dict[str, Any]] = {
    "consensus": {"n_runs": 10},
    "best": {"n_runs": 1, "patience": 4},
}
# Larger panels have more local optima.
_SMALL_PANEL = 4
_BEST_OF_LARGE_PANELS = {"population_size": 16, "patience": 6, "mutation_rate": 0.8}
# The averaged model gains from runs of this size even when the panel is to be smaller.
SMALLEST_RUN_CAP = 6
CONSENSUS_FOLDS = 5


@dataclass(frozen=True)
class Selection:
    panel: list[int]
    """The features in `always`, and then the others, the most useful first."""
    runs: Runs
    plan: Plan
    reference: Reference | None = None
    """The model that a consensus imitated."""


def in_order_of_use(design: Design, panel: list[int]) -> list[int]:
    """A panel's features in the order in which they build up its model."""
    columns, own = fit_run(design, panel, np.ones(len(design.is_case), bool))
    slopes = np.zeros(design.standardised.shape[1])
    slopes[columns] = own
    target = Target(slopes, design.standardised[:, columns] @ own, shrinkage=1.0)
    return imitate(design, target, [at for at in panel if at not in design.always], len(panel))


@dataclass(frozen=True)
class PanelSearch:
    method: str
    genetic: GeneticSearch
    cv: Any
    clip: float
    costs: Costs | None = None
    fitness: "EstimatorFitness | None" = None

    @classmethod
    def of(
        cls,
        method: str,
        settings: Mapping[str, Any],
        costs: Costs | None = None,
        fitness: "EstimatorFitness | None" = None,
    ) -> Self:
        """A setting of None takes the method's default."""
        if not isinstance(method, str) or method not in _DEFAULTS:
            raise ValueError(f"method must be one of {listing(_DEFAULTS)}, not {method!r}.")
        if unknown := [name for name in settings if name not in SETTINGS]:
            raise ValueError(f"There is no setting {unknown[0]!r}.{suggestion(unknown[0], SETTINGS)}")
        given, cap = dict(_DEFAULTS[method]), settings.get("max_features")
        if fitness:
            given |= _WITH_ESTIMATOR.get(method, {})
        elif method == "best" and not (isinstance(cap, Integral) and int(cap) <= _SMALL_PANEL):
            given |= _BEST_OF_LARGE_PANELS
        given |= {name: value for name, value in settings.items() if value is not None}
        cv, clip = given.pop("cv", None), number("clip", given.pop("clip", 0.0), 0, 0.25)
        return cls(method, GeneticSearch(**given), cv, clip, costs, fitness)

    def design(self, cohort: Cohort, *, for_risks: bool = True) -> Design:
        """Of two copies of a feature, the cheaper is kept.

        The published search keeps the paper's fitness, and so does one that only selects by fitness. A
        user's estimator gets its columns unclipped.
        """
        prices = self.costs.extra(cohort.always).tolist() if self.costs else []
        if self.fitness:
            return Design(cohort, 0.0, prices)
        if self.method == "consensus" or (for_risks and self.method != "published"):
            return RiskDesign(cohort, self.clip, prices)
        return Design(cohort, self.clip, prices)

    def _candidates(self, design: Design) -> list[int]:
        found = design.candidates
        return self.costs.require_affordable(found, design.always) if self.costs else found

    def _cap(self, design: Design) -> int:
        return self.genetic.max_features or len(self._candidates(design))

    def _largest(self, design: Design) -> int:
        """No panel within the cap and the budget has more chosen features."""
        cap = self._cap(design)
        return min(cap, self.costs.most_features(design.candidates, design.always)) if self.costs else cap

    def _count(self, design: Design) -> int:
        """The panels of an exact search. Under a budget of many prices it is only a bound."""
        candidates, cap = self._candidates(design), self._largest(design)
        count = panel_count(len(candidates), cap)
        if self.costs and np.isfinite(self.costs.budget) and count > MOST_ESTIMATOR_PANELS:
            return affordable_count(self.costs, candidates, design.always, cap) or count
        return count

    def steps(self, design: Design) -> int:
        """How far the progress of `select` will go."""
        if self.method == "exact":
            return min(self._count(design), MOST_PANELS)
        return self.genetic.n_runs * self.genetic.n_generations

    def _scorer(self, design: Design, plan: Plan, seed: int, job: Job) -> Any:
        if self.fitness is None:
            return None
        done = 0

        def report(panels: int) -> None:
            nonlocal done
            done += panels if self.method == "exact" else 1
            job.report(done)

        return self.fitness.batches(design, plan, seed, job.threads, report)

    def select(self, design: Design, seed: int, job: Job) -> Selection:
        return (self._consensus if self.method == "consensus" else self._fittest)(design, seed, job)

    def _check_count(self, design: Design, plan: Plan, seed: int, job: Job) -> None:
        candidates, cap = self._candidates(design), self._largest(design)
        limit = MOST_ESTIMATOR_PANELS if self.fitness else MOST_PANELS
        if (count := self._count(design)) > limit:
            own, quiet = self._scorer(design, plan, seed, Job(job.threads)), Job(job.threads)
            score = partial(own, 0) if own else partial(score_positions, design, seed=seed, job=quiet)
            raise ValueError(refusal(candidates, cap, count, limit, score))

    def _fittest(self, design: Design, seed: int, job: Job) -> Selection:
        if self.method == "published":
            plan = plan_for(self.cv, design.people, seed, self.genetic.n_runs)
        else:
            # Only on the same folds can one run's panel be called fitter than another's.
            plan = Plan([plan_for(self.cv, design.people, seed, 1).splits(design.people, seed)])
        if self.method == "exact":
            self._check_count(design, plan, seed, job)
        candidates, score = [self._candidates(design)], self._scorer(design, plan, seed, job)
        runs = self.genetic.run(
            design, plan, seed, job, candidates, method=self.method, costs=self.costs, score=score
        )
        return Selection(in_order_of_use(design, runs.panels[runs.fittest]), runs, plan)

    def _consensus(self, design: Design, seed: int, job: Job) -> Selection:
        size, count, candidates = self._cap(design), self.genetic.n_runs, self._candidates(design)
        if self.cv is None or isinstance(self.cv, Integral):
            fewest = whole_number("cv", CONSENSUS_FOLDS if self.cv is None else self.cv, 2)
            plan = Plan(Dealing(fewest, 1))
        else:
            fewest, plan = 10, plan_for(self.cv, design.people, seed, count)
        random = np.random.default_rng(derived_seed(seed))
        subsamples = consensus.draw_subsamples(design.people, count, fewest, random)
        plan = replace(plan, subsamples=list(subsamples))
        cap = size if self.fitness else max(size, SMALLEST_RUN_CAP)
        length = max(consensus.SHORTLIST, 2 * cap)
        shortlists = consensus.draw_shortlists(design, candidates, subsamples, length, random)
        density = self.genetic.start_density or min(0.5, 2 / 3 * cap / len(shortlists[0]))
        runs = replace(self.genetic, max_features=cap, start_density=density).run(
            design, plan, seed, job, shortlists, costs=self.costs, score=self._scorer(design, plan, seed, job)
        )
        if not isinstance(design, RiskDesign):
            return Selection(consensus.most_frequent(design, runs, size, self.costs), runs, plan)
        reference = Reference.learn(design, runs.panels, subsamples)
        return Selection(
            imitate(design, reference.target, candidates, size, self.costs), runs, plan, reference
        )

    def within(
        self, budgets: list[float], design: Design, top: Selection, seed: int, job: Job
    ) -> list[list[int]]:
        """What this search chooses under each of some falling budgets, having chosen `top` under its own."""
        panels, panel = [], top.panel
        for budget in budgets:
            assert self.costs
            costs = replace(self.costs, budget=budget)
            if costs.allows(panel):
                pass
            elif not (affordable := costs.affordable(design.candidates, design.always)):
                panel = list(design.always)
            elif top.reference is None:
                panel = replace(self, costs=costs).select(design, seed, job).panel
            else:
                # The reference model serves every budget.
                panel = imitate(design, top.reference.target, affordable, self._cap(design), costs)
            panels.append(panel)
        return panels
