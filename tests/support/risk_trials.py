"""Single trials of the risks that a saved model gives."""

from itertools import combinations

import numpy as np
import pandas as pd

import evopanel as ep
from support import cohorts

# The saved model owes nothing to the outer folds.
FEW_FOLDS = {"outer_folds": 2, "outer_repeats": 1, "progress": False}


def paquid() -> pd.DataFrame:
    """First visits: dementia within ten years, against longer follow-up without it."""
    first = pd.read_csv(cohorts.DATA / "paquid_visits.csv").drop_duplicates("ID")
    years = first["agedem"] - first["age"]
    first["case"] = ((first["dem"] == 1) & (years <= 10)).astype(int)
    kept = (years > 0) & ((first["case"] == 1) | (years > 10))
    return first[kept].drop(columns=["ID", "agedem", "dem", "age_init"])


def by_age(seed: int) -> dict[str, float]:
    table = paquid()
    model = (
        ep.Study(table, "case", 1, 0, adjust=["age", "male"]).find_panel(random_state=seed, **FEW_FOLDS).model
    )
    errors = (model.predict(table)["probability"] - table["case"]).groupby(pd.qcut(table["age"], 4)).mean()
    return {"Paquid: worst error by quarter of age": errors.abs().max()}


def coin_flips(seed: int) -> dict[str, float]:
    table, found = paquid(), {}
    flips = np.random.default_rng(seed).random((10, len(table))) < 0.015
    table = table.assign(**{f"flip{number}": own.astype(int) for number, own in enumerate(flips)})
    study = ep.Study(table, "case", 1, 0, adjust=["age", "male"])
    for included in (True, False):
        panel = study.find_panel(include_nuisances=included, random_state=seed, **FEW_FOLDS).panel
        found[f"Paquid: coin flips, include_nuisances={included}"] = sum("flip" in name for name in panel)
    return found


def other_hospital(seed: int) -> dict[str, float]:
    heart = pd.read_csv(cohorts.DATA / "heart_four_sites.csv").drop(columns="num")
    is_cleveland = heart.pop("site") == "cleveland"
    study = ep.Study(heart[~is_cleveland], "disease", 1, 0, adjust=["age", "sex"])
    model = study.find_panel(random_state=seed, **FEW_FOLDS).model
    return {"Heart: AUC in Cleveland": model.validate(heart[is_cleveland]).auc.value}


def blanked(seed: int) -> dict[str, float]:
    table = pd.read_csv(cohorts.DATA / "adrc_neuropsych.csv")
    result = ep.Study(table, "group", "D+", "D-").find_panel(random_state=seed, progress=False)
    cases = table[table["group"] == "D+"].dropna()
    called = [
        (result.model.predict(cases.assign(**dict.fromkeys(pair, np.nan)))["predicted"] == "D+").sum()
        for pair in combinations(result.panel, 2)
    ]
    return {"ADRC: nested AUC": result.auc.value, "ADRC: cases still called, worst pair blanked": min(called)}


def near_the_share_on_noise(seed: int) -> float:
    rng = np.random.default_rng(seed)
    y = np.arange(100) < rng.choice([30, 50])
    model = ep.PanelClassifier(random_state=seed, n_jobs=1, progress=False).fit(rng.normal(size=(100, 37)), y)
    return float(np.mean(np.abs(model.predict_proba(rng.normal(size=(1000, 37)))[:, 1] - y.mean()) <= 0.15))
