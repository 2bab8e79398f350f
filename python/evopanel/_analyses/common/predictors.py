"""The models of one outer fold, under the names by which their held-out scores are kept."""

from dataclasses import replace
from functools import partial

from evopanel._data.survival import Survival
from evopanel._models.cox import CoxModel
from evopanel._models.panel import Predictor
from evopanel._models.risk import RiskModel
from evopanel._models.wald import WaldModel
from evopanel._preprocessing.design import Design
from evopanel._search.baselines import nuisances_alone
from evopanel._search.distillation import Distiller
from evopanel._search.reference import always_ridge
from evopanel._utils.arguments import Floats
from evopanel._validation.evaluator import hazard_of, panel_score_of

NUISANCES, ALWAYS = "nuisances alone", "always alone"


def named(name: str, model: RiskModel, panel: list[int]) -> dict[str, Predictor]:
    """A model's log odds, and what else its measures need: its order of hazards, or its panel's part."""
    scores = {name: model.log_odds}
    if isinstance(model, CoxModel):
        scores[hazard_of(name)] = model.linear
    elif model.has_nuisance_terms:
        scores[panel_score_of(name)] = model.panel_score
    return {own: partial(_of_panel, score, panel) for own, score in scores.items()}


def _of_panel(score: Predictor, panel: list[int], features: Floats, nuisances: Floats) -> Floats:
    return score(features[:, panel], nuisances)


def starting_points(design: Design, distiller: Distiller | None = None) -> dict[str, Predictor]:
    """What is known without any search. The verdict compares the panel with these.

    With a `distiller`, the features in `always` get the same kind of model as the panel.
    """
    known = {}
    if design.cohort.nuisances.names:
        known = {NUISANCES: nuisances_alone(design)}
        if distiller and isinstance(design.outcome, Survival):
            # Competing events decide who is a case at the horizon, so this needs the whole model too.
            known = named(NUISANCES, replace(distiller, include_nuisances=True).model([]), [])
    if (always := list(design.always)) and not design.cohort.is_fixed:
        if distiller:
            model = distiller.fitted_to_labels(always, always_ridge(design))
        else:
            model = WaldModel.by_maximum_likelihood(design, always)
        known |= named(ALWAYS, model, always)
    return known
