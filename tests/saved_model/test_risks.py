"""The risks of the model that users take home."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from sklearn.metrics import roc_auc_score

import evopanel as ep
from support import risk_trials
from support.studies import QUICK, quick, study


def ageing(count, seed=0):
    """Risk rises with age, a and b fall with age and with disease, and `level` is skewed."""
    rng = np.random.default_rng(seed)
    age, frailty = rng.uniform(60, 90, count), rng.normal(size=count)
    ill = rng.random(count) < expit(0.12 * (age - 78) + 1.5 * frailty)
    tests = rng.normal(size=(count, 12)) - 0.08 * age[:, None] - np.outer(frailty, [1.5, 1.5] + [0] * 10)
    table = pd.DataFrame(tests, columns=list("abcdefghijkl")).assign(age=age)
    level = np.exp(frailty + rng.normal(size=count))
    return table.assign(level=level, diagnosis=np.where(ill, "AD", "Control"))


@pytest.mark.parametrize("method", ["consensus", "best", "exact", "published", "replicate"])
def test_risks_are_right_for_new_people_of_each_age(method):
    if method == "replicate":
        result = study(ageing(500), adjust="age").replicate_search(n_splits=10, **QUICK)
    else:
        result = quick(ageing(500), {"method": method}, adjust="age")
    new = ageing(5000, seed=1)
    errors = result.model.predict(new)["probability"] - (new["diagnosis"] == "AD")
    assert errors.groupby(pd.qcut(new["age"], 4)).mean().abs().max() < 0.07
    assert 0.8 < result.model.validate(new).performance["calibration_slope"] < 1.25


@pytest.mark.parametrize("method", ["consensus", "best", "published"])
def test_risks_on_noise_stay_near_the_share_of_cases(method):
    rng, y, near = np.random.default_rng(0), np.arange(100) < 40, []
    for seed in range(12):
        settings = {} if method == "consensus" else {"n_runs": 1, "n_generations": 10}
        model = ep.PanelClassifier(method, random_state=seed, **settings).fit(rng.normal(size=(100, 37)), y)
        near.append(np.abs(model.predict_proba(rng.normal(size=(200, 37)))[:, 1] - 0.4) < 0.15)
    assert np.mean(near) > 0.95


def test_the_panel_score_is_the_log_odds_less_the_terms_for_age():
    table = ageing(300)
    model = quick(table, adjust="age").model
    found, coefficients = model.predict(table), model.coefficients["coefficient"]
    rest = coefficients["(intercept)"] + coefficients["age"] * table["age"]
    assert_allclose(logit(found["probability"]), found["panel_score"] + rest)
    without = quick(table, {"include_nuisances": False}, adjust="age").model
    assert "age" not in without.coefficients.index
    assert_allclose(without.predict(table)["panel_score"], found["panel_score"])


def test_the_matched_auc_owes_nothing_to_the_terms_for_age():
    included, left_out = (
        quick(ageing(300), {"include_nuisances": own}, adjust="age") for own in (True, False)
    )
    assert included.matched_auc == left_out.matched_auc
    assert included.auc.value > left_out.auc.value
    assert_allclose(included.baselines["matched_auc"], left_out.baselines["matched_auc"])


def test_the_reference_group_changes_only_how_the_model_is_written():
    table = ageing(300)
    X, y = table.drop(columns="diagnosis"), table["diagnosis"]
    first, second = (
        ep.PanelClassifier(adjust="age", reference=label, random_state=0).fit(X, y).predict_proba(X)
        for label in ("Control", "AD")
    )
    assert_allclose(first, second, atol=0.005)


def test_gains_are_over_always_and_the_nuisances_together():
    result = quick(ageing(300).drop(columns=["a", "b", "level"]), adjust="age", always="c")
    aucs = result.baselines["auc"]
    assert aucs["always alone"] == pytest.approx(aucs["nuisances alone"], abs=0.03)
    assert not result.has_signal


@pytest.mark.parametrize("included", [True, False])
def test_neither_a_gap_nor_a_rare_level_carries_age(included):
    table = ageing(400)[["a", "age", "diagnosis"]]
    table = table.assign(
        rare=(table.index % 50 == 0) * 1, sparse=table["age"].where(table.index % 3 == 0) ** 2
    )
    table["sparse"] += np.random.default_rng(0).normal(0, 500, 400)
    model = quick(table, {"max_features": 3, "include_nuisances": included}, adjust="age").model
    assert sorted(model.panel) == ["a", "rare", "sparse"]
    correction, ages = model._contents.fitted.preparation.correction, np.array([62.0, 75, 88])
    typical = correction.expected(ages[:, None])[:, model.panel.index("a")]
    found = model.predict(pd.DataFrame({"age": ages, "a": typical, "rare": 0, "sparse": np.nan}))
    assert np.ptp(found["panel_score"]) < 1e-9


def test_logs_are_printed_and_the_printed_equation_is_the_model():
    table = ageing(300).assign(site=np.resize(["east", "north", "west"], 300), sex=np.resize(["F", "M"], 300))
    model = quick(table, adjust=["age", "sex"], always=["site", "level"]).model
    assert model.coefficients["log"].to_dict()["level"] == 1
    assert "log(min(max([level]" in model.equation
    for row in (table["level"].idxmin(), table["level"].idxmax(), 0, 1):

        def value(match, person=table.loc[row]):
            name, _, level = match[1].partition(" = ")
            return f"({int(person[name] == level) if level else person[name]})"

        known = {"log": np.log, "exp": np.exp}
        exec(re.sub(r"\[(.*?)\]", value, model.equation), known)
        assert known["probability"] == pytest.approx(
            model.predict(table.loc[[row]])["probability"][row], abs=1e-5
        )


def test_nothing_printed_ignores_the_selection(clinic):
    result = quick(clinic, adjust="age", always="c")
    for table in (result.coefficients, result.odds_ratios, result.model.coefficients):
        assert {"p", "low", "high", "standard_error"}.isdisjoint(table.columns)
    p_values = result.demographics["p_control_case"]
    assert p_values[["a", "b"]].isna().all()
    assert p_values[["age", "c"]].notna().all()


def test_text_is_not_taken_for_true(clinic):
    with pytest.raises(ValueError, match="include_nuisances must be True or False"):
        quick(clinic, {"include_nuisances": "False"})


def test_paquids_risks_are_right_by_age_and_coin_flips_stay_out(shared):
    assert max(risk_trials.by_age(seed=0).values()) < 0.07
    assert np.mean([list(risk_trials.coin_flips(seed).values()) for seed in range(4)]) <= 1


def test_a_nearly_empty_column_does_not_ruin_another_hospital(shared):
    assert min(risk_trials.other_hospital(seed=0).values()) >= 0.84


def test_the_sickest_are_still_cases_with_two_tests_blank(shared):
    auc, called = risk_trials.blanked(seed=0).values()
    assert auc >= 0.98
    assert called >= 19
    doubts = ep.Study(shared / "adrc_neuropsych.csv", "group", "D+", "D-").doubts
    assert any("gaps follow the outcome" in doubt for doubt in doubts)


def one_marker(count, share, effect, seed):
    """Only the first of five columns tells anything."""
    rng = np.random.default_rng(seed)
    y = rng.random(count) < share
    return (
        pd.DataFrame(rng.normal(size=(count, 5)) + np.outer(y, [effect, 0, 0, 0, 0]), columns=list("abcde")),
        y,
        rng,
    )


def test_clipping_leaves_the_signal_in_the_oldest_and_at_an_offset_site():
    def draw(count, seed):
        X, y, rng = one_marker(count, 0.4, 1.5, seed)
        X = X.assign(age=rng.normal(72, 8, count), site=1 * (rng.random(count) < 0.03))
        return X.assign(a=X["a"] + 0.25 * (X["age"] - 72) + 8 * X["site"]), y

    model = ep.PanelClassifier(max_features=1, adjust=["age", "site"], random_state=0).fit(
        *draw(1000, seed=0)
    )
    new, y = draw(30_000, seed=1)
    risk = model.predict_proba(new)[:, 1]
    for rows in (new["age"] > 88, new["site"] == 1):
        assert roc_auc_score(y[rows], risk[rows]) > 0.82


def test_clipping_does_not_flatten_the_cases_of_a_rare_outcome():
    model = ep.PanelClassifier(max_features=1, random_state=0).fit(*one_marker(3000, 0.01, 4, seed=0)[:2])
    new, y, _ = one_marker(100_000, 0.01, 4, seed=1)
    risk = model.predict_proba(new)[:, 1]
    for rows in (new["a"].between(2.1, 2.6), new["a"] > 3.5):
        assert risk[rows].mean() == pytest.approx(y[rows].mean(), abs=0.12)


def test_sites_scatter_the_risks_only_as_far_as_they_truly_differ():
    spreads = {0: [], 1.5: []}
    for seed in range(8):
        for true_spread, found in spreads.items():
            X, _, rng = one_marker(200, 0.5, 0, seed)
            site = np.arange(200) % 10
            y = rng.random(200) < expit(true_spread * np.resize([-1, 1], 10)[site])
            y[:10] = False  # Each site needs a control.
            model = ep.PanelClassifier(adjust="site", n_runs=8, random_state=0)
            model.fit(X.assign(site=[f"s{own}" for own in site]), y)
            found.append(model.coefficients_["coefficient"].filter(like="site").std())
    assert np.mean(spreads[0]) < 0.2
    assert np.mean(spreads[1.5]) == pytest.approx(1.5, abs=0.3)


def test_a_good_model_is_not_cautioned_because_the_search_added_nothing(clinic):
    result = quick(clinic, always=["a", "b"], adjust="age")
    assert not result.has_signal
    assert (result.model.predict(clinic)["caution"] == "").all()
