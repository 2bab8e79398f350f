"""Repeats a nested analysis on shuffled outcomes."""

from collections.abc import Callable
from functools import partial

import numpy as np

from evopanel._analyses.common.nested import Nested
from evopanel._analyses.common.runner import Runner
from evopanel._data.cohort import Cohort
from evopanel._parallel.jobs import Job
from evopanel._utils.arguments import Floats
from evopanel._utils.seeds import Stream, derived_seed
from evopanel._validation.evaluator import Evaluation, HeldOut, OuterFolds, Procedure
from evopanel._validation.permutation import shuffled

type Measure[Value] = Callable[[Cohort, HeldOut, int], Value]
"""From a shuffled cohort, its held-out scores and its seed."""


def _one_shuffle[Value](
    cohort: Cohort,
    chances: Floats | None,
    procedure: Procedure,
    measure: Measure[Value],
    folds: int,
    seed: int,
    job: Job,
) -> Value:
    cohort = shuffled(cohort, chances, np.random.default_rng(seed))
    evaluation = Evaluation(cohort, procedure, OuterFolds(folds, 1).deal(cohort.people, seed), seed)
    return measure(cohort, evaluation.run_here(job), seed)


def under_shuffles[Value](
    nested: Nested, procedure: Procedure, measure: Measure[Value], *, folds: int, count: int, runner: Runner
) -> list[Value]:
    """Each shuffle gets one repeat of the outer folds, and is to be compared with the first real repeat."""
    if not count or not nested.can_shuffle:
        return []
    task = partial(_one_shuffle, nested.intake.cohort, nested.likeness, procedure, measure, folds)
    seeds = (derived_seed(runner.seed, Stream.PERMUTATION, number) for number in range(count))
    return runner.run("Permuting", [partial(task, seed) for seed in seeds])
