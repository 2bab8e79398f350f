"""What a column is taken for, from what its file declares and from its values."""

import datetime

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

import evopanel as ep
from support.studies import quick, study

ROWS = np.arange(120)


def kind_and_role(data, name, **roles):
    return study(data, **roles).columns.loc[name, ["kind", "role"]].tolist()


@pytest.mark.parametrize(
    ("values", "write"),
    [
        (lambda a: a.round(), "{:.0f}/30".format),
        (lambda a: 10 * (a / 2).round(), "{:.0f}%".format),
        (lambda a: a.round(2), "{} kg/m2".format),
        (lambda a: (10 * a).round(), lambda seconds: f"{seconds // 60:.0f}:{seconds % 60:02.0f}"),
        (lambda a: (10 * a).round(), lambda seconds: f"0:{seconds // 60:02.0f}:{seconds % 60:02.0f}"),
        (lambda a: (10 * a).round(), lambda seconds: pd.Timedelta(seconds=seconds)),
    ],
)
def test_a_number_with_one_suffix_or_a_duration_is_that_number(clinic, tmp_path, values, write):
    plain = clinic.assign(a=values(clinic["a"]))
    written = plain.assign(a=plain["a"].map(write))
    found, expected = quick(written), quick(plain)
    assert found.model.equation == expected.model.equation
    found.model.save(tmp_path / "model.json")
    for rows in (written[:1], plain[:1]):
        predicted = ep.load(tmp_path / "model.json").predict(rows)
        pd.testing.assert_frame_equal(predicted, expected.model.predict(plain[:1]))


def test_another_unit_is_refused_in_a_study_and_in_a_prediction(clinic):
    clinic["a"] = clinic["a"].map("{:.2f} g/dL".format)
    assert "'a' is '160 g/L'" in quick(clinic).model.predict(clinic[:1].assign(a="160 g/L"))["reason"][0]
    for cell, message in [
        ("160 g/L", "In row 4, 'a' is '160 g/L'"),
        ("160", "'160, unlike the other cells in g/dL'"),
    ]:
        clinic.loc[4, "a"] = cell
        with pytest.raises(ValueError, match=message):
            study(clinic)


def test_two_numbers_in_a_cell_stop_the_study_unless_the_column_is_set_aside(clinic):
    clinic["bp"] = [f"{120 + row % 37}/{70 + row % 13}" for row in ROWS]
    with pytest.raises(ValueError, match=r"'bp' holds .* not plain numbers"):
        study(clinic)
    assert kind_and_role(clinic, "bp", exclude="bp") == ["text", "left out"]


@pytest.mark.parametrize(
    "levels",
    [
        ["2/4", "3/3", "3/4", "4/4"],
        ["0", "1+", "2+", "3+", "trace"],
        ["A", "AB", "B", "O"],
        ["I", "III", "V"],
        ["B", "C", "Both", "None"],
        ["S", "M", "W", "Separated"],
        ["AD", "ADHD", "none"],
        ["18-25", "26-35", "36-45"],
    ],
)
def test_labels_that_resemble_numbers_or_initials_stay_apart(clinic, levels):
    found = study(clinic.assign(x=np.repeat(np.resize(levels, 40), 3)))._intake.cohort.features.schema.levels
    assert set(found["x"]) == set(levels)


@pytest.mark.parametrize("words", [{"F": "Female", "M": "Male"}, {"F": "false", "M": "MALE"}])
def test_an_initial_and_its_word_are_one_level(clinic, words):
    clean = clinic.assign(sex=clinic["sex"].map(words))
    mixed = clean.assign(sex=clean["sex"].where(ROWS % 4 == 0, clinic["sex"]))
    found, expected = quick(mixed, adjust="sex"), quick(clean, adjust="sex")
    assert found.auc == expected.auc
    pd.testing.assert_frame_equal(found.model.predict(clinic), expected.model.predict(clean))


@pytest.mark.parametrize("cells", [["pos", "positive", "negative"], ["yes", "no", "yes", "no", "1"]])
def test_labels_that_may_be_one_level_stop_the_study_until_vouched_for(clinic, cells):
    clinic["smoker"] = np.repeat(np.resize(cells, 40), 3)
    with pytest.raises(ValueError, match="spelled in two ways"):
        study(clinic)
    assert "spelled in two ways" in study(clinic, categorical="smoker").doubts[0]


def test_a_marker_that_the_table_is_sorted_by_is_a_candidate(clinic):
    clinic["a"] = (clinic["a"] * 1e5).round()
    assert kind_and_role(clinic.sort_values("a"), "a") == ["number", "candidate"]


def test_a_score_for_identifying_smells_is_a_candidate(clinic):
    assert kind_and_role(clinic.assign(odor_id=4 + ROWS * 7 % 13), "odor_id") == ["number", "candidate"]
    assert kind_and_role(clinic.assign(adrc_id=500 + 3 * ROWS), "adrc_id") == ["id", "left out"]


@pytest.mark.parametrize(
    ("suffix", "display", "values", "kind"),
    [
        ("dta", "%tdDD/NN/CCYY", 22_000.0 + ROWS % 50, "date"),
        ("dta", "%tm", 720.0 + ROWS % 31, "date"),
        ("sav", "MOYR8", 13.8e9 + 86_400 * (ROWS % 50), "date"),
        ("xpt", "MONYY7", 22_000.0 + ROWS % 50, "date"),
        ("sav", "TIME8", 60.0 + ROWS * 7 % 50, "duration"),
    ],
)
def test_a_display_format_declares_a_date_or_duration(clinic, tmp_path, suffix, display, values, kind):
    write = {"dta": pyreadstat.write_dta, "sav": pyreadstat.write_sav, "xpt": pyreadstat.write_xport}[suffix]
    write(clinic.assign(x=values), str(tmp_path / f"t.{suffix}"), variable_format={"x": display})
    role = "left out" if kind == "date" else "candidate"
    assert kind_and_role(tmp_path / f"t.{suffix}", "x") == [kind, role]


def test_a_time_of_day_is_left_out_unless_it_is_named(clinic, tmp_path):
    clinic["drawn"] = [datetime.time(8 + row % 9, row % 60) for row in ROWS]
    book = openpyxl.Workbook()
    for row in [clinic.columns, *clinic.itertuples(index=False)]:
        book.active.append(list(row))
    book.save(tmp_path / "t.xlsx")
    as_text = clinic.assign(drawn=[time.strftime("%H:%M") for time in clinic["drawn"]])
    for data in (tmp_path / "t.xlsx", as_text):
        assert kind_and_role(data, "drawn") == ["date", "left out"]
        assert kind_and_role(data, "drawn", features=["a", "drawn"]) == ["duration", "candidate"]


def test_codes_apply_before_labels_and_labels_keep_their_order(clinic, tmp_path):
    labels = {"stage": {1: "mild", 2: "moderate", 3: "advanced", -9: "Not seen"}}
    clinic["stage"] = np.resize([1, 2, 3, 3, -9], 120)
    pyreadstat.write_sav(clinic, str(tmp_path / "t.sav"), variable_value_labels=labels)
    result = quick(tmp_path / "t.sav", describe="stage", missing=-9)
    assert result.columns.loc["stage", ["kind", "missing"]].tolist() == ["ordered category", 24]
    assert (
        result.demographics.loc["stage", "total"] == "mild: 24 (25%); moderate: 24 (25%); advanced: 48 (50%)"
    )
    assert result.by("stage").index.tolist() == ["mild", "moderate", "advanced", "(missing)"]


@pytest.mark.parametrize("name", ["agedem", "time", "lhSurfaceHoles", "phone", "months_to_death"])
def test_a_name_from_after_baseline_is_a_doubt(clinic, name):
    [doubt] = study(clinic.rename(columns={"f": name}), adjust=["age", "sex"]).doubts
    assert f"{name!r} may be known only after baseline" in doubt


@pytest.mark.parametrize("name", ["air_time", "reaction time", "time_to_peak", "survivin", "phonemic"])
def test_a_test_with_a_like_name_is_no_doubt(clinic, name):
    assert not study(clinic.rename(columns={"f": name}), adjust=["age", "sex"]).doubts


def test_a_model_reads_initials_for_its_words_and_words_for_its_initials(clinic):
    worded = clinic.assign(sex=clinic["sex"].map({"F": "Female", "M": "Male"}))
    for training, new in [(worded, clinic), (clinic, worded)]:
        model = quick(training, adjust="sex").model
        pd.testing.assert_frame_equal(model.predict(new), model.predict(training))


def test_a_fraction_among_percentages_gets_no_probability(clinic):
    model = quick(clinic.assign(p=[f"{row % 91}%" for row in ROWS]), always="p").model
    assert model.predict(clinic[:2].assign(p=["40%", "0.4"]))["probability"].isna().tolist() == [False, True]


@pytest.mark.parametrize(
    ("name", "values", "kind"),
    [
        ("EXAMDT", 43_000 + ROWS % 77, "date"),
        ("seen", 202_001 + ROWS % 11, "date"),
        ("seen", 1_032_020 + 1_000_000 * (ROWS % 26), "date"),
        ("seen", [f"{1 + row % 26:02}JAN2020" for row in ROWS], "date"),
        ("drawn", [f"10:{row % 59:02} AM" for row in ROWS], "date"),
        ("exudate_wbc", 9000 + 31 * (ROWS * 7 % 101), "number"),
        ("Chlorid", 95 + ROWS * 5 % 17, "number"),
        ("Triglycerid", 60 + 3 * (ROWS * 7 % 101), "number"),
    ],
)
def test_dates_are_told_from_measurements(clinic, name, values, kind):
    assert kind_and_role(clinic.assign(**{name: values}), name)[0] == kind
