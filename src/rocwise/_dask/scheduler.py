"""Starts a cluster for one command, or joins one that is running."""

import logging
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from multiprocessing import resource_tracker
from typing import Any

import dask.config
from dask.system import CPU_COUNT
from distributed import Client, LocalCluster
from distributed.system import MEMORY_LIMIT

from rocwise._messages import InputError

_LOOPBACK = "127.0.0.1"
_CONNECT_SECONDS = 5
#: A worker needs about this much memory, so a machine with many cores may get fewer workers.
_WORKER_BYTES = 2 * 10**9
#: Dask has glibc return each freed array to the system at once. Getting those pages again then
#: takes as long as all the arithmetic, so let it keep some.
_ALLOCATOR = {"MALLOC_TRIM_THRESHOLD_": 2**28, "MALLOC_MMAP_THRESHOLD_": 2**25}


@contextmanager
def connect(scheduler: str) -> Iterator[Client]:
    """Make "local", or the scheduler at an address, the one that Dask uses within the block."""
    n_workers = max(1, min(CPU_COUNT, MEMORY_LIMIT // _WORKER_BYTES))
    with local_cluster(n_workers) if scheduler == "local" else _join(scheduler) as client:
        yield client


@contextmanager
def _join(address: str) -> Iterator[Client]:
    remedy = "Pass the address of a running Dask scheduler, such as tcp://10.0.0.5:8786, or 'local'"
    if not address.strip():  # Dask would start a cluster of its own.
        raise InputError(f"--scheduler is empty. {remedy}.")
    try:
        # A default client that fails to connect would leave Dask's settings changed.
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address!r} ({error}). {remedy}."
        ) from None
    with client, dask.config.set(scheduler=client):
        if not client.nthreads():
            print("rocwise: the cluster has no worker yet, so the work will wait.", file=sys.stderr)
        yield client


@contextmanager
def local_cluster(n_workers: int, memory_limit: str | int = "auto") -> Iterator[Client]:
    """Worker processes of one thread each, which only this machine can reach."""
    with ExitStack() as stack:
        folder = stack.enter_context(
            tempfile.TemporaryDirectory(prefix="rocwise-", ignore_cleanup_errors=True)
        )
        settings: dict[str, Any] = {
            "temporary-directory": folder,
            # The default lets unsent data fill half of a small worker.
            "distributed.p2p.comm.buffer": "128 MiB",
            # Dask gives a worker up for good if it is still, or again, restarting after this long.
            "distributed.deploy.lost-worker-timeout": "24h",
            "distributed.nanny.pre-spawn-environ": {
                **dask.config.get("distributed.nanny.pre-spawn-environ"),
                **_ALLOCATOR,
            },
        }
        stack.enter_context(dask.config.set(settings))
        with _interrupts_held():
            cluster = LocalCluster(
                n_workers=n_workers,
                threads_per_worker=1,
                processes=True,
                memory_limit=memory_limit,
                host=_LOOPBACK,
                # Dask serves health checks even without a dashboard, by default on a fixed port.
                # Some versions' workers serve theirs to every network unless given an address.
                worker_dashboard_address=f"{_LOOPBACK}:0",
                dashboard_address=None,
                scheduler_kwargs={"dashboard_address": f"{_LOOPBACK}:0"},
                silence_logs=logging.CRITICAL,
            )
            client = stack.enter_context(Client(stack.enter_context(cluster)))
        yield client


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Put Ctrl-C off until the block ends: Dask cannot stop a cluster that is still starting.

    A terminal sends Ctrl-C to the workers too. They inherit the mask, and so never see it.
    """
    if sys.platform == "win32" or threading.current_thread() is not threading.main_thread():
        yield
        return
    resource_tracker.ensure_running()  # Starting later, it would clear the mask.
    held = []
    handler = signal.signal(signal.SIGINT, lambda number, _: held.append(number))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGINT, handler)
    if held:
        signal.raise_signal(signal.SIGINT)
