"""Will it work at another hospital?"""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.metrics import roc_auc_score

import evopanel as ep
from evopanel._saved_model.calculator import calculator
from evopanel._stats.pooling import Pooled
from support import follow_up_trials, studies
from support.clinic_trials import hospitals, site_noise_trial
from support.studies import QUICK

SHARES = [0.2, 0.35, 0.5, 0.5, 0.65, 0.8]


def quick(frame, adjust="age", **settings):
    study = ep.Study(frame, "y", 1, 0, site="site", adjust=adjust)
    return study.find_panel(**{"max_features": 2, **QUICK, **settings})


@cache
def usual(*adjust):
    return quick(hospitals(np.random.default_rng(0), SHARES), list(adjust))


def elsewhere(people=4000, share=0.3):
    """Its x0 reads three SDs high."""
    frame = hospitals(np.random.default_rng(1), [share], people, offset_sd=0).sample(frac=1, random_state=0)
    return frame.assign(site="new", x0=frame["x0"] + 3)


@pytest.mark.parametrize("corrected", [False, True])
def test_knowing_the_site_earns_nothing(corrected):
    settings = {name: value for name, value in QUICK.items() if name != "random_state"}
    found = np.mean([site_noise_trial(corrected, seed, **settings) for seed in range(6)], axis=0)
    np.testing.assert_allclose(found[:3], 0.5, atol=0.05)


@pytest.mark.parametrize("adjust", [(), ("age",), ("site",), ("site", "age")])
def test_the_site_is_no_term_and_each_is_left_out(adjust):
    result = usual(*adjust)
    assert set(result.panel) == {"x0", "x1"}
    assert not result.coefficients.index.str.contains("site").any()
    assert result.sites["cases"].tolist() == [60 * share for share in SHARES]
    assert result.new_site_auc.low < 0.846 < result.new_site_auc.high
    assert f"The AUC expected at a new site is {result.new_site_auc.value:.2f}" in result.verdict


def test_the_auc_counts_pairs_within_a_fold_and_site():
    cells = [
        own
        for _, own in usual("age").predictions.groupby(["repeat", "fold", "site"])
        if own["y"].nunique() > 1
    ]
    pairs = [own["y"].sum() * (1 - own["y"]).sum() for own in cells]
    aucs = [roc_auc_score(own["y"], own["probability"]) for own in cells]
    assert usual("age").auc.value == pytest.approx(np.average(aucs, weights=pairs))


def test_nothing_of_a_site_reaches_the_model_that_scores_it():
    frame = hospitals(np.random.default_rng(0), SHARES)
    frame.loc[frame["site"] == "site 2", "y"] ^= 1
    flipped, plain = (
        quick(frame, ["site", "age"]).sites.loc["site 2"],
        usual("site", "age").sites.loc["site 2"],
    )
    assert flipped["predicted"] == plain["predicted"]
    assert flipped["auc"] == pytest.approx(1 - plain["auc"])


@pytest.mark.parametrize("adjust", ["age", ["age", "site"]])
def test_sites_of_one_class_or_a_handful_of_people(adjust):
    rng = np.random.default_rng(0)
    frame = pd.concat(
        [hospitals(rng, [0.4, 0.5, 1, 0]), hospitals(rng, [0.5], 3).assign(site="Dr Private")],
        ignore_index=True,
    )
    result = quick(frame, adjust)
    assert result.sites["auc"].isna().tolist() == [False, False, True, True]
    assert result.sites["observed"].tolist() == [0.4, 0.5, 1, 0]
    assert "too few sites to tell" in result.verdict
    assert np.isnan(result.new_site_auc.value)
    assert not any("Private" in text for text in result._files().values())


def test_pooling_matches_metafor(reference):
    for case in reference("pooling"):
        pooled = Pooled.of(np.array(case["values"]), np.array(case["errors"]))
        found = [pooled.mean, pooled.error, pooled.tau, *pooled.prediction_interval()]
        np.testing.assert_allclose(
            found, [case[name] for name in ("mean", "error", "tau", "low", "high")], atol=1e-5
        )


def test_the_prediction_interval_holds_a_ninth_site():
    rng, held = np.random.default_rng(0), []
    for _ in range(600):
        true, errors = rng.normal(1.5, 0.5, 9), rng.uniform(0.15, 0.25, 8)
        low, high = Pooled.of(rng.normal(true[:8], errors), errors).prediction_interval()
        held.append(low <= true[8] <= high)
    assert 0.9 <= np.mean(held) <= 0.98


@pytest.mark.parametrize("adjust", [("age",), ("site", "age")])
def test_a_new_site_is_scored_with_a_caution_until_the_model_is_adapted(adjust, tmp_path):
    usual(*adjust).model.save(tmp_path / "model.json")
    model, new = ep.load(tmp_path / "model.json"), elsewhere()
    local, others = new[:300], new[300:]
    before = model.predict(others)
    assert before["caution"][before["reason"] == ""].str.contains("seen nobody from this site").all()
    assert (before["reason"] == "").mean() > 0.99
    assert "this site" not in model.predict(others[:1].assign(site="site 1"))["caution"].item()

    model.adapt(local[local["y"] == 0], prevalence=0.3).save(tmp_path / "adapted.json")
    adapted = ep.load(tmp_path / "adapted.json")
    assert not adapted.predict(others)["caution"].str.contains("this site").any()
    assert "this site" in adapted.predict(others[:1].assign(site="site 1"))["caution"].item()
    assert model.validate(others).performance["calibration_intercept"] < -0.7
    after = adapted.validate(others)
    assert abs(after.performance["calibration_intercept"]) < 0.45
    assert after.auc.value > 0.82


def test_labelled_rows_set_the_mean_risk_and_no_case_moves_an_offset():
    model, local = usual("site", "age").model, elsewhere(400)
    adapted = model.adapt(local)
    assert adapted.predict(local)["probability"].mean() == pytest.approx(0.3)
    healthy_only = model.adapt(local[local["y"] == 0])
    for column in ("panel_score", "zone", "predicted"):
        pd.testing.assert_series_equal(adapted.predict(local)[column], healthy_only.predict(local)[column])


def test_a_prevalence_moves_the_odds_by_bayes_rule():
    model, new = usual("age").model, elsewhere(20).assign(x0=21)
    before, after = (own.predict(new) for own in (model, model.adapt(prevalence=0.1)))
    np.testing.assert_allclose(
        logit(after["probability"]) - logit(before["probability"]), logit(0.1) - logit(0.5)
    )
    assert after["zone"].equals(before["zone"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (lambda rows: {}, "needs local people"),
        (lambda rows: {"prevalence": 30}, "such as 0.3"),
        (lambda rows: {"data": rows[rows["y"] == 0][:6]}, "at least 10 healthy"),
        (lambda rows: {"data": rows[:20]}, "it takes 10"),
        (lambda rows: {"data": rows.assign(site=["a", "b"] * 50)}, "one site at a time"),
        (lambda rows: {"data": rows.drop(columns="y")}, "'y'"),
    ],
)
def test_adapt_says_what_it_lacks(arguments, message):
    with pytest.raises(ValueError, match=message):
        usual("site", "age").model.adapt(**arguments(elsewhere(100)))


def test_validation_opens_with_its_verdict_and_knows_the_training_table():
    model, new = usual("age").model, elsewhere(400)
    works = model.validate(new.assign(x0=new["x0"] - 3))
    assert works._overview().verdict.startswith("The model discriminates here")
    assert not any("trained" in doubt for doubt in works.doubts)
    assert works.demographics.loc["people", "case"] == "120"
    assert model.validate(new.assign(y=new["y"].to_numpy()[::-1])).verdict.startswith(
        "The model has failed here"
    )
    training = hospitals(np.random.default_rng(0), SHARES).sample(frac=1, random_state=0)
    assert "the table that trained the model" in model.validate(training).doubts[0]


def test_the_training_table_is_known_though_some_of_its_rows_cannot_be_scored(clinic):
    clinic.loc[:5, ["a", "b"]] = np.nan
    validated = studies.quick(clinic).model.validate(clinic)
    assert "6 left out" in repr(validated)
    assert validated.verdict.startswith("These seem to be the people who trained the model")


@pytest.mark.parametrize("adjust", ["age", "site", ["age", "site"]])
def test_follow_up_times_have_sites_too(adjust):
    rng, world = (
        np.random.default_rng(0),
        {"effects": np.array([1, -0.7, 0, 0]), "by_age": 0.5, "deaths": 0.05},
    )
    frames = [follow_up_trials.followed(rng, 150, **world).assign(site=site) for site in "abcd"]
    frames.append(follow_up_trials.followed(rng, 50, **world, last_visit=3).assign(site="late"))
    study = follow_up_trials.study(pd.concat(frames, ignore_index=True), site="site", adjust=adjust)
    result = study.find_panel(2, horizon=5, **QUICK)
    assert result.sites["auc"].isna().tolist() == [False] * 4 + [True]
    assert result.sites["c_index"].min() > 0.6
    assert result.new_site_c_index.low < result.c_index.value < result.new_site_c_index.high
    assert "figures/sites.svg" in result._files()
    faster = follow_up_trials.followed(rng, 2000, **world).assign(site="new")
    faster["years"] /= 2.3
    assert result.model.validate(faster).performance["calibration_intercept"] > 0.4
    assert (
        abs(result.model.adapt(faster[:1000]).validate(faster[1000:]).performance["calibration_intercept"])
        < 0.2
    )


def test_one_site_is_refused():
    with pytest.raises(ValueError, match="everyone has the same 'site'"):
        quick(elsewhere(100))


def test_a_person_of_no_stated_site_gets_a_caution():
    model, new = usual("age").model, elsewhere(5)
    assert model.predict(new.drop(columns="site"))["caution"].str.contains("no site is given").all()
    assert not model.predict(new.assign(site="site 1"))["caution"].str.contains("site").any()
    assert "no site is given" in calculator(model)["cautions"][-1]


def test_a_feature_that_a_site_hardly_measured_is_tabulated_and_doubted(clinic):
    result = studies.quick(clinic.assign(a=clinic["a"].mask(clinic["site"] == "west")), site="site")
    assert result.site_gaps.loc["a", "share"].to_dict() == {"east": 0, "north": 0, "west": 1}
    assert "hardly measured a feature of the panel: 'a' at 'west'." in result.doubts[-1]
    [shown] = next(one for one in result._parts()["The evidence"] if one.title == "Gaps by site").tables
    assert shown.loc["west"].tolist() == [100]
