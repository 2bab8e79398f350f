"""Held-out AUC of panels of 3 and 6: the default search beside the lasso and abess.

Usage: python benches/prediction.py real | simulated [SEED]
It needs abess, and `real` needs the cohorts and rivals in ../shared/benchmark.
"""

import importlib
import sys
from collections.abc import Iterator

import abess
import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import evopanel as ep
from support import cohorts

SIZES = (3, 6)
SIMULATED = {
    "4 of 37": (100, np.r_[0.9, 0.8, 0.6, 0.5, np.zeros(33)]),
    "25 weak of 100": (200, np.r_[np.linspace(0.6, 0.1, 25), np.zeros(75)]),
    "6 of 1,000": (100, np.r_[np.linspace(1, 0.5, 6), np.zeros(994)]),
}


def lasso_panel(x: np.ndarray, y: np.ndarray, size: int) -> np.ndarray:
    """The largest slopes at the first penalty that admits `size` features."""
    for share in 0.95 ** np.arange(1, 135):
        strength = 1 / (share * np.abs(x.T @ (y - y.mean())).max())
        model = LogisticRegression(
            l1_ratio=1, C=strength, solver="liblinear", intercept_scaling=100, random_state=0
        )
        if np.count_nonzero(model.fit(x, y).coef_) >= size:
            break
    return np.argsort(-np.abs(model.coef_[0]))[:size]


def abess_panel(x: np.ndarray, y: np.ndarray, size: int) -> np.ndarray:
    return np.flatnonzero(abess.LogisticRegression(support_size=[size]).fit(x, y).coef_)


def one_split(x: np.ndarray, y: np.ndarray, train: np.ndarray, test: np.ndarray, seed: int) -> dict:
    scaled = make_pipeline(SimpleImputer(strategy="median"), StandardScaler()).fit(x[train]).transform(x)
    scaled, scores = scaled[:, scaled[train].std(axis=0) > 0], {}
    for size in SIZES:
        ours = ep.PanelClassifier(max_features=size, random_state=seed, n_jobs=1, progress=False)
        scores["evopanel", size] = ours.fit(x[train], y[train]).decision_function(x[test])
        for name, choose in {"lasso": lasso_panel, "abess": abess_panel}.items():
            panel = scaled[:, choose(scaled[train], y[train], size)]
            refitted = LogisticRegression(C=100, max_iter=1000).fit(panel[train], y[train])
            scores[name, size] = refitted.decision_function(panel[test])
    return {key: roc_auc_score(y[test], values) for key, values in scores.items()}


def splits(name: str, seed: int) -> Iterator[tuple]:
    rng, (people, effects) = np.random.default_rng(seed), SIMULATED[name]
    for _ in range(30):
        x, y = cohorts.simulated(rng, people + 2000, rng.permutation(effects))
        yield x, y, np.arange(people), np.arange(people, len(y))


def simulated(seed: int = 0) -> None:
    means = {}
    for name in SIMULATED:
        folds = Parallel(-1)(delayed(one_split)(*split, seed) for split in splits(name, seed))
        means[name] = pd.DataFrame(map(pd.Series, folds)).mean()
    print(pd.DataFrame(means).groupby(level=0).mean().T.round(4))


def real(seed: int = 0) -> None:
    folder = cohorts.DATA.parent / "benchmark"
    sys.path.insert(0, str(folder))
    importlib.import_module("rivals").compare(folder / "binary", seed)


if __name__ == "__main__":
    {"real": real, "simulated": simulated}[sys.argv[1]](*map(int, sys.argv[2:]))
