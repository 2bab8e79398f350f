"""Stepwise selection by AIC, as R's MASS::stepAIC does it, but carried on past the best model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from evopanel._data.diagnosis import case_rows
from evopanel._models.stepwise_bounds import aic_floors
from evopanel._preprocessing.design import Design
from evopanel._stats.logistic import Logistic
from evopanel._utils.arguments import Floats


@dataclass(frozen=True)
class Step:
    panel: list[int]
    changed: int | None
    fit: Logistic


class _Stepper:
    def __init__(self, design: Design, attend: Callable[[], None]) -> None:
        self.design, self.attend = design, attend

    def step(self, panel: list[int], changed: int | None, start: Floats | None = None) -> Step:
        """`start` has a slope for each column of the design. A fit that stalls from there starts afresh."""
        self.attend()
        own = self.design.columns_of(panel)
        columns = self.design.standardised[:, own]
        if start is not None:
            fit = Logistic.fit(columns, case_rows(self.design), offsets=columns @ start[own])
            fit.coefficients[1:] += start[own]
            if not fit.separated:
                return Step(panel, changed, fit)
        return Step(panel, changed, Logistic.fit(columns, case_rows(self.design)))

    def _start(self, current: Step, feature: int) -> Floats | None:
        """The current slopes, if a feature is to be dropped from a sound fit."""
        if feature not in current.panel or current.fit.separated or not current.fit.estimated.all():
            return None
        slopes = np.zeros(self.design.bounds[-1])
        slopes[self.design.columns_of(current.panel)] = current.fit.slopes
        return slopes

    def full_model(self) -> Step | None:
        panel = sorted([*self.design.always, *self.design.candidates])
        if len(self.design.columns_of(panel)) >= len(case_rows(self.design)) - 1:
            return None
        full = self.step(panel, None)
        return None if full.fit.separated else full

    def backward(self, current: Step) -> Iterator[Step]:
        yield current
        while len(current.panel) > max(1, len(self.design.always)):
            droppable = [feature for feature in current.panel if feature not in self.design.always]
            used = set(np.array(self.design.columns_of(current.panel))[current.fit.estimated[1:]])
            # As in R, a feature that the others determine goes first.
            aliased = [at for at in droppable if used.isdisjoint(self.design.columns_of([at]))]
            yield (current := self._best_change(current, aliased[-1:] or droppable))

    def forward(self, at_least: int) -> Iterator[Step]:
        current = self.step(list(self.design.always), None)
        rising = False
        if current.panel:
            yield current
        while not (current.fit.separated or (rising and len(current.panel) >= at_least)):
            if not (left := sorted({*self.design.candidates} - {*current.panel})):
                return
            best = self._best_change(current, left)
            rising |= best.fit.aic >= current.fit.aic
            yield (current := best)

    def _best_change(self, current: Step, features: list[int]) -> Step:
        """Adds or drops the one of `features` that leaves the least AIC. Hopeless ones are not fitted."""
        floors = aic_floors(self.design, current.panel, current.fit, features)
        best = None
        for at in np.argsort(floors, kind="stable").tolist():
            if best and floors[at] > best.fit.aic + 1e-6:
                break
            feature = features[at]
            rival = self.step(sorted({*current.panel} ^ {feature}), feature, self._start(current, feature))
            if best is None or (rival.fit.aic, rival.changed) < (best.fit.aic, best.changed):
                best = rival
        assert best is not None
        return best


def stepwise_path(
    design: Design, direction: str, at_least: int = 1, attend: Callable[[], None] = lambda: None
) -> tuple[list[Step], int, str]:
    """The models in order, the one where AIC stops falling, and the direction taken.

    A forward path goes on until it has `at_least` features. `attend` is called before each fit, and may
    raise to stop the work.
    """
    if direction not in ("auto", "backward", "forward"):
        raise ValueError(f"direction must be 'auto', 'backward' or 'forward', not {direction!r}.")
    stepper = _Stepper(design, attend)
    full = None if direction == "forward" else stepper.full_model()
    if full is None and direction == "backward":
        raise ValueError(
            "Backward selection starts from all the features, which separate the classes, so that model has "
            "no estimate. Use direction='forward'."
        )
    path = list(stepper.backward(full) if full else stepper.forward(at_least))
    # Dropping an aliased column leaves the AIC as it was, and is no reason to stop.
    rises = np.diff([step.fit.aic for step in path]) > 1e-7
    return path, int(np.argmax(np.r_[rises, True])), "backward" if full else "forward"


def path_table(path: list[Step], chosen: int, names: tuple[str, ...]) -> pd.DataFrame:
    columns = {
        "size": [len(step.panel) for step in path],
        "changed": ["" if step.changed is None else names[step.changed] for step in path],
        "aic": [step.fit.aic for step in path],
        "deviance": [step.fit.deviance for step in path],
        "chosen": np.arange(len(path)) == chosen,
        "features": [[names[at] for at in step.panel] for step in path],
    }
    return pd.DataFrame(columns).rename_axis("step")
