"""The estimators with scikit-survival's y."""

import pickle

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import evopanel as ep
from support import twins
from support.follow_up_trials import HORIZON, as_y, followed

QUICK = {"n_runs": 8, "n_generations": 3, "random_state": 0}


@pytest.fixture
def cohort():
    frame = followed(np.random.default_rng(0), 400, np.array([1.0, -0.7, 0, 0, 0]), by_age=0.5)
    return (
        frame.filter(regex="^(x|age)"),
        as_y(frame["years"], frame["status"] == "dementia"),
        frame["true_risk"],
    )


def test_predict_is_higher_for_sooner_and_risks_are_near_the_truth(cohort):
    X, y, truth = cohort
    fitted = ep.PanelSurvival(max_features=2, adjust="age", horizon=HORIZON, **QUICK).fit(X, y)
    fitted = pickle.loads(pickle.dumps(fitted))
    assert fitted.panel_ == ["x0", "x1"]
    assert fitted.score(X, y) == pytest.approx(twins.harrell(fitted.predict(X), y["time"], y["event"]))
    assert fitted.score(X, y) > 0.75
    assert np.abs(fitted.predict_risk(X) - truth).mean() < 0.05


def test_a_grid_search_runs_over_a_pipeline(cohort):
    X, y, _ = cohort
    steps = StandardScaler(), ep.GeneticSelector(max_features=3, **QUICK), ep.PanelSurvival(**QUICK)
    search = GridSearchCV(make_pipeline(*steps), {"panelsurvival__max_features": [1, 3]}, cv=3).fit(X, y)
    assert search.best_params_ == {"panelsurvival__max_features": 3}


def test_the_names_of_the_fields_do_not_matter(cohort):
    X, y, _ = cohort
    renamed = np.array(y.tolist(), [("fstat", "?"), ("lenfol", "f8")])
    assert ep.score_panels(X, renamed, [["x0"]]) == ep.score_panels(X, y, [["x0"]])


@pytest.mark.parametrize(
    ("estimator", "change", "message"),
    [
        (ep.PanelSurvival, lambda y: y["event"], "structured array"),
        (ep.PanelSurvival, lambda y: as_y(-y["time"], y["event"]), "negative"),
        (ep.PanelSurvival, lambda y: as_y(y["time"] * np.nan, y["event"]), "missing"),
        (ep.PanelSurvival, lambda y: as_y(y["time"], y["time"] < 0), "event"),
        (ep.PanelSurvival, lambda y: y[1:], "inconsistent numbers"),
        (ep.PanelClassifier, lambda y: y, "PanelSurvival"),
    ],
)
def test_a_wrong_y_is_refused_by_its_cause(cohort, estimator, change, message):
    X, y, _ = cohort
    with pytest.raises(ValueError, match=message):
        estimator(**QUICK).fit(X, change(y))


def test_scikit_survivals_scorers_take_a_pipeline(cohort):
    metrics = pytest.importorskip("sksurv.metrics")
    X, y, _ = cohort
    steps = StandardScaler().set_output(transform="pandas"), ep.PanelSurvival(adjust="age", **QUICK)
    for scorer in (
        metrics.as_concordance_index_ipcw_scorer(make_pipeline(*steps), tau=HORIZON),
        metrics.as_cumulative_dynamic_auc_scorer(make_pipeline(*steps), times=[2, HORIZON]),
    ):
        assert scorer.fit(X, y).score(X, y) > 0.75
    free = np.transpose([1 - steps[1].fit(X, y).predict_risk(X, time) for time in (2, HORIZON)])
    assert metrics.integrated_brier_score(y, y, free, [2, HORIZON]) < 0.2
