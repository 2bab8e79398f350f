"""Lower bounds on the AIC of a logistic model with one feature more or less, without fitting it.

By duality, any chances between 0 and 1 that solve a model's score equations have an entropy of at most
half its deviance. One linear step from the neighbouring model gives such chances, close to the fitted ones.
"""

import numpy as np
from scipy.special import entr, expit

from evopanel._data.diagnosis import case_rows
from evopanel._preprocessing.design import Design
from evopanel._stats.logistic import Logistic
from evopanel._utils.arguments import Floats
from evopanel._utils.arrays import spans

# Past this condition number, or under its inverse in variance, rounding could spoil a bound.
_ILL_CONDITIONED = 1e8


def _twice_entropy(chances: Floats) -> Floats:
    """Of each column, and minus infinity for one that leaves the range from 0 to 1."""
    return 2 * (entr(chances) + entr(1 - chances)).sum(axis=0)


def aic_floors(design: Design, panel: list[int], fit: Logistic, features: list[int]) -> Floats:
    """For `features` that are all in the fitted `panel`, and would leave it, or all outside it."""
    rows = len(case_rows(design))
    leaving = features[0] in panel
    kept = fit.estimated
    own = np.array(design.columns_of(panel), int)[kept[1:]]
    columns, ends = design.bounds[:-1][features], design.bounds[1:][features]
    terms = np.searchsorted(np.sort(own), ends) - np.searchsorted(np.sort(own), columns)
    # Dropping terms never lowers the deviance. A feature of several columns gets no better bound.
    floors: Floats = fit.aic - 2.0 * terms if leaving else np.full(len(features), -np.inf)
    model, coefficients = np.c_[np.ones(rows), design.standardised[:, own]], fit.coefficients[kept]
    chances = expit(model @ coefficients)[:, None]
    weights = chances * (1 - chances)
    spectrum, axes = np.linalg.eigh(model.T @ (weights * model))
    if spectrum[0] * _ILL_CONDITIONED <= spectrum[-1]:
        return floors
    covariance = axes / spectrum @ axes.T
    bounded = np.flatnonzero((ends - columns == 1) & (terms == leaving))
    for span in spans(len(bounded), rows):
        at = bounded[span]
        if leaving:
            places = 1 + np.nonzero(columns[at, None] == own)[1]
            moves = model @ covariance[:, places] * -(coefficients[places] / covariance[places, places])
            # Any share of this step solves the smaller model's equations, so it can stop at the edge.
            moves /= np.maximum(np.maximum(chances * moves, (chances - 1) * moves).max(axis=0) / 0.999, 1)
        else:
            moves = design.standardised[:, columns[at]]
            moves -= model @ (covariance @ ((weights * model).T @ moves))
            variances = weights[:, 0] @ moves**2
            is_new = variances * _ILL_CONDITIONED > spectrum[-1]
            at, moves = at[is_new], moves[:, is_new]
            moves *= (case_rows(design) - chances[:, 0]) @ moves / variances[is_new]
        floors[at] = _twice_entropy(chances + weights * moves) + 2 * (kept.sum() + (-1 if leaving else 1))
    # An aliased column may take the place of one that leaves.
    return np.minimum(floors, fit.aic) if leaving and not kept.all() else floors
