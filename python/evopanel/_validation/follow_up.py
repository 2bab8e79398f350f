"""Measures that only follow-up times have: C-indices, incidence over time, and proportional hazards."""

import numpy as np
import pandas as pd
import scipy

from evopanel import _core
from evopanel._data.cohort import Cohort
from evopanel._data.people import People
from evopanel._data.survival import Survival
from evopanel._models.cox import CoxModel, grid_of
from evopanel._stats.censoring import cumulative_incidence
from evopanel._stats.intervals import Estimate
from evopanel._utils.arguments import Floats
from evopanel._utils.arrays import ranks, standardise
from evopanel._validation.concordance import Concordance
from evopanel._validation.evaluator import PANEL, HeldOut

RISK_GROUPS = ("low", "middle", "high")
# Enough to keep the fit unique and finite, and too little to matter to a test.
_SLIGHT_RIDGE = 1e-3


def follow_up_of(people: People) -> Survival:
    assert isinstance(people.outcome, Survival), "the caller has follow-up times"
    return people.outcome


def harrell(held_out: HeldOut, name: str = PANEL, weights: Floats | None = None) -> Concordance:
    return Concordance.of(held_out, held_out.ranking(name), weights)


def uno(held_out: HeldOut) -> Estimate:
    return harrell(held_out.seen_as(follow_up_of(held_out.people).for_uno())).estimate()


def c_index_columns(held_out: HeldOut, name: str, weights: Floats | None = None) -> dict[str, float]:
    estimate = harrell(held_out, name, weights).estimate()
    return {"c_index": estimate.value, "c_index_low": estimate.low, "c_index_high": estimate.high}


def incidence_table(held_out: HeldOut, smallest_group: int) -> pd.DataFrame:
    """For each third of people by their held-out risk: how many had the event by each time."""
    outcome = follow_up_of(held_out.people)
    times = grid_of(outcome)
    rows, place = np.unique(held_out.rows, return_inverse=True)
    risks = np.bincount(place, held_out.scores[PANEL]) / np.bincount(place)
    thirds = np.searchsorted(np.quantile(risks, [1 / 3, 2 / 3]), risks)
    tables = {}
    for third, name in enumerate(RISK_GROUPS):
        own = outcome.take(rows[thirds == third])
        at_risk = len(own) - np.searchsorted(np.sort(own.times), times)
        shown = times[at_risk >= smallest_group]
        if len(shown):
            incidence = cumulative_incidence(own.times, own.has_event, own.is_censored, shown)
            columns = {"incidence": incidence, "at_risk": at_risk[: len(shown)]}
            tables[name] = pd.DataFrame(columns, pd.Index(shown, name="time"))
    return pd.concat(tables, names=["risk"]) if tables else pd.DataFrame()


def trend_tests(outcome: Survival, columns: Floats, terms: list[list[int]]) -> list[tuple[float, int]]:
    """Grambsch and Therneau's score test that the effect of each term, a list of columns, does not change
    with the rank of time. Each result is a chi-square and its degrees of freedom."""
    columns = np.asfortranarray(standardise(columns)[0])
    width = columns.shape[1]
    linear = columns @ outcome.fit(columns, _SLIGHT_RIDGE).slopes
    trend = ranks(outcome.times) / len(outcome)
    trend -= trend[outcome.has_event].mean()
    derivatives = [_core.cox_derivatives(columns, outcome, linear, trend**power) for power in range(3)]
    plain, crossed, squared = (information.reshape(width, width) for _, information in derivatives)
    variance = squared - crossed @ np.linalg.pinv(plain, rcond=1e-9) @ crossed
    score = derivatives[1][0]
    tests = []
    for own in terms:
        inverse, degrees = scipy.linalg.pinvh(variance[np.ix_(own, own)], atol=1e-8, return_rank=True)
        tests.append((float(score[own] @ inverse @ score[own]), int(degrees)))
    return tests


def proportional_hazards(model: CoxModel, cohort: Cohort) -> pd.DataFrame:
    """For each feature and nuisance of the model, and for all together."""
    cohort = cohort.take(cohort.people.modelled)
    preparation = model.preparation
    features = cohort.features.select([cohort.features.names.index(name) for name in model.panel])
    columns = preparation.apply(features.values, cohort.nuisances.values)
    terms = {name: preparation.features.columns_of([at]) for at, name in enumerate(model.panel)}
    if model.has_nuisance_terms:
        nuisances = model.nuisance_terms(cohort.nuisances.values)
        for at, name in enumerate(model.nuisances_in_risk):
            terms[name] = [columns.shape[1] + column for column in preparation.nuisances.columns_of([at])]
        # Correction is undone, or it would mix a nuisance's change over time into each feature's.
        columns = np.c_[columns + nuisances @ preparation.correction.slopes[: nuisances.shape[1]], nuisances]
    terms["(all)"] = list(range(columns.shape[1]))
    columns = np.c_[columns, cohort.people.site_indicators()[:, 1:]]
    tests = trend_tests(follow_up_of(cohort.people), columns, list(terms.values()))
    table = pd.DataFrame(tests, pd.Index(list(terms), name="term"), ["chi_square", "df"])
    return table.assign(p=scipy.special.chdtrc(table["df"], table["chi_square"]))
