"""The strongest search for the fittest panel: a genetic algorithm with guided swaps and local search."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from evopanel._data.outcome import EVENT, NO_EVENT
from evopanel._data.splits import Plan
from evopanel._parallel.jobs import Job
from evopanel._preprocessing.design import Design
from evopanel._search.genetic import CoreMethod, Enumeration, GuidedRuns, Runs
from evopanel._search.methods.exact import panel_count
from evopanel._search.methods.fittest import FittestPanel
from evopanel._utils.arguments import Floats
from evopanel._utils.arrays import spans, standardise
from evopanel._utils.seeds import Stream, derived_seed
from evopanel._utils.words import counted

# An AUC depends on ranks and the fit on values. On skewed data a blend guesses better than either.
_RANK_SHARE = 0.7
_MOST_ROWS_OF_A_CLASS = 2000
# Larger panels have more local optima.
_SMALL_PANEL = 4
# About as many panels can be scored in the time of one run.
_PANELS_OF_A_RUN = 3000
_NEVER_CHEAPER = 40


def _screening(design: Design, seed: int) -> tuple[Floats, Floats]:
    """The columns from which the search guesses what to try next, and what they are to explain."""
    random = np.random.default_rng(derived_seed(seed, Stream.SCREENING))
    strata = (np.flatnonzero(design.outcome.strata == stratum) for stratum in (EVENT, NO_EVENT))
    rows = np.sort(np.concatenate([random.permutation(own)[:_MOST_ROWS_OF_A_CLASS] for own in strata]))
    parts = design.standardised, design.given_columns
    blended = np.empty((len(rows), sum(part.shape[1] for part in parts)), order="F")
    for part, into in zip(parts, np.hsplit(blended, [design.bounds[-1]]), strict=True):
        for span in spans(part.shape[1], len(rows)):
            values = standardise(part[rows, span])[0]
            ranks = standardise(pd.DataFrame(values).rank().to_numpy())[0]
            into[:, span] = standardise(_RANK_SHARE * ranks + (1 - _RANK_SHARE) * values)[0]
    return blended, design.outcome.response[rows]


class Best(FittestPanel):
    name = "best"

    @classmethod
    def defaults(cls, max_features: Any, *, has_own_fitness: bool) -> dict[str, Any]:
        settings = {"n_runs": 10, "population_size": 8, "n_generations": 200, "mutation_rate": 0.3}
        if has_own_fitness:
            return settings | {"n_runs": 1, "patience": 4}
        if isinstance(max_features, Integral) and int(max_features) <= _SMALL_PANEL:
            return settings
        return settings | {"population_size": 16, "patience": 6, "mutation_rate": 0.8}

    @property
    def _most_to_enumerate(self) -> int:
        """A user's fitness is too slow for this to pay."""
        return 0 if self.fitness else _PANELS_OF_A_RUN * self.genetic.n_runs

    def _in_core(self, design: Design, seed: int) -> CoreMethod:
        candidates = len(self._candidates(design))
        if panel_count(candidates, min(self._cap(design), _NEVER_CHEAPER)) <= self._most_to_enumerate:
            return Enumeration(n_kept=1)
        standardised, response = _screening(design, seed)
        return GuidedRuns(
            self.genetic.n_runs, standardised, response, design.scored.bounds, self.genetic.patience
        )

    def _runs(self, design: Design, plan: Plan, seed: int, job: Job) -> Runs:
        """After an enumeration, every run has the one certain answer."""
        runs = super()._runs(design, plan, seed, job)
        copies = self.genetic.n_runs // len(runs.panels)
        return Runs(runs.panels * copies, runs.lengths * copies, np.tile(runs.history, (copies, 1)))

    def describe(self, score: str) -> str:
        genetic = self.genetic
        return (
            "A genetic algorithm (Johnson et al. 2014), extended by swaps of features and local search, "
            f"was run {counted(genetic.n_runs, 'time')} on the same folds, with a population of "
            f"{genetic.population_size}, until it stopped improving or for at most "
            f"{counted(genetic.n_generations, 'generation')}. It {self._goal(score)}{self._size_limit()}"
            f" Where there were at most {self._most_to_enumerate:,} panels, all were scored instead."
        )
