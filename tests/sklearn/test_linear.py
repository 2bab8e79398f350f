"""The estimators of Koikkalainen et al."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale

import evopanel as ep
from evopanel._models.least_squares import stepwise_f
from support import grid_twin


def assert_same_steps(steps, names, case):
    expected = pd.DataFrame(case["steps"])
    assert names == expected["column"].tolist()
    assert steps["entered"].tolist() == (expected["action"] == "add").tolist()
    assert_allclose(steps[["f", "p"]], expected[["f", "p"]], rtol=1e-7)


def test_partial_f_selection_matches_r(csf, reference):
    ill = csf["Class"] == "Impaired"
    for case in reference("stepwise_f")["cases"]:
        X = csf[case["columns"]]
        selector = ep.StepwiseSelector(criterion="f").fit(X, ill)
        assert_same_steps(selector.path_, selector.path_["column"].tolist(), case)
        assert selector.get_feature_names_out().tolist() == case["final_columns"]
        model = ep.LeastSquaresClassifier(stepwise=True).fit(X, ill)
        assert_allclose([model.intercept_, *model.coef_[case["final_columns"]]], case["coef"], rtol=1e-7)
        assert_allclose(model.decision_function(X[:10]) + 0.5, case["fitted_rows_0_to_9"], rtol=1e-7)


def test_partial_f_selection_matches_on_halds_cement(reference):
    cement = reference("stepwise_f")["cement"]
    for case in cement["cases"]:
        chosen, steps = stepwise_f(
            scale(cement["X"]), np.array(cement["y"]), case["p_enter"], case["p_remove"]
        )
        assert_same_steps(steps, [case["columns"][at] for at in steps["column"]], case)
        assert [case["columns"][at] for at in chosen] == case["final_columns"]


@given(seed=st.integers(0, 10**6), rows=st.integers(12, 80), columns=st.integers(1, 40))
def test_partial_f_selection_agrees_with_its_twin(seed, rows, columns):
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % 2.0
    x = rng.normal(size=(rows, columns)) + (rng.normal(size=rows) + y)[:, None] * rng.normal(size=columns)
    x = scale(np.c_[x, np.ones(rows)])
    assert stepwise_f(x, y)[0] == sorted(grid_twin.stepwise(x, y))


def test_least_squares_is_scikit_learns_and_the_majority_when_nothing_enters(d0):
    X, y = d0
    assert_allclose(
        ep.LeastSquaresClassifier().fit(X, y).decision_function(X) + 0.5,
        LinearRegression().fit(X, y).predict(X),
    )
    flat, mostly_ill = pd.DataFrame({"x": [0, 1] * 30}), np.arange(60) < 40
    assert ep.LeastSquaresClassifier(stepwise=True, smote=True).fit(flat, mostly_ill).predict(flat).all()


def test_smote_draws_evenly_between_near_neighbours():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(100, 3)) * [1, 1000, 0.001], np.where(np.arange(100) < 20, "AD", "Control")
    bigger, labels = ep.Smote(random_state=0).fit_resample(x, y)
    assert_allclose(bigger[:100], x)
    assert labels.tolist() == [*y, *["AD"] * 60]
    real, new = np.split(np.r_[bigger[:20], bigger[100:]] / x.std(axis=0), [20])
    distances = np.linalg.norm(real[:, None] - real, axis=2)
    nearest = distances.argsort(axis=1)[:, 1:6]
    reach = np.linalg.norm(new[:, None] - real, axis=2)
    detours = reach[:, :, None] + reach[:, nearest] - np.take_along_axis(distances, nearest, axis=1)
    on_a_line = detours.min(axis=2) < 1e-9
    assert on_a_line.any(axis=1).all()
    assert (on_a_line.sum(axis=0) >= 3).all()


def test_the_filter_drops_the_unrelated_and_the_gappy(clinic):
    y = clinic.pop("diagnosis")
    X = clinic.assign(
        gappy=clinic["a"].mask(clinic.index < 13), flat=1, stage=np.where(y == "AD", "late", "early")
    )
    step = ep.TTestFilter(keep="age").fit(X, y)
    assert step.get_feature_names_out().tolist() == ["a", "b", "age", "stage"]
    assert step.pvalues_["c"] == pytest.approx(stats.ttest_ind(X["c"][y == "AD"], X["c"][y != "AD"]).pvalue)
    pipeline = make_pipeline(step, ep.ReferenceCorrector("age", "Control")).set_output(transform="pandas")
    assert pipeline.fit_transform(X, y).columns.tolist() == ["a", "b", "stage"]


def test_a_stratum_is_the_rows_within_each_window(clinic):
    X, y = clinic[["a", "age", "sex"]], (clinic["diagnosis"] == "AD").to_numpy()
    model = ep.StratifiedClassifier(DummyClassifier(), adjust=["age", "sex"], width=0.8).fit(X, y)
    near = (
        np.abs(X["age"].to_numpy()[:, None] - X["age"].to_numpy()) <= 0.8 * X["age"].std()
    ) & np.equal.outer(*[X["sex"].to_numpy()] * 2)
    enough = np.minimum(near @ (1 * y), near @ (1 - y)) >= 10
    assert 0 < enough.mean() < 1
    assert_allclose(
        model.predict_proba(X)[:, 1], np.where(enough, near @ (1 * y) / near.sum(axis=1), y.mean())
    )
    assert model.fallback_rate(X) == pytest.approx(1 - enough.mean())
    assert model.fallback_rate(X.assign(sex="other")) == model.fallback_rate(X.assign(age=np.nan)) == 1


def test_a_window_in_years_includes_its_ends():
    X, y = pd.DataFrame({"x": 0.0, "age": [60, 65, 70, 75, 80]}), [0, 1, 0, 0, 1]
    model = ep.StratifiedClassifier(DummyClassifier(), adjust="age", width={"age": 5}, min_class_size=1).fit(
        X, y
    )
    assert model.predict_proba(X[2:3])[0, 1] == pytest.approx(1 / 3)


@pytest.mark.parametrize("inner", [None, LogisticRegression()])
def test_stratifying_helps_where_the_difference_reverses_with_age(inner):
    cohort = ep.make_cohort(random_state=0).query("group in ['AD', 'Control']")
    X, y = cohort[["type3_marker", "age"]], cohort["group"]
    pooled = cross_val_score(ep.LeastSquaresClassifier(), X, y, cv=3).mean()
    assert cross_val_score(ep.StratifiedClassifier(inner, adjust="age"), X, y, cv=3).mean() > pooled + 0.08
