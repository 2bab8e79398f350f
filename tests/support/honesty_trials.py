"""Single trials of whether a study tells the truth."""

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import evopanel as ep
from evopanel._validation.binary.overlap_weights import Matching
from evopanel._validation.concordance import Concordance
from support import cohorts

NOISE = ["77 x 37", "60 x 2000", "older cases", "repeated visits"]


def table(x: np.ndarray, y: np.ndarray, **others: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(x).add_prefix("x").assign(y=y, **others)


def find_panel(frame: pd.DataFrame, seed: int, settings: dict, **roles: object) -> ep.PanelResult:
    study = ep.Study(frame, "y", 1, 0, features="x*", **roles)
    return study.find_panel(random_state=seed, n_jobs=1, progress=False, **settings)


def noise_trial(scenario: str, seed: int, **settings: object) -> tuple[float, bool]:
    """The AUC that the verdict rests on, and whether the verdict claims signal."""
    rng, roles = np.random.default_rng([NOISE.index(scenario), seed]), {}
    if scenario == "77 x 37":
        frame = table(rng.normal(size=(77, 37)), np.arange(77) < 47)
    elif scenario == "60 x 2000":
        frame = table(rng.normal(size=(60, 2000)), np.arange(60) < 30)
    elif scenario == "older cases":
        y, roles = np.arange(100) < 50, {"adjust": "age"}
        age = rng.normal(size=100) + 1.5 * y
        frame = table(rng.normal(size=(100, 100)) - 0.5 * age[:, None], y, age=age)
    else:
        person, roles = np.repeat(np.arange(60), rng.integers(2, 6, 60)), {"subject": "person"}
        x = rng.normal(size=(60, 37))[person] + 0.3 * rng.normal(size=(len(person), 37))
        frame = table(x, person < 30, person=person)
    result = find_panel(frame.astype({"y": int}), seed, settings, **roles)
    return (result.matched_auc or result.auc).value, result.has_signal


def coverage_trial(people: int, seed: int, **settings: object) -> dict:
    """Whether the interval holds the final model's AUC in 20,000 new people."""
    rng, signal = (
        np.random.default_rng([people, seed]),
        list(cohorts.STRENGTHS)[seed % len(cohorts.STRENGTHS)],
    )
    effects, share = cohorts.planted(rng, cohorts.STRENGTHS[signal])
    result = find_panel(table(*cohorts.simulated(rng, people, effects, share)), seed, settings)
    new = result.model.validate(table(*cohorts.simulated(rng, 20_000, effects, share)))
    truth, auc, rates = new.auc.value, result.auc, result.rates
    held = new.rates["value"].between(rates["low"], rates["high"]).add_suffix("_covered").to_dict()
    measures = result.calibration_measures
    for name, true in new.calibration_measures["value"].items():
        _, low, high = measures.loc[name]
        held[f"{name}_covered"] = np.nan if np.isnan(low) else float(low <= true <= high)
    found = {"true_auc": truth, "error": auc.value - truth, "width": auc.high - auc.low}
    return {"signal": signal, **found, "covered": auc.low <= truth <= auc.high, **held}


def adjusted_trial(people: int, seed: int) -> dict:
    """Coverage of the other intervals, where age and sex differ between groups and shift the features."""
    rng, signal = (
        np.random.default_rng([people, seed, 1]),
        list(cohorts.STRENGTHS)[seed % len(cohorts.STRENGTHS)],
    )
    effects, share = cohorts.planted(rng, cohorts.STRENGTHS[signal])
    gap, slopes = rng.choice([0.5, 1.0, 1.5]), rng.normal(0, 0.4, (2, len(effects)))

    def draw(count: int) -> pd.DataFrame:
        x, y = cohorts.simulated(rng, count, effects, share)
        age, male = rng.normal(gap * y), 1 * (rng.random(count) < 0.4 + 0.2 * y)
        return table(x + np.c_[age, male] @ slopes, y, age=age, male=male)

    old, new = draw(people), draw(20_000)
    result = find_panel(old, seed, {}, adjust=["age", "male"])
    truth, men = result.model.validate(new), result.model.validate(new[new["male"] == 1])
    alone = LogisticRegression().fit(old[["age", "male"]], old["y"]).decision_function(new[["age", "male"]])
    matched, lead = result.matched_auc, result.baselines.loc["nuisances alone"]
    intervals = {
        "auc": (result.auc.low, truth.auc.value, result.auc.high),
        "matched": (matched.low, truth.matched_auc.value, matched.high),
        "men": (result.by("male")["low"]["1"], men.auc.value, result.by("male")["high"]["1"]),
        "lead": (
            lead["difference_low"],
            truth.auc.value - roc_auc_score(new["y"], alone),
            lead["difference_high"],
        ),
    }
    held = {f"{name}_covered": float(low <= true <= high) for name, (low, true, high) in intervals.items()}
    if np.isnan(matched.value):
        del held["matched_covered"]
    return {"signal": signal, "matched_error": matched.value - truth.matched_auc.value, **held}


def nuisance_scores(people: int, seed: int) -> tuple[dict[str, float], dict[str, float]]:
    """Plain and matched AUCs of scores made from age, sex and site, which differ between the groups."""
    rng, y = np.random.default_rng(seed), np.arange(people) % 2
    age, male = rng.normal(1.5 * y, 1 - 0.2 * y), rng.random(people) < 0.35 + 0.3 * y
    site = np.where(y, rng.choice(4, people, p=[0.4, 0.3, 0.2, 0.1]), rng.choice(4, people))
    frame = table(rng.normal(size=(people, 1)), y, age=age, male=male, site=site)
    cohort = ep.Study(frame, "y", 1, 0, adjust=["age", "male", "site"], categorical="site")._intake.cohort
    matching = Matching.of(cohort.nuisances, cohort.people)
    scores = {"age": age, "sex": male, "site": -site, "all three": age + male - site / 2}
    scores |= {
        "age squared": (age - 0.75) ** 2,
        "age by sex": age * (2 * male - 1),
        "best possible": matching.chances,
    }
    matched = {
        name: Concordance.of_fixed(1.0 * score, cohort.people, matching.weights).value
        for name, score in scores.items()
    }
    return {name: roc_auc_score(y, score) for name, score in scores.items()}, matched
