"""How time and memory grow, how a study uses a second thread, and its share of time in Rust.

Usage: python benches/growth.py [threads | tenfold | large].
For `tenfold` and `large`, each study runs in a process of its own, and memory is read from Linux's /proc.
"""

import re
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from interfaces import QUIET, ROLES
from speed import CSF, best_times

import evopanel as ep
from evopanel import _core
from support import cohorts

LARGE = [(100_000, 200), (500, 20_000)]
FOLDS = {"outer_repeats": 2}
# The method, its settings, and the one among them that counts its runs.
ANALYSES = {
    "panel": ("find_panel", FOLDS | {"n_runs": 80}, "n_runs"),
    "follow-up": ("find_panel", FOLDS | {"n_runs": 80}, "n_runs"),
    "permutations": ("find_panel", FOLDS | {"n_runs": 10, "n_permutations": 19}, "n_permutations"),
    "replication": ("replicate_search", {"outer_repeats": 1, "n_runs": 2, "n_splits": 100}, "n_runs"),
    "adjustment": ("compare_adjustments", {"n_splits": 10}, "n_splits"),
    "OPLS": ("opls", FOLDS | {"n_permutations": 100}, "n_permutations"),
}


def peak_megabytes() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) * 1024 / 1e6


def in_new_process(function: Callable, *arguments: object) -> tuple[float, float]:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def one_study(path: Path) -> tuple[float, float]:
    study, start = ep.Study(path, **ROLES), time.perf_counter()
    result = study.find_panel(**QUIET)
    seconds = time.perf_counter() - start
    result.save(path.with_name("out"))
    return seconds, peak_megabytes()


def large() -> None:
    for shape in LARGE:
        with tempfile.TemporaryDirectory() as folder:
            cohorts.clinic(*shape).to_csv(path := Path(folder, "t.csv"), index=False)
            seconds, peak = in_new_process(one_study, path)
        allowed = 4 * 8 * shape[0] * shape[1] / 1e6 + 400
        print(f"{shape}: {seconds:.1f} s, {peak:.0f} MB (four tables and 400 MB: {allowed:.0f})", flush=True)


def _study(rows: int, columns: int, sites: int, *, is_timed: bool) -> ep.Study:
    table, random, roles = cohorts.clinic(rows, columns), np.random.default_rng(1), dict(ROLES)
    if is_timed:
        table["years"], roles["time"] = random.exponential(5, rows), "years"
    if sites:
        table["place"], roles["site"] = random.integers(sites, size=rows), "place"
    return ep.Study(table, **roles)


def one_analysis(name: str, rows: int, columns: int, runs: int, sites: int) -> tuple[float, float]:
    method, settings, counted = ANALYSES[name]
    is_timed = name == "follow-up"
    # A small study first, so that imports are not timed.
    for shape, count in [((100, 10, 0), 1), ((rows, columns, sites), runs)]:
        analyse = getattr(_study(*shape, is_timed=is_timed), method)
        start = time.perf_counter()
        analyse(**QUIET, **settings | {counted: count * settings[counted]})
    return time.perf_counter() - start, peak_megabytes()


def tenfold() -> None:
    """Ten times each dimension in each analysis. Sites are multiplied among 2,000 people."""
    usual, at_sites = (500, 30, 1, 0), (2000, 30, 1, 4)
    pairs = {
        "rows": (usual, (5000, 30, 1, 0)),
        "columns": (usual, (500, 300, 1, 0)),
        "runs": (usual, (500, 30, 10, 0)),
        "sites": (at_sites, (2000, 30, 1, 40)),
    }
    for name in ANALYSES:
        measure = cache(partial(in_new_process, one_analysis, name))
        for dimension, (small, large) in pairs.items():
            (before, _), (after, peak) = measure(*small), measure(*large)
            print(
                f"{name}, {dimension}: {before:.1f} s, then {after / before:.1f}x, {peak:.0f} MB", flush=True
            )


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
    for part in sys.argv[1:] or ["threads", "tenfold", "large"]:
        {"threads": threads, "tenfold": tenfold, "large": large}[part]()
