"""Simulated cohorts from several sites, and single trials of what a study tells a clinic."""

import numpy as np
import pandas as pd

import evopanel as ep
from support import cohorts
from support.honesty_trials import find_panel, table


def hospitals(rng, shares, people=60, *, effects=(1.2, 0.8, 0, 0, 0, 0), offset_sd=1.5):
    """Each site has its own share of cases, its own ages, and its own offset in every feature."""
    frames = []
    for site, share in enumerate(shares):
        y = (np.arange(people) < share * people).astype(int)
        offsets = offset_sd * (rng.normal(size=len(effects)) + 2 * (share - 0.5))
        x = 20 + offsets + rng.normal(size=(people, len(effects))) + np.outer(y, effects)
        frames.append(table(x, y, age=rng.normal(65 + 15 * share, 5, people), site=f"site {site}"))
    return pd.concat(frames, ignore_index=True)


def site_noise_trial(corrected, seed, **settings):
    """Both AUCs and the claim of signal, where the features know only the site."""
    frame = hospitals(np.random.default_rng([corrected, seed]), [0.2, 0.4, 0.6, 0.8], effects=np.zeros(20))
    result = find_panel(frame, seed, settings, site="site", adjust=["age", "site"] if corrected else "age")
    return result.auc.value, result.matched_auc.value, result.new_site_auc.value, result.has_signal


def zone_trial(people, seed, signals=cohorts.STRENGTHS):
    """What the final model's zones achieve in 20,000 new people, and whether the intervals hold that."""
    rng, signal = np.random.default_rng([people, seed, 2]), list(signals)[seed % len(signals)]
    effects, share = cohorts.planted(rng, signals[signal])
    result = find_panel(table(*cohorts.simulated(rng, people, effects, share)), seed, {})
    return {"signal": signal, **zone_findings(result, table(*cohorts.simulated(rng, 20_000, effects, share)))}


def zone_findings(result: ep.PanelResult, new):
    zones = result.zones
    true = result.model.validate(new, prevalence=zones["value"]["prevalence"]).zones["value"]
    bounded = zones.index[zones["low"].notna() & true.notna()]
    held = true[bounded].between(zones["low"][bounded], zones["high"][bounded]).astype(float)
    return {
        "has_grey_zone": true["lower_cutoff"] < true["upper_cutoff"],
        **true[["sensitivity", "specificity", "grey_zone"]],
        **held.add_suffix("_covered"),
    }
