"""Cox models and the measures of follow-up, against R and against slow twins."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import evopanel as ep
from evopanel._data.people import People
from evopanel._data.survival import Survival
from evopanel._models.cox import CoxModel
from evopanel._preprocessing.prepared_panel import PreparedPanel
from evopanel._preprocessing.risk_design import RiskDesign
from evopanel._stats.censoring import cumulative_incidence
from evopanel._validation.binary.risk import risk_tables
from evopanel._validation.concordance import Concordance
from evopanel._validation.evaluator import PANEL, HeldOut
from evopanel._validation.follow_up import trend_tests, uno
from support import twins


@pytest.fixture(params=["pbc_liver", "paquid_competing"])
def case(request, shared, reference):
    r = SimpleNamespace(**reference("survival")[request.param])
    table = pd.read_csv(shared / f"{request.param}.csv")
    events, competes = (table["status"].eq(label).to_numpy() for label in (r.event, r.competing))
    outcome = Survival.of(events, table["time"].to_numpy(), competes).with_horizon(r.horizon)
    tied = Survival.of(events, np.ceil(outcome.times / r.unit) * r.unit)
    return SimpleNamespace(r=r, table=table, x=table[r.terms].to_numpy(float), outcome=outcome, tied=tied)


def unshrunk(case, monkeypatch, *, competing):
    """A saved model's arithmetic, with neither logs, clipping nor shrinkage."""
    monkeypatch.setattr("evopanel._models.cox._COMPETING_RIDGE", 0.0)
    monkeypatch.setattr("evopanel._preprocessing.tails.LEAST_SKEWNESS_GAIN", np.inf)
    r = case.r
    others = {"control": "censored", "competing": r.competing}
    if not competing:
        others = {"control": ["censored", r.competing]}
    study = ep.Study(case.table, "status", r.event, time="time", features=r.terms, missing=[], **others)
    cohort = study._intake.cohort.with_horizon(r.horizon)
    panel = [cohort.features.names.index(name) for name in r.terms]
    return CoxModel.fit(
        PreparedPanel.of(RiskDesign(cohort, clip=0.0), panel), None, 0.0, include_nuisances=True
    )


def risks(model, x):
    return model.output(x, np.zeros((len(x), 0)))


def test_coefficients_with_heavy_ties_match_coxph(case):
    fit = case.tied.fit(case.x)
    np.testing.assert_allclose(fit.slopes, case.r.tied_coefficients, atol=1e-6, rtol=0)
    np.testing.assert_allclose(fit.standard_errors[1:], case.r.tied_errors, atol=1e-6, rtol=0)
    np.testing.assert_allclose(case.outcome.fit(case.x).slopes, case.r.coefficients, atol=1e-6, rtol=0)


def test_c_indices_match_concordance(case):
    tied = Concordance.of_fixed(case.x @ case.r.tied_coefficients, People.of(case.tied))
    assert tied.value == pytest.approx(case.r.tied_harrell, abs=1e-9)
    held_out = HeldOut.of_fixed(People.of(case.outcome), {PANEL: case.x @ case.r.coefficients})
    plain = Concordance.of(held_out, PANEL)
    assert plain.value == pytest.approx(case.r.harrell, abs=1e-9)
    assert plain.variance**0.5 == pytest.approx(case.r.harrell_error, rel=0.005)
    assert uno(held_out).value == pytest.approx(case.r.uno, abs=1e-6)


def test_the_test_of_proportional_hazards_matches_cox_zph(case):
    columns = list(range(case.x.shape[1]))
    tests = trend_tests(case.tied, case.x, [*([at] for at in columns), columns])
    np.testing.assert_allclose([chi_square for chi_square, _ in tests], case.r.trend_tests, rtol=1e-3)


def test_incidence_matches_survfit(case):
    outcome = case.outcome
    found = cumulative_incidence(outcome.times, outcome.has_event, outcome.is_censored, np.array(case.r.grid))
    np.testing.assert_allclose(found, case.r.incidence, atol=1e-9)


def test_risks_match_risk_regression(case, monkeypatch):
    model = unshrunk(case, monkeypatch, competing=False)
    found = np.transpose([risks(model.at(time), case.x[:20]) for time in case.r.grid])
    np.testing.assert_allclose(found, case.r.risks_without_competing, atol=1e-6)


def test_risks_with_competing_events_are_near_those_of_risk_regression(case, monkeypatch):
    """R steps through every event time, which the saved model may not list. It also counts a step of
    hazard h as a risk of h, not of 1 - exp(-h), which tells for people at very high risk."""
    model = unshrunk(case, monkeypatch, competing=True)
    found = np.transpose([risks(model.at(time), case.x[:20]) for time in case.r.grid])
    np.testing.assert_allclose(found, case.r.risks, rtol=0.015, atol=0)


@pytest.mark.parametrize(("competing", "tolerance"), [(False, 1e-6), (True, 1e-4)])
def test_auc_and_brier_score_match_risk_regression(case, monkeypatch, competing, tolerance):
    log_odds = unshrunk(case, monkeypatch, competing=competing).log_odds(case.x, case.x[:, :0])
    held_out = HeldOut.of_fixed(People.of(case.outcome), {PANEL: log_odds}).in_two_groups
    area, known = Concordance.of(held_out, PANEL), held_out.scores[PANEL]
    brier = risk_tables(known, expit(known) > 0.5, held_out)["performance"]["brier"]
    expected = case.r.auc[competing], case.r.brier[competing]
    assert (area.value, brier) == pytest.approx(expected, abs=tolerance)
    assert area.variance**0.5 == pytest.approx(case.r.auc_error[competing], rel=0.02)


@pytest.mark.parametrize("seed", range(10))
def test_fits_and_c_indices_match_slow_twins(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rng.integers(15, 80), 3)).round(seed % 3)
    times = rng.exponential(np.exp(-x[:, 0])).round(seed % 2)
    events = rng.random(len(x)) < rng.uniform(0.5, 1.2)
    outcome = Survival.of(events, times)
    np.testing.assert_allclose(outcome.fit(x).slopes, twins.cox_slopes(x, times, events, 0), atol=1e-6)
    found = Concordance.of_fixed(x[:, 0], People.of(outcome)).value
    assert found == pytest.approx(twins.harrell(x[:, 0], times, events))
    precedes = events[:, None] & ((times > times[:, None]) | ((times == times[:, None]) & ~events))
    np.testing.assert_allclose(outcome.response, precedes.mean(axis=1) - precedes.mean(axis=0), atol=1e-12)
