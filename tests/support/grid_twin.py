"""The adjustment grid in plain NumPy, one model at a time."""

import numpy as np
from scipy import stats

from support.twins import corrected


def stepwise(x, y):
    x, y, chosen = x - x.mean(axis=0), y - y.mean(), []
    while True:
        basis = np.linalg.qr(x[:, chosen])[0]
        left, residuals = x - basis @ (basis.T @ x), y - basis @ (basis.T @ y)
        rss, squares, degrees = residuals @ residuals, (left**2).sum(axis=0), len(y) - len(chosen) - 1
        if rss < 1e-9:
            return chosen
        gains = np.where(squares > 1e-9, (residuals @ left) ** 2 / np.maximum(squares, 1e-9), 0)
        best = gains.max(initial=0)
        if degrees > 1 and stats.f.sf(best * (degrees - 1) / max(rss - best, 1e-300), 1, degrees - 1) < 0.05:
            chosen.append(gains.argmax())
            continue
        inverse = np.linalg.inv(x[:, chosen].T @ x[:, chosen])
        losses = (inverse @ x[:, chosen].T @ y) ** 2 / np.diag(inverse)
        if not chosen or stats.f.sf(losses.min() * degrees / rss, 1, degrees) <= 0.10:
            return chosen
        del chosen[losses.argmin()]


def calls(x, y, test, smote):
    chosen = stepwise(x, y)
    x, test = x[:, chosen], test[:, chosen]
    if smote and chosen:
        means, spreads = x.mean(axis=0), x.std(axis=0)
        (x, y), test = smote((x - means) / spreads, y), (test - means) / spreads
    line = np.linalg.lstsq(np.c_[np.ones(len(x)), x], y)[0]
    return np.c_[np.ones(len(test)), test] @ line > 0.5 + 1e-9


def one_split(x, y, nuisances, train, test, reference, sets, smote=None):
    """Each cell's calls. `nuisances` lists blocks of columns: one for a number, or indicators."""
    p = stats.ttest_ind(x[train][y[train] == 1], x[train][y[train] == 0], nan_policy="omit").pvalue
    x = x[:, (p <= 0.01) & (np.isnan(x[train]).mean(axis=0) <= 0.1)]
    x = np.where(np.isnan(x), np.nanmedian(x[np.union1d(train, reference)], axis=0), x)
    plain = calls(x[train], y[train], x[test], smote)
    cells = [plain]
    for own in sets:
        z = np.hstack([nuisances[at] for at in own])
        widths = [column.std(ddof=1) if len(np.unique(column)) > 2 else 0 for column in z[train].T]
        adjusted = corrected(x, z, reference)
        correction = calls(adjusted[train], y[train], adjusted[test], smote)
        stratified, both = plain.copy(), correction.copy()
        for at, row in enumerate(test):
            near = train[(np.abs(z[train] - z[row]) <= widths).all(axis=1)]
            if min(y[near].sum(), (1 - y[near]).sum()) >= 10:
                [stratified[at]] = calls(x[near], y[near], x[[row]], smote)
                [both[at]] = calls(adjusted[near], y[near], adjusted[[row]], smote)
        cells += [correction, stratified, both]
    return np.transpose(cells)
