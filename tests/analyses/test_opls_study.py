import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score

import evopanel as ep
from evopanel._analyses.common.misclassified import misclassified
from support import opls_trials
from support.studies import quick, study

BY_TIME = {"transfer": ["sMCI", "pMCI"], "conversion": "conversion_months", "last_seen": "last_seen_months"}


@pytest.fixture
def cohort():
    return ep.make_cohort(60, random_state=0)


def run(cohort, roles=None, **settings):
    roles = {
        "adjust": "age",
        "subject": "subject",
        "follow_up": "*_months",
        "describe": "sex",
        **(roles or {}),
    }
    return ep.Study(cohort, "group", "AD", "Control", **roles).opls(
        opls_trials.BLOCKS, **{"outer_repeats": 1, "random_state": 0, **settings}
    )


def test_old_controls_and_young_patients_are_misclassified_only_without_correction():
    gaps = (
        pd.DataFrame(opls_trials.age_gaps(200, seed, outer_repeats=1) for seed in range(3)).mean().unstack()
    )
    assert gaps.loc["uncorrected", "negatives: right, wrong"] > 4
    assert gaps.loc["uncorrected", "positives: right, wrong"] < -4
    assert (gaps.loc[["covariate", "detrended"]].abs() < 2).all(axis=None)


def test_the_three_models_are_the_estimators_and_survive_saving(cohort, tmp_path):
    result = run(cohort, n_orthogonal=1, top_n_orthogonal=1)
    result.save(tmp_path)
    rows = cohort[cohort["group"].isin(["AD", "Control"])]
    X, y = rows.filter(regex="^thickness|^volume|^age"), rows["group"] == "AD"
    detrended = ep.ReferenceCorrector("age").set_output(transform="pandas").fit_transform(X, y)
    for kind, table, covariates in [
        ("uncorrected", X, None),
        ("covariate", X, "age"),
        ("detrended", detrended, None),
    ]:
        twin = ep.HierarchicalOPLSDA(
            opls_trials.BLOCKS, covariates=covariates, n_orthogonal=1, top_n_orthogonal=1
        ).fit(table, y)
        saved = ep.load(tmp_path / f"models/{kind}.json")
        np.testing.assert_allclose(saved.predict(X)["score"], twin.predict_score(table), atol=1e-10)
        assert result.comparison.loc[kind, "r2y"] == pytest.approx(twin.r2y_)
        assert result.comparison.loc[kind, "q2"] < result.comparison.loc[kind, "q2_top_only"]
        assert saved.validate(rows).auc.value == pytest.approx(roc_auc_score(y, twin.predict_score(table)))
    assert "probability" not in saved.predict(X)
    assert (tmp_path / "model.json").read_text() == (tmp_path / "models/detrended.json").read_text()


def test_transfer_by_times_and_by_labels_agree(cohort):
    by_time = run(cohort, times=[12, 36], **BY_TIME)
    mci = cohort[cohort["group"].str.endswith("MCI")]
    converted = mci["conversion_months"] <= 36
    known = converted | (mci["last_seen_months"] >= 36)
    scores, row = by_time.model.predict(mci)["score"], by_time.transfer.loc[("detrended", "36")]
    assert row[["progressed", "unknown"]].tolist() == [converted.sum(), (~known).sum()]
    assert row["auc"] == pytest.approx(roc_auc_score(converted[known], scores[known]))
    assert row["sensitivity"] == pytest.approx((scores[converted] > 0.5).mean())

    wrong = by_time.transfer_misclassified.query("model == 'detrended' and time == '36'")
    missed = wrong.xs("positives: right, wrong", level="comparison")["second_people"]
    assert (missed == (scores[converted] <= 0.5).sum()).all()

    cohort["month_36"] = converted.map({True: "AD", False: "MCI"})[known]
    by_label = run(cohort, {"follow_up": "month_36", "exclude": "*_months"}, transfer=["sMCI", "pMCI"])
    assert by_label.transfer.loc[("detrended", "month_36")].tolist() == row.tolist()
    assert run(cohort, times=36, lost_as_stable=True, **BY_TIME).transfer["unknown"].max() == 0


def test_the_transfer_group_takes_no_part_in_training(cohort):
    expected = run(cohort).model.equation
    mci = cohort["group"].str.endswith("MCI")
    cohort.loc[mci, "volume_01"] += 1
    cohort.loc[mci.idxmax(), "subject"] = cohort["subject"][~mci].iloc[0]
    result = run(cohort, times=12, **BY_TIME)
    assert result.model.equation == expected
    assert result.transfer_rows["left out: the person is in training"] == 1


def test_follow_up_labels_are_never_guessed_and_progression_is_kept(cohort):
    converted = cohort["conversion_months"] <= 12
    cohort["month_12"] = np.where(converted, "AD", "MCI")
    cohort["month_24"] = pd.Series(np.where(cohort.index % 4, "MCI", "lost"))[~converted]
    roles = {"follow_up": "month_*", "exclude": "*_months"}
    with pytest.raises(ValueError, match="'lost', 'MCI'"):
        run(cohort, roles, transfer="pMCI")
    row = run(cohort, roles, transfer="pMCI", stable="MCI").transfer.loc[("detrended", "month_24")]
    lost = (cohort["month_24"] == "lost") & (cohort["group"] == "pMCI")
    assert row[["progressed", "unknown"]].tolist() == [converted.sum(), lost.sum()]


def test_zero_is_no_conversion_time(cohort):
    with pytest.raises(ValueError, match="holds 0, which is no time"):
        run(cohort.fillna({"conversion_months": 0}), times=12, **BY_TIME)


def test_nobody_is_scored_or_trained_on_without_a_measurement(cohort):
    blank = cohort.groupby("group").cumcount() < 3
    cohort.loc[blank, cohort.columns.str.match("thickness|volume")] = np.nan
    result = run(cohort, times=12, **BY_TIME)
    assert result.rows["rows"][["cases", "left out: no measurement in any block"]].tolist() == [57, 6]
    assert result.transfer["unscored"].tolist() == [6] * 3
    assert result.models["covariate"].predict(cohort)["score"].isna().tolist() == blank.tolist()
    assert result.models["covariate"].predict(cohort.assign(age=np.nan))["score"].isna().all()
    assert result.importance.loc[("covariate", "age"), "block"] == "top"


def test_what_cannot_be_computed_is_nan_and_stray_text_is_named(cohort):
    cohort.loc[cohort["group"].str.endswith("MCI"), ["mmse", "volume_01"]] = np.nan
    result = run(cohort, {"describe": "mmse"}, times=12, **BY_TIME)
    assert np.isnan(result.demographics.loc["mmse", "p_control_transfer"])
    assert result.trends.loc[("age", "transfer", "volume_01")].isna().all()
    cohort["mmse"] = cohort["mmse"].astype(object).mask(cohort.index == cohort["mmse"].idxmax(), "refused")
    with pytest.raises(ValueError, match="'mmse' is 'refused'"):
        run(cohort, {"describe": "mmse"})


def test_a_time_with_one_class_is_marked(cohort):
    row = run(cohort, times=1, **BY_TIME).transfer.iloc[0]
    assert row["note"] == "nobody is known to have progressed"
    assert np.isnan(row["auc"])
    assert row["accuracy"] == row["specificity"]


def test_detrending_leaves_no_slope_in_the_controls(cohort):
    result = run(cohort, times=12, **BY_TIME)
    trends, controls = result.trends.loc["age"], cohort[cohort["group"] == "Control"]
    assert trends.loc["control", "slope_after"].abs().max() < 1e-12
    assert trends.loc[("control", "volume_01"), "correlation_before"] == pytest.approx(
        controls["volume_01"].corr(controls["age"])
    )
    assert result.group_means.loc["volume_01", "control_mean"] == pytest.approx(controls["volume_01"].mean())
    assert result.demographics.loc["people", "transfer"] == "120"


def test_the_misclassified_table_uses_students_t_and_pearsons_chi_square(clinic):
    intake, called = (
        study(clinic, describe=["age", "sex"])._intake,
        (clinic["b"] < clinic["b"].median()).to_numpy(),
    )
    table = misclassified(intake, clinic, intake.cohort.people, called).loc["negatives: right, wrong"]
    controls = (clinic["diagnosis"] == "Control").to_numpy()
    assert table.loc["age", "p"] == pytest.approx(
        stats.ttest_ind(clinic["age"][controls & called], clinic["age"][controls & ~called]).pvalue
    )
    counts = pd.crosstab(called[controls], clinic["sex"][controls].to_numpy())
    assert table.loc["sex", "p"] == pytest.approx(stats.chi2_contingency(counts, correction=False).pvalue)
    assert len(quick(clinic, describe=["age", "sex"]).misclassified) == 6


def test_without_adjust_there_is_one_model_and_noise_is_called_noise(clinic):
    clinic[list("abcdef")] = np.random.default_rng(0).normal(size=(120, 6))
    result = study(clinic).opls(random_state=0)
    assert result.comparison.index.tolist() == ["uncorrected"]
    assert "not shown to be better than chance" in result.verdict


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"transfer": "Control"}, "takes part in training"),
        ({"transfer": "MCI"}, "transfer is 'MCI'"),
        ({"transfer": "pMCI"}, "give conversion, last_seen and times"),
        ({"transfer": "pMCI", "times": 12}, "need conversion"),
        (BY_TIME, "the times at which"),
        (BY_TIME | {"conversion": "mmse"}, "Name 'mmse' in the study's follow_up"),
    ],
)
def test_a_bad_setting_is_named(cohort, settings, message):
    with pytest.raises(ValueError, match=message):
        run(cohort, **settings)


def test_age_does_not_pass_for_progression_in_the_matched_transfer_auc():
    rng = np.random.default_rng(0)
    group = np.repeat(["Control", "AD", "MCI"], [60, 60, 1200])
    worse = np.where(group == "MCI", np.arange(1320) % 2, group == "AD")
    age = rng.normal(1.5 * worse)
    table = pd.DataFrame(rng.normal(size=(1320, 40)) - 0.5 * age[:, None]).add_prefix("x")
    table = table.assign(group=group, age=age, later=worse, id=[f"P{row}" for row in range(1320)])
    own = ep.Study(table, "group", "AD", "Control", adjust="age", follow_up="later")
    result = own.opls(transfer="MCI", n_permutations=0, outer_repeats=1, random_state=0)
    assert result.transfer["auc"].min() > 0.6
    assert (result.transfer["matched_auc"] - 0.5).abs().max() < 0.05
    assert "id" not in result.transfer_scores
