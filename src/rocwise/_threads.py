"""Work spread over threads that live for one call, which keeps it safe under fork."""

import threading
from collections.abc import Callable, Iterable
from typing import TypeVar

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

#: Starting a thread pays only when there are about this many rows to sort or search.
_ROWS_A_THREAD = 15_000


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

    others = [threading.Thread(target=drain, name="rocwise") for _ in range(threads - 1)]
    try:
        for thread in others:
            thread.start()
    except BaseException as failure:  # Those that have started must not go on alone.
        failures.append(failure)
    drain()
    for thread in filter(threading.Thread.is_alive, others):
        thread.join()
    if failures:
        raise failures[0]
    return [outcomes[index] for index in range(len(outcomes))]
