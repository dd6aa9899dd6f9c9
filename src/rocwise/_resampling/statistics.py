"""What is computed from each block of resamples, by way of the sweep."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rocwise._arrays import Array, Floats, Indices
from rocwise._metrics.areas import Metric, PartialAuc, PrecisionMetric, negative_factor
from rocwise._ranking.ranking import Ranking
from rocwise._resampling import sweep
from rocwise._resampling.engine import Statistic, aligned
from rocwise._resampling.lanes import LANES
from rocwise._resampling.sweep import Walk

_SUMS = {"roc_auc": sweep.LOST, "pr_auc": sweep.INTEGRAL, "average_precision": sweep.RECTANGLES}


def plan_walk(
    ranking: Ranking, units: Indices | None, weights: Floats | None, *, every_step: bool
) -> Walk:
    """Lay a ranking out for the sweep. `units` gives each row's unit, if it is not its own."""
    m, size = ranking.positives.size, ranking.positives.size + ranking.negatives.size
    rows = np.zeros(size + sweep.AHEAD, np.uint32)
    rows[:m], rows[m:size] = ranking.positives, ranking.negatives
    ends, above, through = ranking.stairs if every_step else ranking.stairs.without_seams()
    edges = np.empty((ends.size + 1, 3), np.uint32)
    edges[0] = 0, m, m
    edges[1:, 0], edges[1:, 1], edges[1:, 2] = ends, above + m, through + m
    return Walk(
        rows if units is None else units.take(rows).astype(np.uint32),
        np.empty(0) if weights is None else weights.take(rows[:size]),
        edges,
        size,
    )


def needs_every_step(metrics: Sequence[Metric]) -> bool:
    """Only average precision sees the seams between steps on one straight line."""
    return any(metric.name == "average_precision" for metric in metrics)


def _totals(counts: Array, walk: Walk) -> Floats:
    totals = np.empty((2, LANES))
    sweep.class_totals(counts, walk, totals)
    return totals


@dataclass(frozen=True)
class _OverWalks:
    walks: Sequence[Walk]

    @property
    def n_rows(self) -> int:
        return sum(walk.size for walk in self.walks)


class Areas(_OverWalks):
    """The sums behind each metric of each walk, which `read` turns into areas."""

    def __init__(self, walks: Sequence[Walk], metrics: Sequence[Metric]) -> None:
        super().__init__(walks)
        self.metrics = metrics
        self.partial = next((m for m in metrics if isinstance(m, PartialAuc)), None)
        self.prevalence = next(
            (m.prevalence for m in metrics if isinstance(m, PrecisionMetric)), None
        )
        of_fp = self.partial and self.partial.focus == "specificity"
        between = sweep.BETWEEN_FP if of_fp else sweep.BETWEEN_TP
        self.rows = [_SUMS.get(metric.name, between) for metric in metrics]
        self.wanted = sum(1 << row for row in self.rows if row != sweep.LOST)
        self.kept = np.array([*self.rows, sweep.POSITIVES, sweep.NEGATIVES])
        self.plain = np.ones((4, LANES))

    def __call__(self, counts: Array) -> Floats:
        sums = aligned((len(self.walks), sweep.NEGATIVES + 1, LANES))
        sums.fill(0)
        for walk, out in zip(self.walks, sums, strict=True):
            sweep.sum_areas(counts, walk, self.wanted, self._given(counts, walk), out)
        return sums.take(self.kept, axis=1)

    def read(self, sums: Floats) -> Floats:
        """(metrics, walks, resamples), NaN where a resample lacks a class."""
        *totals, positives, negatives = sums.swapaxes(0, 1)
        positives = np.where(positives * negatives > 0, positives, np.nan)
        pairs = zip(self.metrics, totals, strict=True)
        return np.array([metric.value(total, positives, negatives) for metric, total in pairs])

    def _given(self, counts: Array, walk: Walk) -> Floats:
        """What depends on each resample's class totals, which takes a pass of its own."""
        if not self.partial and not self.prevalence:
            return self.plain
        given = self.plain.copy()
        positives, negatives = _totals(counts, walk)
        if self.prevalence:
            given[0] = negative_factor(
                self.prevalence, positives, np.where(negatives, negatives, 1)
            )
        if self.partial:
            given[1:] = *self.partial.limits(positives, negatives), negatives
        return given


@dataclass(frozen=True)
class BestCorners(_OverWalks):
    """The best cut-off of each walk over the same rows, laid out as one level of `Crossings`."""

    ratio: float
    topleft: bool

    def __call__(self, counts: Array) -> Floats:
        points = np.zeros((len(self.walks), 1, 7, LANES))
        points[:, 0, 5:] = _totals(counts, self.walks[0])
        for walk, (out,) in zip(self.walks, points, strict=True):
            sweep.best_corner(counts, walk, out[5:], self.ratio, self.topleft, out)
            out[[sweep.CORNER_TP, sweep.CORNER_FP]] = out[[sweep.TP, sweep.FP]]
        return points


@dataclass(frozen=True)
class Crossings(_OverWalks):
    """Where each walk over the same rows reaches the ascending false- or true-positive `levels`.

    The shape is (walks, levels, 7, resamples), which `rates` reads.
    """

    levels: Floats
    of_fp: bool

    def __call__(self, counts: Array) -> Floats:
        points = np.zeros((len(self.walks), self.levels.size, 7, LANES))
        levels = np.append(self.levels, np.inf)
        points[:, :, 5:] = totals = _totals(counts, self.walks[0])
        for walk, out in zip(self.walks, points, strict=True):
            total, work = totals[int(self.of_fp)], np.zeros((8, LANES))
            sweep.cross_levels(counts, walk, total, levels, self.of_fp, work, out)
        return points


class Rates(NamedTuple):
    """Each has the shape (walks, levels, resamples), and is NaN where a resample lacks a class."""

    tpr: Floats
    fpr: Floats
    prevalence: Floats
    #: The corner of the staircase that goes with the point: the step that it ends, and its rates.
    step: Floats
    corner_tpr: Floats
    corner_fpr: Floats


def rates(points: Floats) -> Rates:
    """Read what `BestCorners` or `Crossings` found."""
    tp, fp, step, corner_tp, corner_fp, positives, negatives = np.moveaxis(points, 2, 0)
    lost = positives * negatives == 0
    positives, negatives = np.where(lost, np.nan, positives), np.where(lost, np.nan, negatives)
    tpr, corner_tpr = np.minimum(np.array([tp, corner_tp]) / positives, 1)
    fpr, corner_fpr = np.minimum(np.array([fp, corner_fp]) / negatives, 1)
    return Rates(tpr, fpr, positives / (positives + negatives), step, corner_tpr, corner_fpr)


def unresampled(statistic: Statistic, n_units: int) -> Floats:
    """The statistic of the data themselves, as one resample."""
    return statistic(np.ones((n_units, LANES), np.uint8))[..., :1]
