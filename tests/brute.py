"""Slow and obvious versions of what rocwise computes. They share no code with it."""

import itertools

import numpy as np
from scipy import optimize, stats

_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(40)


def make_data(seed, n=60, *, models=2, ties=True, prevalence=0.4):
    rng = np.random.default_rng(seed)
    y = rng.random(n) < prevalence
    y[:6] = [True, False] * 3
    scores = {f"m{k + 1}": rng.normal(size=n) + y * 1.5 / (k + 1) for k in range(models)}
    return y, {name: s.round(1) if ties else s for name, s in scores.items()}


def vertices(y, s, w):
    """(false, true) positives at each threshold, from the highest down."""
    levels = np.unique(s[w > 0])[::-1]
    return np.array([(0, 0)] + [(w[~y & (s >= t)].sum(), w[y & (s >= t)].sum()) for t in levels])


def wins(y, s):
    return (s[y, None] > s[~y]) + 0.5 * (s[y, None] == s[~y])


def area(metric, y, s, w=None, *, prevalence=None, partial_auc=None, focus="specificity"):
    w = np.ones(y.size) if w is None else np.asarray(w, float)
    m, n = w[y].sum(), w[~y].sum()
    if metric == "roc_auc":
        return w[y] @ wins(y, s) @ w[~y] / (m * n)
    fp, tp = vertices(y, s, w).T
    if metric == "partial_auc":
        x, height = (1 - fp / n, tp / m) if focus == "specificity" else (tp / m, 1 - fp / n)
        total = 0.0
        for ends in itertools.pairwise(zip(x, height, strict=True)):
            (x0, h0), (x1, h1) = sorted(ends)
            a, b = max(x0, partial_auc[0]), min(x1, partial_auc[1])
            if a < b:
                total += (b - a) * (h0 + (h1 - h0) * ((a + b) / 2 - x0) / (x1 - x0))
        return total
    if prevalence:
        fp = fp / n * m * (1 - prevalence) / prevalence
    if metric == "average_precision":
        return np.sum(np.diff(tp) * tp[1:] / (tp[1:] + fp[1:])) / m
    # Precision along each straight step, integrated numerically in pieces.
    cuts = np.array([0, 1e-3, 1e-2, 1e-1, 1])
    u = (cuts[:-1, None] + np.diff(cuts)[:, None] * (_NODES + 1) / 2).ravel()
    du = (np.diff(cuts)[:, None] * _NODE_WEIGHTS / 2).ravel()
    true, false = (v[:-1, None] + np.diff(v)[:, None] * u for v in (tp, fp))
    return np.diff(tp) @ (true / (true + false)) @ du / m


def influence(metric, y, s, w, **options):
    """Each row's weight times the central finite difference by that weight."""
    values = []
    for row in range(y.size):
        nudge = 1e-6 * (np.arange(y.size) == row)
        up, down = (area(metric, y, s, w * (1 + sign * nudge), **options) for sign in (1, -1))
        values.append((up - down) / 2e-6)
    return np.array(values)


def delong_cov(y, scores):
    tables = [wins(y, s) for s in scores]
    of_positives, of_negatives = ([table.mean(axis) for table in tables] for axis in (1, 0))
    return np.cov(of_positives) / y.sum() + np.cov(of_negatives) / (~y).sum()


def drawn_counts(y, seed, *, stratified, cluster=None):
    """The counts that the first block of resamples gives each row: (rows, resamples)."""
    from rocwise._resampling.draws import Bootstrap
    from rocwise._resampling.engine import new_counts

    order = np.argsort(y, kind="stable")
    units = np.argsort(order)
    if cluster is not None:
        numbers = {name: number for number, name in enumerate(dict.fromkeys(cluster[order]))}
        units = np.array([numbers[name] for name in cluster])
    sizes = (int((~y).sum()), int(y.sum())) if stratified else (int(units.max()) + 1,)
    counts = new_counts(sum(sizes))
    Bootstrap(sizes, seed).fill(counts, 0)
    return counts[units].astype(float)


def koopman(x, m, y, n, conf_level=0.95):
    """Where Pearson's chi-square, at the likeliest shares of a given ratio, reaches its limit."""

    def excess(log_ratio):
        ratio = np.exp(log_ratio)
        linear = ratio * (m + y) + x + n
        root = np.sqrt(max(linear**2 - 4 * ratio * (m + n) * (x + y), 0))
        second = 2 * (x + y) / (linear + root)
        cells = (x, m, ratio * second), (y, n, second)
        terms = ((k - t * p) ** 2 / max(t * p * (1 - p), 1e-14) for k, t, p in cells)
        return sum(terms) - stats.chi2.ppf(conf_level, 1)

    centre = np.log(max(x, 1e-3) / m) - np.log(max(y, 1e-3) / n)
    lower = np.exp(optimize.brentq(excess, -20, centre, xtol=1e-13)) if x else 0.0
    return lower, np.exp(optimize.brentq(excess, centre, 20, xtol=1e-13)) if y else np.inf
