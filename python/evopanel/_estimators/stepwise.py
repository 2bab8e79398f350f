"""Stepwise selection by AIC, as R's MASS::stepAIC does it, but carried on past the best model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from evopanel._arguments import ColumnKeys
from evopanel._cohort.design import Design
from evopanel._estimators.floors import aic_floors
from evopanel._estimators.inputs import PanelSelector, Roles
from evopanel._estimators.linear import P_ENTER, P_REMOVE, stepwise_f
from evopanel._estimators.logistic import Logistic


@dataclass(frozen=True)
class Step:
    panel: list[int]
    changed: int | None
    fit: Logistic


class _Stepper:
    def __init__(self, design: Design, attend: Callable[[], None]) -> None:
        self.design, self.attend = design, attend

    def step(self, panel: list[int], changed: int | None) -> Step:
        self.attend()
        columns = self.design.standardised[:, self.design.columns_of(panel)]
        return Step(panel, changed, Logistic.fit(columns, self.design.is_case))

    def full_model(self) -> Step | None:
        panel = sorted([*self.design.always, *self.design.candidates])
        if len(self.design.columns_of(panel)) >= len(self.design.is_case) - 1:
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
        current, rising = self.step(list(self.design.always), None), False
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
        floors, best = aic_floors(self.design, current.panel, current.fit, features), None
        for at in np.argsort(floors, kind="stable").tolist():
            if best and floors[at] > best.fit.aic + 1e-6:
                break
            rival = self.step(sorted({*current.panel} ^ {features[at]}), features[at])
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


class StepwiseSelector(PanelSelector):
    """Select features one at a time, by the AIC of a logistic regression or by partial F-tests.

    Parameters
    ----------
    direction : {"auto", "backward", "forward"}
        Backward selection starts from all features. That model has no estimate when they separate the
        classes: "backward" is then an error, and "auto" goes forward from no feature.
    criterion : {"aic", "f"}
        "f" regresses the 0/1 label on the features as MATLAB's stepwisefit does, whatever the `direction`: it
        adds the best column while its p is under `p_enter`, and only then removes the worst if its p is over
        `p_remove`. It may select nothing. A category is selected if any of its levels is.
    p_enter, p_remove : float, default 0.05 and 0.10
    adjust, reference, always
        As in `GeneticSelector`.

    Attributes
    ----------
    support_ : array of bool
        With AIC, the model at which it stops falling, which has at least one feature.
    path_ : DataFrame
        Every step in turn. Backward, it goes on down to one feature.
    direction_ : str
        The direction taken.
    """

    def __init__(
        self,
        direction: str = "auto",
        *,
        criterion: str = "aic",
        p_enter: float = P_ENTER,
        p_remove: float = P_REMOVE,
        adjust: ColumnKeys = None,
        reference: Any = None,
        always: ColumnKeys = None,
    ) -> None:
        self.direction = direction
        self.criterion = criterion
        self.p_enter = p_enter
        self.p_remove = p_remove
        self.adjust = adjust
        self.reference = reference
        self.always = always

    def fit(self, X: Any, y: Any = None) -> Self:
        frame = self._read_training(X)
        cohort, _ = Roles.of(frame, self.adjust, None, self.always).cohort(frame, y, self.reference)
        design = Design(cohort)
        if self.criterion == "aic":
            path, chosen, self.direction_ = stepwise_path(design, self.direction)
            panel, self.path_ = path[chosen].panel, path_table(path, chosen, cohort.features.names)
        elif self.criterion == "f" and not cohort.always:
            columns, steps = stepwise_f(
                design.standardised, design.is_case.astype(float), self.p_enter, self.p_remove
            )
            panel = np.unique(np.searchsorted(design.bounds, columns, side="right") - 1).tolist()
            labels = design.preparation.features.labels()
            self.path_, self.direction_ = steps.assign(column=[labels[at] for at in steps["column"]]), "both"
        else:
            raise ValueError(f"criterion must be 'aic' or, without always, 'f'; not {self.criterion!r}.")
        self._preparation = design.preparation.select(panel)
        self.support_ = frame.columns.isin(self._preparation.features.schema.names)
        return self
