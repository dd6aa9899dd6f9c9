"""The derivatives of an area by each row's weight.

For the ROC AUC these are DeLong's placements, centred and divided by the class size. A row's
weight changes the term of its own step, the starting point of every later step, and its class's
total. The last effect is the same for all rows of a class, and is called their *shift*.
"""

from typing import NamedTuple

import numpy as np

from rocwise._arrays import Floats
from rocwise._ranking.ranking import Ranking, Steps, running_total


class Slopes(NamedTuple):
    """Derivatives of each step's term by the step's `tp`, `fp`, `p` and `q`."""

    tp: Floats
    fp: Floats
    p: Floats
    q: Floats


class Tally(NamedTuple):
    """Sums over each segment's steps. Those of slices of a ranking add up."""

    terms: Floats
    #: The derivatives of that sum as all positives' weights grow in proportion, or all negatives'.
    by_positives: Floats
    by_negatives: Floats


def tally(steps: Steps, terms: Floats, by: Slopes) -> Tally:
    sums = terms, by.tp * steps.tp + by.p * steps.p, by.fp * steps.fp + by.q * steps.q
    return Tally(*map(steps.segments.sums, sums))


def write_derivatives(ranking: Ranking, slopes: Slopes, out: Floats) -> tuple[Floats, Floats]:
    """Of the sum of all terms, with the class totals held still.

    Returns what that gives a negative and a positive from each step on, and after the last.
    """
    of_negatives, of_positives = (running_total(by[::-1])[::-1] for by in (slopes.fp, slopes.tp))
    out[ranking.positives] = ranking.to_positives(of_positives[1:] + slopes.p)
    out[ranking.negatives] = ranking.to_negatives(of_negatives, of_negatives[1:] + slopes.q)
    return of_negatives, of_positives


def shifts(whole: Tally, positives: Floats, negatives: Floats, follows_prevalence: bool) -> Floats:
    """What a negative and a positive take away by raising their class's total."""
    if follows_prevalence:
        return np.array([np.zeros_like(whole.terms), -whole.terms / positives])
    return np.array([-whole.by_negatives / negatives, -whole.by_positives / positives])
