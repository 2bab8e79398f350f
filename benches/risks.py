"""Are the saved model's risks right? By age, at another hospital, with gaps, and on noise.

Usage: python benches/risks.py [SEEDS]. It needs the cohorts in ../shared/data.
"""

import sys

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from support.risk_trials import blanked, by_age, coin_flips, near_the_share_on_noise, other_hospital


def main(seeds: int = 10) -> None:
    rows = [by_age(seed) | coin_flips(seed) | other_hospital(seed) | blanked(seed) for seed in range(seeds)]
    print(pd.DataFrame(rows).agg(["mean", "min", "max"]).T.round(3).to_string())
    shares = Parallel(-1)(delayed(near_the_share_on_noise)(seed) for seed in range(200))
    print(f"Noise: {np.mean(shares):.1%} of new people's risks are within 0.15 of the share of cases")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
