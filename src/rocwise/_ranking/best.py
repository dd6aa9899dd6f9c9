"""The best points of a curve."""

from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np

from rocwise._arrays import Array, Indices
from rocwise._messages import InputError, arg
from rocwise._options import BestMethod, check_choice, check_fraction, check_pair
from rocwise._ranking import formulas


@dataclass(frozen=True)
class Criterion:
    topleft: bool
    #: The weight of specificity against sensitivity, exact in the doubles that the user gave.
    ratio: Fraction


def choose_criterion(best_method: BestMethod, best_weights: Any) -> Criterion:
    check_choice("best_method", best_method, BestMethod)
    meaning = "the cost of a false negative against a false positive, and the prevalence"
    cost, prevalence = check_pair("best_weights", best_weights, meaning)
    check_fraction("best_weights", prevalence)
    if not 1e-100 < cost * prevalence < 1e100:
        raise InputError(f"The cost in {arg.best_weights} is {cost!r}. Pass a finite cost above 0.")
    ratio = (1 - Fraction(prevalence)) / (Fraction(cost) * Fraction(prevalence))
    return Criterion(best_method == "closest-topleft", ratio)


def best_points(
    tp: Array, fp: Array, positives: Any, negatives: Any, criterion: Criterion
) -> Indices:
    """All the points of the greatest merit. Doubles find the leaders, and integers judge them."""
    missed = np.maximum(positives - tp, 0)  # Sums of weights can round past their total.
    merit = formulas.merit(
        missed / positives, fp / negatives, float(criterion.ratio), criterion.topleft
    )
    rounding = 1e-13 * (min(1.0, float(criterion.ratio)) if tp.dtype.kind == "f" else -merit.max())
    leaders = np.flatnonzero(merit >= merit.max() - rounding)
    if leaders.size == 1 or tp.dtype.kind == "f":
        return leaders
    # Scaled by both class sizes and by the ratio's denominator, the merit is a whole number.
    above, below = criterion.ratio.as_integer_ratio()
    fits = (positives * negatives * (above + below)) ** (1 + criterion.topleft) < 2**63
    whole: Any = np.int64 if fits else object
    exact = formulas.merit(
        missed.take(leaders).astype(whole) * (negatives * below),
        fp.take(leaders).astype(whole) * positives,
        above * below if criterion.topleft else above,
        criterion.topleft,
    )
    return leaders[exact == exact.max()]
