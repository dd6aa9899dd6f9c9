"""Sums of the rows' features in each resample."""

from dataclasses import dataclass

import numpy as np

from rocwise._arrays import Array, Floats, Indices
from rocwise._resampling.engine import aligned
from rocwise._resampling.jit import kernel
from rocwise._resampling.lanes import LANES, convert, full, load, store

#: Rows whose counts stay in the nearest cache while each feature is added up.
_CHUNK = 256


@dataclass(frozen=True)
class FeatureSums:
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

    def __call__(self, counts: Array) -> Floats:
        sums = aligned((self.ends.size, len(self.features), LANES))
        sums.fill(0)
        _add_up(counts, self.features, self.units, self.ends, sums)
        return sums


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
