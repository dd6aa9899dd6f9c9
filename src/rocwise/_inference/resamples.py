"""How a study is resampled. Numba is loaded only once something is."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rocwise._arrays import Array, Bools, Floats, Indices, Runs
from rocwise._messages import InputError, InputTypeError, arg
from rocwise._options import check_boot_n, check_flag, check_seed, check_threads
from rocwise._ranking.ranking import Ranking
from rocwise._study.sizes import Sizes
from rocwise._study.study import Study

if TYPE_CHECKING:
    from rocwise._resampling.engine import Draws, Statistic
    from rocwise._resampling.sweep import Walk

MAX_REPLICATES = 60_000_000
_COUNTS_AT_ONCE = 2**17


class Resampling(NamedTuple):
    boot_n: int
    stratified: bool
    seed: int
    threads: int
    client: Any = None

    def __str__(self) -> str:
        kind = "stratified" if self.stratified else "unstratified"
        return f"{self.boot_n:,} {kind} resamples, seed {self.seed}"


def choose_resampling(
    boot_n: int, stratified: bool, seed: int | None, threads: int | None, client: Any = None
) -> Resampling:
    if client is not None and not hasattr(client, "scatter"):
        raise InputTypeError(f"`client` is of type {type(client).__name__}. Pass a Dask `Client`.")
    stratified = check_flag("boot_stratified", stratified)
    return Resampling(
        check_boot_n(boot_n), stratified, check_seed(seed), check_threads(threads), client
    )


def check_stratified(sizes: Sizes, resampling: Resampling) -> None:
    if resampling.stratified and sizes.mixes_classes:
        raise InputError(
            f"{arg.boot_stratified} keeps the class counts fixed, which is impossible when a "
            "cluster, or a case of several outcomes, holds both classes. Leave it out."
        )


def check_replicates_fit(count: int) -> None:
    if count > MAX_REPLICATES:
        raise InputError(
            f"{arg.boot_n} times the models, subgroups, folds and outcomes makes {count:,} "
            f"replicates to keep, and the limit is {MAX_REPLICATES:,}. Lower {arg.boot_n}, or "
            "take fewer at a time."
        )


@dataclass(frozen=True)
class Resamples:
    """Draws of counts, and which count each row of a study takes."""

    draws: "Draws"
    #: None where each row is its own unit.
    units: Indices | None
    resampling: Resampling

    def of_rows(self, rows: Indices) -> "Resamples":
        """The same draws, for a study that holds these of the rows."""
        return replace(self, units=rows if self.units is None else self.units.take(rows))

    def walks(self, study: Study, rankings: list[Ranking]) -> list["Walk"]:
        from rocwise._resampling.statistics import plan_walk

        return [plan_walk(ranking, self.units, study.weights) for ranking in rankings]

    def reweighted(self, study: Study, function: Callable[[Floats], Floats]) -> Floats:
        """For what no kernel computes: a function of counts of the shape (resamples, rows)."""
        return self.run(
            _OfCounts(function, np.arange(len(study)) if self.units is None else self.units)
        )

    def run(self, statistic: "Statistic") -> Floats:
        """The statistic of each resample, along the last axis."""
        boot_n, _, _, threads, client = self.resampling
        if client is None:
            from rocwise._resampling.engine import resample

            return resample(self.draws, statistic, boot_n, threads)
        from rocwise._resampling.remote import resample_on

        return resample_on(client, self.draws, statistic, boot_n)


@dataclass(frozen=True)
class _OfCounts:
    function: Callable[[Floats], Floats]
    units: Indices

    def __call__(self, block: Array) -> Floats:
        count = min(block.shape[1], 1 + block.shape[1] * self.units.size // _COUNTS_AT_ONCE)
        pieces = (
            piece[self.units].T.astype(float, "C") for piece in np.array_split(block, count, 1)
        )
        return np.concatenate(list(map(self.function, pieces)), axis=-1)


def bootstrap(study: Study, resampling: Resampling) -> Resamples:
    """Each segment gets the draws that it would get alone, so those of one size share them."""
    from rocwise._resampling.draws import Bootstrap

    if not len(study):  # Such as an outcome that one model never scored.
        return Resamples(Bootstrap([1], resampling.seed), None, resampling)
    sizes = study.sizes
    strata = (sizes.classes.units if resampling.stratified else sizes.n_units).astype(np.intp)
    if len(strata) == 1:
        return Resamples(Bootstrap(strata[0].tolist(), resampling.seed), study.clusters, resampling)
    runs, streams = Runs(strata.ravel()), np.arange(strata.shape[1])
    kinds, kind_of = np.unique((2 * strata + streams).ravel(), return_inverse=True)
    places = np.arange(runs.ends[-1]) + runs.spread(Runs(kinds // 2).starts[kind_of] - runs.starts)
    filled = kinds[kinds > 1]
    draws = Bootstrap((filled // 2).tolist(), resampling.seed, (filled % 2).tolist())
    return Resamples(
        draws, places if study.clusters is None else places[study.clusters], resampling
    )


def count_lost(marks: Bools) -> int:
    """The resamples that gave no value, from marks of the shape (segments, resamples)."""
    lost = marks.sum(axis=-1)
    if (lost > marks.shape[-1] - 2).any():
        raise InputError(
            f"Fewer than 2 resamples held both classes and gave a value. Raise {arg.boot_n}."
        )
    return int(lost.sum())
