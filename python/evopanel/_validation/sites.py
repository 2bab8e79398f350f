"""How a model does at each site that it has not seen, and what to expect at one more."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from evopanel._data.diagnosis import case_rows, row_weights
from evopanel._stats.intervals import UNKNOWN, Estimate
from evopanel._stats.pooling import FEWEST_TO_POOL, Pooled
from evopanel._validation.binary.calibration import calibration_columns
from evopanel._validation.concordance import Concordance
from evopanel._validation.evaluator import PANEL, HeldOut
from evopanel._validation.follow_up import c_index_columns

# With fewer cases or controls, a site's standard error is itself mostly chance.
FEWEST_IN_A_GROUP = 5


def _known(site: HeldOut) -> HeldOut:
    return site.known_among(site.people.modelled)


def area(site: HeldOut) -> Concordance:
    return Concordance.of(_known(site), PANEL)


def site_row(site: HeldOut) -> dict[str, float]:
    """From the scores of one site's people. Where all are of one class, there is only a mean risk."""
    known = _known(site)
    row: dict[str, float] = {}
    if len(known.rows):
        auc, weights = area(site).estimate(), row_weights(known)
        if np.isfinite(auc.value):
            row |= {"auc": auc.value, "low": auc.low, "high": auc.high}
        row["observed"] = float(np.average(case_rows(known), weights=weights))
        row["predicted"] = float(np.average(expit(known.scores[PANEL]), weights=weights))
        row |= calibration_columns(known)
    return row if known is site else row | c_index_columns(site, PANEL)


@dataclass(frozen=True)
class NewSite:
    estimate: Estimate
    """The pooled value, with the interval in which a new site's true value should lie."""
    tau: float
    """The SD between sites, on the logit scale."""
    sites: int
    """How many had enough people to be pooled."""

    @classmethod
    def of(cls, sites: list[HeldOut], measure: Callable[[HeldOut], Concordance]) -> Self:
        found = [measure(site) for site in sites if len(_known(site).rows)]
        usable = [
            one for one in found if np.isfinite(one.value) and min(one.group_sizes) >= FEWEST_IN_A_GROUP
        ]
        if len(usable) < FEWEST_TO_POOL:
            return cls(UNKNOWN, np.nan, len(usable))
        values, errors = np.transpose([one.on_logit_scale() for one in usable])
        pooled = Pooled.of(values, errors)
        estimate = Estimate(*expit([pooled.mean, *pooled.prediction_interval()]).tolist())
        return cls(estimate, pooled.tau, len(usable))
