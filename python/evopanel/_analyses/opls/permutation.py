"""Whether an OPLS model's R2Y and Q2 could come from labels that have nothing to do with the features."""

from functools import partial

import numpy as np
import pandas as pd

from evopanel._analyses.common.nested import Nested
from evopanel._analyses.common.runner import Runner
from evopanel._analyses.common.shuffles import under_shuffles
from evopanel._analyses.opls.variants import Fitted, Layout
from evopanel._data.cohort import Cohort
from evopanel._data.diagnosis import case_rows
from evopanel._models.opls.permutation import PermutationTest
from evopanel._parallel.jobs import Job
from evopanel._validation.evaluator import HeldOut, Learned


def _learn(layout: Layout, kind: str, training: Cohort, seed: int, _: Job) -> Learned:
    return Learned({kind: Fitted(layout, kind, training, seed).predict})


def _figures(fitted: Fitted, held_out: HeldOut, truth: Cohort) -> dict[str, float]:
    labels, true_labels = (case_rows(one.people)[one.people.modelled] for one in (fitted.training, truth))
    correlation = np.corrcoef(labels, true_labels)[0, 1]
    return {"correlation": correlation, "r2y": fitted.r2y, "q2": fitted.q2(held_out)[0]}


def _shuffled_figures(
    layout: Layout, kind: str, truth: Cohort, cohort: Cohort, held_out: HeldOut, seed: int
) -> dict[str, float]:
    return _figures(Fitted(layout, kind, cohort, seed), held_out, truth)


def permutation_test(
    fitted: Fitted, nested: Nested, folds: int, count: int, runner: Runner
) -> PermutationTest | None:
    procedure = partial(_learn, fitted.layout, fitted.kind)
    measure = partial(_shuffled_figures, fitted.layout, fitted.kind, fitted.training)
    null = under_shuffles(nested, procedure, measure, folds=folds, count=count, runner=runner)
    if not null:
        return None
    fits = pd.DataFrame([_figures(fitted, nested.held_out, fitted.training), *null])
    return PermutationTest._of(fits.rename_axis("permutation"))
