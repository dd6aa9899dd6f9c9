"""Sums of powers of deviations. Those of separate units add up."""

from dataclasses import dataclass, fields
from functools import reduce

import numpy as np

from rocwise._arrays import Floats

_CHUNK = 8192
#: Below this share of the two models' variances, a pair's would lose digits to cancellation.
_CLOSE = 0.02


@dataclass(frozen=True)
class Moments:
    cov: Floats  #: of the models
    third: Floats
    fourth: Floats
    pair_second: Floats  #: the variance of each pair's difference
    pair_fourth: Floats

    def __add__(self, other: "Moments") -> "Moments":
        return Moments(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))


def moments_of(deviations: Floats) -> Moments:
    """From deviations of the shape (models, units)."""
    starts = range(0, max(1, deviations.shape[1]), _CHUNK)
    return reduce(Moments.__add__, (_of_chunk(deviations[:, i : i + _CHUNK]) for i in starts))


def _of_chunk(first: Floats) -> Moments:
    second = first * first
    third = second * first
    cov, squares, cubes = first @ first.T, second @ second.T, third @ first.T
    both = cov.diagonal() + cov.diagonal()[:, None]
    fourth = squares.diagonal()
    pair_second = both - 2 * cov
    pair_fourth = fourth + fourth[:, None] + 6 * squares - 4 * (cubes + cubes.T)
    for a, b in zip(*np.nonzero(pair_second < _CLOSE * both), strict=True):
        if a < b:
            gaps = np.square(first[a] - first[b])
            pair_second[a, b] = pair_second[b, a] = gaps.sum()
            pair_fourth[a, b] = pair_fourth[b, a] = gaps @ gaps
    return Moments(cov, third.sum(axis=1), fourth, pair_second, pair_fourth)
