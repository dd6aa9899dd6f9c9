"""rocwise's own random draws: true multinomial counts, made without scattering.

Each unit of a stratum of n gets a Poisson count with a mean just below 1. Given their total, such
counts are multinomial. Adding uniform draws, or removing some, until the total is n again keeps
them so. Only about 1.5 sqrt(n) draws a resample then touch memory at random.

A block's random numbers depend only on the seed and the block's number.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from rocwise._arrays import Array, Floats, Runs
from rocwise._lazy import lazy
from rocwise._resampling.jit import inline, kernel
from rocwise._resampling.lanes import LANES, any_lane, convert, full, load, split, store

#: 64-bit generators that together give 16 bits to each lane.
_GENERATORS = LANES // 4
_WORDS = 2**16
#: Counts below this come straight from 16 random bits. About one word in 8,000 is left over, and
#: draws with 53 bits from what the Poisson distribution still lacks.
_COMMON = 7
#: No count reaches this: the chance is below 1e-35.
_CAP = 32
#: How far, in standard deviations, the Poisson total aims below n. Removing a draw costs more
#: than adding one.
_SHORTFALL = 1.3
#: Rows whose counts can be added up in 16 bits.
_RUN = 4096

#: The seed as a signed word, the block, and the stream within it.
Key = tuple[int, int, int]


@dataclass(frozen=True)
class Bootstrap:
    """Resamples that keep the size of each stratum. Units are numbered stratum by stratum."""

    sizes: Sequence[int]
    seed: int
    #: Each stratum's stream of random numbers. By default, its own number.
    streams: Sequence[int] | None = None

    @property
    def n_units(self) -> int:
        return sum(self.sizes)

    @property
    def block_bytes(self) -> int:
        return self.n_units * LANES

    @lazy
    def _strata(self) -> list[tuple[slice, Array, Floats, int]]:
        """Each one's units, tables and stream."""
        runs, streams = Runs(np.array(self.sizes)), self.streams or range(len(self.sizes))
        means = (max(0.0, 1 - _SHORTFALL / math.sqrt(size)) for size in self.sizes)
        each = zip(runs.slices, map(_poisson_tables, means), streams, strict=True)
        return [(units, *tables, stream) for units, tables, stream in each]

    def tasks(self, blocks: range) -> range:
        return blocks

    def fill(self, counts: Array, block: int) -> None:
        state, totals = _new_state(), np.empty(LANES, np.uint32)
        for units, thresholds, remainder, stream in self._strata:
            key = _key(self.seed, block, stream)
            _multinomial(counts[units], thresholds, remainder, key, state, totals)


@dataclass(frozen=True)
class Shuffle:
    """Permutations of the labels. Unit i counts row i as a negative, unit n + i as a positive."""

    n_rows: int
    n_positive: int
    seed: int

    @property
    def n_units(self) -> int:
        return 2 * self.n_rows

    @property
    def block_bytes(self) -> int:
        return self.n_units * LANES

    def tasks(self, blocks: range) -> range:
        return blocks

    def fill(self, counts: Array, block: int) -> None:
        _select(counts, self.n_positive, _key(self.seed, block, -1), _new_state())


@lru_cache(1024)
def _poisson_tables(mean: float) -> tuple[Array, Floats]:
    """Cumulative 16-bit shares of the common counts, and the distribution of the remainder."""
    chances = np.cumprod([math.exp(-mean), *(mean / np.arange(1, _CAP))]) * _WORDS
    # One word is always left over, so that every threshold fits in 16 bits.
    shares = np.minimum(np.floor(chances[:_COMMON]), _WORDS - 1)
    chances[:_COMMON] -= shares
    remainder = chances.cumsum()
    return shares.cumsum().astype(np.uint16), remainder / remainder[-1]


def _key(seed: int, block: int, stream: int) -> Key:
    return (seed + 2**63) % 2**64 - 2**63, block, stream


def _new_state() -> Array:
    """Room for the vector generator's three words."""
    return np.empty((3, _GENERATORS), np.uint64)


@inline
def _scramble(word: Any) -> Any:
    """SplitMix64: the next state, and a random word."""
    word += np.uint64(0x9E3779B97F4A7C15)
    mixed = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word, mixed ^ (mixed >> np.uint64(31))


@inline
def _uniform(word: Any) -> Any:
    word, bits = _scramble(word)
    return word, np.int64(bits >> np.uint64(11)) * 2.0**-53


@inline
def _start(key: Key, state: Array) -> Any:
    """From the key, a scalar generator and a vector one."""
    word = np.uint64(0)
    for part in key:
        word = _scramble(word ^ np.uint64(part))[1]
    for row in range(3):
        for column in range(_GENERATORS):
            word, state[row, column] = _scramble(word)
    a, b, c = load(state, 0, _GENERATORS), load(state, 1, _GENERATORS), load(state, 2, _GENERATORS)
    return word, (a, b, c, 1)


@inline
def _next_words(generator: Any) -> Any:
    """SFC64: the next state, and 16 random bits for each lane."""
    a, b, c, counter = generator
    bits = a + b + counter
    rotated = (c << 24) | (c >> 40)
    return (b ^ (b >> 11), c + (c << 3), rotated + bits, counter + 1), split(bits, np.uint16)


@kernel
def _multinomial(
    counts: Array, thresholds: Array, remainder: Floats, key: Key, state: Array, totals: Array
) -> None:
    size = len(counts)
    word, generator = _start(key, state)
    t = thresholds
    edges = full(t[0]), full(t[1]), full(t[2]), full(t[3]), full(t[4]), full(t[5]), full(t[6])
    total, most = full(np.uint32(0)), _COMMON - 1
    for first in range(0, size, _RUN):
        run_total = full(np.uint16(0))
        for unit in range(first, min(first + _RUN, size)):
            generator, words = _next_words(generator)
            drawn, left_over = _edges_passed(words, edges)
            store(counts, unit, drawn)
            if any_lane(left_over):
                word, most = _draw_remainders(counts, unit, remainder, word, most)
                drawn = load(counts, unit, LANES)
            run_total += convert(drawn, np.uint16)
        total += convert(run_total, np.uint32)
    store(totals, 0, total)
    for lane in range(LANES):
        lacking = size - np.int64(totals[lane])
        word = _add_draws(counts, lane, lacking, word)
        word = _remove_draws(counts, lane, -lacking, most, word)


@inline
def _edges_passed(words: Any, edges: Any) -> Any:
    """How many of seven ascending edges each word has reached, and whether that is all."""
    four = words >= edges[3]
    two = words >= np.where(four, edges[5], edges[1])
    below, above = np.where(two, edges[2], edges[0]), np.where(two, edges[6], edges[4])
    one = words >= np.where(four, above, below)
    passed = np.where(four, full(np.uint8(4)), 0)
    passed = np.where(two, passed + 2, passed)
    return np.where(one, passed + 1, passed), four & two & one


@inline
def _add_draws(counts: Array, lane: int, lacking: Any, word: Any) -> Any:
    """Each half of a random word picks a unit, by Lemire's multiplication and rejection."""
    size, half = np.uint64(len(counts)), np.uint64(32)
    unfair = np.uint32(np.uint64(2**32) % size)
    while lacking > 0:
        word, bits = _scramble(word)
        for scaled in (bits >> half) * size, np.uint64(np.uint32(bits)) * size:
            if lacking > 0 and np.uint32(scaled) >= unfair:
                counts[scaled >> half, lane] += 1
                lacking -= 1
    return word


@inline
def _remove_draws(counts: Array, lane: int, excess: Any, most: int, word: Any) -> Any:
    """To remove a draw at random, pick a unit, and accept it in proportion to its count."""
    while excess > 0:
        word, place = _uniform(word)
        unit = np.int64(place * len(counts))
        if (place * len(counts) - unit) * most < counts[unit, lane]:
            counts[unit, lane] -= 1
            excess -= 1
    return word


@inline
def _draw_remainders(counts: Array, unit: int, remainder: Floats, word: Any, most: int) -> Any:
    """Also keeps track of the greatest count."""
    for lane in range(LANES):
        if counts[unit, lane] == _COMMON:
            word, place = _uniform(word)
            value = 0
            while place >= remainder[value]:
                value += 1
            counts[unit, lane], most = value, max(most, value)
    return word, most


@kernel
def _select(counts: Array, n_positive: int, key: Key, state: Array) -> None:
    """Selection sampling: a row is positive with the chance (positives left) / (rows left)."""
    size = len(counts) // 2
    generator = _start(key, state)[1]
    wanted = full(np.float64(n_positive))
    for row in range(size):
        place = full(0.0)
        for _ in range(3):
            generator, words = _next_words(generator)
            place = (place + convert(words, np.float64)) * (1 / _WORDS)
        chosen = place * (size - row) < wanted
        wanted = wanted - convert(chosen, np.float64)
        store(counts, row, 1 - convert(chosen, np.uint8))
        store(counts, size + row, convert(chosen, np.uint8))
