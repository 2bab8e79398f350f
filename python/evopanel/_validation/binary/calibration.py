"""Whether predicted risks are right: the calibration slope and intercept, and the Brier score."""

from dataclasses import asdict

import numpy as np
import pandas as pd
from scipy.special import expit, stdtrit

from evopanel._data.diagnosis import case_rows, row_weights
from evopanel._stats.intervals import Estimate, wilson
from evopanel._stats.logistic import Logistic
from evopanel._utils.arguments import Flags, Floats
from evopanel._validation.evaluator import PANEL, HeldOut
from evopanel._validation.influence import by_person, variance_of

# With fewer cases, or fewer controls, no interval was found to hold.
FEWEST_FOR_INTERVALS = 10
_UNKNOWN = Estimate(np.nan, np.nan, np.nan)


class _Risks:
    """The held-out log odds of some entries."""

    def __init__(self, log_odds: Floats, held_out: HeldOut, among: Flags) -> None:
        self.held_out = held_out.take(among)
        self.refitted = bool(held_out.folds.any())
        self.log_odds = log_odds[among]
        self.is_case = case_rows(held_out)[among]
        self.weights = row_weights(held_out)[among]
        self.people = held_out.headcount(among)
        subjects = held_out.people.subjects[self.held_out.rows]
        self.smaller_group = min(len(np.unique(subjects[own])) for own in (self.is_case, ~self.is_case))

    def _variance(self, shares: Floats) -> float:
        return variance_of(by_person(shares, self.held_out), refitted=self.refitted)

    def _coefficient(self, fit: Logistic, columns: Floats, offsets: Floats) -> Estimate:
        """The last coefficient of a fit. The sandwich is too small in small groups, so it may only widen."""
        value = float(fit.coefficients[-1])
        if not fit.estimated.all():
            return _UNKNOWN
        if fit.separated or self.smaller_group < FEWEST_FOR_INTERVALS:
            return Estimate(value, np.nan, np.nan)
        terms = np.c_[np.ones(len(columns)), columns]
        risks = expit(terms @ fit.coefficients + offsets)
        covariance = np.linalg.pinv((terms.T * (self.weights * risks * (1 - risks))) @ terms)
        sandwich = self._variance((terms @ covariance[-1]) * self.weights * (self.is_case - risks))
        by_model = covariance[-1, -1] * self.weights.sum() / self.people
        reach = float(stdtrit(self.smaller_group - 1, 0.975) * np.sqrt(max(sandwich, by_model)))
        return Estimate(value, value - reach, value + reach)

    def slope(self) -> Estimate:
        if not self.smaller_group:
            return _UNKNOWN
        columns = self.log_odds[:, None]
        return self._coefficient(
            Logistic.finite(columns, self.is_case, self.weights), columns, np.zeros(len(columns))
        )

    def intercept(self) -> Estimate:
        """Calibration in the large: what all log odds would have to gain, with the slope held at 1."""
        if not self.smaller_group:
            return _UNKNOWN
        columns = np.zeros((len(self.log_odds), 0))
        return self._coefficient(
            Logistic.fit(columns, self.is_case, offsets=self.log_odds, weights=self.weights),
            columns,
            self.log_odds,
        )

    def brier(self) -> Estimate:
        errors = (expit(self.log_odds) - self.is_case) ** 2
        value = float(np.average(errors, weights=self.weights))
        if self.smaller_group < FEWEST_FOR_INTERVALS:
            return Estimate(value, np.nan, np.nan)
        # A few confident misses make most of a small score, so one more of them is allowed for.
        variance = (
            self._variance(self.weights * (errors - value) / self.weights.sum()) + 0.25 / self.people**2
        )
        return wilson(value, max(value * (1 - value) / variance, 1.0))


def _for_the_final_model(slope: Estimate, overall: Estimate) -> Estimate:
    """A model's true slope is its best scale over its fitted one, and so varies as a ratio does.

    Without clear signal the fitted scale may be next to nothing, and then no upper bound holds.
    """
    if not overall.low > 0:
        return Estimate(slope.value, np.nan, np.nan)
    if not slope.low > 0:
        return slope
    factor = float(np.exp((slope.value - slope.low) / slope.value))
    return Estimate(slope.value, slope.value / factor, slope.value * factor)


def calibration_measures(log_odds: Floats, held_out: HeldOut, among: Flags | None = None) -> pd.DataFrame:
    """Each measure with its 95% interval, in all entries or `among` some."""
    everyone = _Risks(log_odds, held_out, np.ones(len(log_odds), bool))
    risks = everyone if among is None else _Risks(log_odds, held_out, among)
    slope = risks.slope()
    if risks.refitted:
        slope = _for_the_final_model(slope, slope if among is None else everyone.slope())
    measures = {
        "calibration_slope": slope,
        "calibration_intercept": risks.intercept(),
        "brier": risks.brier(),
    }
    rows = {name: asdict(estimate) for name, estimate in measures.items()}
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("measure")


def calibration_columns(held_out: HeldOut, among: Flags | None = None) -> dict[str, float]:
    """The panel's measures, as one row of a table."""
    row: dict[str, float] = {}
    for measure, value, low, high in calibration_measures(
        held_out.scores[PANEL], held_out, among
    ).itertuples():
        row |= {measure: value, f"{measure}_low": low, f"{measure}_high": high}
    return row
