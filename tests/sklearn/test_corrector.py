import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import evopanel as ep

FEATURES = ["tau", "Ab_42", "GRO_alpha"]


@pytest.mark.parametrize(
    ("model", "adjust", "degree"),
    [(0, ["age"], 1), (1, ["age", "male"], 1), (2, ["age", "male"], 2), (3, ["age", "Genotype"], 1)],
)
def test_correction_matches_r(csf, reference, model, adjust, degree):
    X, everything = csf[FEATURES + adjust], reference("correction")
    corrector = ep.ReferenceCorrector(adjust, "Control", degree=degree, interactions=degree > 1).fit(
        X, csf["Class"]
    )
    expected = pd.DataFrame(everything["models"][model]["features"])
    np.testing.assert_allclose(corrector.transform(X).T, expected["corrected"].tolist(), atol=1e-8, rtol=0)
    np.testing.assert_allclose(
        np.c_[corrector.reference_mean_, corrector.r2_], expected[["control_mean", "r2"]], rtol=1e-6
    )
    assert corrector.centres_["age"] == pytest.approx(everything["control_mean_age"])

    fitted = np.c_[corrector.intercept_, corrector.coef_]
    if "Genotype" in adjust:
        # R gives each level's difference from the first.
        fitted = np.c_[fitted[:, 0] + fitted[:, 2], fitted[:, 1], fitted[:, 3:] - fitted[:, [2]]]
    np.testing.assert_allclose(fitted, expected["coef_age_centred"].tolist(), rtol=1e-6)
    centre, (level, slope) = corrector.centres_["age"], fitted.T[:2].copy()
    fitted[:, 0] = level - slope * centre
    if degree == 2:
        assert corrector.coef_.columns.tolist() == ["age", "age^2", "male", "age:male"]
        fitted[:, [0, 1, 3]] += np.c_[
            fitted[:, 2] * centre**2, -2 * fitted[:, 2] * centre, -fitted[:, 4] * centre
        ]
    np.testing.assert_allclose(fitted, expected["coef"].tolist(), rtol=1e-6)


def test_the_mean_can_be_added_back_or_the_cohort_moved_to_one_patient():
    X, y = pd.DataFrame({"age": [60, 70, 80, 70, 80, 90], "x": [10, 9, 8, 6, 5, 4]}), [0, 0, 0, 1, 1, 1]
    corrector = ep.ReferenceCorrector("age", add_mean=True).fit(X, y)
    np.testing.assert_allclose(corrector.transform(X).ravel(), [9, 9, 9, 6, 6, 6])
    for patient in ({"age": 90}, X.iloc[5], X[5:]):
        np.testing.assert_allclose(corrector.patient_view(X, patient)["x"], [7, 7, 7, 4, 4, 4])
    with pytest.raises(ValueError, match="a value for each"):
        corrector.patient_view(X, {"age": np.nan})
    with pytest.warns(UserWarning, match="extrapolates"):
        corrector.transform(X.assign(age=130))
    with pytest.raises(ValueError, match="fits 3 terms, which needs more than the 3 reference rows"):
        ep.ReferenceCorrector("age", degree=2).fit(X, y)


def test_only_controls_set_the_slope():
    X, y = pd.DataFrame({"age": [60, 70, 80, 70, 80, 90], "x": [10, 9, 8, 6, 5, 4]}), [0, 0, 0, 1, 1, 1]
    corrector = ep.ReferenceCorrector("age").fit(X, y)
    assert corrector.coef_.loc["x", "age"] == pytest.approx(-0.1)
    np.testing.assert_allclose(corrector.transform(X).ravel(), [0, 0, 0, -3, -3, -3], atol=1e-12)


def test_a_pipeline_corrects_one_new_patient():
    rng = np.random.default_rng(0)
    y, age = np.arange(200) % 2, rng.uniform(50, 90, 200)
    X = pd.DataFrame({"age": age, "x": -0.2 * age - 2 * y + rng.normal(size=200) / 2})
    pipeline = make_pipeline(ep.ReferenceCorrector("age"), LogisticRegression()).fit(X, y)
    assert pipeline.score(X, y) > 0.95
    assert pipeline.predict(pd.DataFrame({"age": [90], "x": [-18]})) == [0]
    assert pipeline.predict(pd.DataFrame({"age": [50], "x": [-12]})) == [1]


def test_new_rows_do_not_affect_each_other(d0):
    X, y = d0
    X.iloc[0, 0] = np.nan
    corrector = ep.ReferenceCorrector("h").fit(X[20:], y[20:])
    np.testing.assert_allclose(corrector.transform(X[:1]), corrector.transform(X[:20])[:1])


def test_spellings_of_a_level_are_one_level(d0):
    X, y = d0
    clean, messy = (
        X.assign(sex=["Male", "Female"] * 30),
        X.assign(sex=["Male", "female", "male ", "FEMALE"] * 15),
    )
    corrector = ep.ReferenceCorrector("sex")
    np.testing.assert_array_equal(corrector.fit_transform(messy, y), corrector.fit_transform(clean, y))


def test_genotypes_keep_their_case(d0):
    X, y = d0
    assert ep.ReferenceCorrector("gene").fit(X.assign(gene=["AA", "Aa", "aa"] * 20), y).coef_.shape[1] == 3


def test_a_level_without_reference_rows_is_named(d0):
    X, y = d0
    X["site"] = ["north", "south"] * 30
    corrector = ep.ReferenceCorrector("site").fit(X, y)
    X.loc[y.argmax(), "site"] = "west"
    with pytest.raises(ValueError, match="'site' is 'west'"):
        corrector.transform(X)
    for estimator in (corrector, ep.GeneticSelector(adjust="site")):
        with pytest.raises(ValueError, match="No reference row has 'site' = 'west'"):
            estimator.fit(X, y)


def test_the_reference_is_never_guessed(d0):
    X, y = d0
    for labels in (np.where(y, "AD", "Control"), y + 1):
        with pytest.raises(ValueError, match="reference must name the healthy group"):
            ep.ReferenceCorrector("h").fit(X, labels)


def test_unusable_nuisances_are_named(d0):
    X, y = d0
    with pytest.raises(ValueError, match="'h' does not vary"):
        ep.ReferenceCorrector("h").fit(X.assign(h=1), y)
    with pytest.raises(ValueError, match="fits 4 terms, which needs more than the 3 reference rows"):
        ep.ReferenceCorrector(["f", "g", "h"]).fit(X, np.arange(60) > 2)
