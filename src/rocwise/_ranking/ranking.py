"""A model's ROC curve as a staircase, walked from the highest score down.

There is one step for each distinct score of a positive row. Before a step the curve runs level
past the negatives that score higher. The step then rises by its positives, and leans by the
negatives that tie with them. The staircases of several segments follow each other in one array.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rocwise._arrays import Array, Bools, Floats, Indices, Runs
from rocwise._lazy import lazy
from rocwise._ranking.sort import Keys, order_keys, to_keys
from rocwise._threads import map_threads, worth

#: A second staircase of this many steps is not worth its memory, and is made anew for each use.
_MANY_STEPS = 2**20


class Staircase(NamedTuple):
    """For each step, positions in the two classes' sorted rows."""

    ends: Indices  #: positives at or above the step's score
    above: Indices  #: negatives above it
    through: Indices  #: negatives at or above it


class Steps(NamedTuple):
    """A staircase in counts, or in sums of weights."""

    tp: Floats  #: positives before the step
    fp: Floats  #: negatives before the step
    p: Floats  #: positives in it
    q: Floats  #: negatives in it
    positives: Floats  #: in each segment
    negatives: Floats  #: in each segment
    segments: Runs  #: each segment's steps

    def totals(self) -> tuple[Floats, Floats]:
        """For each step, all the positives and all the negatives of its segment."""
        return self.segments.spread(self.positives), self.segments.spread(self.negatives)

    def part(self, steps: slice, segment: int = 0) -> "Steps":
        """Some of one segment's steps."""
        tp, fp, p, q = (column[steps] for column in self[:4])
        own = slice(segment, segment + 1)
        return Steps(tp, fp, p, q, self.positives[own], self.negatives[own], _one_run(tp.size))


@dataclass(frozen=True)
class Ranking:
    """Each class's rows, by segment and then from the highest score down, and their staircase."""

    positives: Indices
    negatives: Indices
    stairs: Staircase
    #: Each segment's stretch of `positives` and of `negatives`.
    positive_runs: Runs
    negative_runs: Runs
    #: Each segment's steps, where some of them hold no positive.
    step_runs: Runs | None = None

    @lazy
    def segments(self) -> Runs:
        """Each segment's steps."""
        if self.step_runs is not None:
            return self.step_runs
        if len(self.positive_runs) == 1:
            return _one_run(self.stairs.ends.size)
        lengths = self.stairs.ends.searchsorted(self.positive_runs.ends, "right")
        lengths[1:] -= lengths[:-1].copy()
        return Runs(lengths)

    def steps(self, weights: Floats | None) -> Steps:
        ends, above, through = self.stairs
        runs = self.positive_runs, self.negative_runs
        if weights is None:
            tp, fp, p, q = counted(self.stairs)
            totals = [own.lengths.astype(np.float64) for own in runs]
            if len(self.segments) > 1:
                tp, fp = (
                    tp - self.segments.spread(runs[0].starts),
                    fp - self.segments.spread(runs[1].starts),
                )
            return Steps(tp, fp, p, q, totals[0], totals[1], self.segments)
        ordered = weights.take(self.positives), weights.take(self.negatives)
        totals = [own.sums(of_class) for own, of_class in zip(runs, ordered, strict=True)]
        starts = np.concatenate(([0], ends))[:-1]
        tp, *later = self._before(
            ordered[0], runs[0], totals[0], starts, *[ends][: bool(self.step_runs)]
        )
        fp, fp_through = self._before(ordered[1], runs[1], totals[1], above, through)
        # Each step's weight is summed anew: a difference of running totals could round to zero.
        p = later[0] - tp if later else np.add.reduceat(ordered[0], starts) if ends.size else tp
        return Steps(tp, fp, p, fp_through - fp, totals[0], totals[1], self.segments)

    def _before(
        self, weights: Floats, runs: Runs, totals: Floats, *places: Indices
    ) -> list[Floats]:
        """For each step, the weight of its segment's rows before some places in their order."""
        if len(runs) == 1:
            return list(map(running_total(weights).take, places))
        # As shares, or a light class would drown in the rounding of the earlier segments' total.
        running, spread = running_total(weights / runs.spread(totals)), self.segments.spread
        earlier = spread(running.take(runs.starts))
        return [(running.take(own) - earlier) * spread(totals) for own in places]

    @property
    def seamless(self) -> "Ranking":
        """Join the steps that no negative separates. The line that they draw stays the same."""
        return self._kept_seamless if self.stairs.ends.size < _MANY_STEPS else self._join_steps()

    @lazy
    def _kept_seamless(self) -> "Ranking":
        return self._join_steps()

    def _join_steps(self) -> "Ranking":
        ends, above, through = self.stairs
        keep = np.ones(ends.size + 1, bool)
        np.not_equal(above[:-1], through[1:], out=keep[1:-1])
        keep[self.segments.ends] = True
        kept = np.flatnonzero(keep[1:])
        stairs = Staircase(ends.take(kept), above.take(kept), through.take(kept))
        return Ranking(
            self.positives, self.negatives, stairs, self.positive_runs, self.negative_runs
        )

    def to_positives(self, of_steps: Array) -> Array:
        """Give each step's value to its positives."""
        ends = self.stairs.ends
        if ends.size == self.positives.size:
            return of_steps
        lengths = ends.copy()
        lengths[1:] -= ends[:-1]
        return of_steps.repeat(lengths)

    def to_negatives(self, before: Array, within: Array) -> Array:
        """Give values to the negatives before each step and after the last, and within each."""
        values = np.empty(2 * within.size + 1, within.dtype)
        values[::2], values[1::2] = before, within
        edges = np.empty(values.size + 1, np.intp)
        edges[0], edges[-1] = 0, self.negatives.size
        edges[1:-1:2], edges[2::2] = self.stairs.above, self.stairs.through
        return values.repeat(edges[1:] - edges[:-1])

    def split(self, segments: Array, places: Indices, counts: Indices) -> "Ranking":
        """The ranking within new segments, without sorting the scores again.

        Each row has its new segment, or one past the last, and its new place. `counts` has each
        segment's negatives and positives.
        """
        levels = np.arange(2 * self.stairs.ends.size + 1)
        classes = (
            (self.negatives, self.to_negatives(levels[::2], levels[1::2])),
            (self.positives, self.to_positives(levels[1::2])),
        )
        rows, keys, runs = [], [], []
        for (ranked, level), lengths in zip(classes, counts.T, strict=True):
            order = segments.take(ranked).argsort(kind="stable")[: lengths.sum()]
            rows.append(places.take(ranked.take(order)))
            keys.append(level.take(order) + (np.arange(lengths.size) * levels.size).repeat(lengths))
            runs.append(Runs(lengths))
        return Ranking(rows[1], rows[0], staircase(keys[1], keys[0]), runs[1], runs[0])


def rank(scores: Array, n_negative: int, lower: bool = False, threads: int = 1) -> Ranking:
    """Rank the scores of one segment, whose negatives come first. `lower` reverses the scale."""
    threads = worth(threads, scores.size)
    (negatives, negative_keys), (positives, positive_keys) = map_threads(
        lambda part: order_keys(to_keys(part, lower)),
        (scores[:n_negative], scores[n_negative:]),
        min(threads, 2),
    )
    positives += n_negative
    return unsegmented(positives, negatives, staircase(positive_keys, negative_keys, threads))


def unsegmented(positives: Indices, negatives: Indices, stairs: Staircase) -> Ranking:
    return Ranking(positives, negatives, stairs, _one_run(positives.size), _one_run(negatives.size))


def staircase(positives: Keys, negatives: Keys, threads: int = 1) -> Staircase:
    """The staircase of two classes' sorted keys."""
    ends = np.flatnonzero(last_of_run(positives))
    levels = positives if ends.size == positives.size else positives.take(ends)
    ends += 1
    if (threads := worth(threads, levels.size)) == 1:
        above = negatives.searchsorted(levels)
    else:
        shares = np.array_split(levels, threads)
        above = np.concatenate(map_threads(negatives.searchsorted, shares, threads))
    through = above
    if negatives.size:
        tied = np.flatnonzero(negatives.take(above, mode="clip") == levels)
        if tied.size:
            through = above.copy()
            through[tied] = negatives.searchsorted(levels.take(tied), "right")
    return Staircase(ends, above, through)


def count_steps(stairs: Staircase, n_positive: int, n_negative: int) -> Steps:
    """The steps of one segment of unweighted rows."""
    positives, negatives = np.array([[n_positive], [n_negative]], np.float64)
    return Steps(*counted(stairs), positives, negatives, _one_run(stairs.ends.size))


def counted(stairs: Staircase) -> tuple[Floats, Floats, Floats, Floats]:
    """Each step's `tp`, `fp`, `p` and `q` in rows, which doubles hold exactly."""
    tp = np.zeros(stairs.ends.size + 1)
    tp[1:] = stairs.ends
    fp = stairs.above.astype(np.float64)
    return tp[:-1], fp, tp[1:] - tp[:-1], stairs.through - fp


def _one_run(length: int) -> Runs:
    return Runs(np.array([length]))


def last_of_run(ordered: Array) -> Bools:
    last = np.ones(ordered.size, bool)
    np.not_equal(ordered[:-1], ordered[1:], out=last[:-1])
    return last


def running_total(values: Floats) -> Floats:
    """Sums of the first 0, 1, ... values."""
    totals = np.zeros(values.size + 1)
    np.cumsum(values, out=totals[1:])
    return totals
