"""The searches for the fittest panel, with and without a budget, against plain enumeration."""

from itertools import combinations
from math import comb

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evopanel as ep
from support.studies import quick, study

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
    assert front.index.tolist() == sorted(set(table["cost"]))
    steps = front[front["cost"] == front.index]
    assert steps.index.tolist() == expected["cost"].tolist()
    assert steps["features"].map(sorted).tolist() == expected["features"].tolist()
    assert front["cost"].tolist() == steps["cost"].reindex(front.index).ffill().tolist()
    assert front["auc"][30] == own.find_panel(3, budget=30, **options).auc.value


@pytest.mark.parametrize("prices", [[1] * 8, [0, 0, 3, 3, 3, 40, 40, 900], np.sqrt(np.arange(2, 10))])
def test_the_budgets_of_the_front_owe_nothing_to_the_labels(d0, prices):
    X, y = d0
    options = {"costs": dict(zip(X, prices, strict=True)), "max_features": 3}
    results = [quick(X.assign(diagnosis=np.where(own, "AD", "Control")), options) for own in (y, y[::-1])]
    assert results[0].front.index.tolist() == results[1].front.index.tolist()
    for result in results:
        assert result.front.index[0] == pytest.approx(min(prices))
        assert (result.front["cost"] <= result.front.index).all()
        assert result.front["auc"].iloc[-1] == result.auc.value


def test_the_test_behind_a_nuisance_is_always_paid_for(clinic):
    options = {"costs": {("a", "f"): 400, "b": 30, "*": 0}, "max_features": 2}
    assert quick(clinic, options | {"budget": 410}, adjust="f").front["cost"].tolist() == [400]
    with pytest.raises(ValueError, match=r"^The budget is 100.* costs 400\. Every panel pays for"):
        quick(clinic, options | {"budget": 100}, adjust="f")


def test_a_generator_of_names_counts_like_a_list(clinic):
    options = {"costs": {"lab": 9, "*": 0}, "groups": {"lab": iter("bc")}, "budget": 5, "max_features": 6}
    assert set(quick(clinic, options, exclude=iter("a")).panel).isdisjoint("abc")


@pytest.mark.parametrize(("method", "cv"), [("exact", 3), ("published", None), ("best", None)])
def test_the_search_score_is_that_of_the_fittest_run(clinic, method, cv):
    result = quick(clinic, {"method": method, "cv": cv, "max_features": 3}, adjust="age")
    assert result.search_score == result.history["search_score"][result.history["fitness"].idxmax()]


def test_an_exact_search_counts_only_the_panels_that_it_can_afford():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(40, 300)), columns=[f"t{at // 10}_{at}" for at in range(300)])
    options = {"costs": {f"t{test}_*": 100 for test in range(30)}, "n_runs": 20_000, "cv": 2}
    found = ep.GeneticSelector("exact", budget=100, max_features=4, **options).fit(X, np.arange(40) % 2)
    assert len(found.runs_) == 30 * sum(comb(10, size) for size in range(1, 5))
    count = sum(comb(30, 2) * comb(20, size) - 30 * 28 * comb(10, size) for size in range(1, 10))
    with pytest.raises(ValueError, match=f"would score {count:,} panels"):
        ep.GeneticSelector("exact", budget=200, max_features=9, **options).fit(X, np.arange(40) % 2)


def test_a_consensus_front_is_within_each_cost_and_saves_its_settings(clinic):
    result = quick(
        clinic, {"costs": {**COSTS, "site": 0, "sex": 0}, "budget": 42, "max_features": 3}, adjust="age"
    )
    assert result.cost == 42
    assert result.front["cost"].tolist() == result.front["features"].map(cost).tolist()
    assert result.front["auc"].iloc[-1] > result.front["auc"].iloc[0] + 0.2
    report = result._files()["report.html"]
    assert "could cost at most 42" in report
    assert "42.000" not in report


def test_a_dear_test_is_kept_at_its_own_cost_in_every_fold(clinic):
    costs = {"a": 400, **{name: 5 + at for at, name in enumerate("cdef")}}
    result = quick(clinic[[*costs, "diagnosis"]], {"costs": costs, "max_features": 3})
    assert result.front["auc"].iloc[-1] == result.auc.value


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
        ({"costs": pd.Series([9, 1, 0], ["a", "a", "*"])}, "more than one entry for 'a'"),
        ({"costs": {"lab": 9, "*": 0}, "groups": {"lab": []}}, "'lab' in costs lists no column"),
        ({"costs": {"*": -1}}, "must be a number of at least 0"),
        ({"costs": {"*": 1, "agee": 1}}, "Did you mean 'age'"),
        ({"costs": {"*": 9}, "budget": 5}, "with a chosen feature costs 9"),
        ({"costs": {"*": 1}, "groups": {"lab": "a"}}, "no entry for the group 'lab'"),
    ],
)
def test_bad_costs_are_named(clinic, options, message):
    with pytest.raises(ValueError, match=message):
        study(clinic).find_panel(**options)
