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
from rocwise._resampling.lanes import (
    LANES,
    add_bytes,
    any_lane,
    convert,
    full,
    load,
    on_stack,
    store,
)
from rocwise._resampling.sweep import NEGATIVES, POSITIVES, Walk, add_to, counts_of, segment
from rocwise._threads import map_threads

#: Rows of a class that are added up in bytes. Their counts come to about this much.
_WINDOW = 128
#: A sum of bytes that reaches this may have overflowed. While those of both classes stay below it,
#: their pairs fit in 16 bits.
_FULL = 255
_TOTALS = _WINDOW + 1, LANES
#: Columns of `Walk.edges`.
_ENDS, _ABOVE, _THROUGH = range(3)
#: About the rows in each piece of a long walk.
_PIECE = 2**20


def count_pairs(batch: Array, walk: Walk, out: Floats, threads: int) -> bool:
    """Fill in the lost pairs and the class totals of `out`: (blocks, segments, sums, lanes).

    It gives up and returns False if a sum overflows, as when a large cluster is drawn often.
    """
    if walk.units.size < 2 * _PIECE or walk.firsts.size > 2:
        return _count_pairs(batch, walk, out)

    def count_piece(number: int) -> tuple[bool, Floats]:
        sums = np.empty_like(out)
        return _count_pairs(batch, walk._replace(firsts=cuts[number : number + 2]), sums), sums

    cuts = np.linspace(0, len(walk.edges) - 1, walk.units.size // _PIECE + 1).astype(np.intp)
    out.fill(0)
    for counted, sums in map_threads(count_piece, range(cuts.size - 1), threads):
        if not counted:
            return False
        out[:, :, LOST] += sums[:, :, POSITIVES] * out[:, :, NEGATIVES]
        out += sums
    return True


@kernel
def _count_pairs(batch: Array, walk: Walk, out: Floats) -> bool:
    totals, cursors = on_stack(_TOTALS, np.uint8), on_stack((3, 2), np.uint64)
    # A tie is half a loss: the mean of the counts without the tied negatives and with them.
    sides = range(_ABOVE, _THROUGH + 1 if walk.tied else _THROUGH)
    for block, number in np.ndindex(out.shape[:2]):
        counts, part, sums = batch[block], segment(walk, number), out[block, number]
        for row in range(len(sums)):
            store(sums, row, full(0.0))
        for side in sides:
            cursors[side, 0], cursors[side, 1] = part.edges[0, _ENDS], 1
        first, last = int(part.edges[0, _THROUGH]), int(part.edges[-1, _THROUGH])
        for start in range(first, last + 1, _WINDOW):
            window = np.uint64(start), np.uint64(min(start + _WINDOW, last))
            most = negatives = _add_negatives(counts, part, window, totals)
            for side in sides:
                own = _add_positives(counts, part, window, totals, side, cursors[side], sums)
                most = np.maximum(most, own)
            if any_lane(most >= _FULL):
                return False
            add_to(sums, NEGATIVES, convert(negatives, np.float64))
        for row in LOST, POSITIVES:
            store(sums, row, load(sums, row, LANES) * (0.5 if walk.tied else 1.0))
    return True


@inline
def _add_negatives(counts: Array, walk: Walk, window: Any, totals: Array) -> Any:
    """Keep the total before each of the window's negatives, and after the last."""
    (start, stop), total = window, full(np.uint8(0))
    for row in range(start, stop):
        store(totals, row - start, total)
        total = add_bytes(total, counts_of(counts, walk, row))
    store(totals, stop - start, total)
    return total


@inline
def _add_positives(
    counts: Array, walk: Walk, window: Any, totals: Array, side: int, cursor: Array, sums: Floats
) -> Any:
    """Take the positives whose `side` lies in the window, and return their greatest sum of bytes.

    `cursor` is the next positive and its step.
    """
    (start, stop), edges, row, step = window, walk.edges, cursor[0], cursor[1]
    end, most = np.uint64(edges[-1, _ENDS]), full(np.uint8(0))
    while row < end and edges[step, side] <= stop:
        limit = min(row + np.uint64(_WINDOW), end)
        positives, lost = full(np.uint8(0)), full(np.uint16(0))
        while row < limit and edges[step, side] <= stop:
            own = counts_of(counts, walk, row)
            before = load(totals, edges[step, side] - start, LANES)
            positives = add_bytes(positives, own)
            lost += convert(own, np.uint16) * convert(before, np.uint16)
            row += np.uint64(1)
            step += np.uint64(row >= edges[step, _ENDS])
        weight, most = convert(positives, np.float64), np.maximum(most, positives)
        add_to(sums, LOST, convert(lost, np.float64) + weight * load(sums, NEGATIVES, LANES))
        add_to(sums, POSITIVES, weight)
    cursor[0], cursor[1] = row, step
    return most
