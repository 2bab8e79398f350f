"""The headline figures of a nested cross-validation, shared by the analyses that search for panels."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

from evopanel._analyses.common.demographics import with_panel
from evopanel._analyses.common.predictors import ALWAYS, NUISANCES
from evopanel._intake.intake import Intake
from evopanel._models.risk import RiskModel
from evopanel._results.wording import verdict
from evopanel._saved_model.model import Model
from evopanel._search.search import PanelSearch
from evopanel._stats.intervals import UNKNOWN, Estimate
from evopanel._utils.arguments import Floats
from evopanel._validation.binary.overlap_weights import Matching
from evopanel._validation.concordance import Concordance
from evopanel._validation.evaluator import PANEL, HeldOut, OuterFolds
from evopanel._validation.verdict import Finding, decide


@dataclass(frozen=True)
class Nested:
    intake: Intake
    held_out: HeldOut

    @cached_property
    def matching(self) -> Matching | None:
        cohort = self.intake.cohort
        return Matching.of(cohort.nuisances, cohort.people) if cohort.nuisances.names else None

    def area(self, name: str = PANEL) -> Concordance:
        return Concordance.of(self.held_out.in_two_groups, name)

    def matched_area(self, name: str = PANEL) -> Concordance:
        """Of the panel's score, between people who are alike in the nuisances, if there are any."""
        weights = self.matching.weights if self.matching else None
        return Concordance.of(self.held_out, self.held_out.without_nuisances(name), weights)

    def matched(self, name: str = PANEL) -> Estimate | None:
        if self.matching is None:
            return None
        if not self.matching.is_possible:
            return UNKNOWN
        if name == NUISANCES:
            # The weights cancel the groups' differences over all rows, so what a fold's model learns of
            # them is reversed in its test rows. The model of all rows shows the balance without that bias.
            people, rows = self.intake.cohort.people, self.intake.cohort.people.modelled
            return Concordance.of_fixed(
                self.matching.chances[rows], people.take(rows), self.matching.weights[rows]
            ).estimate()
        return self.matched_area(name).estimate()

    def auc_row(self, name: str) -> dict[str, float]:
        """One model's AUCs, as columns of a table."""
        auc = self.area(name).estimate()
        matched = self.matched(name)
        row = {"auc": auc.value, "low": auc.low, "high": auc.high}
        return row | ({"matched_auc": matched.value} if matched else {})

    def measures(self, rival: str) -> dict[str, Callable[[str], Concordance]]:
        """By the prefix of their columns, the measures in which a model is compared with a `rival`."""
        if self.matching and self.matching.is_possible and rival != NUISANCES:
            return {"": self.area, "matched_": self.matched_area}
        return {"": self.area}

    @property
    def can_shuffle(self) -> bool:
        """Where the nuisances all but settle the outcome, there is nobody to swap with."""
        return self.matching is None or self.matching.is_possible

    @property
    def likeness(self) -> Floats | None:
        """What the nuisances say of each row's outcome. Shuffles swap people who are close in it."""
        return self.matching.chances if self.matching else None

    @property
    def accuracy(self) -> Estimate:
        """What the saved model keeps, for other cohorts to be compared with."""
        return self.area().estimate()

    @property
    def evidence(self) -> tuple[str, float]:
        """The name and the value of what a permutation test compares."""
        return "matched_auc" if self.matching else "auc", self.matched_area().value

    def finding(self, p: float | None = None, name: str = PANEL) -> Finding:
        gain = None
        if ALWAYS in self.held_out.scores:
            gain = self.matched_area(name).minus(self.matched_area(ALWAYS))[0]
        return decide(self.matched(name) or self.area(name).estimate(), p, gain)

    def verdict(self, finding: Finding, name: str = PANEL, what: str = "panel") -> str:
        area = self.area(name)
        alone = self.area(NUISANCES) if self.intake.cohort.nuisances.names else None
        return verdict(
            finding,
            what=what,
            intake=self.intake,
            auc=area.estimate(),
            matched=self.matched(name),
            nuisances=alone.estimate() if alone else None,
            gain=area.minus(alone)[0] if alone else None,
        )

    def search_fields(
        self, search: PanelSearch, fitted: RiskModel, finding: Finding, wrong_slope: Estimate | None = None
    ) -> dict[str, Any]:
        """What the results of both panel searches hold."""
        intake, cohort = self.intake, self.intake.cohort
        rows = cohort.people.modelled
        panel = [cohort.features.names.index(name) for name in fitted.panel]
        return {
            "panel": fitted.panel,
            "auc": self.area().estimate(),
            "matched_auc": self.matched(),
            "verdict": self.verdict(finding),
            "model": Model._of(
                fitted,
                intake,
                has_signal=finding.beats_chance,
                accuracy=self.accuracy,
                wrong_slope=wrong_slope,
            ),
            "odds_ratios": fitted.ratios(
                cohort.features.values[:, panel][rows], cohort.nuisances.values[rows]
            ),
            "demographics": with_panel(intake, fitted.panel),
            "rows": intake.rows,
            "columns": intake.columns.copy(),
            "_intake": intake,
            "_search": search,
        }


def search_settings(search: PanelSearch, outer: OuterFolds, seed: int) -> dict[str, Any]:
    """A splitter is recorded by the name of its class."""
    cv = search.cv if search.cv is None or isinstance(search.cv, Integral) else type(search.cv).__name__
    return {
        "method": search.name,
        "clip": search.clip,
        "cv": cv,
        **asdict(search.genetic),
        **({"budget": search.costs.budget} if search.costs else {}),
        "outer_folds": outer.folds,
        "outer_repeats": outer.repeats,
        "random_state": seed,
    }
