"""Ways to make limits for one area, on a scale where it runs from 0 to 1."""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import Any

import numpy as np

from rocwise._arrays import Floats
from rocwise._uncertainty.distributions import below, critical_value, quantiles

Limits = tuple[float, float]
#: The variance that an estimate would have, as a function of the true area.
Variance = Callable[[Any], Any]

#: Towards 0 and 1, an area's variance falls about as this power of t (1 - t).
_SHAPE = 1.6


def wald(estimate: float, half_width: float, least: float = 0.0, most: float = 1.0) -> Limits:
    if math.isnan(half_width):  # No spread, times the infinite critical value of a level of 1.
        return least, most
    return max(least, estimate - half_width), min(most, estimate + half_width)


def logit(estimate: float, half_width: float) -> Limits:
    shrink = math.exp(-min(700.0, half_width / (estimate * (1 - estimate))))
    return (
        estimate * shrink / (estimate * shrink + 1 - estimate),
        estimate / (estimate + (1 - estimate) * shrink),
    )


def score(estimate: float, variance: Variance, critical: float) -> Limits:
    """The true areas from which the estimate lies within `critical` standard errors."""
    limits = []
    for outside in 0.0, 1.0:
        inside = estimate
        for _ in range(48):
            middle = (inside + outside) / 2
            if (middle - estimate) ** 2 <= critical * critical * variance(middle):
                inside = middle
            else:
                outside = middle
        limits.append(inside)
    return limits[0], limits[1]


def observed_variance(estimate: float, std_error: float, unseen: float) -> Variance:
    """The variance at the estimate, carried to other areas, and `unseen` more."""
    level = std_error**2 / (estimate * (1 - estimate)) ** _SHAPE
    return lambda area: level * (area * (1 - area)) ** _SHAPE + unseen


def wider_below(variance: Variance, estimate: float, std_error: float) -> Variance:
    """Add a source of error that can only have raised the estimate."""
    if not std_error:
        return variance
    return lambda area: variance(area) + std_error**2 * (area < estimate)


def newcombe_variance(positives: float, negatives: float) -> Variance:
    """Hanley and McNeil's model of the ROC AUC's variance, made symmetric by Newcombe (2006)."""
    others = (positives + negatives) / 2 - 1

    def variance(area: Any) -> Any:
        shared = others * ((1 - area) / (2 - area) + area / (1 + area))
        return area * (1 - area) * (1 + shared) / (positives * negatives)

    return variance


def binomial_variance(count: float) -> Variance:
    return lambda area: area * (1 - area) / count


def bca(estimate: float, replicates: Floats, skewness: float, conf_level: float) -> Limits:
    """Efron's bias-corrected and accelerated limits. A replicate at the estimate counts half."""
    gaps, size = replicates - estimate, replicates.size
    under = (np.count_nonzero(gaps < -1e-13) + np.count_nonzero(gaps <= 1e-13)) / 2
    bias = NormalDist().inv_cdf(min(max(under, 0.5), size - 0.5) / size)
    z = critical_value(conf_level)
    levels = [
        below(bias + shifted / max(1e-9, 1 - skewness / 6 * shifted))
        for shifted in (bias - z, bias + z)
    ]
    lower, upper = quantiles(replicates, *levels)
    return lower, upper
