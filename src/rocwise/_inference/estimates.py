"""One metric's values for every segment and model, and the limits and differences that follow."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rocwise._arrays import Bools, Floats, Indices, Limits, Runs, quietly
from rocwise._inference import intervals
from rocwise._inference.distributions import percentile_limits, t_value
from rocwise._inference.intervals import NOISE
from rocwise._inference.metric import Metric
from rocwise._inference.moments import Covariances, Moments, covariances_of, small_sample_factor
from rocwise._inference.pivots import Pivot, denoised, pivot_from_limits
from rocwise._lazy import lazy
from rocwise._options import Interval
from rocwise._study.sizes import Sizes


class Pairs(NamedTuple):
    """Models by their numbers. A difference is a less b."""

    a: Indices
    b: Indices


def all_pairs(count: int) -> Pairs:
    return Pairs(*np.nonzero(np.arange(count)[:, None] < np.arange(count)))


@dataclass(frozen=True, eq=False)
class Estimates:
    """Arrays are (segments, models) unless they say otherwise, and NaN where there is no answer."""

    metric: Metric
    sizes: Sizes
    values: Floats
    #: For each segment, why it has no interval, if it has none.
    shortfalls: list[str | None]
    #: These two are called only if they are needed.
    find_moments: Callable[[], Moments]
    find_details: Callable[[], Floats]
    #: (segments, models, resamples). If given, the standard errors are theirs.
    replicates: Floats | None = None
    #: The folds that the values are means over, if any.
    n_folds: int = 0

    @lazy
    def moments(self) -> Moments:
        return self.find_moments()

    @lazy
    def details(self) -> Floats:
        return self.find_details()

    @lazy
    def usable(self) -> Bools:
        """Where there can be an interval."""
        return np.array([[reason is None] for reason in self.shortfalls]) & ~np.isnan(self.values)

    @property
    def method(self) -> str:
        return self.metric.influence_names[0] if self.replicates is None else "bootstrap"

    @property
    def baseline(self) -> Floats:
        return np.where(self.sizes.n_units, self.metric.baseline(self.sizes), np.nan)

    @lazy
    @quietly
    def replicate_means(self) -> Floats:
        assert self.replicates is not None
        kept = np.isfinite(self.replicates)
        means = np.where(kept, self.replicates, 0.0).sum(axis=-1) / kept.sum(axis=-1)
        return np.where(self.usable, means, np.nan)

    @lazy
    def _replicate_deviations(self) -> Floats:
        assert self.replicates is not None
        kept = np.isfinite(self.replicates)
        count = np.maximum(kept.sum(axis=-1, keepdims=True), 2)
        deviations = self.replicates - np.nan_to_num(self.replicate_means)[..., None]
        deviations = np.where(kept, deviations, 0.0) / np.sqrt(count - 1)
        if self.sizes.clustered:  # Resampling G clusters gives (G - 1) / G of the variance.
            deviations *= small_sample_factor(self.sizes.n_units)[..., None]
        return deviations

    @lazy
    def covariances(self) -> Covariances:
        if self.replicates is None:
            return self.moments.covariances
        n_segments, n_models, boot_n = self.replicates.shape
        deviations = self._replicate_deviations.swapaxes(0, 1).reshape(n_models, -1)
        return covariances_of(deviations, Runs(np.full(n_segments, boot_n)))

    @lazy
    def std_errors(self) -> Floats:
        if self.replicates is None:
            variances = self.covariances.matrix.diagonal(axis1=1, axis2=2)
        else:
            variances = np.square(self._replicate_deviations).sum(axis=-1)
        return np.where(self.usable, np.sqrt(variances) * (variances > NOISE**2), np.nan)

    @property
    def without_spread(self) -> Bools:
        """As when the classes are apart, or all scores are equal."""
        least, most = self.metric.bounds
        return (self.std_errors == 0) | (self.values <= least) | (self.values >= most)

    @lazy
    def class_df(self) -> Floats:
        """Welch and Satterthwaite's degrees of freedom, from each class's share of the variance."""
        shares = self.moments.by_class / self.moments.by_class.sum(axis=0)
        of_classes = np.maximum(self.sizes.classes.effective.T[..., None] - 1, 1)
        return np.fmin(1 / (shares * shares / of_classes).sum(axis=0), self.sizes.df)

    @quietly
    def limits(self, interval: Interval, conf_level: float) -> Limits:
        if interval == "score":
            return self.bounded(self.metric.limits(self, conf_level))
        if interval in ("wald", "logit"):
            half_widths = t_value(conf_level, self.sizes.df) * self.std_errors
            if interval == "wald":
                return self.bounded(intervals.wald(self.values, half_widths, self.metric.bounds))
            limits = intervals.transformed(self.values, half_widths, self.metric.bounds)
            if self.without_spread.any():
                limits = intervals.either(
                    self.without_spread, self.limits("score", conf_level), limits
                )
            return self.bounded(limits)
        assert self.replicates is not None
        if interval == "percentile":
            return self._masked(percentile_limits(self.replicates, conf_level))
        variances = self.moments.covariances.matrix.diagonal(axis1=1, axis2=2)
        skewness = np.nan_to_num(self.moments.third / variances**1.5)
        return self._masked(intervals.bca(self.values, self.replicates, skewness, conf_level))

    def bounded(self, limits: Limits) -> Limits:
        """Within the metric's range and around the estimate, whatever the rounding."""
        least, most = self.metric.bounds
        lower, upper = np.maximum(limits[0], least), np.minimum(limits[1], most)
        return self._masked((np.minimum(lower, self.values), np.maximum(upper, self.values)))

    def _masked(self, limits: Limits) -> Limits:
        return np.where(self.usable, limits[0], np.nan), np.where(self.usable, limits[1], np.nan)

    def pivot(self, conf_level: float) -> Pivot:
        """Each estimate's own statistic, as its default limits imply."""
        return pivot_from_limits(self.values, self.limits("score", conf_level), conf_level)

    @quietly
    def differences(self, pairs: Pairs, interval: Interval, conf_level: float) -> Pivot:
        if interval == "score":
            return self.metric.differences(self, pairs, conf_level)
        return self.wald_differences(pairs)

    def wald_differences(self, pairs: Pairs) -> Pivot:
        a, b = pairs
        variances = np.maximum(self.covariances.of_differences[:, a, b], 0.0)
        values, std_errors = denoised(self.values[:, a] - self.values[:, b], np.sqrt(variances))
        std_errors[~(self.usable[:, a] & self.usable[:, b])] = np.nan
        span = self.metric.bounds[1] - self.metric.bounds[0]
        return Pivot(values, std_errors, std_errors, self.sizes.df, (-span, span))
