"""The sweep for the ROC AUC alone, in integers and without a branch for each step.

Where the classes mingle, the processor cannot foresee where a step ends. So this sweep takes a
window of negatives and keeps their running totals. Each positive that falls in the window then
looks up how many negatives outrank it. The sums are exactly those of `sweep.sum_areas`. The rows
must be unweighted, and each step must hold a positive.
"""

from typing import Any

import numpy as np

from rocwise._arrays import Array, Floats
from rocwise._ranking.formulas import LOST
from rocwise._resampling.jit import inline, kernel
from rocwise._resampling.lanes import LANES, convert, full, load, on_stack, store
from rocwise._resampling.sweep import NEGATIVES, POSITIVES, Walk, add_to, counts_of, segment
from rocwise._threads import map_threads

#: A count is a byte. So this many rows of each class add up to less than 2^16, and their pairs to
#: less than 2^31: no sum can overflow.
_WINDOW, _POSITIVES_AT_ONCE = 128, 256
_TOTALS = _WINDOW + 1, LANES
#: Columns of `Walk.edges`.
_ENDS, _ABOVE, _THROUGH = range(3)
#: About the rows in each piece of a long walk.
_PIECE = 2**20


def count_pairs(batch: Array, walk: Walk, out: Floats, threads: int) -> None:
    """Fill in the lost pairs and the class totals of `out`: (blocks, segments, sums, lanes)."""
    if walk.units.size < 2 * _PIECE or walk.firsts.size > 2:
        _count_pairs(batch, walk, out)
        return

    def count_piece(number: int) -> Floats:
        sums = np.empty_like(out)
        _count_pairs(batch, walk._replace(firsts=cuts[number : number + 2]), sums)
        return sums

    cuts = np.linspace(0, len(walk.edges) - 1, walk.units.size // _PIECE + 1).astype(np.intp)
    out.fill(0)
    for sums in map_threads(count_piece, range(cuts.size - 1), threads):
        out[:, :, LOST] += sums[:, :, POSITIVES] * out[:, :, NEGATIVES]
        out += sums


@kernel
def _count_pairs(batch: Array, walk: Walk, out: Floats) -> None:
    totals, cursors = on_stack(_TOTALS, np.uint16), on_stack((3, 2), np.uint64)
    for block, number in np.ndindex(out.shape[:2]):
        counts, part, sums = batch[block], segment(walk, number), out[block, number]
        for row in range(len(sums)):
            store(sums, row, full(0.0))
        # A tie is half a loss: the mean of the counts without the tied negatives and with them.
        sides = range(_ABOVE, _THROUGH + 1 if walk.tied else _THROUGH)
        for side in sides:
            cursors[side, 0], cursors[side, 1] = part.edges[0, _ENDS], 1
        first, last = int(part.edges[0, _THROUGH]), int(part.edges[-1, _THROUGH])
        for start in range(first, last + 1, _WINDOW):
            window = np.uint64(start), np.uint64(min(start + _WINDOW, last))
            total = _add_negatives(counts, part, window, totals)
            for side in sides:
                _add_positives(counts, part, window, totals, side, cursors[side], sums)
            add_to(sums, NEGATIVES, convert(total, np.float64))
        if walk.tied:
            for row in LOST, POSITIVES:
                store(sums, row, load(sums, row, LANES) * 0.5)


@inline
def _add_negatives(counts: Array, walk: Walk, window: Any, totals: Array) -> Any:
    """Keep the total before each of the window's negatives, and after the last."""
    (start, stop), total = window, full(np.uint16(0))
    for row in range(start, stop):
        store(totals, row - start, total)
        total += convert(counts_of(counts, walk, row), np.uint16)
    store(totals, stop - start, total)
    return total


@inline
def _add_positives(
    counts: Array, walk: Walk, window: Any, totals: Array, side: int, cursor: Array, sums: Floats
) -> None:
    """Take the positives whose `side` lies in the window. `cursor` is the next one and its step."""
    (start, stop), edges, row, step = window, walk.edges, cursor[0], cursor[1]
    end = np.uint64(edges[-1, _ENDS])
    while row < end and edges[step, side] <= stop:
        limit = min(row + np.uint64(_POSITIVES_AT_ONCE), end)
        positives, lost = full(np.uint16(0)), full(np.uint32(0))
        while row < limit and edges[step, side] <= stop:
            own, before = (
                counts_of(counts, walk, row),
                load(totals, edges[step, side] - start, LANES),
            )
            positives += convert(own, np.uint16)
            lost += convert(own, np.uint32) * convert(before, np.uint32)
            row += np.uint64(1)
            step += np.uint64(row >= edges[step, _ENDS])
        weight = convert(positives, np.float64)
        add_to(sums, LOST, convert(lost, np.float64) + weight * load(sums, NEGATIVES, LANES))
        add_to(sums, POSITIVES, weight)
    cursor[0], cursor[1] = row, step
