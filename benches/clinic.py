"""Do the answers for a clinic hold? The zones in new people, and the AUC where features know only the site.

Usage: python benches/clinic.py zones | strong | sites [TRIALS], or cost, or abide, which reads ../shared/data
"""

import sys
import time
from functools import partial
from unittest.mock import patch

import numpy as np
import pandas as pd
from interfaces import QUIET, ROLES
from simulations import repeat

import evopanel as ep
from evopanel._analyses.panel import run
from evopanel._models import risk
from support import cohorts
from support.clinic_trials import site_noise_trial, zone_trial


def zones(trials: int = 200, signals: dict[str, float] = cohorts.STRENGTHS) -> None:
    for people in (100, 300):
        found = pd.DataFrame(repeat(partial(zone_trial, signals=signals), people, trials)).drop(
            columns="signal"
        )
        groups = pd.concat([found, found.assign(has_grey_zone="all")]).groupby("has_grey_zone")
        print(f"{people} people\n{groups.mean().assign(cohorts=groups.size()).round(3).T}", flush=True)


def strong(trials: int = 40) -> None:
    """Signals so strong that many models need no grey zone."""
    zones(trials, {f"{factor} times": factor * cohorts.STRENGTHS["strong"] for factor in (1.15, 1.3, 1.6)})


def sites(trials: int = 40) -> None:
    names = ["AUC", "matched AUC", "AUC at a new site", "signal claimed"]
    means = {
        f"site {'in' if corrected else 'not in'} adjust": np.mean(
            repeat(site_noise_trial, corrected, trials), 0
        )
        for corrected in (False, True)
    }
    print(pd.DataFrame(means, names).round(3))


def cost() -> None:
    """What the zones, which every study gets, add to its time.

    They are timed within the study, since two whole runs differ by more than that.
    """
    spent = []

    def timed(function, *arguments):
        start = time.perf_counter()
        result = function(*arguments)
        spent.append(time.perf_counter() - start)
        return result

    for shape in [(100, 30), (333, 130), (2000, 150)]:
        study = ep.Study(cohorts.clinic(*shape), **ROLES)
        study.find_panel(**QUIET)
        spent.clear()
        with (
            patch.object(risk, "zone_cutoffs", partial(timed, risk.zone_cutoffs)),
            patch.object(run, "zone_table", partial(timed, run.zone_table)),
        ):
            start = time.perf_counter()
            study.find_panel(**QUIET, n_jobs=1)
            whole = time.perf_counter() - start
        print(f"{shape}: {sum(spent) / (whole - sum(spent)):.1%} longer")


def abide() -> None:
    """A model made without NYU, before and after it is adapted with half of NYU's controls."""
    table = pd.read_csv(cohorts.DATA / "abide_freesurfer.csv")
    nyu = table[table["site"] == "NYU"]
    local = nyu[nyu["diagnosis"] == "control"].sample(frac=0.5, random_state=0)
    roles = {"site": "site", "adjust": ["age", "sex", "site"], "subject": "subject"}
    study = ep.Study(table.drop(nyu.index), "diagnosis", "autism", "control", **roles)
    model, others = study.find_panel(random_state=0).model, nyu.drop(local.index)
    share = (others["diagnosis"] == "autism").mean()
    models = {"as it was": model, "with offsets": model.adapt(local)}
    models["and the prevalence"] = model.adapt(local, prevalence=share)
    for name, own in models.items():
        found = own.validate(others)
        scored = own.predict(others)["probability"].notna().sum()
        print(f"{name}: {scored} of {len(others)} scored, AUC {found.auc}")
        print(
            found.performance[["prevalence", "mean_probability", "sensitivity", "specificity"]]
            .round(2)
            .to_dict()
        )


if __name__ == "__main__":
    {"zones": zones, "strong": strong, "sites": sites, "cost": cost, "abide": abide}[sys.argv[1]](
        *map(int, sys.argv[2:])
    )
