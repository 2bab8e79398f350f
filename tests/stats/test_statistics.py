"""Final models and classical tests, against R."""

import numpy as np
import pandas as pd
import pytest
import scipy
from numpy.testing import assert_allclose
from scipy.special import expit, ndtr
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_curve
from sklearn.preprocessing import scale

import evopanel as ep
from evopanel import _core
from evopanel._data.diagnosis import Diagnosis, case_rows
from evopanel._data.people import People
from evopanel._models.wald import WaldModel
from evopanel._preprocessing.design import Design
from evopanel._sklearn.base import Roles
from evopanel._stats.density import density
from evopanel._stats.intervals import wilson
from evopanel._stats.logistic import Logistic
from evopanel._stats.tests import Summary, chi_square, paired_t_test, summarise, t_test
from evopanel._utils import arrays
from evopanel._utils.arrays import ranks
from evopanel._validation.binary.risk import allowing_for_cutoffs, roc_table
from evopanel._validation.concordance import Concordance
from support.studies import quick


@pytest.fixture
def ill(csf):
    return (csf["Class"] == "Impaired").to_numpy()


def wald_model(X, y, adjust=None, subject=None):
    """The paper's model of all the columns."""
    cohort, _ = Roles.of(X, adjust, subject).cohort(X, y, None)
    return WaldModel.by_maximum_likelihood(Design(cohort), range(len(cohort.features.names)))


def test_maximum_likelihood_matches_glm(csf, ill, reference):
    for expected in reference("logistic")["fits"]:
        X = csf[expected["columns"]]
        model = wald_model(X, ill)
        table = model.table().loc[["(intercept)", *X.columns]]
        assert_allclose(table["coefficient"], expected["coef"], rtol=1e-6)
        assert_allclose(table["standard_error"], expected["se"], rtol=1e-6)
        assert_allclose(table["p"], expected["p"], rtol=1e-5)
        assert_allclose(
            model.output(X[:10].to_numpy(float), np.zeros((10, 0))), expected["prob_rows_0_to_9"], rtol=1e-6
        )
        fit = Logistic.fit(X.to_numpy(float), ill)
        assert_allclose([fit.deviance, fit.aic], [expected["deviance"], expected["aic"]], rtol=1e-8)
        assert not model.firth


def test_separation_is_flagged_and_firth_matches_brglm2(csf, ill, reference):
    expected = reference("logistic")
    fits = [
        (Logistic.firth(csf[expected["firth_on_data"]["columns"]].to_numpy(), ill), expected["firth_on_data"])
    ]
    for case in expected["separated"]:
        x, y = np.array(case["X"], float), np.array(case["y"], bool)
        assert Logistic.fit(x, y).separated
        assert Logistic.fit(x, y).deviance == pytest.approx(case["ml_deviance_infimum"], abs=1e-8)
        fits.append((Logistic.finite(x, y), case["firth"]))
    for fit, firth in fits:
        assert_allclose(fit.coefficients, firth["coef"], rtol=1e-5, atol=1e-9)
        assert_allclose(fit.standard_errors, firth["se"], rtol=1e-5)
        assert fit.deviance == pytest.approx(firth["deviance"], rel=1e-5)


def test_firths_odds_ratio_under_quasi_separation():
    model = wald_model(pd.DataFrame({"x": [0, 0, 0, 0, 1, 1]}), [0, 1, 0, 1, 1, 1])
    assert model.firth
    assert model.table().loc["x", "odds_ratio"] == pytest.approx(5)


def test_correction_does_not_hide_a_level_that_only_controls_have(csf, ill):
    X = csf[["Genotype", "tau", "Cystatin_C", "age", "male"]]
    model = wald_model(X, ill, adjust=["age", "male"])
    assert model.firth
    assert model.table().loc["Genotype = E2E2", "p"] > 0.5


def test_one_second_visit_does_not_make_a_rare_finding_significant(d0):
    X, y = d0
    X = X[["a"]].assign(rare=X.index.isin(np.flatnonzero(y)[:3]), id=X.index)
    p_values = [
        wald_model(X.iloc[rows], y[rows], subject="id").table().loc["rare", "p"]
        for rows in ([*range(60)], [*range(60), 59])
    ]
    assert p_values[1] == pytest.approx(p_values[0], abs=0.05)


def test_an_outlier_is_not_taken_for_separation(d0):
    X, y = d0
    X.loc[y.argmax(), "a"] = 1e6
    fit, rest = (Logistic.fit(X[["a"]].to_numpy()[rows], y[rows] > 0) for rows in (X.index, X["a"] < 100))
    assert not fit.separated
    assert_allclose(fit.coefficients, rest.coefficients, rtol=1e-6)


def test_an_aliased_column_gets_no_slope(d0):
    X, y = d0
    fit = Logistic.fit(X[["a", "b"]].assign(total=X["a"] + X["b"]).to_numpy(), y > 0)
    assert_allclose(fit.coefficients, [*Logistic.fit(X[["a", "b"]].to_numpy(), y > 0).coefficients, 0])
    assert np.isnan(fit.standard_errors[3])


def test_copying_each_visit_does_not_shrink_the_errors(d0):
    X, y = d0

    def errors(visits):
        columns, labels = np.tile(X[["a", "b"]], (visits, 1)), np.tile(y > 0, visits)
        return Logistic.fit(columns, labels).clustered_errors(columns, labels, np.tile(np.arange(60), visits))

    assert_allclose(errors(4), errors(1))
    assert_allclose(errors(1), Logistic.fit(X[["a", "b"]].to_numpy(), y > 0).standard_errors, rtol=0.3)


def test_stepwise_matches_step_aic(csf, ill, reference):
    for case in reference("step_aic")["cases"]:
        selector = ep.StepwiseSelector("backward").fit(csf[case["columns"]], ill)
        path, forced = selector.path_, pd.DataFrame(case["forced_path"])
        assert path["changed"][1:].tolist() == forced["dropped"].tolist()
        assert_allclose(path["aic"], [case["start_aic"], *forced["aic"]], atol=1e-7, rtol=0)
        assert selector.get_feature_names_out().tolist() == case["final_columns"]
        final = Logistic.fit(selector.transform(csf[case["columns"]]), ill)
        assert_allclose(final.coefficients, case["final_coef"], rtol=1e-6)


def test_stepwise_goes_forward_when_the_full_model_has_no_estimate(d0):
    X, y = d0
    wide = np.c_[X, np.random.default_rng(1).normal(size=(60, 60))]
    with pytest.raises(ValueError, match="direction='forward'"):
        ep.StepwiseSelector("backward").fit(wide, y)
    selector = ep.StepwiseSelector().fit(wide, y)
    assert selector.direction_ == "forward"
    assert set(selector.path_["changed"][:2]) == {"x0", "x1"}


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("direction", ["auto", "forward"])
def test_each_step_is_the_best_of_all_fits(seed, direction):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.standard_t(2 + seed, size=(70, 9)) ** (1 + seed % 3), columns=list("abcdefghi"))
    y = rng.random(70) < expit(X["a"] - X["b"].clip(-2, 2))
    X = X.assign(rare=rng.random(70) < 0.06, site=rng.choice(list("xyz"), 70), total=X["a"] + X["c"])
    X["at_x"] = X["site"] == "x"

    def aic(names):
        return Logistic.fit(pd.get_dummies(X[list(names)]).to_numpy(float), y.to_numpy()).aic

    selector = ep.StepwiseSelector(direction).fit(X, y)
    path, backward = selector.path_, selector.direction_ == "backward"
    for before, after in zip(path["features"], path["aic"][1:], strict=False):
        rivals = [aic({*before} ^ {name}) for name in (before if backward else X.columns.drop(before))]
        drops_an_alias = backward and after == pytest.approx(aic(before), abs=1e-6)
        assert drops_an_alias or after == pytest.approx(min(rivals), abs=1e-5)


def test_a_total_of_other_features_is_dropped_first(d0):
    X, y = d0
    path = ep.StepwiseSelector("backward").fit(X.assign(total=X["a"] + X["h"]), y).path_
    assert path["changed"][1] == "total"
    assert_allclose(path["aic"][1:], ep.StepwiseSelector("backward").fit(X, y).path_["aic"])


def lasso(penalty):
    """scikit-learn has spelled this in three ways."""
    known = LogisticRegression().get_params()
    kind = {"penalty": "l1"} if known.get("penalty") == "l2" else {"l1_ratio": 1}
    return kind | ({"alpha": penalty} if "alpha" in known else {"C": 1 / penalty})


def test_the_lasso_enters_what_scikit_learns_does(csf, ill):
    x = np.asfortranarray(scale(csf.select_dtypes("number")))
    top = np.abs(x.T @ (ill - ill.mean())).max()
    for step in (12, 20, 26):
        model = LogisticRegression(
            solver="saga", tol=1e-8, max_iter=9999, random_state=0, **lasso(top * 0.95**step)
        )
        expected = set(np.flatnonzero(model.fit(x, ill).coef_))
        assert set(_core.lasso_choice(x, ill, None, [], list(range(x.shape[1])), len(expected))) == expected


def test_delong_matches_proc(csf, ill, reference):
    def area(column, sign):
        return Concordance.of_fixed(sign * csf[column].to_numpy(float), People.of(Diagnosis.of(ill)))

    for expected in reference("tests")["delong_interval"]:
        found = area(expected["column"], expected["sign"])
        assert_allclose([found.value, found.variance], [expected["auc"], expected["variance"]], rtol=1e-8)
        assert_allclose([found.estimate().low, found.estimate().high], expected["ci95"], rtol=1e-8)
    for expected in reference("tests")["delong_paired"]:
        first, second = map(area, expected["columns"], expected["signs"], strict=True)
        assert first.minus(second)[1] == pytest.approx(expected["p"], rel=1e-8)


def test_a_perfect_auc_still_has_an_interval():
    estimate = Concordance.of_fixed(np.arange(20.0), People.of(Diagnosis.of(np.arange(20) >= 10))).estimate()
    assert estimate.low < 0.9
    assert estimate.value == estimate.high == 1


def test_t_and_chi_square_match_r(csf, ill, reference):
    expected = reference("tests")
    for case in expected["t_tests"]:
        groups = [summarise(csf[case["column"]].to_numpy(float)[rows]) for rows in (ill, ~ill)]
        for name in ("student", "welch"):
            assert_allclose(
                t_test(*groups, welch=name == "welch"), [case[name]["t"], case[name]["p"]], rtol=1e-8
            )
    paired = expected["paired_t"]
    assert_allclose(
        paired_t_test(np.subtract(paired["a"], paired["b"])), [paired["t"], paired["p"]], rtol=1e-8
    )
    for case in expected["chi_square"]:
        pearson = case["pearson"]
        assert_allclose(
            chi_square(case["counts"]), [pearson["statistic"], pearson["p"]], rtol=1e-8, atol=1e-12
        )
    for case in expected["published"]:
        if case["test"] == "chi_square":
            assert chi_square(case["counts"])[1] == pytest.approx(case["pearson_p"], rel=1e-8)
        else:
            groups = list(map(Summary, case["mean"], case["sd"], case["n"], strict=True))
            for name in ("student", "welch"):
                assert t_test(*groups, welch=name == "welch")[1] == pytest.approx(case[f"{name}_p"], rel=1e-8)


def test_blocks_of_columns_change_nothing(clinic, monkeypatch):
    clinic.loc[::7, "c"] = np.nan
    whole = quick(clinic, adjust="age")
    monkeypatch.setattr(arrays, "_BLOCK_CELLS", 1)
    in_blocks = quick(clinic, adjust="age")
    assert in_blocks.model.equation == whole.model.equation
    pd.testing.assert_frame_equal(in_blocks.baselines, whole.baselines)


def test_scattered_cutoffs_widen_sensitivity_and_specificity():
    scores, is_case = np.arange(200.0), np.arange(200) % 2 == 0
    table = pd.DataFrame(
        {"value": 0.5, "low": 0.0, "high": 1.0, "people": 100.0}, ["sensitivity", "specificity"]
    )
    for cutoffs, variance in (([99.5, 99.5], 2 * 0.0025), ([79.5, 119.5], 2 * 0.0025 + 0.02)):
        found = allowing_for_cutoffs(table, scores, np.array(cutoffs), is_case)
        assert_allclose(found["low"], wilson(0.5, 0.25 / variance).low)


def test_the_interval_of_a_high_fixed_auc_is_seldom_above_the_truth():
    rng, people = np.random.default_rng(0), People.of(Diagnosis.of(np.arange(130) < 30))
    found = [Concordance.of_fixed(rng.normal(2 * case_rows(people)), people).estimate() for _ in range(1000)]
    assert np.mean([own.low > ndtr(np.sqrt(2)) for own in found]) < 0.045


@pytest.mark.parametrize("seed", range(3))
def test_the_short_forms_match_scipy_and_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    values, is_case, weights = rng.normal(size=40).round(1), rng.random(40) < 0.4, rng.random(40)
    np.testing.assert_allclose(ranks(values), scipy.stats.rankdata(values))
    np.testing.assert_allclose(density(values, values + 0.3), scipy.stats.gaussian_kde(values)(values + 0.3))
    false_alarms, *others = roc_curve(is_case, values, sample_weight=weights, drop_intermediate=False)
    found = roc_table(values, is_case, weights)[["specificity", "sensitivity", "threshold"]]
    np.testing.assert_allclose(found.T, [1 - false_alarms, *others], atol=1e-12)
