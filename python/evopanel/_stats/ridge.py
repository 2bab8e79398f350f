"""Least squares on many columns, averaged over ridges by how well each predicts people left out."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from evopanel._utils.arguments import Floats, Integers
from evopanel._utils.arrays import partial_out, spans

# Short of 1, so that the only person at a site can still be left out.
_UNPENALISED = 1 - 1e-7
_COLUMNS_AT_ONCE = 1000


def _people_by_visits(subjects: Integers, width: int) -> Iterator[Integers]:
    """Tables of row numbers: a line for each of some people who have the same number of rows."""
    order = np.argsort(subjects, kind="stable")
    visits = np.bincount(subjects)[subjects[order]]
    for count in np.unique(visits).tolist():
        rows = order[visits == count].reshape(-1, count)
        for span in spans(len(rows), count * max(width, count)):
            yield rows[span]


def _left_out_errors(errors: Floats, axes: Floats, gains: Floats) -> Floats:
    """From fitted errors to those of fits without the person. Arrays run over people, and then visits."""
    visits = axes.shape[1]
    if visits == 1:
        leverages = axes[:, 0] ** 2 @ gains
        return np.asarray(errors / (1 - leverages[:, None]))
    left_out = np.empty_like(errors)
    for ridge, own in enumerate(gains.T):
        leverages = (axes * own) @ axes.transpose(0, 2, 1)
        left_out[..., ridge] = np.linalg.solve(np.eye(visits) - leverages, errors[..., ridge, None])[..., 0]
    return left_out


def _cross_products(columns: Floats, scales: Floats) -> Floats:
    """Of the scaled columns or of their rows, whichever are fewer."""
    rows, width = columns.shape
    if rows > width:
        return np.asarray(columns.T @ columns * np.outer(scales, scales))
    products = np.zeros((rows, rows))
    for start in range(0, width, _COLUMNS_AT_ONCE):
        span = slice(start, start + _COLUMNS_AT_ONCE)
        block = columns[:, span] * scales[span]
        products += block @ block.T
    return products


def _likelihood_weights(errors: Floats, people: int) -> Floats:
    """For each column of errors, its normal likelihood as a share of all."""
    squares = np.maximum((errors**2).sum(axis=0), 1e-300)
    likelihoods = (squares.min() / squares) ** (people / 2)
    return np.asarray(likelihoods / likelihoods.sum())


@dataclass(frozen=True)
class Ridge:
    slopes: Floats
    left_out: Floats
    """What the columns add to each row's prediction, when its person takes no part in the fit."""

    @classmethod
    def fit(
        cls, columns: Floats, scales: Floats, labels: Floats, ridges: Floats, free: Floats, subjects: Integers
    ) -> Self:
        """`free` is an orthonormal basis of the unpenalised terms, which `columns` must be free of.

        Each column counts as multiplied by its scale. That is not done here, since it would copy the table.
        One eigendecomposition serves every ridge and every person.
        """
        rows, width = columns.shape
        labels = partial_out(labels, free)
        is_tall = rows > width
        spectrum, directions = np.linalg.eigh(_cross_products(columns, scales))
        if is_tall:
            directions = directions * scales[:, None]
        spectrum = np.maximum(spectrum, 0.0)[:, None]
        moments = directions.T @ (labels @ columns if is_tall else labels)
        # The last ridge is infinite, and gives the errors of the free terms alone.
        gains = (1.0 if is_tall else spectrum) / (spectrum + np.r_[ridges, np.inf])
        all_gains = np.r_[gains, np.full((free.shape[1], gains.shape[1]), _UNPENALISED)]
        errors = np.empty((rows, gains.shape[1]))
        for table in _people_by_visits(subjects, len(all_gains)):
            own = table.ravel()
            axes = columns[own] @ directions if is_tall else directions[own]
            fitted_errors = labels[own, None] - axes @ (gains * moments[:, None])
            errors[own] = _left_out_errors(
                fitted_errors.reshape(*table.shape, -1),
                np.c_[axes, free[own]].reshape(*table.shape, -1),
                all_gains,
            ).reshape(len(own), -1)
        weights = _likelihood_weights(errors[:, :-1], people=len(np.unique(subjects)))
        solved = directions @ (moments * ((1 / (spectrum + ridges)) @ weights))
        return cls(
            solved if is_tall else solved @ columns * scales**2, errors[:, -1] - errors[:, :-1] @ weights
        )
