"""Runs a statistic over blocks of resamples, on threads and within a memory budget."""

import math
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Protocol

import numpy as np

from rocwise._arrays import Array, Floats
from rocwise._progress import Progress
from rocwise._resampling.cache import announce_next_pause
from rocwise._resampling.lanes import CACHE_LINE, LANES
from rocwise._threads import map_threads

#: Bytes for all threads' blocks of counts. One block is always allowed.
BUDGET = 1_300_000_000
#: Rows times blocks that a thread must have before waking it pays.
_WORK_A_THREAD = 20_000
#: Rows times blocks in a batch. Small blocks go together, to spare calls from Python.
_WORK_A_BATCH = 42_000


class Draws(Protocol):
    """A way to draw counts for units, which are rows or clusters."""

    @property
    def n_units(self) -> int: ...

    @property
    def block_bytes(self) -> int: ...

    def tasks(self, batches: Sequence[range]) -> Iterable[Any]:
        """What `fill` needs for each batch of blocks. Advanced in order, a thread at a time."""

    def fill(self, counts: Array, task: Any, /, threads: int) -> None:
        """Draw a batch: (blocks, units, `LANES`). The counts don't depend on the threads."""


#: From a block's counts to values whose last axis is its resamples.
Statistic = Callable[[Array], Floats]


class BatchStatistic(ABC):
    """A statistic that can take several small blocks at once, or several threads to a large one."""

    @abstractmethod
    def of_batch(self, batch: Array, threads: int) -> Floats:
        """The blocks' values, one after another along the last axis."""

    def __call__(self, counts: Array) -> Floats:
        return self.of_batch(counts[None], 1)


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
    advance: Callable[[int], None] = lambda done: None,
) -> Floats:
    rows = max(draws.n_units, getattr(statistic, "n_rows", 0))
    threads = max(1, min(threads, len(blocks) * rows // _WORK_A_THREAD))
    size = 1
    if isinstance(statistic, BatchStatistic):
        size = max(1, min(_WORK_A_BATCH // rows, -(-len(blocks) // threads)))
    batches = [blocks[first : first + size] for first in range(0, len(blocks), size)]
    # Where the budget allows fewer blocks than threads, several threads share each block.
    at_once = max(1, min(threads, len(batches), BUDGET // draws.block_bytes))
    sharing, mine = threads // at_once, threading.local()

    def run(job: tuple[range, Any]) -> Floats:
        numbers, task = job
        if not hasattr(mine, "counts"):
            mine.counts = new_counts(len(batches[0]) * draws.n_units).reshape(
                -1, draws.n_units, LANES
            )
        batch = mine.counts[: len(numbers)]
        draws.fill(batch, task, sharing)
        if isinstance(statistic, BatchStatistic):
            values = statistic.of_batch(batch, sharing)
        else:
            values = statistic(batch[0])
        advance(len(numbers))
        return values

    jobs = zip(batches, draws.tasks(batches), strict=True)
    found = map_threads(run, jobs, at_once)
    announce_next_pause()
    return np.concatenate(found, axis=-1)


def join_blocks(values: Floats) -> Floats:
    """From (blocks, ..., `LANES`) to (..., resamples)."""
    by_block = values.transpose(*range(1, values.ndim - 1), 0, -1)
    return by_block.reshape(*values.shape[1:-1], len(values) * LANES)


def new_counts(n_units: int) -> Array:
    """Room for a block, in which each unit's counts fill exactly one cache line."""
    return aligned((n_units, LANES), np.uint8)


def aligned(shape: tuple[int, ...], dtype: Any = np.float64) -> Array:
    """An empty array that starts on a cache line. A vector that straddles two is slower."""
    room = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, room, -room.ctypes.data % CACHE_LINE)
