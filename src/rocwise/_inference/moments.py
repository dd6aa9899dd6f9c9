"""From influence values to variances.

A row's influence value is the estimate's derivative by the row's weight, times that weight. Once
`adjust`ed and added up by unit they are *deviations*, whose sums of products are covariances.
"""

from dataclasses import dataclass

import numpy as np

from rocwise._arrays import Array, Bools, Floats, Runs
from rocwise._study.sizes import Census, Sizes
from rocwise._study.study import Study

#: Units whose products are summed while they are in the cache.
_CHUNK = 8192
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
    """Sums of powers of deviations. Those of separate units add up."""

    covariances: Covariances
    #: The variance that the negatives and the positives give alone: (2, segments, models).
    by_class: Floats
    #: (segments, models).
    third: Floats
    #: The rows that each estimate rests on, if the metric names them.
    support: Census | None

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(
            self.covariances + other.covariances,
            self.by_class + other.by_class,
            self.third + other.third,
            self.support and other.support and self.support + other.support,
        )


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


def moments_of(influence: Floats, study: Study, support: Bools | None) -> Moments:
    """From adjusted influence values, of the shape (models, rows)."""
    if study.clusters is None:
        deviations, squares = influence, influence * influence
        by_class = study.classes.sums(squares).reshape(len(influence), -1, 2).transpose(2, 1, 0)
    else:
        of_classes = study.by_unit_and_class(influence)
        by_class = study.units.sums(of_classes * of_classes).swapaxes(1, 2)
        deviations = of_classes[0] + of_classes[1]
        squares = deviations * deviations
    squares *= deviations
    return Moments(
        covariances_of(deviations, study.units),
        by_class,
        study.units.sums(squares).T,
        None if support is None else study.census(support),
    )


def covariances_of(deviations: Floats, segments: Runs) -> Covariances:
    """From deviations of the shape (models, units)."""
    pieces = [
        (number, deviations[:, start : min(start + _CHUNK, run.stop)])
        for number, run in enumerate(segments.slices())
        for start in range(run.start, run.stop, _CHUNK)
    ]
    matrix = np.zeros((len(segments), len(deviations), len(deviations)))
    for number, piece in pieces:
        matrix[number] += piece @ piece.T
    variances = matrix.diagonal(axis1=1, axis2=2)
    both = variances[:, None] + variances[..., None]
    of_differences = both - 2 * matrix
    for number, a, b in zip(*np.nonzero(of_differences < _CLOSE * both), strict=True):
        if a < b:
            run = slice(segments.starts[number], segments.ends[number])
            gaps = deviations[a, run] - deviations[b, run]
            of_differences[number, a, b] = of_differences[number, b, a] = np.square(gaps).sum()
    return Covariances(matrix, of_differences)
