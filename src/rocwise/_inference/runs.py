"""Means over readers or training seeds, with both the cases and the runs random.

The method is Obuchowski and Rockette's (1995), with Hillis's (2007) degrees of freedom. In each
segment, a model's runs are those that scored some of its rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from rocwise._arrays import Array, Bools, Floats, Indices, Limits, Runs, quietly
from rocwise._inference import intervals
from rocwise._inference.distributions import t_value, z_value
from rocwise._inference.estimates import Estimates, Pairs
from rocwise._inference.estimation import FromRows
from rocwise._inference.intervals import NOISE
from rocwise._inference.macro import Mean
from rocwise._inference.moments import correlation_of, covariances_of
from rocwise._inference.pivots import Pivot, denoised, join, mover
from rocwise._lazy import lazy
from rocwise._options import Alternative, Interval
from rocwise._study.study import Study

METHOD = "Obuchowski-Rockette"
#: What is left of terms that cancel, as a share of their size.
_ROUNDING = 1e-12


class Panel(NamedTuple):
    """One model's runs."""

    #: Among the scores.
    places: Indices
    #: Runs of two models that have one key are one reader or seed.
    keys: list[Any]
    #: (segments, runs).
    present: Bools

    @property
    def count(self) -> Indices:  # type: ignore[override]
        return self.present.sum(axis=1)

    @property
    def others(self) -> Bools:
        """The pairs of two different runs: (segments, runs, runs)."""
        return self.with_runs_of(self) & ~np.eye(self.places.size, dtype=bool)

    def with_runs_of(self, other: "Panel") -> Bools:
        return self.present[:, :, None] & other.present[:, None]

    def partners(self, other: "Panel") -> Bools:
        """Each run with its own, in the segments where both models have just the same runs."""
        same = self.with_runs_of(other) & [[a == b for b in other.keys] for a in self.keys]
        found = same.sum(axis=(1, 2))
        return same & ((found == self.count) & (found == other.count))[:, None, None]

    def block(self, matrix: Floats, other: "Panel") -> Floats:
        return matrix[:, self.places[:, None], other.places]


def over_runs(study: Study, parts: Estimates, stratified: bool) -> "OverRuns":
    cells, scored, present = parts.source.study, None, np.ones(parts.values.shape, bool)
    if study.gaps is not None:
        scored = ~study.gaps[:, cells.roots]
        present = cells.segments.sums(scored).T > 0
    panels = []
    for places in study.models.values():
        keys = [run.key if (run := study.scores[place].run) else None for place in places]
        own = present[:, places]
        panels.append(Panel(np.array(places), keys, own | ~own.any(axis=1, keepdims=True)))
    return OverRuns(
        parts.metric,
        parts.sizes,
        _means(parts.values, panels),
        parts.shortfalls,
        _FromRuns(cells, parts.metric, stratified, parts, panels),
        None,
        parts.n_folds,
        parts=parts,
        panels=panels,
        scored=scored,
    )


def _mean(values: Floats, among: Bools) -> Floats:
    """For each segment, which is the first axis. It is 0 where nothing is marked."""
    axes = tuple(range(1, among.ndim))
    return values.sum(axes, where=among) / np.maximum(among.sum(axes), 1)


def _means(of_runs: Floats, panels: Sequence[Panel]) -> Floats:
    return np.stack([_mean(of_runs[:, own.places], own.present) for own in panels], axis=-1)


def _deviations(values: Floats, among: Bools) -> Floats:
    """Scaled so that their sum of squares is the variance of the mean. One run has none."""
    count, shape = among.reshape(len(among), -1).sum(axis=1), (-1, *[1] * (among.ndim - 1))
    scale = np.sqrt(np.maximum(count * (count - 1), 1)).reshape(shape)
    deviations = np.where(among, values - _mean(values, among).reshape(shape), 0.0) / scale
    return deviations.reshape(len(among), -1)


class _Variance(NamedTuple):
    """Of a mean, or of a difference of means."""

    total: Floats
    df: Floats
    #: If only the cases were random.
    of_cases: Floats


def _hillis(
    between: Sequence[tuple[Floats, Indices]], shared: Floats, of_cases: Floats, size: Floats
) -> _Variance:
    """From each spread between runs with their number, and what all runs share.

    `size` is that of the terms which `shared` and `of_cases` were found from.
    """
    shared, of_cases = (np.where(own < _ROUNDING * size, 0.0, own) for own in (shared, of_cases))
    total = sum((spread for spread, _ in between), shared)
    noise = sum(spread**2 / np.maximum(count - 1, 1) for spread, count in between)
    # Runs that agree by chance leave no variance, though the cases still have theirs.
    agree = total <= np.maximum(NOISE**2, _ROUNDING * size)
    df = np.where(agree | (noise <= NOISE**4), np.inf, total**2 / noise)
    return _Variance(np.where(agree, of_cases, total), df, of_cases)


@dataclass(frozen=True, kw_only=True)
class _Widened(Pivot):
    """The test of no difference stays the textbook's, unless it would contradict the limits."""

    conf_level: float

    @property
    def towards_zero(self) -> Floats:
        return self.std_errors

    def p_values(
        self, alternative: Alternative = "two-sided", null: Floats | float = 0.0
    ) -> Floats:
        own = super().p_values(alternative, null)
        if alternative != "two-sided":
            return own
        textbook = Pivot(self.values, self.std_errors, self.df).p_values(alternative, null)
        size = 1 - self.conf_level
        return np.where((textbook < size) & (own >= size), own, textbook)


@dataclass(frozen=True, eq=False)
class _FromRuns(FromRows):
    parts: Estimates
    panels: Sequence[Panel]

    @property
    def influence(self) -> Floats:
        of_runs, spread = self.parts.source.influence, self.study.segments.spread
        return np.array([of_runs[own.places].sum(0) / spread(own.count) for own in self.panels])


@dataclass(frozen=True, eq=False, kw_only=True)
class OverRuns(Mean):
    """A model with one run keeps the limits that it would have alone."""

    panels: Sequence[Panel]
    #: If any score is missing, the rows that each has: (scores, rows).
    scored: Bools | None
    averaged_over = "runs"

    def mean(self, of_parts: Floats) -> Floats:
        return _means(of_parts, self.panels)

    @property
    def of_each_run(self) -> Estimates:
        return self.parts

    @property
    def make_up(self) -> Indices:
        return self.parts.make_up

    def withheld(self, segments: Bools, reason: str, *, values: bool) -> Estimates:
        parts = self.parts.withheld(segments, reason, values=values)
        return replace(
            self, parts=parts, values=self.mean(parts.values), shortfalls=parts.shortfalls
        )

    @lazy
    def _firsts(self) -> Indices:
        return np.stack([own.places[own.present.argmax(axis=1)] for own in self.panels], axis=-1)

    def _first(self, of_parts: Array | str) -> Array:
        each = np.broadcast_to(of_parts, self.parts.values.shape)
        return np.take_along_axis(each, self._firsts, axis=1)

    @lazy
    def n_runs(self) -> Indices:
        return np.stack([own.count for own in self.panels], axis=-1)

    @lazy
    def unbounded(self) -> Bools:
        return np.where(self.n_runs > 1, np.isinf(self.values), self._first(self.parts.unbounded))

    @lazy
    def usable(self) -> Bools:
        all_runs = self.mean(self.parts.usable.astype(float)) == 1
        return all_runs & np.equal(super().notes, np.array(None))

    @property
    def notes(self) -> Array:
        of_runs = np.broadcast_to(self.parts.notes, self.parts.values.shape)
        noted, segments = of_runs.astype(bool), np.arange(len(of_runs))
        places = (
            own.places[(own.present * (1 + noted[:, own.places])).argmax(1)] for own in self.panels
        )
        found = np.stack([of_runs[segments, own] for own in places], axis=-1)
        return np.where(super().notes, super().notes, found)

    @property
    def counts(self) -> Floats:
        """Of the rows that any of a model's runs scored."""
        if self.scored is None:
            return self.parts.counts
        by_class = self.source.study.by_class
        return np.stack(
            [by_class(np.max(self.scored[own.places], 0)) for own in self.panels], axis=-1
        )

    @property
    def unit_costs(self) -> Floats:
        """A case may fail in all the runs that have it."""
        rows = self.parts.counts.sum(axis=0)
        return self.mean(self.parts.unit_costs * rows) / np.maximum(self.counts.sum(axis=0), 1)

    @property
    def method(self) -> Array:
        return np.where(self.n_runs > 1, METHOD, self.parts.method).astype(object)

    @property
    def interval(self) -> Array:
        return np.where(
            self.n_runs > 1, super().interval, self._first(np.array(self.parts.interval, object))
        )

    @property
    def differences_sentence(self) -> str:
        return (
            "the Obuchowski-Rockette test, with limits no narrower than the cases alone give, and "
            "the one away from zero widened as far as the models' own limits combine to (MOVER; "
            "Zou and Donner 2008)"
        )

    @lazy
    @quietly
    def _between(self) -> list[Floats]:
        return [_deviations(self.parts.values[:, own.places], own.present) for own in self.panels]

    @lazy
    def _shared(self) -> list[Floats]:
        """The mean covariance of two of a model's runs, or the variance of its only one."""
        matrix = self.parts.covariances.matrix
        return [
            _mean(
                own.block(matrix, own),
                own.others | own.with_runs_of(own) & (own.count == 1)[:, None, None],
            )
            for own in self.panels
        ]

    def _spread(self, model: int) -> tuple[Floats, Indices]:
        return np.square(self._between[model]).sum(axis=1), self.n_runs[:, model]

    @lazy
    @quietly
    def _variances(self) -> _Variance:
        found = []
        for model, own in enumerate(self.panels):
            cov, every = own.block(self.parts.covariances.matrix, own), own.with_runs_of(own)
            of_cases, size = _mean(cov, every), _mean(np.abs(cov), every)
            found.append(_hillis([self._spread(model)], self._shared[model], of_cases, size))
        return _Variance(*np.stack(found, axis=-1))

    @lazy
    def std_errors(self) -> Floats:
        variances = self._variances.total
        own = np.sqrt(variances) * (variances > NOISE**2)
        return self.masked(np.where(self.n_runs > 1, own, self._first(self.parts.std_errors)))

    @property
    def _least_errors(self) -> Floats:
        return np.maximum(self.std_errors, np.sqrt(self._variances.of_cases))

    @property
    def df(self) -> Floats:
        return np.where(self.n_runs > 1, self._variances.df, self._first(self.parts.df))

    @lazy
    def class_df(self) -> Floats:
        return self.df

    def limits(self, interval: Interval, conf_level: float) -> Limits:
        lower, upper = map(self._first, self.parts.limits(interval, conf_level))
        return self._masked(
            intervals.either(self.n_runs > 1, super().limits(interval, conf_level), (lower, upper))
        )

    @quietly
    def differences(self, pairs: Pairs, interval: Interval, conf_level: float) -> Pivot:
        single = (self.n_runs[:, pairs.a] == 1) & (self.n_runs[:, pairs.b] == 1)
        several = ~single.all(axis=0)
        of_means = Pairs(pairs.a[several], pairs.b[several])
        found, of_cases = self._textbook(of_means)
        if interval == "score" and several.any():
            spreads = np.fmax(
                self._away_from_zero(found, of_means, conf_level),
                self._reaches_of_cases(of_means, of_cases, conf_level),
            )
            down, up = np.fmax(spreads / t_value(conf_level, found.df), found.std_errors)
            found = _Widened(
                found.values,
                found.std_errors,
                found.df,
                found.bounds,
                (down, up),
                METHOD,
                conf_level=conf_level,
            )
        if not single.any():
            return found
        n_scores = self.parts.values.shape[1]
        codes = (self._firsts[:, pairs.a] * n_scores + self._firsts[:, pairs.b])[single]
        codes, places = np.unique(codes, return_inverse=True)
        alone = self.parts.differences(Pairs(*np.divmod(codes, n_scores)), interval, conf_level)
        order = np.tile(several.cumsum() - 1, (len(single), 1))
        order[single] = of_means.a.size + places
        return self._masked_pairs(pairs, join([found, alone], order))

    def _away_from_zero(self, found: Pivot, pairs: Pairs, conf_level: float) -> Floats:
        """Near a bound, a gap that is small by chance has a small spread too.

        So the limit away from zero also answers to the models' own (Zou and Donner 2008).
        """
        (a, b), own, errors = pairs, self.pivot(conf_level), found.std_errors
        x, y = self.std_errors[:, a], self.std_errors[:, b]
        correlations = np.where(x * y > 0, (x * x + y * y - errors**2) / (2 * x * y), 0).clip(-1, 1)
        reaches = z_value(conf_level) * np.array(
            mover(own.take(a, 1), own.take(b, 1), correlations)
        )
        return reaches * [found.values <= 0, found.values >= 0]

    def _reaches_of_cases(self, pairs: Pairs, variances: Floats, conf_level: float) -> Floats:
        """How far each difference could fall and rise if only the cases were random.

        That is as far as the differences of single runs do, shrunk as averaging shrinks the
        standard error. So copies of one run keep its limits.
        """
        links = [self._links(self.panels[a], self.panels[b]) for a, b in zip(*pairs, strict=True)]
        of_runs, used = (np.concatenate(own, axis=1) for own in zip(*links, strict=True))
        least = z_value(conf_level) * np.sqrt(variances)
        if not used.size:
            return least
        each = self.parts.differences(Pairs(*of_runs), "score", conf_level)
        by_pair = Runs(np.array([own.shape[1] for own, _ in links]))

        def mean(values: Floats) -> Floats:
            return by_pair.sums(np.where(used, values, 0.0)) / by_pair.sums(used)

        of_one = mean(self.parts.covariances.of_differences[:, of_runs[0], of_runs[1]])
        shrink = np.where(of_one > NOISE**2, np.minimum(variances / of_one, 1), 1)
        squares = mean((np.array(each.limits(conf_level)) - each.values) ** 2)
        return np.fmax(np.sqrt(shrink * squares), least)

    def _links(self, a: Panel, b: Panel) -> tuple[Indices, Bools]:
        """The pairs of runs whose differences a difference is the mean of, and where they are.

        Those that do not have the same rows are left out.
        """
        partners = a.partners(b)
        used = np.where(partners.any(axis=(1, 2), keepdims=True), partners, a.with_runs_of(b))
        if self.scored is not None:
            used &= a.block(self._unshared_rows, b) == 0
        first, second = np.nonzero(used.any(axis=0))
        return np.array([a.places[first], b.places[second]]), used[:, first, second]

    @lazy
    def _unshared_rows(self) -> Floats:
        """For each segment and pair of scores, how many rows only one of them has."""
        assert self.scored is not None
        return covariances_of(self.scored.astype(float), self.source.study.segments).of_differences

    def wald_differences(self, pairs: Pairs) -> Pivot:
        return self._textbook(pairs)[0]

    @quietly
    def _textbook(self, pairs: Pairs) -> tuple[Pivot, Floats]:
        """Also gives the variances if only the cases were random."""
        variances, df, of_cases = found = np.empty((3, len(self.values), pairs.a.size))
        for place, (a, b) in enumerate(zip(*pairs, strict=True)):
            found[..., place] = self._of_difference(a, b)
        values, std_errors = denoised(
            self.values[:, pairs.a] - self.values[:, pairs.b], np.sqrt(variances)
        )
        span = self.metric.span
        pivot = Pivot(values, std_errors, df, (-span, span), method=METHOD)
        return self._masked_pairs(pairs, pivot), of_cases

    def _of_difference(self, first: int, second: int) -> _Variance:
        """From the variances of differences of runs, which keep their digits when runs are alike.

        What runs share is the mean of those across the models, less half of that within each.
        """
        a, b = self.panels[first], self.panels[second]
        of_gaps = self.parts.covariances.of_differences
        across, within_a, within_b = a.block(of_gaps, b), a.block(of_gaps, a), b.block(of_gaps, b)
        every, partners = a.with_runs_of(b), a.partners(b)
        size, paired = _mean(across, every), partners.sum(axis=(1, 2)) > 1
        shared = _mean(across, every & ~(partners & paired[:, None, None]))
        shared -= (_mean(within_a, a.others) + _mean(within_b, b.others)) / 2
        of_cases = (
            size - (_mean(within_a, a.with_runs_of(a)) + _mean(within_b, b.with_runs_of(b))) / 2
        )
        gaps = self.parts.values[:, a.places, None] - self.parts.values[:, None, b.places]
        of_pairs = np.square(_deviations(gaps, partners)).sum(axis=1)
        (of_a, n_a), (of_b, n_b) = self._spread(first), self._spread(second)
        between = (np.where(paired, of_pairs, of_a), n_a), (np.where(paired, 0.0, of_b), n_b)
        return _hillis(between, shared, of_cases, size)

    def cautions(self, names: Sequence[str], interval: Interval) -> list[str]:
        return self.parts.cautions(names, interval)

    @quietly
    def across_segments(self, model: int, of_cases: Floats | None) -> Floats | None:
        """A run that judges several segments links them."""
        if self.panels[model].places.size == 1:
            return of_cases
        shared, between = np.sqrt(np.maximum(self._shared[model], 0)), self._between[model]
        cov = np.outer(shared, shared) * (np.eye(shared.size) if of_cases is None else of_cases)
        return correlation_of(cov + between @ between.T)
