"""A folder of results is sent to co-authors and journals, and must point to no one."""

import re
import tomllib

import numpy as np
import pytest

import evopanel as ep
from support.studies import QUICK, quick, study

PRIVATE = ["Tristan", "Pitcairn", "Okonkwo", "Contrl", "PX0077", "jsmith", "97.37", "21.734", "11.273"]
ANALYSES = {
    "run": lambda own: own.find_panel(2, **QUICK),
    "replicate": lambda own: own.replicate_search(n_splits=10, **QUICK),
    "adjust": lambda own: own.compare_adjustments(n_splits=10, random_state=0),
    "opls": lambda own: own.opls(n_permutations=0, outer_repeats=1, random_state=0),
}


@pytest.fixture
def planted(clinic):
    """Levels of one person, a name among the diagnoses, the oldest age, and a marker's two extremes."""
    clinic = clinic.assign(id=[f"PX{row:04}" for row in range(120)], born=np.resize(["here", "abroad"], 120))
    clinic.loc[0, "site"], clinic.loc[3, "born"] = "Tristan", "Pitcairn"
    clinic.loc[[1, 2], "diagnosis"] = ["Okonkwo", "Contrl"]
    clinic.loc[77, "age"], clinic.loc[4, "a"], clinic.loc[6, "a"] = 97.37, 21.7341, 11.2731
    return clinic


def everything_in(folder):
    return "\n".join(path.read_text("utf-8") for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("name", ANALYSES)
def test_no_output_holds_a_private_value(planted, tmp_path, monkeypatch, name):
    home = tmp_path / "jsmith"
    home.mkdir()
    monkeypatch.setattr("pathlib.Path.home", lambda: home)
    planted.to_csv(home / "t.csv", index=False)
    fixed = {"always": "site"} if name == "run" else {}
    result = ANALYSES[name](study(home / "t.csv", adjust="age", subject="id", describe="born", **fixed))
    for folder, path in {home / "out": "../t.csv", tmp_path / "shared": "~/t.csv"}.items():
        result.save(folder)
        text = everything_in(folder) + repr(result)
        # A long number can hold a few of these digits by chance, but not at its start.
        assert not [
            value for value in PRIVATE if re.search(rf"(?<![\d.]){re.escape(value)}", _without_paths(text))
        ]
        assert tomllib.loads((folder / "settings.toml").read_text())["data"] == [path]


def _without_paths(text):
    """A figure's coordinates take every value."""
    return re.sub(r"<(path|use|g|rect|text)\b[^>]*>", "", text)


def test_a_validation_holds_no_private_value(planted, clinic, tmp_path):
    quick(clinic, adjust="age").model.validate(planted).save(tmp_path)
    assert not [value for value in PRIVATE if value in _without_paths(everything_in(tmp_path))]


def test_a_pooled_level_is_scored_and_an_unknown_one_is_not(planted, tmp_path):
    quick(planted, always="site").model.save(tmp_path / "model.json")
    new = planted.iloc[[0, 0]].assign(site=["tristan", "Atlantis"])
    assert ep.load(tmp_path / "model.json").predict(new)["probability"].notna().tolist() == [True, False]


def test_a_small_group_is_in_no_table_until_that_is_asked_for(planted):
    hidden, shown = (quick(planted, describe="born", **more) for more in ({}, {"smallest_group": 1}))
    assert hidden.by("born").index.tolist() == ["abroad or (rare)", "here"]
    assert hidden.demographics.loc["born", "case"].count(":") == 2
    assert "Pitcairn: 1" in shown.demographics.loc["born", "case"]
    few = hidden.misclassified.query("first_people < 5")
    assert (few["first"] == "too few").all()


def test_a_nuisance_of_many_small_levels_is_not_pooled_away(clinic):
    clinic["ward"] = [f"w{row // 3}" for row in range(120)]
    with pytest.raises(ValueError, match="lower smallest_group"):
        study(clinic, adjust="ward")
    assert (
        len(study(clinic, adjust="ward", smallest_group=3)._intake.cohort.nuisances.schema.levels["ward"])
        == 40
    )


def test_a_total_does_not_give_away_a_hidden_group(clinic):
    clinic["viral"] = np.nan
    clinic.loc[[1, 0, 3, 6, 9, 12, 15], "viral"] = [7712.3, 50, 60, 70, 80, 90, 95]
    row = quick(clinic, describe="viral").demographics.loc["viral"]
    assert row[["control", "case", "total"]].tolist() == ["too few", "74 ± 17", "too few"]


def test_a_validation_describes_people_as_a_study_does(clinic):
    clinic["carrier"] = np.arange(120) % 2
    roles = {"always": ["a", "site", "carrier"], "features": []}
    other = clinic.assign(site=["west"] * 3 + ["east"] * 60 + ["north"] * 57)
    theirs = quick(clinic, **roles).model.validate(other).demographics
    assert theirs.loc["site", "total"] == "east: 60 (50%); north or (rare): 60 (50%)"
    assert theirs.loc["carrier", "total"] == "0: 60 (50%); 1: 60 (50%)"
    ours = quick(other, describe=["site", "carrier"]).demographics
    shared = ["site", "carrier"], ["control", "case", "total", "missing"]
    assert theirs.loc[shared].equals(ours.loc[shared])


def test_a_hidden_level_cannot_be_counted_by_subtraction(clinic):
    table = clinic.assign(stroke=(clinic.index < 2).astype(int))
    result = quick(table, describe="stroke", display={"stroke": {"levels": {0: "no", 1: "yes"}}})
    row = result.demographics.loc["stroke"]
    assert (row["total"], row["missing"]) == ("no or (rare): 120 (100%)", 0)
    assert result.by("stroke")[["cases", "controls"]].to_numpy().tolist() == [[40, 80]]
