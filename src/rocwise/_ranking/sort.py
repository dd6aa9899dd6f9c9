"""Exact sorting of scores, through integer keys in the order of the sweep."""

import functools
import timeit
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from rocwise._arrays import Array, Indices

Keys = NDArray[np.int64]

_MAGNITUDE = np.int64(2**63 - 1)
_SHORT = 1000
#: Keys that are enough to show that most arrays are out of order.
_GLANCE = 100


def to_keys(scores: Array, lower: bool = False) -> Keys:
    """Integers that put the highest score first, or the lowest, and tie where the scores do."""
    if scores.dtype.kind == "f":
        # Subtracting from zero also makes -0.0 and 0.0 one number.
        keys = _flip_negatives(np.subtract(0.0, scores, dtype=np.float64).view(np.int64))
    else:
        keys = scores.astype(np.int64)
        keys ^= _MAGNITUDE if scores.dtype == np.uint64 else -1
    return np.invert(keys, out=keys) if lower else keys


def from_keys(keys: Keys, dtype: np.dtype[np.generic], lower: bool = False) -> Array:
    """The scores behind `keys`, as 64-bit numbers of the kind of `dtype`."""
    keys = ~keys if lower else keys
    if dtype.kind != "f":
        return (keys ^ _MAGNITUDE).view(np.uint64) if dtype == np.uint64 else ~keys
    return 0.0 - _flip_negatives(keys.copy()).view(np.float64)


def _flip_negatives(bits: Keys) -> Keys:
    """Convert in place between sign-and-magnitude order and two's-complement order."""
    mask = bits >> 63
    mask &= _MAGNITUDE
    bits ^= mask
    return bits


def sort_keys(keys: Keys) -> Keys:
    """The sorted keys. The given array may be reordered, or returned."""
    if keys.size < _SHORT:
        return _numpy_sort(keys)
    rising = keys if keys[0] <= keys[-1] else keys[::-1]
    if _ascends(rising[:_GLANCE]) and _ascends(rising):
        return np.ascontiguousarray(rising)
    return _faster_sort()(keys)


def _ascends(keys: Keys) -> bool:
    return not np.count_nonzero(keys[1:] < keys[:-1])


def _numpy_sort(keys: Keys) -> Keys:
    keys.sort()
    return keys


def _polars_sort(keys: Keys) -> Keys:
    import polars as pl

    return pl.Series(keys).sort(multithreaded=False).to_numpy()


@functools.cache
def _faster_sort() -> Callable[[Keys], Keys]:
    """NumPy's sort is the faster on most processors, but three times slower on AMD's Zen 4."""
    trials = np.random.default_rng(0).integers(0, 2**62, (3, 4096))

    def seconds(sort: Callable[[Keys], Keys]) -> float:
        return min(timeit.timeit(functools.partial(sort, keys), number=1) for keys in trials.copy())

    return _numpy_sort if seconds(_numpy_sort) <= seconds(_polars_sort) else _polars_sort


def order_keys(keys: Keys) -> tuple[Indices, Keys]:
    """A stable argsort, and the sorted keys.

    Sorting is several times faster than argsort, so each row's number rides in the low bits of
    its key. Keys that differed only in those bits may end out of order, which a merge sort
    repairs in one pass.
    """
    if keys.size < _SHORT:
        order = keys.argsort(kind="stable")
        return order, keys[order]
    row_bits = keys.size.bit_length()
    lowest = int(keys.min())
    excess = max(0, (int(keys.max()) - lowest).bit_length() + row_bits - 63)
    packed = (keys - lowest).view(np.uint64)
    packed >>= excess
    packed <<= row_bits
    packed |= np.arange(keys.size, dtype=np.uint64)
    order = sort_keys(packed.view(np.int64)) & (2**row_bits - 1)
    del packed
    ordered = keys.take(order)
    if excess and not _ascends(ordered):
        repair = ordered.argsort(kind="stable")
        return order.take(repair), ordered.take(repair)
    return order, ordered
