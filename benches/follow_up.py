"""Panels for follow-up times: the honesty of their figures, their lead over the lasso, and their speed.

Usage: python benches/follow_up.py noise | coverage | risks [TRIALS], or rivals [SEED], or speed
`rivals` and `speed` need scikit-survival, `rivals` also ../shared/benchmark, and `speed` R's survival.
"""

import importlib
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from simulations import repeat
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from speed import best_times
from threadpoolctl import threadpool_limits

import evopanel as ep
from support import cohorts
from support import follow_up_trials as trials

COXPH_FIT = """
table <- as.matrix(read.csv(commandArgs(TRUE)[1]))
y <- survival::Surv(table[, 1], table[, 2])
fit <- function(...) survival::coxph.fit(
  table[, -(1:2)], y, NULL, NULL, NULL, survival::coxph.control(), NULL, "efron", NULL, resid = FALSE
)
cat(min(replicate(5, system.time(lapply(1:100, fit))[["elapsed"]])) / 100)
"""


def noise(count: int = 100) -> None:
    for scenario in trials.NOISE:
        values, claims = np.transpose(repeat(trials.noise_trial, scenario, count))
        print(f"{scenario}: mean {values.mean():.3f}, signal in {claims.sum():.0f} of {count}", flush=True)


def coverage(count: int = 200) -> None:
    for people in (100, 300):
        found = pd.DataFrame(repeat(trials.coverage_trial, people, count))
        summary = pd.concat([found, found.assign(signal="all")]).groupby("signal", sort=False).mean()
        print(f"{count} cohorts of {people} people\n{summary.round(3).T.to_string()}", flush=True)


def risks(count: int = 100) -> None:
    for people in (150, 400, 2000):
        errors = pd.concat(repeat(trials.risk_trial, people, count), axis=1)
        print(f"{count} cohorts of {people} people\n{errors.mean(axis=1).unstack().round(3)}", flush=True)


def rivals(seed: int = 0) -> None:
    folder = cohorts.DATA.parent / "benchmark"
    sys.path.insert(0, str(folder))
    importlib.import_module("rivals").compare(folder / "timed", seed)


def _fit_in_r(x: np.ndarray, y: np.ndarray) -> float:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "rows.csv")
        pd.DataFrame(np.c_[y["time"], y["event"], x]).to_csv(path, index=False)
        return float(subprocess.check_output(["Rscript", "-e", COXPH_FIT, path]))


def speed() -> None:
    """Microseconds for one panel of 6 on 25 folds, on one thread."""
    cox = importlib.import_module("sksurv.linear_model").CoxPHSurvivalAnalysis(alpha=0.01, ties="efron")
    found = {}
    for ties in ("no ties", "yearly"):
        for people in (100, 400, 1000, 4000, 10_000):
            rng = np.random.default_rng(people)
            frame = trials.followed(rng, people, np.r_[0.6, 0.4, 0.3, np.zeros(27)])
            x, events = frame.filter(like="x").to_numpy(), (frame["status"] == "dementia").to_numpy()
            y = trials.as_y(np.ceil(frame["years"]) if ties == "yearly" else frame["years"], events)
            splits = list(RepeatedStratifiedKFold(n_repeats=5, random_state=0).split(x, events))
            masks = rng.random((2_000_000 // people, 30)).argsort(axis=1) < 6
            score = partial(ep.score_panels, x, panels=masks, cv=splits, n_jobs=1, progress=False)
            times = best_times({"cox": partial(score, y), "logistic": partial(score, events)})
            row = {name: seconds / len(masks) for name, seconds in times.items()}
            if people <= 1000:
                with threadpool_limits(1):
                    job = partial(cross_val_score, cox, x[:, masks[0]], y, cv=splits)
                    row |= best_times({"scikit-survival": job}, rounds=2)
            train = splits[0][0]
            row["coxph.fit, without scoring"] = len(splits) * _fit_in_r(x[train][:, masks[0]], y[train])
            found[ties, people] = row
    table = pd.DataFrame(found).T
    print((table * 1e6).round(1).to_string(), end="\n\n")
    print(table.div(table["cox"], axis=0).round(2).to_string())


if __name__ == "__main__":
    parts = {"noise": noise, "coverage": coverage, "risks": risks, "rivals": rivals, "speed": speed}
    parts[sys.argv[1]](*map(int, sys.argv[2:]))
