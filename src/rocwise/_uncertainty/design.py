"""What the study design means for a variance.

A unit is what was sampled independently: a row, or a cluster of rows. Influence values become
*deviations*, one for each unit, whose sums of products are the covariances of the estimates.
"""

import math
from dataclasses import dataclass

import numpy as np

from rocwise._arrays import Array, Floats, Indices
from rocwise._messages import InputError, arg
from rocwise._metrics.areas import Metric
from rocwise._sample.sample import Sample


@dataclass(frozen=True)
class Size:
    """How much a sample holds."""

    n_positive: int
    n_negative: int
    #: The classes' total weights.
    positives: float
    negatives: float
    #: Kish's effective number of units in each class: its rows, if they are equal and independent.
    effective_positives: float
    effective_negatives: float
    n_clusters: int | None = None
    weighted: bool = False

    @property
    def plain(self) -> bool:
        return self.n_clusters is None and not self.weighted

    @property
    def prevalence(self) -> float:
        return self.positives / (self.positives + self.negatives)

    def unseen_weight(self, metric: Metric) -> float:
        rows = self.n_positive, self.n_negative
        return metric.unseen_weight(self.positives, self.negatives, rows)

    @property
    def n_units(self) -> int:
        return self.n_clusters or self.n_positive + self.n_negative

    @property
    def df(self) -> float:
        return self.n_clusters - 1 if self.n_clusters else math.inf


def size_of(sample: Sample) -> Size:
    negatives: float = sample.n_negative
    positives: float = sample.n_positive
    if sample.weights is not None or sample.clusters is not None:
        negatives, positives = (effective_units(sample, rows) for rows in sample.classes)
    return Size(
        sample.n_positive,
        sample.n_negative,
        *sample.totals(),
        positives,
        negatives,
        sample.n_clusters,
        sample.weights is not None,
    )


def effective_units(sample: Sample, rows: slice | Array) -> float:
    weights = (np.ones(len(sample)) if sample.weights is None else sample.weights)[rows]
    if sample.clusters is not None:
        weights = np.bincount(sample.clusters[rows], weights).astype(np.float64)
    return float(weights.sum() ** 2 / np.square(weights).sum()) if weights.any() else 0.0


def shortfall(sample: Sample) -> str | None:
    """Why the sample can give no interval, if it cannot."""
    counts = {"negative": sample.n_negative, "positive": sample.n_positive}
    for (name, count), rows in zip(counts.items(), sample.classes, strict=True):
        if count < 2:
            return f"only one {name} row" if count else f"one class only: no {name} rows"
        if sample.clusters is not None and not np.ptp(sample.clusters[rows]):
            return f"all {name} rows are in one cluster"
    return None


def require_interval(reason: str | None) -> None:
    if reason:
        hint = f" If each fold is one cluster, give only {arg.fold}." * (
            "cluster in fold" in reason
        )
        raise InputError(
            f"There can be no interval or test: {reason}. Each class needs at least 2 rows, in at "
            f"least 2 clusters if there are clusters.{hint}"
        )


def class_units(sample: Sample) -> tuple[int, int] | None:
    """The number of negative and of positive units, or None if a cluster holds both classes."""
    if sample.clusters is None:
        return sample.n_negative, sample.n_positive
    # Clusters are numbered as they appear, and the negatives come first.
    negatives, positives = (sample.clusters[rows] for rows in sample.classes)
    first = int(negatives.max()) + 1
    return (first, int(positives.max()) + 1 - first) if positives.min() >= first else None


def check_stratified(sample: Sample) -> None:
    if class_units(sample) is None:
        raise InputError(
            f"{arg.boot_stratified} keeps the class counts fixed, which is impossible when a "
            "cluster holds both classes. Leave it out."
        )


def small_sample_factor(n_units: int) -> float:
    """Applied to deviations, so that variances grow by n / (n - 1)."""
    return math.sqrt(n_units / (n_units - 1))


def adjust(influence: Floats, sample: Sample, stratified: bool) -> None:
    """Turn influence values, rows along the last axis, into the rows' parts of the deviations.

    With fixed class counts, each class is centred. The small-sample factor is each class's, which
    gives DeLong's variance, or else that of the clusters.
    """
    for rows in sample.classes:
        values = influence[..., rows]
        if stratified:
            share: float | Floats = 1 / values.shape[-1]
            if sample.clusters is not None:
                sizes = np.bincount(sample.clusters[rows])
                share = 1 / (np.count_nonzero(sizes) * sizes.take(sample.clusters[rows]))
            values -= values.sum(axis=-1, keepdims=True) * share
        values *= small_sample_factor(sample.n_clusters or values.shape[-1])


def by_unit(parts: Floats, clusters: Indices | None) -> Floats:
    """Add up the rows' parts, (models, rows), to deviations, (models, units)."""
    return parts if clusters is None else np.array([np.bincount(clusters, row) for row in parts])
