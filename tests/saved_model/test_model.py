"""The saved model: prediction, outside validation, and its file."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

import evopanel as ep
from evopanel._saved_model.ranges import Range
from support.studies import quick, study


@pytest.fixture
def model(clinic):
    return quick(clinic, adjust=["age", "sex"], always="site", missing=-1).model


@pytest.fixture
def saved(model, tmp_path):
    model.save(tmp_path / "model.json")
    return tmp_path / "model.json"


def test_a_new_process_gives_the_fitted_probabilities(model, saved, clinic, tmp_path):
    clinic.loc[::9, "a"] = np.nan
    clinic.to_pickle(tmp_path / "new.pkl")
    code = (
        "import sys, pandas, evopanel; new = pandas.read_pickle(sys.argv[2]);"
        "print(evopanel.load(sys.argv[1]).predict(new).probability.tolist())"
    )
    out = subprocess.run(
        [sys.executable, "-c", code, saved, tmp_path / "new.pkl"], capture_output=True, check=True
    )
    theirs = json.loads(out.stdout)
    np.testing.assert_array_equal(theirs, model.predict(clinic)["probability"])


def test_a_model_without_nuisances_survives_saving(clinic, tmp_path):
    model = quick(clinic).model
    model.save(tmp_path / "m.json")
    pd.testing.assert_frame_equal(
        ep.load(tmp_path / "m.json").predict(clinic), model.predict(clinic), check_exact=True
    )
    assert ep.load(tmp_path / "m.json").equation == model.equation


@pytest.mark.parametrize(("case", "control"), [("AD", "Control"), ("Control", "AD")])
def test_the_probability_is_that_of_the_case(clinic, case, control):
    table = quick(clinic, case=case, control=control).model.predict(clinic)
    assert roc_auc_score(clinic["diagnosis"] == case, table["probability"]) > 0.8
    assert (table["predicted"] == clinic["diagnosis"]).mean() > 0.75


def test_only_the_needed_columns_matter_in_any_order(model, clinic):
    expected = model.predict(clinic)
    pd.testing.assert_frame_equal(model.predict(clinic[["sex", "b", "site", "age", "a"]]), expected)
    pd.testing.assert_frame_equal(model.predict(clinic[7:8]), expected[7:8])
    assert model.predict(clinic[:0]).empty
    with pytest.raises(ValueError, match="needs 'age'"):
        model.predict(clinic.drop(columns="age"))


@pytest.mark.parametrize(
    ("column", "value"),
    [
        ("a", 16_000),
        ("a", 16 / 18),
        ("a", "lost"),
        ("a", np.inf),
        ("b", -9),
        ("site", "south"),
        ("sex", 2),
        ("age", None),
    ],
)
def test_a_bad_cell_costs_only_its_own_row(model, clinic, column, value):
    expected = model.predict(clinic)
    table = model.predict(
        clinic.assign(**{column: clinic[column].astype(object).mask(clinic.index == 3, value)})
    )
    assert np.isnan(table["probability"][3])
    assert repr(column) in table["reason"][3]
    pd.testing.assert_frame_equal(table.drop(3), expected.drop(3))


def test_a_gap_is_filled_and_said_to_be(model, clinic):
    table = model.predict(clinic[:1].assign(a=-1))
    assert table["imputed"][0] == "a"
    assert table["probability"][0] == model.predict(clinic[:1].assign(a=np.nan))["probability"][0]
    assert 0 < table["probability"][0] < 1


def test_a_long_tailed_column_in_other_units_is_refused_whole(shared):
    liver = pd.read_csv(shared / "pbc_liver.csv")
    ranges = Range.of(liver["bili"].to_numpy())
    for factor in (17.1, 10, 1 / 17.1):
        assert ranges.refuses(factor * liver["bili"].to_numpy()).all()
    for _, group in liver.groupby("status"):
        assert not ranges.refuses(group["bili"].to_numpy()).any()


def test_an_older_cohort_is_cautioned_and_not_refused(model, clinic):
    table = model.predict(clinic.assign(age=clinic["age"] + 12))
    assert table["probability"].notna().all()
    is_beyond = clinic["age"] + 12 > clinic["age"].max()
    assert (table["caution"].str.contains("'age' is .*beyond") == is_beyond).all()
    assert (model.predict(clinic)["caution"] == "").all()
    assert f"age in {is_beyond.sum()}" in repr(model.validate(clinic.assign(age=clinic["age"] + 12)))


def test_whole_columns_are_judged_by_how_far_they_have_moved():
    rng = np.random.default_rng(0)
    ages, weights = Range.of(rng.uniform(66, 75, 200)), Range.of(rng.normal(75, 15, 200))
    assert not ages.refuses(rng.uniform(74, 80, 50)).any()
    assert weights.refuses(2.2 * rng.normal(75, 15, 50)).all()
    rare = 1.0 * (np.arange(200) % 12 == 0)
    assert Range.of(rare).refuses(rare + 1).all()
    mostly_zero = rng.exponential(size=200) * (rng.random(200) < 0.4)
    assert Range.of(mostly_zero).refuses(17 * mostly_zero).all()


def test_healthy_people_in_other_units_get_a_caution(clinic):
    clinic["a"] = np.exp(-1.5 * (clinic["a"] - clinic["a"].median()))
    healthy = clinic[clinic["a"] < 1].assign(a=lambda own: 17 * own["a"])
    table = quick(clinic).model.predict(healthy)
    assert table["caution"].str.contains("median of 'a' .* check its units").all()


def test_a_model_without_signal_cautions_everyone(clinic, tmp_path):
    quick(clinic.drop(columns=["a", "b"])).save(tmp_path)
    assert ep.load(tmp_path / "model.json").predict(clinic)["caution"].str.contains("no signal").all()


@pytest.mark.parametrize("kind", ["normal", "lognormal", "exponential", "uniform", "poisson"])
def test_the_same_population_is_almost_never_refused(kind):
    draw = getattr(np.random.default_rng(0), kind)
    refused = [Range.of(draw(size=80) * 1.0).refuses(draw(size=2000) * 1.0).mean() for _ in range(100)]
    assert np.mean(refused) < 0.001 / 6


def test_a_whole_column_in_other_units_is_refused():
    values = np.random.default_rng(0).lognormal(size=200)
    assert Range.of(values).refuses(values / 1000).all()


def test_shifted_codes_refuse_the_rows_that_look_right_too():
    sex = np.arange(40.0) % 2
    assert Range.of(sex).refuses(sex + 1).all()
    assert Range.of(sex).refuses(np.array([0, 1, 2, 2.0])).tolist() == [False, False, True, True]


def test_one_person_with_a_limit_gets_a_probability(model, clinic):
    pd.testing.assert_frame_equal(
        model.predict(clinic[:1].assign(a=">17")), model.predict(clinic[:1].assign(a=17))
    )


def test_a_blank_line_in_a_one_column_file_is_a_row(clinic, tmp_path):
    (tmp_path / "new.csv").write_text("a\n15\n\n17\n")
    table = quick(clinic, {"max_features": 1}).model.predict(tmp_path / "new.csv")
    assert table["probability"].isna().tolist() == [False, True, False]


def test_validation_stops_for_repeated_visits_and_names_refusals(model, clinic):
    visits = clinic.assign(patient_id=range(120)).loc[clinic.index.repeat(3)]
    with pytest.raises(ValueError, match="Give 'patient_id' as subject"):
        model.validate(visits)
    assert model.validate(visits, subject="patient_id").auc.low == pytest.approx(
        model.validate(clinic).auc.low
    )
    assert "no usable value for 'site'" in repr(
        model.validate(clinic.assign(site=clinic["site"].mask(clinic.index < 3, "south")))
    )


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parents[1].glob("models/*.json")), ids=lambda path: path.stem
)
def test_a_stored_file_gives_its_recorded_output_and_again_once_saved(path, tmp_path):
    rows, model = pd.read_csv(path.with_suffix(".csv")), ep.load(path)
    output = "score" if "opls" in path.stem else "probability"
    np.testing.assert_allclose(model.predict(rows)[output], rows["expected"], rtol=1e-10)
    model.save(tmp_path / "again.json")
    again = ep.load(tmp_path / "again.json")
    pd.testing.assert_frame_equal(again.predict(rows), model.predict(rows), check_exact=True)
    pd.testing.assert_frame_equal(again.coefficients, model.coefficients, check_exact=True)


def test_a_format_1_file_keeps_its_standard_errors():
    path = Path(__file__).parents[1] / "models" / "format_1.json"
    errors = [term["standard_error"] for term in json.loads(path.read_text())["terms"]]
    assert ep.load(path).coefficients["standard_error"][1:].tolist() == errors


def test_validation_reports_the_predictions_auc_and_calibration(model, clinic):
    outside = clinic.assign(a=clinic["a"] + np.random.default_rng(1).normal(size=120))
    ill, probability = outside["diagnosis"] == "AD", model.predict(outside)["probability"]
    result = model.validate(outside)
    assert result.auc.value == pytest.approx(roc_auc_score(ill, probability))
    assert result.performance["brier"] == pytest.approx(brier_score_loss(ill, probability))
    assert (
        model.validate(outside.assign(dx=ill.astype(int)), outcome="dx", case=1, control=0).auc == result.auc
    )
    assert model.validate(clinic).performance["calibration_intercept"] == pytest.approx(0, abs=1e-6)
    with pytest.raises(ValueError, match="40 usable rows of AD and 0 of Control"):
        model.validate(outside[ill])


def test_the_file_holds_no_rows(clinic, tmp_path):
    quick(clinic.assign(id=[f"person{row}" for row in range(120)]), subject="id").save(tmp_path)
    assert not any("person1" in path.read_text() for path in tmp_path.rglob("*.*"))
    assert (tmp_path / "model.json").stat().st_size < 2500


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: "[]", "not an evopanel model"),
        (lambda text: text.replace('"cutoff": 0.', '"cutoff": 0.1'), "damaged or has been edited"),
        (lambda text: text.replace('"terms"', '"trems"'), "damaged or has been edited"),
        (lambda text: text.replace('"format_version": 2', '"format_version": 3'), "newer"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(saved, damage, message):
    saved.write_text(damage(saved.read_text()))
    with pytest.raises(ValueError, match=message):
        ep.load(saved)


def test_a_reformatted_file_still_opens(model, saved):
    saved.write_text(
        json.dumps(json.loads(saved.read_text()), sort_keys=True, indent="\t"), "utf-8-sig", newline="\r\n"
    )
    assert ep.load(saved).equation == model.equation


def test_validation_owns_up_to_gaps_and_other_labels(clinic):
    model = quick(clinic, adjust="age").model
    clinic.loc[:9, "a"], clinic.loc[10:13, "diagnosis"] = np.nan, ["AD?", "AD?", "PX0012 withdrew", None]
    result = model.validate(clinic)
    assert result.imputed == {"a": 10}
    assert "a in 10" in repr(result)
    assert result.rows["rows"]["left out: diagnosis has a label of under 5 people"] == 3
    with pytest.raises(ValueError, match="No row has a value for 'a'"):
        model.validate(clinic.assign(a=np.nan))


def test_predicting_needs_no_slow_import():
    path = Path(__file__).parents[1] / "models" / "format_1"
    code = f"import sys, evopanel; evopanel.load(r'{path}.json').predict(r'{path}.csv'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True, text=True).stdout
    assert not {"sklearn", "scipy.stats", "matplotlib"} & set(loaded.split())


def test_a_mostly_blank_panel_gets_no_probability(clinic):
    model = quick(clinic, {"max_features": 3}, adjust="age").model
    rows = clinic[:2].assign(
        **dict(zip(model.panel, [np.nan, [np.nan, clinic[model.panel[1]][1]]], strict=False))
    )
    assert model.predict(rows)["probability"].isna().tolist() == [True, False]


def test_the_command_lines_form_of_missing_is_refused_by_every_call(model, clinic):
    for call in (
        partial(study, clinic),
        *(partial(use, clinic) for use in (model.predict, model.validate, model.adapt)),
    ):
        with pytest.raises(ValueError, match=r"In Python write \{'a': 17\}"):
            call(missing="a=17")
    assert model.predict(clinic[:1].assign(a="<=LOD"), missing="<=LOD")["imputed"].tolist() == ["a"]


def test_an_adapted_model_remembers_the_test_that_it_could_not_adapt(clinic, tmp_path):
    model = quick(clinic, always=["a", "b", "c"], features=[]).model
    healthy = clinic[clinic["diagnosis"] == "Control"]
    with pytest.warns(UserWarning, match="'c', so that is not adapted"):
        model.adapt(healthy.assign(c=np.nan)).adapt(prevalence=0.2).save(tmp_path / "local.json")
    adapted = ep.load(tmp_path / "local.json")
    words = "'c' was not adapted to this site, since too few local people had a value for it"
    new = clinic[:2].assign(c=[clinic["c"].median(), np.nan])
    assert adapted.predict(new)["caution"].tolist() == [words, ""]
    assert [doubt.split(".")[0] for doubt in adapted.validate(clinic[:90]).doubts] == [words]
    assert adapted.adapt(healthy).predict(new)["caution"].tolist() == ["", ""]


def test_only_a_validation_takes_the_tables_digest(model, clinic, monkeypatch):
    taken = []
    monkeypatch.setattr("evopanel._saved_model.labelled.table_digest", lambda *table: taken.append(table))
    model.adapt(clinic)
    assert len(taken) == 0
    model.validate(clinic)
    assert len(taken) == 1
