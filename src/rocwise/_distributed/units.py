"""Sums over the independent units, rows or clusters, from which variances and sizes follow.

Pairs in this module hold the negatives and then the positives.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from decimal import Decimal
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rocwise._arrays import Array, Floats
from rocwise._distributed.blocks import Block, join_ids
from rocwise._distributed.slices import Ranked, Reply, Whole, collect
from rocwise._metrics.areas import Metric
from rocwise._metrics.trace import Trace
from rocwise._sample.sample import Grouping
from rocwise._uncertainty.design import by_unit, small_sample_factor
from rocwise._uncertainty.moments import Moments, moments_of


@dataclass(frozen=True)
class Census:
    """Those of separate units add up."""

    n_units: int
    #: For each class: the units that have any of it, their weight, and the sum of its squares.
    counts: Array
    weights: Floats
    squares: Floats

    def __add__(self, other: "Census") -> "Census":
        return Census(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))


class Outcome(NamedTuple):
    """All that the client gets from one block."""

    whole: Whole
    traces: list[Trace]
    census: Census
    #: For each metric. Those of clusters still lack the small-sample factor.
    moments: list[Moments]


class Subtotals(NamedTuple):
    """One block's sums for some clusters."""

    ids: Array
    #: The weight of each class, then the influence on each metric and model: (sums, clusters).
    sums: Floats


class Kept(NamedTuple):
    whole: Whole
    traces: list[Trace]


def sum_rows(
    metrics: Sequence[Metric],
    counts: Sequence[int],
    stratified: bool,
    replies: list[Reply],
    ranked: Ranked,
) -> Outcome:
    """The last round where rows are the units. `counts` has the rows of each class."""
    whole, of_rows = collect(metrics, replies, ranked)
    for side, values in enumerate(of_rows):
        if stratified:
            values -= _class_mean(whole, side, counts)
        values *= small_sample_factor(counts[side])
    moments = [moments_of(a) + moments_of(b) for a, b in zip(*of_rows, strict=True)]
    weights = _class_weights([(home.places[0].size, home.weights) for home in ranked.homes])
    return Outcome(whole, ranked.traces, _census(weights), moments)


def send_clusters(
    metrics: Sequence[Metric], replies: list[Reply], ranked: Ranked
) -> tuple[list[Subtotals], Kept]:
    whole, of_rows = collect(metrics, replies, ranked)
    values = np.concatenate(of_rows, axis=-1)
    parts = values.reshape(whole.estimates.size, values.shape[-1])
    return _subtotals(ranked.homes, parts, len(replies)), Kept(whole, ranked.traces)


def sum_clusters(strata: Sequence[int] | None, received: list[Subtotals], kept: Kept) -> Outcome:
    """The last round where there are clusters. `strata` has those of each class, if fixed."""
    sums = _combine(received)
    weights, values = sums[:2], sums[2:].reshape(*kept.whole.estimates.shape, sums.shape[1])
    if strata is not None:
        for side in range(2):
            values[..., weights[side] > 0] -= _class_mean(kept.whole, side, strata)
    return Outcome(kept.whole, kept.traces, _census(weights), list(map(moments_of, values)))


def send_cluster_sizes(n_blocks: int, block: Block) -> tuple[list[Subtotals], None]:
    return _subtotals(block, [], n_blocks), None


def count_clusters(received: list[Subtotals], kept: None) -> Census:
    return _census(_combine(received))


def _class_mean(whole: Whole, side: int, counts: Sequence[int]) -> Floats:
    return (whole.of_positives if side else -whole.of_positives)[..., None] / counts[side]


def _class_weights(classes: Sequence[tuple[int, Floats | None]]) -> Floats:
    """From each class's size and weights, what each row adds to each class: (2, rows)."""
    (n_negative, of_negatives), (n_positive, of_positives) = classes
    weights = np.zeros((2, n_negative + n_positive))
    weights[0, :n_negative] = 1.0 if of_negatives is None else of_negatives
    weights[1, n_negative:] = 1.0 if of_positives is None else of_positives
    return weights


def _census(weights: Floats) -> Census:
    return Census(
        weights.shape[1],
        np.count_nonzero(weights, axis=1),
        weights.sum(axis=1),
        np.square(weights).sum(axis=1),
    )


def _subtotals(classes: Sequence[Any], parts: Any, n_blocks: int) -> list[Subtotals]:
    """Rows are added up before they travel: even a huge cluster is one column from each block."""
    codes, ids = pd.factorize(join_ids([rows.clusters for rows in classes]))
    weights = _class_weights([(rows.clusters.size, rows.weights) for rows in classes])
    sums = np.array([*by_unit(weights, codes), *by_unit(parts, codes)], np.float64)
    owners = Grouping((_hashes(ids) % n_blocks).astype(np.intp), list(range(n_blocks)))
    return [Subtotals(ids.take(own), sums.take(own, axis=1)) for own in owners.members()]


def _hashes(ids: Array) -> Array:
    """The same in every process, and for equal ids of different types, such as 7 and 7.0."""
    if ids.dtype != object:
        return pd.util.hash_array(ids.astype(np.float64) + 0.0, categorize=False)
    hashes = pd.util.hash_array(np.array(list(map(str, ids)), object), categorize=False)
    if any(kind is not str for kind in set(map(type, ids))):
        numeric = np.array([isinstance(name, Real | Decimal) for name in ids])
        hashes[numeric] = _hashes(ids[numeric].astype(np.float64))
    return hashes


def _combine(received: Sequence[Subtotals]) -> Floats:
    codes, _ = pd.factorize(join_ids([part.ids for part in received]))
    sums = by_unit(np.concatenate([part.sums for part in received], axis=1), codes)
    return sums.astype(np.float64, copy=False)
