"""OPLS: the speed of permutations, growth with the columns, the paper's finding, and Q2 on noise.

Usage: python benches/opls.py. It needs the cohorts in ../shared/data.
"""

import time
import tracemalloc

import numpy as np
import pandas as pd
from simulations import repeat
from sklearn.cross_decomposition import PLSRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from threadpoolctl import threadpool_limits

import evopanel as ep
from support import cohorts
from support.opls_trials import age_gaps, noise_q2


def permutations() -> None:
    x, y = cohorts.real("sacurine")
    model, rng, start = ep.OPLSDA(2).fit(x, y), np.random.default_rng(0), time.perf_counter()
    model.permutation_test(x, y, 1000)
    ours, splits = time.perf_counter() - start, list(StratifiedKFold(7).split(x, y))
    start = time.perf_counter()
    for _ in range(1000):
        cross_val_predict(PLSRegression(3), x, rng.permutation(y), cv=splits)
    theirs = time.perf_counter() - start
    print(f"1,000 permutations: {ours:.2f} s, and {theirs:.1f} s with PLSRegression ({theirs / ours:.0f}x)")


def growth() -> None:
    for columns in (2_000, 20_000):
        x, y = np.random.default_rng(0).normal(size=(62, columns)), np.arange(62) % 2
        x[:, ::20] += 0.5 * y[:, None]
        start = time.perf_counter()
        ep.OPLSDA().fit(x, y)
        seconds = time.perf_counter() - start
        tracemalloc.start()
        ep.OPLSDA().fit(x, y)
        print(f"62 x {columns}: {seconds:.2f} s, peak {tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB")
        tracemalloc.stop()


if __name__ == "__main__":
    with threadpool_limits(1):
        permutations()
        growth()
    print(
        "Years by which the misclassified are older:",
        pd.DataFrame(repeat(age_gaps, 200, 20)).mean().unstack().round(1),
        sep="\n",
    )
    print(f"Mean Q2 on 40 x 30 noise: {np.mean(repeat(noise_q2, 30, 100)):.3f}")
