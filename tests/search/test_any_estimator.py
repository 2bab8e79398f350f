"""A user's estimator and scorer as the fitness."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import evopanel as ep

SHORT = {"cv": 3, "max_features": 2, "random_state": 0, "n_jobs": 1, "progress": False}


@pytest.mark.parametrize("method", ["best", "exact", "published", "consensus"])
def test_a_signal_that_no_line_shows_is_found(d0, method):
    X, _ = d0
    y = np.where(X["e"].abs() > 0.7, "ill", "well")
    found = ep.GeneticSelector(
        method, estimator=KNeighborsClassifier(), scoring="accuracy", n_runs=2, **SHORT
    )
    assert "e" in found.set_params(n_generations=10).fit(X, y).panel_


def test_the_score_is_scikit_learns_with_the_correction_refitted_in_each_fold(clinic):
    X, y = (
        clinic[["a", "b", "c", "age"]].mask(np.eye(120, 4, dtype=bool) & [True, True, True, False]),
        clinic["diagnosis"],
    )
    roles = {"adjust": "age", "reference": "Control"}
    found = ep.GeneticSelector("exact", estimator=GaussianNB(), scoring="neg_log_loss", **roles, **SHORT).fit(
        X, y
    )
    for panel, score in zip(found.runs_["features"], found.runs_["search_score"], strict=True):
        pipeline = make_pipeline(ep.ReferenceCorrector(**roles), GaussianNB())
        expected = cross_val_score(pipeline, X[[*panel, "age"]], y, cv=3, scoring="neg_log_loss").mean()
        assert score == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("method", ["best", "published"])
def test_no_panel_is_scored_twice(d0, method):
    seen = []

    def scoring(estimator, X, y):
        seen.append(X.tobytes())
        return estimator.score(X, y)

    ep.GeneticSelector(method, estimator=GaussianNB(), scoring=scoring, n_runs=1, **SHORT).fit(*d0)
    assert 10 < len(seen) == len(set(seen))


def test_a_forest_gives_one_answer_on_any_threads(d0):
    options = {**SHORT, "estimator": ExtraTreesClassifier(3), "n_generations": 2}
    first, second = (ep.GeneticSelector("best", **options).set_params(n_jobs=n).fit(*d0) for n in (1, 2))
    pd.testing.assert_frame_equal(first.history_, second.history_)


@pytest.mark.parametrize("error", [ZeroDivisionError("mine"), KeyboardInterrupt()])
def test_the_users_exception_comes_back_as_itself(d0, error):
    def scoring(*_):
        raise error

    with pytest.raises(type(error)) as raised:
        ep.GeneticSelector("best", scoring=scoring, **SHORT).fit(*d0)
    assert raised.value is error


class TwoPartError(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} {second}")


def test_an_exception_that_cannot_be_pickled_comes_back_too(d0):
    def scoring(*_):
        raise TwoPartError("a", "b")

    with pytest.raises(TwoPartError):
        ep.GeneticSelector("best", scoring=scoring, **{**SHORT, "n_jobs": 2}).fit(*d0)


def test_a_score_that_is_no_number_is_named(d0):
    with pytest.raises(ValueError, match="The scorer gave nan for the panel"):
        ep.GeneticSelector("best", scoring=lambda *_: np.nan, **SHORT).fit(*d0)


def test_an_unseeded_splitter_inside_the_estimator_is_seeded(d0):
    tuned = GridSearchCV(DecisionTreeClassifier(), {"max_depth": [1, 2, 4]}, cv=KFold(3, shuffle=True))
    selector = ep.GeneticSelector("exact", estimator=tuned, max_features=1, cv=2, random_state=0, n_jobs=1)
    first, second = (selector.fit(*d0).runs_ for _ in range(2))
    assert first.equals(second)
    assert tuned.cv.random_state is None


@pytest.mark.parametrize("score", [None, {"auc": 0.5}, np.array([0.4, 0.6])])
def test_a_scorer_must_give_one_number(d0, score):
    with pytest.raises(ValueError, match="not one finite number"):
        ep.GeneticSelector("exact", scoring=lambda *_: score, max_features=1, n_jobs=1).fit(*d0)
