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


def cost(pairs: int = 15) -> None:
    """What the zones, which every study gets, add to its time."""

    def seconds(study: ep.Study) -> float:
        start = time.process_time()
        study.find_panel(**QUIET, n_jobs=1)
        return time.process_time() - start

    for shape in [(100, 30), (333, 130), (2000, 150)]:
        study, ratios = ep.Study(cohorts.clinic(*shape), **ROLES), []
        table = study.find_panel(**QUIET).zones
        for _ in range(pairs):
            with (
                patch("evopanel._models.risk.zone_cutoffs", lambda *_: np.array([-1.0, 1.0])),
                patch("evopanel._analyses.panel.run.zone_table", return_value=table),
            ):
                without = seconds(study)
            ratios.append(seconds(study) / without)
        print(shape, "quartiles of the ratio:", np.quantile(ratios, [0.25, 0.5, 0.75]).round(3), flush=True)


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
