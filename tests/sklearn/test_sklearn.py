import numpy as np
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

import evopanel as ep
from sklearn import config_context

QUICK = {"cv": 3, "n_runs": 2, "n_generations": 5, "random_state": 0}
TRANSFORMERS = [
    ep.GeneticSelector("published", **QUICK),
    ep.GeneticSelector(**QUICK),
    ep.ReferenceCorrector(),
    ep.StepwiseSelector(),
]
OTHERS = [
    ep.PanelClassifier(**QUICK),
    ep.StepwiseSelector(criterion="f"),
    ep.TTestFilter(),
    ep.OPLSDA(cv=3),
    ep.HierarchicalOPLSDA(cv=3),
    ep.LeastSquaresClassifier(),
    ep.LeastSquaresClassifier(stepwise=True, smote=True),
    ep.StratifiedClassifier(),
    ep.StratifiedClassifier(adjust=0),
]

pytestmark = pytest.mark.filterwarnings("ignore:.*alone separates", "ignore:No features were selected")


@estimator_checks.parametrize_with_checks([*TRANSFORMERS, *OTHERS])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize("estimator", TRANSFORMERS, ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        "check_dataframe_column_names_consistency",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_set_output_transform_pandas",
        "check_set_output_transform_polars",
    ],
)
def test_names_and_output_containers(estimator, check):
    getattr(estimator_checks, check)(type(estimator).__name__, estimator)


@pytest.mark.parametrize("estimator", TRANSFORMERS, ids=repr)
def test_a_pipeline_cross_validates(csf, estimator):
    X = csf[["tau", "Ab_42", "VEGF", "IL_7", "Genotype", "age", "male"]]
    step = clone(estimator).set_params(adjust=["age", "male"], reference="Control")
    scores = cross_val_score(make_pipeline(step, LogisticRegression()), X, csf["Class"], scoring="roc_auc")
    assert scores.mean() > 0.8


@pytest.mark.parametrize("estimator", TRANSFORMERS, ids=repr)
def test_polars_gives_what_pandas_gives(d0, estimator):
    X, y = d0
    columns = {**X.to_dict("list"), "sex": ["F", "M", None] * 20, "count": [1, None, 3, 4] * 15}
    step = clone(estimator).set_params(adjust="sex")
    from_polars = step.fit_transform(pl.DataFrame(columns), pl.Series(y))
    np.testing.assert_array_equal(from_polars, step.fit_transform(type(X)(columns), y))


def test_equal_folds_get_their_groups_under_metadata_routing(d0):
    people = np.arange(60) // 2
    X, y = d0[0], people % 2
    with config_context(enable_metadata_routing=True):
        found = cross_validate(
            LogisticRegression(), X, y, cv=ep.EqualFolds(), params={"groups": people}, return_indices=True
        )
    for train, test in zip(*found["indices"].values(), strict=True):
        assert not set(people[train]) & set(people[test])
