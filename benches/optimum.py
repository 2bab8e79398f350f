"""How often single runs reach the exact optimum, and at what cost beside restarts of the published search.

Usage: python benches/optimum.py [SEED]. It needs the cohorts in ../shared/data. The cost is the processor
time of whole runs on one thread, over the number that reach the optimum on the same folds.
"""

import sys
import time
import warnings
from unittest.mock import patch

import evopanel as ep
from support import cohorts

CASES = [
    ("CSF", 3),
    ("CSF", 4),
    ("sacurine", 4),
    ("Z-Alizadeh", 4),
    ("ABIDE", 3),
    ("DARWIN", 3),
    ("Alon", 2),
    ("ADRC", 4),
    ("heart", 4),
]
RUNS, SEEDS = 100, 2


# Otherwise "best" would score every panel of the smaller tables, and no run would be tried.
@patch("evopanel._search.methods.best._PANELS_OF_A_RUN", 0)
def main(first_seed: int) -> None:
    warnings.simplefilter("ignore")
    for name, size in CASES:
        (x, y), exact_seconds = cohorts.real(name), 0.0
        hits, seconds = dict.fromkeys(["best", "published"], 0), dict.fromkeys(["best", "published"], 0.0)
        for seed in range(first_seed, first_seed + SEEDS):
            options, start = (
                {"max_features": size, "random_state": seed, "progress": False},
                time.perf_counter(),
            )
            exact = ep.GeneticSelector("exact", **options).fit(x, y)
            exact_seconds += (time.perf_counter() - start) / SEEDS
            for method in hits:
                search = ep.GeneticSelector(method, n_runs=RUNS, cv=exact.get_splits(), n_jobs=1, **options)
                start = time.process_time()
                hits[method] += (search.fit(x, y).runs_["fitness"] >= exact.runs_["fitness"][0] - 1e-12).sum()
                seconds[method] += time.process_time() - start
        best, published = (1000 * seconds[method] / max(1, hits[method]) for method in hits)
        print(
            f"{name}, {size}: best {hits['best'] / (RUNS * SEEDS):.0%} at {best:.2f} ms, published "
            f"{hits['published'] / (RUNS * SEEDS):.0%} at {published:.1f} ms ({published / best:.1f}x); "
            f"exact {exact_seconds:.1f} s on all threads",
            flush=True,
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10)
