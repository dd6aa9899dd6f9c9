"""Ranks each model in slices of its score, and brings the influence values back to the rows.

A block sends one *entry* for each distinct score of each class, with the weight of the rows that
share it. So ties meet in one slice, while the rows of a very common score stay spread out.
Pairs in this module hold the negatives and then the positives.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rocwise._arrays import Array, Floats, Runs, quietly
from rocwise._dask.blocks import Block
from rocwise._inference.metric import follows_prevalence
from rocwise._metrics.area import Area, extra_units
from rocwise._metrics.influence import Tally, shifts, tally, write_derivatives
from rocwise._ranking.ranking import last_of_run, rank, running_total
from rocwise._ranking.sort import Keys, order_keys
from rocwise._ranking.trace import Trace, trace
from rocwise._study.sizes import Sizes


class Job(NamedTuple):
    metrics: Sequence[Area]
    #: Of all rows.
    sizes: Sizes
    stratified: bool
    #: Of the curves.
    prevalence: float


class Entries(NamedTuple):
    """One block's part of one slice, for one model and class."""

    keys: Keys
    #: None where each is 1.
    weights: Floats | None
    #: The weight of the block's rows in the slices above.
    before: float


#: From a block to a slice: for each model, a pair.
Parcel = list[list[Entries]]


class Reply(NamedTuple):
    """From a slice to a block."""

    #: For each model a pair of (metrics, entries): the derivatives of the slice's own terms.
    values: list[list[Floats]]
    #: (models, metrics, sums): the pair of derivatives by a row above the slice, the fields of its
    #: `Tally`, and its sums with an extra unit.
    sums: Floats


class Home(NamedTuple):
    """What a block keeps of one class's rows."""

    #: For each model, each row's entry.
    places: list[Array]
    weights: Floats | None
    clusters: Array | None


class Ranked(NamedTuple):
    """What a block keeps once it has ranked the slice of its own number."""

    homes: list[Home]
    #: The slice's part of each model's curve.
    traces: list[Trace]


class Whole(NamedTuple):
    """What every block learns of one metric, for all the rows."""

    values: Floats
    #: With one more unit.
    extended: Floats
    #: For each model, the pair of sums of influence values.
    class_sums: Floats


def deal(bounds: Sequence[Keys], block: Block) -> tuple[list[Parcel], list[Home]]:
    homes = [Home([], rows.weights, rows.clusters) for rows in block]
    parcels: list[Parcel] = [[[] for _ in bounds] for _ in range(bounds[0].size + 1)]
    for model, own_bounds in enumerate(bounds):
        for rows, home in zip(block, homes, strict=True):
            keys, weights, places = _merge_ties(rows.keys[model], rows.weights)
            home.places.append(places)
            cuts = [0, *keys.searchsorted(own_bounds).tolist(), keys.size]
            before = cuts if weights is None else running_total(weights).take(cuts).tolist()
            for i, (start, stop) in enumerate(pairwise(cuts)):
                part = None if weights is None else weights[start:stop]
                parcels[i][model].append(Entries(keys[start:stop], part, before[i]))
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


@quietly
def rank_slice(job: Job, parcels: list[Parcel], homes: list[Home]) -> tuple[list[Reply], Ranked]:
    derivatives: list[list[list[Floats]]] = [[] for _ in parcels]
    sums, traces = [], []
    for of_model in zip(*parcels, strict=True):
        of_negatives, of_positives = zip(*of_model, strict=True)
        entries = of_negatives + of_positives
        ends = np.cumsum([part.keys.size for part in entries])
        keys = np.concatenate([part.keys for part in entries])
        ranking = rank(keys, int(ends[len(parcels) - 1]), lower=True)
        steps = ranking.steps(_weights(entries))
        steps = steps._replace(
            tp=steps.tp + sum(part.before for part in of_positives),
            fp=steps.fp + sum(part.before for part in of_negatives),
            positives=job.sizes.positives[0],
            negatives=job.sizes.negatives[0],
        )
        traces.append(trace(steps, job.prevalence))
        values = np.empty((len(job.metrics), keys.size))
        for metric, out in zip(job.metrics, values, strict=True):
            terms = metric.terms(steps)
            slopes = metric.slopes(steps, terms)
            from_above = [by[:1] for by in write_derivatives(ranking, slopes, out)]
            extended = metric.extended_sums(steps, extra_units(job.sizes))
            sums.append([*from_above, *tally(steps, terms, slopes), *extended])
        pieces = np.split(values, ends[:-1], axis=1)
        for block, own in enumerate(derivatives):
            own.append(pieces[block :: len(parcels)])
    shared = np.reshape(sums, (len(traces), len(job.metrics), -1))
    return [Reply(own, shared) for own in derivatives], Ranked(homes, traces)


def _weights(entries: Sequence[Entries]) -> Floats | None:
    if all(part.weights is None for part in entries):
        return None
    return np.concatenate(
        [np.ones(e.keys.size) if e.weights is None else e.weights for e in entries]
    )


@quietly
def collect(job: Job, replies: list[Reply], ranked: Ranked) -> tuple[list[Whole], Floats]:
    """Also gives the influence values of the block's rows: (metrics, models, rows)."""
    totals = job.sizes.positives[0], job.sizes.negatives[0]
    # For each slice, the sums over it and the slices below it: (metrics, sums, slices, models).
    from_here = np.cumsum([reply.sums for reply in replies[::-1]], axis=0)[::-1].transpose(
        2, 3, 0, 1
    )
    classes = Runs(np.array([home.places[0].size for home in ranked.homes]))
    wholes, influence = [], np.empty((len(job.metrics), len(ranked.traces), classes.ends[-1]))
    for place, (metric, sums) in enumerate(zip(job.metrics, from_here, strict=True)):
        whole, scale = Tally(*sums[2:5, 0]), metric.scale(*totals)
        shift = shifts(whole, *totals, follows_prevalence(metric))
        below = np.append(sums[:2, 1:], np.zeros_like(sums[:2, :1]), axis=1)
        for side, (home, rows) in enumerate(zip(ranked.homes, classes.slices, strict=True)):
            for model, places in enumerate(home.places):
                pieces = [reply.values[model][side][place] for reply in replies]
                values = np.repeat(
                    below[side, :, model] + shift[side, model], list(map(len, pieces))
                )
                values += np.concatenate(pieces)
                influence[place, model, rows] = (values / scale).take(places)
        own = np.array([whole.by_negatives, whole.by_positives])
        wholes.append(
            Whole(
                metric.value(whole.terms, *totals)[None],
                metric.extended_values(sums[5:, :1], extra_units(job.sizes)),
                (own.T + shift.T * job.sizes.classes.weight) / scale,
            )
        )
    for home, rows in zip(ranked.homes, classes.slices, strict=True):
        if home.weights is not None:
            influence[..., rows] *= home.weights
    return wholes, influence
