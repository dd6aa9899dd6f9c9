"""Runs a statistic over blocks of resamples, on threads and within a memory budget."""

import math
import threading
from collections.abc import Callable, Iterable
from typing import Any, Protocol

import numpy as np

from rocwise._arrays import Array, Floats
from rocwise._progress import Progress
from rocwise._resampling.lanes import LANES
from rocwise._threads import map_threads

#: Bytes for all threads' blocks of counts. One block is always allowed.
BUDGET = 1_300_000_000
#: Rows times blocks that a thread must have before waking it pays.
_WORK_A_THREAD = 20_000
_CACHE_LINE = 64


class Draws(Protocol):
    """A way to draw counts for units, which are rows or clusters."""

    @property
    def n_units(self) -> int: ...

    @property
    def block_bytes(self) -> int: ...

    def tasks(self, blocks: range) -> Iterable[Any]:
        """What `fill` needs for each block. Advanced by one thread at a time, in order."""

    def fill(self, counts: Array, task: Any) -> None: ...


#: From a block's counts to values whose last axis is its resamples.
Statistic = Callable[[Array], Floats]


def blocks_for(boot_n: int) -> range:
    return range(-(-boot_n // LANES))


def resample(draws: Draws, statistic: Statistic, boot_n: int, threads: int) -> Floats:
    """The statistic for the first `boot_n` resamples."""
    blocks = blocks_for(boot_n)
    with Progress("Resampling", len(blocks)) as progress:
        return run_blocks(draws, statistic, blocks, threads, progress.advance)[..., :boot_n]


def run_blocks(
    draws: Draws,
    statistic: Statistic,
    blocks: range,
    threads: int,
    after_each: Callable[[], None] = lambda: None,
) -> Floats:
    work = len(blocks) * max(draws.n_units, getattr(statistic, "n_rows", 0))
    threads = min(threads, len(blocks), BUDGET // draws.block_bytes, work // _WORK_A_THREAD)
    mine = threading.local()

    def run(task: Any) -> Floats:
        if not hasattr(mine, "counts"):
            mine.counts = new_counts(draws.n_units)
        draws.fill(mine.counts, task)
        values = statistic(mine.counts)
        after_each()
        return values

    return np.concatenate(map_threads(run, draws.tasks(blocks), threads), axis=-1)


def new_counts(n_units: int) -> Array:
    """Room for a block, in which each unit's counts fill exactly one cache line."""
    return aligned((n_units, LANES), np.uint8)


def aligned(shape: tuple[int, ...], dtype: Any = np.float64) -> Array:
    """An empty array that starts on a cache line. A vector that straddles two is slower."""
    room = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, room, -room.ctypes.data % _CACHE_LINE)
