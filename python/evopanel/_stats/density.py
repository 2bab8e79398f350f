"""A smooth estimate of a distribution."""

import numpy as np

from evopanel._utils.arguments import Floats
from evopanel._utils.arrays import spans


def density(sample: Floats, points: Floats) -> Floats:
    """Gaussian kernels with Scott's width, as in `scipy.stats.gaussian_kde`, which is slow to import."""
    width = sample.std(ddof=1) * len(sample) ** -0.2
    sums = [
        np.exp(-0.5 * ((points[span, None] - sample) / width) ** 2).sum(axis=1)
        for span in spans(len(points), len(sample))
    ]
    return np.asarray(np.concatenate(sums) / (len(sample) * width * np.sqrt(2 * np.pi)))
