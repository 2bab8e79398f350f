"""Simpler ways to predict from the same training rows, against which a panel is judged."""

import numpy as np

from evopanel._data.splits import StratifiedFolds
from evopanel._models.panel import Predictor
from evopanel._parallel.jobs import Job
from evopanel._preprocessing.design import Design
from evopanel._preprocessing.prepared_panel import training_values
from evopanel._search.distillation import Distiller
from evopanel._search.fitness import score_positions
from evopanel._search.strengths import single_strengths
from evopanel._utils.arguments import Floats
from evopanel._utils.arrays import spans, standardise, weighted_sum

_SINGLES = 40
# Of the refits tried, this gave the lasso its best held-out AUC.
LASSO_RIDGE = 10.0


def nuisances_alone(design: Design) -> Predictor:
    # A light ridge, since a small site may have only cases or only controls.
    slopes = design.outcome.fit(design.given_terms, 1.0).slopes[: design.nuisance_terms.shape[1]]
    encoding = design.nuisance_encoding
    return lambda _, nuisances: weighted_sum(encoding.apply(nuisances)[:, : len(slopes)], slopes)


def best_single_feature(design: Design, seed: int, job: Job) -> list[int]:
    """Of the features most correlated with the outcome, that with the highest cross-validated AUC alone."""
    features = np.array(sorted([*design.always, *design.candidates]))
    strengths = single_strengths(design, design.people.modelled[None])[0, features]
    panels = [
        [at] for at in np.sort(features[np.argsort(-strengths.round(10), kind="stable")[:_SINGLES]]).tolist()
    ]
    folds = StratifiedFolds(5, 3 if len(design.outcome) < 5000 else 1)
    return panels[int(score_positions(design, panels, seed, job, folds).argmax())]


def lasso_panel(design: Design, size: int) -> list[int]:
    """The first `size` features on the lasso's path."""
    owners = np.repeat(np.arange(len(design.bounds) - 1), np.diff(design.bounds))
    fixed, offered = (
        np.flatnonzero(np.isin(owners, own)).tolist() for own in (design.always, design.candidates)
    )
    chosen: list[int] = []
    # Indicators of one feature count once, so the path may have to go further.
    for count in range(size, len(offered) + 1):
        entered = design.outcome.lasso_choice(design.standardised, fixed, offered, count)
        chosen = list(dict.fromkeys(owners[entered].tolist()))
        if len(chosen) >= size or len(entered) < count:
            break
    return [*design.always, *chosen[:size]] or design.candidates[:1]


def all_features(distiller: Distiller) -> tuple[Predictor, Predictor]:
    """The reference model's ridge alone: its whole score, and the features' part of that."""
    design, cohort = distiller.design, distiller.design.cohort
    preparation = design.preparation
    assert distiller.reference, "a fixed panel has no other features"
    slopes = distiller.reference.ridge_slopes / np.where(design.spreads > 0, design.spreads, np.inf)

    def of_features(features: Floats, nuisances: Floats) -> Floats:
        blocks = (preparation.apply(features[span], nuisances[span]) for span in spans(*features.shape))
        return np.concatenate([np.einsum("ij,j->i", columns, slopes) for columns in blocks])

    # The ridge was fitted with the unpenalised terms partialled out. They are put back here.
    always = preparation.select(design.always).apply(*training_values(design, design.always))
    known = np.c_[always, design.given_terms]
    if not known.shape[1]:
        return of_features, of_features
    rows = np.flatnonzero(design.people.modelled)
    fitted = [
        of_features(cohort.features.take(rows[span]).values, cohort.nuisances.values[rows[span]])
        for span in spans(len(rows), len(slopes))
    ]
    known, _, spreads = standardise(known)
    solved: Floats = np.linalg.lstsq(known, design.outcome.response - np.concatenate(fitted), rcond=1e-6)[0]
    of_always, of_nuisances = np.split(solved / np.where(spreads > 0, spreads, np.inf), [always.shape[1]])
    slopes[design.columns_of(design.always)] = of_always
    of_nuisances = of_nuisances[: design.nuisance_terms.shape[1]]

    def whole(features: Floats, nuisances: Floats) -> Floats:
        terms = preparation.nuisances.apply(nuisances)[:, : len(of_nuisances)]
        return of_features(features, nuisances) + weighted_sum(terms, of_nuisances)

    return whole if distiller.include_nuisances else of_features, of_features
