"""What SIMCA's users look at in an OPLS model: the S-plot, and the outliers."""

import numpy as np
import pandas as pd
import scipy

from evopanel._data.people import People
from evopanel._models.opls.fit import Opls, Recipe, inner_folds
from evopanel._utils.arguments import Floats
from evopanel._utils.arrays import standardise


def component_names(model: Opls) -> list[str]:
    return ["predictive", *(f"orthogonal_{number}" for number in range(1, len(model.orthogonal) + 1))]


def importance(model: Opls, x: Floats, names: list[str]) -> pd.DataFrame:
    """Each column's VIP and loading, and its covariance and correlation with the predictive score."""
    (columns, _, spreads), (score, _, spread) = standardise(x), standardise(model.main.scores)
    correlations = score[:, 0] @ columns / len(x)
    covariances = correlations * spreads * spread * len(x) / (len(x) - 1)
    table = {
        "vip": model.vip,
        "loading": model.main.loadings[:, 0],
        "covariance": covariances,
        "correlation": correlations,
    }
    return pd.DataFrame(table, pd.Index(names, name="feature"))


def _projected(model: Opls, x: Floats) -> tuple[Floats, Floats]:
    """The scores, and each row's sum of squares that the model leaves."""
    scaled = (x - model.means) * model.factors
    scores = scaled @ model.stacked("rotation")
    return scores, ((scaled - scores @ model.stacked("loadings").T) ** 2).sum(axis=1)


def held_out_distances(recipe: Recipe, x: Floats, people: People, seed: int) -> Floats:
    """Each row's squared distance to a model that has not seen it. Those of training rows are too small."""
    distances = np.empty(len(x))
    for train, test in inner_folds(people, seed):
        distances[test] = _projected(recipe.fit(x[train], people.take(train), seed), x[test])[1]
    return distances


class Outliers:
    """The 95% limits of a model: for its training rows or, given `held_out` distances, for new ones."""

    def __init__(self, model: Opls, training: Floats, held_out: Floats | None = None) -> None:
        scores, left = _projected(model, training)
        left = left if held_out is None else held_out
        rows, size = scores.shape
        self.model = model
        self.variances = np.maximum(scores.var(axis=0, ddof=1), 1e-300)
        self.t2_limit = float(
            size * (rows**2 - 1) / (rows * (rows - size)) * scipy.stats.f.ppf(0.95, size, rows - size)
        )
        # Box's scaled chi-square, fitted to those distances. An F limit assumes independent residuals.
        self.typical = np.inf
        self.distance_limit = 1.0
        if left.std() > 1e-12 * model.total_squares / rows:
            degrees = 2 * left.mean() ** 2 / left.var(ddof=1)
            self.typical = left.mean()
            self.distance_limit = float(np.sqrt(scipy.stats.chi2.ppf(0.95, degrees) / degrees))

    def table(self, x: Floats) -> pd.DataFrame:
        scores, left = _projected(self.model, x)
        t2 = (scores**2 / self.variances).sum(axis=1)
        distance = np.sqrt(left / self.typical)
        table = pd.DataFrame(scores, columns=component_names(self.model))
        table = table.assign(
            t2=t2, t2_limit=self.t2_limit, distance=distance, distance_limit=self.distance_limit
        )
        return table.assign(outlier=(t2 > self.t2_limit) | (distance > self.distance_limit))
