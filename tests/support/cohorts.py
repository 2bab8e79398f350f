"""Real and simulated cohorts, as numeric tables with 0/1 labels."""

from pathlib import Path

import numpy as np
import pandas as pd

DATA = Path(__file__).parents[3] / "shared" / "data"

# File, outcome, case label, and the columns that are not candidates.
MAIN = {
    "CSF": ("csf_alzheimer", "Class", "Impaired", ["age", "male", "Genotype"]),
    "DARWIN": ("darwin_handwriting", "class", "P", ["ID"]),
    "sacurine": ("sacurine", "gender", "F", ["sample", "age", "bmi"]),
    "Alon": ("alon_colon", "grouping", "colonc", []),
    "Z-Alizadeh": ("z_alizadeh_sani", "Cath", "Cad", []),
    "ABIDE": ("abide_freesurfer", "diagnosis", "autism", ["subject", "site", "age", "sex", "fiq"]),
}
OTHERS = {
    "heart": ("heart_four_sites", "disease", 1, ["num", "site"]),
    "ADRC": ("adrc_neuropsych", "group", "D0", []),
    "Paquid": ("paquid_visits", "dem", 1, ["ID", "agedem", "age_init"]),
    "Parkinson": ("parkinsons_voice", "status", 1, ["subject", "name"]),
}


def real(name: str) -> tuple[np.ndarray, np.ndarray]:
    """One row for each person. Text becomes indicators, and gaps stay."""
    file, outcome, case, dropped = (MAIN | OTHERS)[name]
    frame = pd.read_csv(DATA / f"{file}.csv")
    if name == "ADRC":
        frame = frame[frame["group"] != "D+"]
    if name in ("Paquid", "Parkinson"):
        frame = frame.drop_duplicates(dropped[0])
    x = pd.get_dummies(frame.drop(columns=[outcome, *dropped]), drop_first=True)
    return x.to_numpy(float), (frame[outcome] == case).to_numpy(int)


def simulated(
    rng: np.random.Generator, people: int, effects: np.ndarray, share: float = 0.5
) -> tuple[np.ndarray, np.ndarray]:
    """Unit-variance scores in six correlated domains, shifted by `effects` in the cases."""
    y = rng.permutation(np.arange(people) < round(share * people)).astype(int)
    domains = rng.normal(size=(people, 6))[:, np.arange(len(effects)) % 6]
    x = 0.36 * rng.normal(size=(people, 1)) + 0.48 * domains + 0.8 * rng.normal(size=domains.shape)
    return x + np.outer(y, effects), y


STRENGTHS = {"none": 0.0, "weak": 0.4, "moderate": 0.7, "good": 1.0, "strong": 1.5}


def planted(rng: np.random.Generator, strength: float) -> tuple[np.ndarray, float]:
    """Random effects on 4 or 10 of 20 to 80 features, and a share of cases."""
    effects, carriers = np.zeros(rng.choice([20, 37, 80])), rng.choice([4, 10])
    effects[rng.choice(len(effects), carriers, replace=False)] = strength * np.linspace(1, 0.4, carriers)
    return effects, rng.choice([0.3, 0.5])


def clinic(rows: int, columns: int) -> pd.DataFrame:
    """A table as a study gets it: an id, age, sex, a category, and rounded markers with 1% of gaps."""
    rng = np.random.default_rng(0)
    x, y = simulated(rng, rows, np.r_[np.linspace(0.9, 0.3, 8), np.zeros(columns - 8)], 0.4)
    x[rng.random(x.shape) < 0.01] = np.nan
    people = {
        "id": [f"P{row}" for row in range(rows)],
        "diagnosis": np.where(y, "AD", "Control"),
        "age": rng.normal(70 + 3 * y, 7).round(1),
        "sex": rng.choice(["F", "M"], rows),
        "site": rng.choice(["east", "north", "south", "west"], rows),
    }
    markers = pd.DataFrame(x.round(4), columns=[f"m{at}" for at in range(columns)])
    return pd.concat([pd.DataFrame(people), markers], axis=1)
