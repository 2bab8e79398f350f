"""What a study makes of its table: roles, accounts and stops."""

import numpy as np
import pandas as pd
import pytest

import evopanel as ep
from support.studies import quick, study


def roles(data, **arguments):
    return study(data, **arguments).columns["role"].to_dict()


def test_every_row_is_accounted_for(clinic):
    clinic.loc[[1, 2, 10, 11, 13], "diagnosis"] = "MCI"
    clinic.loc[4, "diagnosis"] = None
    clinic.loc[[0, 5, 7], "age"] = np.nan
    assert study(clinic, adjust="age").rows["rows"].to_dict() == {
        "cases": 39,
        "controls": 72,
        "left out: no value for diagnosis": 1,
        "left out: diagnosis is 'MCI'": 5,
        "left out: no value for age": 3,
    }


def test_a_site_whose_controls_all_lack_a_nuisance_is_left_out_and_counted(clinic):
    west, ill = clinic["site"] == "west", clinic["diagnosis"] == "AD"
    with pytest.raises(ValueError, match="No reference row has 'site' = 'west'"):
        study(clinic[ill | ~west], adjust=["age", "site"])
    rows = study(clinic.assign(age=clinic["age"].mask(west & ~ill)), adjust=["age", "site"]).rows["rows"]
    assert rows["left out: no complete reference row has site = west"] == (west & ill).sum()
    assert rows.sum() == 120


def test_every_column_has_a_role(clinic):
    clinic = clinic.assign(flat=1, seen=pd.Timestamp("2020"), notes=[f"note {row}" for row in range(120)])
    found = roles(clinic, adjust="age", always="a", describe=["site", "age"], follow_up="f", exclude="[de]")
    assert found == {
        **dict.fromkeys(["b", "c", "sex"], "candidate"),
        **dict.fromkeys(["d", "e", "flat", "seen", "notes"], "left out"),
        **{"a": "always", "f": "follow_up", "age": "adjust", "site": "describe", "diagnosis": "outcome"},
    }


def test_a_name_is_not_read_as_a_glob(clinic):
    found = roles(clinic.rename(columns={"c": "[ab]"}), features=["[ab]", "d*"])
    assert [name for name, role in found.items() if role == "candidate"] == ["[ab]", "d"]


def test_labels_can_be_lists_and_numbers_and_a_third_group_the_reference(clinic):
    clinic["diagnosis"] = np.resize([0.0, 0.5, 1.0, 2.0], 120)
    rows = study(clinic, case=["1", 2], control=0.5, reference=0, adjust="age").rows["rows"]
    assert rows.to_dict() == {"cases": 60, "controls": 30, "reference only": 30}


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", np.arange(120)),
        ("code", 1000 + np.arange(120) ** 2),
        ("PatientID", np.random.default_rng(0).choice(10**6, 120, replace=False)),
        ("label", [f"S{row}" for row in range(120)]),
    ],
)
def test_an_id_in_a_sorted_file_is_left_out_and_listed(clinic, name, values):
    columns = study(clinic.sort_values("diagnosis").assign(**{name: values})).columns
    assert columns.loc[name, "role"] == "left out"
    assert "id" in columns.loc[name, "note"]


def test_measurements_are_not_taken_for_ids(clinic):
    honest = {"amyloid": clinic["a"], "uric acid": clinic["b"] * 2, "volume": (clinic["c"] * 1e5).round()}
    found = roles(clinic.assign(**honest, patient_age=clinic["age"].round()))
    assert "left out" not in found.values()


@pytest.mark.parametrize(
    "make", [lambda ill: ill * np.arange(1, 121), lambda ill: np.where(ill, 70 + np.arange(120) % 9, np.nan)]
)
def test_a_giveaway_stops_the_study_until_it_is_settled(clinic, make):
    clinic["stage"] = make(clinic["diagnosis"] == "AD")
    with pytest.raises(ValueError, match="'stage' seems to give the outcome away"):
        study(clinic)
    with pytest.raises(ValueError, match="'stage' seems"):
        study(clinic, features="*")
    assert roles(clinic, exclude="stage")["stage"] == "left out"
    assert roles(clinic, features=["a", "stage"])["stage"] == "candidate"


@pytest.mark.parametrize(
    ("name", "form"), [("ID", int), ("who", "p{}".format), ("number", int), ("hospital_number", int)]
)
def test_repeated_visits_need_a_subject(clinic, name, form):
    visits = clinic.assign(**{name: [form(row) for row in range(120)]}).loc[clinic.index.repeat(3)]
    for arguments in ({}, {"exclude": name}, {"features": ["a", "b"]}):
        with pytest.raises(ValueError, match=f"Give '{name}' as subject"):
            study(visits, **arguments)
    assert study(visits, subject=name).rows["people"].tolist() == [40, 80]


@pytest.mark.parametrize("name", ["code", "NACCID"])
def test_repeated_visits_are_seen_when_diagnoses_change_or_the_id_is_the_index(clinic, name):
    visits = clinic.assign(**{name: [f"p{row}" for row in range(120)]}).loc[clinic.index.repeat(4)]
    visits.iloc[7::40, visits.columns.get_loc("diagnosis")] = "AD"
    for data in (visits, visits.set_index(name)):
        with pytest.raises(ValueError, match=f"Give '{name}' as subject"):
            study(data)


@pytest.mark.parametrize("effect", [1, 2, 3, 3.6])
def test_a_good_whole_number_test_is_no_id_and_no_giveaway(effect):
    for seed in range(10):
        ill = np.arange(300) % 2
        score = (4 * (np.random.default_rng(seed).normal(size=300) - effect * ill) + 40).round()
        assert (
            roles(pd.DataFrame({"score": score, "diagnosis": np.where(ill, "AD", "Control")}))["score"]
            == "candidate"
        )


def test_a_giveaway_with_a_typing_slip_is_still_one():
    stage = np.arange(1000) % 2 * (1 + np.arange(1000) % 3)
    data = pd.DataFrame({"stage": stage, "diagnosis": np.where(stage, "AD", "Control")})
    data.loc[1, "stage"] = 0
    with pytest.raises(ValueError, match="almost every case"):
        study(data)


def test_a_code_for_one_column_spares_the_others(clinic):
    clinic.loc[[3, 8], ["c", "age"]] = 99
    with pytest.raises(ValueError, match=r"missing=\{'c': 99\}"):
        study(clinic)
    columns = study(clinic, missing={"c": 99}).columns
    assert columns["missing"][["c", "age"]].tolist() == [2, 0]
    assert columns.loc["c", "note"] == "2 codes read as missing"


def test_a_site_is_not_taken_for_a_person(clinic):
    assert study(clinic.assign(site_id=np.arange(120) // 10)).rows["people"].sum() == 120


def test_small_groups_are_refused_with_their_counts(clinic):
    with pytest.raises(ValueError, match=r"9 cases \(AD\) and 18 controls"):
        study(clinic[:27])


def test_a_laboratory_limit_is_read_as_the_limit_and_counted(clinic):
    clean = clinic.assign(a=clinic["a"].clip(15, 17))
    limited = clean.assign(a=clean["a"].astype(object).replace({15.0: "<15", 17.0: "> 17"}))
    assert study(limited).columns.loc["a", "note"].startswith(f"{clean['a'].isin([15, 17]).sum()} values")
    assert quick(limited).auc == quick(clean).auc


@pytest.mark.parametrize("rows", [[5], range(5, 100)])
def test_stray_text_is_named_with_its_row(clinic, tmp_path, rows):
    clinic.assign(c=clinic["c"].astype(object).mask(clinic.index.isin(rows), "lost")).to_csv(
        tmp_path / "t.csv"
    )
    with pytest.raises(ValueError, match="row 7, 'c' is 'lost'"):
        study(tmp_path / "t.csv")
    assert study(tmp_path / "t.csv", missing="lost").columns.loc["c", "missing"] == len(rows)


def test_decimal_commas_do_not_lose_a_column(clinic):
    with pytest.raises(ValueError, match=r"'c' holds .* not plain numbers"):
        study(clinic.assign(c=clinic["c"].round(2).astype(str).str.replace(".", ",")))


@pytest.mark.parametrize(("column", "code"), [("c", -9), ("c", -9999), ("age", 999), ("c", 88)])
def test_an_undeclared_missing_code_is_named(clinic, column, code):
    clinic.loc[[3, 8], column] = code
    with pytest.raises(ValueError, match=f"'{column}' holds {code}.*give missing=.*{code}"):
        study(clinic, adjust="age")
    assert study(clinic, missing=code).columns.loc[column, "missing"] == 2
    assert study(clinic, missing=[]).columns.loc[column, "missing"] == 0


def test_spellings_and_declared_codes_give_the_same_levels(clinic):
    expected = quick(clinic, adjust=["sex", "site"]).auc
    clinic["sex"] = clinic["sex"].mask(clinic.index % 2 == 0, clinic["sex"].str.lower() + " ")
    clinic["site"] = clinic["site"].map({"east": 1, "north": 2, "west": 3})
    assert quick(clinic, adjust=["sex", "site"], categorical="site").auc == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"outcome": "diagnoses"}, "Did you mean 'diagnosis'"),
        ({"control": "Controls"}, "Did you mean 'Control'"),
        ({"control": ["AD", "Control"]}, "both case and control"),
        ({"adjust": "age", "always": "age"}, "both adjust and always"),
        ({"features": "z*"}, "no column 'z"),
        ({"exclude": "*"}, "No column is left"),
    ],
)
def test_a_bad_argument_is_named(clinic, arguments, message):
    with pytest.raises(ValueError, match=message):
        study(clinic, **arguments)


@pytest.mark.parametrize(
    ("file", "arguments", "message"),
    [
        ("heart_four_sites", ("disease", 1, 0), "'num' seems to give the outcome away"),
        ("paquid_visits", ("dem", 1, 0), "Give 'ID' as subject"),
        ("parkinsons_voice", ("status", 1, 0), "Give 'subject' as subject"),
    ],
)
def test_real_cohorts_stop_where_they_should(shared, file, arguments, message):
    with pytest.raises(ValueError, match=message):
        ep.Study(shared / f"{file}.csv", *arguments)


def test_an_excellent_honest_test_runs(shared):
    assert ep.Study(shared / "adrc_neuropsych.csv", "group", "D+", "D-").find_panel(random_state=0).has_signal
