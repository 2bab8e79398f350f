"""The headline figures of a nested cross-validation, shared by the analyses that search for panels."""

from dataclasses import asdict, dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

from evopanel._analyses.common.demographics import with_panel
from evopanel._analyses.common.predictors import ALWAYS, NUISANCES
from evopanel._intake.intake import Intake
from evopanel._models.logistic import LogisticModel
from evopanel._results.wording import beats_chance, verdict
from evopanel._saved_model.model import Model
from evopanel._search.search import PanelSearch
from evopanel._stats.intervals import UNKNOWN, Estimate
from evopanel._validation.auc import Area
from evopanel._validation.evaluator import PANEL, HeldOut, OuterFolds
from evopanel._validation.overlap_weights import Matching


@dataclass(frozen=True)
class Nested:
    intake: Intake
    held_out: HeldOut

    @cached_property
    def matching(self) -> Matching | None:
        cohort = self.intake.cohort
        return Matching.of(cohort.nuisances, cohort.people) if cohort.nuisances.names else None

    def area(self, name: str = PANEL) -> Area:
        return Area.of(self.held_out, name)

    def matched_area(self, name: str = PANEL) -> Area:
        """Of the panel's score, between people who are alike in the nuisances, if there are any."""
        weights = self.matching.weights if self.matching else None
        return Area.of(self.held_out, self.held_out.without_nuisances(name), weights)

    def matched(self, name: str = PANEL) -> Estimate | None:
        if self.matching is None:
            return None
        if not self.matching.is_possible:
            return UNKNOWN
        if name == NUISANCES:
            # The weights cancel the groups' differences over all rows, so what a fold's model learns of
            # them is reversed in its test rows. The model of all rows shows the balance without that bias.
            people, rows = self.intake.cohort.people, self.intake.cohort.people.classified
            return Area.of_fixed(
                self.matching.chances[rows], people.take(rows), self.matching.weights[rows]
            ).estimate()
        return self.matched_area(name).estimate()

    def auc_row(self, name: str) -> dict[str, float]:
        """One model's AUCs, as columns of a table."""
        auc, matched = self.area(name).estimate(), self.matched(name)
        row = {"auc": auc.value, "low": auc.low, "high": auc.high}
        return row | ({"matched_auc": matched.value} if matched else {})

    def _unimproved(self, name: str) -> list[str]:
        """The features in `always`, unless the chosen ones clearly add to them."""
        cohort = self.intake.cohort
        if not cohort.always:
            return []
        gain, _ = self.matched_area(name).minus(self.matched_area(ALWAYS))
        return [] if gain.low > 0 else [cohort.features.names[at] for at in cohort.always]

    def beats_chance(self, p: float | None = None, name: str = PANEL) -> bool:
        """Whether the whole model has signal, even if it owes that to the features in `always`."""
        return beats_chance(self.matched(name) or self.area(name).estimate(), p)

    def verdict(self, p: float | None = None, name: str = PANEL, what: str = "panel") -> tuple[bool, str]:
        labels, adjust = self.intake.labels, self.intake.cohort.nuisances.names
        nuisances = self.area(NUISANCES).estimate() if adjust else None
        return verdict(
            what,
            labels.contrast("from"),
            self.area(name).estimate(),
            self.matched(name),
            nuisances,
            adjust,
            p,
            self._unimproved(name),
        )

    def search_fields(self, fitted: LogisticModel, p: float | None = None) -> dict[str, Any]:
        """What the results of both panel searches hold."""
        intake, cohort = self.intake, self.intake.cohort
        rows, panel = cohort.people.classified, [cohort.features.names.index(name) for name in fitted.panel]
        return {
            "panel": fitted.panel,
            "auc": self.area().estimate(),
            "matched_auc": self.matched(),
            "model": Model._of(fitted, intake, has_signal=self.beats_chance(p)),
            "odds_ratios": fitted.odds_ratios(
                cohort.features.values[:, panel][rows], cohort.nuisances.values[rows]
            ),
            "demographics": with_panel(intake, fitted.panel),
            "rows": intake.rows,
            "columns": intake.columns.copy(),
            "_intake": intake,
        }


def search_settings(search: PanelSearch, outer: OuterFolds, seed: int) -> dict[str, Any]:
    """A splitter is recorded by the name of its class."""
    cv = search.cv if search.cv is None or isinstance(search.cv, Integral) else type(search.cv).__name__
    return {
        "method": search.method,
        "clip": search.clip,
        "cv": cv,
        **asdict(search.genetic),
        **({"budget": search.costs.budget} if search.costs else {}),
        "outer_folds": outer.folds,
        "outer_repeats": outer.repeats,
        "random_state": seed,
    }
