"""What a co-author and a journal's statistician see."""

import html
import re

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from scipy import stats

import evopanel as ep
from evopanel._analyses.panel.comparisons import fewest_that_do
from evopanel._results.wording import grade, new_site_verdict, wrong_slope, wrong_spread
from evopanel._stats.tests import rank_sum_p, standardised_difference
from evopanel._validation.concordance import Concordance
from evopanel._validation.sites import NewSite
from support import reported
from support.studies import QUICK, quick, study

DISPLAY = {
    "a": {"name": "amyloid", "unit": "pg/mL"},
    "b": "word recall",
    "y": {"levels": {0: "Healthy", 1: "Demented"}},
    "male": {"levels": {0: "women", 1: "men"}},
}
EPONYMS = [
    "Youden",
    "Wilson",
    "Brier",
    "Cox",
    "Firth",
    "Holm",
    "Wald",
    "DeLong",
    "Harrell",
    "Uno",
    "Efron",
    "Kaplan",
    "Newcombe",
]
METHODS = {"lasso": "Tibshirani", "ridge": "Hoerl", "AIC": "Akaike", "REML": "Patterson", "SMOTE": "Chawla"}


@pytest.fixture
def coded(clinic):
    codes = {"y": (clinic["diagnosis"] == "AD").astype(int), "male": (clinic["sex"] == "M").astype(int)}
    return clinic.drop(columns=["diagnosis", "sex", "site"]).assign(**codes)


def of_codes(table, **roles):
    return ep.Study(table, "y", 1, 0, adjust=["age", "male"], **roles)


def page(result):
    return html.unescape(result._files()["report.html"])


def section(result, title):
    return next(one for part in result._parts().values() for one in part if one.title.startswith(title))


def test_codes_and_a_column_for_one_sex_read_as_words(coded):
    result = of_codes(coded).find_panel(2, **QUICK)
    assert "between cases (y = 1) and controls (y = 0)." in result.verdict
    assert "balanced for age and sex." in result.verdict
    assert "being a case (y = 1)" in page(result)


def test_display_changes_the_report_and_the_figures_but_no_table_or_number(coded, tmp_path):
    plain, shown = (of_codes(coded, display=own).find_panel(2, **QUICK) for own in (None, DISPLAY))
    assert (shown.auc, shown.panel) == (plain.auc, ["a", "b"])
    pd.testing.assert_frame_equal(shown.coefficients, plain.coefficients)
    pd.testing.assert_frame_equal(shown.model.predict(coded), plain.model.predict(coded))
    assert "between the Demented and Healthy groups" in shown.verdict
    assert "amyloid, word recall" in repr(shown)
    assert all(
        text in page(shown) for text in ("<label>amyloid (pg/mL)", ">women</option>", "women: ", "[a]")
    )
    for figure in (
        shown.plot_odds_ratios,
        shown.plot_stability,
        shown.plot_auc_by_size,
        shown.plot_correction,
    ):
        assert "amyloid" in figure()._repr_svg_()
    in_words = coded.assign(male=coded["male"].map({0: "Women", 1: "men"}))
    pd.testing.assert_frame_equal(shown.model.predict(in_words), plain.model.predict(coded))
    shown.save(tmp_path)
    assert "amyloid (pg/mL)" in page(ep.load(tmp_path / "model.json").validate(coded))
    assert 'unit = "pg/mL"' in (tmp_path / "settings.toml").read_text()


def test_the_papers_analyses_take_display_too(coded):
    named = of_codes(coded, display=DISPLAY)
    for result in (
        named.replicate_search(n_splits=10, **QUICK),
        named.compare_adjustments(n_splits=10, random_state=0),
        named.opls(n_permutations=0, outer_repeats=1, random_state=0),
    ):
        assert "amyloid" in page(result)
        assert not re.search(r"\by = 1", page(result))
        assert page(result).count("<td>a</td>") == 1, "Only the table of columns has the file's own name."


@pytest.mark.parametrize(
    ("display", "message"),
    [
        ({"aa": "amyloid"}, "display.*'aa'"),
        ({"a": {"units": "mg"}}, "name, unit and levels"),
        ({"a": 3}, "name, unit and levels"),
        (["a"], "must map columns"),
        ({"a": "b"}, "two columns as 'b'"),
        ({"y": {"levels": {"AD": "ill"}}}, "but 'y' has"),
        ({"y": {"levels": {0: "ill", 1: "ill"}}}, "the same name"),
    ],
)
def test_a_faulty_display_is_named(coded, display, message):
    with pytest.raises(ValueError, match=message):
        of_codes(coded, display=display)


def test_a_files_own_labels_are_used_unless_they_are_ambiguous(coded, tmp_path):
    labels = {"a": "CSF amyloid", "b": "Score", "c": "Score"}
    values = {"y": {0: "Control", 1: "AD"}}
    pyreadstat.write_sav(coded, tmp_path / "t.sav", column_labels=labels, variable_value_labels=values)
    result = quick(tmp_path / "t.sav", outcome="y")
    assert "CSF amyloid, b" in repr(result)
    assert "the AD and Control groups" in result.verdict


@pytest.mark.parametrize(
    ("column", "display", "words"),
    [
        ("fu_months", None, "within 6 months"),
        ("time", {"time": {"unit": "years"}}, "within 6 years"),
        ("time", None, "within a follow-up time of 6"),
    ],
)
def test_a_horizon_has_its_unit(clinic, column, display, words):
    times = np.random.default_rng(7).uniform(1, 12, len(clinic))
    assert (
        words in quick(clinic.assign(**{column: times}), {"horizon": 6}, time=column, display=display).verdict
    )


@pytest.mark.parametrize(
    ("low", "high", "words"),
    [(0.74, 0.99, "moderate to excellent"), (0.899, 0.99, "excellent"), (0.51, 0.68, "poor")],
)
def test_the_adjective_follows_the_interval(low, high, words):
    assert grade(ep.Estimate(high - 0.02, low, high)) == words


def test_the_verdict_says_when_fewer_features_would_do(clinic):
    result = quick(clinic, {"max_features": 5}, adjust="age")
    assert "run again with max_features=2 (--max-features 2)" in repr(result)
    assert result.verdict.endswith(
        "Choosing only 2 features did about as well here. The smaller panel is a and b. Its size was picked "
        "from these results, so test it in other people."
    )
    assert "about as well" not in quick(clinic).verdict


@pytest.mark.parametrize(
    ("aucs", "fewest"),
    [([0.8, 0.7, 0.8, 0.8], 3), ([0.795, 0.8, 0.8], 1), ([0.7, 0.8], 2), ([np.nan, 0.8], 2)],
)
def test_a_small_size_does_only_if_every_larger_one_does(aucs, fewest):
    noise = np.random.default_rng(0).normal(0, 0.005, (len(aucs), 1, 100))
    areas = {at + 1: Concordance(auc, noise[at], (50, 50), refitted=False) for at, auc in enumerate(aucs)}
    assert fewest_that_do(areas) == fewest


def test_table_1_has_medians_for_skewed_values_and_the_papers_keep_means(clinic):
    table = clinic.assign(crp=np.exp(clinic["c"] - 15).mask(clinic.index < 7))
    cases, controls = (table["crp"][table["diagnosis"] == group].dropna() for group in ("AD", "Control"))
    described = study(table, describe=["crp", "sex"], adjust="age", exclude="c")
    found = described.find_panel(2, **QUICK).demographics
    row = found.loc["crp"]
    printed = [float(number) for number in re.findall(r"[\d.]+", row["case"])]
    assert printed == pytest.approx(cases.quantile([0.5, 0.25, 0.75]).tolist(), abs=0.01)
    assert row["p_control_case"] == pytest.approx(stats.mannwhitneyu(cases, controls).pvalue)
    spread = np.sqrt((cases.var() + controls.var()) / 2)
    assert row["standardised_difference"] == pytest.approx(abs(cases.mean() - controls.mean()) / spread)
    assert (row["missing"], found.loc["age", "missing"]) == (7, 0)
    assert "±" in found.loc["age", "case"]
    assert "±" in described.opls(n_permutations=0, outer_repeats=1).demographics.loc["crp", "case"]


@pytest.mark.parametrize("seed", range(5))
def test_the_statistics_of_table_1(seed):
    rng = np.random.default_rng(seed)
    first, second = rng.integers(0, 4, 30).astype(float), rng.binomial(3, 0.6, 45).astype(float)
    assert rank_sum_p(first, second) == pytest.approx(stats.mannwhitneyu(first, second).pvalue)
    p, q = (np.bincount(sample.astype(int), minlength=4)[1:] / len(sample) for sample in (first, second))
    covariance = (np.diag(p + q) - np.outer(p, p) - np.outer(q, q)) / 2
    expected = np.sqrt((p - q) @ np.linalg.solve(covariance, p - q))
    assert standardised_difference(first, second, of_levels=True) == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["panel", "opls"])
def test_the_misclassified_are_named_and_counted_in_the_headers(kind):
    result = reported.result(kind)
    table = result.misclassified if kind == "panel" else result.misclassified.loc["detrended"]
    count = table.loc["positives: right, wrong", "second_people"].iloc[0]
    assert f"Cases classified wrongly (n\N{NBSP}=\N{NBSP}{count})" in section(result, "Who is").tables[1]


def test_no_report_repeats_itself(clinic):
    runs = study(clinic).replicate_search(n_splits=10, **QUICK | {"n_runs": 20})
    [shown] = section(runs, "The panels of the runs").tables
    assert shown["features"].map(frozenset).is_unique
    assert shown["monte_carlo_auc"].iloc[0] == runs.monte_carlo_auc
    one_nuisance = study(clinic, adjust="age").compare_adjustments(n_splits=10, random_state=0)
    assert section(one_nuisance, "Where a set").is_empty


def test_features_in_large_units_are_named_and_do_not_flatten_the_s_plot(csf):
    X = csf.iloc[:, :30].assign(volume=csf["MMP7"] * 1e5)
    figure = ep.OPLSDA(0).fit(X, csf["Class"]).plot_s()
    axes = figure.axes[0]
    assert "volume" in [text.get_text() for text in figure.legends[0].get_texts()]
    others = max(axes.lines, key=lambda line: len(line.get_xdata())).get_xydata()
    assert np.ptp((axes.transData - axes.transAxes).transform(others)[:, 0]) > 0.1


@pytest.mark.parametrize("kind", reported.KINDS)
def test_each_method_that_the_text_names_is_cited(kind):
    paragraph, references, *_ = reported.result(kind)._parts()["Methods"]
    authors = " ".join(references.items)
    for word, author in (METHODS | dict(zip(EPONYMS, EPONYMS, strict=True))).items():
        assert author in authors or not re.search(rf"\b{word}\b", paragraph.text), word


def test_a_study_and_its_validation_show_the_same_names(clinic):
    result = quick(clinic, display={"a": "amyloid"})
    assert "Panel: amyloid, b" in " ".join(repr(result).split())
    assert "amyloid in 2" in repr(result.model.validate(clinic.assign(a=clinic["a"].mask(clinic.index < 2))))


def test_the_verdict_gives_the_gain_over_the_nuisances(clinic):
    result = quick(clinic, adjust="age")
    gain = result.baselines.iloc[1][["difference", "difference_low", "difference_high"]]
    assert f"so the gain is {ep.Estimate(*gain)}." in result.verdict
    followed = reported.result("follow-up")
    assert f"and the AUC {followed.baselines['auc'].iloc[1]:.2f}, so the gain in C-index" in followed.verdict


@pytest.mark.parametrize(
    ("slope", "words"),
    [
        ((1.53, 1.14, 2.05), "too close to the average"),
        ((0.6, 0.4, 0.9), "too extreme"),
        ((1.5, 0.9, 2.5), ""),
        ((1.03, 1.01, 1.05), ""),
        ((2, np.nan, np.nan), ""),
    ],
)
def test_a_slope_is_remarked_on_if_it_is_clearly_off(slope, words):
    found = wrong_slope(pd.DataFrame([slope], ["calibration_slope"]))
    remark = wrong_spread(found) if found else ""
    assert words in remark if words else not remark


def test_the_verdict_names_the_site_whose_risks_are_furthest_off():
    sites = pd.DataFrame(
        {"auc": 0.8, "predicted": [np.nan, 0.5, 0.62], "observed": [np.nan, 0.4, 0.93]}, [*"ABC"]
    )
    verdict = new_site_verdict(NewSite(ep.Estimate(0.8, 0.6, 0.9), 0.1, 3), sites)
    assert "at site C, with a mean of 62% where 93% were cases." in verdict
