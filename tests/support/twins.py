"""Slow and obvious 64-bit versions of what the Rust core computes."""

import numpy as np
from scipy.special import expit, log_expit

RIDGE = 0.01


def auc(scores, y):
    gaps = scores[y == 1][:, None] - scores[y == 0]
    return (np.sign(gaps).mean() + 1) / 2


def ridge_slopes(x, y, ridge=RIDGE):
    design = np.column_stack([np.ones(len(x)), x])
    penalty = np.r_[0, np.full(x.shape[1], ridge)]

    def objective(beta):
        return log_expit((2 * y - 1) * (design @ beta)).sum() - penalty @ beta**2 / 2

    beta = np.zeros(design.shape[1])
    for _ in range(500):
        p = expit(design @ beta)
        gradient = design.T @ (y - p) - penalty * beta
        step = np.linalg.solve(design.T * (p * (1 - p)) @ design + np.diag(penalty), gradient)
        while objective(beta + step) < objective(beta) - 1e-9:
            step /= 2
        beta += step
        if gradient @ step < 1e-16:
            return beta[1:]
    raise AssertionError("the twin did not converge")


def corrected(x, nuisances, reference_rows):
    if nuisances is None:
        return x
    terms = np.column_stack([np.ones(len(x)), nuisances - nuisances.mean(axis=0)])
    return x - terms @ np.linalg.lstsq(terms[reference_rows], x[reference_rows], rcond=None)[0]


def fold_scores(x, y, splits, nuisances=None, reference_of=None):
    """Each split's held-out scores and labels. `reference_of` gives a split's reference rows."""
    reference_of = reference_of or (lambda train, test: train[y[train] == 0])
    rows = np.unique(np.concatenate([np.r_[train, test] for train, test in splits]))
    everyone = np.unique(np.concatenate([reference_of(*split) for split in splits]))
    spread = corrected(x, nuisances, everyone)[rows].std(axis=0)
    for train, test in splits:
        columns = corrected(x, nuisances, reference_of(train, test))
        columns = (columns - columns[train].mean(axis=0)) / np.where(spread > 1e-12, spread, np.inf)
        slopes = ridge_slopes(columns[train], y[train])
        yield (columns[test] * np.where(np.abs(slopes) > 1e-9, slopes, 0)).sum(axis=1), y[test]


def cv_auc(x, y, splits, nuisances=None, reference_of=None):
    return np.mean([auc(*fold) for fold in fold_scores(x, y, splits, nuisances, reference_of)])
