"""Choose six features beside other tools: the time, and the panel's quality. One thread each.

Usage: python benches/peers.py [panels | estimators]. It needs the dependency group "bench", and Rscript.
"""

import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from mlxtend.feature_selection import SequentialFeatureSelector as FloatingSelector
from prediction import abess_panel
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn_genetic import GAFeatureSelectionCV
from sklearn_genetic.callbacks.base import BaseCallback
from threadpoolctl import threadpool_limits

import evopanel as ep
from support import cohorts

SIZE = 6
MODEL = LogisticRegression(C=100, solver="liblinear")
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
OURS = {"max_features": SIZE, "random_state": 0, "n_jobs": 1, "progress": False}
Choice = Callable[[np.ndarray, np.ndarray], np.ndarray]


def ours(method: str, **settings: object) -> Choice:
    return lambda x, y: ep.GeneticSelector(method, **OURS, **settings).fit(x, y).get_support(indices=True)


class Deadline(BaseCallback):
    def __init__(self, seconds: float) -> None:
        self.end = time.perf_counter() + seconds

    def on_step(self, *_: object, **__: object) -> bool:
        return time.perf_counter() > self.end


def genetic_opt(estimator: object, seconds: float) -> Choice:
    """With its smart start and local search, stopped after the generation that passes the time."""

    def choose(x: np.ndarray, y: np.ndarray) -> np.ndarray:
        options = {"population_size": 30, "generations": 1000, "local_search": True, "random_state": 0}
        selector = GAFeatureSelectionCV(
            estimator, FOLDS, "roc_auc", max_features=SIZE, verbose=False, **options
        )
        return np.flatnonzero(selector.fit(x, y, callbacks=Deadline(seconds)).support_)

    return choose


def forward(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    selector = SequentialFeatureSelector(MODEL, n_features_to_select=SIZE, scoring="roc_auc", cv=FOLDS)
    return selector.fit(x, y).get_support(indices=True)


def floating(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.array(
        FloatingSelector(MODEL, SIZE, floating=True, scoring="roc_auc", cv=FOLDS).fit(x, y).k_feature_idx_
    )


def forward_in_r(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    folds = np.empty(len(y))
    for number, (_, test) in enumerate(FOLDS.split(x, y)):
        folds[test] = number
    with tempfile.NamedTemporaryFile(suffix=".txt") as table:
        np.savetxt(table.name, np.c_[y, folds, x])
        script = Path(__file__).with_name("forward.R")
        printed = subprocess.run(["Rscript", script, table.name, str(SIZE)], capture_output=True, check=True)
    return np.array(printed.stdout.split(), int) - 1


def timed(choose: Choice, x: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, float]:
    start = time.perf_counter()
    return choose(x, y), time.perf_counter() - start


def panels() -> None:
    tools = {
        "evopanel, consensus": ours("consensus"),
        "evopanel, best": ours("best", cv=FOLDS, feature_penalty=0),
        "scikit-learn, forward": forward,
        "mlxtend, floating": floating,
        "sklearn-genetic-opt": genetic_opt(MODEL, 8),
        "abess": lambda x, y: abess_panel(x, y, SIZE),
        "R glm.fit, forward": forward_in_r,
    }
    (x, y), rows = cohorts.real("CSF"), []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=1).split(x, y):
        scaled = StandardScaler().fit(x[train]).transform(x)
        for name, choose in tools.items():
            panel, seconds = timed(choose, scaled[train], y[train])
            own = scaled[:, panel]
            score = cross_val_score(MODEL, own[train], y[train], cv=FOLDS, scoring="roc_auc").mean()
            held_out = roc_auc_score(y[test], MODEL.fit(own[train], y[train]).decision_function(own[test]))
            rows.append({"tool": name, "seconds": seconds, "search score": score, "held-out AUC": held_out})
    print(pd.DataFrame(rows).groupby("tool", sort=False).mean().round(4).to_string())


def estimators() -> None:
    """The same estimator, folds and cap. sklearn-genetic-opt gets at least the time that we took."""
    for name in ("CSF", "sacurine", "DARWIN"):
        x, y = cohorts.real(name)
        x = StandardScaler().fit_transform(x)
        for model in (GaussianNB(), KNeighborsClassifier(15)):
            own = timed(ours("best", estimator=model, cv=FOLDS, feature_penalty=0), x, y)
            found = {"evopanel": own, "sklearn-genetic-opt": timed(genetic_opt(model, own[1]), x, y)}
            for tool, (panel, seconds) in found.items():
                score = cross_val_score(model, x[:, panel], y, cv=FOLDS, scoring="roc_auc").mean()
                print(f"{name}, {type(model).__name__}, {tool}: {score:.4f} in {seconds:.1f} s", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(
        ", ".join(
            f"{name} {version(name)}" for name in ("scikit-learn", "sklearn-genetic-opt", "mlxtend", "abess")
        )
    )
    with threadpool_limits(1):
        for part in sys.argv[1:] or ["panels", "estimators"]:
            {"panels": panels, "estimators": estimators}[part]()
