"""Simpler ways to predict from the same training rows, against which a panel is judged."""

import numpy as np

from evopanel import _core
from evopanel._data.splits import Dealing
from evopanel._models.panel import PanelModel, Predictor
from evopanel._parallel.jobs import Job
from evopanel._preprocessing.design import Design
from evopanel._search.consensus import single_strengths
from evopanel._search.fitness import score_positions
from evopanel._stats.logistic import Logistic
from evopanel._utils.arguments import Floats
from evopanel._utils.arrays import spans

_SINGLES = 40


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
    """Of the features most correlated with the label, that with the highest cross-validated AUC alone."""
    features = np.array(sorted([*design.always, *design.candidates]))
    strengths = single_strengths(design, design.people.classified[None])[0, features]
    panels = [
        [at] for at in np.sort(features[np.argsort(-strengths.round(10), kind="stable")[:_SINGLES]]).tolist()
    ]
    dealing = Dealing(5, 3 if len(design.is_case) < 5000 else 1)
    return refitted(design, panels[score_positions(design, panels, seed, job, dealing).argmax()])


def lasso(design: Design, size: int) -> Predictor:
    """The first `size` features on the logistic lasso's path, refitted without the penalty."""
    owners = np.repeat(np.arange(len(design.bounds) - 1), np.diff(design.bounds))
    fixed, offered = (
        np.flatnonzero(np.isin(owners, own)).tolist() for own in (design.always, design.candidates)
    )
    chosen: list[int] = []
    # Indicators of one feature count once, so the path may have to go further.
    for count in range(size, len(offered) + 1):
        entered = _core.lasso_choice(design.standardised, design.is_case, fixed, offered, count)
        chosen = list(dict.fromkeys(owners[entered].tolist()))
        if len(chosen) >= size or len(entered) < count:
            break
    return refitted(design, [*design.always, *chosen[:size]] or design.candidates[:1])


def ridge_slopes(columns: Floats, labels: Floats, ridges: Floats) -> Floats:
    """For centred columns, under the ridge with the least leave-one-out error.

    This is scikit-learn's RidgeCV without its copies of the table, and several times as fast.
    """
    (rows, width), labels = columns.shape, labels - labels.mean()
    is_tall = rows > width
    spectrum, axes = np.linalg.eigh(columns.T @ columns if is_tall else columns @ columns.T)
    spectrum = np.maximum(spectrum, 0.0)[:, None]
    pulls = axes.T @ (labels @ columns if is_tall else labels)
    gains, errors = (1.0 if is_tall else spectrum) / (spectrum + ridges), np.zeros(len(ridges))
    for span in spans(rows, len(axes)):
        scores = columns[span] @ axes if is_tall else axes[span]
        misses = labels[span, None] - scores @ (gains * pulls[:, None])
        errors += ((misses / (1 - 1 / rows - scores**2 @ gains)) ** 2).sum(axis=0)
    solved: Floats = axes @ (pulls / (spectrum[:, 0] + ridges[errors.argmin()]))
    return solved if is_tall else solved @ columns


def ridge(design: Design) -> Predictor:
    """Least squares on all features, with the ridge that leave-one-out prefers."""
    columns, labels, people = design.standardised, design.is_case.astype(float), design.people
    if people.has_repeats:
        # Leaving out one visit of several would choose too weak a ridge, so visits are averaged.
        _, first, visit_of = np.unique(2 * people.subjects[people.classified] + labels, True, True)
        columns = np.array([np.bincount(visit_of, column) for column in columns.T], np.float64).T
        columns /= np.bincount(visit_of)[:, None]
        columns, labels = columns - columns.mean(axis=0), labels[first]
    slopes = ridge_slopes(columns, labels, columns.shape[1] * np.logspace(-2, 2, 9))
    slopes, preparation = slopes / np.where(design.spreads > 0, design.spreads, np.inf), design.preparation
    return lambda features, nuisances: np.concatenate(
        [
            np.einsum("ij,j->i", preparation.apply(features[rows], nuisances[rows]), slopes)
            for rows in spans(*features.shape)
        ]
    )
