import json

import numpy as np
import pandas as pd
import pytest

import evopanel as ep
from evopanel._analyses.replication.univariate import univariate_table
from support.studies import QUICK, quick, study


def test_it_finds_the_planted_panel_and_says_so(clinic):
    result = quick(clinic, adjust=["age", "sex"])
    assert result.panel == ["a", "b"]
    assert 0.5 < result.matched_auc.low < result.matched_auc.value < result.matched_auc.high <= 1
    assert result.verdict.startswith("The panel showed good to excellent discrimination between the AD")
    assert (result.coefficients.loc[["a", "b"], "odds_ratio"] < 1).all()
    assert result.by_size["auc"].iloc[-1] == result.baselines.loc["panel", "auc"] == result.auc.value
    assert result.by_size.loc[2, "gain"] > 0
    assert result.baselines.loc["nuisances alone", "difference_low"] > 0
    assert result.baselines.loc["nuisances alone", "matched_auc"] == pytest.approx(0.5, abs=0.03)
    assert result.stability.index[:2].tolist() == ["a", "b"]
    assert np.trapezoid(result.roc["sensitivity"], 1 - result.roc["specificity"]) == pytest.approx(
        result.auc.value, abs=0.03
    )
    assert result.calibration["rows"].sum() == 120
    assert result.performance["brier"] < result.performance["brier_of_prevalence"]


def test_without_adjust_there_is_no_matched_auc(clinic):
    result = quick(clinic)
    assert result.matched_auc is None
    assert result.baselines.index.tolist() == [
        "panel",
        "best single feature",
        "lasso of the same size",
        "all features with a ridge",
    ]


def test_one_seed_gives_the_same_files_on_one_and_two_threads(clinic):
    first, second = (quick(clinic, {"n_jobs": n_jobs}, adjust="age") for n_jobs in (1, 2))
    assert first._files() == second._files()


def test_results_by_any_column(clinic):
    clinic.loc[(clinic["sex"] == "M") & (clinic["diagnosis"] == "AD"), ["a", "b"]] += [2.4, 1.4]
    result = quick(clinic, describe="sex")
    by_sex = result.by("sex")
    assert by_sex.loc["F", "auc"] > by_sex.loc["M", "auc"] + 0.15
    assert by_sex[["cases", "controls"]].sum().tolist() == [40, 80]
    pd.testing.assert_frame_equal(result.subgroups.loc["sex"], by_sex)
    assert len(result.by("age")) == 3


def test_a_close_relative_is_offered_as_a_stand_in(clinic):
    stand_ins = quick(clinic.assign(a_in_other_units=3 * clinic["a"]), adjust="age").stand_ins
    assert stand_ins[["feature", "stand_in"]].to_numpy().tolist() == [["a", "a_in_other_units"]]
    assert stand_ins["search_score_change"][0] == pytest.approx(0, abs=1e-3)


@pytest.mark.parametrize("method", ["consensus", "published"])
def test_always_starts_the_size_table(clinic, method):
    result = quick(clinic, {"method": method}, always="site", adjust="age")
    assert result.panel == ["site", "a", "b"]
    assert result.by_size["adds"].to_dict() == {0: "site", 1: "a", 2: "b"}


def test_noise_beside_always_is_no_better_than_always(clinic):
    result = quick(clinic, always=["a", "b"], adjust="age")
    assert "not shown to do better than a and b alone" in result.verdict
    assert not result.has_signal
    assert result.baselines.loc["always alone", "auc"] == result.by_size.loc[0, "auc"]
    assert quick(clinic, always="c", adjust="age").has_signal


def test_a_date_in_describe_does_not_lose_the_result(clinic):
    result = quick(clinic.assign(seen=pd.date_range("2020", periods=120)), describe=["seen", "sex"])
    assert result.subgroups.index.unique("column").tolist() == ["sex"]


def test_people_who_become_cases_are_cases_in_the_univariate_table(clinic):
    visits = pd.concat([clinic.assign(diagnosis="Control", a=0.0), clinic]).assign(id=[*range(120)] * 2)
    table = univariate_table(study(visits, subject="id")._intake.cohort)
    assert table.loc["a", ["case_count", "control_count"]].tolist() == [40, 80]
    assert table.loc["a", "case_mean"] == pytest.approx(clinic["a"][::3].mean())


def test_a_level_absent_from_a_fold_does_not_stop_the_study(clinic):
    clinic.loc[[0, 1], "site"] = "rare"
    assert quick(clinic, adjust="site").has_signal


def test_saving_writes_strict_json_and_keeps_other_files(clinic, tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    result = quick(clinic, adjust="age")
    result.save(tmp_path)
    saved = json.loads((tmp_path / "result.json").read_text(), parse_constant=pytest.fail)
    assert saved["panel"] == result.panel
    assert saved["auc"] == vars(result.auc)
    assert saved["matched_auc"] == vars(result.matched_auc)
    assert saved["search_score"] == result.search_score
    assert {path.name for path in tmp_path.iterdir()} == {
        "notes.txt",
        "result.json",
        "model.json",
        "report.html",
        "tables",
        "figures",
        "settings.toml",
    }
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "tables/baselines.csv", index_col=0), result.baselines
    )


def test_names_stay_text(clinic, tmp_path):
    result = quick(clinic.rename(columns={"a": "<b>x</b>", "b": "=1+1"}), adjust="age")
    result.save(tmp_path)
    for html in ((tmp_path / "report.html").read_text(), result._repr_html_()):
        assert "&lt;b&gt;x&lt;/b&gt;" in html
        assert "<b>" not in html
    assert "\n'=1+1," in (tmp_path / "tables/coefficients.csv").read_text()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_generation": 3}, "Did you mean 'n_generations'"),
        ({"n_permutations": 5}, "at least 19"),
        ({"outer_folds": 41}, "40 cases and 80 controls"),
        ({"cv": [([0], [1])]}, "a number or a splitter"),
    ],
)
def test_a_bad_setting_is_named(clinic, settings, message):
    with pytest.raises(ValueError, match=message):
        quick(clinic, settings)


def test_the_replication_has_the_papers_tables(clinic, tmp_path):
    settings = QUICK | {"n_splits": 50, "n_generations": 15}
    result = study(clinic, adjust="age").replicate_search(**settings)
    assert result.monte_carlo_auc == result.runs["monte_carlo_auc"].max()
    assert result.runs["size"].is_monotonic_increasing
    assert result.frequencies[["a", "b"]].tolist() == [1, 1]
    assert result.redundancy["size"].value_counts().to_dict() == {1: 8, 2: 3, 3: 1}
    assert (result.against_random["genetic_auc"] > result.against_random["random_auc"]).all()
    assert result.stepwise["size"].tolist() == list(range(8, 0, -1))
    assert set(result.against_stepwise.index) == set(result.runs["size"])
    assert result.wald.loc[("genetic, best", "a"), "p"] < 0.001
    assert result.univariate["test"][["a", "sex", "site"]].tolist() == ["t", "chi-square", "chi-square"]
    assert result.univariate.loc["a", "case_mean"] == pytest.approx(clinic["a"][::3].mean())
    assert result.penalty_sweep["mean_size"].iloc[0] > result.penalty_sweep["mean_size"].iloc[-1]
    result.save(tmp_path)
    assert "optimistic" in (tmp_path / "report.html").read_text()


def test_on_noise_the_papers_figure_is_high_and_the_nested_one_is_not():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(77, 37)))
    noise["diagnosis"] = ["AD"] * 47 + ["Control"] * 30
    result = study(noise).replicate_search(**QUICK | {"n_splits": 50, "n_generations": 30, "n_runs": 4})
    assert result.monte_carlo_auc > 0.7
    assert result.auc.low < 0.5
    assert "not shown to be better than chance" in result.verdict


def test_an_id_among_the_described_columns_is_not_listed(clinic):
    visits = pd.concat([clinic.assign(id=range(120), mrn=[f"MRN{row:04}" for row in range(120)])] * 3)
    assert "MRN0" not in quick(visits, subject="id", describe="mrn")._files()["report.html"]


def test_a_likely_later_outcome_is_doubted_beside_the_verdict(clinic):
    died = (clinic["diagnosis"] == "AD") & (clinic.index % 2 == 0)
    result = quick(clinic.assign(died=np.where(died, "yes", "no")), adjust=["age", "sex"])
    assert "'died' all but settles" in result.doubts[0]
    assert all("all but settles" in text for text in (repr(result), result._files()["report.html"]))


def test_matched_gains_are_those_of_the_matched_aucs(clinic):
    result = quick(clinic, {"max_features": 3}, adjust="age")
    sizes, rivals = result.by_size, result.baselines.drop(["panel", "nuisances alone"])
    np.testing.assert_allclose(sizes["matched_gain"], sizes["matched_auc"].diff())
    np.testing.assert_allclose(rivals["matched_difference"], result.matched_auc.value - rivals["matched_auc"])


def test_visits_are_not_called_people(clinic):
    visits = pd.concat([clinic.assign(id=clinic.index)] * 2, ignore_index=True)
    result = quick(visits, subject="id", describe="sex")
    assert "80 from 40 cases" in repr(result)
    assert result.subgroups["cases"].sum() == 40
    assert "only 4 people" in " ".join(repr(result.model.validate(visits[visits["id"] < 12])).split())


@pytest.mark.parametrize("method", ["consensus", "best", "exact"])
@pytest.mark.parametrize("time", [None, "years"])
def test_a_study_ends_with_a_panel_and_no_claim_when_age_alone_is_fittest(method, time):
    rng = np.random.default_rng(0)
    y = np.arange(120) % 2
    table = pd.DataFrame(rng.normal(size=(120, 3)), columns=list("abc"))
    table = table.assign(y=y, age=70 + rng.normal(size=120) + 2 * y, years=rng.exponential(5, 120))
    study = ep.Study(table, "y", 1, 0, adjust="age", time=time, features=list("abc"))
    settings = {"feature_penalty": 0.9, "n_runs": 3, "outer_folds": 3, "outer_repeats": 1}
    result = study.find_panel(method=method, max_features=1, random_state=0, **settings)
    assert len(result.panel) == 1
    assert not result.has_signal
