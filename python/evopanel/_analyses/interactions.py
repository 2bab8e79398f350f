"""Koikkalainen et al.'s four ways in which a feature and a nuisance can be related.

The paper describes the types and tests none. These tests fit, for each pair,
feature = b0 + b1 * class + b2 * nuisance + b3 * class * nuisance, with HC3 standard errors.
"""

import numpy as np
import pandas as pd
from scipy import stats

from evopanel._arguments import Flags, Floats
from evopanel._cohort.cohort import Cohort
from evopanel._cohort.design import standardise
from evopanel._cohort.people import CASE, CONTROL
from evopanel._cohort.preparation import Expansion
from evopanel._cohort.variables import Variables
from evopanel._estimators.significance import group_p_values

_LEVEL = 0.05
_REMEDIES = {
    (False, False, False): "none: adjusting only loses rows",
    (True, False, False): "use the nuisance as a feature, and do not adjust for it",
    (False, True, False): "correct, or stratify if rows are many and the form is unclear",
    (True, True, False): "correct, and judge the result by a matched AUC",
}


class _Lines:
    """Least squares of several complete columns on some terms, in one group of rows."""

    def __init__(self, terms: Floats, columns: Floats) -> None:
        design = np.c_[np.ones(len(terms)), terms]
        solver = np.linalg.pinv(design, rcond=1e-9)
        leverages = np.einsum("ij,ji->i", design, solver)
        self.design, self.solver = design, solver
        self.residuals = columns - design @ (solver @ columns)
        self.slopes = (solver @ columns)[1:].T
        # A row that alone sets a coefficient shows nothing of its error, and stands for the average row.
        alone = (leverages > 1 - 1e-8)[:, None]
        squares = (self.residuals / np.where(alone, 1, 1 - leverages[:, None])) ** 2
        squares = np.where(alone, squares.mean(axis=0), squares)
        self.covariances = np.tensordot(squares.T, solver[1:].T[:, :, None] * solver[1:].T[:, None, :], 1)

    def spread_trend(self) -> tuple[Floats, Floats]:
        """The relative squared residuals, and the terms, each centred."""
        squares = self.residuals**2
        return squares / np.maximum(squares.mean(axis=0), 1e-20) - 1, self.design[:, 1:] - self.design[
            :, 1:
        ].mean(axis=0)


def _wald_p(effects: Floats, covariances: Floats, degrees: int) -> Floats:
    """That all of each column's effects are zero."""
    count = np.maximum(np.linalg.matrix_rank(covariances, tol=1e-18, hermitian=True), 1)
    statistic = np.einsum(
        "ci,cij,cj->c",
        effects,
        np.linalg.pinv(covariances + 1e-18 * np.eye(effects.shape[1]), hermitian=True),
        effects,
    )
    return np.asarray(stats.f.sf(statistic / count, count, degrees))


def _p_values(nuisance: Variables, columns: Floats, groups: list[Flags]) -> Floats:
    """Types 2 and 3 for complete columns. `groups` marks the cases, the controls and the reference rows."""
    values = nuisance.values[:, 0]
    if nuisance.schema.levels:
        # A level that some group lacks has no effect to compare.
        shared = np.logical_and.reduce([np.isin(values, values[rows]) for rows in groups])
        groups = [rows & shared for rows in groups]
    used = np.logical_or.reduce(groups)
    if min(len(np.unique(values[rows])) for rows in groups) < 2:
        return np.ones((2, columns.shape[1]))
    terms = standardise(Expansion.learn(nuisance.take(used)).apply(nuisance.values))[0]
    if min(rows.sum() for rows in groups) < terms.shape[1] + 4:
        return np.ones((2, columns.shape[1]))
    case, control, normal = (_Lines(terms[rows], standardise(columns)[0][rows]) for rows in groups)
    degrees = len(case.design) + len(control.design) - 2 * case.design.shape[1]
    both = case.covariances + control.covariances
    trend = np.maximum(
        _wald_p(case.slopes + control.slopes, both, degrees),
        _wald_p(normal.slopes, normal.covariances, len(normal.design) - normal.design.shape[1]),
    )
    squares, centred = (
        np.vstack(parts) for parts in zip(case.spread_trend(), control.spread_trend(), strict=True)
    )
    explained = ((centred @ np.linalg.lstsq(centred, squares)[0]) ** 2).sum(axis=0)
    spread = stats.chi2.sf(
        len(squares) * explained / np.maximum((squares**2).sum(axis=0), 1e-20), terms.shape[1]
    )
    return np.array(
        [trend, np.minimum(1, 2 * np.minimum(_wald_p(case.slopes - control.slopes, both, degrees), spread))]
    )


def interaction_types(cohort: Cohort) -> pd.DataFrame:
    """A row for each feature and nuisance. Each person counts once, and gaps are skipped."""
    cohort = cohort.take(cohort.people.one_row_each())
    people, expansion = cohort.people, Expansion.learn(cohort.features)
    groups = [people.groups == CASE, people.groups == CONTROL, people.reference]
    columns = expansion.apply(cohort.features.values)
    known = np.repeat(np.isfinite(cohort.features.values), np.diff(expansion.bounds), axis=1)
    patterns = (
        pd.Series(range(columns.shape[1]))
        .groupby([np.packbits(column).tobytes() for column in known.T])
        .indices
    )
    type_1 = np.nan_to_num(group_p_values(cohort.nuisances, groups[0], groups[1], welch=True), nan=1.0)
    tables = []
    for at, name in enumerate(cohort.nuisances.names):
        p = np.empty((2, columns.shape[1]))
        for alike in patterns.values():
            rows = known[:, alike[0]]
            p[:, alike] = _p_values(
                cohort.nuisances.select([at]).take(rows),
                columns[:, alike][rows],
                [group[rows] for group in groups],
            )
        # A category is as related as its most related level, allowing for their number.
        p = np.minimum(1, np.minimum.reduceat(p, expansion.bounds[:-1], axis=1) * np.diff(expansion.bounds))
        adjusted = {
            "type_1": type_1[at],
            "type_2": stats.false_discovery_control(p[0]),
            "type_3": stats.false_discovery_control(p[1]),
        }
        flags = {kind: values < _LEVEL for kind, values in adjusted.items()}
        tables.append(
            pd.DataFrame(
                {
                    "feature": cohort.features.names,
                    "nuisance": name,
                    **flags,
                    **{f"p_{kind}": values for kind, values in adjusted.items()},
                }
            )
        )
    table = pd.concat(tables, ignore_index=True)
    found = table[["type_1", "type_2", "type_3"]]
    table.insert(2, "type_0", ~found.any(axis=1))
    stratify = "stratify: correction alone cannot help"
    return table.assign(
        remedy=[_REMEDIES.get(flags, stratify) for flags in found.itertuples(index=False, name=None)]
    )
