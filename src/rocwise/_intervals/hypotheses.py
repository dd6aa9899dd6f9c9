"""Tests beyond a single pair of models."""

import math
from typing import NamedTuple

import numpy as np

from rocwise._arrays import NOISE, Floats
from rocwise._inference.estimates import Estimates, Pairs
from rocwise._intervals.pivots import Pivot
from rocwise._options import Adjust


class Verdict(NamedTuple):
    statistic: float | None
    df: float | None
    p_value: float | None
    method: str


def no_verdict(reason: str) -> Verdict:
    return Verdict(None, None, None, f"none: {reason}")


def adjusted(p_values: Floats, adjust: Adjust = "holm") -> Floats:
    """All as one family, by Holm's method or by Benjamini and Hochberg's. A NaN is no test."""
    order = p_values.argsort(axis=None)[: np.count_nonzero(~np.isnan(p_values))]
    ordered, ranks = p_values.take(order), np.arange(1, order.size + 1)
    found = np.full(p_values.shape, np.nan)
    if adjust == "holm":
        found.put(order, np.maximum.accumulate(ordered * ranks[::-1]))
    else:
        found.put(order, np.minimum.accumulate((ordered * order.size / ranks)[::-1])[::-1])
    return np.minimum(found, 1.0)


def models_equal(estimates: Estimates, pairs: Pairs, differences: Pivot) -> Verdict:
    """DeLong's chi-square, for any metric, from the differences of all pairs."""
    count = estimates.values.shape[1]
    variances = np.zeros((count, count))
    variances[pairs] = variances[pairs[::-1]] = differences.towards_zero[0] ** 2
    if not np.isfinite(variances).all():
        return no_verdict("a difference is undefined")
    # The covariance of the differences from the first model, without the directions in which
    # models that rank alike leave it no spread.
    cov = (variances[0, 1:] + variances[1:, :1] - variances[1:, 1:]) / 2
    spreads, axes = np.linalg.eigh(cov)
    real = spreads > max(spreads[-1] * 1e-10, NOISE**2)
    along = differences.values[0, : count - 1] @ axes
    if np.abs(along[~real]).max(initial=0) > 1e-4 * (1e-6 + np.abs(along).max()):
        return no_verdict("a difference has no spread")
    statistic = float(np.sum(along[real] ** 2 / spreads[real]))
    n_clusters = int(estimates.sizes.n_units.item()) if estimates.sizes.clustered else None
    return chi_square(statistic, int(real.sum()), n_clusters, float(np.median(differences.df)))


def chi_square(statistic: float, rank: int, n_clusters: int | None, df: float) -> Verdict:
    """With clusters, Hotelling's F. With a variance on `df` degrees of freedom, an F too."""
    from scipy.special import chdtrc, fdtrc

    if not rank:
        return Verdict(0.0, 0, 1.0, "chi-square")
    if n_clusters is None and df == math.inf:
        return Verdict(statistic, rank, float(chdtrc(rank, statistic)), "chi-square")
    ratio = statistic / rank
    if n_clusters is not None:
        if n_clusters <= rank + 1:
            return no_verdict("too few clusters")
        ratio, df = ratio * (n_clusters - rank) / (n_clusters - 1), min(df, n_clusters - rank)
    return Verdict(ratio, rank, float(fdtrc(rank, df, ratio)), f"F, on {df:.0f} denominator df")
