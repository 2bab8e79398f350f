"""What one set of training rows gives: a panel, its model, and the models that it is compared with."""

from dataclasses import dataclass

import numpy as np
from scipy.special import logit

from evopanel._analyses.common.predictors import named, starting_points
from evopanel._analyses.panel.cost_front import front_predictors
from evopanel._data.cohort import Cohort
from evopanel._models.cutoffs import Demands
from evopanel._models.panel import Predictor
from evopanel._parallel.jobs import Job
from evopanel._preprocessing.design import Design
from evopanel._preprocessing.prepared_panel import PreparedPanel
from evopanel._search import baselines
from evopanel._search.distillation import Distiller
from evopanel._search.search import PanelSearch, Selection
from evopanel._validation.evaluator import (
    ABOVE_CUTOFF,
    PANEL,
    ZONE_CUTOFFS,
    Learned,
    panel_score_of,
)

SINGLE = "best single feature"
LASSO = "lasso of the same size"
RIDGE = "all features with a ridge"


@dataclass(frozen=True)
class PanelProcedure:
    """From training rows to a panel and its risk model."""

    search: PanelSearch
    include_nuisances: bool
    demands: Demands
    budgets: list[float]

    def select(self, training: Cohort, seed: int, job: Job) -> tuple[Design, Selection, Distiller]:
        design = self.search.design(training)
        selection = self.search.select(design, seed, job)
        distiller = Distiller.after(selection, design, seed, job, include_nuisances=self.include_nuisances)
        return design, selection, distiller

    def panel_alone(self, training: Cohort, seed: int, job: Job) -> Learned:
        _, selection, distiller = self.select(training, seed, job)
        return Learned(named(PANEL, distiller.model(selection.panel), selection.panel))

    def _finished(self, distiller: Distiller, prepared: PreparedPanel) -> dict[str, Predictor]:
        panel = prepared.panel
        model = distiller.model_of(prepared).with_cutoffs(prepared.design, panel, self.demands)
        return named(PANEL, model, panel) | {
            ABOVE_CUTOFF: lambda features, nuisances: (
                model.log_odds(features[:, panel], nuisances) - logit(model.cutoff)
            ),
            ZONE_CUTOFFS: lambda features, _: np.tile(logit(model.zone_cutoffs), (len(features), 1)),
        }

    def panel_and_baselines(self, training: Cohort, seed: int, job: Job) -> Learned:
        design, selection, distiller = self.select(training, seed, job)
        panel = selection.panel
        fixed = len(training.always)
        prepared = PreparedPanel.of(distiller.design, panel)
        predictors = self._finished(distiller, prepared)
        for size in range(1, len(panel) - fixed):
            smaller = prepared.first(fixed + size)
            predictors |= named(f"size {size}", distiller.model_of(smaller), smaller.panel)
        front = self.search.within(self.budgets, design, selection, seed, job)
        predictors |= front_predictors(distiller, self.budgets, front)
        if not training.is_fixed:
            predictors |= _baselines(distiller, len(panel) - fixed, seed, job)
        return Learned(predictors | starting_points(distiller.design, distiller), panel)


def _baselines(distiller: Distiller, size: int, seed: int, job: Job) -> dict[str, Predictor]:
    """Each has the panel's preparation, and the nuisances if the panel has them."""
    single = baselines.best_single_feature(distiller.design, seed, job)
    lasso = baselines.lasso_panel(distiller.design, size)
    whole, of_features = baselines.all_features(distiller)
    predictors = {RIDGE: whole}
    if whole is not of_features:
        predictors[panel_score_of(RIDGE)] = of_features
    predictors |= named(SINGLE, distiller.fitted_to_labels(single, ridge=1.0), single)
    return predictors | named(LASSO, distiller.fitted_to_labels(lasso, baselines.LASSO_RIDGE), lasso)
