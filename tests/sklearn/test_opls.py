import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import LeaveOneOut, PredefinedSplit, StratifiedKFold

import evopanel as ep
from support import opls_trials


def close(found, expected):
    assert_allclose(found, expected, atol=1e-9, rtol=0)


@pytest.fixture(params=[0, 1, 2])
def case(request, csf, reference):
    expected = reference("opls")["cases"][request.param]
    if expected["name"].startswith("ad_"):
        return csf[expected["columns"]], csf["Class"] == "Impaired", expected
    urine = pd.read_csv(request.getfixturevalue("shared") / "sacurine.csv")
    return urine[expected["columns"]], urine["gender"] == "M", expected


def test_opls_matches_ropls(case):
    X, y, everything = case
    for expected in everything["models"]:
        model = ep.OPLSDA(expected["n_orthogonal"], cv="ropls").fit(X, y)
        for name in ("r2x", "r2x_predictive", "r2y", "q2", "rmsee", "y_loading", "vip"):
            close(getattr(model, f"{name}_"), expected[name])
        for name in ("weights", "loadings", "scores"):
            close(getattr(model, f"{name}_")["predictive"], expected[name])
            for number, values in enumerate(expected[f"orthogonal_{name}"], 1):
                close(getattr(model, f"{name}_")[f"orthogonal_{number}"].abs(), np.abs(values))
        close(model.orthogonal_vip_, expected["orthogonal_vip"] or 0)
        close(model.predict_score(X), expected["fitted"])
        close(X @ model.coef_ + model.intercept_, expected["fitted"])
        close(
            model.set_params(cv=PredefinedSplit(everything["fold_of_row"])).fit(X, y).q2_,
            expected["q2_refit"],
        )

        held_out = X.index.isin(everything["holdout_rows"])
        model.set_params(cv="ropls").fit(X[~held_out], y[~held_out])
        close(
            [model.r2x_, model.r2y_, model.q2_], [expected["holdout"][name] for name in ("r2x", "r2y", "q2")]
        )
        close(model.predict_score(X[held_out]), expected["holdout"]["predictions"])
    assert ep.OPLSDA(cv="ropls").fit(X, y).n_orthogonal_ == everything["auto_n_orthogonal"]
    for number, figures in enumerate(
        zip(everything["q2_by_n_orthogonal"], everything["r2y_by_n_orthogonal"], strict=True)
    ):
        model = ep.OPLSDA(number, cv="ropls").fit(X, y)
        close([model.q2_, model.r2y_], figures)


def test_the_hierarchy_matches_ropls(csf, reference):
    everything = reference("opls")["hierarchical"]
    X, y = csf.drop(columns="Class"), csf["Class"] == "Impaired"
    for expected in everything["models"]:
        model = ep.HierarchicalOPLSDA(
            dict(enumerate(everything["blocks"])),
            covariates=expected["top_covariates"],
            n_orthogonal=1,
            top_n_orthogonal=expected["top_n_orthogonal"],
            cv=PredefinedSplit(everything["fold_of_row"]),
        ).fit(X, y)
        close(
            [model.r2y_, model.q2_top_only_, model.q2_],
            [expected[name] for name in ("r2y", "q2_top_only", "q2_refit")],
        )
        close(model.predict_score(X), expected["fitted"])
        close(X[model.coef_.index] @ model.coef_ + model.intercept_, expected["fitted"])


@settings(max_examples=25)
@given(seed=st.integers(0, 10**6), columns=st.integers(4, 90), count=st.integers(0, 3))
def test_predictions_are_those_of_pls_with_one_more_component(seed, columns, count):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(50, columns)) * 10.0 ** rng.integers(-3, 4, columns), np.arange(30) % 2
    expected = PLSRegression(count + 1).fit(x[:30], y).predict(x[30:])
    assert_allclose(ep.OPLSDA(count, cv=2).fit(x[:30], y).predict_score(x[30:]), expected, atol=1e-8)


def test_shuffled_rows_give_the_same_q2_for_the_same_folds(d0):
    X, y = d0
    folds, order = np.arange(60) % 7, np.random.default_rng(0).permutation(60)
    first, second = (
        ep.OPLSDA(1, cv=PredefinedSplit(folds[rows])).fit(X.iloc[rows], y[rows]) for rows in (X.index, order)
    )
    assert first.q2_ == pytest.approx(second.q2_)
    assert 0 < ep.OPLSDA().fit(X, y).q2_sd_ < 0.1
    assert ep.OPLSDA(1, cv=LeaveOneOut()).fit(X, y).q2_ == pytest.approx(first.q2_, abs=0.1)


def test_noise_gives_a_model_that_is_said_to_predict_nothing():
    assert np.mean([opls_trials.noise_q2(30, seed) for seed in range(10)]) < 0
    model = ep.OPLSDA().fit(np.random.default_rng(0).normal(size=(40, 30)), np.arange(40) % 2)
    assert model.r2y_ > 0.3
    assert "predicts nothing" in model.verdict_


def test_small_noise_is_seldom_said_to_predict():
    models = [
        ep.OPLSDA(0).fit(x, np.arange(20) < 10) for x in np.random.default_rng(0).normal(size=(60, 20, 50))
    ]
    assert sum("predicts nothing" not in model.verdict_ for model in models) <= 3


def test_permutations_work_under_leave_one_out(d0):
    assert ep.OPLSDA(0, cv=LeaveOneOut()).fit(*d0).permutation_test(*d0, 49).q2_p == 0.02


def test_each_permutation_is_a_whole_fit_and_noise_is_not_significant(d0):
    X, y = d0
    model = ep.OPLSDA(1, cv=StratifiedKFold(7)).fit(X, y)
    test = model.permutation_test(X, y, 99)
    assert [test.q2, test.r2y, test.q2_p] == pytest.approx([model.q2_, model.r2y_, 0.01])
    assert len(test.shuffles) == 99
    noises = np.random.default_rng(0).normal(size=(30, 60, 8))
    p_values = [ep.OPLSDA(cv=7).fit(x, y).permutation_test(x, y, 49).q2_p for x in noises]
    assert np.mean(p_values) == pytest.approx(0.5, abs=0.15)


def test_outliers_and_the_s_plot(csf):
    X, y = csf.iloc[:, :30], csf["Class"]
    model = ep.OPLSDA(1, scaling="pareto", cv=2).fit(X, y)
    score, table = model.scores_["predictive"], model.outliers(X)
    assert_allclose(model.s_plot_, np.c_[X.apply(score.cov), X.corrwith(score)])
    assert table["t2"].sum() == pytest.approx(2 * 332)
    assert [(table[name] > table[f"{name}_limit"]).mean() for name in ("t2", "distance")] == pytest.approx(
        [0.05] * 2, abs=0.03
    )
    odd = X[:1] + 6 * X.std() * np.resize([1, -1], 30)
    assert model.outliers(odd)["distance"].iloc[0] > 3 * table["distance_limit"].iloc[0]


@pytest.mark.parametrize(("rows", "columns", "orthogonal"), [(40, 10, 1), (40, 100, None), (40, 30, 2)])
def test_the_distance_limit_passes_95_in_100_ordinary_new_rows(rows, columns, orthogonal):
    rng, flagged = np.random.default_rng(0), []
    for _ in range(40):
        y = np.arange(rows + 500) % 2
        x = rng.normal(size=(len(y), columns)) + 0.6 * rng.normal(size=(len(y), 1)) + 0.4 * y[:, None]
        table = ep.OPLSDA(orthogonal, cv=2, random_state=0).fit(x[:rows], y[:rows]).outliers(x[rows:])
        flagged.append((table["distance"] > table["distance_limit"]).mean())
    assert np.mean(flagged) == pytest.approx(0.05, abs=0.02)


def test_a_constant_column_changes_nothing(d0):
    X, y = d0
    plain, padded = ep.OPLSDA(1).fit(X, y), ep.OPLSDA(1).fit(X.assign(flat=0.1), y)
    close([padded.q2_, padded.r2x_, padded.vip_["flat"]], [plain.q2_, plain.r2x_, 0])


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ep.OPLSDA(8), "can support only 7"),
        (ep.OPLSDA(scaling="log"), "scaling"),
        (ep.HierarchicalOPLSDA({"one": "[ab]", "two": "[bc]"}), "'one', 'two' overlap: 'b'"),
        (ep.HierarchicalOPLSDA({"one": []}), "none empty"),
        (ep.HierarchicalOPLSDA({"one": "z*"}), "block 'one'"),
        (ep.HierarchicalOPLSDA({"one": "a"}, n_orthogonal=1), "block 'one' can support only 0"),
    ],
)
def test_a_bad_setting_is_named(d0, model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(*d0)
