"""The models of one outer fold, under the names by which their held-out scores are kept."""

from evopanel._models.panel import PanelModel, Predictor
from evopanel._models.wald import WaldModel
from evopanel._preprocessing.design import Design
from evopanel._search.baselines import nuisances_alone
from evopanel._search.distillation import Distiller
from evopanel._search.reference import always_ridge
from evopanel._validation.evaluator import panel_score_of

NUISANCES, ALWAYS = "nuisances alone", "always alone"


def named(name: str, model: PanelModel, panel: list[int]) -> dict[str, Predictor]:
    """A model's linear score and, if the nuisances are in that, its panel's part of it."""
    predictors: dict[str, Predictor] = {
        name: lambda features, nuisances: model.linear(features[:, panel], nuisances)
    }
    if model.has_nuisance_terms:
        predictors[panel_score_of(name)] = lambda features, nuisances: model.panel_score(
            features[:, panel], nuisances
        )
    return predictors


def starting_points(design: Design, distiller: Distiller | None = None) -> dict[str, Predictor]:
    """What is known without any search. The verdict compares the panel with these.

    With a `distiller`, the features in `always` get the same kind of model as the panel.
    """
    known = {NUISANCES: nuisances_alone(design)} if design.cohort.nuisances.names else {}
    if always := list(design.always):
        if distiller:
            model = distiller.fitted_to_labels(always, always_ridge(design))
        else:
            model = WaldModel.by_maximum_likelihood(design, always)
        known |= named(ALWAYS, model, always)
    return known
