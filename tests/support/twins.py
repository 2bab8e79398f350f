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


def harrell(scores, times, events):
    """An event is compared with later rows, and with censored rows of the same time."""
    is_later = (times > times[events][:, None]) | ((times == times[events][:, None]) & ~events)
    return (np.sign(scores[events][:, None] - scores)[is_later].mean() + 1) / 2


def efron(x, times, events, beta):
    """The log partial likelihood, its gradient and its information."""
    linear = x @ beta
    value, gradient, information = linear[events].sum(), x[events].sum(axis=0), 0
    for time in np.unique(times[events]):
        tied, top = events & (times == time), linear[times >= time].max()
        for share in np.arange(tied.sum()) / tied.sum():
            weights = np.exp(np.minimum(linear - top, 0)) * ((times >= time) - share * tied)
            mean = weights @ x / weights.sum()
            value -= top + np.log(weights.sum())
            gradient = gradient - mean
            information = information + (x - mean).T * weights @ (x - mean) / weights.sum()
    return value, gradient, information


def cox_slopes(x, times, events, ridge=RIDGE):
    def objective(beta):
        return efron(x, times, events, beta)[0] - ridge * beta @ beta / 2

    beta = np.zeros(x.shape[1])
    for _ in range(500):
        _, gradient, information = efron(x, times, events, beta)
        gradient = gradient - ridge * beta
        step = np.linalg.solve(information + ridge * np.eye(len(beta)), gradient)
        while objective(beta + step) < objective(beta) - 1e-9:
            step /= 2
        beta += step
        if gradient @ step < 1e-14:
            return beta
    raise AssertionError("the twin did not converge")


def cv_c_index(x, times, events, splits):
    x = (x - x.mean(axis=0)) / np.where(x.std(axis=0) > 0, x.std(axis=0), np.inf)
    found = []
    for train, test in splits:
        slopes = cox_slopes(x[train], times[train], events[train])
        found.append(harrell((x[test] * slopes).sum(axis=1), times[test], events[test]))
    return np.mean(found)
