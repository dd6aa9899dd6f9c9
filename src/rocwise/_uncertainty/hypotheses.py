"""Tests beyond a single pair of models."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rocwise._arrays import Floats
from rocwise._metrics.areas import Metric, RocAuc
from rocwise._options import Alternative
from rocwise._ranking.points import Points
from rocwise._ranking.ranking import Ranking, Staircase
from rocwise._uncertainty.distributions import critical_value, p_value, standardise
from rocwise._uncertainty.evidence import Evidence
from rocwise._uncertainty.ranked import Resampling


class Verdict(NamedTuple):
    statistic: float | None
    df: float | None
    p_value: float | None
    method: str


def no_verdict(reason: str) -> Verdict:
    return Verdict(None, None, None, f"none: {reason}")


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted, highest = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[index]))
        adjusted[index] = highest
    return adjusted


def resampled_p_value(gaps: Floats, alternative: Alternative) -> float:
    """From the share of values on the far side of zero, counting the observed data as one more."""
    tails = {
        "greater": (1 + np.count_nonzero(gaps <= 0)) / (gaps.size + 1),
        "less": (1 + np.count_nonzero(gaps >= 0)) / (gaps.size + 1),
    }
    return float(tails.get(alternative, min(1.0, 2 * min(tails.values()))))


def models_equal(evidence: Evidence, corrected: bool) -> Verdict:
    """DeLong's chi-square, for any metric."""
    models = range(len(evidence.values))
    pairs = [[evidence.difference(a, b, corrected=corrected) for b in models] for a in models]
    variances = np.array([[pair.std_error**2 for pair in row] for row in pairs])
    np.fill_diagonal(variances, 0.0)
    # The covariance of the differences from the first model, without the directions in which
    # models that rank alike leave it no spread.
    cov = (variances[0, 1:] + variances[1:, :1] - variances[1:, 1:]) / 2
    spreads, axes = np.linalg.eigh(cov)
    real = spreads > spreads[-1] * 1e-10
    along = np.array([pair.value for pair in pairs[0][1:]]) @ axes
    if np.abs(along[~real]).max(initial=0) > 1e-4 * (1e-6 + np.abs(along).max()):
        return no_verdict("a difference has no spread")
    df = float(np.median([pairs[a][b].df for a in models for b in range(a)]))
    statistic = float(np.sum(along[real] ** 2 / spreads[real]))
    return _chi_square(statistic, int(real.sum()), evidence.size.n_clusters, df)


def groups_equal(
    groups: Sequence[Evidence], model: int, correlation: Floats | None, n_clusters: int | None
) -> Verdict:
    """How far the groups lie from the area that suits them best, in their intervals' own terms.

    `correlation` is that of the groups' estimates, where clusters span groups.
    """
    pivots = [group.pivot(model) for group in groups]
    scales = np.ones((len(groups), 1))
    # Few degrees of freedom shrink a group's gap. The ROC AUC's variance allows for enough already.
    if not isinstance(groups[0].metric, RocAuc):
        scales[:, 0] = [critical_value(0.95) / critical_value(0.95, df) for _, _, df in pivots]
    if correlation is not None:
        precision = np.linalg.inv(correlation + 1e-9 * np.eye(len(groups)))
    low, high = 1e-9, 1 - 1e-9
    for _ in range(4):
        areas = np.linspace(low, high, 65)
        gaps = scales * [(centre - areas) / np.sqrt(var(areas)) for centre, var, _ in pivots]
        misfit = (gaps * (gaps if correlation is None else precision @ gaps)).sum(axis=0)
        best = int(misfit.argmin())
        low, high = areas[max(best - 1, 0)], areas[min(best + 1, 64)]
    shared = None if correlation is None else n_clusters
    return _chi_square(float(misfit[best]), len(groups) - 1, shared, math.inf)


def _chi_square(statistic: float, rank: int, n_clusters: int | None, df: float) -> Verdict:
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


def mann_whitney(auc: float, points: Points) -> Verdict:
    """The normal approximation, corrected for ties and continuity."""
    pairs, size = float(points.tp[-1] * points.fp[-1]), float(points.tp[-1] + points.fp[-1])
    ties = np.diff(points.tp + points.fp).astype(np.float64)
    variance = pairs / 12 * (size + 1 - np.sum(ties**3 - ties) / (size * (size - 1)))
    excess = (auc - 0.5) * pairs
    shrunk = math.copysign(max(0.0, abs(excess) - 0.5), excess)
    z = standardise(shrunk, math.sqrt(max(0.0, variance)))
    return Verdict(z, None, p_value(z, "two-sided"), "Mann-Whitney")


def score_test_of_chance(evidence: Evidence, model: int) -> Verdict:
    centre, variance, df = evidence.pivot(model)
    chance = evidence.unit(evidence.baseline)
    z = (centre - chance) / math.sqrt(variance(chance))
    return Verdict(z, df if df < math.inf else None, p_value(z, "two-sided", df), "score")


def permutation_test(metric: Metric, observed: float, points: Points, how: Resampling) -> Verdict:
    """Deal the labels out anew over the ranked rows, so that any row may be in either class."""
    from rocwise._resampling.draws import Shuffle
    from rocwise._resampling.engine import resample
    from rocwise._resampling.statistics import Areas, plan_walk

    called = points.tp + points.fp
    rows = np.arange(called[-1])
    either = Ranking(rows + rows.size, rows, Staircase(called[1:], called[:-1], called[1:]))
    areas = Areas([plan_walk(either, None, None, every_step=True)], [metric])
    draws = Shuffle(rows.size, int(points.tp[-1]), how.seed)
    permuted = areas.read(resample(draws, areas, how.boot_n, how.threads))[0, 0]
    gaps = (observed - permuted).round(12)
    return Verdict(observed, None, resampled_p_value(gaps, "two-sided"), "permutation")
