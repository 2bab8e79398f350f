"""From a raw file to a report, by following what `check` says."""

import re
import shlex
import sys

import numpy as np
import pandas as pd
import pytest

import evopanel as ep
from evopanel._cli import main
from evopanel._cli.commands import cli
from support.studies import quick, study

QUICK = " --n-runs 4 --n-generations 3 --outer-repeats 1"


@pytest.fixture
def evopanel(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line):
        monkeypatch.setattr(sys, "argv", shlex.split(line))
        main()
        return capsys.readouterr().out

    return run


def suggested(printed, command):
    return next(line for line in printed.splitlines() if line.startswith(f"  evopanel {command} "))


@pytest.fixture
def visits(clinic):
    """Three yearly visits, on each of which stand the person's final diagnosis and the age at it."""
    years = np.random.default_rng(5).uniform(0.5, 9, len(clinic)).round(2)
    people = clinic[["a", "b", "age", "sex"]].assign(
        id=range(101, 221), agedem=clinic["age"] + years, dem=(clinic["diagnosis"] == "AD").astype(int)
    )
    later = [people.assign(age=people["age"] + year, a=people["a"] - year) for year in (2, 0, 1)]
    return pd.concat(later, ignore_index=True), people.assign(years=years)


def test_final_diagnoses_on_every_visit_lead_to_follow_up_times(evopanel, visits):
    table, people = visits
    table.to_csv("visits.csv", index=False)
    evopanel(suggested(evopanel("evopanel check visits.csv"), "conversions"))
    found = pd.read_csv("people.csv")
    assert found.columns.tolist() == ["a", "b", "age", "sex", "id", "time", "status"]
    np.testing.assert_allclose(found[["a", "time"]], people[["a", "years"]])
    assert (found["status"] == "converted").tolist() == (people["dem"] == 1).tolist()
    assert "C-index" in evopanel(suggested(evopanel("evopanel check people.csv"), "run") + QUICK)


def test_an_end_may_be_a_date_and_people_without_follow_up_are_counted():
    table = pd.DataFrame(
        {
            "id": [1, 1, 2, 3, 4],
            "date": ["2021-01-01", "2020-01-01", "2020-06-01", "2020-06-01", "2020-06-01"],
            "until": ["2024-01-01", "2024-01-01", "2019-01-01", "2020-06-01", "2022-06-01"],
            "dx": ["AD", "AD", "AD", "well", "well"],
        }
    )
    found = ep.conversions(table, "id", "date", "dx", "well", "AD", end="until")
    assert found["time"].tolist() == pytest.approx([4, 2], abs=0.01)
    assert found.attrs["left_out"] == {"already converted at baseline": 1, "never seen again": 1}
    with pytest.raises(ValueError, match="same on all their rows"):
        ep.conversions(table.assign(until=table["date"]), "id", "date", "dx", "well", "AD", end="until")
    with pytest.raises(ValueError, match=r"ever changes.*--end"):
        ep.conversions(table, "id", "date", "dx", "well", "AD")


def test_an_age_is_no_length_of_follow_up(visits):
    people = visits[1]
    with pytest.raises(ValueError, match="'agedem' looks like an age"):
        ep.Study(people, "dem", 1, 0, time="agedem", adjust="sex", features=["a", "b"])
    assert "'years' may be known only after" in " ".join(
        ep.Study(people, "dem", 1, 0, exclude="agedem").doubts
    )


def test_check_excludes_a_giveaway_and_asks_about_codes(evopanel, clinic):
    stage = np.where(clinic["diagnosis"] == "AD", 1 + clinic.index % 2, 0)
    clinic.assign(num=stage, pain=clinic.index % 4 + 1).to_csv("clinic.csv", index=False)
    printed = evopanel("evopanel check clinic.csv")
    assert "--categorical pain" in suggested(printed, "run")
    assert "--exclude num" in suggested(printed, "run")
    assert "Panel:" in evopanel(suggested(printed, "run") + QUICK)


def test_the_command_lines_form_of_missing_is_not_ignored_elsewhere(clinic):
    with pytest.raises(ValueError, match=r"In Python write \{'c': 0\}"):
        study(clinic, missing=["c=0"])


def test_a_name_on_the_command_line_joins_those_of_the_settings(evopanel, clinic, tmp_path):
    clinic.to_csv("clinic.csv", index=False)
    (tmp_path / "s.toml").write_text('[display]\na = "amyloid"')
    roles = "--outcome diagnosis --case AD --control Control --max-features 2 --adjust age"
    assert "amyloid, recall" in evopanel(
        f"evopanel run clinic.csv {roles} --settings s.toml --display b=recall{QUICK}"
    )


def test_a_site_that_lacks_one_test_is_adapted_in_the_others(clinic):
    model = quick(clinic, {"max_features": 3}, adjust="age").model
    local = clinic.assign(a=clinic["a"] + 1, **{model.panel[2]: np.nan})
    with pytest.warns(UserWarning, match="is not adapted"):
        adapted = model.adapt(local[local["diagnosis"] == "Control"])
    assert adapted.predict(local)["probability"].mean() == pytest.approx(1 / 3, abs=0.05)
    shifted = clinic.assign(a=clinic["a"] + 1)
    assert "Its risks are too low here" in model.validate(shifted).verdict


def test_a_column_with_a_role_is_not_offered_as_a_code(evopanel, clinic):
    clinic.assign(grade=clinic.index % 4, apoe=clinic.index % 5).to_csv("clinic.csv", index=False)
    assert "read as amounts: 'apoe'." in evopanel("evopanel check clinic.csv --adjust grade")


@pytest.fixture
def cardiac():
    """`pain` and `scan` are codes, `vessels` is a count, `dose` an amount, and a `chol` of 0 is a gap."""
    rng, count = np.random.default_rng(0), 600
    pain, vessels = rng.integers(1, 5, count), rng.binomial(3, 0.3, count)
    ill = rng.logistic(size=count) < np.array([0, 0.5, -2.5, -1, 1.5])[pain] + vessels - 1
    age = rng.uniform(40, 80, count).round(1)
    return pd.DataFrame(
        {
            "age": age,
            "enrolled": age - rng.uniform(0, 3, count),
            "pain": pain,
            "vessels": vessels,
            "scan": rng.choice([3, 6, 7], count),
            "dose": rng.choice([0, 10, 20, 40], count),
            "chol": rng.normal(240, 35, count).round() * (rng.random(count) > 0.15),
            "diagnosis": np.where(ill, "AD", "Control"),
        }
    )


def test_the_suggested_command_deals_with_codes_zeros_and_copies(evopanel, cardiac):
    cardiac.to_csv("heart.csv", index=False)
    printed = evopanel("evopanel check heart.csv")
    command = suggested(printed, "run")
    for option in ("--categorical pain,scan ", "--missing chol=0 ", "--exclude enrolled "):
        assert option in command
    assert "read as amounts: 'vessels', 'dose'." in printed
    assert "A doubt" not in printed
    assert "No doubts." in evopanel(command.replace(" run ", " check ").removesuffix("-o out"))
    assert "chol=0" not in suggested(evopanel("evopanel check heart.csv --missing chol="), "run")


def test_a_run_doubts_a_copy_of_a_nuisance_and_codes_in_its_panel(cardiac):
    result = quick(cardiac, adjust="age")
    assert sorted(result.panel) == ["pain", "vessels"]
    assert "'age' is nearly copied by 'enrolled'" in result.doubts[-2]
    assert "whole numbers of 'pain' as amounts" in result.doubts[-1]


def test_conversions_says_where_the_left_out_belong(tmp_path, capsys):
    (tmp_path / "v.csv").write_text("id,month,dx\n1,0,MCI\n1,12,AD\n2,0,MCI\n2,24,MCI\n3,0,MCI\n")
    options = "--subject id --time month --diagnosis dx --start MCI --to AD"
    cli(["conversions", str(tmp_path / "v.csv"), *options.split()], standalone_mode=False)
    assert re.search(r"1 never seen again\.\s.*flow diagram.*may differ", capsys.readouterr().err)


def test_a_doubt_is_printed_once_and_in_the_words_of_the_shell(cardiac, tmp_path, capsys):
    cardiac.to_csv(tmp_path / "t.csv", index=False)
    options = "--outcome diagnosis --case AD --control Control --max-features 2" + QUICK
    cli(["run", str(tmp_path / "t.csv"), *options.split()], standalone_mode=False)
    printed = "".join(capsys.readouterr())
    assert printed.count('give --missing "chol=0".') == printed.count("whole numbers of 'pain'") == 1
    assert "{" not in printed


def test_a_doubt_names_both_rows_of_a_repeat(clinic):
    twice = pd.concat([clinic, clinic.iloc[[4, 9]]], ignore_index=True)
    assert "same values in rows 4, 120; in rows 9, 121." in " ".join(study(twice).doubts)


def test_a_time_without_a_unit_gets_a_hint_that_works(evopanel, visits):
    visits[1].drop(columns="agedem").rename(columns={"years": "time"}).to_csv("t.csv", index=False)
    printed, hint = evopanel("evopanel check t.csv --time time"), '--display "time=years"'
    assert hint in printed
    command = suggested(printed, "run").removesuffix("-o out") + QUICK + " --horizon 4 "
    assert hint in evopanel(command)
    assert "within 4 years" in evopanel(command + hint)


def test_the_items_of_a_questionnaire_stay_amounts(evopanel, clinic):
    items = np.random.default_rng(0).integers(1, 5, (6, len(clinic)))
    clinic.assign(**{f"item{at}": own for at, own in enumerate(items)}).to_csv("clinic.csv", index=False)
    assert "--categorical" not in suggested(evopanel("evopanel check clinic.csv"), "run")


def test_a_test_that_most_sites_lack_is_left_out_of_the_suggestion(evopanel, clinic):
    table = clinic.assign(site=np.resize(list("ABCD"), len(clinic)))
    table.loc[table["site"] != "A", "c"] = np.nan
    table.loc[table["site"] == "B", "b"] = np.nan
    table.to_csv("clinic.csv", index=False)
    assert "--exclude c " in suggested(evopanel("evopanel check clinic.csv --site site"), "run")
