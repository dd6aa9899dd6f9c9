"""The draws that R's `sample(n, replace = TRUE)` makes after `set.seed`.

The stream is serial, so a thread draws a block's resamples one after another. It then turns them
into the engine's layout and sweeps them, while another thread draws the next block.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocwise._arrays import Array
from rocwise._resampling.jit import inline, kernel
from rocwise._resampling.lanes import LANES

# The Mersenne Twister's state size and middle offset.
_N, _M = 624, 397
# R scrambles a seed with x -> 69069 x + 1, and discards the first 51 values.
_POWERS = np.cumprod(np.full(51 + _N, 69069, np.uint32), dtype=np.uint32)
_OFFSETS = np.cumsum(_POWERS, dtype=np.uint32) - _POWERS + np.uint32(1)


@dataclass(frozen=True)
class RStream:
    """Each resample calls `sample` once for each of `sizes`, in that order."""

    sizes: Sequence[int]
    seed: int

    @property
    def n_units(self) -> int:
        return sum(self.sizes)

    @property
    def block_bytes(self) -> int:
        return 2 * self.n_units * LANES

    def tasks(self, batches: Sequence[range]) -> Iterator[Array]:
        """For each batch in turn, its blocks' counts with a row for each resample."""
        state = (_POWERS * np.uint32(self.seed % 2**32) + _OFFSETS)[-_N:].copy()
        halves, position = np.empty(_N + 1, np.uint32), np.array([_N + 1], np.int64)
        accepted = np.empty(_N + 1, np.uint32)
        sizes = np.array(self.sizes, np.int64)
        for batch in batches:
            tallies = np.zeros((len(batch), LANES, self.n_units), np.uint8)
            for of_block in tallies:
                _sample(of_block, sizes, state, halves, position, accepted)
            yield tallies

    def fill(self, counts: Array, tallies: Array, threads: int = 1) -> None:
        for of_block, out in zip(tallies, counts, strict=True):
            _transpose(of_block, out)


@inline
def _twisted(this: Any, following: Any, far: Any) -> Any:
    joined = np.uint32((this & 0x80000000) | (following & 0x7FFFFFFF))
    return np.uint32(far ^ (joined >> 1) ^ (np.uint32(0 - (joined & 1)) & 0x9908B0DF))


@inline
def _refill(state: Array, halves: Array) -> None:
    """Put the top 16 bits of the next 624 words into `halves`, after its last value."""
    for i in range(_N - _M):
        state[i] = _twisted(state[i], state[i + 1], state[i + _M])
    for i in range(_M - 1):
        state[i + _N - _M] = _twisted(state[i + _N - _M], state[i + _N - _M + 1], state[i])
    state[_N - 1] = _twisted(state[_N - 1], state[0], state[_M - 1])
    halves[0] = halves[_N]
    for i in range(_N):
        # The last step of tempering leaves the top half as it is.
        word = np.uint32(state[i] ^ (state[i] >> 11))
        word = np.uint32(word ^ ((word << 7) & 0x9D2C5680))
        halves[i + 1] = np.uint32(word ^ ((word << 15) & 0xEFC60000)) >> 16


@kernel
def _sample(
    tallies: Array, sizes: Array, state: Array, halves: Array, position: Array, accepted: Array
) -> None:
    """An attempt joins one or two halves, keeps the bits that it needs, and fails if too large."""
    at = position[0]
    for lane in range(LANES):
        start = 0
        for stratum in range(sizes.size):
            size = sizes[stratum]
            mask = 0
            while mask < size - 1:
                mask = 2 * mask + 1
            width = 2 if mask >= 0xFFFF else 1
            wanted = size
            while wanted:
                if at + width > _N + 1:
                    _refill(state, halves)
                    at -= _N
                # So few attempts cannot overshoot, so the loops need no branch.
                attempts = min(wanted, (_N + 1 - at) >> (width - 1))
                kept = np.uint64(0)
                for i in range(attempts):
                    if width == 1:
                        value = halves[np.uint64(at + i)] & mask
                    else:
                        pair = np.uint64(at + 2 * i)
                        value = (halves[pair] << 16 | halves[pair + np.uint64(1)]) & mask
                    accepted[kept] = value
                    kept += np.uint64(value < size)
                for i in range(np.int64(kept)):
                    tallies[lane, np.uint64(start + accepted[i])] += 1
                at += attempts * width
                wanted -= np.int64(kept)
            start += size
    position[0] = at


@kernel
def _transpose(tallies: Array, counts: Array) -> None:
    for first in range(0, len(counts), 256):
        for lane in range(LANES):
            for unit in range(first, min(first + 256, len(counts))):
                counts[np.uint64(unit), lane] = tallies[lane, np.uint64(unit)]
