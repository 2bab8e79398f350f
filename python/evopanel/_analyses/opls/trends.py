"""Each measure by group, and its relation to the nuisances before and after detrending."""

import numpy as np
import pandas as pd

from evopanel._preprocessing.design import Design
from evopanel._stats.tests import summarise
from evopanel._utils.arguments import Flags, Floats


def _line(x: Floats, columns: Floats) -> tuple[Floats, Floats]:
    """Each column's slope on x and correlation with it, over the rows where both are known; else NaN."""
    known = np.isfinite(columns) & np.isfinite(x)[:, None]
    xs, ys = (np.where(known, values, np.nan) for values in (x[:, None], columns))
    (x_mean, x_sd, count), (y_mean, y_sd, _) = summarise(xs), summarise(ys)
    covariances = np.nansum((xs - x_mean) * (ys - y_mean), axis=0) / np.maximum(count - 1, 1)
    varies = (x_sd > 0) & (y_sd > 0)
    slopes, correlations = (
        np.divide(covariances, divisor, out=np.full(len(varies), np.nan), where=varies)
        for divisor in (x_sd**2, x_sd * y_sd)
    )
    return slopes, correlations


def measure_tables(design: Design, transfer: tuple[Floats, Floats]) -> tuple[pd.DataFrame, pd.DataFrame]:
    """For the numeric features and nuisances, in the study's groups and in the transfer rows."""
    cohort = design.cohort
    rows = design.people.one_row_each()
    features = np.vstack([cohort.features.values[rows], transfer[0]])
    nuisances = np.vstack([cohort.nuisances.values[rows], transfer[1]])
    names = np.r_[design.people.take(rows).group_names, ["transfer"] * len(transfer[0])]
    groups: dict[str, Flags] = {str(name): names == name for name in pd.unique(names)}
    numeric = cohort.features.schema.numeric
    index = pd.Index([cohort.features.names[at] for at in numeric], name="feature")
    raw = features[:, numeric]
    means = {
        f"{group}_{part}": getattr(summarise(raw[members]), part)
        for group, members in groups.items()
        for part in ("mean", "sd")
    }
    detrended = np.where(np.isnan(raw), np.nan, design.preparation.select(numeric).apply(raw, nuisances))
    trends = {}
    for at in cohort.nuisances.schema.numeric:
        for group, members in (groups | {"all": np.ones(len(names), bool)}).items():
            (slope, correlation), (left, correlation_left) = (
                _line(nuisances[members, at], values[members]) for values in (raw, detrended)
            )
            columns = {
                "correlation_before": correlation,
                "correlation_after": correlation_left,
                "slope_before": slope,
                "slope_after": left,
            }
            trends[cohort.nuisances.names[at], group] = pd.DataFrame(columns, index)
    return pd.DataFrame(means, index), pd.concat(
        trends, names=["nuisance", "group"]
    ) if trends else pd.DataFrame()
