"""A ranking cut into ranges of the score, which threads can sort and count without merging."""

from collections.abc import Sequence

import numpy as np

from rocwise._arrays import Array, Bools
from rocwise._ranking.sort import Keys

_SAMPLED = 2000
#: Each range reads all rows to find its own, so more ranges than this gain nothing.
_MOST = 4


def choose_ranges(scores: Array, positive: Bools, count: int) -> list[tuple[Array, Array]]:
    """Ranges of about equal work, the highest first: each one's upper and lower limit, or none."""
    count = min(count, _MOST)
    if count == 1:
        return [(scores[:0], scores[:0])]
    every = max(1, scores.size // _SAMPLED) | 1
    # A positive is searched for as well as sorted, which about triples its cost.
    sample = np.sort(scores[::every].repeat(1 + 2 * positive[::every]))
    sample = sample[sample == sample]
    limits = sample[np.arange(count - 1, 0, -1) * sample.size // count] if sample.size else sample
    return [(limits[max(i - 1, 0) : i], limits[i : i + 1]) for i in range(limits.size + 1)]


def within(scores: Array, limits: tuple[Array, Array], rows: Bools) -> Bools:
    """Those of `rows` whose score is below the upper limit, and not below the lower one."""
    for upper in limits[0]:
        rows = rows & (scores < upper)
    for lower in limits[1]:
        rows = rows & (scores >= lower)
    return rows


def key_at(ranges: Sequence[Keys], place: int) -> np.int64:
    """The key at a place in the ranges' joint order."""
    for keys in ranges:
        if place < keys.size:
            break
        place -= keys.size
    return keys[place]
