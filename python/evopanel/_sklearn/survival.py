"""The panel search for follow-up times, as a scikit-learn estimator."""

from dataclasses import dataclass
from typing import Any, Self

from evopanel._data.people import People
from evopanel._help import explained
from evopanel._models.cox import CoxModel
from evopanel._parallel.blas import one_blas_thread
from evopanel._sklearn.base import read_x
from evopanel._sklearn.panel_base import PanelEstimator
from evopanel._sklearn.targets import read_follow_up
from evopanel._utils.arguments import Floats
from evopanel._validation.concordance import Concordance


@explained
@dataclass(repr=False, eq=False, kw_only=True)
class PanelSurvival(PanelEstimator):
    """Find a small panel for the time to an event, and fit a Cox model of it.

    All rows show the effect of the `adjust` columns, so `reference` has no effect.

    Parameters
    ----------
    method, max_features, feature_penalty, n_runs, cv, adjust, reference, subject, always, costs
    groups, budget, random_state, n_jobs, progress, rho, population_size, n_generations
    tournament_size, crossover_rate, mutation_rate, n_elites, start_density, patience, clip
    horizon : float, optional
        The time by which `predict_risk` and `equation_` give the risk. By default, a round time near the
        median follow-up.
    include_nuisances

    Attributes
    ----------
    horizon_ : float
        The horizon that was used.
    coefficients_ : DataFrame
        Slopes and hazard ratios. They are shrunk, and have no intervals.
    equation_, panel_, support_, frequencies_, cost_, runs_, history_

    Examples
    --------
    >>> import numpy as np
    >>> from evopanel import PanelSurvival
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
        """Search for the panel, and fit its model.

        Parameters
        ----------
        X
        y : structured array
            As in scikit-survival: the event as a boolean, and then the time.

        Returns
        -------
        self
            The fitted estimator.
        """
        cohort, _ = self._read_cohort(X, y, is_timed=True)
        self._fit_model(cohort.with_horizon(self.horizon), self.include_nuisances)
        self.horizon_ = self._cox.horizon
        return self

    @property
    def _cox(self) -> CoxModel:
        assert isinstance(self._model, CoxModel), "follow-up times have a Cox model"
        return self._model

    def predict(self, X: Any) -> Floats:
        """The log of each row's hazard ratio. It is higher where the event is expected sooner.

        Parameters
        ----------
        X

        Returns
        -------
        array
            A number for each row.
        """
        features, nuisances = self._encoded(X)
        return self._cox.linear(features, nuisances)

    def predict_risk(self, X: Any, horizon: float | None = None) -> Floats:
        """The probability of the event by some time.

        Parameters
        ----------
        X
        horizon : float, optional
            That time. By default, `horizon_`.

        Returns
        -------
        array
            A probability for each row.
        """
        features, nuisances = self._encoded(X)
        return self._cox.at(self.horizon_ if horizon is None else horizon).output(features, nuisances)

    def score(self, X: Any, y: Any) -> float:
        """Harrell's C-index.

        Parameters
        ----------
        X
        y : structured array
            As in scikit-survival: the event as a boolean, and then the time.

        Returns
        -------
        float
        """
        return Concordance.of_fixed(self.predict(X), People.of(read_follow_up(y, read_x(X)))).value
