"""Means over readers or training seeds, with both the cases and the runs random.

The method is Obuchowski and Rockette's (1995), with Hillis's (2007) degrees of freedom. In each
segment, a model's runs are those that scored some of its rows.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from rocwise._arrays import NOISE, Array, Bools, Floats, Indices, quietly
from rocwise._inference.estimates import Combined, Estimates, Pairs
from rocwise._inference.moments import correlation_of, covariances_of
from rocwise._lazy import lazy
from rocwise._study.study import Study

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
    def n_runs(self) -> Indices:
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
        return same & ((found == self.n_runs) & (found == other.n_runs))[:, None, None]

    def block(self, matrix: Floats, other: "Panel") -> Floats:
        return matrix[:, self.places[:, None], other.places]


class Variance(NamedTuple):
    """Of a mean, or of a difference of means."""

    total: Floats
    df: Floats
    #: If only the cases were random.
    of_cases: Floats


@quietly
def over_runs(study: Study, terms: Estimates) -> Estimates:
    """A model with one run keeps the standard error that it would have alone."""
    cells, scored, present = terms.source.study, None, np.ones(terms.values.shape, bool)
    counts, panels = terms.counts, []
    if study.gaps is not None:
        scored = ~study.gaps[:, cells.roots]
        present = cells.segments.sums(scored).T > 0
        counts = np.stack([cells.by_class(scored[m].any(0)) for m in study.models.values()], -1)
    for places in study.models.values():
        keys = [run.key if (run := study.scores[place].run) else None for place in places]
        own = present[:, places]
        panels.append(Panel(np.array(places), keys, own | ~own.any(axis=1, keepdims=True)))
    mean = OverRuns(terms, panels, scored)
    values, several, (total, df, _) = mean.average(terms.values), mean.n_runs > 1, mean.variances
    obstacles = mean.first(terms.obstacles, terms.obstacles)
    obstacles[several & np.isinf(values)] = "infinite in one of the runs"
    df = np.where(several, df, mean.first(terms.df))
    errors = np.where(several, np.sqrt(total) * (total > NOISE**2), mean.first(terms.std_errors))
    baseline = mean.average(np.broadcast_to(terms.baseline, terms.values.shape))
    combined = Combined(errors, df, df, counts, baseline, mean.first(terms.notes, terms.notes))
    source = replace(terms.source, parts=mean)
    return Estimates(
        terms.metric,
        terms.sizes,
        values,
        obstacles,
        source,
        None,
        terms.n_folds,
        combined,
        (),
        mean,
    )


def _mean(values: Floats, among: Bools) -> Floats:
    """For each segment, which is the first axis. It is 0 where nothing is marked."""
    axes = tuple(range(1, among.ndim))
    return values.sum(axes, where=among) / np.maximum(among.sum(axes), 1)


def _deviations(values: Floats, among: Bools) -> Floats:
    """Scaled so that their sum of squares is the variance of the mean. One run has none."""
    count, shape = among.reshape(len(among), -1).sum(axis=1), (-1, *[1] * (among.ndim - 1))
    scale = np.sqrt(np.maximum(count * (count - 1), 1)).reshape(shape)
    deviations = np.where(among, values - _mean(values, among).reshape(shape), 0.0) / scale
    return deviations.reshape(len(among), -1)


def _hillis(
    between: Sequence[tuple[Floats, Indices]], shared: Floats, of_cases: Floats, size: Floats
) -> Variance:
    """From each spread between runs with their number, and what all runs share.

    `size` is that of the terms which `shared` and `of_cases` were found from.
    """
    shared, of_cases = (np.where(own < _ROUNDING * size, 0.0, own) for own in (shared, of_cases))
    total = sum((spread for spread, _ in between), shared)
    noise = sum(spread**2 / np.maximum(count - 1, 1) for spread, count in between)
    # Runs that agree by chance leave no variance, though the cases still have theirs.
    agree = total <= np.maximum(NOISE**2, _ROUNDING * size)
    df = np.where(agree | (noise <= NOISE**4), np.inf, total**2 / noise)
    return Variance(np.where(agree, of_cases, total), df, of_cases)


@dataclass(frozen=True, eq=False)
class OverRuns:
    over = "runs"
    terms: Estimates
    panels: Sequence[Panel]
    #: If any score is missing, the rows that each has: (scores, rows).
    scored: Bools | None

    def average(self, of_terms: Floats) -> Floats:
        return np.stack([_mean(of_terms[:, own.places], own.present) for own in self.panels], -1)

    def influence(self) -> Floats:
        of_runs, spread = self.terms.source.influence, self.terms.source.study.segments.spread
        return np.array([of_runs[own.places].sum(0) / spread(own.n_runs) for own in self.panels])

    def first(self, of_terms: Any, preferred: Any = False) -> Array:
        """That of each model's first run, or of its first that is preferred."""
        shape = self.terms.values.shape
        ranks = 1 + np.broadcast_to(preferred, shape).astype(bool)
        places = [own.places[(own.present * ranks[:, own.places]).argmax(1)] for own in self.panels]
        return np.take_along_axis(np.broadcast_to(of_terms, shape), np.stack(places, -1), axis=1)

    @lazy
    def n_runs(self) -> Indices:
        return np.stack([own.n_runs for own in self.panels], axis=-1)

    @lazy
    def _between(self) -> list[Floats]:
        return [_deviations(self.terms.values[:, own.places], own.present) for own in self.panels]

    def _spread(self, model: int) -> tuple[Floats, Indices]:
        return np.square(self._between[model]).sum(axis=1), self.n_runs[:, model]

    def _shared(self, own: Panel) -> Floats:
        """The mean covariance of two of a model's runs, or the variance of its only one."""
        among = own.others | own.with_runs_of(own) & (own.n_runs == 1)[:, None, None]
        return _mean(own.block(self.terms.covariances.matrix, own), among)

    @lazy
    def variances(self) -> Variance:
        found = []
        for model, own in enumerate(self.panels):
            cov, every = own.block(self.terms.covariances.matrix, own), own.with_runs_of(own)
            of_cases, size = _mean(cov, every), _mean(np.abs(cov), every)
            found.append(_hillis([self._spread(model)], self._shared(own), of_cases, size))
        return Variance(*np.stack(found, axis=-1))

    def of_differences(self, pairs: Pairs) -> Variance:
        key = OverRuns, pairs.a.tobytes(), pairs.b.tobytes()
        return self.terms.remember(key, lambda: self._of_differences(pairs))

    def _of_differences(self, pairs: Pairs) -> Variance:
        found = np.empty((3, len(self.n_runs), pairs.a.size))
        for place, (a, b) in enumerate(zip(*pairs, strict=True)):
            found[..., place] = self._of_difference(a, b)
        return Variance(*found)

    def _of_difference(self, first: int, second: int) -> Variance:
        """From the variances of differences of runs, which keep their digits when runs are alike.

        What runs share is the mean of those across the models, less half of that within each.
        """
        a, b = self.panels[first], self.panels[second]
        of_gaps = self.terms.covariances.of_differences
        across, in_a, in_b = a.block(of_gaps, b), a.block(of_gaps, a), b.block(of_gaps, b)
        every, partners = a.with_runs_of(b), a.partners(b)
        size, paired = _mean(across, every), partners.sum(axis=(1, 2)) > 1
        shared = _mean(across, every & ~(partners & paired[:, None, None]))
        shared -= (_mean(in_a, a.others) + _mean(in_b, b.others)) / 2
        of_cases = size - (_mean(in_a, a.with_runs_of(a)) + _mean(in_b, b.with_runs_of(b))) / 2
        gaps = self.terms.values[:, a.places, None] - self.terms.values[:, None, b.places]
        of_pairs = np.square(_deviations(gaps, partners)).sum(axis=1)
        (of_a, n_a), (of_b, n_b) = self._spread(first), self._spread(second)
        between = (np.where(paired, of_pairs, of_a), n_a), (np.where(paired, 0.0, of_b), n_b)
        return _hillis(between, shared, of_cases, size)

    def links(self, first: int, second: int) -> tuple[Indices, Bools]:
        """The pairs of runs whose differences a difference is the mean of, and where they are.

        Those that do not have the same rows are left out.
        """
        a, b = self.panels[first], self.panels[second]
        partners = a.partners(b)
        used = np.where(partners.any(axis=(1, 2), keepdims=True), partners, a.with_runs_of(b))
        if self.scored is not None:
            used &= a.block(self._unshared_rows, b) == 0
        of_a, of_b = np.nonzero(used.any(axis=0))
        return np.array([a.places[of_a], b.places[of_b]]), used[:, of_a, of_b]

    @lazy
    def _unshared_rows(self) -> Floats:
        """For each segment and pair of scores, how many rows only one of them has."""
        return covariances_of(
            np.array(self.scored, float), self.terms.source.study.segments
        ).of_differences

    def across_segments(self, model: int, of_cases: Floats | None) -> Floats | None:
        """The correlation of a model's estimates: a run that judges several segments links them."""
        if self.panels[model].places.size == 1:
            return of_cases
        shared = np.sqrt(np.maximum(self._shared(self.panels[model]), 0))
        cov = np.outer(shared, shared) * (np.eye(shared.size) if of_cases is None else of_cases)
        return correlation_of(cov + self._between[model] @ self._between[model].T)


def runs_of(found: Estimates) -> OverRuns | None:
    return found.mean if isinstance(found.mean, OverRuns) else None


def of_each_run(found: Estimates) -> Estimates:
    return found.mean.terms if runs_of(found) else found
