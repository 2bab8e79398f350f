import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evopanel as ep
from evopanel import _core
from sklearn import model_selection as ms
from support import twins


def splits_from(test_rows):
    return [
        (np.setdiff1d(np.concatenate(repeat), test), np.array(test))
        for repeat in test_rows
        for test in repeat
    ]


def five_by_five(y, seed=0):
    return list(ms.RepeatedStratifiedKFold(n_splits=5, n_repeats=5, random_state=seed).split(y, y))


@pytest.mark.parametrize("part", ["plain", "corrected", "equal_folds"])
def test_scores_match_r(csf, reference, part):
    expected = reference("cv_auc")
    subsets = expected.get(part, expected)["subsets"]
    splits = splits_from(expected.get(part, {}).get("test_rows", expected["test_rows"]))
    adjust = ["age", "male"] if part == "corrected" else None
    panels = [subset["columns"] for subset in subsets]
    scores = ep.score_panels(csf, csf["Class"], panels, cv=splits, adjust=adjust, reference="Control")
    np.testing.assert_allclose(scores, [subset["mean_auc"] for subset in subsets], atol=1e-3, rtol=0)


def awkward_data(kind, rows, columns, rng):
    y = rng.permutation(np.arange(rows) < max(6, rows * rng.uniform(0.1, 0.5))).astype(int)
    x = rng.normal(size=(rows, columns)) + np.outer(y, rng.normal(size=columns) * 0.6)
    if kind == "separated":
        x[:, 0] += 4 * y
    elif kind == "collinear":
        x = np.c_[x, x[:, 0] - 2 * x[:, -1], x[:, 0] + 1e-3 * rng.normal(size=rows)]
    elif kind == "tied":
        x = np.round(x)
    elif kind == "heavy-tailed":
        x = x / np.abs(rng.normal(size=x.shape))
    elif kind == "skewed":
        x = np.exp(2 * x) * 10.0 ** rng.integers(-8, 8, columns) + 5
    return x, y


@pytest.mark.parametrize("kind", ["plain", "separated", "collinear", "tied", "heavy-tailed", "skewed"])
@settings(max_examples=25)
@given(
    seed=st.integers(0, 10**6), rows=st.integers(40, 300), columns=st.integers(1, 14), terms=st.integers(0, 3)
)
def test_kernel_agrees_with_its_slow_twin(kind, seed, rows, columns, terms):
    rng = np.random.default_rng(seed)
    x, y = awkward_data(kind, rows, columns, rng)
    nuisances = rng.normal(size=(rows, terms)) + y[:, None]
    splits, adjust = five_by_five(y, seed), list(range(x.shape[1], x.shape[1] + terms))
    [score] = ep.score_panels(
        np.c_[x, nuisances], y, np.ones((1, x.shape[1]), bool), cv=splits, adjust=adjust
    )
    one_pair = 1 / (y.sum() * (1 - y).sum())
    assert score == pytest.approx(
        twins.cv_auc(x, y, splits, nuisances if terms else None), abs=3e-4 + 2 * one_pair
    )


@pytest.mark.parametrize("kind", ["plain", "tied"])
def test_tall_tables_agree_with_the_twin(kind):
    x, y = awkward_data(kind, 6001, 3, np.random.default_rng(1))
    splits = list(ms.StratifiedKFold(3).split(x, y))
    assert ep.score_panels(x, y, [[0, 1, 2]], cv=splits)[0] == pytest.approx(
        twins.cv_auc(x, y, splits), abs=2e-5
    )


@pytest.mark.parametrize(
    "splitter",
    [
        ms.StratifiedShuffleSplit(37, train_size=0.4, test_size=0.3, random_state=0),
        ms.TimeSeriesSplit(3),
        ms.KFold(2),
        ep.EqualFolds(random_state=0),
    ],
)
def test_any_splitter_serves_as_cv(d0, splitter):
    X, y = d0
    expected = twins.cv_auc(X.to_numpy()[:, :3], y, list(splitter.split(X, y)))
    assert ep.score_panels(X, y, [["a", "b", "c"]], cv=splitter)[0] == pytest.approx(expected, abs=1e-3)


def test_a_bootstrap_counts_repeated_rows(d0):
    X, y = d0
    draws = np.random.default_rng(0).integers(0, 60, (20, 60))
    splits = [(train, np.setdiff1d(np.arange(60), train)) for train in draws]
    expected = twins.cv_auc(X.to_numpy()[:, :3], y, splits, X[["h"]].to_numpy())
    assert ep.score_panels(X, y, [["a", "b", "c"]], cv=splits, adjust="h")[0] == pytest.approx(
        expected, abs=5e-4
    )


def test_starting_from_all_rows_does_not_flatter_noise():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(77, 37)), (np.arange(77) < 47).astype(int)
    masks, splits = rng.random((60, 37)).argsort(axis=1) < 12, five_by_five(y)
    errors = ep.score_panels(x, y, masks, cv=splits) - [twins.cv_auc(x[:, mask], y, splits) for mask in masks]
    assert abs(errors.mean()) < 5e-5


def test_a_finding_seen_only_in_held_out_rows_earns_nothing(d0):
    X, y = d0
    X["rare"] = np.arange(60) == y.argmax()
    assert ep.score_panels(X, y, [["rare"]])[0] == 0.5


def test_a_third_group_defines_the_correction_and_leaves_with_its_subject():
    rng = np.random.default_rng(0)
    label = np.repeat(["healthy", "stable", "progressive"], 40)
    y, age = (label == "progressive").astype(int), rng.normal(size=(120, 1))
    x = rng.normal(size=(120, 2)) + 2 * age + y[:, None]
    subject = np.r_[np.arange(40, 120, 2), np.arange(40, 120)]
    splits = [(train + 40, test + 40) for train, test in five_by_five(y[40:])]
    options = {"cv": splits, "adjust": 2, "reference": "healthy"}

    score = ep.score_panels(np.c_[x, age], label, [[0, 1]], **options)[0]
    assert score == pytest.approx(
        twins.cv_auc(x, y, splits, age, lambda train, test: np.arange(40)), abs=1e-9
    )

    def untested(train, test):
        return np.flatnonzero(~np.isin(subject[:40], subject[test]))

    score = ep.score_panels(np.c_[x, age, subject], label, [[0, 1]], subject=3, **options)[0]
    assert score == pytest.approx(twins.cv_auc(x, y, splits, age, untested), abs=1e-9)


def test_a_categorical_nuisance_equals_its_indicators(csf):
    csf["carrier"] = csf["Genotype"].str.count("4").map({0: "none", 1: "one", 2: "two"})
    y, panel = (csf["Class"] == "Impaired").to_numpy(int), ["tau", "Ab_42"]
    splits, indicators = five_by_five(y), pd.get_dummies(csf["carrier"], drop_first=True).to_numpy(float)
    score = ep.score_panels(csf, y, [panel], cv=splits, adjust="carrier")[0]
    assert score == pytest.approx(twins.cv_auc(csf[panel].to_numpy(), y, splits, indicators), abs=1e-4)


def test_a_level_absent_from_one_fold_does_not_stop_the_scoring(d0):
    X, y = d0
    X["site"] = np.where(np.arange(60) % 2, "north", "south")
    X.loc[[y.argmin(), y.argmax()], "site"] = "rare"
    adjusted, plain = (ep.score_panels(X, y, [["a", "b"]], adjust=adjust)[0] for adjust in ("site", None))
    assert adjusted == pytest.approx(plain, abs=0.05)


def test_a_function_of_the_nuisances_scores_one_half(d0):
    X, y = d0
    assert ep.score_panels(X.assign(months=12 * X["a"] + 7), y, [["months"]], adjust="a")[0] == 0.5


def test_gaps_get_the_median(d0):
    X, y = d0
    X.iloc[::7, 0] = np.nan
    assert ep.score_panels(X, y, [["a", "b"]]) == ep.score_panels(X.fillna(X.median()), y, [["a", "b"]])


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_units_do_not_matter(d0, unit):
    X, y = d0
    options = {"panels": [["a", "b"]], "adjust": "c"}
    assert ep.score_panels(X * unit, y, **options) == pytest.approx(ep.score_panels(X, y, **options))


def test_a_score_ignores_width_threads_and_the_other_panels(csf, monkeypatch):
    X, y = csf.drop(columns="Class"), csf["Class"] == "Impaired"
    masks = np.random.default_rng(0).random((40, 128)) < np.linspace(0.05, 0.3, 40)[:, None]
    expected = ep.score_panels(X, y, masks, adjust=["age", "male"], n_jobs=1)
    for width in _core.simd_widths():
        monkeypatch.setenv("EVOPANEL_SIMD", width)
        assert ep.simd_width() == width
        scores = ep.score_panels(X, y, masks[::-1], adjust=["age", "male"], n_jobs=2)
        np.testing.assert_array_equal(scores[::-1], expected)


def test_names_positions_and_masks_are_the_same_panel(d0):
    X, y = d0
    forms = [[["a", "c"]], [("c", "a", "a")], [[0, 2]], np.array([[0, 2]]), [X.columns.isin(["a", "c"])]]
    assert len({ep.score_panels(X, y, panels)[0] for panels in forms}) == 1


def test_auc_counts_ties_as_half_and_is_never_flipped():
    scores, is_case = np.array([1.0, 2, 0, 1]), np.array([True, True, False, False])
    for order in ([0, 1, 2, 3], [3, 0, 2, 1], [2, 3, 1, 0]):
        assert _core.auc(scores[order], is_case[order]) == 0.875
    assert _core.auc(np.zeros(4), is_case) == 0.5
    assert _core.auc(-scores, is_case) == 0.125


@pytest.mark.parametrize(
    ("held_out", "expected"), [([1, 2, 0, 1], 0.875), ([3] * 4, 0.5), ([0, 1, 1, 2], 0.125)]
)
def test_the_kernel_counts_ties_as_half_and_never_flips(held_out, expected):
    x, y = np.c_[[0, 1, 2, 1, 2, 3, *held_out]], np.array([0, 0, 0, 1, 1, 1, 1, 1, 0, 0])
    assert ep.score_panels(x, y, [[0]], cv=[(np.arange(6), np.arange(6, 10))])[0] == expected


@pytest.mark.parametrize(
    ("panels", "options", "message"),
    [
        ([["a"], []], {}, "Panel 1 is empty"),
        (np.zeros((1, 8), bool), {}, "Panel 0 is empty"),
        ([["A"]], {}, "no column 'A'. Did you mean 'a'"),
        (["a", "b"], {}, "list of lists"),
        (np.ones((1, 3), bool), {}, "needs 8 columns"),
        (np.eye(8, dtype=int), {}, "give it as booleans"),
        ([["a"]], {"adjust": "a"}, "'a', which is given as adjust"),
        ([["a"]], {"cv": [([0, 1, 2], [2, 3])]}, "both training and test"),
        ([["a"]], {"cv": [([0, 1], [99])]}, "from 0 to 59"),
        ([["a"]], {"cv": []}, "no splits"),
        ([["a"]], {"cv": ms.LeaveOneOut()}, "test rows of split 1 hold"),
    ],
)
def test_bad_input_is_named(d0, panels, options, message):
    with pytest.raises(ValueError, match=message):
        ep.score_panels(*d0, panels, **options)


def test_an_overwide_panel_is_refused():
    x = np.random.default_rng(0).normal(size=(20, 501))
    with pytest.raises(ValueError, match="limit is 500"):
        ep.score_panels(x, np.arange(20) % 2, np.ones((1, 501), bool))
