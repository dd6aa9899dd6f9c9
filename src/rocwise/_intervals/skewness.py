"""Our allowance for lopsided differences and means. See docs/methods.md.

Near a bound, or with few rows of a class, a term's limits reach further than its standard error
says. A sum of such terms then reaches s sqrt(sum(r^2) / sum(s_i^2)), for its standard error s and
the terms' reaches r and errors s_i. That is MOVER, shrunk as pairing shrinks the standard error.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from rocwise._arrays import NOISE, Floats, Limits, Runs
from rocwise._inference.distributions import t_value, z_value
from rocwise._inference.estimates import Estimates, Pairs
from rocwise._inference.metric import Kind
from rocwise._inference.runs import OverRuns, runs_of
from rocwise._intervals.pivots import Pivot
from rocwise._intervals.recipe import Addition, Intervals

_OF_TERMS = Addition("skewness", "as far as the limits of the mean's own terms imply")
_OF_MODELS = Addition("skewness", "as far as the two models' own limits imply")


def _of_mean(reaches: Any, errors: Floats, variances: Any, average: Any) -> Floats:
    """Averaging never widens. Terms without spread keep their reach."""
    of_terms = average(errors**2)
    shrink = np.where(of_terms > NOISE**2, np.minimum(variances / of_terms, 1), 1)
    return np.sqrt(shrink * np.array([average(own**2) for own in reaches]))


def of_mean(found: Estimates, of_terms: Limits) -> Limits:
    terms, variances = found.mean.terms, found.std_errors**2
    if runs := runs_of(found):
        variances = np.maximum(variances, runs.variances.of_cases)
    down, up = _of_mean(of_terms - terms.values, terms.std_errors, variances, found.mean.average)
    return found.values - down, found.values + up


def in_mean(found: Estimates, own: Intervals, of_terms: Limits) -> Intervals:
    return own.widened(found, of_mean(found, of_terms), _OF_TERMS)


def in_differences(
    found: Estimates, pairs: Pairs, gaps: Pivot, limits: Limits, conf_level: float
) -> Pivot:
    """From the two models' own limits. The limit towards zero moves only for a loss."""
    (a, b), (down, up), kind = pairs, np.abs(limits - found.values), found.metric.kind
    shrink = gaps.std_errors / np.hypot(found.std_errors[:, a], found.std_errors[:, b])
    reaches = shrink * np.array([np.hypot(down[:, a], up[:, b]), np.hypot(up[:, a], down[:, b])])
    if kind is not Kind.LOSS or found.mean:
        reaches = np.where([gaps.values < 0, gaps.values > 0], reaches, 0.0)
    if kind is Kind.ROC and not found.mean:  # By the rule for a binomial's normal approximation.
        few = found.sizes.fewer * np.minimum(found.values, 1 - found.values) < 5
        reaches = reaches * (few[:, a] | few[:, b])
    return gaps.widened(reaches / t_value(conf_level, gaps.df), _OF_MODELS, conf_level)


def in_mean_differences(
    found: Estimates,
    pairs: Pairs,
    gaps: Pivot,
    of_terms: Callable[[Pairs], Pivot],
    conf_level: float,
) -> Pivot:
    """From those of the outcomes, or of single runs. So copies of a run keep its limits."""
    variances, average, least = gaps.std_errors**2, found.mean.average, np.zeros(1)
    if runs := runs_of(found):
        variances = runs.of_differences(pairs).of_cases
        least, (pairs, average) = z_value(conf_level) * np.sqrt(variances), _linked(runs, pairs)
    each = of_terms(pairs)
    reaches = np.array(each.limits(conf_level)) - each.values
    reaches = np.fmax(_of_mean(reaches, each.std_errors, variances, average), least)
    return gaps.widened(reaches / t_value(conf_level, gaps.df), _OF_TERMS, conf_level)


def _linked(runs: OverRuns, pairs: Pairs) -> tuple[Pairs, Callable[[Floats], Floats]]:
    links = list(map(runs.links, *pairs))
    of_runs, used = (np.concatenate(own, axis=1) for own in zip(*links, strict=True))
    by_pair = Runs(np.array([own.shape[1] for own, _ in links]))
    return Pairs(*of_runs), lambda own: by_pair.sums(np.where(used, own, 0.0)) / by_pair.sums(used)
