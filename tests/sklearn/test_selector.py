import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import evopanel as ep
from evopanel import _core
from sklearn import model_selection as ms


def published(**options):
    return ep.GeneticSelector("published", **{"n_runs": 4, "n_generations": 30, "random_state": 0, **options})


def assert_same_fit(first, second):
    pd.testing.assert_frame_equal(first.runs_, second.runs_, check_exact=True)
    pd.testing.assert_frame_equal(first.history_, second.history_, check_exact=True)


def test_it_finds_the_planted_features(d0):
    selector = published().fit(*d0)
    assert selector.frequencies_[["a", "b"]].tolist() == [1, 1]
    assert {"a", "b"} <= set(selector.get_feature_names_out())


def test_the_defaults_are_the_papers(d0):
    paper = {"population_size": 50, "n_generations": 300, "tournament_size": 2, "crossover_rate": 0.9}
    paper |= {"mutation_rate": 0.1, "n_elites": 1, "n_runs": 50, "start_density": 0.5, "rho": 0.04}
    default = ep.GeneticSelector("published", random_state=0).fit(*d0)
    assert_same_fit(default, published(**paper).fit(*d0))
    runs = default.runs_
    np.testing.assert_allclose(runs["fitness"], runs["search_score"] + 0.04 - 0.04 * runs["size"] / 8)


@pytest.mark.parametrize("runs", [1, 3])
def test_one_seed_gives_one_answer_on_any_threads_and_width(csf, monkeypatch, runs):
    X, y = csf.drop(columns="Class"), csf["Class"] == "Impaired"
    options = {"n_runs": runs, "n_generations": 6, "adjust": ["age", "male"]}
    expected = published(n_jobs=1, **options).fit(X, y)
    for width in _core.simd_widths():
        monkeypatch.setenv("EVOPANEL_SIMD", width)
        assert_same_fit(published(n_jobs=2, **options).fit(X, y), expected)


@pytest.mark.parametrize("seed", [0, None])
@pytest.mark.parametrize("cv", [None, ms.StratifiedShuffleSplit(5, test_size=0.3)])
def test_numpys_global_state_is_untouched(d0, seed, cv):
    before = pickle.dumps(np.random.get_state())  # noqa: NPY002
    published(random_state=seed, cv=cv).fit(*d0)
    assert pickle.dumps(np.random.get_state()) == before  # noqa: NPY002


@pytest.mark.parametrize("cv", [None, 4, ep.EqualFolds()])
def test_a_winner_rescored_on_its_own_folds_gets_its_reported_score(d0, cv):
    selector = published(cv=cv, adjust="h").fit(*d0)
    for run, row in selector.runs_.iterrows():
        assert (
            ep.score_panels(*d0, [row["features"]], cv=selector.get_splits(run), adjust="h")
            == row["search_score"]
        )
        history = selector.history_.query("run == @run")
        assert history["fitness"].is_monotonic_increasing
        assert history["fitness"].max() == row["fitness"]


def test_each_run_has_its_own_stratified_folds(d0):
    selector, y = published().fit(*d0), d0[1]
    first, second = selector.get_splits(0), selector.get_splits(1)
    assert len(first) == 25
    assert not np.array_equal(first[0][1], second[0][1])
    assert sorted(np.concatenate([test for _, test in first[:5]])) == list(range(60))
    assert np.ptp([y[test].sum() for _, test in first]) <= 1


def test_the_cap_holds_on_wide_data_and_a_lone_column_is_chosen():
    x, y = np.random.default_rng(0).normal(size=(40, 500)), np.arange(40) % 2
    assert set(published(max_features=2, feature_penalty=0).fit(x, y).history_["size"]) <= {1, 2}
    assert published(feature_penalty=1).fit(x[:, :1], y).support_.tolist() == [True]


def test_always_is_in_every_panel_and_outside_the_cap(d0):
    runs = published(always=["g", "h"], max_features=1).fit(*d0).runs_
    assert all(panel[1:] == ["g", "h"] and panel[0] in "ab" for panel in runs["features"])


def test_a_categorical_feature_is_one_gene(d0):
    X, y = d0
    X["grade"] = pd.cut(X["a"] + X["b"], [-9, -0.5, 0.5, 9], labels=["low", "mid", "high"]).astype(str)
    selector = published(max_features=1).fit(X, y)
    assert selector.runs_["features"].tolist() == [["grade"]] * 4
    assert all(name.startswith("grade_") for name in selector.get_feature_names_out())
    assert selector.transform(X).shape == (60, 2)


def test_constants_and_second_copies_are_never_chosen(d0):
    X, y = d0
    X = X.assign(
        flat=0.1, empty=np.nan, word="same", twin=X["a"], converted=3 - 2.5 * X["b"], months=12 * X["h"]
    )
    frequencies = published(feature_penalty=0, adjust="h").fit(X, y).frequencies_
    assert not frequencies[["flat", "empty", "word", "twin", "converted", "months"]].any()


@pytest.mark.parametrize("cv", [None, 3, ms.StratifiedKFold(3), ms.GroupKFold(3), ep.EqualFolds()])
def test_a_persons_rows_stay_together(d0, cv):
    X, y = d0
    person = np.tile(np.arange(60), 3)
    selector = published(subject="id", cv=cv).fit(
        X.iloc[person].assign(id=[f"p{i}" for i in person]), y[person]
    )
    assert all(not set(person[train]) & set(person[test]) for train, test in selector.get_splits())
    assert selector.frequencies_["id"] == 0


def test_refitting_forgets_the_first_fit(d0):
    X, y = d0
    shuffled = np.random.default_rng(1).permutation(y)
    assert_same_fit(published().fit(X, y).fit(X, shuffled), published().fit(X, shuffled))


def test_a_pickle_works_in_a_new_process(d0):
    X, y = d0
    selector = published(adjust="h").fit(X, y)
    code = (
        "import pickle, sys; selector, X = pickle.load(sys.stdin.buffer);"
        "print(list(selector.get_feature_names_out()), selector.transform(X).tolist())"
    )
    done = subprocess.run(
        [sys.executable, "-c", code], input=pickle.dumps((selector, X)), capture_output=True
    )
    assert (
        done.stdout.decode().strip()
        == f"{list(selector.get_feature_names_out())} {selector.transform(X).tolist()}"
    )


def test_transform_gives_the_corrected_panel(d0):
    X, y = d0
    X.iloc[3, 0] = np.nan
    selector = published(adjust="h").set_output(transform="pandas").fit(X, y)
    corrected = ep.ReferenceCorrector("h").set_output(transform="pandas").fit_transform(X, y)
    pd.testing.assert_frame_equal(selector.transform(X), corrected[X.columns[selector.support_]])
    assert not hasattr(selector, "inverse_transform")


def test_a_column_equal_to_y_gets_one_warning(d0):
    X, y = d0
    with pytest.warns(UserWarning, match="'label' alone separates") as caught:
        selector = published().fit(X.assign(label=y), y)
    assert len(caught) == 1
    assert selector.get_feature_names_out().tolist() == ["label"]


@pytest.mark.parametrize("cv", [None, 5, ms.RepeatedStratifiedKFold(), ep.EqualFolds()])
def test_too_few_cases_for_the_folds(d0, cv):
    with pytest.raises(ValueError, match="3 cases and 27 controls"):
        published(cv=cv).fit(d0[0][:30], np.arange(30) < 3)


@pytest.mark.parametrize(
    "setting",
    [
        {"method": "fastest"},
        {"max_features": 0},
        {"max_features": 2.5},
        {"feature_penalty": -1},
        {"rho": float("nan")},
        {"rho": 0.1, "feature_penalty": 0.01},
        {"n_runs": 0},
        {"n_generations": -1},
        {"population_size": 1},
        {"tournament_size": 50},
        {"crossover_rate": 1.5},
        {"mutation_rate": "high"},
        {"n_elites": 50},
        {"start_density": 0},
        {"cv": 1},
        {"cv": "five"},
        {"n_jobs": 0},
        {"random_state": -1},
        {"adjust": "age"},
        {"always": [8]},
        {"subject": ["a", "b"]},
        {"always": "a", "adjust": "a"},
        {"reference": "healthy", "adjust": "a"},
    ],
    ids=str,
)
def test_a_bad_setting_is_named(d0, setting):
    with pytest.raises(ValueError, match=next(iter(setting))):
        ep.GeneticSelector(**{"method": "published", **setting}).fit(*d0)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda X, y: (X, 0 * y), "only one class"),
        (lambda X, y: (X, np.arange(60) % 3), "Only binary"),
        (lambda X, y: (X, np.where(y, "AD", None)), "y is missing"),
        (lambda X, y: (X.assign(c=np.where(X.index == 4, np.inf, 1)), y), "row 4, 'c' is inf"),
        (
            lambda X, y: (X.assign(c=X["c"].astype(object).mask(X.index == 7, "lost")), y),
            "row 7, 'c' is 'lost'",
        ),
        (lambda X, y: (X.assign(id=[f"p{i}" for i in range(60)]), y), "'id' has 60 different labels"),
        (lambda X, y: (X.assign(seen=pd.Timestamp("2020")), y), "'seen' holds dates"),
        (lambda X, y: (X * 0, y), "no feature to choose"),
    ],
)
def test_bad_data_is_named(d0, spoil, message):
    with pytest.raises(ValueError, match=message):
        published().fit(*spoil(*d0))
