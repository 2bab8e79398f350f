"""The short searches of a consensus, each on its own subsample of people.

The fittest panel of one search fits the noise of its rows. The average of many predicts much better.
"""

from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from evopanel._data.cohort import Cohort
from evopanel._data.outcome import EVENT, NO_EVENT
from evopanel._data.people import People
from evopanel._data.splits import Plan, StratifiedFolds, plan_for
from evopanel._parallel.jobs import Job
from evopanel._preprocessing.design import Design
from evopanel._preprocessing.risk_design import RiskDesign
from evopanel._search.costs import Costs
from evopanel._search.genetic import CoreMethod, PlainRuns, Runs, ScreenedRuns
from evopanel._search.imitation import imitate
from evopanel._search.reference import Reference
from evopanel._search.search import PanelSearch, Selection
from evopanel._search.strengths import single_strengths
from evopanel._utils.arguments import Flags, whole_number
from evopanel._utils.seeds import derived_seed

CONSENSUS_FOLDS = 5
SHORTLIST = 100
# The averaged model gains from runs of this size even when the panel is to be smaller.
_SMALLEST_RUN_CAP = 6
_ALWAYS_ALLOWED = 30
_SUBSAMPLE = 0.5
# Past this a larger subsample costs time and adds little, since each run then sees other people.
_MOST_PEOPLE_OF_A_CLASS = 500
_BREEDING = (
    "For speed, parents were chosen by the expected error of least squares, and the cross-validated score "
    "then chose among the leaders of the generations."
)


def draw_subsamples(people: People, runs: int, fewest: int, random: np.random.Generator) -> Flags:
    """For each run, the rows of half the people of each class, and of at least `fewest`."""
    with_event, without = (
        np.bincount(people.subjects, people.strata == stratum) > 0 for stratum in (EVENT, NO_EVENT)
    )
    drawn = np.zeros((runs, len(with_event)), bool)
    for kind in (with_event & ~without, with_event & without, ~with_event & without):
        members = np.flatnonzero(kind)
        count = min(
            len(members), max(fewest, min(_MOST_PEOPLE_OF_A_CLASS, int(np.ceil(_SUBSAMPLE * len(members)))))
        )
        # Shuffling all runs at once is quicker, unless each takes only a small share of many.
        if 4 * count < len(members):
            for run in drawn:
                run[random.choice(members, count, replace=False)] = True
        else:
            drawn[:, members] = random.permuted(np.tile(np.arange(len(members)) < count, (runs, 1)), axis=1)
    return drawn.take(people.subjects, axis=1)


def draw_shortlists(
    design: Design, offered: list[int], subsamples: Flags, length: int, random: np.random.Generator
) -> list[list[int]]:
    """For each run, the candidates that best separate its own subsample alone.

    They come in random order, so that crossover does not tie a feature to its neighbours in the table.
    """
    candidates = np.array(offered)
    lists = np.broadcast_to(candidates, (len(subsamples), len(candidates)))
    if len(candidates) > length:
        strengths = single_strengths(design, subsamples)
        # Ties go to the earlier feature, whatever the linear algebra library makes of the last digits.
        ranks = np.arange(len(candidates)) - (strengths[:, candidates] * 1e10).astype(np.int64) * len(
            candidates
        )
        lists = candidates[np.sort(np.argpartition(ranks, length, axis=1)[:, :length], axis=1)]
    return random.permuted(lists, axis=1).tolist()


def most_frequent(design: Design, runs: Runs, count: int, costs: Costs | None) -> list[int]:
    """For a model with no slopes to average. A tie goes to the feature of the fitter runs."""
    shares = runs.frequencies(len(design.bounds) - 1)
    panel = list(design.always)
    ranked = (at for run in np.argsort(-runs.fitness, kind="stable") for at in runs.panels[run])
    for at in sorted(dict.fromkeys(ranked), key=lambda at: -shares[at]):
        fits = len(panel) < len(design.always) + count and (costs is None or costs.allows([*panel, at]))
        if fits and at not in panel:
            panel.append(at)
    return panel


class Consensus(PanelSearch):
    name = "consensus"
    usual_folds = StratifiedFolds(CONSENSUS_FOLDS, repeats=1)

    @classmethod
    def defaults(cls, max_features: Any, *, has_own_fitness: bool) -> dict[str, Any]:
        return {
            "max_features": 6,
            "clip": 0.025,
            "n_runs": 10 if has_own_fitness else 80,
            "population_size": 24,
            "n_generations": 12,
            "mutation_rate": 0.5,
        }

    def sees_model_columns(self, *, for_risks: bool) -> bool:
        return True

    def check(self, cohort: Cohort) -> None:
        size = min(self.genetic.max_features or 0, len(cohort.features.names) - len(cohort.always))
        people = cohort.people.count(EVENT) + cohort.people.count(NO_EVENT)
        if size > (most := max(_ALWAYS_ALLOWED, people // 2)):
            raise ValueError(
                f"max_features is {self.genetic.max_features}, but each run of a consensus sees only half of "
                f"the {people} people, and cannot fit that many. Give at most {most}."
            )

    def _plan(self, design: Design, seed: int) -> tuple[Plan, int]:
        """The folds of each run, and the fewest people of a stratum that they need."""
        if self.cv is None or isinstance(self.cv, Integral):
            folds = whole_number("cv", CONSENSUS_FOLDS if self.cv is None else self.cv, 2)
            return Plan(StratifiedFolds(folds, repeats=1)), folds
        return plan_for(self.cv, design.people, seed, self.genetic.n_runs), 10

    def _in_core(self, design: Design) -> CoreMethod:
        if self.fitness:
            return PlainRuns(self.genetic.n_runs)
        response = np.zeros(len(design.people.strata))
        response[design.people.modelled] = design.outcome.response
        penalties = np.r_[design.penalties, np.ones(len(design.scored.given))]
        return ScreenedRuns(self.genetic.n_runs, response, penalties)

    def select(self, design: Design, seed: int, job: Job) -> Selection:
        size = self._cap(design)
        candidates = self._candidates(design)
        random = np.random.default_rng(derived_seed(seed))
        plan, fewest = self._plan(design, seed)
        subsamples = draw_subsamples(design.people, self.genetic.n_runs, fewest, random)
        plan = replace(plan, subsamples=subsamples)
        cap = size if self.fitness else max(size, _SMALLEST_RUN_CAP)
        shortlists = draw_shortlists(design, candidates, subsamples, max(SHORTLIST, 2 * cap), random)
        density = self.genetic.start_density or min(0.5, 2 / 3 * cap / len(shortlists[0]))
        runs = replace(self.genetic, max_features=cap, start_density=density).run(
            self._in_core(design),
            design,
            plan,
            seed,
            job,
            candidates=shortlists,
            costs=self.costs,
            score=self._own_score(design, plan, seed, job),
        )
        if not isinstance(design, RiskDesign):
            return Selection(most_frequent(design, runs, size, self.costs), runs, plan)
        reference = Reference.learn(design, runs, subsamples)
        return Selection(
            imitate(design, reference.target, candidates, size, self.costs), runs, plan, reference
        )

    def _choose_again(self, design: Design, earlier: Selection, seed: int, job: Job) -> list[int]:
        if earlier.reference is None:
            return super()._choose_again(design, earlier, seed, job)
        # The reference model serves every budget.
        return imitate(
            design, earlier.reference.target, self._candidates(design), self._cap(design), self.costs
        )

    def describe(self, score: str) -> str:
        cap = max(self.genetic.max_features or 0, _SMALLEST_RUN_CAP)
        return (
            f"{self.genetic.describe()} It {self._goal(score)} Each run saw a random subsample of the people "
            "and, in a wide table, only the features that were strongest alone in it. A run could hold up to "
            f"{cap} features, and served only to inform the later choice of the final panel."
            + ("" if self.fitness else f" {_BREEDING}")
        )
