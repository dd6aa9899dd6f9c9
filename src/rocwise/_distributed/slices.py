"""Ranks each model in slices of its score, and brings the influence values back to the rows.

A block sends one *entry* for each distinct score of each class, with the weight of the rows that
share it. So ties meet in one slice, while the rows of a very common score stay spread out.
Pairs in this module hold the negatives and then the positives.
"""

from collections.abc import Sequence
from dataclasses import astuple
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rocwise._arrays import Array, Floats
from rocwise._distributed.blocks import Block
from rocwise._metrics.areas import Metric
from rocwise._metrics.influence import Tally, class_sums, influence, shifts, tally
from rocwise._metrics.trace import Trace, trace
from rocwise._ranking.ranking import last_of_run, rank, running_total
from rocwise._ranking.sort import Keys, order_keys


class Entries(NamedTuple):
    """One block's part of one slice, for one model and class."""

    keys: Keys
    #: None where each is 1.
    weights: Floats | None
    #: The weight of the block's rows in the slices above.
    before: float


class Parcel(NamedTuple):
    """From a block to a slice."""

    #: The weight of each class in the whole block.
    totals: list[float]
    #: For each model, a pair.
    entries: list[list[Entries]]


class Reply(NamedTuple):
    """From a slice to a block."""

    #: For each model a pair of (metrics, entries): influence values, short of their shifts.
    values: list[list[Floats]]
    #: The slice's: (models, metrics, the fields of a `Tally`).
    tallies: Floats
    #: The slice's sums of terms below an unseen negative: (models, metrics).
    shadowed: Floats


class Home(NamedTuple):
    """What a block keeps of one class's rows."""

    #: For each model, each row's entry.
    places: list[Array]
    weights: Floats | None
    clusters: Array | None


class Ranked(NamedTuple):
    """What a block keeps once it has ranked the slice of its own number."""

    homes: list[Home]
    #: The weight of each class in all blocks.
    totals: list[float]
    #: The slice's part of each model's curve.
    traces: list[Trace]


class Whole(NamedTuple):
    """What every block learns of all the rows. Each has the shape (metrics, models)."""

    estimates: Floats
    #: As in `Evidence`, or else the estimates.
    shadowed: Floats
    #: The sum of the positives' influence values.
    of_positives: Floats


def deal(bounds: Sequence[Keys], block: Block) -> tuple[list[Parcel], list[Home]]:
    homes = [Home([], rows.weights, rows.clusters) for rows in block]
    totals = [float(r.keys[0].size if r.weights is None else r.weights.sum()) for r in block]
    parcels = [Parcel(totals, [[] for _ in bounds]) for _ in range(bounds[0].size + 1)]
    for model, own_bounds in enumerate(bounds):
        for rows, home in zip(block, homes, strict=True):
            keys, weights, places = _merge_ties(rows.keys[model], rows.weights)
            home.places.append(places)
            cuts = [0, *keys.searchsorted(own_bounds).tolist(), keys.size]
            before = cuts if weights is None else running_total(weights).take(cuts).tolist()
            for i, (start, stop) in enumerate(pairwise(cuts)):
                part = None if weights is None else weights[start:stop]
                parcels[i].entries[model].append(Entries(keys[start:stop], part, before[i]))
    return parcels, homes


def _merge_ties(keys: Keys, weights: Floats | None) -> tuple[Keys, Floats | None, Array]:
    """The distinct keys in order, their weights, and each row's place among them."""
    order, keys = order_keys(keys)
    last = last_of_run(keys)
    places = np.empty(keys.size, np.uint32)
    places[order] = last.cumsum(dtype=np.uint32) - last
    if weights is None and last.all():
        return keys, None, places
    return keys[last], np.bincount(places, weights).astype(np.float64, copy=False), places


def rank_slice(
    metrics: Sequence[Metric],
    counts: tuple[int, int],
    prevalence: float | None,
    parcels: list[Parcel],
    homes: list[Home],
) -> tuple[list[Reply], Ranked]:
    """`counts` has the rows of each class in all blocks."""
    negatives, positives = np.sum([parcel.totals for parcel in parcels], axis=0).tolist()
    n_models = len(parcels[0].entries)
    tallies = np.empty((n_models, len(metrics), len(astuple(Tally()))))
    shadowed = np.empty((n_models, len(metrics)))
    replies, traces = [Reply([], tallies, shadowed) for _ in parcels], []
    for model in range(n_models):
        of_negatives, of_positives = zip(*(p.entries[model] for p in parcels), strict=True)
        entries = of_negatives + of_positives
        ends = np.cumsum([part.keys.size for part in entries])
        keys = np.concatenate([part.keys for part in entries])
        ranking = rank(keys, int(ends[len(parcels) - 1]), lower=True)
        steps = ranking.steps(_weights(entries))
        steps = steps._replace(
            tp=steps.tp + sum(part.before for part in of_positives),
            fp=steps.fp + sum(part.before for part in of_negatives),
            positives=positives,
            negatives=negatives,
        )
        traces.append(trace(steps, prevalence or positives / (positives + negatives)))
        values = np.empty((len(metrics), keys.size))
        for place, metric in enumerate(metrics):
            own, slopes = tally(metric, steps)
            tallies[model, place], shadowed[model, place] = astuple(own), own.area
            if unseen := metric.unseen_weight(positives, negatives, counts[::-1]):
                shadowed[model, place] = metric.terms(steps._replace(fp=steps.fp + unseen)).sum()
            # The other slices' tallies are not known yet: `collect` adds what they change.
            influence(metric, ranking, steps, slopes, Tally(), None, values[place])
        pieces = np.split(values, ends[:-1], axis=1)
        for block, reply in enumerate(replies):
            reply.values.append(pieces[block :: len(parcels)])
    return replies, Ranked(homes, [negatives, positives], traces)


def _weights(entries: Sequence[Entries]) -> Floats | None:
    if all(part.weights is None for part in entries):
        return None
    return np.concatenate(
        [np.ones(e.keys.size) if e.weights is None else e.weights for e in entries]
    )


def collect(
    metrics: Sequence[Metric], replies: list[Reply], ranked: Ranked
) -> tuple[Whole, list[Floats]]:
    """Also gives the influence values of the block's rows: a pair of (metrics, models, rows)."""
    negatives, positives = ranked.totals
    # For each slice, the sum of its own tally and of those below it.
    from_here = np.cumsum([reply.tallies for reply in replies[::-1]], axis=0)[::-1]
    below = np.concatenate([from_here[1:], np.zeros_like(from_here[:1])])
    shadowed = np.sum([reply.shadowed for reply in replies], axis=0)
    shape = len(metrics), from_here.shape[1]
    found = Whole(np.empty(shape), np.empty(shape), np.empty(shape))
    of_rows = [np.empty((*shape, home.places[0].size)) for home in ranked.homes]
    for place, model in np.ndindex(shape):
        metric, whole = metrics[place], Tally(*from_here[0, model, place])
        found.estimates[place, model] = metric.value(whole.area, positives, negatives)
        found.shadowed[place, model] = metric.value(shadowed[model, place], positives, negatives)
        found.of_positives[place, model] = class_sums(metric, positives, negatives, whole)
        # A tally of arrays gives all the slices' shifts at once.
        pair = shifts(metric, positives, negatives, whole, Tally(*below[:, model, place].T))
        for side, (home, shift) in enumerate(zip(ranked.homes, pair[::-1], strict=True)):
            pieces = [reply.values[model][side][place] for reply in replies]
            values = np.repeat(shift / metric.scale(positives, negatives), list(map(len, pieces)))
            values += np.concatenate(pieces)
            of_rows[side][place, model] = values.take(home.places[model])
    for home, of_class in zip(ranked.homes, of_rows, strict=True):
        if home.weights is not None:
            of_class *= home.weights
    return found, of_rows
