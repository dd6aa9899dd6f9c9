"""One metric's values for every segment and model, and the limits and differences that follow."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Protocol

import numpy as np

from rocwise._arrays import Array, Bools, Floats, Indices, Limits, Runs, quietly
from rocwise._inference import intervals
from rocwise._inference.distributions import percentile_limits, t_value, z_value
from rocwise._inference.hypotheses import Verdict
from rocwise._inference.intervals import NOISE
from rocwise._inference.metric import Metric
from rocwise._inference.moments import (
    Covariances,
    Moments,
    Support,
    covariances_of,
    small_sample_factor,
)
from rocwise._inference.pivots import Pivot, denoised, join, mover, pivot_from_limits
from rocwise._inference.resamples import Resampling, count_lost
from rocwise._lazy import lazy
from rocwise._options import Interval
from rocwise._study.sizes import Sizes
from rocwise._study.study import Study


class Pairs(NamedTuple):
    """Models by their numbers. A difference is a less b."""

    a: Indices
    b: Indices


def all_pairs(count: int) -> Pairs:
    return Pairs(*np.nonzero(np.arange(count)[:, None] < np.arange(count)))


class Summed(NamedTuple):
    """A `Source` whose rows are elsewhere."""

    moments: Moments
    details: Floats
    support: Any = None
    skewness: Any = None
    study: Any = None
    influence: Any = None


class Source(Protocol):
    """What limits may need of the rows. In memory, each is computed only if it is asked for."""

    @property
    def study(self) -> Study: ...

    @property
    def influence(self) -> Floats:
        """Adjusted for the design: (models, the study's rows). It is not kept."""

    @property
    def moments(self) -> Moments: ...

    @property
    def skewness(self) -> Floats: ...

    @property
    def details(self) -> Floats:
        """The metric's own."""

    @property
    def support(self) -> Support:
        """Of a proportion."""


@dataclass(frozen=True, eq=False)
class Estimates:
    """Arrays are (segments, models) unless they say otherwise, and NaN where there is no answer."""

    metric: Metric
    sizes: Sizes
    values: Floats
    #: For each segment, why it has no interval, if it has none.
    shortfalls: list[str | None]
    source: Source
    #: (segments, models, resamples). If given, the standard errors are theirs.
    replicates: Floats | None = None
    #: The folds that the values are means over, if any.
    n_folds: int = 0
    #: If scores are missing, gives two models' estimates on the rows that both have.
    of_pair: Callable[[int, int], "Estimates"] | None = None

    @property
    def details(self) -> Floats:
        return self.source.details

    @lazy
    def usable(self) -> Bools:
        """Where there can be an interval."""
        enough = np.array([[reason is None] for reason in self.shortfalls])
        return enough & ~(np.isnan(self.values) | self.unbounded)

    @property
    def averaged_over(self) -> str:
        """What the values are means over, if anything."""
        return "folds" if self.n_folds else ""

    @lazy
    def unbounded(self) -> Bools:
        """The means that have an infinite term. Its own limits say nothing of the mean's."""
        return np.isinf(self.values) & bool(self.averaged_over)

    @property
    def make_up(self) -> Indices:
        """A number for each segment. It differs where means are over different outcomes."""
        return np.zeros(len(self.values), np.intp)

    def masked(self, values: Any, blank: Any = np.nan) -> Any:
        """Blank where there can be no interval."""
        return values if self._all_usable else np.where(self.usable, values, blank)

    @lazy
    def _all_usable(self) -> bool:
        return bool(self.usable.all())

    @property
    def method(self) -> Any:
        return self.metric.influence_names[0] if self.replicates is None else "bootstrap"

    @property
    def of_each_run(self) -> "Estimates":
        return self

    @property
    def counts(self) -> Floats:
        """The negative and the positive rows: (2, segments, models or 1)."""
        return self.sizes.classes.rows.T[..., None]

    @property
    def fraction(self) -> tuple[Floats, Floats] | None:
        return None if self.sizes.weighted or self.averaged_over else self.metric.counted(self)

    @property
    def notes(self) -> Array:
        notes = np.array(self.shortfalls, object)[:, None]
        if not self.unbounded.any():
            return notes
        infinite = f"infinite in one of the {self.averaged_over}"
        return np.where(self.unbounded & np.equal(notes, np.array(None)), infinite, notes)

    @property
    def df(self) -> Floats:
        """Of the textbook intervals."""
        return self.sizes.df

    @property
    def baseline(self) -> Floats:
        return np.where(self.sizes.n_units, self.metric.baseline(self.sizes), np.nan)

    @lazy
    def _kept(self) -> tuple[Floats, Bools | None, Any]:
        """The replicates with zeros for those not finite, where those are, and how many others."""
        assert self.replicates is not None
        if (kept := np.isfinite(self.replicates)).all():
            return self.replicates, None, self.replicates.shape[-1]
        count = np.maximum(kept.sum(axis=-1, keepdims=True), 2)
        return np.where(kept, self.replicates, 0.0), ~kept, count

    @property
    def n_lost(self) -> int:
        """The resamples of each segment in which some model has no value, though it has one."""
        assert self.replicates is not None
        if self._kept[1] is None:
            return 0
        lost = np.isnan(self.replicates) & (self.usable & np.isfinite(self.values))[..., None]
        return count_lost(np.logical_or.reduce(lost, axis=1))

    @lazy
    def replicate_means(self) -> Floats:
        replicates, _, count = self._kept
        return replicates.sum(axis=-1, keepdims=True) / count

    @lazy
    def _replicate_deviations(self) -> Floats:
        replicates, lost, count = self._kept
        # Resampling G clusters, like resampling G rows, gives (G - 1) / G of the variance.
        factor = small_sample_factor(self.sizes.n_units)[..., None] if self.sizes.clustered else 1
        deviations = replicates - self.replicate_means
        deviations *= factor / np.sqrt(count - 1)
        if lost is not None:
            deviations[lost] = 0.0
        return deviations

    @lazy
    def covariances(self) -> Covariances:
        if self.replicates is None:
            return self.source.moments.covariances
        n_segments, n_models, boot_n = self.replicates.shape
        deviations = self._replicate_deviations.swapaxes(0, 1).reshape(n_models, -1)
        return covariances_of(deviations, Runs(np.full(n_segments, boot_n)))

    @lazy
    def std_errors(self) -> Floats:
        if self.replicates is None:
            variances = self.covariances.matrix.diagonal(axis1=1, axis2=2)
        else:
            variances = np.einsum(
                "...i,...i", self._replicate_deviations, self._replicate_deviations
            )
        variances = np.where(np.isinf(self.values), np.nan, variances)
        return self.masked(np.sqrt(variances) * (variances > NOISE**2))

    @lazy
    def without_spread(self) -> Bools:
        """As when the classes are apart, or all scores are equal."""
        return (
            (self.std_errors == 0)
            | (self.values <= self.metric.bounds[0] + self._slack)
            | self._at_top
        )

    @property
    def _slack(self) -> float:
        """Sums of weights can round to this far from a bound."""
        return NOISE * min(self.metric.span, 1)

    @lazy
    def _at_top(self) -> Bools:
        return self.values >= self.metric.bounds[1] - self._slack

    @lazy
    def class_df(self) -> Floats:
        """Welch and Satterthwaite's degrees of freedom, from each class's share of the variance."""
        of_classes = np.maximum(self.sizes.classes.effective.T[..., None] - 1, 1)
        if not self.metric.has_influence:
            return np.broadcast_to(of_classes.min(axis=0), self.values.shape)
        by_class = self.source.moments.by_class * (self.source.moments.by_class > NOISE**2)
        shares = by_class / by_class.sum(axis=0)
        return np.fmin(1 / (shares * shares / of_classes).sum(axis=0), self.sizes.df)

    @quietly
    def limits(self, interval: Interval, conf_level: float) -> Limits:
        if interval == "score":
            return self.bounded(self._default_limits(conf_level))
        if interval in ("wald", "logit"):
            half_widths = t_value(conf_level, self.df) * self.std_errors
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
        skewness = self.source.skewness
        return self._masked(intervals.bca(self.values, self.replicates, skewness, conf_level))

    def _default_limits(self, conf_level: float) -> Limits:
        return self.metric.limits(self, conf_level)

    @property
    def interval(self) -> str | Array:
        """The name of the default limits."""
        return self.metric.interval(self)

    @property
    def interval_sentence(self) -> str:
        return self.metric.interval_sentence(self.sizes)

    @property
    def differences_sentence(self) -> str:
        return self.metric.differences_sentence()

    def cautions(self, names: Sequence[str], interval: Interval) -> list[str]:
        """`names` are those of the scores, each run's by itself."""
        return self.metric.cautions(self, names, interval)

    def against_chance(self, resampling: Resampling) -> list[Verdict]:
        return self.metric.against_chance(self, self.source.study, resampling)

    def across_segments(self, model: int, of_cases: Floats | None) -> Floats | None:
        """The correlation of a model's estimates, given what shared clusters make of it."""
        return of_cases

    def bounded(self, limits: Limits) -> Limits:
        """Within the metric's range and around the estimate, whatever the rounding."""
        least, most = self.metric.bounds
        lower, upper = np.maximum(limits[0], least), np.minimum(limits[1], most)
        upper = np.where(self._at_top, most, upper)
        return self._masked((np.minimum(lower, self.values), np.maximum(upper, self.values)))

    def _masked(self, limits: Limits) -> Limits:
        return self.masked(limits[0]), self.masked(limits[1])

    def withheld(self, segments: Bools, reason: str, *, values: bool) -> "Estimates":
        """Without intervals in some segments and, if `values`, without estimates too."""
        reasons = [
            reason if out else own for out, own in zip(segments, self.shortfalls, strict=True)
        ]
        kept = np.where(segments[:, None] & values, np.nan, self.values)
        return replace(self, values=kept, shortfalls=reasons)

    def pivot(self, conf_level: float, interval: Interval = "score") -> Pivot:
        """Each estimate's own statistic, as its limits imply."""
        return pivot_from_limits(self.values, self.limits(interval, conf_level), conf_level)

    @quietly
    def differences(self, pairs: Pairs, interval: Interval, conf_level: float) -> Pivot:
        if self.of_pair and pairs.a.size:
            each = (self.of_pair(a, b) for a, b in zip(*pairs, strict=True))
            found, counts = zip(
                *(
                    (own.differences(all_pairs(2), interval, conf_level), own.counts)
                    for own in each
                ),
                strict=True,
            )
            return self._masked_pairs(pairs, join(found, counts=np.concatenate(counts, axis=-1)))
        if interval == "score" and pairs.a.size:
            return self._default_differences(pairs, conf_level)
        return self.wald_differences(pairs)

    @property
    @quietly
    def unit_costs(self) -> Floats:
        """The most that failing outright on one unit could cost each model."""
        return np.broadcast_to(self.metric.unit_costs(self), self.values.shape)

    def costs_at_stake(self, pairs: Pairs) -> Floats:
        """The `unit_costs` of each pair's second model, on the rows that they are compared on."""
        if self.of_pair and pairs.a.size:
            each = (self.of_pair(a, b) for a, b in zip(*pairs, strict=True))
            return np.hstack([own.unit_costs[:, 1:] for own in each])
        return self.unit_costs[:, pairs.b]

    def _masked_pairs(self, pairs: Pairs, found: Pivot) -> Pivot:
        values, usable = (
            part[:, pairs.a] * part[:, pairs.b] for part in (~np.isnan(self.values), self.usable)
        )
        return replace(
            found,
            values=np.where(values, found.values, np.nan),
            std_errors=np.where(usable, found.std_errors, np.nan),
        )

    def _default_differences(self, pairs: Pairs, conf_level: float) -> Pivot:
        return self.metric.differences(self, pairs, conf_level)

    def reaches(self, pairs: Pairs, conf_level: float) -> Floats:
        """How far each difference could fall and rise, given its two models' default limits.

        They combine as if independent, and then shrink as pairing shrinks the standard error.
        """
        (a, b), own = pairs, self.pivot(conf_level)
        unpaired = np.hypot(self.std_errors[:, a], self.std_errors[:, b])
        shrink = self.wald_differences(pairs).std_errors / unpaired
        return shrink * z_value(conf_level) * np.array(mover(own.take(a, 1), own.take(b, 1), 0.0))

    @quietly
    def wald_differences(self, pairs: Pairs) -> Pivot:
        a, b = pairs
        variances = (
            np.maximum(self.covariances.of_differences[:, a, b], 0.0)
            if a.size
            else self.values[:, a]
        )
        values, std_errors = denoised(self.values[:, a] - self.values[:, b], np.sqrt(variances))
        std_errors[np.isnan(self.std_errors[:, a] + self.std_errors[:, b])] = np.nan
        span = self.metric.span
        return Pivot(values, std_errors, self.sizes.df, (-span, span))
