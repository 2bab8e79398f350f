"""Whether an OPLS model's R2Y and Q2 could come from labels that have nothing to do with the features."""

from functools import partial

import numpy as np
import pandas as pd

from evopanel._analyses.common.nested import Nested
from evopanel._analyses.common.runner import Runner
from evopanel._analyses.opls.variants import Fitted, Layout
from evopanel._data.cohort import Cohort
from evopanel._models.opls.permutation import PermutationTest
from evopanel._parallel.jobs import Job
from evopanel._utils.arguments import Floats
from evopanel._utils.seeds import derived_seed
from evopanel._validation.evaluator import Evaluation, HeldOut, Learned, OuterFolds
from evopanel._validation.permutation import shuffled


def _learn(layout: Layout, kind: str, training: Cohort, seed: int, _: Job) -> Learned:
    return Learned({kind: Fitted(layout, kind, training, seed).predict})


def _figures(fitted: Fitted, held_out: HeldOut, truth: Cohort) -> dict[str, float]:
    labels, true_labels = (one.people.is_case[one.people.classified] for one in (fitted.training, truth))
    correlation = np.corrcoef(labels, true_labels)[0, 1]
    return {"correlation": correlation, "r2y": fitted.r2y, "q2": fitted.q2(held_out)[0]}


def _shuffle(
    layout: Layout, kind: str, truth: Cohort, chances: Floats | None, folds: int, seed: int, job: Job
) -> dict[str, float]:
    cohort = shuffled(truth, chances, np.random.default_rng(seed))
    evaluation = Evaluation(cohort, partial(_learn, layout, kind), OuterFolds(folds, 1), seed)
    held_out = evaluation.gather([task(job) for task in evaluation.tasks])
    return _figures(Fitted(layout, kind, cohort, seed), held_out, truth)


def permutation_test(
    fitted: Fitted, nested: Nested, folds: int, count: int, runner: Runner
) -> PermutationTest | None:
    """Each shuffle gets one repeat of the outer folds, and is compared with the first real repeat.

    Where the nuisances all but settle the labels, there is nobody to swap with, and no test.
    """
    matching, cohort = nested.matching, fitted.training
    if not count or (matching and not matching.is_possible):
        return None
    task = partial(
        _shuffle, fitted.layout, fitted.kind, cohort, matching.chances if matching else None, folds
    )
    null = runner.run("Permuting", [partial(task, derived_seed(runner.seed, 2, at)) for at in range(count)])
    fits = pd.DataFrame([_figures(fitted, nested.held_out, cohort), *null])
    return PermutationTest._of(fits.rename_axis("permutation"))
