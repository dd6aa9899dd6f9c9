"""Influence values: a metric's derivative by each row's weight, times that weight.

For the ROC AUC these are DeLong's placements, centred and divided by the class size. A row moves
its own step, and the starting point of every later step, so all rows take two reverse sums.

The work is split so that a ranking can be done in slices of the score: `Tally`s of the slices add
up to that of the whole, and a slice's rows need only the whole's and that of the slices below.
"""

from dataclasses import dataclass

import numpy as np

from rocwise._arrays import Floats
from rocwise._metrics.areas import Metric, Slopes
from rocwise._ranking.ranking import Ranking, Steps, running_total


@dataclass(frozen=True)
class Tally:
    """Sums over steps."""

    area: float = 0.0  #: of the terms
    by_tp: float = 0.0  #: of the slopes that a positive above these steps would feel
    by_fp: float = 0.0  #: the same for a negative
    by_positives: float = 0.0  #: the derivative as all positives' weights grow in proportion
    by_negatives: float = 0.0  #: the same for negatives


def tally(metric: Metric, steps: Steps) -> tuple[Tally, Slopes]:
    terms = metric.terms(steps)
    by = metric.slopes(steps, terms)
    positives = (by.tp * steps.tp + by.p * steps.p).sum()
    negatives = (by.fp * steps.fp + by.q * steps.q).sum()
    return Tally(terms.sum(), by.tp.sum(), by.fp.sum(), positives, negatives), by


def influence(
    metric: Metric,
    ranking: Ranking,
    steps: Steps,
    slopes: Slopes,
    whole: Tally,
    weights: Floats | None,
    out: Floats,
) -> None:
    """Write the influence value of each ranked row into `out`."""
    of_positive, of_negative = shifts(metric, steps.positives, steps.negatives, whole, Tally())
    scale = metric.scale(steps.positives, steps.negatives)
    ends, above, through = ranking.stairs

    later = running_total(slopes.tp[::-1])[::-1]
    values = (later[1:] + slopes.p + of_positive) / scale
    if ends.size < ranking.positives.size:
        values = values.repeat(np.diff(ends, prepend=0))
    out[ranking.positives] = values

    # Negatives alternate between the level run before a step and the tie within it.
    later = running_total(slopes.fp[::-1])[::-1] + of_negative
    values, edges = np.empty(2 * ends.size + 1), np.empty(2 * ends.size + 2, np.intp)
    values[::2], values[1::2] = later / scale, (later[1:] + slopes.q) / scale
    edges[0], edges[1:-1:2], edges[2::2], edges[-1] = 0, above, through, ranking.negatives.size
    out[ranking.negatives] = values.repeat(edges[1:] - edges[:-1])
    if weights is not None:
        out *= weights


def class_sums(metric: Metric, positives: float, negatives: float, whole: Tally) -> float:
    """The sum of the positives' influence values. The negatives' sum is its opposite."""
    if not metric.follows_prevalence:
        return 0.0
    return -whole.by_negatives / metric.scale(positives, negatives)


def shifts(
    metric: Metric, positives: float, negatives: float, whole: Tally, below: Tally
) -> tuple[float, float]:
    """What every positive and every negative of a slice has in common, before the metric's scale.

    Each moves all the steps below, and takes something away by raising its class's total. Nothing
    else depends on the tallies, so a slice can be done with empty ones and shifted later.
    """
    if metric.follows_prevalence:
        return below.by_tp - whole.area / positives, below.by_fp
    return (
        below.by_tp - whole.by_positives / positives,
        below.by_fp - whole.by_negatives / negatives,
    )
