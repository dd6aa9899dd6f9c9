"""Sums of the rows' features in each resample."""

from dataclasses import dataclass

import numpy as np

from rocwise._arrays import Array, Floats, Indices
from rocwise._resampling.engine import BatchStatistic, aligned, join_blocks
from rocwise._resampling.jit import kernel
from rocwise._resampling.lanes import LANES, convert, full, load, store
from rocwise._threads import map_threads

#: Rows whose counts stay in the nearest cache while each feature is added up.
_CHUNK = 256


@dataclass(frozen=True)
class FeatureSums(BatchStatistic):
    """The shape is (runs, features, resamples)."""

    #: Already weighted: (features, rows).
    features: Floats
    #: Each row's unit.
    units: Indices
    #: Where each run of rows ends.
    ends: Indices

    @property
    def n_rows(self) -> int:
        return self.features.size

    def of_batch(self, batch: Array, threads: int) -> Floats:
        def add_up(features: Floats) -> Floats:
            sums = aligned((len(batch), self.ends.size, len(features), LANES))
            sums.fill(0)
            for counts, out in zip(batch, sums, strict=True):
                _add_up(counts, features, self.units, self.ends, out)
            return sums

        if threads == 1:
            return join_blocks(add_up(self.features))
        shares = np.array_split(self.features, min(threads, len(self.features)))
        return join_blocks(np.concatenate(map_threads(add_up, shares, len(shares)), axis=2))


@kernel
def _add_up(counts: Array, features: Floats, units: Indices, ends: Indices, out: Floats) -> None:
    start = 0
    for run in range(ends.size):
        for first in range(start, ends[run], _CHUNK):
            for feature in range(len(features)):
                values, total = features[feature], full(0.0)
                for row in range(np.uint64(first), np.uint64(min(first + _CHUNK, ends[run]))):
                    total += convert(load(counts, units[row], LANES), np.float64) * values[row]
                store(out[run], feature, load(out[run], feature, LANES) + total)
        start = ends[run]
