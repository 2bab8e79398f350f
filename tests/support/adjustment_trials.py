"""Single trials of the adjustment grid, on planted data and on noise."""

import numpy as np
import pandas as pd

import evopanel as ep

PLANTED = {0: "age", 1: "education", 2: "age", 3: "age"}


def planted_study(kind: int, seed: int) -> ep.Study:
    cohort = ep.make_cohort(random_state=seed)
    return ep.Study(cohort, "group", "AD", "Control", adjust=PLANTED[kind], features=f"type{kind}_marker")


def types_trial(kind: int, seed: int) -> pd.Series:
    return planted_study(kind, seed).interaction_types().filter(regex=r"^type_\d").iloc[0]


def winner_trial(kind: int, seed: int, **settings: int) -> pd.Series:
    result = planted_study(kind, seed).compare_adjustments(
        random_state=seed, n_jobs=1, progress=False, **settings
    )
    return pd.Series(
        {**result.grid.set_index("method")["accuracy"], "advised": float(result.nested["helps"].iloc[0])}
    )


def noise_trial(cases: int, seed: int, **settings: int) -> pd.Series:
    rng = np.random.default_rng([cases, seed])
    frame = pd.DataFrame(rng.normal(size=(200, 104))).add_prefix("x").assign(y=np.arange(200) < cases)
    study = ep.Study(frame, "y", True, False, adjust=["x0", "x1", "x2", "x3"])
    row = study.compare_adjustments(random_state=seed, n_jobs=1, progress=False, **settings).nested.iloc[0]
    return pd.Series(
        {
            "apparent gain": row["best_of_grid"] - row["unadjusted"],
            "nested gain": row["gain"],
            "advised": float(row["helps"]),
        }
    )
