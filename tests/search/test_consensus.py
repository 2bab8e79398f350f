import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import StratifiedKFold, cross_val_score

import evopanel as ep
from evopanel import _core
from evopanel._parallel.jobs import Job
from evopanel._search.methods.consensus import Consensus
from support import twins


def test_it_fills_its_cap_with_the_planted_features_first(d0):
    selector = ep.GeneticSelector(random_state=0).fit(*d0)
    assert selector.support_.sum() == 6
    assert set(selector.panel_[:2]) == {"a", "b"}
    assert selector.frequencies_[["a", "b"]].min() > selector.frequencies_.drop(["a", "b"]).max()


def test_it_finds_signal_among_thousands_of_columns():
    rng = np.random.default_rng(0)
    x, y = rng.normal(size=(100, 3000)), np.arange(100) % 2
    x[:, [5, 1500, 2999]] += 1.3 * y[:, None]
    assert set(ep.GeneticSelector(max_features=3, random_state=0).fit(x, y).panel_) == {
        "x5",
        "x1500",
        "x2999",
    }


def test_one_seed_gives_one_model_on_any_threads_and_width(d0, monkeypatch):
    def fit(n_jobs):
        return ep.PanelClassifier(n_runs=6, adjust="h", random_state=0, n_jobs=n_jobs).fit(*d0)

    expected = fit(1)
    for width in _core.simd_widths():
        monkeypatch.setenv("EVOPANEL_SIMD", width)
        pd.testing.assert_frame_equal(fit(2).runs_, expected.runs_, check_exact=True)
        assert fit(2).equation_ == expected.equation_


@pytest.mark.parametrize("cv", [None, 3, StratifiedKFold(3)])
def test_each_run_sees_whole_people_and_about_half_of_them(d0, cv):
    X, y = d0
    person = np.tile(np.arange(60), 2)
    selector = ep.GeneticSelector(subject="id", cv=cv, n_runs=4, random_state=0)
    selector.fit(X.iloc[person].assign(id=person), y[person])
    seen = [np.unique(np.concatenate(selector.get_splits(run)[0])) for run in range(4)]
    assert all(set(np.bincount(person[rows])) == {0, 2} and 60 <= len(rows) <= 62 for rows in seen)
    assert not np.array_equal(seen[0], seen[1])


def test_a_category_counts_once_and_always_not_at_all(d0):
    X, y = d0
    X["grade"] = pd.qcut(X.pop("a") + X.pop("b"), 4, labels=list("wxyz"))
    model = ep.PanelClassifier(max_features=1, always="h", random_state=0).fit(X, y)
    assert model.panel_ == ["h", "grade"]
    assert model.coefficients_.index.str.startswith("grade = ").sum() == 3


def test_constants_and_copies_never_fill_the_cap(d0):
    X, y = d0
    assert set(ep.GeneticSelector(random_state=0).fit(X[["a", "b"]].assign(k=1, c=X["a"]), y).panel_) == {
        "a",
        "b",
    }


def test_a_third_label_is_never_predicted(clinic):
    y = clinic.pop("diagnosis").mask(clinic.index % 3 == 1, "MCI")
    model = ep.PanelClassifier(max_features=2, adjust="age", reference="Control", random_state=0).fit(
        clinic, y
    )
    assert model.classes_.tolist() == ["AD", "MCI"]
    assert (model.predict(clinic) == y)[y != "Control"].mean() > 0.75


def test_the_classifier_cross_validates(csf):
    model = ep.PanelClassifier(adjust=["age", "male"], reference="Control", random_state=0)
    assert cross_val_score(model, csf.drop(columns="Class"), csf["Class"], scoring="roc_auc").mean() > 0.85


def test_a_cap_that_the_people_cannot_support_is_refused():
    X = np.random.default_rng(0).normal(size=(120, 500))
    with pytest.raises(ValueError, match="Give at most 60"):
        ep.PanelClassifier(max_features=400).fit(X, np.arange(120) % 2)


def test_a_runs_score_is_its_panels_true_one_and_its_slopes_are_those_of_a_ridge(d0):
    X, y = d0
    cohort = ep.Study(X.assign(y=y), "y", 1, 0)._intake.cohort
    search = Consensus.of({"n_runs": 6})
    design = search.design(cohort)
    selection = search.select(design, 0, Job(1))
    for run, (panel, slopes) in enumerate(zip(selection.runs.panels, selection.runs.slopes, strict=True)):
        rows, splits = selection.plan.subsamples[run], selection.plan.splits(cohort.people, 0, run)
        expected = Ridge(4.0).fit(design.standardised[rows][:, panel], y[rows]).coef_
        assert dict(slopes) == pytest.approx(dict(zip(panel, expected, strict=True)), abs=1e-5)
        true = twins.cv_auc(design.standardised[:, panel], y, splits)
        assert selection.runs.scores[run] == pytest.approx(true)


def test_a_processor_without_vectors_is_named_as_the_cause_of_slowness(d0, monkeypatch):
    monkeypatch.setattr(_core, "simd_width", lambda: "portable")
    with pytest.warns(RuntimeWarning, match="Python for arm64"):
        ep.PanelClassifier(n_runs=2).fit(*d0)
