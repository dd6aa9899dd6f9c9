"""The recipes for the measures of a 2x2 table.

Each can be given the `sums` of another table of the same study, such as one less its optimism.
"""

from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from rocwise._arrays import NOISE, Array, Floats, Limits
from rocwise._inference.distributions import percentile_limits, t_over_z, t_value, z_value
from rocwise._inference.estimates import Estimates, Pairs
from rocwise._inference.metric import Kind, is_restated
from rocwise._intervals.formulas import koopman_limits, proportion_limits, wilson
from rocwise._intervals.normal import paired
from rocwise._intervals.pivots import PairedProportions, Pivot, mover, pivot_from_limits
from rocwise._intervals.recipe import Recipe, bounded
from rocwise._metrics.cutoff_rules import Required
from rocwise._metrics.means import Sums
from rocwise._metrics.table import rates_of, sums_of, table_of

#: The chance of lying within one standard deviation.
_ONE_SIGMA = 0.6826894921370859


def is_binomial(found: Estimates) -> bool:
    """Whether the table's rows are all there is to its uncertainty."""
    return found.sizes.plain and not (found.metric.rechosen or found.n_folds)


def is_fraction(found: Estimates) -> bool:
    """Whether it is a proportion of the study's own rows."""
    return found.metric.kind.is_proportion and not is_restated(found.metric)


def is_predictive(found: Estimates) -> bool:
    return getattr(found.metric, "ratio", None) is not None


def is_paired(found: Estimates) -> bool:
    """Whether all models' proportions are of the same rows, which Tango's statistic needs."""
    return is_fraction(found) and not (is_predictive(found) or found.metric.rechosen or found.mean)


def denominator_df(found: Estimates) -> Floats:
    """Of a proportion: the clusters in its denominator, less one."""
    units = found.source.support.census.units
    return np.maximum(units - 1, 1) if found.sizes.clustered else np.full(units.shape, np.inf)


def _exact(found: Estimates, conf_level: float, sums: Sums | None = None) -> Limits:
    metric: Any = found.metric
    hits, total = metric.fraction(table_of(sums or Sums(*found.source.sums)))
    return bounded(found, proportion_limits(hits, total, "exact", conf_level))


def korn_graubard(
    found: Estimates, conf_level: float, sums: Sums | None = None, rows: Floats | None = None
) -> Limits:
    """At p (1 - p) / s^2 rows, times the squared ratio of t for the rows to t for the units."""
    metric: Any = found.metric
    if rows is None:
        census, shares = found.source.support.census, found.values
        of_rows, of_units = t_value(conf_level, np.maximum([census.rows, census.units], 2) - 1)
        rows = shares * (1 - shares) * (of_rows / of_units / found.std_errors) ** 2
        rows = np.where(found.without_spread, census.rows, rows)
    shares = metric.of(sums) if sums else found.values
    return bounded(found, proportion_limits(shares * rows, rows, "exact", conf_level))


def _of_rates(
    combine: Any, found: Estimates, conf_level: float, sums: Sums | None = None
) -> Limits:
    metric: Any = found.metric
    observed = Sums(*found.source.sums)
    counts = _counts(found, sums if sums and metric.rechosen else observed, conf_level)
    lower, upper = combine(metric, rates_of(sums or observed), counts, conf_level)
    if found.n_folds and not metric.rechosen:  # From the pooled table to the folds' mean.
        lower, upper = np.array([lower, upper]) + found.values - metric.of(observed)
    return bounded(found, (lower, upper))


def _behind_rates(of_classes: Array) -> Floats:
    """From each segment's class sizes to the denominators of `rates_of`."""
    negatives, positives = of_classes.T[..., None]
    return np.array([negatives, positives, positives + negatives], float)


def _counts(found: Estimates, sums: Sums, conf_level: float) -> Floats:
    """The independent rows behind each rate that would make the measure as sure as it is."""
    metric: Any = found.metric
    counts, most = map(_behind_rates, (found.sizes.classes.effective, found.sizes.classes.rows))
    if is_binomial(found):
        return counts
    (fpr, tpr, share), errors = (rates := rates_of(sums)), found.std_errors
    by = Sums(*metric.gradient(np.array(sums_of(*rates))))
    by_share = by.positives - by.negatives + by.of_positives * tpr - by.of_negatives * fpr
    slopes = np.array([by.of_negatives * (1 - share), by.of_positives * share, by_share])
    if metric.rechosen:  # A rate that the rule holds is surer than its rows make it.
        most[int(not metric.rule.of_fp) if isinstance(metric.rule, Required) else slice(2)] = np.inf
        if metric.kind is Kind.RATIO:  # A few resamples' ratios are huge, or infinite.
            logs = np.log(np.array(found.replicates))
            # Sums of weights leave rounding errors in cells that are empty.
            logs = np.where(np.abs(logs) > -np.log(NOISE), logs * np.inf, logs)
            low, high = percentile_limits(logs, _ONE_SIGMA)
            errors = metric.of(sums) * (high - low) / 2
    variances = (errors * t_over_z(conf_level, found.class_df)) ** 2
    factor = (slopes**2 * rates * (1 - rates) / counts).sum(axis=0) / variances
    return np.minimum(counts * np.where((factor > 0) & (factor < np.inf), factor, 1.0), most)


def _square_and_add(metric: Any, rates: Floats, counts: Floats, conf_level: float) -> Limits:
    ends = np.array(wilson(rates, z_value(conf_level) ** 2 / counts))
    rows = np.array([rates, 1 - rates]) * counts
    if (few := (rows > 0) & (rows < 3.5)).any():  # Beside 1 to 3 rows, Poisson's limit serves.
        from scipy.special import gammaincinv

        least = np.where(few, gammaincinv(rows, 1 - conf_level) / counts, np.nan)
        ends = np.array([np.fmin(ends[0], least[0]), np.fmax(ends[1], 1 - least[1])])
    value = metric.of(sums_of(*rates))
    # Each rate in turn goes to each of its limits: (rates, rate that moves, limits, ...).
    moving = np.eye(3, dtype=bool).reshape(3, 3, 1, 1, 1)
    changes = (
        metric.of(sums_of(*np.where(moving, ends.swapaxes(0, 1), rates[:, None, None]))) - value
    )
    falls, rises = np.fmin(changes, 0).min(axis=1), np.fmax(changes, 0).max(axis=1)
    return value - np.linalg.norm(falls, axis=0), value + np.linalg.norm(rises, axis=0)


def _koopman(ratio: Any, rates: Floats, counts: Floats, conf_level: float) -> Limits:
    t = table_of(Sums(*(rates * counts)[:2], *counts[:2]))
    a, b = ratio.cells(t)
    lower, upper = koopman_limits(a, t.positives, b, t.negatives, conf_level)
    # Weights that differ by dozens of digits can leave no effective rows to go by.
    return np.fmax(lower, 0), np.fmin(upper, np.inf)


def _bayes(metric: Any, rates: Floats, counts: Floats, conf_level: float) -> Limits:
    ratios = np.array(_koopman(metric.ratio, rates, counts, conf_level))
    ends = metric.of_odds(ratios * metric.prevalence / (1 - metric.prevalence))
    return ends.min(axis=0), ends.max(axis=0)


def _tango(found: Estimates, pairs: Pairs, conf_level: float) -> Pivot:
    from scipy.special import betainc

    gaps, support, (a, b) = paired("normal", found, pairs), found.source.support, pairs
    census, apart = support.census, support.discordant[:, a, b]
    count, discordant, extras = census.rows[:, a], apart / census.weight[:, a], {}
    if is_binomial(found):
        only = np.round([apart + gaps.values * count, apart - gaps.values * count]) / 2
        exact = np.fmin(2 * betainc(only.max(axis=0), only.min(axis=0) + 1, 0.5), 1)
        extras = {"only_a": only[0], "only_b": only[1], "p_exact": exact}
    else:
        errors = gaps.std_errors * t_over_z(conf_level, denominator_df(found)[:, a])
        worth = (discordant - gaps.values**2) / errors**2
        count = np.minimum(np.where(errors > 0, worth, census.effective[:, a]), count)
    return PairedProportions(
        **vars(replace(gaps, extras=extras)), discordant=discordant, count=count
    )


def combined(found: Estimates, pairs: Pairs, conf_level: float, limits: Limits) -> Pivot:
    """Differences, from the two models' limits and their correlation."""
    (a, b), own = pairs, pivot_from_limits(found.values, limits, conf_level)
    errors = found.std_errors[:, a] * found.std_errors[:, b]
    correlations = np.where(errors > 0, found.covariances.matrix[:, a, b] / errors, 0.0)
    spreads = mover(own.take(a, 1), own.take(b, 1), correlations)
    return replace(paired("normal", found, pairs), spreads=spreads)


def _mover(found: Estimates, pairs: Pairs, conf_level: float) -> Pivot:
    return combined(found, pairs, conf_level, of_table(found).make(found, conf_level))


_KOOPMAN, _DESIGN = ("Koopman 1984",), ("Korn and Graubard 1998",)
EXACT = Recipe("exact", "exact intervals", ("Clopper and Pearson 1934",), _exact)
KORN_GRAUBARD = Recipe(
    "Korn-Graubard", "exact intervals at the effective sample size", _DESIGN, korn_graubard
)
KOOPMAN = Recipe("Koopman", "Koopman's score intervals", _KOOPMAN, partial(_of_rates, _koopman))
BAYES = Recipe(
    "Koopman",
    "the likelihood ratios' score intervals, carried over by Bayes' theorem",
    _KOOPMAN,
    partial(_of_rates, _bayes),
)
MOVER_WILSON = Recipe(
    "MOVER-Wilson",
    "modified Wilson intervals of the table's rates, with their effects squared and added",
    ("Brown, Cai and DasGupta 2001", "Zou and Donner 2008"),
    partial(_of_rates, _square_and_add),
)
TANGO = Recipe(
    "Tango",
    "the asymptotic McNemar test, with Tango's score interval",
    ("McNemar 1947", "Tango 1998"),
    _tango,
)
MOVER = Recipe(
    "MOVER", "the MOVER method, which combines their own limits", ("Zou and Donner 2008",), _mover
)


@cache
def _at_effective_size(recipe: Recipe) -> Recipe:
    sentence = f"{recipe.sentence}, which rocwise takes at the size that the standard error implies"
    return replace(recipe, name=f"{recipe.name} at effective size", sentence=sentence)


def of_table(found: Estimates, exact: bool = True) -> Recipe:
    """Unless `exact`, a proportion is a measure like any other."""
    if exact and is_fraction(found):
        return EXACT if found.sizes.plain and not found.n_folds else KORN_GRAUBARD
    recipe = KOOPMAN if found.metric.kind is Kind.RATIO else MOVER_WILSON
    if is_restated(found.metric) and is_predictive(found):
        recipe = BAYES
    return recipe if is_binomial(found) else _at_effective_size(recipe)


def of_two_tables(found: Estimates) -> Recipe:
    if not is_paired(found):
        return MOVER
    return TANGO if is_binomial(found) else _at_effective_size(TANGO)
