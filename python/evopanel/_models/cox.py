"""The model of a person's risk of an event by some time."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.special import logit

from evopanel._data.survival import Survival
from evopanel._models.risk import RiskModel
from evopanel._preprocessing.risk_design import RiskDesign
from evopanel._preprocessing.step import sum_text
from evopanel._utils.arguments import Floats, number
from evopanel._utils.arrays import basis_of, partial_out, standardise, weighted_sum
from evopanel._utils.privacy import SMALLEST_GROUP

_MOST_INTERVALS = 60
_JUST_UNDER = 1 - 1e-6
_RANKING_RIDGE = 20.0
# The panel was not chosen for the competing event, and such events may be few.
_COMPETING_RIDGE = 10.0
_COMPETING_NUISANCE_FACTOR = 4.0
# These keep the log odds finite, however extreme a fit.
_MOST_LINEAR, _LEAST_RISK = 200.0, 1e-12


def grid_of(outcome: Survival) -> Floats:
    """Round times, the horizon, and times that many share. Unlike event times, these are nobody's own."""
    last = max(outcome.last_time, outcome.horizon)
    power = int(np.floor(np.log10(last / _MOST_INTERVALS)))
    digit = next(digit for digit in (1, 2, 5, 10) if digit * 10.0**power * _MOST_INTERVALS >= last)
    times = np.array([float(f"{digit * step}e{power}") for step in range(_MOST_INTERVALS + 1)])
    end = [last] if (outcome.times == last).sum() >= SMALLEST_GROUP else []
    times = np.r_[times, outcome.visit_times, outcome.horizon, end]
    return np.asarray(np.unique(times[times <= last]))


@dataclass(frozen=True, kw_only=True)
class CoxModel(RiskModel):
    """A Cox model for the event and one for any competing event, so that who dies first is no future case."""

    kind = "cox"
    ratio_name = "hazard_ratio"

    horizon: float
    times: Floats
    hazards: Floats
    """The cumulative hazard at each of `times`, for a linear predictor of 0. It is straight between them."""
    competing: Floats
    """The other model's intercept, slopes and nuisance slopes; empty without competing events."""
    competing_hazards: Floats

    @classmethod
    def _imitating(
        cls, design: RiskDesign, columns: Floats, teacher: Floats, ridge: float, ridge_factors: Floats
    ) -> Floats:
        """Least squares sets the slopes' proportions, and the teacher's expected events only their size.

        Expected events would let the few people at highest risk decide how everyone is ranked.
        """
        standardised, _, spreads = standardise(partial_out(columns, basis_of(design.given_terms)))
        shrinkage = _RANKING_RIDGE * ridge_factors * len(columns) / design.outcome.has_event.sum()
        solved = np.linalg.solve(standardised.T @ standardised + np.diag(shrinkage), teacher @ standardised)
        proportions = solved / np.where(spreads > 0, spreads, np.inf)
        scores = weighted_sum(columns, proportions)[:, None]
        return np.asarray(proportions * super()._imitating(design, scores, teacher, ridge, np.ones(1)))

    @classmethod
    def _completed(cls, design: RiskDesign, columns: Floats, ridge_factors: Floats, **linear: Any) -> Self:
        outcome = design.outcome
        assert isinstance(outcome, Survival), "only follow-up has this model"
        times = grid_of(outcome)
        # At a visit the hazard jumps, so it is also kept just before.
        times = np.union1d(times, _JUST_UNDER * np.intersect1d(times, outcome.visit_times))
        nuisances = len(linear["nuisance_slopes"])
        terms = np.c_[columns, design.nuisance_terms[:, :nuisances]]
        scores = linear["intercept"] + weighted_sum(terms, np.r_[linear["slopes"], linear["nuisance_slopes"]])
        competing, competing_hazards = np.zeros(0), np.zeros(len(times))
        if outcome.competes.any():
            others = outcome.for_competing_events()
            of_nuisances = _COMPETING_NUISANCE_FACTOR * design.given_ridges[:nuisances]
            competing = others.fit(terms, np.r_[_COMPETING_RIDGE * ridge_factors, of_nuisances]).coefficients
            competing_hazards = others.cumulative_hazard(
                competing[0] + weighted_sum(terms, competing[1:]), times
            )
        return cls(
            horizon=outcome.horizon,
            times=times,
            hazards=outcome.cumulative_hazard(scores, times),
            competing=competing,
            competing_hazards=competing_hazards,
            **linear,
        )

    def at(self, horizon: float) -> Self:
        if number("horizon", horizon, 0) > self.times[-1]:
            raise ValueError(
                f"horizon is {horizon:g}, which is beyond the model's follow-up of {self.times[-1]:g}."
            )
        return replace(self, horizon=float(horizon))

    def _increments(self, hazards: Floats) -> Floats:
        """In each interval of the grid, up to the horizon."""
        ends = np.r_[self.times[self.times < self.horizon], self.horizon]
        return np.asarray(np.diff(np.interp(ends, self.times, hazards), prepend=0.0))

    def terms(self, features: Floats, nuisances: Floats) -> Floats:
        return np.asarray(np.c_[self.preparation.apply(features, nuisances), self.nuisance_terms(nuisances)])

    def log_odds(self, features: Floats, nuisances: Floats) -> Floats:
        terms = self.terms(features, nuisances)

        def relative_risk(coefficients: Floats) -> Floats:
            linear = coefficients[0] + weighted_sum(terms, coefficients[1:])
            return np.asarray(np.exp(np.clip(linear, -_MOST_LINEAR, _MOST_LINEAR)))

        of_event = relative_risk(np.r_[self.intercept, self.slopes, self.nuisance_slopes])
        if not len(self.competing):
            risks = -np.expm1(-of_event * self._increments(self.hazards).sum())
        else:
            of_other = relative_risk(self.competing)
            risks, free = np.zeros(len(terms)), np.ones(len(terms))
            for own, other in zip(
                self._increments(self.hazards), self._increments(self.competing_hazards), strict=True
            ):
                if own or other:
                    either = of_event * own + of_other * other
                    leaving = free * -np.expm1(-either)
                    risks += leaving * of_event * own / either
                    free -= leaving
        return np.asarray(logit(np.clip(risks, _LEAST_RISK, 1 - _LEAST_RISK)))

    def _output_formulas(self, terms: list[str]) -> dict[str, str]:
        if not len(self.competing):
            return {self.output_name: f"1 - exp(-{self._increments(self.hazards).sum():.8g} * exp(t))"}
        lists = {
            name: "[" + ", ".join(f"{value:.8g}" for value in self._increments(hazards)) + "]"
            for name, hazards in {"a": self.hazards, "b": self.competing_hazards}.items()
        }
        return {
            "u": sum_text(self.competing[0], self.competing[1:], terms),
            **lists,
            "h": "a * exp(t) + b * exp(u)",
            self.output_name: "sum(exp(h - cumsum(h)) * (1 - exp(-h)) * a * exp(t) / h, where h > 0)",
        }

    def saved(self) -> dict[str, Any]:
        own = ("horizon", "times", "hazards", "competing", "competing_hazards")
        return super().saved() | {name: getattr(self, name) for name in own}
