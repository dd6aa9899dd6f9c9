"""The sweep: one pass down a model's staircase, for a block of resamples at once.

`_advance` moves by one step. The kernels differ only in what they keep of the steps that it gives:
areas, the best corner, or the points where the curve crosses given levels.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from rocwise._arrays import Array, Floats
from rocwise._ranking import formulas
from rocwise._ranking.formulas import BETWEEN_FP, BETWEEN_TP, INTEGRAL, LOST, RECTANGLES, SLACK
from rocwise._resampling.jit import OPTIONS, inline, kernel
from rocwise._resampling.lanes import LANES, any_lane, convert, full, load, prefetch, store

#: The rows of `sum_areas`' output that follow those of the `formulas`' terms.
POSITIVES, NEGATIVES = BETWEEN_TP + 1, BETWEEN_TP + 2
#: Rows of the other kernels' output.
TP, FP, STEP, CORNER_TP, CORNER_FP = range(5)

#: How many rows ahead counts are fetched. `Walk.units` has this many spare places at its end.
AHEAD = 128
#: Merits this close are equal.
_ROUNDING = 1e-14


class Walk(NamedTuple):
    """A model's rows in the order of the sweep: the positives downwards, then the negatives."""

    units: Array  #: the unit whose count each row takes
    weights: Floats  #: of each row, or empty
    #: For each step: the end in `units` of its positives, of the negatives above it, and of those
    #: that tie with it. A line before each segment's steps, and one after the last, has the starts.
    edges: Array
    #: Where those lines are.
    firsts: Array
    tied: bool  #: whether any step holds a negative
    #: Whether `count_pairs` can take it, and would gain by it.
    countable: bool


@inline
def segment(walk: Walk, number: int) -> Walk:
    """The kernels walk one segment at a time."""
    edges = walk.edges[walk.firsts[number] : walk.firsts[number + 1] + 1]
    return Walk(walk.units, walk.weights, edges, walk.firsts, walk.tied, walk.countable)


for _formula in (
    formulas.ratio,
    formulas.clip,
    formulas.lost_pairs,
    formulas.precision_integral,
    formulas.precision_rectangle,
    formulas.reached,
    formulas.area_between_fp,
    formulas.area_between_tp,
    formulas.merit,
):
    inline(_formula)


@overload(formulas.log_growth, jit_options={"forceinline": True, **OPTIONS}, strict=False)
def _vector_log_growth(start: Any, gain: Any) -> Any:
    def log_growth(start: Any, gain: Any) -> Any:
        # There is no vector logarithm, but this one is 2 atanh(z) with z = gain / (2 start + gain).
        # The series ends where its first omitted term is under 1e-15 of the sum.
        if not any_lane(gain * 32.0 > start):
            z = gain / (start + start + gain)
            square = z * z
            return (z + z) * (1.0 + square * (1 / 3 + square * (1 / 5 + square * (1 / 7))))
        # The start is doubled until it is within a factor of sqrt(2) of the end.
        near, doublings, reach = start, full(0.0), (start + gain) * 0.5**0.5
        while any_lane(reach > near):
            doublings += convert(reach > near, np.float64)
            near = np.where(reach > near, near + near, near)
        z = (gain + (start - near)) / (start + near + gain)
        square, series = z * z, full(1 / 19)
        for odd in range(17, 0, -2):
            series = series * square + 1 / odd
        return (z + z) * series + doublings * math.log(2)

    return log_growth


@inline
def counts_of(counts: Array, walk: Walk, row: Any) -> Any:
    """A row's count in each resample. Those of a later row are fetched meanwhile."""
    prefetch(counts, walk.units[row + np.uint64(AHEAD)])
    return load(counts, walk.units[row], LANES)


@inline
def _total(counts: Array, walk: Walk, start: int, stop: int) -> Any:
    """The weight that each resample gives to a run of rows."""
    if walk.weights.size:
        weight = full(0.0)
        for row in range(np.uint64(start), np.uint64(stop)):
            weight += convert(counts_of(counts, walk, row), np.float64) * walk.weights[row]
        return weight
    count = full(np.uint32(0))
    for row in range(np.uint64(start), np.uint64(stop)):
        count += convert(counts_of(counts, walk, row), np.uint32)
    return convert(count, np.float64)


@inline
def _advance(counts: Array, walk: Walk, step: int, fp: Any) -> Any:
    """The false positives before a step, and the step's positives."""
    edges = walk.edges
    fp += _total(counts, walk, edges[step, 2], edges[step + 1, 1])
    return fp, _total(counts, walk, edges[step, 0], edges[step + 1, 0])


@inline
def _is_tied(walk: Walk, step: int) -> bool:
    return walk.edges[step + 1, 1] < walk.edges[step + 1, 2]


@inline
def _tied(counts: Array, walk: Walk, step: int) -> Any:
    """The step's negatives."""
    return _total(counts, walk, walk.edges[step + 1, 1], walk.edges[step + 1, 2])


@inline
def add_to(out: Floats, row: int, values: Any) -> None:
    store(out, row, load(out, row, LANES) + values)


@kernel
def class_totals(counts: Array, walk: Walk, out: Floats) -> None:
    for number in range(len(out)):
        first, last = walk.edges[walk.firsts[number]], walk.edges[walk.firsts[number + 1]]
        store(out[number], TP, _total(counts, walk, first[0], last[0]))
        store(out[number], FP, _total(counts, walk, first[2], last[2]))


@kernel
def sum_areas(batch: Array, walk: Walk, wanted: int, given: Floats, out: Floats) -> None:
    """Add up the steps' terms for the ROC AUC, and for each area whose bit is set in `wanted`.

    `out` is (blocks, segments, sums, lanes). For each block and segment, or else for all, the rows
    of `given` are the weight of a negative in precision, the two limits of a partial area, and the
    total of the negatives.
    """
    for block, number in np.ndindex(out.shape[:2]):
        part, sums = segment(walk, number), out[block, number]
        own = given[block % given.shape[0], number % given.shape[1]]
        for row in range(NEGATIVES + 1):
            store(sums, row, full(0.0))
        # The compiler makes leaner loops of the two common cases.
        if wanted == 0:
            _sum_areas(batch[block], part, 0, own, sums)
        elif wanted == 1 << INTEGRAL:
            _sum_areas(batch[block], part, 1 << INTEGRAL, own, sums)
        else:
            _sum_areas(batch[block], part, wanted, own, sums)


@inline
def _sum_areas(counts: Array, walk: Walk, wanted: int, given: Floats, out: Floats) -> None:
    # The running totals live in `out`, since vectors of doubles would overfill the registers.
    for step in range(len(walk.edges) - 2):
        fp, p = _advance(counts, walk, step, load(out, NEGATIVES, LANES))
        if _is_tied(walk, step):
            _add_step(fp, p, _tied(counts, walk, step), True, wanted, given, out)
        else:  # Adding minus zero changes no double, so the compiler drops those sums.
            _add_step(fp, p, full(-0.0), False, wanted, given, out)
    add_to(out, NEGATIVES, _total(counts, walk, walk.edges[-2, 2], walk.edges[-1, 2]))


@inline
def _add_step(fp: Any, p: Any, q: Any, tied: bool, wanted: int, given: Floats, out: Floats) -> None:
    add_to(out, LOST, formulas.lost_pairs(fp, p, q))
    store(out, NEGATIVES, fp + q)
    if wanted:
        tp, factor = load(out, POSITIVES, LANES), load(given, 0, LANES)
        if wanted & 1 << INTEGRAL:
            share = formulas.ratio(p, p + q * factor) if tied else full(1.0)
            add_to(
                out, INTEGRAL, formulas.precision_integral(tp, fp * factor, p, q * factor, share)
            )
        if wanted & 1 << RECTANGLES:
            add_to(out, RECTANGLES, formulas.precision_rectangle(tp, fp * factor, p, q * factor))
        if wanted & 1 << BETWEEN_FP:
            low, high = load(given, 1, LANES), load(given, 2, LANES)
            add_to(out, BETWEEN_FP, formulas.area_between_fp(fp, p, q, low, high))
        if wanted & 1 << BETWEEN_TP:
            low, high, tn = load(given, 1, LANES), load(given, 2, LANES), load(given, 3, LANES)
            add_to(out, BETWEEN_TP, formulas.area_between_tp(tp, tn - fp, p, q, low, high))
    add_to(out, POSITIVES, p)


@kernel
def best_corner(
    counts: Array, walk: Walk, totals: Floats, ratio: float, topleft: bool, out: Floats
) -> None:
    """The end of the step with the greatest merit, the first of equals. Step -1 is the origin."""
    positives, negatives = load(totals, TP, LANES), load(totals, FP, LANES)
    tp, fp = full(0.0), full(0.0)
    best = formulas.merit(full(1.0), fp, ratio, topleft)
    store(out, STEP, full(-1.0))
    for step in range(len(walk.edges) - 2):
        fp, p = _advance(counts, walk, step, fp)
        tp += p
        if _is_tied(walk, step):
            fp += _tied(counts, walk, step)
        merit = formulas.merit(1.0 - tp / positives, fp / negatives, ratio, topleft)
        better = merit > best + _ROUNDING
        if any_lane(better):
            best = np.where(better, merit, best)
            store(out, TP, np.where(better, tp, load(out, TP, LANES)))
            store(out, FP, np.where(better, fp, load(out, FP, LANES)))
            store(out, STEP, np.where(better, step, load(out, STEP, LANES)))


@kernel
def cross_levels(
    counts: Array,
    walk: Walk,
    total: Floats,
    factor: Floats,
    levels: Floats,
    of: tuple[bool, bool],
    work: Floats,
    out: Floats,
) -> None:
    """Where the curve reaches ascending shares `of` the false positives, the true ones, or both.

    `out[level]` gets the interpolated point, and the best corner that meets the level: the best
    within a false-positive rate, or the first to reach a true-positive rate. That of the first
    level then takes in the positives that cost no negative. Among both, a negative counts `factor`
    times. `levels` ends with infinity, and `work` is eight rows of zeros.
    """
    (of_fp, of_tp), (crossed, target, pending) = of, (5, 6, 7)
    store(work, target, load(total, 0, LANES) * levels[0])
    slack = 1 / SLACK if of_fp else SLACK
    tp, fp, corner, corner_fp = full(0.0), full(0.0), full(-1.0), full(0.0)
    n_steps = len(walk.edges) - 2
    for step in range(n_steps + 1):
        if step < n_steps:
            (fp, p), q = _advance(counts, walk, step, fp), _tied(counts, walk, step)
        else:  # The last level run takes in every level that is left.
            fp, p, q = full(2.0**1000), full(0.0), full(0.0)
        start, gain = (fp, q) if of_fp else (tp, p)
        if of_fp and of_tp:
            weight = load(factor, 0, LANES)
            start, gain = start * weight + tp, gain * weight + p
        while any_lane((start + gain) * slack > load(work, target, LANES)):
            level = load(work, target, LANES)
            share = formulas.reached(start, gain, level)
            store(work, crossed, convert((start + gain) * slack > level, np.float64))
            store(work, TP, tp + p * share)
            store(work, FP, level if of_fp else fp + q * share)
            store(work, STEP, corner if of_fp else full(np.float64(step)))
            store(work, CORNER_TP, tp if of_fp else tp + p)
            store(work, CORNER_FP, corner_fp if of_fp else fp + q)
            for lane in range(LANES):
                if work[crossed, lane]:
                    index = int(work[pending, lane])
                    for row in range(crossed):
                        out[index, row, lane] = work[row, lane]
                    work[pending, lane] += 1
                    work[target, lane] = total[lane] * levels[index + 1]
        tp, fp = tp + p, fp + q
        if not of_fp:
            first = out[0]
            free = load(first, CORNER_FP, LANES) >= np.where(p > 0.0, fp, np.inf)
            if any_lane(free):
                store(first, STEP, np.where(free, step, load(first, STEP, LANES)))
                store(first, CORNER_TP, np.where(free, tp, load(first, CORNER_TP, LANES)))
        # A step without a positive in this resample is no better, unless it is rows that count.
        gained = (p + q if of_tp else p) > 0.0
        corner, corner_fp = np.where(gained, step, corner), np.where(gained, fp, corner_fp)
