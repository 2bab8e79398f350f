"""The search that scores every panel, unless there are too many."""

import math
import time
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np

from evopanel._parallel.jobs import Job
from evopanel._preprocessing.design import Design
from evopanel._search.budgets import affordable_count
from evopanel._search.fitness import score_positions
from evopanel._search.genetic import CoreMethod, Enumeration
from evopanel._search.methods.fittest import FittestPanel
from evopanel._search.search import Selection

MOST_PANELS = 100_000_000
MOST_ESTIMATOR_PANELS = 1_000_000
_UNITS = {"years": 31_557_600, "days": 86_400, "hours": 3600, "minutes": 60, "seconds": 1}


def panel_count(candidates: int, most: int) -> int:
    count = total = 1
    for size in range(1, min(most, candidates) + 1):
        count = count * (candidates - size + 1) // size
        total += count
    return total - 1


def _rounded(value: Decimal) -> str:
    return f"{value:,.0f}" if value < 10**15 else f"{value:.1e}"


def refusal(
    candidates: Sequence[int], most: int, count: int, limit: int, score: Callable[[list[list[int]]], object]
) -> str:
    """The message for a search past the limit. Its time comes from scoring panels for a moment."""
    random = np.random.default_rng(0)
    size = min(most, math.ceil(len(candidates) / 2), 20)
    seconds, scored = 0.0, 0
    while seconds < 0.05:
        panels = [random.choice(candidates, size, replace=False).tolist() for _ in range(1 + 3 * scored)]
        start = time.perf_counter()
        score(panels)
        seconds = time.perf_counter() - start
        scored = len(panels)
    whole = count * Decimal(seconds / scored)
    unit = next((name for name, length in _UNITS.items() if whole >= 2 * length), "seconds")
    fits = next(size for size in range(1, most + 1) if panel_count(len(candidates), size + 1) > limit)
    return (
        f"An exact search of {len(candidates):,} features for up to {most:,} would score "
        f"{_rounded(Decimal(count))} panels, and take about {_rounded(whole / _UNITS[unit])} {unit} here, "
        "and as long again in each outer fold of a study. "
        f'The limit is {limit:,}. Give max_features={fits} or fewer features, or use method="best".'
    )


class Exact(FittestPanel):
    name = "exact"
    has_generations = False

    @classmethod
    def defaults(cls, max_features: Any, *, has_own_fitness: bool) -> dict[str, Any]:
        return {"n_generations": 0}

    def _in_core(self, design: Design, seed: int) -> CoreMethod:
        return Enumeration(n_kept=self.genetic.n_runs)

    def _largest(self, design: Design) -> int:
        """No panel within the cap and the budget has more chosen features."""
        cap = self._cap(design)
        return min(cap, self.costs.most_features(design.candidates, design.always)) if self.costs else cap

    def _count(self, design: Design) -> int:
        """The number of panels. Under a budget of many prices it is only a bound."""
        candidates = self._candidates(design)
        cap = self._largest(design)
        count = panel_count(len(candidates), cap)
        if self.costs and np.isfinite(self.costs.budget) and count > MOST_ESTIMATOR_PANELS:
            return affordable_count(self.costs, candidates, design.always, cap) or count
        return count

    def steps(self, design: Design) -> int:
        return min(self._count(design), MOST_PANELS)

    def _steps_in_batch(self, panels: int) -> int:
        return panels

    def select(self, design: Design, seed: int, job: Job) -> Selection:
        limit = MOST_ESTIMATOR_PANELS if self.fitness else MOST_PANELS
        if (count := self._count(design)) > limit:
            quiet = Job(job.threads)
            own = self._own_score(design, self._plan(design, seed), seed, quiet)
            score = partial(own, 0) if own else partial(score_positions, design, seed=seed, job=quiet)
            raise ValueError(refusal(self._candidates(design), self._largest(design), count, limit, score))
        return super().select(design, seed, job)

    def describe(self, score: str) -> str:
        return f"An exhaustive search of all panels {self._goal(score)}{self._size_limit()}"
