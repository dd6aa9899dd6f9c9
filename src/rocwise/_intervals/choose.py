"""Which recipe gives which limits, and which of our additions then widen the default ones."""

from dataclasses import replace
from functools import partial

import numpy as np

from rocwise._arrays import Floats, Limits
from rocwise._inference.estimates import Estimates, Pairs, all_pairs
from rocwise._inference.metric import Kind
from rocwise._inference.runs import OverRuns, runs_of
from rocwise._intervals import choice, normal, resampled, skewness, tables, unseen
from rocwise._intervals.formulas import scale_of
from rocwise._intervals.normal import student
from rocwise._intervals.pivots import OfRuns, Pivot, join, pivot_from_limits
from rocwise._intervals.recipe import Intervals, Recipe, bounded
from rocwise._metrics.confusion import is_required
from rocwise._options import Interval

#: DeLong's, under the name that they were asked for by.
AS_WALD = replace(normal.DELONG, name="wald"), replace(normal.DELONG_TEST, name="wald")
_WALD_TEST = student("", "normal")[1]
_NO_WIDTH = 1e-12


def choose(found: Estimates, interval: Interval) -> tuple[Recipe, Recipe]:
    """The recipes for the estimates, and for their differences."""
    metric, kind, sizes = found.metric, found.metric.kind, found.sizes
    scale, runs = scale_of(metric.bounds), runs_of(found)
    single = not (found.mean or found.n_folds)
    placements = kind is Kind.ROC and single and found.replicates is None and not sizes.weighted
    delong = placements and not sizes.clustered

    if interval == "score":
        if metric.rechosen and not found.mean:
            return resampled.PERCENTILE, resampled.IMPLIED_TEST
        if kind.at_cutoff and not found.mean:
            return tables.of_table(found), tables.of_two_tables(found)
        if found.mean:
            return student(scale, "runs" if runs else "classes")
        own, test = student(scale, "sandwich" if kind is Kind.COEFFICIENT else "classes")
        if kind is Kind.ROC:
            own, test = normal.SCORE, test if sizes.clustered else _WALD_TEST
        own = resampled.EXPANDED_BCA if kind is Kind.FUNCTION else own
        return own, normal.DELONG_TEST if delong else test

    if interval == "published" and not runs:
        if delong:
            return normal.DELONG, normal.DELONG_TEST
        if placements:
            return normal.OBUCHOWSKI, normal.OBUCHOWSKI_TEST
        usual = "log" if scale == "log" and kind is not Kind.LOSS else ""
        if kind.at_cutoff and not (found.mean or metric.rechosen):
            own, test = tables.of_table(found), tables.of_two_tables(found)
            if own in (tables.EXACT, tables.KORN_GRAUBARD, tables.KOOPMAN, tables.BAYES):
                return own, test if test == tables.TANGO else _WALD_TEST
            usual = "logit" if tables.is_predictive(found) else usual
        if found.replicates is not None:
            return resampled.PERCENTILE, resampled.PERCENTILE_TEST
        return student(usual, "normal")

    design: normal.Df = "runs" if runs else "clusters" if found.df.min() < np.inf else "normal"
    own, test = AS_WALD if delong else student("", design)
    if interval == "logit":
        return student(scale, design)[0], test
    return {"percentile": resampled.PERCENTILE, "bca": resampled.BCA}.get(interval, own), test


def obstacle_to_tests(found: Estimates) -> str | None:
    if found.n_folds:
        return "the variability of training is left out"
    return "the requirement sets it" if is_required(found.metric) else None


def limits(found: Estimates, interval: Interval, conf_level: float) -> Intervals:
    return found.remember((interval, conf_level), lambda: _limits(found, interval, conf_level))


def _limits(found: Estimates, interval: Interval, conf_level: float) -> Intervals:
    if found.apart:
        parts = (np.broadcast_arrays(*limits(own, interval, conf_level)) for own in found.apart)
        own = Intervals(*map(np.hstack, zip(*parts, strict=True)))
    else:
        own = _by_recipe(found, interval, conf_level)
    if (runs := runs_of(found)) and (runs.n_runs == 1).any():  # One run keeps its own.
        alone = map(runs.first, limits(runs.terms, interval, conf_level))
        own = own.unless(runs.n_runs == 1, Intervals(*alone))
    return Intervals(found.masked(own.lower), found.masked(own.upper), own.used)


def std_errors(found: Estimates, interval: Interval) -> Floats:
    """Those that the limits go by."""
    if found.apart:
        return found.masked(np.hstack([std_errors(own, interval) for own in found.apart]))
    return _prepared(found, interval).std_errors


def _prepared(found: Estimates, interval: Interval) -> Estimates:
    clustered = interval == "published" and choose(found, interval)[0] == normal.OBUCHOWSKI
    return normal.with_obuchowskis_variance(found) if clustered else found


def _by_recipe(found: Estimates, interval: Interval, conf_level: float) -> Intervals:
    metric = found.metric
    if is_required(metric) and interval != "published" and not found.mean:
        interval = "score"  # No other allows for the choice of the threshold.
    own = choose(found, interval)[0].limits(_prepared(found, interval), conf_level)
    if interval == "score":
        if found.mean:
            return skewness.in_mean(found, own, limits(found.mean.terms, interval, conf_level)[:2])
        if metric.kind is Kind.ROC and found.without_spread.any():
            own = own.unless(found.without_spread, normal.NEWCOMBE.limits(found, conf_level))
        own = choice.in_estimates(found, own, conf_level)
        return unseen.in_estimates(found, own, conf_level)
    # A table's measure is never certain, and the logit of a certain estimate is undefined.
    infinite = np.isinf(found.values) & (found.replicates is None)
    empty = found.usable & (infinite | ~(own.upper - own.lower > _NO_WIDTH))
    if not (empty.any() and (metric.kind.at_cutoff or interval == "logit")):
        return own
    if not metric.kind.at_cutoff:
        return own.unless(empty, limits(found, "score", conf_level))
    of_terms = replace(_OF_TERMS, make=partial(_of_terms, interval))
    other = of_terms if found.mean else tables.of_table(found)
    return own.unless(empty, other.limits(found, conf_level))


def _of_terms(interval: Interval, found: Estimates, conf_level: float) -> Limits:
    of_terms = limits(found.mean.terms, interval, conf_level)[:2]
    return bounded(found, skewness.of_mean(found, of_terms))


_OF_TERMS = Recipe(
    "MOVER", "the terms' own intervals, combined", ("Zou, Huang and Zhang 2009",), _of_terms
)


def pivot(found: Estimates, interval: Interval, conf_level: float) -> Pivot:
    """Each estimate's own statistic, as its limits imply."""
    return pivot_from_limits(found.values, limits(found, interval, conf_level)[:2], conf_level)


def differences(found: Estimates, pairs: Pairs, interval: Interval, conf_level: float) -> Pivot:
    key = pairs.a.tobytes(), pairs.b.tobytes(), interval, conf_level
    return found.remember(key, lambda: _differences(found, pairs, interval, conf_level))


def _differences(found: Estimates, pairs: Pairs, interval: Interval, conf_level: float) -> Pivot:
    a, b = pairs
    if not a.size:
        return replace(normal.paired("normal", found, pairs), used=np.array(normal.DELONG_TEST))
    if found.of_pair:
        gaps = join([_of_pair(own, interval, conf_level) for own in map(found.of_pair, a, b)])
    elif runs := runs_of(found):
        gaps = _of_runs(found, runs, pairs, interval, conf_level)
    else:
        gaps = _tested(found, pairs, interval, conf_level)
    known, usable = (own[:, a] & own[:, b] for own in (~np.isnan(found.values), found.usable))
    return replace(
        gaps,
        values=np.where(known, gaps.values, np.nan),
        std_errors=np.where(usable, gaps.std_errors, np.nan),
    )


def _of_pair(found: Estimates, interval: Interval, conf_level: float) -> Pivot:
    gaps = differences(found, all_pairs(2), interval, conf_level)
    counts = {"n_positive": found.counts[1, :, :1], "n_negative": found.counts[0, :, :1]}
    return replace(gaps, extras={**counts, **gaps.extras})


def _of_runs(
    found: Estimates, runs: OverRuns, pairs: Pairs, interval: Interval, conf_level: float
) -> Pivot:
    """Two models with one run each are compared as they would be alone."""
    single, parts = (runs.n_runs[:, pairs.a] == 1) & (runs.n_runs[:, pairs.b] == 1), []
    if (several := ~single.all(axis=0)).any():
        of_means = Pairs(pairs.a[several], pairs.b[several])
        parts.append(_tested(found, of_means, interval, conf_level))
    if not single.any():
        return parts[0]
    n_scores = runs.terms.values.shape[1]
    firsts = runs.first(np.arange(n_scores))
    codes = (firsts[:, pairs.a] * n_scores + firsts[:, pairs.b])[single]
    codes, places = np.unique(codes, return_inverse=True)
    order = np.tile(several.cumsum() - 1, (len(single), 1))
    order[single] = several.sum() + places
    alone = differences(runs.terms, Pairs(*np.divmod(codes, n_scores)), interval, conf_level)
    return join([*parts, alone], order)


def _tested(found: Estimates, pairs: Pairs, interval: Interval, conf_level: float) -> Pivot:
    kind, recipe = found.metric.kind, choose(found, interval)[1]
    gaps: Pivot = recipe.make(_prepared(found, interval), pairs, conf_level)
    gaps = replace(gaps, used=np.array(recipe))
    if interval != "score" or tables.is_paired(found):
        return gaps
    own = limits(found, interval, conf_level)[:2]
    if found.mean:
        of_terms = partial(differences, found.mean.terms, interval=interval, conf_level=conf_level)
        gaps = skewness.in_mean_differences(found, pairs, gaps, of_terms, conf_level)
    elif found.metric.rechosen:
        gaps = choice.in_differences(found, pairs, gaps, own, conf_level)
    if not found.mean and (kind.is_area or kind.at_cutoff):
        gaps = unseen.in_differences(found, pairs, gaps, own, conf_level)
    if runs_of(found) or (not found.mean and (kind.is_area or kind is Kind.LOSS)):
        gaps = skewness.in_differences(found, pairs, gaps, own, conf_level)
    return OfRuns(**vars(gaps), conf_level=conf_level) if runs_of(found) else gaps
