"""What is known of one metric for several models, and the limits and differences that follow."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rocwise._arrays import Floats
from rocwise._metrics.areas import Metric, RocAuc
from rocwise._options import FROM_REPLICATES, Alternative, Interval
from rocwise._uncertainty import intervals
from rocwise._uncertainty.design import Size, small_sample_factor
from rocwise._uncertainty.distributions import (
    critical_value,
    p_value,
    percentile_limits,
    standardise,
)
from rocwise._uncertainty.intervals import Limits, Variance
from rocwise._uncertainty.moments import Moments, moments_of

#: Spreads and differences below this are rounding errors.
_NOISE = 1e-13

# Small-sample corrections, chosen by the coverage study. docs/methods.md gives the reasons.
#: The share of one extreme row in each class that a score interval allows for without seeing it.
_UNSEEN = 0.015
#: A class is rare if it has fewer rows than this, and is outnumbered this many times.
_RARE_ROWS, _RARE_RATIO = 50, 4


def denoised(difference: float, std_error: float) -> tuple[float, float]:
    """One rounding error over another would make a test statistic of any size."""
    return (
        (0.0, 0.0) if std_error < _NOISE and abs(difference) < _NOISE else (difference, std_error)
    )


class Difference(NamedTuple):
    """One statistic, from which the limits and every p-value come."""

    value: float
    std_error: float
    df: float

    @property
    def statistic(self) -> float:
        return standardise(self.value, self.std_error)

    def p_value(self, alternative: Alternative = "two-sided", null: float = 0.0) -> float:
        return p_value(standardise(self.value - null, self.std_error), alternative, self.df)

    def limits(self, conf_level: float, span: float = math.inf) -> Limits:
        half_width = critical_value(conf_level, self.df) * self.std_error
        return intervals.wald(self.value, half_width, -span, span)


@dataclass(frozen=True)
class Evidence:
    metric: Metric
    size: Size
    values: Floats
    #: Of the deviations. Percentile, Wald and logit limits from replicates can do without.
    moments: Moments | None
    #: (models, resamples). If given, the standard errors are theirs.
    replicates: Floats | None = None
    #: The values with a negative of `Size.unseen_weight` above all rows, if that is not zero.
    shadowed: Floats | None = None

    @property
    def method(self) -> str:
        if self.replicates is not None:
            return "bootstrap"
        return "delong" if isinstance(self.metric, RocAuc) else "influence"

    @property
    def baseline(self) -> float:
        return self.metric.baseline(self.size.positives, self.size.negatives)

    @property
    def _influence(self) -> Moments:
        assert self.moments is not None
        return self.moments

    @cached_property
    def _scaled_replicates(self) -> Floats:
        """Their sums of products are covariances, like those of deviations."""
        assert self.replicates is not None
        size = self.replicates.shape[1]
        # Resampling G clusters, like resampling G rows, gives (G - 1) / G of the variance.
        factor = small_sample_factor(self.size.n_clusters) if self.size.n_clusters else 1.0
        centred = self.replicates - self.replicates.sum(axis=1, keepdims=True) / size
        return centred * (factor / math.sqrt(size - 1))

    @cached_property
    def _spread(self) -> Moments:
        return self._influence if self.replicates is None else moments_of(self._scaled_replicates)

    def std_error(self, model: int) -> float:
        if self.replicates is None:
            std_error = math.sqrt(self._influence.cov[model, model])
        else:
            std_error = math.sqrt(np.square(self._scaled_replicates[model]).sum())
        return std_error if std_error > _NOISE else 0.0

    def unseen(self, model: int) -> float:
        """A standard error for what the sample is too small to show of the top-ranked negatives."""
        return (
            0.0 if self.shadowed is None else float(self.values[model] - self.shadowed[model]) / 2
        )

    def unit(self, value: float) -> float:
        """A value on the scale where the metric runs from 0 to 1."""
        return float(value - self.metric.bounds[0]) / self.metric.span

    def _is_degenerate(self, model: int) -> bool:
        """Whether the data show no spread: the classes are apart, or all scores are equal."""
        return not self.std_error(model) or not 0 < self.unit(self.values[model]) < 1

    def limits(self, model: int, interval: Interval, conf_level: float) -> Limits:
        value = float(self.values[model])
        if interval in FROM_REPLICATES:
            assert self.replicates is not None
            if interval == "percentile":
                lower, upper = percentile_limits(self.replicates[model], conf_level)
                return lower, upper
            cubed = self._influence.cov[model, model] ** 1.5
            skewness = self._influence.third[model] / cubed if cubed else 0.0
            return intervals.bca(value, self.replicates[model], skewness, conf_level)
        half_width = critical_value(conf_level, self.size.df) * self.std_error(model)
        if interval == "wald":
            return intervals.wald(value, half_width, *self.metric.bounds)
        if interval == "logit" and not self._is_degenerate(model):
            lower, upper = intervals.logit(self.unit(value), half_width / self.metric.span)
        else:
            centre, variance, df = self.pivot(model)
            lower, upper = intervals.score(centre, variance, critical_value(conf_level, df))
        least, most = self.metric.bounds
        return min(value, least + lower * self.metric.span), max(
            value, most - (1 - upper) * self.metric.span
        )

    def pivot(self, model: int) -> tuple[float, Variance, float]:
        """The score interval's centre, variance function and degrees of freedom, on `unit`."""
        centre = self.unit(self.values[model])
        sizes = self.size.effective_positives, self.size.effective_negatives
        if self._is_degenerate(model):
            if isinstance(self.metric, RocAuc):
                return centre, intervals.newcombe_variance(*sizes), math.inf
            variance = intervals.binomial_variance(min(sizes))
            return centre, intervals.wider_below(variance, centre, self.unseen(model)), math.inf
        unseen = 0.0
        if isinstance(self.metric, RocAuc):
            unseen = _UNSEEN * (sizes[0] ** -2 + sizes[1] ** -2)
        elif self.replicates is not None:
            # Take the bootstrap's bias off, on the logit scale so as to stay in range.
            bias = self.unit(self.replicates[model].mean()) - centre
            centre = intervals.logit(centre, abs(bias))[bias < 0]
            centre = min(max(centre, _NOISE), 1 - _NOISE)
        variance = intervals.observed_variance(
            centre, self.std_error(model) / self.metric.span, unseen
        )
        variance = intervals.wider_below(variance, centre, self.unseen(model))
        second, fourth = self._influence.cov[model, model], self._influence.fourth[model]
        return centre, variance, self._df(second, fourth)

    def _df(self, second: float, fourth: float) -> float:
        """Satterthwaite's degrees of freedom: few when a few units make up the variance."""
        return min(self.size.df, 2 * second**2 / fourth) if fourth > 0 else self.size.df

    def difference(self, a: int, b: int, *, corrected: bool = False) -> Difference:
        """Model a less model b. `corrected` is for small samples, and for those without spread."""
        variance = max(0.0, self._spread.pair_second[a, b])
        value, std_error = denoised(float(self.values[a] - self.values[b]), math.sqrt(variance))
        if not corrected:
            return Difference(value, std_error, self.size.df)
        if self._is_degenerate(a) and self._is_degenerate(b):
            reach = max(np.ptp(self.limits(model, "score", 0.95)) for model in (a, b))
            return Difference(value, float(reach) / critical_value(0.95), self.size.df)
        if isinstance(self.metric, RocAuc) and self.size.plain:
            fewer, more = sorted((self.size.n_positive, self.size.n_negative))
            rare = fewer < _RARE_ROWS and more >= _RARE_RATIO * fewer
            return Difference(value, std_error, fewer - 1 if rare else math.inf)
        std_error = math.hypot(std_error, self.unseen(a) - self.unseen(b)) if std_error else 0.0
        second, fourth = self._influence.pair_second[a, b], self._influence.pair_fourth[a, b]
        return Difference(value, std_error, self._df(second, fourth))
