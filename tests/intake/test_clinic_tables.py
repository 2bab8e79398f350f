"""Cells and columns that clinics' tables really have, and that could pass for something else."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from support.studies import quick, study

ROWS = np.arange(120)


def saved_as_spss(table, path, **labels):
    pyreadstat.write_sav(table, str(path), variable_value_labels=labels)
    return path


@pytest.mark.parametrize(
    ("label", "gaps"),
    [
        *((label, 0) for label in ("No cognitive decline", "Much declined", "Missing teeth", "Refuses food")),
        *((label, 24) for label in ("Refused", "Declined to answer", "Don't know", "Not available: no form")),
        *((label, 24) for label in ("Not known", "Test not done", "Data missing", "Missing value")),
    ],
)
def test_only_a_label_that_means_no_answer_makes_a_gap(clinic, tmp_path, label, gaps):
    path = saved_as_spss(clinic.assign(scale=ROWS % 5), tmp_path / "t.sav", scale={4: label})
    assert study(path).columns.loc["scale", "missing"] == gaps


def test_one_code_without_a_label_leaves_a_category(clinic, tmp_path):
    table = clinic.assign(race=np.where(ROWS, ROWS % 4, 7))
    path = saved_as_spss(table, tmp_path / "t.sav", race=dict(enumerate("wxyz")))
    assert quick(path, always="race").model.coefficients.index.str.startswith("race = ").sum() == 4


def test_one_new_person_is_read_as_the_model_expects(clinic, tmp_path):
    table = clinic.assign(pain=ROWS % 11, ward=[f"0{row % 4}" for row in ROWS])
    labels = {"pain": {0: "No pain", 10: "Worst"}}
    path = saved_as_spss(table, tmp_path / "all.sav", **labels)
    model = quick(path, always=["pain", "ward"], categorical="ward").model
    table[:1].to_csv(tmp_path / "one.csv", index=False)
    for path in (saved_as_spss(table[:1], tmp_path / "one.sav", **labels), tmp_path / "one.csv"):
        assert model.predict(path)["probability"][0] == pytest.approx(model.predict(table)["probability"][0])


def test_a_code_within_a_long_tail_gets_no_probability(clinic):
    clinic["crp"] = np.random.default_rng(0).lognormal(0.5, 1.2, 120).round(2)
    model = quick(clinic, always="crp").model
    reasons = model.predict(clinic[:2].assign(crp=[999, 2 * clinic["crp"].max()]))["reason"]
    assert "'crp' is 999" in reasons[0]
    assert reasons[1] == ""


@pytest.mark.parametrize("last_line", ["", "* measured by ELISA\n"])
@pytest.mark.parametrize("gap", ["", "-", "n.a.", "#NV"])
def test_stray_text_does_not_change_what_a_column_is_taken_for(clinic, tmp_path, last_line, gap):
    clinic["mmse"] = (1.5 * clinic["a"] + 4 * (clinic["diagnosis"] != "AD")).round().mask(ROWS == 3)
    text = clinic.set_axis(ROWS + 1).to_csv(index_label="No", na_rep=gap)
    (tmp_path / "t.csv").write_text(text + last_line)
    assert study(tmp_path / "t.csv").columns["role"][["No", "mmse"]].tolist() == ["left out", "candidate"]


@pytest.mark.parametrize(
    ("name", "role"),
    [
        *((name, "left out") for name in ("Hospital No", "NHS number", "Chart #", "Fallnummer", "Barcode")),
        *((name, "candidate") for name in ("eTIV", "mtDNA copy number")),
    ],
)
def test_long_numbers_are_ids_only_by_their_name(clinic, name, role):
    clinic[name] = 1_000_000 + np.random.default_rng(0).choice(900_000, 120, replace=False)
    assert study(clinic).columns.loc[name, "role"] == role
    assert any("an id?" in doubt for doubt in study(clinic).doubts) == (name == "mtDNA copy number")


@pytest.mark.parametrize(
    ("name", "values", "levels"),
    [
        ("gstm1", ["Null", "Present"], 2),
        ("rbbb_complete", [0, 1], 0),
        ("egfr", ["<60", ">60", ">60", "31", "45.5", "52", "17"], 0),
        ("stage", [1, 2, 3] * 6 + ["4a"], 4),
    ],
)
def test_an_honest_feature_that_looks_like_something_else_is_kept_whole(clinic, name, values, levels):
    own = study(clinic.assign(**{name: np.resize(values, 120)}), categorical=name if levels else None)
    assert own.columns.loc[name, ["role", "missing"]].tolist() == ["candidate", 0]
    assert len(own._intake.cohort.features.schema.levels.get(name, ())) == levels


@pytest.mark.parametrize("dtype", ["Int64", "Float64", "string", "category"])
def test_an_empty_column_of_any_type_is_left_out(clinic, dtype):
    empty = pd.Series([None] * 120, dtype=dtype)
    assert set(study(clinic.assign(x=empty, scan_date=empty)).columns["role"][["x", "scan_date"]]) == {
        "left out"
    }


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("mri_complete", [0, 2, 2, 1]),
        ("seen", [20210115, 20210301]),
        ("seen", ["Jan-21", "Feb-21"]),
        ("seen", ["January 5, 2021", "Feb 16, 2021"]),
        ("seen", ["2021-01", "2022-11"]),
    ],
)
def test_bookkeeping_is_no_candidate(clinic, name, values):
    assert study(clinic.assign(**{name: np.resize(values, 120)})).columns.loc[name, "role"] == "left out"


def test_a_code_for_the_diagnosis_is_a_giveaway_in_any_order(clinic):
    clinic["subtype"] = np.where(clinic["diagnosis"] == "AD", 1 + 2 * (ROWS % 2), 2)
    with pytest.raises(ValueError, match="'subtype' seems to give the outcome away"):
        study(clinic)


def test_an_id_without_its_zeros_is_the_same_person(clinic):
    visits = pd.concat([clinic.assign(id=[form.format(row) for row in ROWS]) for form in ("{:03}", "{}")])
    assert study(visits, subject="id").rows["people"].sum() == 120


def test_bands_and_spellings_of_missing_in_a_category(clinic):
    clinic["school"] = np.resize(["<12", "12", "12", ">12"], 120)
    clinic.loc[:1, "sex"] = ["n.a.", "N/a"]
    result = quick(clinic, always="school", adjust="sex")
    assert {"school = <12", "school = >12"} < set(result.coefficients.index)
    assert result.rows["rows"]["left out: no value for sex"] == 2


def test_a_third_code_for_sex_raises_a_doubt(clinic):
    clinic["sex"] = np.where(ROWS < 4, 9, 1 + ROWS % 2)
    assert "Is 'sex' an amount or a code?" in " ".join(study(clinic, adjust="sex").doubts)


@pytest.mark.parametrize(("name", "ids"), [("t.csv", ["007", "010"]), ("t.xlsx", [1001, 1002])])
def test_predictions_carry_an_id_that_the_study_was_not_told_of(clinic, tmp_path, name, ids):
    new = clinic[:2].assign(name=["x", "y"], **{"Patient ID": ids})
    (new.to_csv if name == "t.csv" else new.to_excel)(tmp_path / name, index=False)
    assert quick(clinic).model.predict(tmp_path / name)["Patient ID"].tolist() == [*map(str, ids)]


def test_sheet_is_for_the_joined_workbook_that_needs_it(clinic, tmp_path):
    clinic["id"] = ROWS
    clinic[["id", "diagnosis"]].to_excel(tmp_path / "people.xlsx", index=False)
    with pd.ExcelWriter(tmp_path / "labs.xlsx") as book:
        for name in "ab":
            clinic[["id", name]].to_excel(book, sheet_name=name, index=False)
    joined = study([tmp_path / "people.xlsx", tmp_path / "labs.xlsx"], subject="id", sheet="b")
    assert joined.columns.index.tolist() == ["id", "diagnosis", "b"]
    with pytest.raises(ValueError, match="give sheet"):
        study(tmp_path / "people.xlsx", sheet="b")


def test_a_text_cell_that_may_be_a_thousand_is_questioned(clinic, tmp_path):
    clinic.assign(abeta=["1.050", *range(800, 919)]).to_excel(tmp_path / "t.xlsx", index=False)
    with pytest.raises(ValueError, match="could be a decimal or a thousand"):
        study(tmp_path / "t.xlsx")


def test_a_member_that_most_searches_or_folds_pass_over_is_named(clinic):
    result = quick(
        clinic.assign(**{f"n{at}": np.sin((at + 2) * ROWS**2) for at in range(40)}),
        {"max_features": 6, "n_runs": 40, "n_generations": 12},
    )
    rare = [
        name for name in result.panel if result.stability.loc[name, ["searches", "outer_folds"]].min() < 0.5
    ]
    assert f"Unstable: {', '.join(rare)} (chosen by under half" in " ".join(repr(result).split())
    assert {"a", "b"}.isdisjoint(rare)


@pytest.mark.parametrize("form", ["({:.2f})", "{:.2f}-", "~{:.2f}", "{:.2f}*"])
def test_numbers_with_marks_are_not_taken_for_free_text(clinic, form):
    with pytest.raises(ValueError, match=r"'a' holds .* not plain numbers"):
        study(clinic.assign(a=clinic["a"].map(form.format)))
