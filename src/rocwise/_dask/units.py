"""Sums over the independent units, rows or clusters, by the code that makes them in memory.

A cluster's rows are added up by class before they travel, and each sum then counts as one row.
Pairs in this module hold the negatives and then the positives.
"""

import operator
from collections.abc import Sequence
from decimal import Decimal
from functools import reduce
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rocwise._arrays import Array, Floats, Runs
from rocwise._dask.blocks import Block, join_ids
from rocwise._dask.slices import Job, Ranked, Reply, Whole, collect
from rocwise._inference.metric import Metric
from rocwise._inference.moments import Moments, adjust, centre, moments_of
from rocwise._ranking.trace import Trace
from rocwise._study.sizes import Census, Sizes
from rocwise._study.study import Study


class Outcome(NamedTuple):
    """All that the client gets from one block."""

    traces: list[Trace]
    #: This and the next have one for each metric.
    wholes: list[Whole]
    moments: list[Moments]


class Subtotals(NamedTuple):
    """One block's sums for one class of some clusters."""

    ids: Array
    #: The weight, then the influence on each metric and model: (sums, clusters).
    sums: Floats


def sum_rows(job: Job, replies: list[Reply], ranked: Ranked) -> Outcome:
    """The last round where rows are the units."""
    wholes, influence = collect(job, replies, ranked)
    study = Study(np.array([[home.places[0].size for home in ranked.homes]]), ())
    return _summed(job, Outcome(ranked.traces, wholes, []), study, influence)


def send_clusters(
    job: Job, replies: list[Reply], ranked: Ranked
) -> tuple[list[tuple[Subtotals, ...]], Outcome]:
    wholes, influence = collect(job, replies, ranked)
    lines = influence.reshape(len(job.metrics) * influence.shape[1], influence.shape[2])
    return subtotals(ranked.homes, lines, len(replies)), Outcome(ranked.traces, wholes, [])


def sum_clusters(job: Job, received: list[tuple[Subtotals, ...]], kept: Outcome) -> Outcome:
    """The last round where there are clusters."""
    study, lines = as_rows(received)
    return _summed(job, kept, study, lines.reshape(len(job.metrics), len(kept.traces), len(study)))


def _summed(job: Job, outcome: Outcome, study: Study, influence: Floats) -> Outcome:
    for metric, whole, own in zip(job.metrics, outcome.wholes, influence, strict=True):
        outcome.moments.append(
            moments_in(study, own, whole.class_sums, metric, job.sizes, job.stratified)
        )
    return outcome


def moments_in(
    study: Study,
    influence: Floats,
    class_sums: Floats,
    metric: Metric,
    sizes: Sizes,
    stratified: bool,
) -> Moments:
    """Of some units. `class_sums` and `sizes` are those of all rows."""
    if stratified:
        centre(influence, study, sizes, class_sums)
    adjust(influence, study, sizes, metric.kind.is_area or stratified)
    return moments_of(influence, study)


def total(parts: Sequence[Any]) -> Any:
    return reduce(operator.add, parts)


def send_cluster_sizes(n_blocks: int, block: Block) -> tuple[list[tuple[Subtotals, ...]], None]:
    n_rows = sum(rows.keys[0].size for rows in block)
    return subtotals(block, np.empty((0, n_rows)), n_blocks), None


def count_clusters(received: list[tuple[Subtotals, ...]], kept: None) -> tuple[Census, Array]:
    sizes = as_rows(received)[0].sizes
    return sizes.classes, sizes.n_units


def subtotals(classes: Sequence[Any], lines: Floats, n_blocks: int) -> list[tuple[Subtotals, ...]]:
    """A pair for each block. Even a huge cluster travels as two columns from each."""
    parcels = []
    runs = Runs(np.array([rows.clusters.size for rows in classes]))
    for rows, run in zip(classes, runs.slices, strict=True):
        codes, ids = pd.factorize(rows.clusters)
        sums = np.array(
            [np.bincount(codes, line) for line in (rows.weights, *lines[:, run])], float
        )
        owners = (_hashes(ids) % n_blocks).astype(np.min_scalar_type(n_blocks))
        order, counts = owners.argsort(kind="stable"), np.bincount(owners, minlength=n_blocks)
        shares = (order[own] for own in Runs(counts).slices)
        parcels.append([Subtotals(ids.take(own), sums.take(own, axis=1)) for own in shares])
    return list(zip(*parcels, strict=True))


def _hashes(ids: Array) -> Array:
    """The same in every process, and for equal ids of different types, such as 7 and 7.0."""
    if ids.dtype != object:
        return pd.util.hash_array(ids.astype(np.float64) + 0.0, categorize=False)
    hashes = pd.util.hash_array(np.array(list(map(str, ids)), object), categorize=False)
    if any(kind is not str for kind in set(map(type, ids))):
        numeric = np.array([isinstance(name, Real | Decimal) for name in ids])
        hashes[numeric] = _hashes(ids[numeric].astype(np.float64))
    return hashes


def as_rows(received: Sequence[tuple[Subtotals, ...]]) -> tuple[Study, Floats]:
    classes = list(zip(*received, strict=True))
    parts = [part for of_class in classes for part in of_class]
    counts = np.array([[sum(part.ids.size for part in of_class) for of_class in classes]])
    codes, _ = pd.factorize(join_ids([part.ids for part in parts]))
    sums = np.concatenate([part.sums for part in parts], axis=1)
    return Study(counts, (), sums[0], codes), sums[1:]
