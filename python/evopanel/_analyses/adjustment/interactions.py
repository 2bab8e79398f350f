"""Koikkalainen et al.'s four ways in which a feature and a nuisance can be related.

The paper describes the types and tests none. These tests fit, for each pair,
feature = b0 + b1 * class + b2 * nuisance + b3 * class * nuisance, with HC3 standard errors.
"""

import numpy as np
import pandas as pd
import scipy

from evopanel._data.cohort import Cohort
from evopanel._data.outcome import EVENT, NO_EVENT
from evopanel._data.variables import Variables
from evopanel._preprocessing.encoding import FilledEncoding
from evopanel._stats.tests import group_p_values
from evopanel._utils.arguments import Flags, Floats
from evopanel._utils.arrays import standardise

# Each pair is asked three questions, which share the 5% chance of a false flag.
_LEVEL = 0.05 / 3
_FEWEST_IN_A_LEVEL = 8
_REMEDIES = {
    (False, False, False): "none, as no relation was detected",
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
        squares = (self.residuals / np.maximum(1 - leverages, 1e-8)[:, None]) ** 2
        outer = solver[1:].T[:, :, None] * solver[1:].T[:, None, :]
        # HC3 allows unequal spread, but is too small when a slope rests on a few rows that happen to agree.
        # A finding must therefore hold with the ordinary errors too.
        ordinary = np.broadcast_to(squares.mean(axis=0), squares.shape)
        self.covariances = np.tensordot(np.array([squares.T, ordinary.T]), outer, 1)

    def spread_trend(self) -> tuple[Floats, Floats]:
        """The relative squared residuals, and the terms, each centred."""
        squares = self.residuals**2
        return squares / np.maximum(squares.mean(axis=0), 1e-20) - 1, self.design[:, 1:] - self.design[
            :, 1:
        ].mean(axis=0)


def _wald_p(effects: Floats, covariances: Floats, degrees: int) -> Floats:
    """That all of each column's effects are zero: the larger p of the two kinds of error."""
    count = effects.shape[1]
    inverses = np.linalg.pinv(covariances + 1e-18 * np.eye(count), hermitian=True)
    statistic = np.einsum("ci,kcij,cj->kc", effects, inverses, effects).min(axis=0)
    return np.asarray(scipy.stats.f.sf(statistic / count, count, degrees))


def _p_values(nuisance: Variables, columns: Floats, groups: list[Flags]) -> Floats:
    """Types 2 and 3 for complete columns, or NaN. `groups` marks the case, control and reference rows."""
    values = nuisance.values[:, 0]
    discrete = bool(nuisance.schema.levels) or len(np.unique(values)) <= 2
    if discrete:
        # A level needs some people in every group before it has an effect to compare.
        counts = [pd.Series(values).map(pd.Series(values[rows]).value_counts()) for rows in groups]
        groups = [rows & np.all([count >= _FEWEST_IN_A_LEVEL for count in counts], axis=0) for rows in groups]
    distinct = min(len(np.unique(values[rows])) for rows in groups)
    if distinct < 2 or min(rows.sum() for rows in groups) < _FEWEST_IN_A_LEVEL:
        return np.full((2, columns.shape[1]), np.nan)
    terms = standardise(
        FilledEncoding.learn(nuisance.take(np.logical_or.reduce(groups))).apply(nuisance.values)
    )[0]
    if not discrete and distinct >= 10:
        # A straight line would miss a U-shape.
        terms = np.c_[terms, terms**2]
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
    spread = scipy.stats.chi2.sf(
        len(squares) * explained / np.maximum((squares**2).sum(axis=0), 1e-20), terms.shape[1]
    )
    return np.array(
        [trend, np.minimum(1, 2 * np.minimum(_wald_p(case.slopes - control.slopes, both, degrees), spread))]
    )


def interaction_types(cohort: Cohort) -> pd.DataFrame:
    """A row for each feature and nuisance. Each person counts once, and gaps are skipped."""
    cohort = cohort.take(cohort.people.one_row_each())
    people = cohort.people
    expansion = FilledEncoding.learn(cohort.features)
    groups = [people.strata == EVENT, people.strata == NO_EVENT, people.reference]
    columns = expansion.apply(cohort.features.values)
    known = np.repeat(np.isfinite(cohort.features.values), np.diff(expansion.bounds), axis=1)
    patterns = (
        pd.Series(range(columns.shape[1]))
        .groupby([np.packbits(column).tobytes() for column in known.T])
        .indices
    )
    type_1 = np.nan_to_num(
        group_p_values(
            cohort.nuisances.values, cohort.nuisances.schema.is_categorical, groups[0], groups[1], welch=True
        ),
        nan=1.0,
    )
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
        tested = np.logical_and.reduceat(np.isfinite(p[0]), expansion.bounds[:-1])
        # A category is as related as its most related level, allowing for their number.
        p = np.minimum(
            1,
            np.minimum.reduceat(np.nan_to_num(p, nan=1.0), expansion.bounds[:-1], axis=1)
            * np.diff(expansion.bounds),
        )
        adjusted = {
            "type_1": type_1[at],
            "type_2": scipy.stats.false_discovery_control(p[0]),
            "type_3": scipy.stats.false_discovery_control(p[1]),
        }
        flags = {kind: values < _LEVEL for kind, values in adjusted.items()}
        tables.append(
            pd.DataFrame(
                {
                    "feature": cohort.features.names,
                    "nuisance": name,
                    "tested": tested,
                    **flags,
                    **{f"p_{kind}": values for kind, values in adjusted.items()},
                }
            )
        )
    table = pd.concat(tables, ignore_index=True)
    found = table[["type_1", "type_2", "type_3"]]
    table.insert(2, "type_0", ~found.any(axis=1) & table["tested"])
    stratify = "stratify: correction alone cannot help"
    remedies = [_REMEDIES.get(flags, stratify) for flags in found.itertuples(index=False, name=None)]
    return table.assign(remedy=np.where(table["tested"], remedies, "unknown: too few people to test"))
