import base64
import csv
import html
import io
import re

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import evopanel as ep
from evopanel._output.table_text import columns
from support import reported
from support.studies import QUICK, quick, study


def methods(result):
    return result._parts()["Methods"][0].text


@pytest.mark.parametrize("kind", reported.KINDS)
def test_the_report_embeds_the_saved_figures_and_no_id(kind):
    files = reported.files(kind)
    page = files["report.html"]
    embedded = [
        base64.b64decode(code).decode() for code in re.findall(r'base64,([^"]+)', html.unescape(page))
    ]
    assert sorted(embedded) == sorted(text for name, text in files.items() if name.endswith(".svg"))
    assert not any("patient-" in text for text in [page, *embedded, reported.result(kind)._repr_html_()])


@pytest.mark.parametrize("kind", reported.KINDS[:4])
def test_the_verdict_comes_first_and_the_methods_last(kind):
    page = reported.files(kind)["report.html"]
    marks = [
        'class="verdict"',
        "The evidence</h2>",
        "Rows and columns</h2>",
        "Methods</h2>",
        "References</h3>",
    ]
    places = [page.index(mark) for mark in [*marks, "only the authors can answer"]]
    assert places == sorted(places)


@pytest.mark.parametrize("kind", reported.KINDS)
def test_every_citation_has_its_reference(kind):
    paragraph, references, checklist, _ = reported.result(kind)._parts()["Methods"]
    cited = set(
        re.findall(r"([A-Z]\w+)(?: et al\.| and \w+|'s)? \(?(\d{4})", paragraph.text + checklist.text)
    )
    assert len(cited) == len(references.items)
    assert all(
        any(work.startswith(name) and year in work for work in references.items) for name, year in cited
    )


@pytest.mark.parametrize("kind", reported.KINDS)
def test_no_saved_cell_is_a_formula(kind):
    tables = [text for name, text in reported.files(kind).items() if name.endswith(".csv")]
    cells = {cell for text in tables for row in csv.reader(io.StringIO(text)) for cell in row}
    assert not [cell for cell in cells if cell.startswith(("=", "+", "@"))]
    assert kind == "validation" or {"'=1+1", "海馬の体積", "</script>"} <= cells


def test_a_notebook_gets_the_verdict_a_figure_and_the_names_of_the_rest():
    result = reported.result("panel")
    fragment = result._repr_html_()
    assert result.verdict in html.unescape(
        fragment.replace("<wbr>", "").replace("<bdi>", "").replace("</bdi>", "")
    )
    assert fragment.count("<img") == 1
    assert "plot_decision_curve()" in fragment
    assert "<script" not in fragment


def test_ids_in_a_described_column_give_no_subgroups(clinic):
    result = quick(clinic.assign(code=[f"patient-{row}" for row in range(120)]), describe=["code", "sex"])
    assert result.subgroups.index.unique("column").tolist() == ["sex"]


def test_the_methods_follow_the_settings(clinic):
    plain = methods(quick(clinic))
    for phrase in (
        "40 cases (AD)",
        "run 8 times",
        "5 stratified outer folds, drawn twice",
        "2.5%",
    ):
        assert phrase in plain
    assert plain.endswith(f"evopanel {ep.__version__}, with seed 0.")
    assert not re.search("regressed|training median|matched|permutation|Firth|stayed together", plain)

    clinic.loc[:2, "c"], clinic.loc[1::6, "diagnosis"] = np.nan, "Young"
    settings = {"method": "published", "cv": 3, "rho": 0.2, "random_state": 7, "n_permutations": 19}
    other = methods(quick(clinic, settings, adjust="age", reference="Young", always="f"))
    for phrase in (
        "regressed on age by least squares in the reference group (Young)",
        "filled 2 missing values",
        "over 3 stratified folds, less 0.2 divided by",
        "Every panel held f.",
        "fittest run",
        "procedure 19 times",
        "seed 7.",
    ):
        assert phrase in other
    assert not re.search("winsorised|Each run saw|imitate", other)


def test_the_methods_count_only_the_features_in_a_group(clinic):
    chosen = study(clinic, adjust="age")
    text = methods(
        chosen.compare_adjustments({"two": ["a", "b"]}, n_splits=10, width={"age": 5}, smote=False)
    )
    assert "on 2 features" in text
    assert "within 5 in age" in text
    assert "SMOTE" not in text


def test_intervals_count_people_and_neither_repeats_nor_visits(clinic):
    once = quick(clinic, {"outer_repeats": 3})
    assert once.rates["people"].iloc[:2].tolist() == [40, 80]
    assert once.rates["people"].iloc[2:].sum() == pytest.approx(120)
    assert once.rates["value"].tolist() == once.performance[:4].tolist()
    hits = (once.model.predict(clinic)["predicted"][::3] == "AD").sum()
    expected = binomtest(hits, 40).proportion_ci(method="wilson")
    thrice = pd.concat([clinic.assign(person=range(120))] * 3)
    rates = once.model.validate(thrice, subject="person").rates
    assert rates.loc["sensitivity", ["low", "high"]].tolist() == pytest.approx(list(expected))


def test_net_benefit_is_that_of_the_predictions(clinic):
    model = quick(clinic).model
    treated, ill = model.predict(clinic)["probability"] >= 0.2, clinic["diagnosis"] == "AD"
    row = model.validate(clinic).decision_curve.loc[0.2]
    assert row["net_benefit"] == pytest.approx((treated & ill).mean() - (treated & ~ill).mean() / 4)
    assert row["treat_all"] == pytest.approx(1 / 3 - 2 / 3 / 4)


def test_odds_ratios_for_a_step_do_not_depend_on_units(clinic):
    first, second = (quick(table) for table in (clinic, clinic.assign(a=1000 * clinic["a"])))
    np.testing.assert_allclose(first.odds_ratios.iloc[:, 1:], second.odds_ratios.iloc[:, 1:], rtol=1e-6)
    step, ratio = first.odds_ratios.loc["a", ["step", "odds_ratio"]]
    assert ratio == pytest.approx(first.coefficients.loc["a", "odds_ratio"] ** step)
    assert first.demographics.index.tolist() == ["people", *first.panel]


def test_the_opls_permutation_test_tells_signal_from_noise(clinic, tmp_path):
    settings = {"outer_folds": QUICK["outer_folds"], "outer_repeats": 1, "random_state": 0}
    real = study(clinic, adjust="age", features="[a-c]").opls(**settings)
    test = real.permutation_test
    assert [test.r2y, test.q2] == real.comparison.loc["detrended", ["r2y", "q2"]].tolist()
    assert test.q2_p == test.r2y_p == 1 / (1 + len(real.permutations))
    assert "none of 20 shuffles did as well" in repr(real)
    assert real.permutations["q2"].median() < 0 < real.permutations["r2y"].min()
    noise = (clinic.assign(a=np.random.default_rng(seed).normal(size=120)) for seed in range(1, 6))
    p = [study(table, adjust="age", features="a").opls(**settings).permutation_test.q2_p for table in noise]
    assert np.median(p) > 0.2

    validated = real.model.validate(clinic)
    validated.save(tmp_path)
    assert [path.name for path in (tmp_path / "figures").iterdir()] == ["roc.svg"]
    with pytest.raises(ValueError, match="needs probabilities"):
        validated.plot_calibration()


def test_groups_that_age_alone_separates_get_no_permutation_test(clinic):
    clinic["age"] += 40 * (clinic["diagnosis"] == "AD")
    result = study(clinic, adjust="age", features="[a-c]").opls(outer_repeats=1, random_state=0)
    assert "permutation test repeated" not in methods(result)
    with pytest.raises(ValueError, match="barely overlap"):
        result.plot_permutations()


def test_cells_have_readable_headers_and_digits():
    table = pd.DataFrame(
        {
            "matched_auc": [0.87654, np.nan],
            "odds_ratio": [1.00042, 2.0],
            "low": [1.00021, 0.5],
            "high": [1.00063, 8.0],
            "adjusted_p": [1e-9, 0.0312],
            "case_mean": [0.986601, 1500.0],
            "case_sd": [0.00127, 250.0],
            "sparse": [True, False],
            "note": "",
        }
    )
    assert {column.header: column.cells for column in columns(table)} == {
        "Matched AUC": ["0.877", ""],
        "Odds ratio (95% interval)": ["1.00042 (1.00021 to 1.00063)", "2.00 (0.500 to 8.00)"],
        "Adjusted p": ["<0.001", "0.031"],
        "Case mean ± SD": ["0.98660 ± 0.00127", "1500 ± 250"],
        "Rests on few people": ["yes", "no"],
    }
