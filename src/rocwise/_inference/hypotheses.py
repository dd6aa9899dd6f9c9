"""Tests beyond a single pair of models."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from rocwise._arrays import Bools, Floats
from rocwise._inference.intervals import NOISE
from rocwise._inference.pivots import Pivot
from rocwise._study.study import Study

if TYPE_CHECKING:
    from rocwise._inference.estimates import Estimates, Pairs

#: Tests that rest on the default limits take them at this level.
_LEVEL = 0.95


class Verdict(NamedTuple):
    statistic: float | None
    df: float | None
    p_value: float | None
    method: str


def no_verdict(reason: str) -> Verdict:
    return Verdict(None, None, None, f"none: {reason}")


def holm(p_values: Floats) -> Floats:
    """Along the last axis. A NaN is no test."""
    order = p_values.argsort(axis=-1)
    ordered = np.take_along_axis(p_values, order, -1)
    remaining = (~np.isnan(ordered)).sum(axis=-1, keepdims=True) - np.arange(order.shape[-1])
    adjusted = np.empty_like(p_values)
    np.put_along_axis(adjusted, order, np.maximum.accumulate(ordered * remaining, -1), -1)
    return np.minimum(adjusted, 1.0)


def against_baseline(estimates: "Estimates") -> list[Verdict]:
    """The test that the default limits imply."""
    pivot, baseline = estimates.pivot(_LEVEL), estimates.baseline
    if np.isnan(baseline).all():
        return [no_verdict("chance has no value of its own")] * estimates.values.shape[1]
    found = zip(pivot.statistic(baseline)[0], pivot.p_values(null=baseline)[0], strict=True)
    return [Verdict(float(z), None, float(p), "score") for z, p in found]


def models_equal(estimates: "Estimates", pairs: "Pairs", differences: Pivot) -> Verdict:
    """DeLong's chi-square, for any metric, from the differences of all pairs."""
    count = estimates.values.shape[1]
    variances = np.zeros((count, count))
    towards_zero = np.where(differences.values > 0, differences.below, differences.above)
    variances[pairs] = variances[pairs[::-1]] = towards_zero[0] ** 2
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
    return _chi_square(statistic, int(real.sum()), n_clusters, float(np.median(differences.df)))


def groups_equal(
    estimates: "Estimates", correlations: Iterator[Floats] | None, n_clusters: int | None
) -> Iterator[Verdict]:
    """For each model, how far the groups lie from the value that suits them best.

    Distances are in terms of each group's default limits. `correlations` are those of the groups'
    estimates for each model, where `n_clusters` clusters span groups.
    """
    pivot = estimates.pivot(_LEVEL)
    for model in range(estimates.values.shape[1]):
        columns = np.array([pivot.values, pivot.below, pivot.above])[:, :, model]
        used: Bools = np.isfinite(columns).all(axis=0) & (columns[1:].max(axis=0) > NOISE)
        correlation = next(correlations)[np.ix_(used, used)] if correlations else None
        if used.sum() < 2:
            yield no_verdict("needs two subgroups with both classes")
        else:
            misfit = _least_misfit(columns[:, used], correlation)
            yield _chi_square(misfit, int(used.sum()) - 1, n_clusters, math.inf)


def _least_misfit(columns: Floats, correlation: Floats | None) -> float:
    """By least squares, weighted anew until the common value stays on the same side of each."""
    values, below, above = columns
    if np.ptp(values) <= 2 * NOISE:
        return 0.0
    if correlation is not None:
        precision = np.linalg.inv(correlation + 1e-9 * np.eye(values.size))
    common, misfit = float(values.mean()), math.inf
    for _ in range(30):
        scales = 1 / np.maximum(np.where(values > common, below, above), NOISE)
        gaps = (values - common) * scales
        weighted = np.array([gaps, scales]) if correlation is None else [gaps, scales] @ precision
        misfit = min(misfit, float(gaps @ weighted[0]))
        shift = float(gaps @ weighted[1] / (scales @ weighted[1]))
        if abs(shift) <= NOISE:
            break
        common = float(np.clip(common + shift, values.min() + NOISE, values.max() - NOISE))
    return misfit


def linking_clusters(grouped: Study) -> int | None:
    """The number of clusters in the whole study, if any of them spans segments."""
    assert grouped.origin is not None
    if (clusters := grouped.origin.study.clusters) is None:
        return None
    n_used = np.count_nonzero(np.bincount(clusters.take(grouped.origin.rows)))
    return int(clusters.max()) + 1 if n_used < grouped.units.ends[-1] else None


def group_correlations(grouped: Study, influence: Floats) -> Iterator[Floats]:
    """For each model, the correlation of the segments' estimates through shared clusters."""
    from scipy.sparse import csr_array

    assert grouped.origin is not None
    assert grouped.origin.study.clusters is not None
    clusters = grouped.origin.study.clusters.take(grouped.origin.rows)
    groups = np.arange(len(grouped.counts)).repeat(grouped.segments.lengths)
    for of_model in influence:
        deviations = csr_array((of_model, (groups, clusters)))
        cov = (deviations @ deviations.T).toarray()
        spreads = np.sqrt(cov.diagonal())
        spreads[spreads < NOISE] = np.inf  # A group without spread correlates with none.
        correlation = cov / np.outer(spreads, spreads)
        np.fill_diagonal(correlation, 1.0)
        yield correlation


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
