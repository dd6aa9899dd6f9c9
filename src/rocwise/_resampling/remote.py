"""Shares blocks of resamples out among a Dask cluster's workers. The client is the user's."""

import pickle
from concurrent.futures import CancelledError
from typing import Any

import numpy as np

from rocwise._arrays import Floats
from rocwise._progress import Progress
from rocwise._resampling.engine import Draws, Statistic, blocks_for, run_blocks

#: Several, so that a slow worker holds up little and a lost one loses little.
_TASKS_A_THREAD = 4
#: Assumed of a cluster that has no worker yet, so that an adaptive one has reason to grow.
_THREADS_TO_COME = 8
_ATTEMPTS = 4


def resample_on(client: Any, draws: Draws, statistic: Statistic, boot_n: int) -> Floats:
    """The statistic for the first `boot_n` resamples, exactly as `engine.resample` gives it."""
    blocks = blocks_for(boot_n)
    threads = sum(client.nthreads().values()) or _THREADS_TO_COME
    n_tasks = min(len(blocks), _TASKS_A_THREAD * threads)
    cuts = [len(blocks) * task // n_tasks for task in range(n_tasks + 1)]
    shares = [blocks[cuts[task] : cuts[task + 1]] for task in range(n_tasks)]
    # Dask would deliver read-only arrays, which are another type to Numba. A pickle of our own
    # gives each task arrays just like these.
    job = pickle.dumps((draws, statistic), protocol=5)
    done: list[Floats] = []
    with Progress("Resampling", n_tasks) as progress:
        for _ in range(_ATTEMPTS):
            # Dask redoes a lost worker's tasks, but cancels them if it had the only copy of `job`.
            sent = _send(client, job)
            futures = [
                client.submit(_run, sent, share, pure=False) for share in shares[len(done) :]
            ]
            try:
                for future in futures:
                    done.append(future.result())
                    progress.advance()
                return np.concatenate(done, axis=-1)[..., :boot_n]
            except CancelledError:
                continue
            finally:
                for future in [*futures, sent]:
                    future.release()
    raise RuntimeError(
        f"The cluster lost the sample {_ATTEMPTS} times. Give its workers more memory, or leave "
        "`client` out."
    )


def _send(client: Any, job: bytes) -> Any:
    """Only a task makes an adaptive cluster start a worker, which its result then keeps alive."""
    summons = client.submit(int, pure=False)
    try:
        summons.result()
        return client.scatter(job, hash=False)
    finally:
        summons.release()


def _run(job: bytes, blocks: range) -> Floats:
    draws, statistic = pickle.loads(job)
    return run_blocks(draws, statistic, blocks, 1)
