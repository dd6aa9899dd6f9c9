"""Work spread over a pool of threads, which a forked process starts afresh."""

import functools
import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

#: Waking a thread pays only when there are about this many rows to sort or search.
_ROWS_A_THREAD = 15_000


@functools.cache
def _pool() -> ThreadPoolExecutor:
    """It starts a thread only when none is idle."""
    return ThreadPoolExecutor(1024, "rocwise")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


def worth(threads: int, rows: int) -> int:
    """How many of `threads` a job on so many rows can keep busy."""
    return max(1, min(threads, rows // _ROWS_A_THREAD))


def map_threads(
    work: Callable[[Task], Outcome], tasks: Iterable[Task], threads: int
) -> list[Outcome]:
    """Do every task, and return the outcomes in order.

    The calling thread works too, so Ctrl-C is felt as soon as its current task ends. `tasks` is
    advanced by one thread at a time, so it may be a generator that does serial work.
    """
    if threads <= 1:
        return [work(task) for task in tasks]
    queue = enumerate(tasks)
    turn = threading.Lock()
    outcomes: dict[int, Outcome] = {}
    failures: list[BaseException] = []

    def drain() -> None:
        try:
            while not failures:
                with turn:
                    taken = next(queue, None)
                if taken is None:
                    return
                outcomes[taken[0]] = work(taken[1])
        except BaseException as failure:
            failures.append(failure)

    others = []
    try:
        for _ in range(threads - 1):
            others.append(_pool().submit(drain))
    except RuntimeError:  # No more threads are to be had, as when Python exits: do without.
        pass
    except BaseException as failure:  # Those that have started must not go on alone.
        failures.append(failure)
    drain()
    for other in others:
        if not other.cancel():
            other.result()
    if failures:
        raise failures[0]
    return [outcomes[index] for index in range(len(outcomes))]
