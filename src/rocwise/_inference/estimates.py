"""One metric's values and standard errors, for every segment and model."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, final

import numpy as np

from rocwise._arrays import NOISE, Array, Bools, Floats, Indices, Outcome, Runs, quietly
from rocwise._inference.metric import Metric, has_influence
from rocwise._inference.moments import Covariances, covariances_of, small_sample_factor
from rocwise._inference.resamples import count_lost
from rocwise._lazy import lazy
from rocwise._study.sizes import Sizes


class Pairs(NamedTuple):
    """Models by their numbers. A difference is a less b."""

    a: Indices
    b: Indices


def all_pairs(count: int) -> Pairs:
    return Pairs(*np.nonzero(np.arange(count)[:, None] < np.arange(count)))


class Combined(NamedTuple):
    """All that combined estimates take from their parts, and others find from their rows."""

    std_errors: Floats
    df: Floats
    class_df: Floats
    counts: Floats
    baseline: Floats
    #: Notes on estimates that have an interval.
    remarks: Array


@final
@dataclass(frozen=True, eq=False)
class Estimates:
    """Arrays are (segments, models), or broadcast to that, and NaN where there is no answer."""

    metric: Metric
    sizes: Sizes
    values: Floats
    #: Why each has no interval, if it has none.
    obstacles: Array
    #: What limits may need of the rows: a `FromRows`, or what a Dask data frame gave for it.
    source: Any
    #: (segments, models, resamples). If given, the standard errors are theirs.
    replicates: Floats | None = None
    #: The folds that the values are means over, if any.
    n_folds: int = 0
    #: With either of the next two.
    combined: Combined | None = None
    #: If each score has rows of its own, its estimates on them.
    apart: Sequence["Estimates"] = ()
    #: If the values are means over outcomes or runs, their `terms` and how to `average` them.
    mean: Any = None
    #: If scores are missing, gives two models' estimates on the rows that both have.
    of_pair: Callable[[int, int], "Estimates"] | None = None
    _known: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def remember(self, key: Hashable, compute: Callable[[], Outcome]) -> Outcome:
        if key not in self._known:
            self._known[key] = quietly(compute)()
        return self._known[key]

    @lazy
    def usable(self) -> Bools:
        """Where there can be an interval."""
        return ~(self.obstacles.astype(bool) | np.isnan(self.values))

    def masked(self, values: Any, blank: Any = np.nan) -> Any:
        return values if self._all_usable else np.where(self.usable, values, blank)

    @lazy
    def _all_usable(self) -> bool:
        return bool(self.usable.all())

    @property
    def notes(self) -> Array:
        remarks = self.combined.remarks if self.combined else np.array(None)
        return np.where(self.obstacles, self.obstacles, remarks)

    @property
    def span(self) -> float:
        return self.metric.bounds[1] - self.metric.bounds[0]

    @property
    def counts(self) -> Floats:
        """The negative and the positive rows, along a first axis."""
        return self.combined.counts if self.combined else self.sizes.classes.rows.T[..., None]

    @property
    def baseline(self) -> Floats:
        if self.combined:
            return self.combined.baseline
        return np.where(self.sizes.n_units, self.metric.baseline(self.sizes), np.nan)

    @property
    def df(self) -> Floats:
        """Those of the design: its clusters or runs."""
        return self.combined.df if self.combined else self.sizes.df

    @lazy
    @quietly
    def class_df(self) -> Floats:
        """Welch and Satterthwaite's degrees of freedom, from each class's share of the variance."""
        if self.combined:
            return self.combined.class_df
        of_classes = np.maximum(self.sizes.classes.effective.T[..., None] - 1, 1)
        if not has_influence(self.metric):
            return np.broadcast_to(of_classes.min(axis=0), self.values.shape)
        by_class = self.source.moments.by_class * (self.source.moments.by_class > NOISE**2)
        shares = by_class / by_class.sum(axis=0)
        return np.fmin(1 / (shares * shares / of_classes).sum(axis=0), self.sizes.df)

    @lazy
    def _kept(self) -> tuple[Floats, Bools, Indices]:
        """The replicates, which of them are finite, and how many."""
        assert self.replicates is not None
        kept = np.isfinite(self.replicates)
        count = np.maximum(kept.sum(axis=-1, keepdims=True), 2)
        return self.replicates, kept, count

    @lazy
    def replicate_means(self) -> Floats:
        replicates, kept, count = self._kept
        return np.where(kept, replicates, 0.0).sum(axis=-1) / count[..., 0]

    @lazy
    def replicate_deviations(self) -> Floats:
        """Their sums of products are covariances."""
        replicates, kept, count = self._kept
        # Resampling G clusters, like resampling G rows, gives (G - 1) / G of the variance.
        factor = small_sample_factor(self.sizes.n_units)[..., None] if self.sizes.clustered else 1
        deviations = np.where(kept, replicates - self.replicate_means[..., None], 0.0)
        return deviations * (factor / np.sqrt(count - 1))

    @property
    def n_lost(self) -> int:
        """The resamples of each segment in which some model has no value, though it has one."""
        if self.replicates is None:
            return self.mean.terms.n_lost if self.mean else 0
        lost = np.isnan(self.replicates) & (self.usable & np.isfinite(self.values))[..., None]
        return count_lost(np.logical_or.reduce(lost, axis=1))

    @lazy
    def covariances(self) -> Covariances:
        if self.replicates is None:
            return self.source.moments.covariances
        n_segments, n_models, boot_n = self.replicates.shape
        deviations = self.replicate_deviations.swapaxes(0, 1).reshape(n_models, -1)
        return covariances_of(deviations, Runs(np.full(n_segments, boot_n)))

    @lazy
    def std_errors(self) -> Floats:
        if self.combined:
            return self.masked(self.combined.std_errors)
        if self.replicates is None:
            variances = self.covariances.matrix.diagonal(axis1=1, axis2=2)
        else:
            variances = np.einsum("...i,...i", *[self.replicate_deviations] * 2)
        variances = np.where(np.isinf(self.values), np.nan, variances)
        return self.masked(np.sqrt(variances) * (variances > NOISE**2))

    @lazy
    def at_bounds(self) -> Bools:
        """At the least value and at the greatest, as closely as sums of weights round."""
        (least, most), slack = self.metric.bounds, NOISE * min(self.span, 1)
        return np.array([self.values <= least + slack, self.values >= most - slack])

    @lazy
    def without_spread(self) -> Bools:
        """As when the classes are apart, or all scores are equal."""
        return (self.std_errors == 0) | self.at_bounds.any(axis=0)
