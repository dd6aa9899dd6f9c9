"""rocwise's own random draws: true multinomial counts, made without scattering.

Each unit of a stratum of n gets a Poisson count with a mean just below 1. Given their total, such
counts are multinomial. Adding uniform draws, or removing some, until the total is n again keeps
them so. Only about 1.5 sqrt(n) draws a resample then touch memory at random.

A block's random numbers depend only on the seed and the block's number.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from rocwise._arrays import Array, Floats, Indices
from rocwise._lazy import lazy
from rocwise._resampling.jit import inline, kernel
from rocwise._resampling.lanes import (
    LANES,
    any_lane,
    convert,
    full,
    lane_bits,
    load,
    lowest_bit,
    on_stack,
    prefetch,
    split,
    store,
)
from rocwise._threads import map_threads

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
#: Units whose common counts can be added up in a byte.
_RUN = 255 // _COMMON
#: Units that are drawn before their left-over words are seen to.
_LISTED = 32 * _RUN
#: Units that a thread draws at a time, where several threads share a block.
_PIECE = 2**18
#: What the scalar generator adds to its state for each word.
_STRIDE = 0x9E3779B97F4A7C15
#: The counts of more units than this overfill the caches, so those that later words will pick
#: are fetched early.
_CACHED, _FAR_AHEAD = 2**17, np.uint64(64 * _STRIDE % 2**64)

#: The state of a stratum's draws. Its first three rows are the vector generators' words, and the
#: last has their counter, the scalar generator's word, and the greatest count so far.
_STATE = 4, _GENERATORS
_COUNTER, _WORD, _MOST = (3, 0), (3, 1), (3, 2)

#: The seed as a signed word, the block, and the stream within it.
Key = tuple[int, int, int]


class _Strata(NamedTuple):
    """Each has a row for each stratum."""

    ends: Indices
    streams: Indices
    thresholds: Array
    remainders: Floats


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
    def _strata(self) -> _Strata:
        return _lay_out(tuple(self.sizes), tuple(self.streams or range(len(self.sizes))))

    def tasks(self, batches: Sequence[range]) -> list[int]:
        return [batch.start for batch in batches]

    def fill(self, counts: Array, block: int, threads: int = 1) -> None:
        """Fill one block, or a batch of blocks that starts with this one."""
        batch, seed = counts.reshape(-1, self.n_units, LANES), _signed(self.seed)
        if threads == 1 or self.n_units <= _PIECE:
            _multinomials(batch, self._strata, seed, block)
            return
        for number, of_block in enumerate(batch, block):
            for size, end, stream, *tables in zip(self.sizes, *self._strata, strict=True):
                key = seed, number, int(stream)
                _multinomial_on_threads(of_block[end - size : end], key, tables, threads)


def _multinomial_on_threads(counts: Array, key: Key, tables: list[Array], threads: int) -> None:
    """The counts that `_multinomials` gives a stratum, drawn in pieces."""
    thresholds, remainder = tables

    def pieces() -> Iterator[tuple[Array, Array]]:
        state = np.empty(_STATE, np.uint64)
        _start(key, state)
        for first in range(0, len(counts), _PIECE):
            if first:
                _skip(_PIECE, thresholds, state)
            yield counts[first : first + _PIECE], state.copy()

    def draw(piece: tuple[Array, Array]) -> tuple[Array, Array]:
        (own, state), totals = piece, np.empty(LANES, np.uint32)
        _poisson(own, thresholds, remainder, state, totals)
        return state, totals

    states, totals = zip(*map_threads(draw, pieces(), threads), strict=True)
    states[-1][_MOST] = max(state[_MOST] for state in states)
    _restore_size(counts, states[-1], np.add.reduce(totals, dtype=np.uint32))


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

    def tasks(self, batches: Sequence[range]) -> list[int]:
        return [batch.start for batch in batches]

    def fill(self, counts: Array, block: int, threads: int = 1) -> None:
        state = np.empty(_STATE, np.uint64)
        for number, of_block in enumerate(counts.reshape(-1, self.n_units, LANES), block):
            _start((_signed(self.seed), number, -1), state)
            _select(of_block, self.n_positive, state)


@lru_cache(16)
def _lay_out(sizes: tuple[int, ...], streams: tuple[int, ...]) -> _Strata:
    means = (max(0.0, 1 - _SHORTFALL / math.sqrt(size)) for size in sizes)
    tables = map(np.array, zip(*map(_poisson_tables, means), strict=True))
    return _Strata(np.array(sizes, np.int64).cumsum(), np.array(streams, np.int64), *tables)


@lru_cache(1024)
def _poisson_tables(mean: float) -> tuple[Array, Floats]:
    """Cumulative 16-bit shares of the common counts, and the distribution of the remainder."""
    chances = np.cumprod([math.exp(-mean), *(mean / np.arange(1, _CAP))]) * _WORDS
    # One word is always left over, so that every threshold fits in 16 bits.
    shares = np.minimum(np.floor(chances[:_COMMON]), _WORDS - 1)
    chances[:_COMMON] -= shares
    remainder = chances.cumsum()
    return shares.cumsum().astype(np.uint16), remainder / remainder[-1]


def _signed(seed: int) -> int:
    return (seed + 2**63) % 2**64 - 2**63


@inline
def _scramble(word: Any) -> Any:
    """SplitMix64: the next state, and a random word."""
    word += np.uint64(_STRIDE)
    mixed = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word, mixed ^ (mixed >> np.uint64(31))


@inline
def _uniform(word: Any) -> Any:
    word, bits = _scramble(word)
    return word, np.int64(bits >> np.uint64(11)) * 2.0**-53


@kernel
def _start(key: Key, state: Array) -> None:
    word = np.uint64(0)
    for part in key:
        word = _scramble(word ^ np.uint64(part))[1]
    for row in range(3):
        for column in range(_GENERATORS):
            word, state[row, column] = _scramble(word)
    state[_COUNTER], state[_WORD], state[_MOST] = 1, word, _COMMON - 1


@inline
def _load_generator(state: Array) -> Any:
    a, b, c = load(state, 0, _GENERATORS), load(state, 1, _GENERATORS), load(state, 2, _GENERATORS)
    return a, b, c, np.int64(state[_COUNTER])


@inline
def _next_words(generator: Any) -> Any:
    """SFC64: the next state, and 16 random bits for each lane."""
    a, b, c, counter = generator
    bits = a + b + counter
    rotated = (c << 24) | (c >> 40)
    return (b ^ (b >> 11), c + (c << 3), rotated + bits, counter + 1), split(bits, np.uint16)


@kernel
def _multinomials(batch: Array, strata: _Strata, seed: int, first_block: int) -> None:
    state, totals = on_stack(_STATE, np.uint64), on_stack((LANES,), np.uint32)
    for block in range(len(batch)):
        start = 0
        for stratum in range(len(strata.ends)):
            counts, start = batch[block][start : strata.ends[stratum]], strata.ends[stratum]
            _start((seed, first_block + block, strata.streams[stratum]), state)
            _poisson(counts, strata.thresholds[stratum], strata.remainders[stratum], state, totals)
            _restore_size(counts, state, totals)


@kernel
def _poisson(
    counts: Array, thresholds: Array, remainder: Floats, state: Array, totals: Array
) -> None:
    """Draw the counts and add them up. The vector generators' state is left as it was."""
    generator, t = _load_generator(state), thresholds
    edges = full(t[0]), full(t[1]), full(t[2]), full(t[3]), full(t[4]), full(t[5]), full(t[6])
    store(totals, 0, full(np.uint32(0)))
    # Units with a word left over are listed without a branch, which would stall the generators.
    unfinished = on_stack((_LISTED,), np.uint64)
    for start in range(0, len(counts), _LISTED):
        stop, listed = min(start + _LISTED, len(counts)), np.uint64(0)
        for first in range(start, stop, _RUN):
            run_total = full(np.uint8(0))
            for unit in range(np.uint64(first), np.uint64(min(first + _RUN, stop))):
                generator, words = _next_words(generator)
                drawn, left_over = _edges_passed(words, edges)
                store(counts, unit, drawn)
                run_total += drawn
                unfinished[listed] = unit
                listed += np.uint64(any_lane(left_over))
            store(totals, 0, load(totals, 0, LANES) + convert(run_total, np.uint32))
        for place in range(listed):
            _draw_remainders(counts[unfinished[place]], remainder, state, totals)


@kernel
def _skip(n_units: int, thresholds: Array, state: Array) -> None:
    """Move the generators on to where `_poisson` would have them after so many units."""
    generator, word, last_edge = _load_generator(state), state[_WORD], thresholds[-1]
    for _ in range(n_units):
        generator, words = _next_words(generator)
        left_over = lane_bits(words >= last_edge)
        while left_over:
            word, left_over = _uniform(word)[0], _without_lowest(left_over)
    for row, vector in enumerate(generator[:3]):
        store(state, row, vector)
    state[_COUNTER], state[_WORD] = generator[3], word


@kernel
def _restore_size(counts: Array, state: Array, totals: Array) -> None:
    """Add or remove draws until each resample has as many as there are units."""
    word, most = state[_WORD], np.int64(state[_MOST])
    for lane in range(LANES):
        lacking = len(counts) - np.int64(totals[lane])
        word = _add_draws(counts, lane, lacking, word)
        word = _remove_draws(counts, lane, -lacking, most, word)


@inline
def _edges_passed(words: Any, edges: Any) -> Any:
    """How many of seven ascending edges each word has reached, and whether that is all."""
    four = words >= edges[3]
    two = words >= np.where(four, edges[5], edges[1])
    below, above = np.where(four, edges[4], edges[0]), np.where(four, edges[6], edges[2])
    one = words >= np.where(two, above, below)
    passed = np.where(four, full(np.uint8(4)), 0)
    passed = np.where(two, passed + 2, passed)
    return np.where(one, passed + 1, passed), four & two & one


@inline
def _add_draws(counts: Array, lane: int, lacking: Any, word: Any) -> Any:
    """Each half of a random word picks a unit, by Lemire's multiplication and rejection."""
    size, half = np.uint64(len(counts)), np.uint64(32)
    unfair = np.uint32(np.uint64(2**32) % size)
    while lacking > 0:
        if size > _CACHED:
            for scaled in _scaled_halves(_scramble(word + _FAR_AHEAD)[1], size):
                prefetch(counts, scaled >> half)
        word, bits = _scramble(word)
        for scaled in _scaled_halves(bits, size):
            if lacking > 0 and np.uint32(scaled) >= unfair:
                counts[scaled >> half, lane] += 1
                lacking -= 1
    return word


@inline
def _scaled_halves(bits: Any, size: Any) -> Any:
    return (bits >> np.uint64(32)) * size, np.uint64(np.uint32(bits)) * size


@inline
def _remove_draws(counts: Array, lane: int, excess: Any, most: Any, word: Any) -> Any:
    """To remove a draw at random, pick a unit, and accept it in proportion to its count."""
    while excess > 0:
        word, place = _uniform(word)
        unit = np.int64(place * len(counts))
        count = counts[np.uint64(unit), lane]
        accepted = (place * len(counts) - unit) * most < count
        counts[np.uint64(unit), lane] = count - accepted
        excess -= accepted
    return word


@inline
def _draw_remainders(of_unit: Array, remainder: Floats, state: Array, totals: Array) -> None:
    lanes = lane_bits(load(of_unit, 0, LANES) >= _COMMON)
    while lanes:
        lane, lanes = lowest_bit(lanes), _without_lowest(lanes)
        state[_WORD], place = _uniform(state[_WORD])
        count = 0
        while place >= remainder[count]:
            count += 1
        of_unit[lane], state[_MOST] = count, max(state[_MOST], np.uint64(count))
        totals[lane] += count - _COMMON


@inline
def _without_lowest(bits: Any) -> Any:
    return bits & (bits - np.uint64(1))


@kernel
def _select(counts: Array, n_positive: int, state: Array) -> None:
    """Selection sampling: a row is positive with the chance (positives left) / (rows left)."""
    size, generator = len(counts) // 2, _load_generator(state)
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
