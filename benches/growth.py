"""How a default study's time and memory grow, how it uses a second thread, and its share of time in Rust.

Usage: python benches/growth.py. Each study runs in a process of its own. Memory is read from Linux's /proc.
"""

import re
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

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
    for part in sys.argv[1:] or ["threads", "growth"]:
        {"threads": threads, "growth": growth}[part]()
