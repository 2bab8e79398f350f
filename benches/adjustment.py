"""The adjustment grid: its speed, and what it finds in planted data and in noise.

Usage: python benches/adjustment.py speed | types | winners | noise [TRIALS]. speed needs imbalanced-learn.
"""

import resource
import sys
import time
from itertools import combinations

import numpy as np
import pandas as pd
from simulations import repeat
from threadpoolctl import threadpool_limits

import evopanel as ep
from support import grid_twin
from support.adjustment_trials import PLANTED, noise_trial, types_trial, winner_trial


def speed() -> None:
    from imblearn.over_sampling import SMOTE

    rng, y = np.random.default_rng(0), (np.arange(400) < 185).astype(int)
    z = np.c_[rng.normal(size=(400, 5)), rng.random((400, 3)) < [0.5, 0.1, 0.35]]
    x = rng.normal(size=(400, 100)) + 0.5 * rng.normal(size=(400, 1)) + z @ rng.normal(size=(8, 100)) / 5
    x += np.outer(y, np.linspace(0, 0.9, 100))
    frame = pd.DataFrame(x).add_prefix("x").join(pd.DataFrame(z).add_prefix("z")).assign(y=y)
    study, ours = ep.Study(frame, "y", 1, 0, adjust="z*"), {}
    for threads in (1, 2):
        start = time.perf_counter()
        study.compare_adjustments(random_state=0, n_jobs=threads, progress=False)
        ours[threads] = time.perf_counter() - start
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

    sets, start = [own for size in range(1, 9) for own in combinations(range(8), size)], time.perf_counter()
    with threadpool_limits(1):
        for first in range(5):
            test, train = np.split(rng.permutation(400), [40])
            smote = SMOTE(random_state=0).fit_resample
            grid_twin.one_split(
                x, y, np.hsplit(z, 8), train, test, train[y[train] == 0], sets[first::5], smote
            )
    theirs = (time.perf_counter() - start) * 100
    print(
        f"NumPy and imbalanced-learn, from a hundredth of the grid: {theirs:.0f} s, without the nested "
        "estimate"
    )
    for threads, seconds in ours.items():
        print(f"evopanel on {threads}, with it: {seconds:.1f} s ({theirs / seconds:.0f}x)")
    print(f"Peak memory: {memory:.0f} MB")


if __name__ == "__main__":
    if sys.argv[1] == "speed":
        speed()
    else:
        trial, settings, trials = {
            "types": (types_trial, PLANTED, 1000),
            "winners": (winner_trial, [0, 2, 3], 50),
            "noise": (noise_trial, [100, 60], 50),
        }[sys.argv[1]]
        trials = int(sys.argv[2]) if sys.argv[2:] else trials
        print(
            pd.DataFrame({one: pd.DataFrame(repeat(trial, one, trials)).mean() for one in settings}).T.round(
                3
            )
        )
