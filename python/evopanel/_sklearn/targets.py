"""Reads scikit-learn's y."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import check_consistent_length
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from evopanel._data.diagnosis import Diagnosis
from evopanel._data.outcome import EVENT, NO_EVENT, UNMODELLED
from evopanel._data.people import People
from evopanel._data.survival import Survival
from evopanel._utils.arguments import Flags, as_list, listing


def is_follow_up(y: Any) -> bool:
    return bool(getattr(getattr(y, "dtype", None), "names", None))


def read_follow_up(y: Any, frame: pd.DataFrame) -> Survival:
    """scikit-survival's structured array, whose fields are the event and then the time."""
    kinds = [y.dtype[name].kind for name in y.dtype.names] if is_follow_up(y) else []
    if kinds not in (["b", "f"], ["b", "i"], ["b", "u"]):
        raise ValueError(
            "y must be a structured array with two fields: the event as a boolean, and then the time."
        )
    check_consistent_length(frame, y)
    has_event, times = (y[name] for name in y.dtype.names)
    if (faulty := ~(np.isfinite(times) & (times >= 0))).any():
        raise ValueError(f"The time in y is negative, missing or infinite at position {faulty.argmax()}.")
    return Survival.of(has_event, times)


def read_y(y: Any, frame: pd.DataFrame) -> NDArray[Any]:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    if is_follow_up(y):
        raise ValueError("This estimator needs two groups, and y holds follow-up times. Try PanelSurvival.")
    labels: NDArray[Any] = column_or_1d(y, warn=True)
    check_consistent_length(frame, labels)
    if (unknown := pd.isna(labels) | (np.isinf(labels) if labels.dtype.kind == "f" else False)).any():
        raise ValueError(f"y is missing or infinite at position {unknown.argmax()}.")
    check_classification_targets(labels)
    return labels


def reference_rows(y: NDArray[Any], reference: Any) -> Flags:
    """The rows whose label is `reference`, which defaults to 0 only where 0 plainly means healthy."""
    labels = pd.unique(y)
    if reference is None:
        if not set(labels) <= {0, 1}:
            raise ValueError(f"With adjust, reference must name the healthy group, one of {listing(labels)}.")
        reference = 0
    wanted = as_list(reference)
    if not wanted or any(label not in set(labels) for label in wanted):
        raise ValueError(f"reference is {reference!r}, but the labels in y are {listing(labels)}.")
    return np.logical_or.reduce([y == label for label in wanted])


def people_from_labels(
    y: NDArray[Any], reference: Flags | None, subjects: Any
) -> tuple[People, NDArray[Any]]:
    """The people behind a target vector, and its two classes; the second is the case."""
    classes = np.unique(y)
    if len(classes) > 2 and reference is not None and len(np.unique(y[~reference])) >= 2:
        classes = np.unique(y[~reference])
    if len(classes) < 2:
        raise ValueError(f"y holds only one class, {listing(classes)}; two are needed.")
    if len(classes) > 2:
        raise ValueError(
            f"Only binary classification is supported, and y holds {listing(classes)}. "
            "A third label is allowed only as the reference group of adjust."
        )
    strata = np.select([y == classes[0], y == classes[1]], [NO_EVENT, EVENT], UNMODELLED)
    return People.of(Diagnosis.of(strata), subjects, reference), classes
