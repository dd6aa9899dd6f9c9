"""Rounds of work on numbered blocks, between which each block sends a message to every block.

Dask's shuffle carries the messages, each as one row of a data frame. It then handles a few large
rows in place of millions of small ones, and still buffers on disk and recovers from a lost worker.
What a block keeps for its next round travels too, as a message to itself: so no task's result
waits in memory for a shuffle to end.
"""

import pickle
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
from dask.delayed import delayed

#: A message for each block, and what the sender keeps.
Post = tuple[Sequence[Any], Any]

_KEPT = -1


def relay(
    blocks: list[Any], rounds: Sequence[Callable[..., Any]], shuffle_method: str
) -> list[Any]:
    """The last round's delayed outcome for each block.

    The first round is given a block. Each later one is given the messages for its block, in the
    order of their senders, and what the block kept. All but the last return a `Post`.
    """
    if len(rounds) == 1:
        return list(map(delayed(rounds[0], pure=False), blocks))
    first, *middle, last = rounds
    start, meta = delayed(partial(_start, first), pure=False), _frame([], [], [])

    def deliver(frame: Any) -> Any:
        divisions = list(range(len(blocks) + 1))
        return frame.set_index("to", divisions=divisions, shuffle_method=shuffle_method)

    sent = [start(block, number) for number, block in enumerate(blocks)]
    inboxes = deliver(dd.from_delayed(sent, meta, verify_meta=False))
    for work in middle:
        forward = partial(_forward, work)
        inboxes = deliver(
            inboxes.map_partitions(forward, meta=meta, enforce_metadata=False, clear_divisions=True)
        )
    finish = delayed(partial(_receive, last), pure=False)
    return [finish(inbox) for inbox in inboxes.to_delayed()]


def _start(work: Callable[..., Post], block: Any, number: int) -> pd.DataFrame:
    return _pack(number, work(block))


def _forward(work: Callable[..., Post], inbox: pd.DataFrame) -> pd.DataFrame:
    return _pack(int(inbox.index[0]), _receive(work, inbox))


def _receive(work: Callable[..., Any], inbox: pd.DataFrame) -> Any:
    bodies = inbox["body"].array.__arrow_array__()
    # Sums are taken in the senders' order, whichever arrived first.
    order = inbox["sender"].to_numpy().argsort().tolist()
    kept, *messages = (pickle.loads(bodies[row].as_buffer()) for row in order)
    return work(messages, kept)


def _pack(number: int, post: Post) -> pd.DataFrame:
    messages, kept = post
    return _frame(
        [*range(len(messages)), number],
        [number] * len(messages) + [_KEPT],
        [pickle.dumps(body, protocol=5) for body in (*messages, kept)],
    )


def _frame(to: list[int], senders: list[int], bodies: list[bytes]) -> pd.DataFrame:
    ends = np.cumsum([0, *map(len, bodies)], dtype=np.int64)
    buffers = [None, pa.py_buffer(ends), pa.py_buffer(b"".join(bodies))]
    column = pa.Array.from_buffers(pa.large_binary(), len(bodies), buffers)
    return pd.DataFrame(
        {
            "to": np.array(to, np.int64),
            "sender": np.array(senders, np.int64),
            "body": pd.arrays.ArrowExtensionArray(column),
        }
    )
