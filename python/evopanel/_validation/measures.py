"""What predicted probabilities are worth: the ROC curve, calibration, and the rates at a cut-off."""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.metrics import roc_curve

from evopanel._arguments import Flags, Floats
from evopanel._estimators.logistic import Logistic


def roc_table(scores: Floats, is_case: Flags) -> pd.DataFrame:
    false_alarms, sensitivity, thresholds = roc_curve(is_case, scores)
    kept = np.unique(np.linspace(0, len(thresholds) - 1, 1000).round().astype(int))
    columns = {"threshold": thresholds, "sensitivity": sensitivity, "specificity": 1 - false_alarms}
    return pd.DataFrame(columns).iloc[kept].reset_index(drop=True).rename_axis("point")


def calibration_table(log_odds: Floats, is_case: Flags, repeats: int = 1) -> pd.DataFrame:
    """Predicted against observed risk, in up to ten bands of about 20 rows or more."""
    frame = pd.DataFrame({"predicted": expit(log_odds), "observed": is_case})
    edges = np.quantile(
        log_odds, np.linspace(0, 1, np.clip(len(log_odds) // (20 * repeats), 2, 10) + 1)[1:-1]
    )
    bands = frame.groupby(np.searchsorted(edges, log_odds))
    table = bands.mean().assign(rows=bands.size() / repeats)
    return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="band"))


def rates(called: Flags, is_case: Flags) -> dict[str, float]:
    """The shares of right calls. One whose denominator is empty is NaN."""
    among = {"sensitivity": is_case, "specificity": ~is_case, "ppv": called, "npv": ~called}
    return {
        name: float((called == is_case)[rows].mean()) if rows.any() else np.nan
        for name, rows in among.items()
    }


def performance(log_odds: Floats, called: Flags, is_case: Flags) -> pd.Series:
    """The rates, the Brier score beside that of the prevalence alone, and the calibration."""
    probabilities, prevalence = expit(log_odds), is_case.mean()
    line = Logistic.finite(log_odds[:, None], is_case)
    measures = {
        "prevalence": prevalence,
        "mean_probability": probabilities.mean(),
        "brier": ((probabilities - is_case) ** 2).mean(),
        "brier_of_prevalence": prevalence * (1 - prevalence),
        "calibration_slope": line.coefficients[1],
    }
    return pd.Series(rates(called, is_case) | measures, name="value").rename_axis("measure")
