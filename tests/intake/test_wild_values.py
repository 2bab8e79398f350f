"""Slips and codes, in a column of any role."""

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from evopanel._intake.checks.wild import wild_values
from support.studies import quick, study

ADJUST = ["age", "sex"]


def test_a_wild_age_costs_its_row_and_nothing_else(clinic):
    expected = quick(clinic.drop(index=1), adjust=ADJUST)
    clinic.loc[1, "age"] *= 10
    result = quick(clinic, adjust=ADJUST)
    assert result.auc == expected.auc
    assert result.rows["rows"]["left out: a wild value of age"] == 1
    assert "'age' in row 1" in result.doubts[0]


@pytest.mark.parametrize("factor", [100, 0.01, -1])
def test_a_wild_feature_is_pulled_in_for_every_analysis(clinic, factor):
    nearest = clinic["a"].drop(index=1).agg("max" if factor > 1 else "min")
    expected = study(clinic.assign(a=clinic["a"].mask(clinic.index == 1, nearest)), adjust=ADJUST)
    clinic.loc[1, "a"] *= factor
    found = study(clinic, adjust=ADJUST)
    assert "'a' in row 1 (pulled in)" in found.doubts[0]
    first, second = (one.opls(n_permutations=0, outer_repeats=1, random_state=0) for one in (found, expected))
    pd.testing.assert_frame_equal(first.comparison, second.comparison)


def test_a_wild_description_is_a_gap(clinic):
    clinic["educ"] = np.r_[160, 8 + np.arange(119) % 12]
    assert quick(clinic, describe="educ").demographics.loc["educ", "total"].startswith("13.4")


def test_real_values_can_be_vouched_for(clinic):
    clinic.loc[[1, 2], ["a", "age"]] = 999
    own = study(clinic, adjust=ADJUST, missing={"a": [], "age": []})
    assert not own.doubts
    assert own._intake.table[["a", "age"]].max().tolist() == [999, 999]


@pytest.mark.parametrize("role", ["adjust", "always", "describe", "follow_up", "features"])
def test_a_code_stops_the_study_in_every_role(clinic, role):
    clinic["educ"] = np.r_[[999] * 4, 8 + np.arange(116) % 13]
    with pytest.raises(ValueError, match="'educ' holds 999"):
        study(clinic, **{role: "educ"})


def test_labelled_values_far_from_a_scale_are_codes(clinic, tmp_path):
    clinic["mmse"] = np.r_[95, 96, 18 + np.arange(118) % 13]
    labels = {"mmse": {95: "Physical problem", 96: "Cognitive problem", 30: "Perfect"}}
    pyreadstat.write_sav(clinic, str(tmp_path / "t.sav"), variable_value_labels=labels)
    with pytest.raises(ValueError, match=r"holds 95 and 96.*missing=\{'mmse': \[95, 96\]\}"):
        study(tmp_path / "t.sav")
    assert study(tmp_path / "t.sav", missing={"mmse": [95, 96]}).columns.loc["mmse", "missing"] == 2


def test_a_parcel_of_no_thickness_is_absent(clinic):
    clinic = clinic.assign(lh_x_thickness=clinic["a"] / 6, rh_x_thickness=clinic["b"] / 6)
    clinic.loc[:4, "lh_x_thickness"] = 0
    result = quick(clinic.drop(columns=["a", "b"]), average_sides=True)
    assert result.columns.loc["lr_mean_x_thickness", "missing"] == 5
    assert result.model.predict(clinic[:1])["imputed"][0] == "lr_mean_x_thickness"


def test_zeros_are_a_doubt_only_if_they_stand_apart(clinic):
    random, is_zero = np.random.default_rng(0), np.arange(120) % 5 == 0
    clinic["cholesterol"] = np.where(is_zero, 0, random.normal(240, 45, 120).round())
    clinic["pack_years"] = np.where(is_zero, 0, random.gamma(1.5, 12, 120).round())
    [doubt] = study(clinic, adjust=ADJUST).doubts
    assert "hold 0, far below all other values: 'cholesterol' in 24." in doubt


@pytest.mark.parametrize("rows", [40, 300, 5000])
@pytest.mark.parametrize("shape", ["normal", "lognormal", "exponential", "poisson", "uniform"])
def test_honest_values_are_seldom_wild(shape, rows):
    values = getattr(np.random.default_rng(0), shape)(size=(rows, 200)).astype(float)
    assert sum(len(list(wild_values(columns))) for columns in np.hsplit(values, 10)) <= 2


@pytest.mark.parametrize(
    ("usual", "far"),
    [(np.arange(60, 91), 999.9), (np.arange(10, 31), 95), ([0, 1], 9), (np.arange(150, 191), 1.7)],
)
def test_a_group_of_far_values_is_a_doubt(clinic, usual, far):
    clinic["x"] = np.r_[[far] * 7, np.random.default_rng(0).choice(usual, 113)]
    assert "far from all others: 'x' in 7" in study(clinic, adjust=ADJUST).doubts[0]


def test_the_next_step_of_a_scale_is_not_wild_but_a_slip_among_zeros_is(clinic):
    clinic["cdr"] = np.r_[1, 1, np.resize([0, 0.5], 118)]
    clinic["falls"] = np.r_[300, np.resize([1, 2, 4], 16), np.zeros(103)]
    assert study(clinic)._intake.table[["cdr", "falls"]].max().tolist() == [1, 4]


def test_a_lesion_of_no_volume_is_real(clinic):
    assert study(clinic.assign(lh_wmh_volume=np.resize([0, 1.2, 0, 3.4], 120))).columns["missing"].sum() == 0


def test_several_labels_beyond_a_short_scale_are_codes(clinic, tmp_path):
    labels = {"gds": {1: "None", 5: "Severe", 8: "Too ill", 9: "Asleep"}}
    table = clinic.assign(gds=np.resize([1, 2, 3, 4, 5, 8, 9], 120))
    pyreadstat.write_sav(table, str(tmp_path / "t.sav"), variable_value_labels=labels)
    with pytest.raises(ValueError, match="holds 8 and 9"):
        study(tmp_path / "t.sav")
