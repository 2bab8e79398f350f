"""The outcome of follow-up: whether each person had the event, and when."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from evopanel import _core
from evopanel._data.diagnosis import Diagnosis
from evopanel._data.outcome import EVENT, NO_EVENT, UNMODELLED, Outcome
from evopanel._stats.censoring import chance_still_followed
from evopanel._stats.fit import Fit
from evopanel._utils.arguments import Flags, Floats, number
from evopanel._utils.privacy import SMALLEST_GROUP

# With fewer still followed, a handful of people would stand for everyone who was censored.
FEWEST_FOLLOWED = 10
_FEWEST_EVENTS_BY_HORIZON = 5
_SHARE_OF_A_VISIT = 0.02
_ROUND_DIGITS = (1, 1.5, 2, 2.5, 3, 4, 5, 6, 8)


def _round_times(low: float, high: float) -> list[float]:
    powers = range(int(np.floor(np.log10(low))), int(np.floor(np.log10(high))) + 1)
    times = (float(f"{digits}e{power}") for power in powers for digits in _ROUND_DIGITS)
    return [time for time in times if time <= high]


@dataclass(frozen=True)
class Survival(Outcome):
    """Its model is Cox's, with competing events censored, and its concordance is the C-index."""

    needed_strata = (EVENT,)
    score_name = "C-index of a Cox regression"

    times: Floats
    competes: Flags
    """The rows that ended with another event, such as death, after which this one cannot happen."""
    horizon: float = np.nan
    """The time by which risks are meant."""
    event_weights: Floats | None = None
    """How much each event's pairs count. Without these the C-index is Harrell's."""

    @classmethod
    def of(cls, strata: NDArray[np.generic], times: Floats, competes: Flags | None = None) -> Self:
        competes = np.zeros(len(times), bool) if competes is None else competes
        return cls(np.ascontiguousarray(strata, np.int8), np.ascontiguousarray(times, float), competes)

    @property
    def is_censored(self) -> Flags:
        return np.asarray((self.strata == NO_EVENT) & ~self.competes)

    @property
    def groups(self) -> dict[str, Flags]:
        return {"control": self.is_censored, "competing": self.competes, "case": self.has_event}

    @property
    def last_time(self) -> float:
        """The latest time at which enough people are still followed."""
        times = np.sort(self.times[self.modelled])
        return float(times[-min(FEWEST_FOLLOWED, 1 + len(times) // 2)])

    @property
    def visit_times(self) -> Floats:
        """The times at which many events were found at once, as at yearly visits."""
        times, counts = np.unique(self.times[self.has_event], return_counts=True)
        return times[(times > 0) & (counts >= max(SMALLEST_GROUP, _SHARE_OF_A_VISIT * counts.sum()))]

    def _events_by(self, time: float) -> int:
        return int((self.has_event & (self.times <= time)).sum())

    def _usual_horizon(self) -> float:
        """The round time just under the median follow-up, or the first later one that has enough events.

        Where most events were found at a few visits, it is one of those, since no risk is known in between.
        """
        times = self.times[self.modelled]
        if not self.has_event.any():
            raise ValueError("Nobody had the event.")
        if not (times > 0).any():
            raise ValueError("Every follow-up time is 0.")
        median = float(np.median(times[times > 0]))
        last = max(median, self.last_time)
        choices = self.visit_times[self.visit_times <= last].tolist()
        if np.isin(self.times[self.has_event], choices).mean() <= 0.5:
            choices = _round_times(median, last)
        choices = choices[max(sum(time <= median for time in choices) - 1, 0) :]
        enough = (time for time in choices if self._events_by(time) >= _FEWEST_EVENTS_BY_HORIZON)
        if horizon := next(enough, None):
            return float(horizon)
        raise ValueError(
            f"Under {_FEWEST_EVENTS_BY_HORIZON} events had happened by any round time at which "
            f"{FEWEST_FOLLOWED} people were still followed. Give a horizon of at most {last:g}."
        )

    def with_horizon(self, horizon: float | None) -> Self:
        if horizon is None:
            return replace(self, horizon=self._usual_horizon())
        horizon = number("horizon", horizon, 0)
        if horizon > self.last_time:
            raise ValueError(
                f"horizon is {horizon:g}, which is beyond the data: under {FEWEST_FOLLOWED} people were "
                f"followed for longer than {self.last_time:g}. Give an earlier one, in the units of the "
                "times."
            )
        if (events := self._events_by(horizon)) < _FEWEST_EVENTS_BY_HORIZON:
            raise ValueError(
                f"horizon is {horizon:g}, and only {events} events had happened by then. Give a later one, "
                "in the units of the times."
            )
        return replace(self, horizon=horizon)

    def _still_followed(self, at: Floats, is_censored: Flags) -> Floats:
        return chance_still_followed(self.times[self.modelled], is_censored[self.modelled], at)

    def as_two_groups(self) -> Diagnosis:
        """At the horizon. A competing event makes a control, and those censored earlier are unknown.

        Each known row stands for as many as the inverse of its chance of still being followed.
        """
        is_known = self.modelled & ~(self.is_censored & (self.times < self.horizon))
        is_case = self.has_event & (self.times <= self.horizon)
        followed = self._still_followed(np.fmin(self.times, self.horizon), self.is_censored)
        weights = np.divide(1, followed, out=np.zeros(len(self)), where=is_known)
        return Diagnosis(np.where(is_known, is_case, UNMODELLED).astype(np.int8), weights)

    def among(self, rows: Flags) -> Self:
        """The others become unmodelled. So does everyone, if nobody was followed to the horizon."""
        is_followed = (self.times[rows] >= self.horizon).any() or not self.is_censored[rows].any()
        return replace(self, strata=np.where(rows & is_followed, self.strata, UNMODELLED).astype(np.int8))

    def for_uno(self) -> Self:
        """Uno's weights, under which the C-index of events up to the horizon does not depend on censoring."""
        followed = self._still_followed(np.fmin(self.times, self.horizon), ~self.has_event)
        counts = self.has_event & (self.times <= self.horizon)
        return replace(self, event_weights=np.divide(1, followed**2, out=np.zeros(len(self)), where=counts))

    def for_competing_events(self) -> Self:
        return replace(self, strata=self.competes.astype(np.int8), competes=self.has_event)

    def cumulative_hazard(self, linear: Floats, at: Floats) -> Floats:
        """Efron's estimate, for a linear predictor of 0."""
        _, increments = _core.cox_hazards(self, linear)
        order = np.argsort(self.times)
        totals = np.r_[0.0, increments[order].cumsum()] * np.exp(-linear.max())
        return np.asarray(totals[np.searchsorted(self.times[order], at, side="right")])

    @property
    def response(self) -> Floats:
        """Gehan's scores: the share of people known to outlast a row, less the share known to precede it.

        They count the pairs of the C-index. Martingale residuals, which are skewed, predicted worse.
        """
        events, others = np.sort(self.times[self.has_event]), np.sort(self.times[~self.has_event])
        up_to = np.searchsorted(events, self.times, side="right")
        preceding = np.where(self.has_event, np.searchsorted(events, self.times), up_to)
        outlasting = self.has_event * (len(self) - up_to - np.searchsorted(others, self.times))
        return np.asarray((outlasting - preceding) / len(self))

    def residuals(self, linear: Floats) -> tuple[Floats, Floats]:
        expected, _ = _core.cox_hazards(self, linear)
        return self.has_event - expected, expected

    def fit(self, columns: Floats, ridge: float | Floats = 0.0, offsets: Floats | None = None) -> Fit:
        """The intercept only centres the columns."""
        offsets = np.zeros(len(self)) if offsets is None else offsets
        ridges = np.full(columns.shape[1], ridge, float).tolist()
        return Fit(*_core.fit_cox(np.asfortranarray(columns), self, offsets, ridges))

    def imitate(self, columns: Floats, teacher: Floats, ridge: float | Floats) -> Fit:
        """A Poisson regression of the events that the teacher expects, on the teacher's baseline hazard."""
        teacher = teacher - teacher.mean()
        _, expected = self.residuals(teacher)
        ridges = np.full(columns.shape[1], ridge, float).tolist()
        return Fit(
            *_core.fit_poisson(np.asfortranarray(columns), expected, expected / np.exp(teacher), ridges)
        )

    def lasso_choice(self, columns: Floats, fixed: list[int], offered: list[int], count: int) -> list[int]:
        return _core.lasso_choice(columns, self.has_event, self.times, fixed, offered, count)

    def placements(self, scores: Floats, weights: Floats, sets: NDArray[np.uint32]) -> Floats:
        event_weights = np.ones(len(self)) if self.event_weights is None else self.event_weights
        return _core.timed_placements(scores, self, event_weights, weights, sets)
