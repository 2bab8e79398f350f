"""Files as people save them give the same table as a clean one, or a message that says why not."""

import gzip
import unicodedata

import numpy as np
import pandas as pd
import pyreadstat
import pytest

import evopanel as ep
from evopanel._io import limits
from evopanel._io.contents import Expected
from evopanel._io.reader import Reader
from support.studies import quick, study


def read(data, subject=None, **options):
    return Reader(**options).read(data, Expected(subject=subject)).frame


@pytest.fixture
def table(clinic):
    clinic.loc[3, "b"] = np.nan
    return clinic.rename(columns={"f": "Größe"}).assign(a=clinic["a"] * 100, c=clinic["c"] - 16).round(2)


def titled(text):
    return "Memory clinic, spring export\n\n" + text


def edited(change, **options):
    """Saves as CSV, with a change to the text."""
    return lambda table, path: path.write_text(change(table.to_csv(index=False, **options)), "utf-8")


def write_with_notes(table, path):
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"column": table.columns, "unit": "pg"}).to_excel(
            book, sheet_name="codebook", index=False
        )
        table.to_excel(book, sheet_name="data", index=False, startcol=1)


def write_grouped(table, path):
    german = table["a"].map("{:,.2f}".format).str.translate(str.maketrans(",.", ".,"))
    table.assign(a=german).to_csv(path, index=False, sep=";", decimal=",")


SAVERS = {
    "windows.csv": lambda t, path: t.to_csv(path, index=False, sep=";", decimal=",", encoding="cp1252"),
    "unicode.txt": lambda t, path: t.to_csv(path, index=False, sep="\t", encoding="utf-16", na_rep="."),
    "marked.csv": lambda t, path: t.to_csv(path, index=False, encoding="utf-8-sig", lineterminator="\r\n"),
    "quoted_commas.csv": lambda t, path: t.to_csv(path, index=False, decimal=","),
    "grouped.csv": lambda t, path: t.assign(a=t["a"].map("{:,.2f}".format)).to_csv(path, index=False),
    "grouped_spaces.csv": lambda t, path: t.assign(
        a=t["a"].map("{:_.2f}".format).str.replace("_", " ")
    ).to_csv(path),
    "grouped_german.csv": write_grouped,
    "title.csv": lambda t, path: path.write_text(titled(t.to_csv(index=False)), "utf-8"),
    "write_csv.csv": lambda t, path: t.to_csv(path),
    "write_table.tsv": lambda t, path: t.to_csv(path, sep="\t", index_label=False),
    "book.xlsx": lambda t, path: t.to_excel(path, index=False, startrow=2),
    "table.parquet": lambda t, path: t.to_parquet(path),
    "spaces.txt": lambda t, path: t.to_csv(path, sep=" ", index_label=False, na_rep="NA"),
    "padded.csv": edited(lambda text: text.replace(",", ", ").replace("\n", " ,\n")),
    "capitals.csv": edited(lambda text: text.replace("age,sex,site,diagnosis", "AGE,sex,site,Diagnosis")),
    "empty_rows.csv": edited(lambda text: text.replace("\n", "\n,,,,,,,,,\n", 3) + ",,,,,,,,,\n\n"),
    "grouped_header.csv": edited(lambda text: "lab,lab,lab,lab,lab,lab,who,who,where,what\n" + text),
    "excel_hint.csv": edited(lambda text: "sep=;\n" + text, sep=";"),
    "macos.csv": edited(lambda text: unicodedata.normalize("NFD", text)),
    "typeset.csv": edited(lambda text: text.replace("-", "\u2212")),
    "dash.csv": edited(str, na_rep="-"),
    "formula.csv": edited(str, na_rep="#DIV/0!"),
    "notes.xlsx": write_with_notes,
    "text_cells.xlsx": lambda t, path: t.assign(c=t["c"].map(lambda x: str(x).replace(".", ","))).to_excel(
        path
    ),
    "spss.sav": lambda t, path: pyreadstat.write_sav(t, str(path)),
}


@pytest.mark.parametrize("name", SAVERS)
def test_each_way_of_saving_gives_the_same_study_and_predictions(table, tmp_path, name):
    SAVERS[name](table, tmp_path / name)
    found, expected = (quick(data, adjust="age") for data in (tmp_path / name, table))
    assert found.stability.index.tolist() == expected.stability.index.tolist()
    assert found.model.equation == expected.model.equation
    pd.testing.assert_frame_equal(expected.model.predict(tmp_path / name), expected.model.predict(table))


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_value_labels_name_the_levels_only_when_all_values_have_one(tmp_path, write):
    path = tmp_path / f"t.{write.__name__.removeprefix('write_')}"
    labels = {"sex": {1: "M", 2: "F"}, "score": {30: "perfect"}}
    write(pd.DataFrame({"sex": [1, 2], "score": [30, 12]}), str(path), variable_value_labels=labels)
    assert read(path).to_dict("list") == {"sex": ["M", "F"], "score": [30, 12]}


def test_a_workbook_of_several_sheets_needs_a_choice(table, tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        table[:60].to_excel(book, sheet_name="2019", index=False)
        table.to_excel(book, sheet_name="all", index=False)
    with pytest.raises(ValueError, match="give sheet, one of '2019', 'all'"):
        study(tmp_path / "t.xlsx")
    assert study(tmp_path / "t.xlsx", sheet="all").rows["rows"].sum() == 120


def test_an_option_settles_what_the_file_leaves_open(tmp_path):
    (tmp_path / "t.csv").write_bytes("имя;x\na;1,234\nb;2,500\n".encode("cp1251"))
    assert read(tmp_path / "t.csv", encoding="cp1251", decimal=",").to_dict("list") == {
        "имя": ["a", "b"],
        "x": [1.234, 2.5],
    }
    assert read(tmp_path / "t.csv", encoding="cp1251", decimal=".")["x"].tolist() == [
        "1234",
        "2500",
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", b"", "it is empty"),
        ("t.csv", b"a;diagnosis\n1,234;AD\n2,100;AD\n", "'1,234' could be a decimal or a thousand"),
        ("t.csv", b"a;diagnosis\n1.234;AD\n2.100;AD\n", "'1.234' could be"),
        ("t.csv", b"1,2.5,?\n3,4,5\n", "Add a row of column names"),
        ("t.csv", b"P1,AD,2.5\nP2,AD,3\n", "row 1 looks like a person's values"),
        ("t.csv", b"id,diagnosis,CSF,\n,,tau,abeta\n1,AD,2,3\n", "spread over rows 1 and 2"),
        ("t.csv.gz", gzip.compress(b"a,diagnosis\n1,AD\n", mtime=0)[:-9], "Cannot read t.csv.gz"),
        ("t.csv", b"a,a,diagnosis\n1,2,AD\n", "More than one column is named 'a'"),
        ("t.csv", b"a,b,diagnosis\n1,2,AD\n1,2,AD,3\n", "Cannot read t.csv"),
        ("t.csv", b"a,b,diagnosis\n", "no rows"),
        ("t.txt", b"a b c diagnosis\n1 2 3 AD\n1   3 AD\n", "row 3 has fewer cells"),
        ("t.csv", b"a,b,c,diagnosis\n1,2,3,AD\n1,3,AD\n", "row 3 has fewer cells"),
        ("t.tsv", b'a\tnote\tdiagnosis\n1\t"\tAD\n2\tx\tAD\n3\t"\tAD\n', "quotation mark in row 2"),
        ("t.csv", b"a;diagnosis\n" + b"950;AD\n" * 50 + b"1.050;AD\n", "'1.050' could be"),
        ("t.tsv", b"a\tdiagnosis\n950\tAD\n1.050\tAD\n", "'1.050' could be"),
        ("t.csv", "a,diagnosis\n1,AD\n".encode("utf-16-le"), "give the encoding utf-16-le"),
        ("t.xlsx", b"not a workbook", "Cannot read t.xlsx"),
        ("t.sav", b"not SPSS", "Cannot read t.sav"),
    ],
)
def test_an_ambiguous_or_damaged_file_is_named(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ValueError, match=message):
        study(tmp_path / name)


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("Who,,CSF,Blood\nid,age,tau,crp\nP1,70,2,3\n", ["id", "age", "tau", "crp"]),
        ("id,age,tau\n,years,pg\nP1,70,2\n", ["id", "age", "tau"]),
        ("dx,a,\nAD,NA,high\nAD,1,2\n", ["dx", "a", "Unnamed column 3"]),
        ("dx,400,410\nAD,1,2\ndx,400,410\nAD,1,2\n", ["dx", "400", "410"]),
        ("a,b\n" + "r,1,\n" * 40 + "r,1,2\n", ["Unnamed column 1", "a", "b"]),
    ],
)
def test_the_names_are_found_without_a_hint(tmp_path, text, names):
    (tmp_path / "t.csv").write_text(text)
    assert read(tmp_path / "t.csv").columns.tolist() == names


def test_a_sas_transport_file_is_read(tmp_path):
    table = pd.DataFrame({"tau": [1.5, np.nan], "dx": ["AD", "CN"]}, index=[1, 2])
    pyreadstat.write_xport(table, str(tmp_path / "t.xpt"))
    pd.testing.assert_frame_equal(read(tmp_path / "t.xpt"), table, check_dtype=False)


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%d.%m.%y", "%d %b %Y", None])
def test_dates_are_left_out_and_refused_as_numbers(clinic, form):
    days = pd.Series(pd.Timestamp("2020-03-01") + pd.to_timedelta(np.arange(120) % 4, "D"))
    clinic["scan_date"] = days.dt.strftime(form) if form else 43_000 + np.arange(120) % 4
    assert study(clinic).columns.loc["scan_date", "note"] == "a date or time"
    if form:
        with pytest.raises(ValueError, match="'scan_date' holds dates"):
            study(clinic, adjust="scan_date")


@pytest.mark.parametrize(
    ("text", "decimal", "expected"),
    [
        ("a;b\n" + "1;x\n" * 50 + "2,5;x\n", None, 2.5),
        ('a,b\n0.5,x\n6.25,x\n"1,234",x\n', None, "1,234"),
        ('a,b\n950.5,x\n"1,234",x\n', None, "1234"),
        ("a;b\n0.454;x\n1.112;x\n", ",", "1.112"),
    ],
)
def test_a_thousand_is_read_only_where_its_column_agrees(tmp_path, text, decimal, expected):
    (tmp_path / "t.csv").write_text(text)
    assert read(tmp_path / "t.csv", decimal=decimal)["a"].iloc[-1] == expected


def test_a_code_labelled_as_no_answer_is_a_gap(tmp_path):
    labels = {"mmse": {66: "Refused", 30: "perfect"}}
    pyreadstat.write_dta(
        pd.DataFrame({"id": [1, 2, 3], "mmse": [30, 66, 12]}),
        str(tmp_path / "t.dta"),
        variable_value_labels=labels,
    )
    assert read(tmp_path / "t.dta")["mmse"].fillna(-1).tolist() == [30, -1, 12]


def test_a_dash_beside_a_plus_is_an_answer(clinic):
    clinic["dipstick"] = np.resize(["-", "+", "++", "-"], 120)
    assert study(clinic).columns.loc["dipstick", "missing"] == 0


def test_text_late_in_a_long_file_does_not_split_a_level(tmp_path):
    (tmp_path / "t.csv").write_text("site,x\n" + "01,2\n" * 300_000 + "west,3\n")
    assert read(tmp_path / "t.csv")["site"].unique().tolist() == ["01", "west"]


@pytest.mark.parametrize("name", ["title.csv", "book.xlsx", "table.parquet", "spss.sav"])
@pytest.mark.parametrize("limit", ["MOST_ROWS", "MOST_COLUMNS", "MOST_CELLS", "MOST_BYTES"])
def test_a_file_past_a_limit_is_refused(table, tmp_path, monkeypatch, name, limit):
    SAVERS[name](table, tmp_path / name)
    monkeypatch.setattr(limits, limit, 5)
    with pytest.raises(ValueError, match=f"Cannot read {name}.*the limit is"):
        study(tmp_path / name)


def test_files_as_others_saved_them(shared):
    found = shared / "as-found"
    workbook = read(found / "Z-Alizadeh sani dataset.xlsx", sheet="Sheet 1 - Table 1").reset_index(drop=True)
    pd.testing.assert_frame_equal(workbook, pd.read_csv(shared / "z_alizadeh_sani.csv"), check_dtype=False)
    assert read(found / "electric.sav")["DAYOFWK"].isna().sum() == 130
    assert read(found / "Phenotypic_V1_0b_preprocessed1.csv").shape == (1112, 106)
    assert read(found / "aseg_table.tsv").shape == (1035, 56)
    assert read(found / "redcap_longitudinal_fictional.csv").shape == (18, 125)
    for name in ("processed.cleveland.data", "reprocessed.hungarian.data"):
        with pytest.raises(ValueError, match="Add a row of column names"):
            ep.Study(found / name, "num", 1, 0)
