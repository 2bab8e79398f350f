"""Does the default study tell the truth? Its AUC on noise, and the coverage of its interval.

Usage: python benches/simulations.py noise | coverage | adjusted | matching [TRIALS]
"""

import sys
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from support.honesty_trials import NOISE, adjusted_trial, coverage_trial, noise_trial, nuisance_scores


def repeat(trial: Callable, setting: object, trials: int) -> list:
    return Parallel(-1)(delayed(trial)(setting, seed) for seed in range(trials))


def noise(trials: int = 100) -> None:
    for scenario in NOISE:
        aucs, claims = np.transpose(repeat(noise_trial, scenario, trials))
        print(
            f"{scenario}: mean AUC {np.nanmean(aucs):.3f}, signal claimed in {claims.sum():.0f} of {trials}",
            flush=True,
        )


def coverage(trials: int = 300, trial: Callable = coverage_trial) -> None:
    for people in (100, 300):
        found = pd.DataFrame(repeat(trial, people, trials))
        summary = pd.concat([found, found.assign(signal="all")]).groupby("signal", sort=False).mean()
        print(f"{trials} cohorts of {people} people\n{summary.round(3).to_string()}", flush=True)


def matching(trials: int = 100) -> None:
    for people in (100, 300, 2000):
        plain, matched = map(pd.DataFrame, zip(*repeat(nuisance_scores, people, trials), strict=True))
        columns = {
            "plain": plain.mean(),
            "matched": matched.mean(),
            "within 0.03": ((matched - 0.5).abs() <= 0.03).mean(),
        }
        print(f"{trials} cohorts of {people} people\n{pd.DataFrame(columns).round(3)}", flush=True)


if __name__ == "__main__":
    parts = {"noise": noise, "coverage": coverage, "matching": matching}
    (parts | {"adjusted": partial(coverage, trial=adjusted_trial)})[sys.argv[1]](*map(int, sys.argv[2:]))
