"""Time evopanel beside scikit-learn, across threads, and across vector widths.

Usage: python benches/speed.py. Rivals take turns within one run, and each keeps its best time.
"""

import os
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

import evopanel as ep
from evopanel import _core

CSF = ep.datasets.load_csf()
Y = (CSF["Class"] == "Impaired").to_numpy(int)
MARKERS = scale(CSF.drop(columns=["Class", "Genotype", "age", "male"]))
SPLITS = list(RepeatedStratifiedKFold(n_splits=5, n_repeats=5, random_state=0).split(MARKERS, Y))
MASKS = np.random.default_rng(0).random((4000, MARKERS.shape[1])).argsort(axis=1) < 6


def best_times(jobs: dict[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    best = dict.fromkeys(jobs, np.inf)
    for _ in range(rounds):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def scikit_learn(solver: str, panels: int = 4) -> None:
    model = LogisticRegression(C=100, solver=solver)
    with threadpool_limits(1):
        for mask in MASKS[:panels]:
            cross_val_score(model, MARKERS[:, mask], Y, cv=SPLITS, scoring="roc_auc")


def score(width: str = "") -> None:
    os.environ["EVOPANEL_SIMD"] = width
    ep.score_panels(MARKERS, Y, MASKS, cv=SPLITS, n_jobs=1, progress=False)
    del os.environ["EVOPANEL_SIMD"]


def search(threads: int) -> None:
    selector = ep.GeneticSelector("published", adjust=["age", "male"], random_state=0, progress=False)
    selector.set_params(n_jobs=threads).fit(CSF.drop(columns="Class"), Y)


def corrected_and_plain(size: int) -> dict[str, Callable[[], object]]:
    """The same panels with and without correction for three nuisances."""
    table = np.c_[MARKERS, CSF[["age", "male"]], CSF["Genotype"].str.count("4")]
    masks = np.random.default_rng(0).random(MASKS.shape).argsort(axis=1) < size
    run = partial(ep.score_panels, y=Y, panels=masks, cv=SPLITS, n_jobs=1, progress=False)
    return {
        "corrected": partial(run, table, adjust=range(MARKERS.shape[1], table.shape[1])),
        "plain": partial(run, MARKERS),
    }


def study() -> None:
    chosen = ep.Study(CSF, "Class", "Impaired", "Control", adjust=["age", "male"])
    chosen.find_panel(random_state=0, progress=False)


def main() -> None:
    solvers = ["lbfgs", "liblinear", "newton-cholesky", "newton-cg"]
    times = best_times({"ours": score} | {solver: partial(scikit_learn, solver) for solver in solvers})
    ours, fastest = times.pop("ours") / len(MASKS), min(times, key=times.__getitem__)
    theirs = times[fastest] / 4
    print(f"One panel of 6 on 25 folds: {ours * 1e6:.1f} us, and {theirs * 1e3:.0f} ms with {fastest}")
    print(f"  {theirs / ours:,.0f} times as fast as scikit-learn")

    ours, theirs = best_times(
        {"ours": study, "theirs": partial(scikit_learn, fastest, 50)}, rounds=3
    ).values()
    print(
        f"The default study: {ours:.1f} s, as long as scikit-learn takes for {50 * ours / theirs:.0f} panels"
    )

    times = best_times({width: partial(score, width) for width in _core.simd_widths()}, rounds=3)
    print("Speed by width:", ", ".join(f"{name} {min(times.values()) / t:.0%}" for name, t in times.items()))

    for size in (3, 6, 12):
        corrected, plain = best_times(corrected_and_plain(size), rounds=9).values()
        print(f"Correction for three nuisances, panels of {size}: {corrected / plain - 1:+.0%}")

    one, two = best_times({"one": partial(search, 1), "two": partial(search, 2)}, rounds=3).values()
    print(f"50 published runs: {one:.2f} s on one thread, {two:.2f} s on two ({one / two:.2f}x)")


if __name__ == "__main__":
    main()
