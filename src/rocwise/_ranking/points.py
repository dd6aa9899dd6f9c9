"""Every point of a ROC curve, with its threshold."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocwise._arrays import Array, Floats, Indices, Runs
from rocwise._ranking.ranking import Ranking, Staircase, last_of_run, running_total
from rocwise._ranking.sort import Keys, from_keys, to_keys


@dataclass(frozen=True)
class Points:
    """Point i calls the i most positive distinct scores positive: from no row to every row."""

    scores: Array
    tp: Array
    fp: Array
    lower_is_positive: bool

    def thresholds(self, points: Indices) -> Floats:
        """Midpoints between scores. Where no number lies between two, the one called positive."""
        first, scores = -np.inf if self.lower_is_positive else np.inf, self.scores
        called = np.where(points > 0, scores.take(points - 1, mode="clip"), np.array([first]))
        spared = np.where(
            points < scores.size, scores.take(points, mode="clip"), np.array([-first])
        )
        middle = midpoints(called, spared)
        stuck = (narrowed(middle, scores.dtype) == spared) & (points < scores.size)
        middle[stuck] = called[stuck]
        return middle

    def weighted(self, ranking: Ranking, weights: Floats | None, segment: int = 0) -> "Points":
        """The same points, with sums of weights for counts."""
        if weights is None:
            return self
        tp = running_total(
            weights.take(ranking.positives[ranking.positive_runs.slices[segment]])
        ).take(self.tp)
        fp = running_total(
            weights.take(ranking.negatives[ranking.negative_runs.slices[segment]])
        ).take(self.fp)
        return Points(self.scores, tp, fp, self.lower_is_positive)

    def at(self, thresholds: Floats) -> Array:
        """The point of each threshold. A score that equals it is called positive."""
        keys = to_keys(self.scores.astype(np.float64), self.lower_is_positive)
        wanted = to_keys(narrowed(thresholds, self.scores.dtype), self.lower_is_positive)
        return keys.searchsorted(wanted, "right")


def midpoints(called: Floats, spared: Floats) -> Floats:
    with np.errstate(over="ignore", invalid="ignore", under="ignore"):
        middle = (called + spared) / 2
        far = ~(np.abs(middle) <= 1e100)
        middle[far] = called[far] / 2 + spared[far] / 2
    np.copyto(middle, called, where=np.isnan(middle))
    return middle


def narrowed(thresholds: Floats, dtype: np.dtype[Any]) -> Array:
    """Thresholds in the scores' own precision, so that a single-precision 0.7 reaches 0.7."""
    with np.errstate(over="ignore", under="ignore"):
        return thresholds.astype(dtype, copy=False) if dtype.kind == "f" else thresholds


def merge_classes(positives: Keys, negatives: Keys, dtype: np.dtype[Any], lower: bool) -> Points:
    """The points of two classes' sorted keys."""
    keys = np.concatenate((positives, negatives))
    order = keys.argsort(kind="stable")  # a single merge of two runs
    keys = keys.take(order)
    last = np.flatnonzero(last_of_run(keys))
    # On Windows, NumPy 1 would count in 32 bits, and products of counts would overflow.
    tp = np.concatenate(([0], (order < positives.size).cumsum(dtype=np.int64).take(last)))
    fp = np.concatenate(([0], last + 1)) - tp
    return Points(from_keys(keys.take(last), dtype, lower).astype(dtype, copy=False), tp, fp, lower)


def points_of(ranking: Ranking, scores: Array, lower: bool, segment: int = 0) -> Points:
    positives = ranking.positives[ranking.positive_runs.slices[segment]]
    negatives = ranking.negatives[ranking.negative_runs.slices[segment]]
    keys = (to_keys(scores.take(rows), lower) for rows in (positives, negatives))
    return merge_classes(next(keys), next(keys), scores.dtype, lower)


def with_every_score(ranking: Ranking, scores: Array, lower: bool) -> Ranking:
    """The same ranking, with steps at the scores that only negatives have too."""
    pieces = []
    for segment, starts in enumerate(
        zip(ranking.positive_runs.starts, ranking.negative_runs.starts, strict=True)
    ):
        points = points_of(ranking, scores, lower, segment)
        tp, fp = points.tp + starts[0], points.fp + starts[1]
        pieces.append([tp[1:], fp[:-1], fp[1:]])
    runs = Runs(np.array([ends.size for ends, _, _ in pieces]))
    return replace(ranking, stairs=Staircase(*np.concatenate(pieces, axis=1)), step_runs=runs)
