"""The normal and Student's t, which is the normal at infinite degrees of freedom.

SciPy takes a quarter of a second to import, so it is imported only where it is needed.
"""

import math
from functools import lru_cache
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike

from rocwise._arrays import Floats, Limits
from rocwise._options import Alternative

_erfc = np.frompyfunc(math.erfc, 1, 1)


@lru_cache(16)
def z_value(conf_level: float) -> float:
    """The multiple of a standard error that gives two-sided normal limits."""
    tail = (1 - conf_level) / 2
    return -NormalDist().inv_cdf(tail) if tail else math.inf


def t_value(conf_level: float, df: Floats) -> Floats:
    values, finite = np.full(df.shape, z_value(conf_level)), df < np.inf
    if np.count_nonzero(finite):
        from scipy.special import stdtrit

        values[finite] = -stdtrit(df[finite], (1 - conf_level) / 2)
    return values


def t_over_z(conf_level: float, df: Floats) -> Floats:
    """With a standard error so many times as large, normal limits reach as far as Student's."""
    return t_value(conf_level, df) / z_value(conf_level)


def below(statistic: ArrayLike, df: ArrayLike = math.inf) -> Floats:
    """The distribution function."""
    chances = np.array(_erfc(np.multiply(statistic, -math.sqrt(0.5))), np.float64) / 2
    if not (finite := np.less(df, math.inf)).any():
        return chances
    from scipy.special import stdtr

    return np.where(finite, stdtr(df, statistic), chances)


def p_values(statistic: ArrayLike, alternative: Alternative, df: ArrayLike = math.inf) -> Floats:
    if alternative == "two-sided":
        return 2 * below(-np.abs(statistic), df)
    return below(np.negative(statistic) if alternative == "greater" else statistic, df)


def quantiles(replicates: Floats, *levels: ArrayLike) -> list[Floats]:
    """R's type-7 quantiles along the last axis, of the values that are not NaN."""
    ordered = np.sort(replicates).reshape(-1, replicates.shape[-1])
    lines, last = np.arange(len(ordered)), np.full(len(ordered), ordered.shape[1] - 1)
    if np.isnan(ordered[:, -1]).any():
        last = np.maximum(last - np.isnan(ordered).sum(axis=1), 0)
    places = np.fmax(np.array(levels).reshape(len(levels), -1), 0) * last
    low, high = (ordered[lines, ends.astype(np.intp)] for ends in (places, np.ceil(places)))
    share = places % 1
    with np.errstate(invalid="ignore"):
        between = (1 - share) * low + share * high
    found = np.where((low == high) | np.isnan(between), low, between)
    return list(found.reshape(len(levels), *replicates.shape[:-1]))


def percentile_limits(replicates: Floats, conf_level: float) -> Limits:
    tail = (1 - conf_level) / 2
    lower, upper = quantiles(replicates, tail, 1 - tail)
    return lower, upper


def resampled_p_values(gaps: Floats, alternative: Alternative) -> Floats:
    """From the share of values on the far side of zero, counting the observed data as one more."""
    count = 1 + (~np.isnan(gaps)).sum(axis=-1)
    greater, less = ((1 + far.sum(axis=-1)) / count for far in (gaps <= 0, gaps >= 0))
    if alternative == "two-sided":
        return np.minimum(1.0, 2 * np.minimum(greater, less))
    return greater if alternative == "greater" else less
