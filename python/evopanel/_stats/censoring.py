"""Estimates that allow for people who are no longer followed."""

import numpy as np

from evopanel._utils.arguments import Flags, Floats


def chance_still_followed(times: Floats, is_censored: Flags, at: Floats) -> Floats:
    """Kaplan and Meier's chance of not being censored before each time in `at`.

    Where an event and a censoring share a time, the event comes first.
    """
    distinct, place = np.unique(times, return_inverse=True)
    censored = np.bincount(place, is_censored)
    followed_longer = len(times) - np.bincount(place).cumsum()
    staying = 1 - censored / np.maximum(followed_longer + censored, 1)
    return np.asarray(np.r_[1.0, staying.cumprod()][np.searchsorted(distinct, at)])


def cumulative_incidence(times: Floats, has_event: Flags, is_censored: Flags, at: Floats) -> Floats:
    """Aalen and Johansen's risk of the event by each time. Rows that are neither had a competing event."""
    events = np.sort(times[has_event])
    weights = 1 / chance_still_followed(times, is_censored, events)
    return np.asarray(np.r_[0.0, weights.cumsum()][np.searchsorted(events, at, side="right")] / len(times))
