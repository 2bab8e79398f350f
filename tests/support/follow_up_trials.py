"""Simulated follow-up with known risks, and single trials of whether a study of it tells the truth."""

import numpy as np
import pandas as pd

import evopanel as ep

HORIZON = 5
NOISE = ["80 x 30", "60 x 1000", "yearly visits", "age alone", "age alone, with deaths"]
STRENGTHS = {"none": 0.0, "weak": 0.3, "moderate": 0.6, "strong": 1.0}


def as_y(times, events):
    """As scikit-survival has it."""
    return np.rec.fromarrays([np.asarray(events, bool), np.asarray(times, float)], names="event, time")


def followed(rng, people, effects, *, by_age=0.0, deaths=0.0, last_visit=12.0):
    """Both hazards are constant, so the `true_risk` by the horizon has a closed form.

    Features fall with age if the event depends on it. Death depends on age and on the first feature.
    """
    decades = rng.normal(size=people)
    own = 0.4 * rng.normal(size=(people, 1)) + 0.9 * rng.normal(size=(people, len(effects)))
    event = 0.08 * np.exp(own @ effects + by_age * decades)
    death = deaths * np.exp(0.9 * decades + 0.3 * own[:, 0])
    either = event + death
    ends, leaves = rng.exponential(1 / either), rng.uniform(1, last_visit, people)
    status = np.select([ends > leaves, rng.random(people) < event / either], ["censored", "dementia"], "died")
    features = pd.DataFrame(own - (0.5 if by_age else 0.0) * decades[:, None]).add_prefix("x")
    true_risk = event / either * -np.expm1(-either * HORIZON)
    years = np.minimum(ends, leaves)
    return features.assign(age=75 + 7 * decades, years=years, status=status, true_risk=true_risk)


def study(frame, **roles):
    competing = "died" if (frame["status"] == "died").any() else None
    roles = {"time": "years", "competing": competing, "features": "x*", **roles}
    return ep.Study(frame, "status", "dementia", "censored", **roles)


def find_panel(frame, seed, **roles):
    return study(frame, **roles).find_panel(horizon=HORIZON, random_state=seed, n_jobs=1, progress=False)


def noise_trial(scenario, seed):
    """The C-index, or with age its gain, and whether the verdict claims signal."""
    rng = np.random.default_rng([NOISE.index(scenario), seed])
    if scenario.startswith("age alone"):
        frame = followed(rng, 120, np.zeros(30), by_age=0.8, deaths=0.06 * ("deaths" in scenario))
        result = find_panel(frame, seed, adjust="age")
        return result.c_index_gain.value, result.has_signal
    people, width = (60, 1000) if scenario == "60 x 1000" else (80, 30)
    frame = followed(rng, people, np.zeros(width), last_visit=20)
    if scenario == "yearly visits":
        frame["years"] = np.ceil(frame["years"])
    result = find_panel(frame, seed)
    return result.c_index.value, result.has_signal


def _effects(rng, strength):
    return rng.permutation(np.r_[strength * np.array([1, 0.7, 0.5, 0.3]), np.zeros(16)])


def coverage_trial(people, seed):
    """Whether the intervals hold the final model's figures in 20,000 new people."""
    rng, signal = np.random.default_rng([people, seed]), list(STRENGTHS)[seed % len(STRENGTHS)]
    effects, has_age = _effects(rng, STRENGTHS[signal]), seed % 8 >= 4
    world = {"by_age": 0.5, "deaths": 0.04} if has_age else {}
    result = find_panel(followed(rng, people, effects, **world), seed, adjust="age" if has_age else None)
    new = followed(rng, 20_000, effects, **world)
    truth = result.model.validate(new, competing="died" if has_age else None)
    found = {"signal": signal}
    for name in ("c_index", "uno_c_index", "auc"):
        estimate, true = getattr(result, name), getattr(truth, name).value
        found[f"{name}_error"] = estimate.value - true
        found[f"{name}_covered"] = estimate.low <= true <= estimate.high
    for name, true in truth.calibration_measures["value"].items():
        _, low, high = result.calibration_measures.loc[name]
        found[f"{name}_covered"] = np.nan if np.isnan(low) else float(low <= true <= high)
    return found


def risk_trial(people, seed):
    """Predicted less true risk in each quarter of new people, where as many die first as have the event."""
    rng = np.random.default_rng([people, seed, 1])
    world = {"effects": _effects(rng, 0.7), "by_age": 0.5, "deaths": 0.1}
    trained = study(followed(rng, people, **world), adjust="age").find_panel(
        horizon=HORIZON, outer_folds=2, outer_repeats=1, random_state=seed, n_jobs=1, progress=False
    )
    new = followed(rng, 20_000, **world)
    risks = trained.model.predict(new)["probability"]
    errors = risks - new["true_risk"]
    quarters = {"risk": risks, "age": new["age"]}
    return pd.concat({name: errors.groupby(pd.qcut(by, 4, False)).mean() for name, by in quarters.items()})
