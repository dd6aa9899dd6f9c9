"""From a study and its metrics to their `Estimates`.

With folds, each is measured alone, because scores from different fits should not be pooled, and an
estimate is the mean over them.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np

from rocwise._arrays import Bools, Floats, quietly
from rocwise._inference.estimates import Estimates
from rocwise._inference.metric import Metric
from rocwise._inference.moments import (
    Moments,
    Support,
    adjust,
    centre,
    moments_of,
    skewness_of,
    support_of,
)
from rocwise._inference.resamples import Resamples, Resampling, bootstrap
from rocwise._lazy import lazy
from rocwise._messages import InputError, arg
from rocwise._study.sizes import BOTH_CLASSES, Needs, Sizes
from rocwise._study.study import Study


@quietly
def estimate(
    study: Study,
    metrics: Sequence[Metric],
    resampled: Sequence[Metric],
    resampling: Resampling,
    resamples: Resamples | None = None,
) -> list[Estimates]:
    """Those of the metrics that are `resampled` take their standard errors from the bootstrap."""
    replicates = (
        _replicates(study, resampled, resamples or bootstrap(study, resampling))
        if resampled
        else {}
    )
    return [
        Estimates(
            metric,
            study.sizes,
            _values(study, metric),
            shortfalls(study, metric.needs),
            FromRows(study, metric, resampling.stratified),
            replicates.get(metric),
            len(study.folds.levels) if study.folds else 0,
        )
        for metric in metrics
    ]


def _values(study: Study, metric: Metric) -> Floats:
    cells = study.by_fold or study
    values = metric.values(cells)
    if cells.sizes.fewest < 1:
        values = np.where(cells.sizes.holds(1, metric.needs), values, np.nan)
    return _over_folds(values, study)


def _over_folds(values: Floats, study: Study) -> Floats:
    """The mean over the folds that have rows, of values of the shape (..., cells, models)."""
    if study.by_fold is None:
        return values
    filled = study.by_fold.segments.lengths.reshape(len(study.counts), -1, 1) > 0
    by_fold = values.reshape(*values.shape[:-2], *filled.shape[:2], values.shape[-1])
    return np.where(filled, by_fold, 0.0).sum(axis=-2) / filled.sum(axis=1)


@dataclass(frozen=True, eq=False)
class FromRows:
    study: Study
    metric: Metric
    stratified: bool

    @property
    def influence(self) -> Floats:
        return influence_values(self.study, self.metric, self.stratified)

    @lazy
    @quietly
    def moments(self) -> Moments:
        return moments_of(self.influence, self.study)

    @lazy
    @quietly
    def skewness(self) -> Floats:
        return skewness_of(self.influence, self.study)

    @lazy
    @quietly
    def details(self) -> Floats:
        return _over_folds(self.metric.details(self.study.by_fold or self.study), self.study)

    @lazy
    def support(self) -> Support:
        marks = self.metric.marks(self.study)
        assert marks is not None
        return support_of(*marks, self.study)


def influence_values(study: Study, metric: Metric, stratified: bool) -> Floats:
    """Adjusted for the design: (models, rows)."""
    cells = study.by_fold or study
    influence = np.empty((len(cells.scores), len(cells)))

    @quietly
    def fill(model: int) -> None:
        own = influence[model]
        metric.influence(cells, model, own)
        if cells.weights is not None:
            own *= cells.weights
        if stratified and metric.follows_prevalence:  # Otherwise each class's sum is zero.
            centre(own, cells, cells.sizes, cells.classes.sums(own))
        adjust(own, cells, cells.sizes, metric.two_sample or stratified)

    cells.for_each_model(fill)
    if len(cells.counts) > 1:
        np.nan_to_num(influence, copy=False, posinf=0.0, neginf=0.0)
    if cells is study:
        return influence
    filled = cells.segments.lengths.reshape(len(study.counts), -1) > 0
    return influence_on_mean(influence, cells, study, filled)


def influence_on_mean(influence: Floats, cells: Study, study: Study, counted: Bools) -> Floats:
    """From that on each cell's estimate to that on the mean of each segment's `counted` cells."""
    assert cells.origin is not None
    of_mean = np.empty_like(influence)
    of_mean[:, cells.origin.rows] = np.where(cells.segments.spread(counted.ravel()), influence, 0.0)
    study.segments.update(of_mean, np.divide, counted.sum(axis=1))
    return of_mean


def _replicates(
    study: Study, metrics: Sequence[Metric], resamples: Resamples
) -> dict[Metric, Floats]:
    if not len(study):  # Two models may have no row in common.
        shape = len(study.counts), len(study.scores), resamples.resampling.boot_n
        return {metric: np.full(shape, np.nan) for metric in metrics}
    cells = study.by_fold or study
    if cells is not study and cells.origin:
        resamples = resamples.of_rows(cells.origin.rows)
    families: dict[Hashable, list[Metric]] = {}
    for metric in metrics:
        families.setdefault(metric.family, []).append(metric)
    found: dict[Metric, Floats] = {}
    for family in families.values():
        values = family[0].replicates(family, cells, resamples)
        if cells is not study:  # A fold that lost a class sits the resample out.
            values = values.reshape(len(family), len(study.counts), -1, *values.shape[2:])
            values = np.nansum(values, axis=2) / np.count_nonzero(~np.isnan(values), axis=2)
        found.update(zip(family, values, strict=True))
    return found


def shortfalls(study: Study, needs: Needs) -> list[str | None]:
    """For each segment, why it can give no interval, if it cannot."""
    reasons = segment_shortfalls(study.sizes, needs)
    if study.folds and study.by_fold:
        for cell, reason in enumerate(segment_shortfalls(study.by_fold.sizes, needs)):
            segment, fold = divmod(cell, len(study.folds.levels))
            if reason and not reasons[segment] and study.by_fold.counts[cell].any():
                reasons[segment] = f"{reason} in fold {study.folds.levels[fold]!r}"
    return reasons


def segment_shortfalls(sizes: Sizes, needs: Needs) -> list[str | None]:
    if sizes.fewest >= 2:
        return [None] * len(sizes.n_units)
    enough = enumerate(sizes.holds(2, needs).ravel().tolist())
    return [None if holds else sizes.shortfall(segment, needs) for segment, holds in enough]


def require_interval(study: Study) -> None:
    """Of a whole study. Some of several outcomes may do without."""
    for part in study.apart if study.gaps is not None else ():
        if reason := segment_shortfalls(part.sizes, BOTH_CLASSES)[0]:
            refuse_shortfall(f"among the rows that {part.names[0]!r} has, {reason}")
    folds = study.by_fold
    single = folds and folds.sizes.clustered and folds.sizes.n_units.max() == 1
    refuse_shortfall(
        shortfalls(study, BOTH_CLASSES)[0],
        f" If each fold is one cluster, give only {arg.fold}." if single else "",
    )


def refuse_shortfall(reason: str | None, hint: str = "") -> None:
    if reason:
        raise InputError(
            f"There can be no interval or test: {reason}. Each class needs at least 2 rows, in at "
            f"least 2 clusters if there are clusters.{hint}"
        )
