"""The headline figures for follow-up times, whose verdict rests on the C-index."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from evopanel._analyses.common.nested import Nested
from evopanel._analyses.common.predictors import ALWAYS, NUISANCES
from evopanel._preprocessing.design import Design
from evopanel._results.wording import against_signal, brief, grade, new_people
from evopanel._search.baselines import nuisances_alone
from evopanel._stats.intervals import Estimate
from evopanel._utils.arguments import Floats
from evopanel._validation.concordance import Concordance
from evopanel._validation.evaluator import PANEL
from evopanel._validation.follow_up import c_index_columns, follow_up_of, harrell
from evopanel._validation.verdict import Finding, decide


@dataclass(frozen=True)
class NestedFollowUp(Nested):
    @cached_property
    def matching(self) -> None:
        """The gain over the nuisances takes the place of a matched AUC."""

    def gain_over(self, rival: str) -> Estimate | None:
        if rival not in self.held_out.scores:
            return None
        return harrell(self.held_out).minus(harrell(self.held_out, rival))[0]

    def auc_row(self, name: str) -> dict[str, float]:
        return super().auc_row(name) | c_index_columns(self.held_out, name)

    def measures(self, rival: str) -> dict[str, Callable[[str], Concordance]]:
        return {"": self.area, "c_index_": partial(harrell, self.held_out)}

    @property
    def likeness(self) -> Floats | None:
        cohort = self.intake.cohort
        if not cohort.nuisances.names:
            return None
        return nuisances_alone(Design(cohort))(np.empty(0), cohort.nuisances.values)

    @property
    def accuracy(self) -> Estimate:
        return harrell(self.held_out).estimate()

    @property
    def evidence(self) -> tuple[str, float]:
        return "c_index", harrell(self.held_out).value

    def finding(self, p: float | None = None, name: str = PANEL) -> Finding:
        if gain := self.gain_over(NUISANCES):
            return decide(gain, p, self.gain_over(ALWAYS), chance=0.0)
        return decide(harrell(self.held_out).estimate(), p, self.gain_over(ALWAYS))

    def verdict(self, finding: Finding, name: str = PANEL, what: str = "panel") -> str:
        intake, labels = self.intake, self.intake.labels
        event = f"the event ({labels.event})"
        if finding == Finding.CANNOT_TELL:
            return f"This study cannot tell whether the panel predicts {event}: no pair can be compared."
        c_index = harrell(self.held_out).estimate()
        evidence = f"The C-index expected in {new_people(intake)} is {brief(c_index)}"
        if np.isfinite((auc := self.area().estimate()).value):
            by = labels.by(follow_up_of(intake.cohort.people).horizon)
            evidence += f", and the AUC for the event {by} is {brief(auc)}"
        evidence += "."
        rival = "chance"
        if gain := self.gain_over(NUISANCES):
            rival = f"{intake.adjusted_for} alone"
            alone = harrell(self.held_out, NUISANCES).value
            evidence += f" With {rival}, the C-index is {alone:.2f}"
            if np.isfinite(auc.value):
                evidence += f" and the AUC {self.area(NUISANCES).value:.2f}"
            evidence += f", so the gain in C-index is {gain}."
        if finding == Finding.SIGNAL:
            return f"The panel showed {grade(c_index)} discrimination for the time to {event}. {evidence}"
        if finding == Finding.NOTHING_ADDED:
            rival = f"{intake.always_held} alone"
        return against_signal(finding, what, rival, f"predicting {event}", evidence)
