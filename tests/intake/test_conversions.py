"""From visits to one row for each person."""

import numpy as np
import pandas as pd
import pytest

import evopanel as ep

HISTORIES = {
    "converts": ["MCI", "MCI", "AD", "AD"],
    "stays": ["MCI", "MCI", "MCI"],
    "improves": ["MCI", "CN"],
    "dies": ["MCI", "MCI", "Dead"],
    "converts and dies": ["MCI", "AD", "Dead"],
    "starts later": ["CN", "MCI", "MCI", "AD"],
    "misses diagnoses": ["MCI", None, "MCI", None],
    "wavers": ["MCI", "AD", "MCI", "AD"],
    "dies long after": ["MCI", "MCI", None, None, "Dead"],
    "ill at first": ["AD", "MCI", "AD"],
    "once": ["MCI"],
    "reverts": ["MCI", "AD", "MCI"],
    "healthy": ["CN", "CN"],
    "undiagnosed": [None],
}
VISITS = pd.DataFrame(
    [(name, 6 * at, dx, 30 - at) for name, history in HISTORIES.items() for at, dx in enumerate(history)],
    columns=["id", "month", "dx", "mmse"],
)
EXPECTED = {
    "converts": [30, 12, "converted"],
    "stays": [30, 12, "censored"],
    "improves": [30, 6, "censored"],
    "dies": [30, 12, "competing"],
    "converts and dies": [30, 6, "converted"],
    "starts later": [29, 12, "converted"],
    "misses diagnoses": [30, 12, "censored"],
    "wavers": [30, 6, "converted"],
    "dies long after": [30, 6, "censored"],
}


def converted(table, **changes):
    return ep.conversions(
        table, "id", "month", "dx", **{"start": "MCI", "to": "AD", "competing": "Dead"} | changes
    )


def by_person(result):
    return {
        person: row.tolist() for person, row in result.set_index("id")[["mmse", "time", "status"]].iterrows()
    }


@pytest.mark.parametrize("seed", range(3))
def test_each_history_has_its_baseline_time_and_status_in_any_row_order(seed):
    result = converted(VISITS.sample(frac=1, random_state=seed))
    assert by_person(result) == EXPECTED
    assert result.attrs["other_diagnoses"] == ["CN"]
    assert result.attrs["censored_before_competing"] == 1
    assert result.attrs["left_out"] == {
        "already converted at baseline": 1,
        "never seen again": 1,
        "reverted after converting": 1,
        "never had a start diagnosis": 1,
        "never diagnosed": 1,
    }


def test_a_file_gives_what_the_table_gives(tmp_path):
    VISITS.to_csv(tmp_path / "visits.csv", sep=";", index=False, encoding="utf-16")
    assert by_person(converted(tmp_path / "visits.csv")) == EXPECTED


@pytest.mark.parametrize(
    "form",
    [
        lambda d: d,
        lambda d: d.astype(str),
        lambda d: d.dt.strftime("%Y%m%d").astype(int),
        lambda d: d.dt.strftime("%d%b%Y").str.upper(),
        lambda d: d.dt.strftime("%d %b %Y"),
        lambda d: d.dt.strftime("%B %d, %Y"),
    ],
)
def test_dates_give_years(form):
    dates = pd.Timestamp("2010-03-01") + pd.to_timedelta(VISITS["month"] * 30, "D")
    result = converted(VISITS.assign(month=form(dates)))
    np.testing.assert_allclose(result["time"], [time * 30 / 365.25 for _, time, _ in EXPECTED.values()])


@pytest.mark.parametrize(
    ("table", "changes", "message"),
    [
        (VISITS.assign(month="01/02/2010"), {}, "can be read in two ways"),
        (VISITS.assign(month=VISITS["month"].replace(6, np.nan)), {}, "'month' is missing"),
        (VISITS.assign(month="01-Feb-10"), {}, "can be read in two ways"),
        (VISITS.assign(month=0), {}, "two diagnoses at one time"),
        (VISITS.assign(time=1), {}, "Rename it"),
        (VISITS, {"to": "Dementia"}, "to is 'Dementia'"),
        (VISITS, {"to": ["AD", "MCI"]}, "more than one"),
        (VISITS, {"missing": "mmse=30"}, r"In Python write \{'mmse': 30\}"),
        (VISITS, {"missing": {"mmsee": 30}}, "missing: there is no column 'mmsee'"),
    ],
)
def test_what_is_ambiguous_is_refused(table, changes, message):
    with pytest.raises(ValueError, match=message):
        converted(table, **changes)


FINAL = pd.DataFrame(
    {
        "id": [1, 1, 2, 3, 4],
        "month": [0, 12, 6, 0, 0],
        "dx": ["AD", "AD", "MCI", "Dead", "Lewy"],
        "until": [18, 18, 30, 9, 12],
    }
)


def as_dates(months):
    return pd.Timestamp("2010-03-01") + pd.to_timedelta(months * 30, "D")


@pytest.mark.parametrize(("status", "named"), [("Lewy", "'Lewy'"), (None, "it is empty")])
def test_a_final_diagnosis_without_a_role_is_refused(status, named):
    table = FINAL.assign(dx=[*FINAL["dx"][:4], status])
    with pytest.raises(ValueError, match=f"unknown status in row 4: {named}.* or competing"):
        converted(table, end="until")


def test_final_diagnoses_with_roles_keep_everyone():
    result = converted(FINAL, end="until", competing=["Dead", "Lewy"])
    assert result["time"].tolist() == [18, 24, 9, 12]
    assert result["status"].tolist() == ["converted", "censored", "competing", "competing"]
    assert result.attrs["left_out"] == {}


def test_visits_and_ends_may_spell_their_dates_differently_but_both_need_dates():
    table = FINAL[:4].assign(month=as_dates(FINAL["month"]).dt.strftime("%Y%m%d").astype(int))
    result = converted(table.assign(until=as_dates(table["until"]).astype(str)), end="until")
    np.testing.assert_allclose(result["time"], np.array([18, 24, 9]) * 30 / 365.25)
    with pytest.raises(ValueError, match="one holds dates and the other does not"):
        converted(table, end="until")
