"""A model's ROC curve as a staircase, walked from the highest score down.

There is one step for each distinct score of a positive row. Before a step the curve runs level
past the negatives that score higher. The step then rises by its positives, and leans by the
negatives that tie with them.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rocwise._arrays import Array, Bools, Floats, Indices
from rocwise._ranking.sort import Keys, order_keys, to_keys
from rocwise._threads import map_threads, worth


class Staircase(NamedTuple):
    """For each step, positions in the two classes' sorted rows."""

    ends: Indices  #: positives at or above the step's score
    above: Indices  #: negatives above it
    through: Indices  #: negatives at or above it

    def without_seams(self) -> "Staircase":
        """Join the steps that no negative separates. The line that they draw stays the same."""
        keep = np.ones(self.ends.size, bool)
        np.not_equal(self.above[:-1], self.through[1:], out=keep[:-1])
        kept = np.flatnonzero(keep)
        return Staircase(*(column.take(kept) for column in self))


class Steps(NamedTuple):
    """A staircase in counts, or in sums of weights."""

    tp: Floats  #: positives before the step
    fp: Floats  #: negatives before the step
    p: Floats  #: positives in it
    q: Floats  #: negatives in it
    positives: float  #: all positives
    negatives: float  #: all negatives


@dataclass(frozen=True)
class Ranking:
    """Each class's rows from the highest score down, and the staircase that they make."""

    positives: Indices
    negatives: Indices
    stairs: Staircase

    def steps(self, weights: Floats | None) -> Steps:
        if weights is None:
            return count_steps(self.stairs, self.positives.size, self.negatives.size)
        ends, above, through = self.stairs
        of_positives = weights.take(self.positives)
        tp, fp = running_total(of_positives), running_total(weights.take(self.negatives))
        starts = _starts(ends)
        # Each step's weight is summed anew: a difference of running totals could round to zero.
        p = np.add.reduceat(of_positives, starts) if ends.size else np.empty(0)
        before = fp.take(above)
        return Steps(tp.take(starts), before, p, fp.take(through) - before, tp[-1], fp[-1])


def rank(scores: Array, n_negative: int, lower: bool = False, threads: int = 1) -> Ranking:
    """Rank the scores of a sample whose negatives come first. `lower` reverses the scale."""
    (negatives, negative_keys), (positives, positive_keys) = map_threads(
        lambda part: order_keys(to_keys(part, lower)),
        (scores[:n_negative], scores[n_negative:]),
        min(worth(threads, scores.size), 2),
    )
    stairs = staircase(positive_keys, negative_keys)
    return Ranking(positives + n_negative, negatives, stairs)


def staircase(positives: Keys, negatives: Keys) -> Staircase:
    """The staircase of two classes' sorted keys."""
    ends = np.flatnonzero(last_of_run(positives))
    levels = positives if ends.size == positives.size else positives.take(ends)
    ends += 1
    above = negatives.searchsorted(levels)
    through = above
    if negatives.size:
        tied = np.flatnonzero(negatives.take(above, mode="clip") == levels)
        if tied.size:
            through = above.copy()
            through[tied] = negatives.searchsorted(levels.take(tied), "right")
    return Staircase(ends, above, through)


def count_steps(stairs: Staircase, n_positive: int, n_negative: int) -> Steps:
    """The steps of unweighted rows. Doubles hold these counts exactly."""
    tp = np.zeros(stairs.ends.size + 1)
    tp[1:] = stairs.ends
    fp = stairs.above.astype(np.float64)
    return Steps(tp[:-1], fp, tp[1:] - tp[:-1], stairs.through - fp, n_positive, n_negative)


def last_of_run(ordered: Array) -> Bools:
    last = np.ones(ordered.size, bool)
    np.not_equal(ordered[:-1], ordered[1:], out=last[:-1])
    return last


def running_total(values: Floats) -> Floats:
    """Sums of the first 0, 1, ... values."""
    totals = np.zeros(values.size + 1)
    np.cumsum(values, out=totals[1:])
    return totals


def _starts(ends: Indices) -> Indices:
    return np.concatenate(([0], ends))[:-1]
