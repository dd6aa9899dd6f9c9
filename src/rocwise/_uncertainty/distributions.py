"""The normal and Student's t, which is the normal at infinite degrees of freedom.

SciPy takes a quarter of a second to import, so it is imported only where it is needed.
"""

import math
from statistics import NormalDist
from typing import Any

import numpy as np

from rocwise._arrays import Floats
from rocwise._options import Alternative


def critical_value(conf_level: float, df: float = math.inf) -> float:
    """The multiple of a standard error that gives two-sided limits."""
    tail = (1 - conf_level) / 2
    if df == math.inf:
        return -NormalDist().inv_cdf(tail) if tail else math.inf
    from scipy.special import stdtrit

    return -float(stdtrit(df, tail))


def below(statistic: float, df: float = math.inf) -> float:
    """The distribution function."""
    if df == math.inf:
        return math.erfc(-statistic * math.sqrt(0.5)) / 2
    from scipy.special import stdtr

    return float(stdtr(df, statistic))


def p_value(statistic: float, alternative: Alternative, df: float = math.inf) -> float:
    if alternative == "two-sided":
        return 2 * below(-abs(statistic), df)
    return below(-statistic if alternative == "greater" else statistic, df)


def standardise(difference: float, std_error: float) -> float:
    """The test statistic. No difference gives 0, also when there is no spread."""
    if std_error or math.isnan(difference):
        return difference / (std_error or 1.0)
    return math.copysign(math.inf, difference) if difference else 0.0


def quantiles(values: Floats, *levels: float) -> list[Any]:
    """R's type-7 quantiles of a vector, or of each row."""
    ordered = np.sort(values)
    places = np.multiply(levels, ordered.shape[-1] - 1)
    low, high = (ordered[..., ends.astype(np.intp)] for ends in (places, np.ceil(places)))
    share = places % 1
    with np.errstate(invalid="ignore"):
        between = (1 - share) * low + share * high
    return list(np.where((low == high) | np.isnan(between), low, between).T)


def percentile_limits(values: Floats, conf_level: float) -> list[Any]:
    tail = (1 - conf_level) / 2
    return quantiles(values, tail, 1 - tail)
