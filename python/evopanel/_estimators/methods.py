"""The ways of getting from training rows to a panel."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from numbers import Integral
from typing import Any, Self

import numpy as np

from evopanel._arguments import derived_seed, listing, number, suggestion, whole_number
from evopanel._cohort.design import Design
from evopanel._estimators import consensus
from evopanel._estimators.folds import Dealing, Plan, plan_for
from evopanel._estimators.genetic import GeneticSearch, Runs
from evopanel._estimators.jobs import Job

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
    "published": {},
}
# The averaged model gains from runs of this size even when the panel is to be smaller.
_SMALLEST_RUN_CAP = 6


@dataclass(frozen=True)
class Selection:
    panel: list[int]
    """The features in `always`, and then the others, the most useful first."""
    runs: Runs
    plan: Plan


def in_order_of_use(design: Design, panel: list[int]) -> list[int]:
    """A panel's features in the order in which they build up its model."""
    slopes = consensus.mean_slopes(design, [panel], np.ones((1, len(design.people.groups)), bool))
    return consensus.imitate(design, slopes, [at for at in panel if at not in design.always], len(panel))


@dataclass(frozen=True)
class PanelSearch:
    method: str
    genetic: GeneticSearch
    cv: Any
    clip: float

    @classmethod
    def of(cls, method: str, settings: Mapping[str, Any]) -> Self:
        """A setting of None takes the method's default."""
        if not isinstance(method, str) or method not in _DEFAULTS:
            raise ValueError(f"method must be one of {listing(_DEFAULTS)}, not {method!r}.")
        if unknown := [name for name in settings if name not in SETTINGS]:
            raise ValueError(f"There is no setting {unknown[0]!r}.{suggestion(unknown[0], SETTINGS)}")
        given = _DEFAULTS[method] | {name: value for name, value in settings.items() if value is not None}
        cv, clip = given.pop("cv", None), number("clip", given.pop("clip", 0.0), 0, 0.25)
        return cls(method, GeneticSearch(**given), cv, clip)

    def select(self, design: Design, seed: int, job: Job) -> Selection:
        return (self._consensus if self.method == "consensus" else self._fittest)(design, seed, job)

    def _fittest(self, design: Design, seed: int, job: Job) -> Selection:
        plan = plan_for(self.cv, design.people, seed, self.genetic.n_runs)
        runs = self.genetic.run(design, plan, seed, job)
        return Selection(in_order_of_use(design, runs.panels[runs.fittest]), runs, plan)

    def _consensus(self, design: Design, seed: int, job: Job) -> Selection:
        size, count = self.genetic.max_features or 0, self.genetic.n_runs
        if self.cv is None or isinstance(self.cv, Integral):
            fewest = whole_number("cv", 5 if self.cv is None else self.cv, 2)
            plan = Plan(Dealing(fewest, 1))
        else:
            fewest, plan = 10, plan_for(self.cv, design.people, seed, count)
        random = np.random.default_rng(derived_seed(seed))
        subsamples = consensus.draw_subsamples(design.people, count, fewest, random)
        plan = replace(plan, subsamples=list(np.ascontiguousarray(subsamples)))
        cap = max(size, _SMALLEST_RUN_CAP)
        shortlists = consensus.draw_shortlists(design, subsamples, max(consensus.SHORTLIST, 2 * cap), random)
        density = self.genetic.start_density or min(0.5, 2 / 3 * cap / len(shortlists[0]))
        runs = replace(self.genetic, max_features=cap, start_density=density).run(
            design, plan, seed, job, shortlists
        )
        slopes = consensus.mean_slopes(design, runs.panels, subsamples)
        return Selection(consensus.imitate(design, slopes, design.candidates, size), runs, plan)
