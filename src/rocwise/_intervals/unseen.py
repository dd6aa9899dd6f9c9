"""Our allowance for rare errors that the sample may lack. See docs/methods.md.

A sample without them looks both too good and too sure. So each side's reach r becomes
sqrt(r^2 + d^2), where d is the most that some more units could move the estimate that way.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from rocwise._arrays import NOISE, Floats, Limits
from rocwise._inference.distributions import t_over_z, z_value
from rocwise._inference.estimates import Estimates, Pairs
from rocwise._inference.metric import Kind
from rocwise._intervals import tables
from rocwise._intervals.pivots import Pivot
from rocwise._intervals.recipe import Addition, Intervals
from rocwise._messages import listing
from rocwise._metrics.means import Sums
from rocwise._ranking.formulas import negative_factor

_allowance = partial(Addition, "unseen rows")
_ONE_MORE = _allowance("by the most that one more misranked observation could change")
_FEW_MORE = _allowance("for a few errors that the sample may lack, by Poisson's limit for none")
_FLOOR = _allowance("to a floor by the rule of three, for a few observations ranked by chance")
_NO_SURER = _allowance("to those of no more observations or clusters than decide the proportion")
_CONCORDANT = _allowance("to at least those of paired proportions that never disagree")


def moves(found: Estimates, count: Any = 1.0) -> Floats:
    """The changes from so many more negatives that fail, or positives: (2, segments, models).

    An area has two more, for negatives and for positives that are ranked perfectly.
    """
    metric: Any = found.metric
    values, sizes, n_folds = found.values, found.sizes, max(found.n_folds, 1)
    if metric.kind is Kind.LOSS:  # Rows at random turn out wrong.
        share = count / (sizes.classes.effective.sum(axis=1, keepdims=True) + count)
        return np.maximum(found.source.extended - values, 0).repeat(2, axis=0) * share
    if metric.kind.at_cutoff:  # The table's own limits allow for rows of a typical weight.
        sums = Sums(*found.source.sums)
        fp, fn = count * (sizes.unseen - sizes.typical).T[..., None] / n_folds
        more = Sums(sums[0] + fp, sums[1], sums[2] + fp, sums[3]), Sums(*sums[:3], sums[3] + fn)
        return np.nan_to_num([metric.of(own) - metric.of(sums) for own in more], posinf=0, neginf=0)
    units = np.tile((sizes.classes.weight / sizes.unseen).T, (2, 1))[..., None]
    if metric.kind is Kind.ROC:
        return np.array([-values, -values, 1 - values, 1 - values]) * count / (units + count)
    of_one = (found.source.extended - values) / n_folds
    if metric.curve == "pr":  # Its square counts with the chance that a unit is negative.
        of_one[0] *= np.sqrt(1 - metric.baseline(sizes))
    return of_one * count * (units + 1) / (units + count)


def switches(found: Estimates) -> Floats:
    """The change if each row of a class lost 1, at the rate of the first: (2, segments, models)."""
    metric: Any = found.metric
    sums = found.source.sums
    return np.nan_to_num(np.abs(metric.gradient(sums)[:2]) * sums[2:], posinf=0.0)


def in_estimates(found: Estimates, own: Intervals, conf_level: float) -> Intervals:
    kind, sizes, values = found.metric.kind, found.sizes, found.values
    of_threshold = kind.at_cutoff and not found.metric.rechosen
    if of_threshold and tables.of_table(found) == tables.KORN_GRAUBARD:
        fewer = tables.korn_graubard(found, conf_level, rows=sure_rows(found, conf_level))
        own = own.widened(found, fewer, _NO_SURER)
    if not (kind.is_area or kind is Kind.LOSS or (kind.at_cutoff and sizes.may_lack_heavy.any())):
        return own
    # As many may have been missed as Poisson's limit for none allows. Ranks show more than that.
    count: Any = -np.log((1 - conf_level) / 2)
    if kind.is_area:  # Newcombe's limits for a ROC AUC without spread need none.
        count = np.where(found.without_spread, 0.0 if kind is Kind.ROC else count, 1.0)
    changes = moves(found, count)
    lower = values - np.hypot(values - own.lower, np.minimum(changes.min(axis=0), 0))
    upper = values + np.hypot(own.upper - values, np.maximum(changes.max(axis=0), 0))
    if np.any(one := count == 1):
        own = own.unless(one, own.widened(found, (lower, upper), _ONE_MORE))
    own = own if np.all(one) else own.widened(found, (lower, upper), _FEW_MORE)
    if kind is not Kind.ROC:
        return own
    missed = -math.log1p(-conf_level)
    diluted = (sizes.fewer * values + missed / 2) / (sizes.fewer + missed)
    return own.widened(found, (diluted, diluted), _FLOOR)


def sure_rows(found: Estimates, conf_level: float) -> Floats:
    """Errors that happen to be light, or in a few clusters of one class, make a share no surer."""
    census, shares, df = found.source.support.census, found.values, tables.denominator_df(found)
    if found.sizes.clustered and tables.is_predictive(found):
        df = np.minimum(df, found.class_df)
    errors = found.std_errors * t_over_z(conf_level, df)
    rows = np.minimum(shares * (1 - shares) / errors**2, census.rows)
    return np.where(found.without_spread, census.effective, rows)


def in_differences(
    found: Estimates, pairs: Pairs, gaps: Pivot, own: Limits, conf_level: float
) -> Pivot:
    """`own` are the models' limits. Models that agree on every row may yet differ."""
    (a, b), sizes, z, kind = pairs, found.sizes, z_value(conf_level), found.metric.kind
    if kind is Kind.AREA:  # One unit, as likely there as not, may part the models.
        changes = moves(found)
        apart = np.abs(changes[..., a] - changes[..., b]).max(axis=0) / 2
        spreads: Any = [np.hypot(gaps.std_errors, apart * (apart > NOISE))] * 2
        gaps = gaps.widened(spreads, _ONE_MORE, conf_level)
    if kind.is_area:
        still, z = found.without_spread[:, a] & found.without_spread[:, b], z_value(0.95)
        least = np.where(still, found.span * z / (sizes.fewer + z * z), 0.0)
    else:
        each = (switches(found) * z / (sizes.classes.rows.T[..., None] + z * z)).max(axis=0)
        least = np.minimum(each[:, a], each[:, b])
        if not (sizes.plain or found.metric.rechosen):
            spreads = tables.combined(found, pairs, conf_level, own).spreads
            gaps = gaps.widened(spreads, _FEW_MORE, conf_level)
    return gaps.widened((least, least), _CONCORDANT, conf_level)


def cautions(found: Estimates, names: Sequence[str]) -> list[str]:
    """Of precision at the top, where a negative row counts for more than two positive ones."""
    metric, sizes = found.metric, found.sizes
    if metric.curve != "pr":
        return []
    of_negative, of_positive = sizes.classes.weight[0] / sizes.classes.rows[0]
    factor = negative_factor(sizes.positives.item(), sizes.negatives.item(), metric.prevalence)
    if not of_negative * factor > 2 * of_positive:
        return []
    # Of one row, and not of a whole cluster.
    falls = -moves(found)[:, 0].min(axis=0) * (sizes.classes.units / sizes.classes.rows)[0, 0]
    if not (shaky := np.array(names)[falls > 1.5 * found.std_errors[0]].tolist()):
        return []
    return [
        f"The {metric.name} of {listing(shaky)} rests on a few top-ranked negatives that each "
        "stand for many, and is probably too high. Only the default lower limit allows for that. "
        "More negatives would settle it."
    ]
