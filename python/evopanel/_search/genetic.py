"""A batch of genetic searches, run by the core."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from evopanel import _core
from evopanel._data.splits import Plan
from evopanel._parallel.jobs import Job
from evopanel._preprocessing.design import Design
from evopanel._search.costs import Costs
from evopanel._utils.arguments import Floats, Integers, number, whole_number
from evopanel._utils.words import counted

DEFAULT_PENALTY = 0.005
# The paper starts half of its 37 bits on. Wider tables start with as many bits, not with that share.
_STARTING_FEATURES = 18.5
_MOST_GENERATIONS = 50_000_000


type BatchScore = Callable[[int, list[list[int]]], list[float]]
"""Scores some panels of one run."""


@dataclass(frozen=True)
class PlainRuns:
    n_runs: int


@dataclass(frozen=True)
class ScreenedRuns:
    n_runs: int
    response: Floats
    penalties: Floats


@dataclass(frozen=True)
class GuidedRuns:
    n_runs: int
    standardised: Floats
    response: Floats
    bounds: NDArray[np.uint32]
    patience: int


@dataclass(frozen=True)
class Enumeration:
    n_kept: int


type CoreMethod = PlainRuns | ScreenedRuns | GuidedRuns | Enumeration


@dataclass(frozen=True)
class _Space:
    """The panels that may be chosen."""

    candidates: list[list[int]]
    always: list[int]
    may_be_empty: bool
    max_features: int
    feature_penalty: float
    start_density: float
    budget: tuple[float, list[float], Sequence[Sequence[int]]] | None


@dataclass(frozen=True)
class Runs:
    panels: list[list[int]]
    """Each run's features, by position; those in `always` are included."""
    lengths: list[int]
    """Each run's number of generations, the first included."""
    history: Floats
    """For each of those: the size, score and fitness of the best genome, and the mean fitness."""
    slopes: Sequence[Sequence[tuple[int, float]]] = ()
    """After screened runs, each one's columns and their slopes in its own rows."""

    @property
    def _last(self) -> Floats:
        ends: Integers = np.cumsum(self.lengths) - 1
        return self.history[ends]

    @property
    def scores(self) -> Floats:
        return self._last[:, 1]

    @property
    def fitness(self) -> Floats:
        return self._last[:, 2]

    @property
    def fittest(self) -> int:
        """The fittest run. A tie goes to the smaller panel, and then to the earlier run."""
        return int(np.lexsort((self._last[:, 0], -self.fitness))[0])

    def frequencies(self, features: int) -> Floats:
        """The share of runs whose panel holds each feature."""
        return np.bincount(np.concatenate(self.panels).astype(int), minlength=features) / len(self.panels)

    def table(self, names: tuple[str, ...]) -> pd.DataFrame:
        columns = {
            "features": [[names[at] for at in panel] for panel in self.panels],
            "size": [len(panel) for panel in self.panels],
            "search_score": self.scores,
            "fitness": self.fitness,
        }
        return pd.DataFrame(columns).rename_axis("run")

    def history_table(self) -> pd.DataFrame:
        run = np.repeat(np.arange(len(self.lengths)), self.lengths)
        generation = np.arange(len(run)) - np.searchsorted(run, run)
        size, score, fitness, mean = self.history.T
        best = {"size": size.astype(int), "search_score": score, "fitness": fitness}
        return pd.DataFrame({"run": run, "generation": generation, **best, "mean_fitness": mean})


@dataclass(frozen=True)
class GeneticSearch:
    """The settings of Johnson et al. (2014), which are the defaults."""

    n_runs: int = 50
    max_features: int | None = None
    feature_penalty: float | None = None
    rho: float | None = None
    population_size: int = 50
    n_generations: int = 300
    tournament_size: int = 2
    crossover_rate: float = 0.9
    mutation_rate: float = 0.1
    n_elites: int = 1
    start_density: float | None = None
    patience: int = 1
    """Only for "best"."""

    def __post_init__(self) -> None:
        population = whole_number("population_size", self.population_size, 2, 100_000)
        whole_number("tournament_size", self.tournament_size, 1, population - 1)
        whole_number("n_elites", self.n_elites, 0, population - 1)
        generations = whole_number("n_runs", self.n_runs, 1) * whole_number(
            "n_generations", self.n_generations, 0
        )
        if generations > _MOST_GENERATIONS:
            raise ValueError(
                f"n_runs times n_generations is {generations:,}; the limit is {_MOST_GENERATIONS:,}."
            )
        whole_number("patience", self.patience, 1)
        number("crossover_rate", self.crossover_rate, 0, 1)
        number("mutation_rate", self.mutation_rate, 0, 1)
        if self.max_features is not None:
            whole_number("max_features", self.max_features, 1)
        if self.start_density is not None:
            number("start_density", self.start_density, 1e-9, 1)
        if self.feature_penalty is not None:
            number("feature_penalty", self.feature_penalty, 0, 1)
        if self.rho is not None:
            number("rho", self.rho, 0)
        if self.rho is not None and self.feature_penalty is not None:
            raise ValueError(
                "Give rho or feature_penalty, not both: the penalty is rho over the feature count."
            )

    def penalty(self, candidates: int) -> float:
        if self.rho is not None:
            return self.rho / candidates
        return DEFAULT_PENALTY if self.feature_penalty is None else self.feature_penalty

    def describe(self) -> str:
        return (
            f"A genetic algorithm (Johnson et al. 2014) was run {counted(self.n_runs, 'time')}, for "
            f"{counted(self.n_generations, 'generation')}, with a population of {self.population_size}, "
            f"tournaments of {self.tournament_size}, a crossover rate of {self.crossover_rate:g}, "
            f"a mutation rate of {self.mutation_rate:g} and {counted(self.n_elites, 'elite')}."
        )

    def run(
        self,
        method: CoreMethod,
        design: Design,
        plan: Plan,
        seed: int,
        job: Job,
        *,
        candidates: list[list[int]],
        costs: Costs | None,
        score: BatchScore | None,
    ) -> Runs:
        """`candidates` has one list for all runs, or one for each. `score` replaces the core's own."""
        always = [*design.always, *design.scored.given]
        space = _Space(
            candidates=candidates,
            always=always,
            # The nuisances alone are no panel, though a run that is only averaged may end with them.
            may_be_empty=bool(always if isinstance(method, ScreenedRuns) else design.always),
            max_features=self.max_features or len(candidates[0]),
            feature_penalty=self.penalty(len(design.candidates)),
            start_density=self.start_density or min(0.5, _STARTING_FEATURES / len(candidates[0])),
            budget=costs.beyond(design.always) if costs and np.isfinite(costs.budget) else None,
        )
        chosen, slopes, lengths, history = _core.search_panels(
            design.scored, plan, (method, space, self), score, seed, job
        )
        history[:, 0] += len(design.always)
        return Runs([sorted([*design.always, *panel]) for panel in chosen], lengths, history, slopes)
