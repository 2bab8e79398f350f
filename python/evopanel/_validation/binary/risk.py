"""What predictions are worth: the ROC curve, calibration, net benefit, and the rates at a cut-off."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from evopanel._data.diagnosis import case_rows, row_weights
from evopanel._stats.intervals import Estimate, wilson
from evopanel._utils.arguments import Flags, Floats
from evopanel._validation.binary.calibration import calibration_measures
from evopanel._validation.evaluator import HeldOut


def roc_table(scores: Floats, is_case: Flags, weights: Floats | None = None) -> pd.DataFrame:
    """As scikit-learn's `roc_curve`, whose import would take longer than a small study."""
    weights = np.ones(len(scores)) if weights is None else weights
    levels, level_of = np.unique(-scores, return_inverse=True)
    thresholds = np.r_[np.inf, -levels]
    sensitivity, false_alarms = (
        np.r_[0.0, np.bincount(level_of, weights * rows).cumsum()] for rows in (is_case, ~is_case)
    )
    with np.errstate(invalid="ignore"):
        sensitivity, false_alarms = sensitivity / sensitivity[-1], false_alarms / false_alarms[-1]
    kept = np.unique(np.linspace(0, len(thresholds) - 1, 1000).round().astype(int))
    columns = {"threshold": thresholds, "sensitivity": sensitivity, "specificity": 1 - false_alarms}
    return pd.DataFrame(columns).iloc[kept].reset_index(drop=True).rename_axis("point")


def _share(hits: Flags, among: Flags, held_out: HeldOut) -> dict[str, float]:
    """The share of some entries that are hits, with Wilson's interval for the people behind them."""
    if not among.any():
        return {"value": np.nan, "low": np.nan, "high": np.nan, "people": 0.0}
    people = held_out.headcount(among)
    share = float(np.average(hits[among], weights=row_weights(held_out)[among]))
    return vars(wilson(share, people)) | {"people": people}


def calibration_table(log_odds: Floats, held_out: HeldOut) -> pd.DataFrame:
    """Predicted against observed risk, in up to ten bands of about 20 rows or more."""
    repeats = held_out.repeats.max() + 1
    edges = np.quantile(
        log_odds, np.linspace(0, 1, np.clip(len(log_odds) // (20 * repeats), 2, 10) + 1)[1:-1]
    )
    bands = np.searchsorted(edges, log_odds)
    rows = []
    for band in np.unique(bands):
        among = bands == band
        observed, low, high, _ = _share(case_rows(held_out), among, held_out).values()
        predicted = np.average(expit(log_odds[among]), weights=row_weights(held_out)[among])
        rows.append((predicted, observed, low, high, among.sum() / repeats))
    index = pd.RangeIndex(1, len(rows) + 1, name="band")
    return pd.DataFrame(rows, index, ["predicted", "observed", "low", "high", "rows"])


def decision_table(log_odds: Floats, is_case: Flags, weights: Floats) -> pd.DataFrame:
    """Vickers and Elkin's net benefit: true positives less false ones, weighted by the threshold's odds."""
    thresholds = np.arange(1, 100) / 100
    risks = expit(log_odds)
    odds = thresholds / (1 - thresholds)
    passed = np.searchsorted(thresholds, risks, side="right")
    # Entry k is the share of all people who are in the group and reach at least k thresholds.
    true, false = (
        np.bincount(passed, weights * rows, len(thresholds) + 1)[::-1].cumsum()[::-1] / weights.sum()
        for rows in (is_case, ~is_case)
    )
    columns = {"net_benefit": true[1:] - odds * false[1:], "treat_all": true[0] - odds * false[0]}
    return pd.DataFrame(columns, pd.Index(thresholds, name="threshold"))


def _denominators(called: Flags, is_case: Flags) -> dict[str, Flags]:
    return {"sensitivity": is_case, "specificity": ~is_case, "ppv": called, "npv": ~called}


def rates(called: Flags, is_case: Flags, weights: Floats | None = None) -> dict[str, float]:
    """The shares of right calls. One whose denominator is empty is NaN."""
    weights = np.ones(len(called)) if weights is None else weights
    return {
        name: float(np.average((called == is_case)[rows], weights=weights[rows])) if rows.any() else np.nan
        for name, rows in _denominators(called, is_case).items()
    }


def rate_table(called: Flags, held_out: HeldOut) -> pd.DataFrame:
    """The rates with their 95% intervals, for a fixed model."""
    right = called == case_rows(held_out)
    among = _denominators(called, case_rows(held_out))
    table = {name: _share(right, rows, held_out) for name, rows in among.items()}
    return pd.DataFrame.from_dict(table, orient="index").rename_axis("measure")


def refitted_share(value: float, people: float, by_cutoff: Floats) -> Estimate:
    """A share of held-out calls, with an interval for the final model.

    The binomial variance is doubled for the refitting, as at most for the AUC. To it is added the variance
    of the share under each fold's cut-offs, since the final model's are one more such draw.
    """
    binomial = max(value * (1 - value), 1 / people) / people
    return wilson(value, people / (2 + by_cutoff.var(ddof=1) / binomial))


def allowing_for_cutoffs(
    table: pd.DataFrame, log_odds: Floats, cutoffs: Floats, is_case: Flags
) -> pd.DataFrame:
    """Widens sensitivity and specificity, which the choice of a cut-off trades against each other."""
    table = table.copy()
    for name, rows in {"sensitivity": is_case, "specificity": ~is_case}.items():
        by_cutoff = np.searchsorted(np.sort(log_odds[rows]), cutoffs) / rows.sum()
        wider = refitted_share(table["value"][name], table["people"][name], by_cutoff)
        table.loc[name, ["low", "high"]] = [wider.low, wider.high]
    return table


def performance(
    log_odds: Floats, called: Flags, is_case: Flags, weights: Floats, calibration: pd.DataFrame
) -> pd.Series:
    """The rates, the Brier score beside that of the prevalence alone, and the calibration."""
    prevalence = np.average(is_case, weights=weights)
    measures = {
        "prevalence": prevalence,
        "mean_probability": np.average(expit(log_odds), weights=weights),
        "brier": calibration["value"]["brier"],
        "brier_of_prevalence": prevalence * (1 - prevalence),
        "calibration_slope": calibration["value"]["calibration_slope"],
        "calibration_intercept": calibration["value"]["calibration_intercept"],
    }
    return pd.Series(rates(called, is_case, weights) | measures, name="value").rename_axis("measure")


def risk_tables(log_odds: Floats, called: Flags, held_out: HeldOut) -> dict[str, Any]:
    """Everything that is measured of predicted probabilities, under the names that results give it."""
    is_case, weights = case_rows(held_out), row_weights(held_out)
    measures = calibration_measures(log_odds, held_out)
    return {
        "performance": performance(log_odds, called, is_case, weights, measures),
        "rates": rate_table(called, held_out),
        "calibration": calibration_table(log_odds, held_out),
        "calibration_measures": measures,
        "roc": roc_table(expit(log_odds), is_case, weights),
        "decision_curve": decision_table(log_odds, is_case, weights),
    }
