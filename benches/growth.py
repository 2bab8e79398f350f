"""How a default study's time and memory grow, how it uses a second thread, and its share of time in Rust.

Usage: python benches/growth.py [threads | growth | others].
For `growth`, each study runs in a process of its own, and memory is read from Linux's /proc.
"""

import re
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from interfaces import QUIET, ROLES
from speed import CSF, best_times

import evopanel as ep
from evopanel import _core
from support import cohorts

USUAL = (400, 100)
CASES = {
    "usual": (USUAL, {}),
    "10 x rows": ((4000, 100), {"outer_repeats": 4}),
    "10 x columns": ((400, 1000), {}),
    "10 x runs": (USUAL, {"n_runs": 800}),
    "19 permutations": (USUAL, {"n_permutations": 19, "n_runs": 10}),
    "190 permutations": (USUAL, {"n_permutations": 190, "n_runs": 10}),
    "100,000 x 200": ((100_000, 200), {}),
    "500 x 20,000": ((500, 20_000), {}),
}


def one_study(path: Path, settings: dict) -> tuple[float, float]:
    study, start = ep.Study(path, **ROLES), time.perf_counter()
    result = study.find_panel(**QUIET, **settings)
    seconds = time.perf_counter() - start
    result.save(path.with_name("out"))
    return seconds, int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6


def growth() -> None:
    for name, (shape, settings) in CASES.items():
        with tempfile.TemporaryDirectory() as folder, ProcessPoolExecutor(1, get_context("spawn")) as pool:
            cohorts.clinic(*shape).to_csv(path := Path(folder, "t.csv"), index=False)
            seconds, peak = pool.submit(one_study, path, settings).result()
        allowed = 4 * 8 * shape[0] * shape[1] / 1e6 + 400
        print(f"{name}: {seconds:.1f} s, {peak:.0f} MB (four tables and 400 MB: {allowed:.0f})", flush=True)


def others() -> None:
    """Ten times each dimension, in the other analyses."""

    def study(rows: int, columns: int, sites: int = 0, *, is_timed: bool = False) -> ep.Study:
        table, random = cohorts.clinic(rows, columns), np.random.default_rng(1)
        if is_timed:
            return ep.Study(table.assign(t=random.exponential(5, rows)), **ROLES, time="t")
        if sites:
            return ep.Study(table.assign(place=random.integers(sites, size=rows)), **ROLES, site="place")
        return ep.Study(table, **ROLES)

    folds = {"outer_repeats": 1, **QUIET}
    analyses = {
        "follow-up": lambda *shape: study(*shape, is_timed=True).find_panel(**folds),
        "replicate_search": lambda *shape: study(*shape).replicate_search(n_runs=2, n_splits=100, **folds),
        "compare_adjustments": lambda *shape: study(*shape).compare_adjustments(n_splits=10, **QUIET),
        "opls": lambda *shape: study(*shape).opls(n_permutations=0, **folds),
    }
    for name, analyse in analyses.items():
        shapes = [(200, 25), (2000, 25), (200, 250)]
        usual, long, wide = best_times({one: partial(analyse, *one) for one in shapes}, rounds=2).values()
        print(f"{name}: {usual:.2f} s; rows {long / usual:.1f}x; columns {wide / usual:.1f}x", flush=True)
    runs = {sites: partial(study(2000, 25, sites).find_panel, **folds) for sites in (4, 40)}
    few, many = best_times(runs, rounds=1).values()
    print(f"4 sites: {few:.2f} s; 40 sites {many / few:.1f}x")


def rust_share(run: partial) -> float:
    """On one thread, the time inside the extension's functions."""
    inside, originals = 0.0, {name: own for name, own in vars(_core).items() if callable(own)}

    def timed(function, *arguments):
        nonlocal inside
        start = time.perf_counter()
        result = function(*arguments)
        inside += time.perf_counter() - start
        return result

    vars(_core).update({name: partial(timed, own) for name, own in originals.items()})
    whole = best_times({"": partial(run, n_jobs=1)}, rounds=1)[""]
    vars(_core).update(originals)
    return inside / whole


def threads() -> None:
    studies = {"CSF": ep.Study(CSF, "Class", "Impaired", "Control", adjust=["age", "male"])}
    studies |= {
        str(shape): ep.Study(cohorts.clinic(*shape), **ROLES)
        for shape in [(100, 30), (3000, 400), (200, 5000)]
    }
    for name, study in studies.items():
        run = partial(study.find_panel, **QUIET)
        one, two = best_times({n: partial(run, n_jobs=n) for n in (1, 2)}, rounds=2).values()
        times = f"{one:.2f} s, and {two:.2f} s on two threads ({one / two:.2f}x)"
        print(f"{name}: {times}; {rust_share(run):.0%} in Rust")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["threads", "growth", "others"]:
        {"threads": threads, "growth": growth, "others": others}[part]()
