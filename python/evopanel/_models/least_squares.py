"""The parts of Koikkalainen et al.'s classifier: partial-F selection, SMOTE and least squares."""

from functools import lru_cache

import numpy as np
import pandas as pd
import scipy

from evopanel import _core
from evopanel._utils.arguments import Flags, Floats, number
from evopanel._utils.arrays import standardise

P_ENTER, P_REMOVE = 0.05, 0.10


@lru_cache(maxsize=16)
def f_thresholds(rows: int, p_enter: float = P_ENTER, p_remove: float = P_REMOVE) -> tuple[Floats, Floats]:
    """The F statistics of the two p-values, by residual degrees of freedom."""
    if number("p_enter", p_enter, 0, 1) > number("p_remove", p_remove, 0, 1):
        raise ValueError(
            f"p_enter ({p_enter}) must not exceed p_remove ({p_remove}), or selection would cycle."
        )
    degrees = np.maximum(np.arange(rows), 1)
    return np.asarray(scipy.stats.f.isf(p_enter, 1, degrees)), np.asarray(
        scipy.stats.f.isf(p_remove, 1, degrees)
    )


def stepwise_f(
    columns: Floats, response: Floats, p_enter: float = P_ENTER, p_remove: float = P_REMOVE
) -> tuple[list[int], pd.DataFrame]:
    """The chosen ones of some standardised columns, and the steps that led there."""
    found = _core.stepwise_f(
        np.asfortranarray(columns), response, f_thresholds(len(response), p_enter, p_remove)
    )
    steps = pd.DataFrame(found, columns=["column", "entered", "f", "df"]).astype({"f": float, "df": int})
    inside = steps.groupby("column")["entered"].last()
    return inside.index[inside.astype(bool)].tolist(), steps.assign(
        p=scipy.stats.f.sf(steps["f"], 1, steps["df"])
    )


def balanced(columns: Floats, is_case: Flags, seed: int) -> tuple[Floats, Flags]:
    """The rows, followed by as many synthetic ones as make the classes equal."""
    values = _core.smote(np.ravel(columns), is_case, seed).reshape(-1, columns.shape[1])
    return values, np.r_[is_case, np.full(len(values) - len(is_case), is_case.mean() < 0.5)]


def least_squares(columns: Floats, is_case: Flags, smote_seed: int | None) -> Floats:
    """The intercept and slopes of the 0/1 label. With no column it is the share of real cases.

    Unlike the grid's own fit in the core, this takes collinear columns, such as every level of a category.
    """
    if smote_seed is not None and columns.shape[1]:
        columns, is_case = balanced(columns, is_case, smote_seed)
    scaled, means, spreads = standardise(columns)
    slopes = np.linalg.lstsq(scaled, is_case - is_case.mean())[0] / np.where(spreads > 0, spreads, np.inf)
    return np.r_[is_case.mean() - means @ slopes, slopes]


def above_half(columns: Floats, coefficients: Floats) -> Floats:
    """The predicted label less one half. What rounding leaves of exactly one half is zero."""
    margins = coefficients[0] - 0.5 + np.einsum("ij,j->i", columns, coefficients[1:])
    return np.asarray(np.where(np.abs(margins) > 1e-9, margins, 0.0))
