"""The checked sample that every analysis works on."""

from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np

from rocwise._arrays import Array, Floats, Indices
from rocwise._ranking.points import Points, points_of
from rocwise._ranking.ranking import Ranking, rank


@dataclass(frozen=True)
class Score:
    """One model's scores: numbers, or positions in ordered `levels`."""

    name: str
    values: Array
    lower_is_positive: bool = False
    levels: list[Any] | None = None

    @cached_property
    def categories(self) -> list[Any] | None:
        """The levels, if cut-offs go by name. Levels that are ascending numbers are scores."""
        numbers = all(isinstance(level, Real | Decimal) for level in self.levels or ())
        return None if numbers and (self.levels or []) == sorted(self.levels or []) else self.levels

    def points(self, ranking: Ranking) -> Points:
        """The curve's points, with scores on the user's scale, or positions in `categories`."""
        points = points_of(ranking, self.values, self.lower_is_positive)
        if self.levels is None or self.categories:
            return points
        scores = points.scores.astype(np.float64)
        known = np.isfinite(scores)  # A missing score may have been ranked last or first.
        scores[known] = np.array(self.levels, np.float64)[scores[known].astype(np.intp)]
        return replace(points, scores=scores)


@dataclass(frozen=True)
class Grouping:
    """A division of the rows. The code -1 puts a row in no group."""

    codes: Indices
    levels: list[Any]

    def members(self) -> list[Indices]:
        """Each level's rows, in order."""
        narrow = self.codes.astype(np.min_scalar_type(-len(self.levels) - 1))  # for a radix sort
        ends = np.bincount(self.codes + 1, minlength=len(self.levels) + 1).cumsum()
        return np.split(narrow.argsort(kind="stable"), ends[:-1])[1:]


@dataclass(frozen=True)
class Sample:
    """Complete rows: first the negatives and then the positives, each in their input order."""

    n_negative: int
    n_positive: int
    scores: tuple[Score, ...]
    #: Positive, with a mean of 1. None where all are equal.
    weights: Floats | None = None
    #: Numbered from 0 in order of first appearance.
    clusters: Indices | None = None
    groups: Grouping | None = None
    folds: Grouping | None = None

    def __len__(self) -> int:
        return self.n_negative + self.n_positive

    @property
    def names(self) -> list[str]:
        return [score.name for score in self.scores]

    @property
    def classes(self) -> tuple[slice, slice]:
        """Where the negatives and the positives are."""
        return slice(0, self.n_negative), slice(self.n_negative, None)

    @cached_property
    def n_clusters(self) -> int | None:
        return None if self.clusters is None else int(self.clusters.max(initial=-1)) + 1

    @property
    def n_units(self) -> int:
        """What is resampled: the clusters, or else the rows."""
        return self.n_clusters or len(self)

    def totals(self) -> tuple[float, float]:
        """The weight of the positives and of the negatives."""
        if self.weights is None:
            return self.n_positive, self.n_negative
        negatives, positives = (float(self.weights[rows].sum()) for rows in self.classes)
        return positives, negatives

    def rank(self, score: Score, threads: int = 1) -> Ranking:
        return rank(score.values, self.n_negative, score.lower_is_positive, threads)

    def take(self, rows: Indices, *, folds: bool = True) -> "Sample":
        """The sample of some rows, given in ascending order."""
        n_negative = int(rows.searchsorted(self.n_negative))
        return Sample(
            n_negative,
            rows.size - n_negative,
            tuple(replace(score, values=score.values.take(rows)) for score in self.scores),
            None if self.weights is None else self.weights.take(rows),
            None if self.clusters is None else renumber(self.clusters.take(rows)),
            None,
            replace(self.folds, codes=self.folds.codes.take(rows))
            if self.folds and folds
            else None,
        )


def renumber(codes: Array) -> Indices:
    """Number the distinct codes from 0, in order of first appearance."""
    if codes.size and codes.max() > 4 * codes.size:
        codes = np.unique(codes, return_inverse=True)[1]
    rows = np.arange(codes.size)
    first = np.full(int(codes.max(initial=0)) + 1, codes.size)
    np.minimum.at(first, codes, rows)
    first_of_row = first.take(codes)
    return ((first_of_row == rows).cumsum() - 1).take(first_of_row)
