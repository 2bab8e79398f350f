"""Single trials of OPLS, on a simulated cohort and on noise."""

import numpy as np
import pandas as pd

import evopanel as ep

BLOCKS = {"thickness": "thickness_*", "volume": "volume_*"}


def age_gaps(people: int, seed: int, **settings: int) -> pd.Series:
    """By model: how much older misclassified controls are, and misclassified patients, than the others."""
    study = ep.Study(
        ep.make_cohort(people, random_state=seed),
        "group",
        "AD",
        "Control",
        adjust="age",
        follow_up="*_months",
    )
    table = study.opls(BLOCKS, random_state=seed, n_jobs=1, progress=False, **settings).misclassified
    ages = table[["first", "second"]].map(lambda text: float(text.split()[0])).droplevel("variable")
    return (ages["second"] - ages["first"]).drop("wrong: negatives, positives", level="comparison")


def noise_q2(columns: int, seed: int) -> float:
    return (
        ep.OPLSDA(random_state=seed)
        .fit(np.random.default_rng(seed).normal(size=(40, columns)), np.arange(40) % 2)
        .q2_
    )
