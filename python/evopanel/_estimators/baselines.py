"""Simpler ways to predict from the same training rows, against which a panel is judged."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from sklearn.linear_model import RidgeCV

from evopanel import _core
from evopanel._arguments import Floats
from evopanel._cohort.design import Design
from evopanel._estimators.folds import Dealing
from evopanel._estimators.jobs import Job
from evopanel._estimators.logistic import Logistic
from evopanel._estimators.model import PanelModel
from evopanel._estimators.scoring import score_positions

Predictor: TypeAlias = Callable[[Floats, Floats], NDArray[Any]]
"""Scores rows from all their features and their nuisances. Higher means case."""


def panel_predictor(model: PanelModel, panel: list[int]) -> Predictor:
    return lambda features, nuisances: model.linear(features[:, panel], nuisances)


def refitted(design: Design, panel: list[int]) -> Predictor:
    return panel_predictor(PanelModel.fit(design, panel), panel)


def nuisances_alone(design: Design) -> Predictor:
    # A light ridge, since a small site may have only cases or only controls.
    slopes = Logistic.fit(design.nuisances[design.people.classified], design.is_case, 1.0).coefficients[1:]
    expansion = design.preparation.nuisances
    return lambda _, nuisances: np.einsum("ij,j->i", expansion.apply(nuisances), slopes)


def best_single_feature(design: Design, seed: int, job: Job) -> Predictor:
    """The feature with the highest cross-validated AUC of its own, fitted alone."""
    panels = [[at] for at in sorted([*design.always, *design.candidates])]
    return refitted(design, panels[score_positions(design, panels, seed, job, Dealing(5, 3)).argmax()])


def lasso(design: Design, size: int) -> Predictor:
    """The first `size` features on the logistic lasso's path, refitted without the penalty."""
    features = [*design.always, *design.candidates]
    owners = np.repeat(features, np.diff(design.bounds)[features])
    columns = np.asfortranarray(design.standardised[:, design.columns_of(features)])
    chosen: list[int] = []
    # Indicators of one feature count once, so the path may have to go further.
    for count in range(size, columns.shape[1] + 1):
        entered = _core.lasso_choice(columns, design.is_case, ~np.isin(owners, design.always), count)
        chosen = list(dict.fromkeys(owners[entered].tolist()))
        if len(chosen) >= size or len(entered) < count:
            break
    return refitted(design, [*design.always, *chosen[:size]] or design.candidates[:1])


def ridge(design: Design) -> Predictor:
    """Least squares on all features, with the ridge that leave-one-out prefers."""
    columns, _, spreads = design.scaling
    labels, people = design.is_case.astype(float), design.people
    if people.has_repeats:
        # Leaving out one visit of several would choose too weak a ridge, so visits are averaged.
        _, first, visit_of = np.unique(2 * people.subjects[people.classified] + labels, True, True)
        sums = np.zeros((len(first), columns.shape[1]))
        np.add.at(sums, visit_of, columns)
        columns, labels = sums / np.bincount(visit_of)[:, None], labels[first]
    fitted = RidgeCV(alphas=columns.shape[1] * np.logspace(-2, 2, 9)).fit(columns, labels)
    slopes, preparation = fitted.coef_ / np.where(spreads > 0, spreads, np.inf), design.preparation
    return lambda features, nuisances: np.einsum("ij,j->i", preparation.apply(features, nuisances), slopes)
