"""Panels for the time to an event, from the table to the saved model."""

import json
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest

import evopanel as ep
from evopanel._saved_model.calculator import calculator
from support.follow_up_trials import HORIZON, followed, study
from support.studies import QUICK

EFFECTS = np.array([1.0, -0.7, 0, 0, 0, 0])


def people(count=240, seed=0, **world):
    return followed(np.random.default_rng(seed), count, EFFECTS, **{"by_age": 0.5, "deaths": 0.1, **world})


def quick(frame, settings=None, **roles):
    return study(frame, **roles).find_panel(**{"max_features": 2, **QUICK, **(settings or {})})


@cache
def usual():
    return quick(people(600), {"horizon": HORIZON}, adjust="age")


def test_the_panel_is_found_and_its_figures_hold_in_new_people():
    result, new = usual(), people(20_000, seed=1)
    truth = result.model.validate(new)
    assert result.panel == ["x0", "x1"]
    assert result.has_signal
    assert result.c_index_gain.low > 0.05
    assert (
        result.hazard_ratios.loc["x0", "hazard_ratio"]
        > 2
        > 1
        > result.hazard_ratios.loc["x1", "hazard_ratio"]
    )
    for name in ("c_index", "uno_c_index", "auc"):
        assert getattr(result, name).low < getattr(truth, name).value < getattr(result, name).high


def test_those_who_die_first_are_not_future_cases():
    new = people(20_000, seed=1)
    oldest = new[new["age"] > 82]
    risks = usual().model.predict(oldest)["probability"]
    assert risks.mean() == pytest.approx(oldest["true_risk"].mean(), abs=0.04)
    ignoring = quick(people(600).replace({"died": "censored"}), {"horizon": HORIZON}, adjust="age")
    assert ignoring.model.predict(oldest)["probability"].mean() > oldest["true_risk"].mean() + 0.1


def test_age_alone_is_no_signal():
    frame = followed(np.random.default_rng(0), 300, np.zeros(10), by_age=1.0)
    result = quick(frame, adjust="age")
    assert result.c_index.low > 0.6
    assert not result.has_signal
    assert "not shown to be better than age alone" in result.verdict


def test_risk_grows_with_the_horizon_and_stops_where_the_data_do():
    model, new = usual().model, people(50, seed=1)
    risks = np.array([model.predict(new, horizon=time)["probability"] for time in (0, 1, 2.37, 5, 8)])
    assert (np.diff(risks, axis=0) > 0).all()
    assert risks[0].max() < 1e-9
    np.testing.assert_array_equal(risks[3], model.predict(new)["probability"])
    with pytest.raises(ValueError, match="beyond the model's follow-up"):
        model.predict(new, horizon=13)


@pytest.mark.parametrize("deaths", [0, 0.1])
def test_the_equation_and_the_file_are_the_model(deaths, tmp_path):
    model, new = quick(people(deaths=deaths), adjust="age").model, people(5, seed=1)
    model.save(tmp_path / "model.json")
    expected = model.predict(new)
    pd.testing.assert_frame_equal(ep.load(tmp_path / "model.json").predict(new), expected, check_exact=True)
    for (_, person), risk in zip(new.iterrows(), expected["probability"], strict=True):
        names = {"exp": np.exp, "log": np.log, "cumsum": np.cumsum, "sum": np.nansum, "person": person}
        for line in model.equation.replace(", where h > 0", "").splitlines():
            name, formula = line.split(" = ")
            with np.errstate(invalid="ignore"):
                names[name] = np.array(eval(re.sub(r"\[([a-z]\w*)\]", r"person['\1']", formula), names))
        assert names["probability"] == pytest.approx(risk, rel=1e-5)


def test_the_saved_hazard_lists_nobodys_time(tmp_path):
    usual().model.save(tmp_path / "model.json")
    times = json.loads((tmp_path / "model.json").read_text())["model"]["times"]
    assert len(times) <= 62
    np.testing.assert_allclose(np.diff(times), times[1])


def test_the_incidence_curves_are_in_order_and_count_those_at_risk():
    incidence = usual().incidence
    assert incidence.xs(0, level="time")["at_risk"].tolist() == [200, 200, 200]
    assert incidence.xs(2, level="time")["incidence"].diff().min() > 0.03
    assert incidence["at_risk"].min() >= 5


def test_an_effect_that_fades_is_noticed():
    frame = people(600, deaths=0, by_age=0)
    is_late = frame["years"] > 1.5
    frame.loc[is_late, "x0"] = np.random.default_rng(1).normal(size=is_late.sum())
    result = quick(frame)
    assert result.proportional_hazards.loc["x0", "p"] < 0.001
    assert "doubtful, most of all for x0" in str(result)
    assert "doubtful" not in str(usual())


def test_the_default_horizon_is_round_and_said_to_be_a_default():
    frame = people()
    result = quick(frame.assign(years=frame["years"] * 365.25))
    assert result.horizon == 800 < frame["years"].median() * 365.25 < 1000
    assert "since none was given" in str(result)
    assert "since none was given" not in str(usual())


def test_the_unit_of_time_and_the_number_of_threads_change_nothing():
    frame = people()
    first = quick(frame, {"horizon": 4, "n_jobs": 1})
    second = quick(frame.assign(years=frame["years"] * 10), {"horizon": 40, "n_jobs": 2})
    assert second.c_index == first.c_index
    assert second.auc.value == pytest.approx(first.auc.value)


@pytest.mark.parametrize("method", ["consensus", "best", "exact", "published"])
def test_every_search_keeps_fixed_features_and_a_budget_and_takes_categories(method):
    frame = people()
    frame["x1"] = pd.qcut(frame["x1"], 3, ["low", "middle", "high"])
    costs = dict.fromkeys(frame.filter(like="x"), 1) | {"x0": 9}
    settings = {"method": method, "costs": costs, "budget": 2, "outer_folds": 2, "outer_repeats": 1}
    if method == "exact":
        settings |= {"n_runs": None, "n_generations": None}
    result = quick(frame, settings, always="x5", adjust="age")
    assert result.panel == ["x5", "x1"]
    assert result.cost == 2


def test_a_checkpoint_gives_the_same_result_and_knows_the_times(tmp_path):
    frame, settings = people(), {"checkpoint": tmp_path / "saved"}
    first = quick(frame, settings)
    assert quick(frame, settings).c_index == first.c_index == quick(frame).c_index
    other = frame.assign(years=frame["years"].to_numpy()[::-1])
    assert quick(other, settings).c_index == quick(other).c_index != first.c_index


def test_shuffles_confirm_a_real_signal():
    result = quick(people(600), {"n_permutations": 19, "outer_folds": 2, "outer_repeats": 1}, adjust="age")
    assert result.permutation_p == 0.05
    assert result.permutations["c_index"].mean() < result.c_index.value - 0.05


def _with(frame, column, value, rows=slice(3, 3)):
    frame = frame.astype({column: object})
    frame.loc[rows, column] = value
    return frame


@pytest.mark.parametrize(
    ("change", "roles", "message"),
    [
        (lambda f: _with(f, "years", -2.5), {}, "'years' is negative in"),
        (lambda f: _with(f, "years", None), {}, "'years' is missing in"),
        (lambda f: _with(f, "years", "soon"), {}, "'years'.*soon"),
        (lambda f: f.assign(years=pd.date_range("2001", periods=len(f))), {}, "holds dates"),
        (lambda f: f.assign(years="2001-02-03"), {}, "holds dates"),
        (lambda f: _with(f, "status", "lost"), {}, "unknown status.*lost"),
        (lambda f: _with(f, "status", None), {}, "unknown status"),
        (lambda f: _with(f, "status", "censored", slice(12, None)), {}, "at least 10"),
        (lambda f: f.assign(id=np.arange(len(f)) // 2), {"subject": "id"}, "each person needs one row"),
        (lambda f: f.assign(x5=f["years"] * 12), {}, "x5"),
        (lambda f: f, {"time": None}, "competing needs follow-up times"),
        (lambda f: f, {"time": "yeras"}, "years"),
        (lambda f: f, {"competing": "dementia"}, "both case and competing"),
    ],
)
def test_bad_input_is_refused_by_its_cause(change, roles, message):
    with pytest.raises(ValueError, match=message):
        study(change(people()), **roles)


@pytest.mark.parametrize(
    ("horizon", "message"),
    [(30, "beyond the data"), (0.001, "only 0 events"), (-1, "horizon"), ("5", "horizon")],
)
def test_a_horizon_outside_the_data_is_refused(horizon, message):
    with pytest.raises((ValueError, TypeError), match=message):
        quick(people(), {"horizon": horizon})


def test_a_horizon_needs_times(clinic):
    with pytest.raises(ValueError, match="horizon needs"):
        ep.Study(clinic, "diagnosis", "AD", "Control").find_panel(horizon=5)


@pytest.mark.parametrize("analysis", ["replicate_search", "compare_adjustments", "opls", "interaction_types"])
def test_the_papers_analyses_say_that_they_need_two_groups(analysis):
    with pytest.raises(ValueError, match="needs two groups"):
        getattr(study(people(), adjust="age"), analysis)()


def _monotone(frame):
    return frame.assign(x5=((frame["status"] == "dementia") & (frame["years"] < 0.6)).astype(int))


@pytest.mark.parametrize(
    "change",
    [
        _monotone,
        lambda f: f.assign(years=np.ceil(f["years"] / 6)),
        lambda f: _with(f, "years", 0, slice(0, 9)),
        lambda f: pd.concat([f[f["status"] == "dementia"][:10], f[f["status"] != "dementia"]]),
    ],
    ids=["monotone likelihood", "two times", "times of zero", "ten events"],
)
def test_hard_cohorts_give_finite_answers(change):
    frame = change(people())
    result = quick(frame, {"max_features": 4}, adjust="age")
    assert np.isfinite([result.c_index.low, result.uno_c_index.value, result.performance["brier"]]).all()
    assert result.model.predict(frame)["probability"].between(0, 1, inclusive="neither").all()
    assert result.hazard_ratios["hazard_ratio"].between(1e-3, 1e3).all()


def test_folds_with_nobody_left_at_the_horizon_give_a_finite_answer():
    frame = people(60)
    result = quick(frame, {"horizon": np.sort(frame["years"])[-10], "outer_folds": 10})
    assert np.isfinite([result.auc.low, result.auc.high, *result.performance]).all()


def test_nobody_need_be_censored():
    frame = people(deaths=0, last_visit=1e9)
    result = ep.Study(frame, "status", "dementia", None, time="years", features="x*").find_panel(2, **QUICK)
    assert set(result.panel) == {"x0", "x1"}
    assert result.performance["prevalence"] == pytest.approx((frame["years"] <= result.horizon).mean())
    assert "report.html" in result._files()


def _yearly(count=1000):
    frame = people(count, deaths=0)
    return frame.assign(years=12 * np.ceil(frame["years"]))


def test_with_yearly_visits_risks_jump_at_each_and_the_horizon_is_one():
    frame = _yearly()
    result = quick(frame)
    assert result.horizon == 48
    for months in (12, 36):
        risk = result.model.predict(frame, horizon=months)["probability"].mean()
        observed = result.model.validate(frame, horizon=months).performance["prevalence"]
        assert risk == pytest.approx(observed, abs=0.015)
    assert result.model.predict(frame, horizon=11)["probability"].max() < 1e-9


@pytest.mark.parametrize(
    ("copy", "roles"),
    [
        (lambda f: f["years"] / 12, {}),
        (lambda f: np.log(f["years"]), {}),
        (lambda f: f["age"] + f["years"] / 12, {"adjust": "age"}),
        (lambda f: f["age"] + f["years"] / 12, {"adjust": ["age", "x5"]}),
    ],
)
def test_a_column_that_follows_tied_times_is_refused(copy, roles):
    frame = _yearly(200)
    with pytest.raises(ValueError, match="follows the time"):
        study(frame.assign(x5=copy(frame)), **roles)


def test_a_subgroup_with_shorter_follow_up_has_its_own_weights():
    frame = pd.concat([people(1500, 1, last_visit=40), people(1500, 2, last_visit=6)], ignore_index=True)
    result = quick(
        frame.assign(wave=frame.index // 1500), {"horizon": HORIZON}, describe="wave", adjust="age"
    )
    assert result.by("wave")["calibration_intercept"].abs().max() < 0.2


def test_validation_doubts_times_in_other_units():
    new = people(seed=1)
    assert not usual().model.validate(new).doubts
    [doubt] = usual().model.validate(new.assign(months=new["years"] * 12), time="months").doubts
    assert "the units of its column 'years'" in doubt


def test_a_prediction_names_its_horizon_and_is_no_diagnosis():
    model, new = usual().model, people(200, seed=1)
    found = model.predict(new)
    assert set(found["horizon"]) == {"5 years"}
    assert set(model.predict(new, horizon=2)["horizon"]) == {"2 years"}
    assert found["predicted"].eq("above cut-off").equals(found["probability"] > model.cutoff)
    assert {"low risk", "high risk"} <= set(found["zone"]) <= {"low risk", "intermediate risk", "high risk"}


@pytest.mark.parametrize(
    ("case", "competing", "is_said"), [("AD", None, True), ("AD", "gone", False), ("died", None, False)]
)
def test_risks_that_ignore_deaths_say_so(clinic, case, competing, is_said):
    status = np.resize([case, "Control", competing or "Control"], len(clinic))
    table = clinic.assign(diagnosis=status, years=np.random.default_rng(7).uniform(1, 12, len(clinic)))
    result = ep.Study(table, "diagnosis", case, "Control", time="years", competing=competing).find_panel(
        1, n_runs=4, outer_folds=3, outer_repeats=1, random_state=0
    )
    in_file = result.model.predict(table)["caution"].iloc[0]
    for text in (repr(result), str(calculator(result.model)["cautions"]), in_file):
        assert ("does not die first" in text) == is_said


def test_a_model_whose_risks_were_too_flat_says_so_after_it_is_saved(tmp_path):
    """The marker tells only of early events, so one hazard ratio understates it at an early horizon."""
    rng = np.random.default_rng(0)
    marker = rng.normal(size=600)
    is_early = rng.logistic(size=600) < 3 * marker - 2
    years = np.where(is_early, rng.uniform(0, 2, 600), rng.uniform(2, 10, 600))
    table = pd.DataFrame({"marker": marker, "years": years, "status": np.where(years < 9, "died", "alive")})
    study = ep.Study(table, "status", "died", "alive", time="years")
    result = study.find_panel(horizon=2, n_runs=4, outer_folds=3, outer_repeats=1, random_state=0)
    result.model.save(tmp_path / "model.json")
    assert "too close to the average" in result.verdict
    assert ep.load(tmp_path / "model.json").predict(table)["caution"].str.contains("too close").all()
