"""Confidence bands for curves, from the bootstrap.

Resamples never leave the range of the data, so near a curve's ends they agree too well. There the
default bands are widened to what binomial counts allow.
"""

from typing import NamedTuple

import numpy as np

from rocwise._arrays import Bools, Floats
from rocwise._inference.distributions import percentile_limits, quantiles, z_value
from rocwise._inference.resamples import Resampling, bootstrap, count_lost
from rocwise._intervals.formulas import wilson
from rocwise._messages import InputError, arg
from rocwise._ranking.trace import precision
from rocwise._study.study import Study

#: Rates at which bands are found, closer together where curves are steep.
_LEVELS = (1 - np.cos(np.linspace(0, np.pi, 101))) / 2

#: Rows times models times resamples that a picture is worth: about a fifth of a second.
_BUDGET = 300_000_000
_FEWEST, _MOST = 128, 2000


class Band(NamedTuple):
    x: Floats
    lower: Floats
    upper: Floats


def affordable(study: Study, resampling: Resampling) -> Resampling:
    """Fewer resamples for large data, whose bands are hardly wider than their curves."""
    within_budget = _BUDGET // (len(study) * len(study.scores))
    return resampling._replace(boot_n=min(resampling.boot_n, _MOST, max(_FEWEST, within_budget)))


def curve_bands(
    kind: str,
    study: Study,
    resampling: Resampling,
    conf_level: float,
    prevalence: float | None,
    simultaneous: bool = False,
    published: bool = False,
) -> list[Band]:
    """For each model's "roc" or "pr" curve."""
    if published and simultaneous:
        raise InputError(f"The simultaneous band is rocwise's own. Leave out {arg.interval}.")
    if published:
        x = _LEVELS if kind == "roc" else _LEVELS[1:-1]
        points = _crossings(study, resampling, x, of_fp=kind == "roc")[1]
        each = (
            y if kind == "roc" else precision(fpr, y, prevalence or own) for y, fpr, own in points
        )
        return [Band(x, *percentile_limits(y, conf_level)) for y in each]
    if kind == "roc":
        return roc_bands(study, resampling, conf_level, simultaneous)
    return pr_bands(study, resampling, conf_level, prevalence)


def roc_bands(
    study: Study, resampling: Resampling, conf_level: float, simultaneous: bool
) -> list[Band]:
    """For each model, limits of the sensitivity over the false-positive rate."""
    negatives, positives = study.sizes.classes.effective[0]
    early, late = _unbounded(_LEVELS, negatives, conf_level)
    limits = _sup_t if simultaneous else _pointwise
    observed, replicates = _crossings(study, resampling, _LEVELS, of_fp=True)
    bands = []
    for (centre, _, _), (tpr, _, _) in zip(observed, replicates, strict=True):
        lower, upper = limits(centre[:, 0], tpr, positives, conf_level)
        lower[early], upper[late] = 0, 1
        bands.append(Band(_LEVELS, lower, upper))
    return bands


def _pointwise(
    centre: Floats, replicates: Floats, n: float, conf_level: float
) -> tuple[Floats, Floats]:
    lower, upper = percentile_limits(replicates, conf_level)
    least, most = _binomial_limits(centre, n, conf_level)
    return np.minimum(lower, least), np.maximum(upper, most)


def _sup_t(
    centre: Floats, replicates: Floats, n: float, conf_level: float
) -> tuple[Floats, Floats]:
    """A band on the arcsine scale, where the binomial spread is constant and serves as a floor."""
    middle, angles = np.arcsin(np.sqrt(centre[:, None])), np.arcsin(np.sqrt(replicates))
    spread = np.maximum(angles.std(axis=1, ddof=1, keepdims=True), 0.5 / np.sqrt(n))
    (reach,) = quantiles((np.abs(angles - middle) / spread).max(axis=0), conf_level)
    half = max(float(reach), z_value(conf_level)) * spread
    lower, upper = (np.sin((middle + h).clip(0, np.pi / 2))[:, 0] ** 2 for h in (-half, half))
    # A curve never falls, so neither need its band.
    lower, upper = np.maximum.accumulate(lower), np.minimum.accumulate(upper[::-1])[::-1]
    least, most = _pointwise(centre, replicates, n, conf_level)
    return np.minimum(lower, least), np.maximum(upper, most)


def pr_bands(
    study: Study, resampling: Resampling, conf_level: float, prevalence: float | None
) -> list[Band]:
    """For each model, pointwise limits of the precision over the recall.

    Without a fixed `prevalence`, each resample has its own.
    """
    levels, (negatives, positives) = _LEVELS[1:-1], study.sizes.classes.effective[0]
    early, late = _unbounded(levels, positives, conf_level)
    observed, replicates = _crossings(study, resampling, levels, of_fp=False)
    bands = []
    for (_, centre, share), (tpr, fpr, own) in zip(observed, replicates, strict=True):
        worst, best = np.where(late[:, None], 1.0, fpr), np.where(early[:, None], 0.0, fpr)
        lower, _ = percentile_limits(precision(worst, tpr, prevalence or own), conf_level)
        _, upper = percentile_limits(precision(best, tpr, prevalence or own), conf_level)
        of_fpr = _binomial_limits(centre[:, 0], negatives, conf_level)
        most, least = precision(of_fpr, levels, prevalence or share[0, 0])
        bands.append(Band(levels, np.minimum(lower, least), np.maximum(upper, most)))
    return bands


def _unbounded(levels: Floats, n: float, conf_level: float) -> tuple[Bools, Bools]:
    """The rates of a class whose true threshold may well lie above, or below, all its n rows."""
    tail = (1 - conf_level) / 2
    return (1 - levels) ** n > tail, levels**n > tail


def _binomial_limits(rates: Floats, n: float, conf_level: float) -> Floats:
    """(lower and upper, rates)."""
    return np.array(wilson(rates, np.array(z_value(conf_level) ** 2 / n)))


def _crossings(study: Study, resampling: Resampling, levels: Floats, of_fp: bool) -> list[Floats]:
    """Observed, then resampled: (models, [tpr, fpr, prevalence], levels, resamples)."""
    from rocwise._resampling.statistics import Crossings, corners, unresampled

    resamples = bootstrap(study, resampling)
    walks = resamples.walks(study, [ranking.seamless for ranking in study.rankings])
    crossings = Crossings(walks, levels, (of_fp, not of_fp))
    found = unresampled(crossings, resamples.draws.n_units), resamples.run(crossings)
    observed, replicates = (np.stack(corners(points[0])[:3], axis=1) for points in found)
    count_lost(np.isnan(replicates[0, 0, :1]))
    return [observed, replicates[..., ~np.isnan(replicates[0, 0, 0])]]
