"""Whom can I rule out, and is it better than what we use?"""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss

import evopanel as ep
from evopanel._models.cutoffs import _cut_off_below
from support import follow_up_trials
from support.clinic_trials import zone_findings
from support.studies import QUICK


def markers(people, seed=0, strength=1.0):
    """Tau and amyloid share a dilution that only their ratio cancels. The old test is weak."""
    rng = np.random.default_rng(seed)
    ill, dilution = np.arange(people) % 3 == 0, rng.normal(0, 0.5, people)
    logs = dilution[:, None] + 0.2 * (rng.normal(size=(people, 2)) + strength * np.outer(ill, [1, -1]))
    others = {
        "old": rng.normal(0.4 * ill),
        "noise": rng.normal(size=people),
        "age": rng.normal(70, 5, people),
    }
    frame = pd.DataFrame(np.exp(logs) * [300, 900], columns=["tau", "amyloid"])
    return frame.assign(**others, id=[f"p{at}" for at in range(people)], dx=np.where(ill, "AD", "Control"))


def study(frame, **roles):
    roles = {"adjust": "age", "subject": "id", "ratios": {"ratio": ("tau", "amyloid")}, **roles}
    return ep.Study(frame, "dx", "AD", "Control", **roles)


@cache
def usual():
    rivals = {"usual care": ["old", "age"], "both": ["tau", "amyloid"]}
    return study(markers(600), exclude="old").find_panel(1, rivals=rivals, prevalence=0.1, **QUICK)


def test_the_zones_hold_in_new_people():
    new = markers(20_000, 99)
    results = (study(markers(300, seed)).find_panel(1, **QUICK) for seed in range(8))
    means = pd.DataFrame(zone_findings(result, new) for result in results).mean()
    assert means[["sensitivity", "specificity"]].tolist() == pytest.approx([0.9, 0.9], abs=0.02)
    assert means.filter(like="covered").mean() >= 0.92


def test_the_zones_are_those_of_the_held_out_calls_at_the_given_prevalence():
    held = usual().predictions
    cases, controls = (own["zone"].value_counts(normalize=True) for _, own in held.groupby("dx"))
    everyone = 0.1 * cases + 0.9 * controls
    expected = {
        "sensitivity": 1 - cases["rule out"],
        "specificity": 1 - controls["rule in"],
        "negative_likelihood_ratio": cases["rule out"] / controls["rule out"],
        "grey_zone": everyone["grey"],
        "ppv": 0.1 * cases["rule in"] / everyone["rule in"],
        "npv": 0.9 * controls["rule out"] / everyone["rule out"],
    }
    assert usual().zones["value"][list(expected)].to_dict() == pytest.approx(expected)


def test_other_demands_move_the_cutoffs_and_a_strong_marker_has_no_grey_zone():
    strict = study(markers(600)).find_panel(1, sensitivity=0.98, specificity=0.7, **QUICK).zones["value"]
    assert [strict["sensitivity"], strict["specificity"]] == pytest.approx([0.98, 0.7], abs=0.03)
    strong = study(markers(300, strength=2.3)).find_panel(1, **QUICK)
    assert strong.zones["value"]["grey_zone"] == 0
    assert "no grey zone" in str(strong)
    assert set(strong.model.predict(markers(500, 1))["zone"]) <= {"rule out", "rule in", ""}


@pytest.mark.parametrize(("low", "is_ruled_out"), [(18, False), (9, True)])
def test_equal_scores_are_ruled_out_only_if_all_of_them_may_be(low, is_ruled_out):
    assert (_cut_off_below(1.0 * (np.arange(100) >= low), np.ones(100), 0.1) > 0) == is_ruled_out


def test_a_ratio_is_computed_from_the_raw_columns(tmp_path):
    assert usual().panel == ["ratio"]
    usual().model.save(tmp_path / "model.json")
    model = ep.load(tmp_path / "model.json")
    new = pd.DataFrame(
        {"tau": [300, 600, 0, 300, 300, 3e6], "amyloid": [900, 1800, 900, 0, None, 9e6], "age": 70}
    )
    found = model.predict(new)
    assert found["probability"][0] == found["probability"][1] > 0
    assert found["reason"][2:5].str.contains("no value for 'ratio'").all()
    assert "check its units" in found["reason"][5]
    assert "([tau] / [amyloid])" in model.equation
    with pytest.raises(ValueError, match="needs 'amyloid'"):
        model.predict(new.drop(columns="amyloid"))


def test_a_ratio_costs_its_two_tests():
    costs = {"tau": 50, "amyloid": 30, "old": 1, "noise": 1}
    both = study(markers(300), features=["old", "noise"])
    assert both.find_panel(1, costs=costs, budget=80, **QUICK).cost == 80
    assert both.find_panel(1, costs=costs, budget=79, **QUICK).panel != ["ratio"]
    with pytest.raises(ValueError, match="no entry for 'amyloid'"):
        both.find_panel(costs={"tau": 50, "old": 1, "noise": 1})


def test_rivals_are_compared_on_the_same_folds():
    result = usual()
    old, both = result.rivals.loc["usual care"], result.rivals.loc["both"]
    assert min(old["difference_low"], old["net_benefit_difference_low"], -old["brier_difference_high"]) > 0
    assert both["difference_low"] < 0 < both["difference_high"]
    held = result.predictions
    briers = [
        brier_score_loss(held["dx"] == "AD", held[name]) for name in ("probability", "rival: usual care")
    ]
    assert [result.performance["brier"], old["brier"]] == pytest.approx(briers)
    assert old["brier_difference"] == pytest.approx(briers[0] - briers[1])
    assert "Against usual care: the panel is better" in " ".join(str(result).split())


def test_a_study_of_fixed_features_validates_that_panel():
    fixed = study(markers(600), ratios=None, always=["tau", "amyloid"], features=[]).find_panel(**QUICK)
    assert fixed.panel == ["tau", "amyloid"]
    assert fixed.has_signal
    assert fixed.auc.value == usual().rivals.loc["both", "auc"]
    report = fixed._files()["report.html"]
    assert "fixed in advance" in report
    assert "genetic" not in report


def test_predictions_have_each_person_once_in_each_repeat_and_are_saved_on_request(tmp_path):
    held = usual().predictions
    assert held.groupby("repeat")["id"].apply(list).tolist() == [markers(600)["id"].tolist()] * 2
    assert held.groupby("repeat")["fold"].nunique().tolist() == [5, 5] == [held["fold"].max() + 1] * 2
    usual().save(tmp_path, predictions=True)
    assert len(pd.read_csv(tmp_path / "tables" / "predictions.csv")) == 1200
    usual().save(tmp_path)
    assert not any("p599" in path.read_text() for path in tmp_path.rglob("*.*"))


def test_follow_up_times_have_zones_rivals_and_fixed_panels():
    rng, world = (
        np.random.default_rng(0),
        {"effects": np.array([1, -0.7, 0.1, 0]), "by_age": 0.5, "deaths": 0.05},
    )
    frame, settings = follow_up_trials.followed(rng, 800, **world), {"horizon": 5, **QUICK}
    result = follow_up_trials.study(frame, adjust="age").find_panel(2, rivals={"weak": "x2"}, **settings)
    true = result.model.validate(follow_up_trials.followed(rng, 20_000, **world)).zones["value"]
    assert [true["sensitivity"], true["specificity"]] == pytest.approx([0.9, 0.9], abs=0.03)
    assert result.rivals.loc["weak", "c_index_difference_low"] > 0
    fixed = follow_up_trials.study(frame, adjust="age", always="x2", features=[]).find_panel(**settings)
    assert fixed.c_index.value == result.rivals.loc["weak", "c_index"]
    assert "report.html" in fixed._files().keys() & result._files().keys()


@pytest.mark.parametrize(
    ("roles", "settings", "message"),
    [
        ({"ratios": {"r": "tau"}}, {}, "two columns"),
        ({"ratios": {"old": ("tau", "amyloid")}}, {}, "already has a column"),
        ({"ratios": {"r": ("tau", "amyliod")}}, {}, "Did you mean 'amyloid'"),
        ({"ratios": {"r": ("tau", "dx")}}, {}, "given as outcome"),
        ({"ratios": {"r": ("tau", "id")}}, {}, "does not hold amounts"),
        ({}, {"rivals": ["old"]}, "must map names"),
        ({}, {"rivals": {"r": "dx"}}, "given as outcome"),
        ({}, {"rivals": {"r": "age"}}, "only adjust columns"),
        ({}, {"sensitivity": 90}, "such as 0.3"),
        ({}, {"prevalence": 0}, "between 0 and 1"),
    ],
)
def test_bad_arguments_are_refused_by_their_cause(roles, settings, message):
    with pytest.raises(ValueError, match=message):
        study(markers(60), **roles).find_panel(**settings)
