"""Means over readers or training seeds, with both the cases and the runs random.

The method is Obuchowski and Rockette's (1995), with Hillis's (2007) degrees of freedom.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rocwise._arrays import Array, Bools, Floats, Indices, Limits, quietly
from rocwise._inference import intervals
from rocwise._inference.distributions import t_value, z_value
from rocwise._inference.estimates import Estimates, Pairs
from rocwise._inference.estimation import FromRows
from rocwise._inference.intervals import NOISE
from rocwise._inference.macro import Mean
from rocwise._inference.moments import correlation_of
from rocwise._inference.pivots import Pivot, denoised, join, mover
from rocwise._lazy import lazy
from rocwise._options import Interval
from rocwise._study.study import Study

METHOD = "Obuchowski-Rockette"
#: A model's runs, from their keys to their places among the scores, in the keys' order.
Members = dict[object, int]


def over_runs(study: Study, parts: Estimates, stratified: bool) -> "OverRuns":
    members: list[Members] = [
        dict(sorted((run.key if (run := study.scores[m].run) else 0, m) for m in places))
        for places in study.models.values()
    ]
    source = _FromRuns(parts.source.study, parts.metric, stratified, parts, members)
    values = _means(parts.values, members)
    return OverRuns(
        parts.metric,
        parts.sizes,
        values,
        parts.shortfalls,
        source,
        None,
        parts.n_folds,
        parts=parts,
        members=members,
    )


def _places(members: Members) -> Indices:
    return np.array(list(members.values()))


def _means(of_runs: Floats, members: Sequence[Members]) -> Floats:
    return np.stack([of_runs[..., _places(own)].mean(axis=-1) for own in members], axis=-1)


def _components(values: Floats, cov: Floats) -> tuple[Floats, Floats]:
    """The variance of the mean that the runs' spread shows, and their mean covariance.

    The first axis is the segments'. One run has no spread, and only its own variance.
    """
    if (count := values.shape[1]) == 1:
        return np.zeros(len(values)), cov[:, 0, 0]
    shared = (cov.sum(axis=(1, 2)) - cov.trace(axis1=1, axis2=2)) / (count * (count - 1))
    return values.var(axis=1, ddof=1) / count, shared


def _hillis(between: Sequence[tuple[Floats, int]], shared: Floats) -> tuple[Floats, Floats]:
    """The variance and its degrees of freedom, from each model's spread and number of runs."""
    variance = sum(spread for spread, _ in between) + np.maximum(shared, 0)
    noise = sum(spread**2 / max(count - 1, 1) for spread, count in between)
    return variance, np.where(noise > NOISE**4, variance**2 / noise, np.inf)


@dataclass(frozen=True, eq=False)
class _FromRuns(FromRows):
    parts: Estimates
    members: Sequence[Members]

    @property
    def influence(self) -> Floats:
        return _means(self.parts.source.influence.T, self.members).T


@dataclass(frozen=True, eq=False, kw_only=True)
class OverRuns(Mean):
    """A model with one run keeps the limits that it would have alone."""

    members: Sequence[Members]

    def mean(self, of_parts: Floats) -> Floats:
        return _means(of_parts, self.members)

    @property
    def of_each_run(self) -> Estimates:
        return self.parts

    def withheld(self, segments: Bools, reason: str, *, values: bool) -> Estimates:
        parts = self.parts.withheld(segments, reason, values=values)
        return replace(
            self, parts=parts, values=self.mean(parts.values), shortfalls=parts.shortfalls
        )

    def _first(self, of_parts: Array | str) -> Array:
        return np.broadcast_to(of_parts, self.parts.values.shape)[
            :, [_places(own)[0] for own in self.members]
        ]

    @lazy
    def n_runs(self) -> Indices:
        return np.array([len(own) for own in self.members])

    @lazy
    def usable(self) -> Bools:
        return (self.mean(self.parts.usable.astype(float)) == 1) & np.equal(
            super().notes, np.array(None)
        )

    @property
    def notes(self) -> Array:
        of_runs = np.broadcast_to(self.parts.notes, self.parts.values.shape).tolist()
        found = [
            [next(filter(None, map(own.__getitem__, runs.values())), None) for runs in self.members]
            for own in of_runs
        ]
        return np.where(super().notes, super().notes, np.array(found, object))

    @property
    def counts(self) -> Floats:
        """Of the run that has the most."""
        counts = np.broadcast_to(self.parts.counts, (2, *self.parts.values.shape))
        return np.stack([counts[..., _places(own)].max(axis=-1) for own in self.members], axis=-1)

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
            "the Obuchowski-Rockette test, run by run where the models have the same runs, with "
            "the limit away from zero widened as far as the models' own limits combine to (MOVER; "
            "Zou and Donner 2008)"
        )

    def _cov(self, a: Indices, b: Indices) -> Floats:
        return self.parts.covariances.matrix[:, a[:, None], b]

    @lazy
    @quietly
    def _own(self) -> list[tuple[Floats, Floats]]:
        return [
            _components(self.parts.values[:, own], self._cov(own, own))
            for own in map(_places, self.members)
        ]

    @lazy
    @quietly
    def _spreads(self) -> Floats:
        """The variances and their degrees of freedom: (2, segments, models)."""
        each = zip(self._own, self.n_runs, strict=True)
        return np.stack(
            [_hillis([(between, count)], shared) for (between, shared), count in each], axis=-1
        )

    @lazy
    def std_errors(self) -> Floats:
        variances = self._spreads[0]
        own = np.sqrt(variances) * (variances > NOISE**2)
        return self.masked(np.where(self.n_runs > 1, own, self._first(self.parts.std_errors)))

    @property
    def df(self) -> Floats:
        return np.where(self.n_runs > 1, self._spreads[1], self._first(self.parts.df))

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
        single = (self.n_runs[pairs.a] == 1) & (self.n_runs[pairs.b] == 1)
        of_means = Pairs(pairs.a[~single], pairs.b[~single])
        found = [self.wald_differences(of_means)]
        if interval == "score":
            found = [self._widened(found[0], of_means, conf_level)]
        if not single.any():
            return found[0]
        firsts = np.array([_places(own)[0] for own in self.members])
        found.append(
            self.parts.differences(
                Pairs(firsts[pairs.a[single]], firsts[pairs.b[single]]), interval, conf_level
            )
        )
        return self._masked_pairs(pairs, join(found, single.argsort(kind="stable").argsort()))

    def _widened(self, found: Pivot, pairs: Pairs, conf_level: float) -> Pivot:
        """Near a bound, a gap that is small by chance has a small spread too.

        So the limit away from zero also answers to the models' own (Zou and Donner 2008). The test
        of no difference stays as it is.
        """
        (a, b), own, errors = pairs, self.pivot(conf_level), found.std_errors
        x, y = self.std_errors[:, a], self.std_errors[:, b]
        correlations = np.where(x * y > 0, (x * x + y * y - errors**2) / (2 * x * y), 0).clip(-1, 1)
        spreads = np.array(mover(own.take(a, 1), own.take(b, 1), correlations))
        spreads *= z_value(conf_level) / t_value(conf_level, found.df)
        down, up = np.fmax(spreads * [found.values <= 0, found.values >= 0], errors)
        return replace(found, spreads=(down, up))

    @quietly
    def wald_differences(self, pairs: Pairs) -> Pivot:
        variances, df = np.empty((2, len(self.values), pairs.a.size))
        for place, (a, b) in enumerate(zip(*pairs, strict=True)):
            variances[:, place], df[:, place] = self._of_difference(a, b)
        values, std_errors = denoised(
            self.values[:, pairs.a] - self.values[:, pairs.b], np.sqrt(variances)
        )
        span = self.metric.span
        return self._masked_pairs(
            pairs, Pivot(values, std_errors, df, (-span, span), method=METHOD)
        )

    def _of_difference(self, a: int, b: int) -> tuple[Floats, Floats]:
        first, second = _places(self.members[a]), _places(self.members[b])
        blocks = self._cov(first, first), self._cov(second, second), self._cov(first, second)
        means = [block.mean(axis=(1, 2)) for block in blocks]
        if list(self.members[a]) == list(self.members[b]):
            cov = blocks[0] + blocks[1] - blocks[2] - blocks[2].swapaxes(1, 2)
            between, shared = _components(
                self.parts.values[:, first] - self.parts.values[:, second], cov
            )
            variance, df = _hillis([(between, first.size)], shared)
        else:
            (of_a, within_a), (of_b, within_b) = self._own[a], self._own[b]
            variance, df = _hillis(
                [(of_a, first.size), (of_b, second.size)], within_a + within_b - 2 * means[2]
            )
        # Runs that agree by chance leave no variance, though the cases still have theirs.
        of_cases = np.maximum(means[0] + means[1] - 2 * means[2], 0)
        return np.where(variance > NOISE**2, variance, of_cases), df

    def cautions(self, names: Sequence[str], interval: Interval) -> list[str]:
        return self.parts.cautions(names, interval)

    @quietly
    def across_segments(self, model: int, of_cases: Floats | None) -> Floats | None:
        """The same runs judge every segment."""
        if (own := _places(self.members[model])).size == 1:
            return of_cases
        shared = np.sqrt(np.maximum(self._own[model][1], 0))
        cov = np.outer(shared, shared) * (np.eye(shared.size) if of_cases is None else of_cases)
        return correlation_of(cov + np.cov(self.parts.values[:, own]) / own.size)
