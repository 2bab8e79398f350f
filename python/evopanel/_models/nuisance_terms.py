"""The intercept of a risk model, and its terms for nuisances such as age and sex."""

import numpy as np

from evopanel._preprocessing.risk_design import RiskDesign
from evopanel._utils.arguments import Floats

_LEAST_VARIANCE = 0.01


def _variance_between(indicators: Floats, errors: Floats, weights: Floats, visits: float) -> float:
    """Of the levels' true effects, by DerSimonian and Laird's moments. A person counts once."""
    information = np.maximum(weights @ indicators / visits, 1e-12)
    heterogeneity = ((errors @ indicators / visits) ** 2 / information).sum()
    scale = information.sum() - information @ information / information.sum()
    return max(_LEAST_VARIANCE, float((heterogeneity - (len(information) - 1)) / max(scale, 1e-12)))


def fit_nuisance_terms(design: RiskDesign, panel_scores: Floats) -> Floats:
    """The intercept, and then the slopes.

    The levels of a category are shrunk together, by as much as chance could explain their differences.
    Unshrunk, ten small groups would scatter the risks.
    """
    terms = design.given_terms
    count = design.nuisance_terms.shape[1]
    outcome = design.outcome
    encoding = design.nuisance_encoding
    ridges = design.given_ridges.copy()
    columns = [
        encoding.columns_of([at]) for at in range(len(encoding.schema.names)) if encoding.bounds[at] < count
    ]
    categories = [own for own in columns if len(own) > 1]
    if categories:
        plain = [own[0] for own in columns if len(own) == 1]
        fitted = outcome.fit(terms[:, plain], ridges[plain], panel_scores).coefficients
        errors, variances = outcome.residuals(fitted[0] + terms[:, plain] @ fitted[1:] + panel_scores)
        for own in categories:
            variance = _variance_between(terms[:, own], errors, variances, design.visits)
            # The ridge is on the slope for one SD of an indicator.
            ridges[own] = design.visits / variance / np.maximum(terms[:, own].var(axis=0), 1e-12)
    fit = outcome.fit(terms, ridges, panel_scores)
    if count == terms.shape[1]:
        return fit.coefficients
    # The slopes are those within a site. The sites' own terms give way to one intercept for all.
    slopes = fit.slopes[:count]
    scores = panel_scores + terms[:, :count] @ slopes
    return np.concatenate([outcome.fit(terms[:, :0], offsets=scores).coefficients, slopes])
