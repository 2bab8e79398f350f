"""Several files as one table, and FreeSurfer's tables among them."""

import numpy as np
import pandas as pd
import pytest

import evopanel as ep
from support.studies import quick, study


@pytest.fixture
def people(clinic):
    return clinic.assign(id=[f"{row:03}" for row in range(120)])


@pytest.fixture
def scans(people, tmp_path):
    """A phenotype file, and a table for each hemisphere whose mean is the column a."""
    people.drop(columns="a").to_csv(tmp_path / "people.csv", index=False)
    for side, shift in (("lh", people["b"]), ("rh", -people["b"])):
        columns = {
            f"{side}.aparc.thickness": people["id"],
            f"{side}_a": people["a"] + shift,
            "eTIV": people["c"] * 2,
        }
        pd.DataFrame(columns)[::-1].to_csv(tmp_path / f"{side}.tsv", sep="\t", index=False)
    return [tmp_path / name for name in ("people.csv", "lh.tsv", "rh.tsv")]


def test_unmatched_rows_are_counted_for_each_file(people, tmp_path):
    lab = people[["id", "a", "b"]][:1:-1]
    pd.concat([lab, lab[:3].assign(id="none")]).to_csv(tmp_path / "lab.csv", index=False)
    visits = pd.concat([people, people[5:6]]).drop(columns=["a", "b"])
    joined = study([visits, tmp_path / "lab.csv"], subject="id")
    assert joined.rows.loc["left out: in table 1, but not in every table", "rows"] == 2
    assert joined.rows.loc["left out: in lab.csv, but not in every table", "rows"] == 3
    assert joined.rows.loc["controls"].tolist() == [80, 79]
    np.testing.assert_allclose(joined._intake.table["a"], people["a"][[*range(2, 120), 5]])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda lab: lab.assign(id=lab["id"].astype(int)), "has the id '000' and table 2 has '0'"),
        (lambda lab: lab.assign(id="x" + lab["id"]), "No id is in every table"),
        (lambda lab: pd.concat([lab, lab]), "both repeat values of 'id'"),
        (lambda lab: lab.assign(age=70), "More than one table has 'age', and they differ"),
    ],
)
def test_a_join_that_could_mislead_is_refused(people, change, message):
    with pytest.raises(ValueError, match=message):
        study([pd.concat([people, people[:1]]).drop(columns="a"), change(people[["id", "a"]])], subject="id")


def test_row_numbers_and_ids_written_as_decimals_do_not_stop_a_join(clinic, tmp_path):
    clinic.drop(columns="a").assign(id=range(120)).to_csv(tmp_path / "visit.csv")
    clinic[["a"]].assign(id=np.arange(120.0))[::-1].reset_index(drop=True).to_csv(tmp_path / "lab.csv")
    joined = study([tmp_path / "visit.csv", tmp_path / "lab.csv"], subject="id")
    np.testing.assert_allclose(joined._intake.table["a"], clinic["a"])


def test_ids_that_differ_in_case_are_one_person(clinic):
    visits = pd.concat(
        [clinic.assign(id=[f"{prefix}{row}" for row in range(120)]) for prefix in ("px", "PX")]
    )
    assert study(visits, subject="id").rows["people"].tolist() == [40, 80]


def test_sides_are_averaged_for_a_study_and_for_new_people(people, scans):
    result = quick(scans, subject="id", average_sides=True, exclude="eTIV", adjust="age")
    assert result.columns.loc["lh_a", "note"] == "averaged with the other side"
    assert result.panel == ["lr_mean_a", "b"]
    expected = result.model.predict(people.rename(columns={"a": "lr_mean_a"}))
    pd.testing.assert_frame_equal(result.model.predict(scans), expected)


def test_a_missing_code_on_one_side_is_not_averaged(people):
    sides = people.assign(lh_x=people["a"].mask(people.index == 7, -9999), rh_x=people["b"])
    with pytest.raises(ValueError, match="'lh_x' holds -9999"):
        study(sides, average_sides=True)
    assert study(sides, average_sides=True, missing=-9999).columns.loc["lr_mean_x", "missing"] == 1


def test_the_raw_abide_files_give_the_clean_table(shared):
    found, clean = shared / "as-found", pd.read_csv(shared / "abide_freesurfer.csv", index_col="subject")
    files = [found / "Phenotypic_V1_0b_preprocessed1.csv", *sorted(found.glob("*.tsv"))]
    features = clean.columns[5:].tolist()
    as_written = {name: [] for name in features}
    raw = ep.Study(files, "DX_GROUP", 1, 2, subject="FILE_ID", features=features, missing=as_written)
    table = raw._intake.table.set_index("FILE_ID").loc[clean.index]
    pd.testing.assert_frame_equal(
        table[features], clean[features], check_dtype=False, check_index_type=False, check_names=False
    )
    assert (table["DX_GROUP"].map({1: "autism", 2: "control"}) == clean["diagnosis"]).all()
    assert raw.rows["rows"].tolist() == [505, 530, 77]
