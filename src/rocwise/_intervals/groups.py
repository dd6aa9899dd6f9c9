"""Contrasts of subgroups, with the spreads that their own limits imply."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rocwise._arrays import NOISE, Floats, Indices, quietly
from rocwise._inference.distributions import t_over_z
from rocwise._inference.estimates import Estimates
from rocwise._inference.metric import Kind, follows_prevalence, has_influence
from rocwise._inference.moments import correlation_of
from rocwise._inference.runs import runs_of
from rocwise._intervals.choose import limits, obstacle_to_tests, pivot, std_errors
from rocwise._intervals.hypotheses import Verdict, chi_square, no_verdict
from rocwise._intervals.pivots import Pivot, denoised, mover
from rocwise._intervals.recipe import Recipe, made_from
from rocwise._intervals.tables import MOVER
from rocwise._lazy import lazy
from rocwise._options import Interval

_MOST_LINKED = 2000
_WELCH = Recipe("t", "Welch's t test", (), Pivot)


@dataclass(frozen=True)
class Groups:
    """One metric's estimates in segments that are subgroups, or subgroups' outcomes."""

    found: Estimates
    interval: Interval
    conf_level: float

    @lazy
    def _n_clusters(self) -> int | None:
        """The clusters of the whole study, if any of them spans subgroups."""
        study = self.found.source.study
        root = study.root
        if root.clusters is None or root.groups is None:
            return None
        clusters = root.clusters.take(study.roots)
        places = np.unique(clusters * len(root.groups.levels) + root.groups.codes.take(study.roots))
        return (
            int(root.clusters.max()) + 1
            if places.size > np.count_nonzero(np.bincount(clusters))
            else None
        )

    @lazy
    def obstacle(self) -> str | None:
        """Why the subgroups cannot be tested against each other, if they cannot."""
        if reason := obstacle_to_tests(self.found):
            return reason
        if self._n_clusters and not has_influence(self.found.metric):
            return "clusters span subgroups, and the metric has no influence values"
        if (self._n_clusters or self.found.source.study.has_runs) and len(
            self.found.values
        ) > _MOST_LINKED:
            return f"over {_MOST_LINKED:,} subgroups share clusters or runs"
        return None

    @property
    def recipe(self) -> Recipe:
        kind = self.found.metric.kind
        by_errors = not kind.at_cutoff if self.interval == "wald" else kind is Kind.ROC
        return _WELCH if by_errors and self.interval in ("wald", "published") else MOVER

    @lazy
    def _make_up(self) -> Indices:
        """A number for each segment. It differs where means are over different outcomes."""
        mean = (self.found.mean.terms if runs_of(self.found) else self.found).mean
        if not mean:
            return np.zeros(len(self.found.values), np.intp)
        return np.unique(mean.counted, axis=0, return_inverse=True)[1].ravel()

    @lazy
    def _errors(self) -> Floats:
        return std_errors(self.found, self.interval)

    @lazy
    def _pivot(self) -> Pivot:
        found = self.found
        if self.recipe == MOVER:
            return pivot(found, self.interval, self.conf_level)
        # As in pROC's unpaired test, each group has one degree of freedom less than its units.
        df = np.minimum(found.df, np.maximum(found.sizes.n_units - 1, 1))
        return Pivot(found.values, self._errors, np.broadcast_to(df, found.values.shape))

    def _correlations(self) -> Iterator[Floats | None]:
        """For each model, of the segments' estimates."""
        runs = runs_of(self.found)
        for model, of_cases in enumerate(self._of_clusters()):
            yield runs.across_segments(model, of_cases) if runs else of_cases

    def _of_clusters(self) -> Iterator[Floats | None]:
        found, study = self.found, self.found.source.study
        if not self._n_clusters:
            yield from [None] * found.values.shape[1]
            return
        from scipy.sparse import csr_array

        assert study.root.clusters is not None
        cells = (
            np.arange(len(study.counts)).repeat(study.segments.lengths),
            study.root.clusters.take(study.roots),
        )
        for influence in found.source.influence:
            deviations = csr_array((influence, cells), (len(study.counts), self._n_clusters))
            yield correlation_of((deviations @ deviations.T).toarray())

    @quietly
    def differences(self, a: Indices, b: Indices) -> Pivot:
        """Segments a less segments b: (pairs, models)."""
        first, second = self._pivot.take(a, 0), self._pivot.take(b, 0)
        correlations = np.full(first.values.shape, np.nan if self.obstacle else 0.0)
        for model, matrix in enumerate(() if self.obstacle else self._correlations()):
            correlations[:, model] = 0.0 if matrix is None else matrix[a, b]
        correlations[self._make_up[a] != self._make_up[b]] = np.nan
        own = limits(self.found, self.interval, self.conf_level)
        x, y, used = self._errors[a], self._errors[b], np.broadcast_to(own.used, own.lower.shape)
        variances = np.maximum(x * x + y * y - 2 * correlations * x * y, 0)
        values, errors = denoised(first.values - second.values, np.sqrt(variances))
        df, span = first.df, self.found.span
        if self.recipe == _WELCH:
            df = np.fmin((x * x + y * y) ** 2 / (x**4 / df[a] + y**4 / df[b]), np.inf)
        spreads = mover(first, second, correlations)
        if self.recipe == MOVER and runs_of(self.found):  # The same limits, with t's long tails.
            df = np.minimum(self.found.df[a], self.found.df[b])
            factor = t_over_z(self.conf_level, df)
            spreads = spreads[0] / factor, spreads[1] / factor
        return Pivot(
            values, errors, df, (-span, span), spreads, made_from(self.recipe, used[a], used[b])
        )

    @quietly
    def equal(self, families: Indices) -> list[Verdict]:
        """For each family of segments and each model, how far they lie from a common value."""
        n_models = self.found.values.shape[1]
        metric, reason = self.found.metric, self.obstacle
        if metric.curve == "pr" and follows_prevalence(metric):
            reason = "needs a common prevalence"
        if reason:
            return [no_verdict(reason)] * (len(families) * n_models)
        numbers = np.array([self._pivot.values, self._pivot.below, self._pivot.above])
        if self.interval == "published" and self.recipe == MOVER:  # Cochran's Q
            numbers[1:] = self._errors
        verdicts = {}
        for model, correlation in enumerate(self._correlations()):
            for place, family in enumerate(families):
                columns = numbers[:, family, model]
                used = np.isfinite(columns).all(axis=0)
                verdicts[place, model] = self._equal(
                    family[used], columns[:, used], model, correlation
                )
        return [verdicts[key] for key in sorted(verdicts)]

    def _equal(
        self, segments: Indices, columns: Floats, model: int, correlation: Floats | None
    ) -> Verdict:
        if segments.size < 2:
            return no_verdict("needs two subgroups with both classes, and with limits")
        if np.ptp(self._make_up[segments]):
            return no_verdict("the subgroups' averages are of different outcomes")
        if segments.size == 2:  # It is then the test of their difference.
            gap = self._two(*segments.tolist())
            df = np.broadcast_to(gap.df, gap.values.shape)[0, model]
            return chi_square(gap.statistic()[0, model].item() ** 2, 1, None, df.item())
        if (columns[1:].max(axis=0) <= NOISE).any():
            return no_verdict("a subgroup has no spread")
        own = None if correlation is None else correlation[np.ix_(segments, segments)]
        rank, runs = segments.size - 1, own is not None and runs_of(self.found)
        if own is not None and runs:
            own = _exchangeable(own, self._errors[segments, model])
        misfit = _least_misfit(columns, own)
        verdict = chi_square(misfit, rank, self._n_clusters, math.inf)
        if not (runs and verdict.p_value is not None):
            return verdict
        # A few runs cannot show as much as the chi-square's far tail would.
        df = self.found.df[segments, model].min(keepdims=True)
        if self.recipe == MOVER and self.interval != "published":
            misfit *= t_over_z(self.conf_level, df).item() ** 2
        of_runs = chi_square(misfit, rank, self._n_clusters, rank * df.item())
        return max(verdict, of_runs, key=lambda one: one.p_value or 0)

    def _two(self, a: int, b: int) -> Pivot:
        if (a, b) not in self._pairs:
            self._pairs[a, b] = self.differences(np.array([a]), np.array([b]))
        return self._pairs[a, b]

    @lazy
    def _pairs(self) -> dict[tuple[int, int], Pivot]:
        return {}


def _exchangeable(correlation: Floats, errors: Floats) -> Floats:
    """The mean covariance over the mean variance, for all pairs, as in Obuchowski-Rockette.

    A few runs cannot show more: their own matrix leaves some contrasts without any variance.
    """
    apart = ~np.eye(len(correlation), dtype=bool)
    shared = (correlation * np.outer(errors, errors))[apart].mean() / np.mean(errors**2)
    return np.where(apart, np.nan_to_num(shared), 1.0)


def _least_misfit(columns: Floats, correlation: Floats | None) -> float:
    """By least squares, weighted anew until the common value stays on the same side of each."""
    values, below, above = columns
    if np.ptp(values) <= 2 * NOISE:
        return 0.0
    if correlation is not None:
        precision = np.linalg.inv(correlation + 1e-9 * np.eye(values.size))
    common, misfit = float(values.mean()), math.inf
    for _ in range(30):
        scales = 1 / np.maximum(np.where(values > common, below, above), NOISE)
        gaps = (values - common) * scales
        weighted = np.array([gaps, scales]) if correlation is None else [gaps, scales] @ precision
        misfit = min(misfit, float(gaps @ weighted[0]))
        shift = float(gaps @ weighted[1] / (scales @ weighted[1]))
        if abs(shift) <= NOISE:
            break
        common = float(np.clip(common + shift, values.min() + NOISE, values.max() - NOISE))
    return misfit
