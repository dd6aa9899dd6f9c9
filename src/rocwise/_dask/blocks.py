"""The rows in use, regrouped into blocks of equal size whatever the user's partitions are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import dask.config
import numpy as np
from dask.delayed import delayed

from rocwise._arrays import Array, Floats
from rocwise._dask.request import Request
from rocwise._dask.scales import Scale
from rocwise._dask.scan import Scanned
from rocwise._options import check_integer
from rocwise._ranking.sort import Keys
from rocwise._study.checks import MAX_ROWS
from rocwise._study.columns import Column
from rocwise._study.identifiers import id_key
from rocwise._study.labels import Classes
from rocwise._study.rows import select_rows

_SETTING = "rocwise.block-rows"
#: Numbers in a block: for each row and model a key, a place, and an influence value a metric.
_NUMBERS = 8_000_000


class Rows(NamedTuple):
    """Rows of one class."""

    #: For each model.
    keys: list[Keys]
    #: Shares of the greatest weight. None where all are equal.
    weights: Floats | None
    #: Each row's cluster: numbers, or Python objects.
    clusters: Array | None


#: The negatives and the positives.
Block = tuple[Rows, Rows]


def choose_block_rows(n_models: int, n_metrics: int) -> int:
    default = _NUMBERS // (n_models * (n_metrics + 2))
    return check_integer(_SETTING, dask.config.get(_SETTING, default), 1, MAX_ROWS)


def make_blocks(request: Request, found: Scanned, block_rows: int) -> list[Any]:
    """Delayed blocks. Small partitions are joined, and one above twice the size is cut up."""
    reader = _Reader(request, found.classes, found.scales, found.heaviest)
    read = delayed(reader.read_block, pure=False)
    groups: list[list[tuple[Any, slice]]] = []
    room = 0
    for partition, size in zip(found.partitions, found.rows_used, strict=True):
        n_pieces = -(-size // block_rows) if size > 2 * block_rows else min(size, 1)
        for piece in range(n_pieces):
            if size // n_pieces > room:
                groups.append([])
                room = block_rows
            # Every n-th row, so that the pieces are even wherever the dropped rows lie.
            groups[-1].append((partition, slice(piece, None, n_pieces)))
            room -= size // n_pieces
    # Dask optimises the graph anew for each list that holds delayed values, so pass them singly.
    return [read([cut for _, cut in group], *(part for part, _ in group)) for group in groups]


def join_ids(pieces: Sequence[Array]) -> Array:
    """Pieces of different types join as objects, since doubles would merge long integers."""
    filled = [piece for piece in pieces if piece.size] or pieces[:1]
    mixed = len({piece.dtype.kind for piece in filled}) > 1
    return np.concatenate(filled, dtype=object if mixed else None)


def _ids(cluster: Column) -> Array:
    """Each row's cluster, as a value that means the same in every partition."""
    if cluster.values.dtype == bool:
        cluster = cluster.coded()
    if not cluster.levels:
        return cluster.values
    # pandas compares text only up to a NUL, and cannot hash half a surrogate pair.
    keys = (repr(key) if isinstance(key, str) else key for key in map(id_key, cluster.levels))
    return np.fromiter(keys, object, len(cluster.levels)).take(cluster.values)


@dataclass(frozen=True)
class _Reader:
    request: Request
    classes: Classes
    scales: list[Scale]
    heaviest: float | None

    def read_block(self, cuts: list[slice], *partitions: Any) -> Block:
        negatives, positives = zip(*map(self._read, partitions, cuts), strict=True)
        return _join(negatives), _join(positives)

    def _read(self, partition: Any, cut: slice) -> list[Rows]:
        columns = self.request.read(partition.iloc[cut])
        status = self.classes.of(columns.labels)
        used, n_negative, _ = select_rows(status, *columns, self.request.reading.missing)
        models = list(zip(self.scales, columns.models.values(), strict=True))
        ids = _ids(columns.design["cluster"]) if "cluster" in columns.design else None
        return [
            Rows(
                [scale.keys(column.take(rows)) for scale, column in models],
                None
                if self.heaviest is None
                else columns.design["weights"].values.take(rows).astype(np.float64) / self.heaviest,
                None if ids is None else ids.take(rows),
            )
            for rows in (used[:n_negative], used[n_negative:])
        ]


def _join(pieces: Sequence[Rows]) -> Rows:
    if len(pieces) == 1:
        return pieces[0]
    keys, weights, clusters = zip(*pieces, strict=True)
    return Rows(
        [np.concatenate(model) for model in zip(*keys, strict=True)],
        None if weights[0] is None else np.concatenate(weights),
        None if clusters[0] is None else join_ids(clusters),
    )
