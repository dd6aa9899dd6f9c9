"""A sample with its models ranked: the source of estimates, influence values and replicates."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rocwise._arrays import Floats, Indices
from rocwise._messages import InputError, InputTypeError, arg
from rocwise._metrics.areas import Metric
from rocwise._metrics.influence import influence, tally
from rocwise._options import check_boot_n, check_flag, check_seed, check_threads
from rocwise._ranking.ranking import Ranking
from rocwise._sample.sample import Sample
from rocwise._threads import map_threads, worth
from rocwise._uncertainty.design import adjust, by_unit, class_units, shortfall
from rocwise._uncertainty.moments import Moments, moments_of

if TYPE_CHECKING:
    from rocwise._resampling.engine import Draws, Statistic
    from rocwise._resampling.sweep import Walk


MAX_REPLICATES = 60_000_000


class Resampling(NamedTuple):
    boot_n: int
    stratified: bool
    seed: int
    threads: int
    client: Any = None


def choose_resampling(
    boot_n: int, stratified: bool, seed: int | None, threads: int | None, client: Any = None
) -> Resampling:
    if client is not None and not hasattr(client, "scatter"):
        raise InputTypeError(f"`client` is of type {type(client).__name__}. Pass a Dask `Client`.")
    stratified = check_flag("boot_stratified", stratified)
    return Resampling(
        check_boot_n(boot_n), stratified, check_seed(seed), check_threads(threads), client
    )


def check_replicates_fit(sample: Sample, boot_n: int) -> None:
    parts = [1 + len(by.levels) for by in (sample.groups, sample.folds) if by]
    count = boot_n * len(sample.scores) * math.prod(parts)
    if count > MAX_REPLICATES:
        raise InputError(
            f"{arg.boot_n} times the models, subgroups and folds makes {count:,} replicates to "
            f"keep, and the limit is {MAX_REPLICATES:,}. Lower {arg.boot_n}, or take fewer at a "
            "time."
        )


class _Part(NamedTuple):
    """A fold, or the whole sample."""

    rows: Indices | None
    sample: Sample
    rankings: list[Ranking]


def folds_of(sample: Sample) -> list[tuple[Any, Indices, Sample]]:
    """Each fold that has rows: its name, its rows and their sample."""
    if sample.folds is None:
        return []
    members = zip(sample.folds.levels, sample.folds.members(), strict=True)
    return [(name, rows, sample.take(rows, folds=False)) for name, rows in members if rows.size]


def shortfall_in_folds(sample: Sample) -> str | None:
    reasons = (
        f"{why} in fold {n!r}" for n, _, part in folds_of(sample) if (why := shortfall(part))
    )
    return shortfall(sample) or next(reasons, None)


class Ranked:
    """With folds, each is ranked alone and every estimate is the mean over them."""

    def __init__(self, sample: Sample, threads: int) -> None:
        self.sample = sample
        n_models = len(sample.scores)
        self._threads = min(n_models, worth(threads, len(sample) * n_models))
        self._spare = threads // self._threads
        pieces: list[Any] = [fold[1:] for fold in folds_of(sample)] or [(None, sample)]
        self._parts = [_Part(rows, part, self._rank(part)) for rows, part in pieces]

    def _rank(self, part: Sample) -> list[Ranking]:
        return map_threads(lambda score: part.rank(score, self._spare), part.scores, self._threads)

    @property
    def rankings(self) -> list[Ranking]:
        """Of a sample without folds."""
        (part,) = self._parts
        return part.rankings

    def values(self, metrics: Sequence[Metric], unseen: float = 0.0) -> Floats:
        """The estimates: (metrics, models). `unseen` is the weight of a negative above all rows."""
        total = np.zeros((len(metrics), len(self.sample.scores)))
        for _, part, rankings in self._parts:
            for model, ranking in enumerate(rankings):
                steps = ranking.steps(part.weights)
                steps = steps._replace(fp=steps.fp + unseen) if unseen else steps
                total[:, model] += [metric.of(steps) for metric in metrics]
        return total / len(self._parts)

    def deviations(self, metric: Metric, stratified: bool) -> tuple[Floats, Floats]:
        """The models' estimates, and the rows' parts of the deviations: (models, rows)."""
        if self._parts[0].rows is None:
            return self._deviations(self._parts[0], metric, stratified)
        n_models, n_folds = len(self.sample.scores), len(self._parts)
        values, parts = np.zeros(n_models), np.empty((n_models, len(self.sample)))
        for part in self._parts:
            of_fold, parts[:, part.rows] = self._deviations(part, metric, stratified)
            values += of_fold
        return values / n_folds, parts / n_folds

    def _deviations(self, part: _Part, metric: Metric, stratified: bool) -> tuple[Floats, Floats]:
        sample = part.sample
        parts = np.empty((len(part.rankings), len(sample)))

        def fill(model: int) -> float:
            ranking = part.rankings[model]
            steps = ranking.steps(sample.weights)
            whole, slopes = tally(metric, steps)
            influence(metric, ranking, steps, slopes, whole, sample.weights, parts[model])
            # Only where prevalence matters does a class's sum differ from zero.
            adjust(parts[model], sample, stratified and metric.follows_prevalence)
            return metric.value(whole.area, steps.positives, steps.negatives)

        return np.array(map_threads(fill, range(len(parts)), self._threads)), parts

    def moments(self, metric: Metric, stratified: bool) -> tuple[Floats, Moments]:
        values, parts = self.deviations(metric, stratified)
        return values, moments_of(by_unit(parts, self.sample.clusters))

    def walks(self, *, every_step: bool, units: Indices | None = None) -> list["Walk"]:
        """One for each fold and model. `units` gives the rows' units, if not the sample's own."""
        from rocwise._resampling.statistics import plan_walk

        units = self.sample.clusters if units is None else units
        walks = []
        for rows, part, rankings in self._parts:
            own = units if rows is None else rows if units is None else units.take(rows)
            walks += [plan_walk(r, own, part.weights, every_step=every_step) for r in rankings]
        return walks

    def resample(self, statistic: "Statistic", how: Resampling) -> Floats:
        """A statistic of `walks`, for each bootstrap resample of the sample's units."""
        from rocwise._resampling.draws import Bootstrap
        from rocwise._resampling.engine import resample

        strata = class_units(self.sample) if how.stratified else None
        draws: Draws = Bootstrap(strata or (self.sample.n_units,), how.seed)
        if how.client is None:
            return resample(draws, statistic, how.boot_n, how.threads)
        from rocwise._resampling.remote import resample_on

        return resample_on(how.client, draws, statistic, how.boot_n)

    def replicates(self, metrics: Sequence[Metric], how: Resampling) -> Floats:
        """(metrics, models, resamples), NaN where a resample lacks a class."""
        from rocwise._resampling.statistics import Areas, needs_every_step

        walks = self.walks(every_step=needs_every_step(metrics))
        statistic = Areas(walks, metrics)
        areas = statistic.read(self.resample(statistic, how))
        if len(self._parts) == 1:
            return areas
        # A fold that lost a class sits the resample out.
        areas = areas.reshape(len(metrics), len(self._parts), -1, how.boot_n)
        with np.errstate(invalid="ignore"):
            return np.nansum(areas, axis=1) / np.count_nonzero(~np.isnan(areas), axis=1)


def complete(replicates: Floats) -> Floats:
    """The resamples, along the last axis, that kept both classes."""
    lost = np.isnan(replicates.reshape(-1, replicates.shape[-1])).any(axis=0)
    if not lost.any():
        return replicates
    if np.count_nonzero(~lost) < 2:
        raise InputError(f"Fewer than 2 resamples held both classes. Raise {arg.boot_n}.")
    return replicates[..., ~lost]
