"""Tables in which a row is not simply a person, and files that are not what their names say."""

import bz2
import gzip
import lzma
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest

from evopanel._intake.checks.repeats import Evidence, visits_in_rows
from evopanel._io import limits
from evopanel._io.freesurfer import paired_sides
from support.studies import quick, study

ROWS = np.arange(120)


def visits(people=60, each=3, columns=40, noise=0.3, seed=0):
    random = np.random.default_rng(seed)
    values = np.repeat(random.normal(size=(people, columns)), each, axis=0)
    table = pd.DataFrame(values + random.normal(0, noise, values.shape)).add_prefix("m")
    return table.assign(diagnosis=np.repeat(np.resize(["AD", "Control"], people), each))


def sheet(path, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(list(row))
    book.save(path)
    return book


def rows_of(table):
    return [table.columns, *table.itertuples(index=False)]


def assert_same_cohort(found, expected):
    first, second = found._intake.cohort, expected._intake.cohort
    assert first.features.schema == second.features.schema
    np.testing.assert_allclose(first.features.values, second.features.values)
    assert first.people.strata.tolist() == second.people.strata.tolist()


@pytest.mark.parametrize(
    "shape", [{}, {"each": 2}, {"each": 8}, {"columns": 8}, {"noise": 0.7}, {"people": 20}]
)
def test_visits_without_an_id_stop_the_study(shape):
    table = visits(**shape).sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match="Give as subject"):
        study(table)
    assert "as visits do" in study(table, subject="").doubts[0]


def test_visits_that_differ_much_are_a_doubt():
    assert "as visits do" in study(visits(noise=1.0)).doubts[0]


@pytest.mark.parametrize(
    "form", ["ST_{:03}_V{}", "{}-{}", "P{}m{}", "sub-{}_ses-{}", "V{1}_S{0}", "S{}_2021-01-0{}"]
)
def test_ids_with_a_suffix_for_the_visit_stop_the_study(form):
    table = visits().assign(patient_id=[form.format(100 + row // 3, row % 3) for row in range(180)])
    for roles in ({}, {"subject": "patient_id"}):
        with pytest.raises(ValueError, match="'patient_id' seem to be those of 60 people"):
            study(table, **roles)
    assert not study(table.assign(person=np.arange(180) // 3), subject="person").doubts


@pytest.mark.parametrize("rows", [24, 60, 200, 3000])
@pytest.mark.parametrize("columns", [4, 10, 300])
def test_strangers_are_not_taken_for_visits(rows, columns):
    for seed in range(3):
        random, is_case = np.random.default_rng(seed), np.arange(rows) % 3 == 0
        noise = random.normal(size=(rows, columns))
        factor, sites = random.normal(size=(rows, 1)), 3 * random.normal(size=(2, columns))
        tables = [
            noise + 3 * is_case[:, None],
            factor + 0.05 * noise,
            (factor + noise).round().clip(-2, 2),
            np.exp(2 * noise),
            noise + sites[np.arange(rows) % 2],
            np.where(random.random(noise.shape) < 0.3, np.nan, noise),
        ]
        assert all(visits_in_rows(table, is_case) != Evidence.CLEAR for table in tables)


@pytest.mark.parametrize("subject", [None, "patient_id"])
def test_a_row_for_each_test_is_named(clinic, subject):
    long = clinic.assign(patient_id=ROWS).melt(
        ["patient_id", "diagnosis", "age", "sex", "site"], var_name="test"
    )
    with pytest.raises(ValueError, match="one row for each test"):
        study(long.assign(upper_limit=long["test"].map(ord)), subject=subject)
    assert study(long, subject="patient_id", describe="test").rows["people"].sum() == 120


def test_values_on_the_rows_of_a_repeating_form_are_named(clinic):
    clinic["record_id"] = ROWS
    both = pd.concat([clinic.drop(columns=["a", "b"]), clinic[["record_id", "a", "b"]]], ignore_index=True)
    found = study(both, subject="record_id")
    assert found.columns.loc["a", "note"] == "has values only in rows that are left out"
    assert "'a', 'b' are all in rows that are left out" in found.doubts[0]


def test_a_diagnosis_on_the_first_row_of_each_group_is_named_or_read(clinic, tmp_path):
    clinic = clinic.sort_values("diagnosis")
    with pytest.raises(ValueError, match="118 for 'no value for diagnosis'"):
        study(clinic.assign(diagnosis=clinic["diagnosis"].mask(clinic["diagnosis"].duplicated())))
    book = sheet(tmp_path / "t.xlsx", rows_of(clinic))
    for cells in ("J2:J41", "J42:J121"):
        book.active.merge_cells(cells)
    book.save(tmp_path / "t.xlsx")
    assert_same_cohort(study(tmp_path / "t.xlsx"), study(clinic))


def test_rows_that_are_mostly_filled_in_are_a_doubt(clinic):
    clinic.loc[:6, list("abcde")] = np.nan
    assert "In 7 rows, over two thirds" in study(clinic, adjust=["age", "sex"], exclude="site").doubts[0]


def test_formulas_without_values_are_named(clinic, tmp_path):
    sheet(tmp_path / "t.xlsx", rows_of(clinic.assign(ratio=[f"=A{row + 2}/B{row + 2}" for row in ROWS])))
    assert "formulas in 'ratio' have no stored values" in study(tmp_path / "t.xlsx").doubts[0]
    with pytest.raises(ValueError, match="formulas in 'ratio'"):
        study(tmp_path / "t.xlsx", always="ratio")


@pytest.mark.parametrize("corner", ["Sample", None])
def test_a_table_on_its_side_is_turned(clinic, tmp_path, corner):
    clinic.rename(index="s{}".format).T.rename_axis(corner).to_csv(tmp_path / "t.csv")
    assert_same_cohort(study(tmp_path / "t.csv"), study(clinic))


@pytest.mark.parametrize(
    "above",
    [
        [["Memory clinic"], ["Exported", "by", "the", "data", "office", "in", "May"], ["draft"]],
        [["note"]] * 35,
    ],
)
def test_the_row_with_the_named_outcome_is_the_header(clinic, tmp_path, above):
    sheet(tmp_path / "t.xlsx", [*above, *rows_of(clinic)])
    (tmp_path / "t.csv").write_text(
        "".join(",".join(row) + "\n" for row in above) + clinic.to_csv(index=False)
    )
    for name in ("t.xlsx", "t.csv"):
        assert_same_cohort(study(tmp_path / name), study(clinic))


def test_rows_of_annotation_around_the_names_are_passed_over(clinic, tmp_path):
    ids = [f"S{row}" for row in ROWS]
    top = "Panel;Olink;Olink\nAssay;a;b\nUniprot ID;P01;P02\nOlinkID;OID1;OID2\n;;\n"
    body = clinic[["a", "b"]].set_axis(ids).to_csv(sep=";", header=False)
    (tmp_path / "npx.csv").write_text(f"{top}{body};;\nLOD;0.5;0.5\n")
    joined = study([clinic[["diagnosis"]].assign(Assay=ids), tmp_path / "npx.csv"], subject="Assay")
    assert_same_cohort(joined, study(clinic, features=["a", "b"]))


def test_a_hidden_sheet_is_read_only_by_name(clinic, tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        clinic[:60].to_excel(book, sheet_name="old", index=False)
        clinic.to_excel(book, sheet_name="new", index=False)
        book.sheets["old"].sheet_state, book.book.active = "hidden", 1
    assert study(tmp_path / "t.xlsx").rows["rows"].sum() == 120
    assert study(tmp_path / "t.xlsx", sheet="old").rows["rows"].sum() == 60


def test_a_file_is_read_by_what_it_holds(clinic, tmp_path):
    text = clinic.to_csv(index=False).encode()
    clinic.to_excel(tmp_path / "book.xlsx", index=False)
    with zipfile.ZipFile(tmp_path / "t.zip", "w") as archive:
        archive.writestr("t.csv", text)
    contents = {
        "t.csv.gz": gzip.compress(text),
        "t.csv.bz2": bz2.compress(text),
        "t.csv.xz": lzma.compress(text),
        "book.csv": (tmp_path / "book.xlsx").read_bytes(),
        "tabs.xls": text.replace(b",", b"\t"),
        "t.csv.zip": (tmp_path / "t.zip").read_bytes(),
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
        assert_same_cohort(study(tmp_path / name), study(clinic))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.rds", gzip.compress(b"X\n\0\0\0\3", mtime=0), "R's data files"),
        ("t.xls", b"<html><table><tr><td>diagnosis</td></tr></table></html>", "it is HTML"),
        ("t.csv", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(50), "seems to be: Portable Network"),
    ],
)
def test_a_format_that_cannot_be_read_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        study(tmp_path / name)


def test_text_that_is_not_unicode_is_a_doubt_until_its_encoding_is_given(clinic, tmp_path):
    clinic["site"] = clinic["site"].replace("west", "Łódź")
    for encoding in ("cp1250", "utf-8-sig"):
        clinic.to_csv(tmp_path / f"{encoding}.csv", index=False, encoding=encoding)
        own = study(tmp_path / f"{encoding}.csv", encoding=encoding, adjust=["age", "sex"])
        assert_same_cohort(own, study(clinic, adjust=["age", "sex"]))
        assert not own.doubts
    assert "'£ódŸ'. If that is garbled, give its encoding" in study(tmp_path / "cp1250.csv").doubts[0]


def test_what_would_take_gigabytes_or_hours_is_refused(clinic, tmp_path, monkeypatch):
    book = sheet(tmp_path / "t.xlsx", rows_of(clinic))
    book.active["CQ1048576"] = "x"
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(ValueError, match="reaches to column CQ and row 1048576"):
        study(tmp_path / "t.xlsx")
    monkeypatch.setattr(limits, "MOST_LINE_BYTES", 1000)
    monkeypatch.setattr(limits, "MOST_UNPACKED_BYTES", 1000)
    for content, message in [
        (b"a," * 2000, "one line is too long"),
        (gzip.compress(bytes(9999)), "unpacks to"),
    ]:
        (tmp_path / "t.csv").write_bytes(content)
        with pytest.raises(ValueError, match=message):
            study(tmp_path / "t.csv")
    with pytest.raises(ValueError, match="n_permutations must be a whole number from 0 to 100,000"):
        quick(clinic, {"n_permutations": 1_000_000})


def test_an_offset_in_a_nuisance_changes_nothing(clinic):
    clinic["age"] = clinic["age"].round()
    found, expected = (quick(clinic.assign(age=clinic["age"] + shift), adjust="age") for shift in (1e9, 0))
    assert float(found.auc) == pytest.approx(float(expected.auc), abs=1e-3)
    assert len(found.by("age")) == 3


def test_rare_but_valid_tables_are_read(clinic, tmp_path):
    listed = clinic.assign(id=ROWS, drugs=[[f"drug {row}"] for row in ROWS])
    listed.set_index("id", drop=False).to_parquet(tmp_path / "t.parquet")
    swapped = clinic.assign(a=clinic["a"].to_numpy().astype(">f8"))
    for data in (tmp_path / "t.parquet", swapped):
        assert_same_cohort(study(data), study(clinic))
    pyreadstat.write_por(clinic.rename(columns={"diagnosis": "dx"}), str(tmp_path / "t.por"))
    assert study(tmp_path / "t.por", outcome="DX", encoding="latin1").rows["rows"].sum() == 120


@pytest.mark.parametrize("error", ["#SPILL!", "#N/A", "#NV", "#DIV/0!", "#NAME?", "#¡VALOR!", "Err:502"])
def test_any_error_of_a_spreadsheet_is_a_gap(clinic, error):
    clinic["a"] = clinic["a"].astype(object).mask(ROWS == 3, error)
    assert study(clinic).columns.loc["a", ["kind", "missing"]].tolist() == ["number", 1]


def test_the_sides_of_white_matter_are_paired():
    assert paired_sides(["wm-lh-insula", "wm-rh-insula"]) == {
        "lr_mean_wm-insula": ("wm-lh-insula", "wm-rh-insula")
    }


def test_the_id_of_a_sample_does_not_hide_its_donor():
    table = visits(noise=3).assign(sample_id=range(180), donor=[f"D{row // 3}" for row in range(180)])
    with pytest.raises(ValueError, match="Give 'donor' as subject"):
        study(table, subject="sample_id")


def test_a_validation_sees_visits_in_its_ids(clinic):
    thrice = pd.concat([clinic.assign(id=[f"S{row}_V{visit}" for row in ROWS]) for visit in range(3)])
    assert "those of 120 people" in quick(clinic).model.validate(thrice).doubts[0]
