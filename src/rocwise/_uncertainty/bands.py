"""Confidence bands for curves, from the bootstrap."""

from typing import NamedTuple

import numpy as np

from rocwise._arrays import Floats
from rocwise._metrics.trace import precision
from rocwise._uncertainty.design import size_of
from rocwise._uncertainty.distributions import critical_value, percentile_limits, quantiles
from rocwise._uncertainty.ranked import Ranked, Resampling, complete

#: Rates at which bands are found, closer together where curves are steep.
_LEVELS = (1 - np.cos(np.linspace(0, np.pi, 101))) / 2


class Band(NamedTuple):
    x: Floats
    lower: Floats
    upper: Floats


def roc_bands(ranked: Ranked, how: Resampling, conf_level: float, simultaneous: bool) -> list[Band]:
    """For each model, limits of the sensitivity over the false-positive rate."""
    observed, replicates = _crossings(ranked, how, _LEVELS, of_fp=True)
    if not simultaneous:
        return [Band(_LEVELS, *percentile_limits(tpr, conf_level)) for tpr, _, _ in replicates]
    # A sup-t band on the arcsine scale. Where the resamples hardly differ, as at the ends of the
    # curve, the spread is taken to be the binomial one, which is constant on that scale.
    least = 0.5 / np.sqrt(size_of(ranked.sample).effective_positives)
    bands = []
    for (centre, _, _), (tpr, _, _) in zip(observed, replicates, strict=True):
        middle, angles = (np.arcsin(np.sqrt(rates.clip(0, 1))) for rates in (centre, tpr))
        spread = np.maximum(angles.std(axis=1, ddof=1, keepdims=True), least)
        (reach,) = quantiles((np.abs(angles - middle) / spread).max(axis=0), conf_level)
        half = max(reach, critical_value(conf_level)) * spread
        lower, upper = (np.sin((middle + h).clip(0, np.pi / 2))[:, 0] ** 2 for h in (-half, half))
        # A curve never falls, so neither need its band.
        rising = np.maximum.accumulate(lower), np.minimum.accumulate(upper[::-1])[::-1]
        bands.append(Band(_LEVELS, *rising))
    return bands


def pr_bands(
    ranked: Ranked, how: Resampling, conf_level: float, prevalence: float | None
) -> list[Band]:
    """For each model, pointwise limits of the precision over the recall."""
    levels = _LEVELS[1:]
    return [
        Band(levels, *percentile_limits(precision(fpr, tpr, prevalence or own), conf_level))
        for tpr, fpr, own in _crossings(ranked, how, levels, of_fp=False)[1]
    ]


def _crossings(ranked: Ranked, how: Resampling, levels: Floats, of_fp: bool) -> list[Floats]:
    """Observed, then resampled: (models, [tpr, fpr, prevalence], levels, resamples)."""
    from rocwise._resampling.statistics import Crossings, rates, unresampled

    crossings = Crossings(ranked.walks(every_step=False), levels, of_fp)
    n_units = ranked.sample.n_clusters or len(ranked.sample)
    found = unresampled(crossings, n_units), ranked.resample(crossings, how)
    observed, replicates = (np.stack(rates(points)[:3], axis=1) for points in found)
    return [observed, complete(replicates)]
