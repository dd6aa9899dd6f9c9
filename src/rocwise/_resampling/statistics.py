"""What is computed from each block of resamples, by way of the sweep."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rocwise._arrays import Array, Floats, Indices
from rocwise._lazy import lazy
from rocwise._ranking.formulas import LOST, negative_factor
from rocwise._ranking.ranking import Ranking
from rocwise._resampling import sweep
from rocwise._resampling.engine import BatchStatistic, Statistic, aligned, join_blocks
from rocwise._resampling.lanes import LANES
from rocwise._resampling.pairs import count_pairs
from rocwise._resampling.sweep import Walk
from rocwise._threads import map_threads

#: With so many rows to a step, where the steps end costs the general sweep little.
_LONG_STEP = 40


def plan_walk(ranking: Ranking, units: Indices | None, weights: Floats | None) -> Walk:
    """Lay a ranking out for the sweep. `units` gives each row's unit, if it is not its own."""
    m, size = ranking.positives.size, ranking.positives.size + ranking.negatives.size
    rows = np.zeros(size + sweep.AHEAD, np.uint32)
    rows[:m], rows[m:size] = ranking.positives, ranking.negatives
    (ends, above, through), segments = ranking.stairs, ranking.segments
    edges = np.empty((ends.size + len(segments) + 1, 3), np.uint32)
    steps: slice | Indices = slice(1, -1)
    edges[0], edges[-1], firsts = (0, m, m), (m, size, size), np.array([0, len(edges) - 1])
    if len(segments) > 1:
        firsts = np.append(segments.starts, ends.size) + np.arange(len(segments) + 1)
        edges[firsts[:-1], 0] = ranking.positive_runs.starts
        edges[firsts[:-1], 1:] = ranking.negative_runs.starts[:, None] + m
        steps = np.delete(np.arange(len(edges)), firsts)
    edges[steps, 0], edges[steps, 1], edges[steps, 2] = ends, above + m, through + m
    return Walk(
        rows if units is None else units.take(rows).astype(np.uint32),
        np.empty(0) if weights is None else weights.take(rows[:size]),
        edges,
        firsts,
        bool(np.count_nonzero(above != through)),
        weights is None and ranking.step_runs is None and size < _LONG_STEP * len(edges),
    )


@dataclass(frozen=True)
class _OverWalks:
    walks: Sequence[Walk]

    @property
    def n_rows(self) -> int:
        return sum(walk.units.size for walk in self.walks)

    @lazy
    def _n_segments(self) -> int:
        return self.walks[0].firsts.size - 1

    def _totals(self, counts: Array, walk: Walk) -> Floats:
        """(segments, positives and negatives, resamples)."""
        totals = np.empty((self._n_segments, 2, LANES))
        sweep.class_totals(counts, walk, totals)
        return totals


_NOTHING_GIVEN = np.ones((1, 1, 4, LANES))


@dataclass(frozen=True)
class AreaSums(_OverWalks, BatchStatistic):
    """The sums of some kinds of term, then the positives and the negatives.

    The shape is (walks, segments, sums, resamples).
    """

    terms: Sequence[int]
    #: Each is passed a resample's positives and negatives, and fills in what the sweep is given.
    preparations: Sequence[Callable[[Floats, Floats, Floats], None]]

    def of_batch(self, batch: Array, threads: int) -> Floats:
        sums = aligned((len(self.walks), len(batch), self._n_segments, sweep.NEGATIVES + 1, LANES))
        at_once = min(threads, len(self.walks))

        def sweep_walk(number: int) -> None:
            walk, out = self.walks[number], sums[number]
            quick = walk.countable and not self._wanted
            if not (quick and count_pairs(batch, walk, out, threads // at_once)):
                sweep.sum_areas(batch, walk, self._wanted, self._given(batch, walk), out)

        map_threads(sweep_walk, range(len(self.walks)), at_once)
        return join_blocks(sums.take(self._kept, axis=3).swapaxes(0, 1))

    @lazy
    def _wanted(self) -> int:
        return sum(1 << term for term in set(self.terms) - {LOST})

    @lazy
    def _kept(self) -> Indices:
        return np.array([*self.terms, sweep.POSITIVES, sweep.NEGATIVES])

    def _given(self, batch: Array, walk: Walk) -> Floats:
        """What depends on each resample's class totals, which takes a pass of its own."""
        if not self.preparations:
            return _NOTHING_GIVEN
        given = np.ones((len(batch), self._n_segments, 4, LANES))
        totals = np.array([self._totals(counts, walk) for counts in batch])
        positives, negatives = np.where(totals, totals, 1).transpose(2, 0, 1, 3)
        for prepare in self.preparations:
            prepare(positives, negatives, given.transpose(2, 0, 1, 3))
        return given


@dataclass(frozen=True)
class BestCorners(_OverWalks):
    """The best cut-off of each walk over the same rows, laid out as one level of `Crossings`."""

    ratio: float
    topleft: bool

    def __call__(self, counts: Array) -> Floats:
        points = np.zeros((self._n_segments, len(self.walks), 1, 7, LANES))
        points[..., 5:, :] = self._totals(counts, self.walks[0])[:, None, None]
        for number, of_segment in enumerate(points):
            for walk, (out,) in zip(self.walks, of_segment, strict=True):
                part = sweep.segment(walk, number)
                sweep.best_corner(counts, part, out[5:], self.ratio, self.topleft, out)
        points[..., sweep.CORNER_TP : sweep.CORNER_FP + 1, :] = points[..., : sweep.FP + 1, :]
        return points


@dataclass(frozen=True)
class Crossings(_OverWalks):
    """Where each walk over the same rows has called the ascending `levels` positive.

    The shape is (segments, walks, levels, 7, resamples), which `corners` reads.
    """

    levels: Floats
    #: Whether they are shares of the negatives, and whether of the positives.
    of: tuple[bool, bool]
    #: Where they are shares of both: the prevalence to take them at, if not each resample's own.
    prevalence: float | None = None

    def __call__(self, counts: Array) -> Floats:
        points = np.zeros((self._n_segments, len(self.walks), self.levels.size, 7, LANES))
        levels, totals = np.append(self.levels, np.inf), self._totals(counts, self.walks[0])
        points[..., 5:, :] = totals[:, None, None]
        for number, of_segment in enumerate(points):
            (positives, negatives), factor = totals[number], np.ones(LANES)
            factor *= negative_factor(positives, np.where(negatives, negatives, 1), self.prevalence)
            total = self.of[1] * positives + self.of[0] * negatives * factor
            for walk, out in zip(self.walks, of_segment, strict=True):
                part, work = sweep.segment(walk, number), np.zeros((8, LANES))
                sweep.cross_levels(counts, part, total, factor, levels, self.of, work, out)
        return points


class Corners(NamedTuple):
    """Each is (segments, walks, levels, resamples), and NaN where a resample lacks a class."""

    #: The point at the level.
    tpr: Floats
    fpr: Floats
    prevalence: Floats
    #: The corner of the staircase that goes with the point: the step that it ends, and its rates.
    step: Floats
    corner_tpr: Floats
    corner_fpr: Floats


def corners(points: Floats) -> Corners:
    """Read what `BestCorners` or `Crossings` found."""
    tp, fp, step, corner_tp, corner_fp, positives, negatives = np.moveaxis(points, -2, 0)
    lost = positives * negatives == 0
    positives, negatives = np.where(lost, np.nan, positives), np.where(lost, np.nan, negatives)
    tpr, corner_tpr = np.minimum(np.array([tp, corner_tp]) / positives, 1)
    fpr, corner_fpr = np.minimum(np.array([fp, corner_fp]) / negatives, 1)
    return Corners(tpr, fpr, positives / (positives + negatives), step, corner_tpr, corner_fpr)


def unresampled(statistic: Statistic, n_units: int) -> Floats:
    """The statistic of the data themselves, as one resample."""
    return statistic(np.ones((n_units, LANES), np.uint8))[..., :1]
