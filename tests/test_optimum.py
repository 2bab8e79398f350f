"""The searches for the fittest panel, with and without a budget, against plain enumeration."""

from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from studies import quick, study

import evopanel as ep

COSTS = {("a", "c"): 30, "b": 12, "d": 5, "[e-h]": 2, "e": 1}


def cost(panel):
    return (
        30 * bool({"a", "c"} & set(panel))
        + 2 * bool(set("efgh") & set(panel))
        + sum(COSTS.get(name, 0) for name in panel)
    )


def enumerated(X, y, most, **options):
    """Every panel with its fitness, the fittest first."""
    panels = [list(own) for size in range(1, most + 1) for own in combinations(X.columns, size)]
    table = pd.DataFrame({"features": panels, "score": ep.score_panels(X, y, panels, **options)})
    table["fitness"] = table["score"] - 0.005 * table["features"].map(len)
    return table.sort_values("fitness", ascending=False, kind="stable", ignore_index=True)


def test_exact_agrees_with_brute_force_on_the_adrc_data(shared):
    X = pd.read_csv(shared / "adrc_neuropsych.csv").query("group != 'D+'")
    y = X.pop("group")
    expected, found = enumerated(X, y, 14), ep.GeneticSelector("exact", random_state=0).fit(X, y)
    np.testing.assert_allclose(found.runs_["fitness"] - 0.005 * 14, expected["fitness"][:50], rtol=1e-12)
    assert set(found.panel_) == set(expected["features"][0])


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_exact_keeps_the_top_panels(d0, n_jobs):
    found = ep.GeneticSelector("exact", max_features=3, n_runs=7, random_state=0, n_jobs=n_jobs).fit(*d0)
    assert found.runs_["features"].tolist() == enumerated(*d0, 3)["features"][:7].tolist()


@pytest.mark.parametrize(
    ("cap", "count"), [(6, f"{sum(comb(128, size) for size in range(1, 7)):,}"), (None, r"3\.4e\+38")]
)
def test_exact_refuses_with_the_count_and_a_time(csf, cap, count):
    X = csf.drop(columns=["Class", "age", "male"])
    with pytest.raises(ValueError, match=f"{count} panels, and take about .* Give max_features=4"):
        ep.GeneticSelector("exact", max_features=cap).fit(X, csf["Class"])


def test_single_best_runs_reach_the_optimum(csf):
    y, options = (
        csf.pop("Class"),
        {"max_features": 3, "random_state": 0, "adjust": "age", "reference": "Control"},
    )
    optimum = ep.GeneticSelector("exact", progress=False, **options).fit(csf, y).runs_["fitness"][0]
    runs = [ep.GeneticSelector("best", n_runs=20, n_jobs=n, **options).fit(csf, y).runs_ for n in (1, 2)]
    assert (runs[0]["fitness"] == optimum).mean() >= 0.9
    pd.testing.assert_frame_equal(*runs)


@settings(max_examples=25)
@given(
    st.sampled_from(["consensus", "best", "published", "exact"]),
    st.integers(8, 50),
    st.sampled_from([None, "d"]),
)
def test_no_panel_is_over_budget(method, budget, always):
    rng = np.random.default_rng(budget)
    X = pd.DataFrame(rng.normal(size=(60, 8)), columns=list("abcdefgh"))
    options = {"costs": COSTS, "budget": budget, "always": always, "n_runs": 4, "random_state": 0}
    found = ep.GeneticSelector(method, **options).fit(X, X.sum(axis=1) + rng.normal(size=60) > 0)
    assert found.cost_ == cost(found.panel_) <= budget
    assert found.runs_["cost"].tolist() == found.runs_["features"].map(cost).tolist()
    assert found.runs_["cost"].max() <= budget


@pytest.mark.parametrize("method", ["exact", "best"])
def test_the_front_equals_enumeration(d0, method):
    X, y = d0
    table = enumerated(X, y, 3)
    table["cost"] = table["features"].map(cost)
    expected = table[table["cost"] < table["cost"].cummin().shift(fill_value=99)][::-1]
    own = ep.Study(X.assign(y=y), "y", 1, 0)
    options = {"method": method, "costs": COSTS, "random_state": 0, "outer_folds": 5, "outer_repeats": 1}
    front = own.find_panel(3, **options).front
    assert front.index.tolist() == expected["cost"].tolist()
    assert front["features"].map(sorted).tolist() == expected["features"].tolist()
    assert front["auc"].iloc[-2] == own.find_panel(3, budget=front.index[-2], **options).auc.value


def test_a_consensus_front_is_within_each_cost_and_saves_its_settings(clinic):
    result = quick(
        clinic, {"costs": {**COSTS, "site": 0, "sex": 0}, "budget": 42, "max_features": 3}, adjust="age"
    )
    assert result.cost == 42
    assert result.front.index.tolist() == result.front["features"].map(cost).tolist()
    assert result.front["auc"].iloc[-1] > result.front["auc"].iloc[0] + 0.2
    report = result._files()["report.html"]
    assert "could cost at most 42" in report
    assert "42.000" not in report


def test_a_dear_test_is_kept_at_its_own_cost_in_every_fold(clinic):
    costs = {"a": 400, **{name: 5 + at for at, name in enumerate("cdef")}}
    result = quick(clinic[[*costs, "diagnosis"]], {"costs": costs, "max_features": 3})
    assert result.front["auc"].iloc[-1] == pytest.approx(result.auc.value, abs=0.02)


def test_a_fold_that_can_afford_nothing_more_keeps_always(clinic):
    options = {"method": "exact", "costs": {"a": 10, "[c-f]": 5}, "feature_penalty": 0.002}
    result = quick(clinic[[*"acdef", "diagnosis"]], options, always="a")
    assert result.front["auc"][10] == result.baselines["auc"]["always alone"]


@pytest.mark.parametrize("method", ["exact", "consensus"])
def test_the_cheaper_of_two_copies_is_searched(d0, method):
    X, y = d0
    found = ep.GeneticSelector(method, costs={"a": 100, "[b-h]": 5, "cheap": 1}, budget=2, random_state=0)
    assert found.fit(X.assign(cheap=2 * X["a"]), y).panel_ == ["cheap"]


def test_a_budget_brings_an_exact_search_within_its_limit(csf):
    X = csf.iloc[:, :40]
    found = ep.GeneticSelector("exact", costs=dict.fromkeys(X, 1), budget=2, n_runs=1000).fit(X, csf["Class"])
    assert len(found.runs_) == 40 + comb(40, 2)


def test_fractions_add_up_as_on_paper(d0):
    costs = {"a": 0.1, "b": 0.2, "[c-h]": 1}
    assert sorted(ep.GeneticSelector("exact", costs=costs, budget=0.3).fit(*d0).panel_) == ["a", "b"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"budget": 5}, "need costs"),
        ({"costs": {"a": 1}}, "no entry for 'b', 'c'"),
        ({"costs": {"*": -1}}, "must be a number of at least 0"),
        ({"costs": {"*": 1, "agee": 1}}, "Did you mean 'age'"),
        ({"costs": {"*": 9}, "budget": 5}, "with a chosen feature costs 9"),
        ({"costs": {"*": 1}, "groups": {"lab": "a"}}, "no entry for the group 'lab'"),
    ],
)
def test_bad_costs_are_named(clinic, options, message):
    with pytest.raises(ValueError, match=message):
        study(clinic).find_panel(**options)
