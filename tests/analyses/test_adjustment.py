import numpy as np
import pandas as pd
import pytest
from scipy import stats

import evopanel as ep
from evopanel import _core
from evopanel._analyses.adjustment.grid import CALLED_CASE, Grid
from evopanel._models.prefilter import Prefilter
from evopanel._parallel.jobs import Job
from evopanel._stats.tests import holm, repeated_split_p
from evopanel._validation.evaluator import Evaluation, OuterFolds
from support import adjustment_trials, grid_twin
from support.studies import study


def compare(data, groups=None, roles=None, **settings):
    chosen = study(data, **{"adjust": ["age", "sex"], **(roles or {})})
    return chosen.compare_adjustments(groups, **{"n_splits": 20, "random_state": 0, **settings})


@pytest.mark.parametrize(("case", "control"), [("AD", "Control"), ("pMCI", "sMCI")])
def test_the_grid_agrees_with_its_twin_call_for_call(case, control):
    cohort = ep.make_cohort(110, random_state=1).query("group in [@case, @control, 'Control']")
    cohort = cohort.assign(site=np.resize(["a", "b", "c"], len(cohort)))
    cohort.loc[cohort.index[::17], "thickness_01"] = np.nan
    roles = {
        "adjust": ["age", "sex", "site"],
        "reference": "Control",
        "features": ["thickness_*", "mmse", "type*"],
    }
    inside = ep.Study(cohort, "group", case, control, **roles)._intake.cohort
    sets = [(0,), (1,), (2,), (0, 1), (0, 2), (0, 1, 2)]
    grid = Grid(
        {"all": list(range(len(inside.features.names)))}, sets, Prefilter(0.01, 0.1), 1.0, 10, smote=False
    )
    evaluation = Evaluation(inside, grid.learn, OuterFolds(10, 1).deal(inside.people, seed=0), seed=0)
    x, y = cohort[list(inside.features.names)].to_numpy(float), (cohort["group"] == case).to_numpy(int)
    blocks = [pd.get_dummies(cohort[[name]]).to_numpy(float) for name in roles["adjust"]]
    for (train, test), task in list(zip(evaluation.splits, evaluation.tasks, strict=True))[:4]:
        healthy = np.setdiff1d(np.flatnonzero(cohort["group"] == "Control"), test)
        ours = task(Job(2))[0]["group 0"] & CALLED_CASE > 0
        np.testing.assert_array_equal(ours, grid_twin.one_split(x, y, blocks, train, test, healthy, sets))


def test_the_grid_has_every_cell_and_the_papers_tables(clinic, tmp_path):
    result = compare(clinic, {"good": ["a", "b"], "poor": "[cd]"}, {"describe": "site"})
    assert len(result.grid) == 2 * (1 + 3 * 3)
    assert set(result.grid["method"]) == {"none", "correction", "stratification", "both"}
    assert set(result.grid["nuisances"]) == {(), ("age",), ("sex",), ("age", "sex")}
    assert (result.grid["paper_p"] <= result.grid["corrected_p"]).all()
    assert (result.grid["corrected_p"] <= result.grid["adjusted_p"]).all()
    assert result.best_single["nuisances"].map(len).tolist() == [0, 1, 1, 1] * 2
    assert (
        result.best_set["accuracy"].max()
        == result.by_count["accuracy"].max()
        == result.grid["accuracy"].max()
    )
    assert result.surviving.set_index("feature")["share_of_splits"]["a"] == 1
    assert result.single_features.loc["a", "raw"] > 0.8 > result.nuisances_alone["accuracy"].max()
    assert result.demographics.loc["people", ["case", "control"]].tolist() == ["40", "80"]
    assert result.demographics.loc["site", "total"].startswith("east: ")
    result.save(tmp_path)
    assert "age; sex" in (tmp_path / "tables/grid.csv").read_text()


def test_an_emptied_group_is_marked_and_has_no_nan(clinic):
    result = compare(clinic, p_threshold=1e-200)
    assert (result.grid["note"] == "the filter left no feature in 100% of splits").all()
    assert (result.grid["no_feature"] == 1).all()
    assert result.grid.notna().all(axis=None)
    assert result.nested.notna().all(axis=None)
    assert "were not assessed" in result.recommendation


def test_a_gain_from_age_alone_is_no_reason_to_adjust(clinic):
    clinic["age"] += 15 * (clinic["diagnosis"] == "AD")
    clinic[["a", "b"]] = np.random.default_rng(1).normal(size=(120, 2))
    result = compare(clinic, {"noise": ["a", "b"]}, p_threshold=1, min_class_size=2)
    assert result.grid["gain"].max() > 0.05
    assert result.recommendation.startswith("No method of adjustment clearly")


def test_a_difference_that_the_filter_hides_is_pointed_out(clinic):
    clinic["c"] += (clinic["age"] - clinic["age"][::3].mean()) * (clinic["diagnosis"] == "AD")
    assert "dropped c," in compare(clinic, {"tests": ["a", "c"]}).recommendation


def test_further_visits_do_not_help_a_feature_through_the_filter(clinic):
    once = study(clinic)._intake.cohort
    often = study(clinic.assign(id=range(120)).loc[clinic.index.repeat(5)], subject="id")._intake.cohort
    np.testing.assert_array_equal(Prefilter(0.01, 0.1).apply(often)[1], Prefilter(0.01, 0.1).apply(once)[1])


@pytest.mark.parametrize("exposed", [2, 10])
def test_a_rare_exposure_raises_few_false_flags(exposed):
    flagged = []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        data = pd.DataFrame(np.c_[rng.normal(size=(200, 10)), rng.random((200, 10)) < 0.15])
        data = data.assign(alcohol=np.arange(200) < 2 * exposed, diagnosis=["AD", "Control"] * 100)
        table = study(data, adjust="alcohol").interaction_types()
        flagged.append(table[["type_2", "type_3"]].any())
    assert pd.DataFrame(flagged).sum().max() <= 4
    assert table["tested"].all() == (exposed == 10)


def test_a_cell_depends_on_neither_threads_nor_width_nor_the_other_sets(clinic, monkeypatch):
    whole, part = compare(clinic, n_jobs=1), compare(clinic, sets=[["sex"]], n_jobs=2)
    for width in _core.simd_widths():
        monkeypatch.setenv("EVOPANEL_SIMD", width)
        assert whole._files() == compare(clinic, n_jobs=2)._files()
    assert (
        whole.grid["accuracy"][whole.grid["nuisances"] == ("sex",)].tolist()
        == part.grid["accuracy"][1:].tolist()
    )


def test_each_planted_type_has_its_winner():
    none, type2, type3 = (
        pd.DataFrame(adjustment_trials.winner_trial(kind, seed, n_splits=10) for seed in range(4)).mean()
        for kind in (0, 2, 3)
    )
    assert none[["correction", "stratification"]].max() < none["none"] + 0.01
    assert type2["correction"] > max(type2["stratification"], type2["none"] + 0.08)
    assert type3["stratification"] > max(type3["correction"], type3["none"]) + 0.08
    assert [none["advised"], type2["advised"], type3["advised"]] == [0, 1, 1]


def test_on_noise_the_best_cell_looks_good_and_the_nested_one_does_not():
    means = pd.DataFrame(adjustment_trials.noise_trial(60, seed, n_splits=10) for seed in range(8)).mean()
    assert means["apparent gain"] > 0.02
    assert means["nested gain"] == pytest.approx(0, abs=0.03)
    assert means["advised"] == 0


@pytest.mark.parametrize("kind", range(4))
def test_each_planted_type_is_detected_and_the_others_seldom(kind):
    rates = pd.DataFrame(adjustment_trials.types_trial(kind, seed) for seed in range(30)).mean()
    assert rates.pop(f"type_{kind}") >= 0.9
    assert rates.max() <= 0.2


def test_types_cover_categories_gaps_and_spread(clinic):
    rng, big = (
        np.random.default_rng(0),
        pd.concat([clinic] * 4, ignore_index=True)[["age", "site", "diagnosis"]],
    )
    noise, west = rng.normal(size=(3, 480)), big["site"] == "west"
    big = big.assign(shifted=(noise[0] + west).mask(big.index % 5 == 0), wider=noise[1] * (big["age"] - 55))
    big["bowl"] = noise[2] + ((big["age"] - 75) / 9) ** 2
    big["grade"] = pd.cut(noise[2] + big["age"] / 5, 3, labels=list("xyz"))
    table = study(big, adjust=["age", "site"]).interaction_types().set_index(["feature", "nuisance"])
    assert table.notna().all(axis=None)
    assert table.loc[("shifted", "site"), "type_2"]
    assert table.loc[("wider", "age"), "remedy"].startswith("stratify")
    assert table.loc[("bowl", "age"), "type_2"]
    assert table.loc[("grade", "age"), "type_2"]


def test_the_paired_tests_follow_their_formulas():
    gains = np.random.default_rng(0).normal(0.01, 0.03, (100, 1))
    assert repeated_split_p(gains) == pytest.approx(stats.ttest_1samp(gains, 0).pvalue)
    t = gains.mean() / np.sqrt((1 / 100 + 1 / 9) * gains.var(ddof=1))
    assert repeated_split_p(gains, 1 / 9) == pytest.approx(2 * stats.t.sf(abs(t), 99))
    assert holm(np.array([0.04, 0.01, 0.03])) == pytest.approx([0.06, 0.03, 0.06])


def test_table_1_tells_close_ages_apart(csf):
    chosen = ep.Study(csf, "Class", "Impaired", "Control", adjust="age", features="tau")
    ages = chosen.compare_adjustments(n_splits=10).demographics.loc["age"]
    assert ages["case"].split()[0] != ages["control"].split()[0]


def test_the_data_of_the_figures(clinic):
    result = compare(clinic)

    def control_slope(adjust):
        points = result.scatter("a", "age", adjust).query("group == 'control'")
        return np.polyfit(points["nuisance"], points["fitted"], 1)[0]

    assert control_slope(None) == pytest.approx(-0.05, abs=0.03)
    assert control_slope("age") == pytest.approx(0, abs=1e-12)
    with pytest.raises(ValueError, match="categorical"):
        result.profile("site", "age")
    by_sex = result.profile("a", "sex").set_index(["group", "nuisance"])
    assert by_sex.loc[("case", "F"), "mean"] == pytest.approx(
        clinic.query("diagnosis == 'AD' and sex == 'F'")["a"].mean()
    )
    stratum = result.stratum(5, "sex")
    assert stratum.tolist() == (clinic["sex"] == clinic["sex"][5]).tolist()
    curves = result.densities("a", within=stratum)
    np.testing.assert_allclose(np.trapezoid(curves, curves.index, axis=0), 1, atol=0.02)
    assert curves["case"].idxmax() < curves["control"].idxmax()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"roles": {"adjust": None}}, "needs adjust"),
        ({"groups": {"MRI": "thick*"}}, "group 'MRI'"),
        ({"groups": {"MRI": []}}, "groups must map"),
        ({"sets": [["site"]]}, "no column 'site'"),
        ({"sets": [[]]}, "non-empty"),
        ({"width": -1}, "width"),
        ({"p_threshold": 5}, "p_threshold"),
    ],
)
def test_a_bad_argument_is_named(clinic, arguments, message):
    with pytest.raises(ValueError, match=message):
        compare(clinic, **arguments)


def test_past_ten_nuisances_the_sets_must_be_listed(clinic):
    many = clinic.join(pd.DataFrame(np.random.default_rng(0).normal(size=(120, 11))).add_prefix("n"))
    with pytest.raises(ValueError, match="2,047 sets"):
        compare(many, roles={"adjust": "n*"})
    assert len(compare(many, roles={"adjust": "n*"}, sets=["n1", ["n2", "n3"]]).grid) == 7


def test_the_simulated_cohort_says_so_and_is_consistent():
    cohort = ep.make_cohort(30, random_state=0)
    assert cohort["subject"].str.startswith("simulated").all()
    assert (cohort["conversion_months"].notna() == (cohort["group"] == "pMCI")).all()
    assert not (cohort["conversion_months"] > cohort["last_seen_months"]).any()


def test_a_gain_that_the_nuisances_together_explain_is_not_advised():
    rng = np.random.default_rng(1)
    ill = np.arange(300) % 2
    nuisances = rng.normal(size=(300, 3)) + 0.8 * ill[:, None]
    features = pd.DataFrame(rng.normal(size=(300, 20)) + (nuisances @ [1, 1, -1])[:, None]).add_prefix("x")
    table = features.assign(**dict(zip("uvw", nuisances.T, strict=True)), y=ill)
    result = ep.Study(table, "y", 1, 0, adjust=[*"uvw"]).compare_adjustments(n_splits=20, random_state=0)
    assert result.nested["nuisances_alone"].item() > result.nuisances_alone["balanced_accuracy"].max() + 0.05
    assert not result.nested["helps"].item()
    assert "which may explain the gain" in result.recommendation
