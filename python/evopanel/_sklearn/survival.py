"""The panel search for follow-up times, as a scikit-learn estimator."""

from dataclasses import dataclass
from typing import Any, Self

from evopanel._data.people import People
from evopanel._models.cox import CoxModel
from evopanel._parallel.blas import one_blas_thread
from evopanel._sklearn.base import read_x
from evopanel._sklearn.panel_base import PanelEstimator
from evopanel._sklearn.targets import read_follow_up
from evopanel._utils.arguments import Floats
from evopanel._validation.concordance import Concordance


@dataclass(repr=False, eq=False, kw_only=True)
class PanelSurvival(PanelEstimator):
    """The search of `PanelClassifier` for the time to an event, and a Cox model of its panel.

    y is scikit-survival's structured array: the event as a boolean, and then the time. The parameters are
    those of `PanelClassifier`, except that `reference` has no effect.

    Parameters
    ----------
    horizon : float, optional
        The time by which `predict_risk` and `equation_` give the risk. By default, a round time near the
        median follow-up.
    include_nuisances : bool, default True
        Whether the `adjust` columns are terms of the model.

    Attributes
    ----------
    horizon_ : float
    coefficients_ : DataFrame
        Slopes and hazard ratios. They are shrunk, and have no intervals.
    equation_ : str
    panel_, support_, frequencies_, runs_, history_
        As in `GeneticSelector`.

    Examples
    --------
    >>> import numpy as np
    >>> random = np.random.default_rng(0)
    >>> X = random.normal(size=(200, 10))
    >>> times = random.exponential(np.exp(-X[:, 3]))
    >>> y = np.rec.fromarrays([times < 2, times.clip(0, 2)], names="event, time")
    >>> PanelSurvival(max_features=1, random_state=0).fit(X, y).panel_
    ['x3']
    """

    horizon: float | None = None
    include_nuisances: bool = True

    @one_blas_thread()
    def fit(self, X: Any, y: Any = None) -> Self:
        """Finds the panel, and fits its model."""
        cohort, _ = self._read_cohort(X, y, is_timed=True)
        self._fit_model(cohort.with_horizon(self.horizon), self.include_nuisances)
        self.horizon_ = self._cox.horizon
        return self

    @property
    def _cox(self) -> CoxModel:
        assert isinstance(self._model, CoxModel), "follow-up times have a Cox model"
        return self._model

    def predict(self, X: Any) -> Floats:
        """The log of each row's hazard ratio. It is higher where the event is expected sooner."""
        features, nuisances = self._encoded(X)
        return self._cox.linear(features, nuisances)

    def predict_risk(self, X: Any, horizon: float | None = None) -> Floats:
        """The probability of the event by `horizon`, which defaults to `horizon_`."""
        features, nuisances = self._encoded(X)
        return self._cox.at(self.horizon_ if horizon is None else horizon).output(features, nuisances)

    def score(self, X: Any, y: Any) -> float:
        """Harrell's C-index."""
        return Concordance.of_fixed(self.predict(X), People.of(read_follow_up(y, read_x(X)))).value
