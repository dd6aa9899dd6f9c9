"""From influence values to variances.

A row's influence value is the estimate's derivative by the row's weight, times that weight. Once
`adjust`ed and added up by unit they are *deviations*, whose sums of products are covariances.
"""

from dataclasses import dataclass

import numpy as np

from rocwise._arrays import NOISE, Array, Bools, Floats, Runs
from rocwise._study.sizes import Census, Sizes
from rocwise._study.study import Study

#: Units whose products are summed while they are in the cache.
_CHUNK = 8192
#: The products that cost as much as a turn of a loop over the segments.
_LOOP_COST = 4000
#: Below this share of the two models' variances, a pair's would lose digits to cancellation.
_CLOSE = 0.02


@dataclass(frozen=True)
class Covariances:
    """Each is (segments, models, models). Those of separate units add up."""

    matrix: Floats
    #: The variance of each pair's difference.
    of_differences: Floats

    def __add__(self, other: "Covariances") -> "Covariances":
        return Covariances(self.matrix + other.matrix, self.of_differences + other.of_differences)


@dataclass(frozen=True)
class Moments:
    """Sums of products of deviations. Those of separate units add up."""

    covariances: Covariances
    #: The variance that the negatives and the positives give alone: (2, segments, models).
    by_class: Floats
    #: With clusters, all that each class gives alone.
    of_classes: tuple[Covariances, ...] = ()

    def __add__(self, other: "Moments") -> "Moments":
        of_classes = tuple(map(Covariances.__add__, self.of_classes, other.of_classes))
        return Moments(
            self.covariances + other.covariances, self.by_class + other.by_class, of_classes
        )


@dataclass(frozen=True)
class Support:
    """The rows in a proportion's denominator. Those of separate units add up."""

    census: Census
    #: The weight of those that one model of each pair counts as a hit and the other does not.
    discordant: Floats

    def __add__(self, other: "Support") -> "Support":
        return Support(self.census + other.census, self.discordant + other.discordant)


def support_of(among: Bools, hits: Bools, study: Study) -> Support:
    """From marks of the shape (models, rows)."""
    marks = hits.astype(np.float64) * (1.0 if study.weights is None else np.sqrt(study.weights))
    return Support(study.census(among), covariances_of(marks, study.segments).of_differences)


def centre(influence: Floats, study: Study, sizes: Sizes, class_sums: Floats) -> None:
    """Allow for fixed class counts, by taking each class's sum evenly off its units.

    Here and below, rows are along the last axis, and may be only some of those in `sizes`.
    """
    per_unit = class_sums / np.maximum(sizes.classes.units.ravel(), 1)
    if study.clusters is None:
        study.classes.update(influence, np.subtract, per_unit)
    else:
        influence -= study.classes.spread(per_unit) / np.bincount(study.clusters)[study.clusters]


def adjust(influence: Floats, study: Study, sizes: Sizes, by_class: bool) -> None:
    """Let variances grow by n / (n - 1). With each class's own n, that gives DeLong's variance."""
    counts = sizes.classes.units if by_class and not sizes.clustered else sizes.n_units.repeat(2)
    study.classes.update(influence, np.multiply, small_sample_factor(counts.ravel()))


def small_sample_factor(n_units: Array) -> Floats:
    return np.sqrt(n_units / np.maximum(n_units - 1, 1))


def moments_of(influence: Floats, study: Study) -> Moments:
    """From adjusted influence values, of the shape (models, rows)."""
    if study.clusters is None:
        by_class = study.classes.sums_of_squares(influence).reshape(len(influence), -1, 2).T
        return Moments(covariances_of(influence, study.units), by_class)
    each = study.by_unit_and_class(influence)
    of_classes = tuple(covariances_of(own, study.units) for own in each)
    by_class = np.array([own.matrix.diagonal(axis1=1, axis2=2) for own in of_classes])
    return Moments(covariances_of(each[0] + each[1], study.units), by_class, of_classes)


def sandwich_df(squares: Floats, fourths: Floats, n_units: Floats) -> Floats:
    """Satterthwaite's, from sums of powers of the units' deviations (Pan and Wall 2002).

    They are few where a few surprising rows make most of the variance.
    """
    spread = (fourths - squares**2 / n_units) * n_units / (n_units - 1)
    return np.fmin(2 * squares**2 / np.maximum(spread, 0), np.maximum(n_units - 1, 1))


def covariances_of(deviations: Floats, segments: Runs) -> Covariances:
    """From deviations of the shape (models, units)."""
    matrix = _sums_of_products(deviations, segments)
    variances = matrix.diagonal(axis1=1, axis2=2)
    both = variances[:, None] + variances[..., None]
    of_differences = both - 2 * matrix
    close = of_differences < _CLOSE * both
    for a, b in zip(*np.nonzero(close.any(axis=0)), strict=True):
        if a < b:
            gaps = segments.sums_of_squares(deviations[[a]] - deviations[b])[0]
            of_differences[:, a, b] = of_differences[:, b, a] = gaps
    return Covariances(matrix, of_differences)


def _sums_of_products(deviations: Floats, segments: Runs) -> Floats:
    count = len(deviations)
    matrix = np.zeros((len(segments), count, count))
    if count * (deviations.size + _LOOP_COST) < _LOOP_COST * len(segments):
        for a in range(count):
            matrix[:, a, a:] = matrix[:, a:, a] = segments.sums(deviations[a] * deviations[a:]).T
        return matrix
    for own, run in zip(matrix, segments.slices, strict=True):
        for start in range(run.start, run.stop, _CHUNK):
            piece = deviations[:, start : min(start + _CHUNK, run.stop)]
            own += piece @ piece.T
    return matrix


def correlation_of(cov: Floats) -> Floats:
    """What has no spread correlates with nothing."""
    spreads = np.sqrt(cov.diagonal())
    correlation = np.nan_to_num(cov / np.outer(*[np.where(spreads > NOISE, spreads, np.inf)] * 2))
    np.fill_diagonal(correlation, 1.0)
    return correlation
