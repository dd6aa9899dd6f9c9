"""Runs Dask graphs on the cluster, or on Dask's default scheduler, and shows their progress."""

import time
from typing import Any

import dask.config
from dask.base import compute, get_scheduler
from dask.callbacks import Callback
from distributed import Client

from rocwise._progress import Progress

_POLL_SECONDS = 0.5
_TO_DO = ("waiting", "queued", "no-worker", "processing")


class Runner:
    def __init__(self, client: Any) -> None:
        active = getattr(get_scheduler(), "__self__", None)
        self._client: Any = client or (active if isinstance(active, Client) else None)

    @property
    def shuffle_method(self) -> str:
        """Dask's own choice, which it would make for the default client and not for this one."""
        default = "p2p" if self._client else "disk"
        return dask.config.get("dataframe.shuffle.method", None) or default

    def compute(self, label: str, tasks: list[Any]) -> list[Any]:
        if self._client is None:
            with _LocalProgress(label) as hooks:
                return list(compute(*tasks, callbacks=hooks))
        futures = self._client.compute(tasks)
        try:
            self._watch(label, futures)
            return self._client.gather(futures)
        finally:
            # After an error or Ctrl-C, the traceback would keep the futures and their work alive.
            for future in futures:
                future.release()

    def _watch(self, label: str, futures: list[Any]) -> None:
        """The last tasks all end together, after the shuffles, so count those before them too."""

        def count_left() -> int:
            if _have_ended(futures):
                return 0
            keys = [future.key for future in futures]
            return max(1, self._client.run_on_scheduler(_tasks_left, keys))

        least = left = count_left()
        with Progress(label, left) as progress:
            while left:
                left = count_left()
                # The count rises when a lost worker's tasks are redone. The bar then stands still.
                for _ in range(least - left):
                    progress.advance()
                least = min(least, left)


def _have_ended(futures: list[Any]) -> bool:
    """Wait a moment for all to finish, or one to fail. Dask's `wait` needs a default client."""
    deadline = time.monotonic() + _POLL_SECONDS
    for future in futures:
        try:
            if future.status != "finished" and future.exception(
                timeout=max(deadline - time.monotonic(), 1e-3)
            ):
                break
        except TimeoutError:
            return False
    return True


def _tasks_left(keys: list[Any], dask_scheduler: Any) -> int:
    known = dask_scheduler.tasks
    pending, seen = [known[key] for key in keys if key in known], set()
    while pending:
        task = pending.pop()
        if task.state in _TO_DO and task.key not in seen:
            seen.add(task.key)
            pending.extend(task.dependencies)
    return len(seen)


class _LocalProgress:
    """Hooks for one run on a local scheduler, beside any that the user has registered."""

    def __init__(self, label: str) -> None:
        self._label = label
        self._progress = Progress(label, 0)

    def _start(self, graph: Any, state: dict[str, Any]) -> None:
        self._progress = Progress(self._label, len(state["ready"]) + len(state["waiting"]))

    def __enter__(self) -> list[Any]:
        mine = None, self._start, None, lambda *_: self._progress.advance(), None
        return [*Callback.active, mine]

    def __exit__(self, *failure: Any) -> None:
        self._progress.__exit__(*failure)
