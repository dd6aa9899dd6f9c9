"""What one step adds to each area.

A step starts at `tp` true and `fp` false positives, and adds `p` and `q` of them along a straight
line. The same functions run on NumPy arrays of the observed steps and, compiled, on vectors of
resamples. So they hold only arithmetic, and allow for steps that a resample leaves empty.
"""

from typing import Any

import numpy as np

Values = Any

#: The kinds of term that the sweep can add up.
LOST, INTEGRAL, RECTANGLES, BETWEEN_FP, BETWEEN_TP = range(5)
#: A level is a proportion times a total, so it can miss a whole count by a rounding error.
SLACK = 1 + 1e-12


def ratio(part: Values, whole: Values) -> Values:
    """`part / whole`, where `part` is zero whenever `whole` is."""
    return part / np.where(whole > 0, whole, 1.0)


def clip(values: Values, low: Values, high: Values) -> Values:
    return np.minimum(np.maximum(values, low), high)


def log_growth(start: Values, gain: Values) -> Values:
    """ln((start + gain) / start)."""
    return np.log1p(gain / start)


def lost_pairs(fp: Values, p: Values, q: Values) -> Values:
    """Pairs in which the negative outranks the positive. A tie is half a loss."""
    return p * (fp + q * 0.5)


def precision_integral(tp: Values, fp: Values, p: Values, q: Values, share: Values) -> Values:
    """Precision integrated over the step's true positives. `share` is p / (p + q)."""
    called = tp + fp
    growth = log_growth(np.where(called > 0, called, 1.0), p + q)
    return share * (p + (tp - share * called) * growth)


def precision_rectangle(tp: Values, fp: Values, p: Values, q: Values) -> Values:
    """The step's positives times the precision at its end."""
    return p * ratio(tp + p, tp + p + fp + q)


def reached(start: Values, gain: Values, level: Values) -> Values:
    """The share of the way from `start` to `start + gain` that lies below `level`."""
    return np.where(level >= start + gain, 1.0, ratio(clip(level - start, 0.0, gain), gain))


def area_between_fp(fp: Values, p: Values, q: Values, low: Values, high: Values) -> Values:
    """The area that the step's positives add between `low` and `high` false positives."""
    before, inside = reached(fp, q, low), reached(fp, q, high)
    middle = (clip(fp, low, high) + clip(fp + q, low, high)) * 0.5
    return p * (before * (high - low) + (inside - before) * (high - middle))


def area_between_tp(
    tp: Values, tn: Values, p: Values, q: Values, low: Values, high: Values
) -> Values:
    """True negatives, `tn` before the step, integrated from `low` to `high` true positives."""
    first, last = reached(tp, p, low), reached(tp, p, high)
    return p * (last - first) * (tn - q * (first + last) * 0.5)


def merit(missed: Values, false_alarms: Values, ratio: Values, topleft: bool) -> Values:
    """What the best cut-off maximises, from 1 - sensitivity and 1 - specificity.

    `ratio` is the weight of specificity. This is Youden's index less a constant or, if `topleft`,
    the squared distance to the corner, negated.
    """
    if topleft:
        return 0 - (missed * missed + ratio * false_alarms * false_alarms)
    return 0 - (missed + ratio * false_alarms)


def negative_factor(positives: Any, negatives: Any, prevalence: float | None) -> Any:
    """The weight of a negative that gives these totals the `prevalence`, if there is one."""
    if prevalence is None:
        return 1.0
    return positives * (1 - prevalence) / (negatives * prevalence)
