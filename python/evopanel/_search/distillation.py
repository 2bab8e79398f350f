"""Gives any panel the coefficients of a calibrated risk model."""

from dataclasses import dataclass
from typing import Self

from evopanel._data.diagnosis import Diagnosis
from evopanel._data.outcome import Outcome
from evopanel._data.survival import Survival
from evopanel._models.cox import CoxModel
from evopanel._models.cutoffs import Demands
from evopanel._models.logistic import LogisticModel
from evopanel._models.risk import RiskModel
from evopanel._parallel.jobs import Job
from evopanel._preprocessing.design import Design
from evopanel._preprocessing.prepared_panel import PreparedPanel
from evopanel._preprocessing.risk_design import RiskDesign
from evopanel._search.methods.consensus import CONSENSUS_FOLDS, Consensus
from evopanel._search.reference import Reference, always_ridge
from evopanel._search.search import Selection
from evopanel._utils.arguments import Floats
from evopanel._utils.seeds import Stream, derived_seed

# The reference's probabilities do most of the shrinking.
_RIDGE = 0.5
_MODELS: dict[type[Outcome], type[RiskModel]] = {Diagnosis: LogisticModel, Survival: CoxModel}


@dataclass(frozen=True)
class Distiller:
    design: RiskDesign
    reference: Reference | None
    """A fixed panel has none, and is fitted to the outcome."""
    include_nuisances: bool

    @classmethod
    def after(
        cls, selection: Selection, design: Design, seed: int, job: Job, *, include_nuisances: bool
    ) -> Self:
        """A search for the fittest panel leaves no reference model, so a consensus is run to make one."""
        if not isinstance(design, RiskDesign):
            design = RiskDesign(design.cohort, design.clip, design.prices)
        reference = selection.reference
        if reference is None and not design.cohort.is_fixed:
            folds = min(CONSENSUS_FOLDS, design.people.fewest)
            # The search has filled its progress bar. Reports go on, since they let the work be stopped.
            quiet = Job(job.threads, lambda _: job.report(len(selection.runs.history)))
            search = Consensus.of({"cv": folds})
            reference = search.select(design, derived_seed(seed, Stream.REFERENCE_MODEL), quiet).reference
        return cls(design, reference, include_nuisances)

    def model(self, panel: list[int]) -> RiskModel:
        return self.model_of(PreparedPanel.of(self.design, panel))

    def model_of(self, prepared: PreparedPanel) -> RiskModel:
        if self.reference is None:
            return self._fit(prepared, None, always_ridge(self.design))
        return self._fit(prepared, self.reference.linear, _RIDGE)

    def final_model(self, panel: list[int], demands: Demands | None = None) -> RiskModel:
        return self.model(panel).with_cutoffs(self.design, panel, demands)

    def fitted_to_labels(self, panel: list[int], ridge: float) -> RiskModel:
        """For a baseline, which should owe nothing to the reference model."""
        return self._fit(PreparedPanel.of(self.design, panel), None, ridge)

    def _fit(self, prepared: PreparedPanel, teacher: Floats | None, ridge: float) -> RiskModel:
        kind = _MODELS[type(self.design.outcome)]
        return kind.fit(prepared, teacher, ridge, include_nuisances=self.include_nuisances)
