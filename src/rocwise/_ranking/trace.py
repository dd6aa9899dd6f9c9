"""A curve's vertices, thinned for drawing."""

from typing import NamedTuple

import numpy as np

from rocwise._arrays import Bools, Floats
from rocwise._ranking import formulas
from rocwise._ranking.ranking import Steps

#: Cells along each axis: finer than the dots of a printed figure.
RESOLUTION = 2000
#: Chords of a bent step, for each unit of precision that it crosses.
_CHORDS = 400


class Trace(NamedTuple):
    """ROC vertices in order, to be joined by straight lines."""

    fpr: Floats
    tpr: Floats


def trace(steps: Steps, prevalence: float) -> Trace:
    """The steps' corners, without those that neither the ROC nor the PR picture would show.

    The ends (0, 0) and (1, 1) are left to `join`, so that slices of a ranking can be traced apart.
    """
    tpr = np.column_stack([steps.tp, steps.tp + steps.p]).ravel() / steps.positives
    fpr = np.column_stack([steps.fp, steps.fp + steps.q]).ravel() / steps.negatives
    tpr, fpr = np.minimum(tpr, 1), np.minimum(fpr, 1)  # Sums of weights can round past the total.
    keep = visible(fpr, tpr, precision(fpr, tpr, prevalence))
    return Trace(fpr[keep], tpr[keep])


def join(pieces: list[Trace]) -> Trace:
    return Trace(*(np.concatenate([[0.0], *axis, [1.0]]) for axis in zip(*pieces, strict=True)))


def precision(fpr: Floats, tpr: Floats, prevalence: float) -> Floats:
    found = tpr * prevalence
    return formulas.ratio(found, found + fpr * (1 - prevalence))


def precision_recall(curve: Trace, prevalence: float) -> tuple[Floats, Floats]:
    """The recall and the precision of a joined trace, to be joined by straight lines.

    A straight rise of the ROC curve is bent in this picture (Davis and Goadrich 2006), so it gains
    vertices, at evenly spaced precisions.
    """
    left = (curve.fpr > 0) | (curve.tpr > 0)
    fpr, tpr = curve.fpr[left], curve.tpr[left]
    values = precision(fpr, tpr, prevalence)
    called = tpr * prevalence + fpr * (1 - prevalence)
    rises = np.diff(tpr) > 0
    pieces = 1 + rises * (np.abs(np.diff(values)) * _CHORDS).astype(np.intp)
    step = np.arange(pieces.size).repeat(pieces)
    share = (np.arange(step.size) + 1 - (pieces.cumsum() - pieces)[step]) / pieces[step]
    # Precision is the mean of the step's two ends, each weighted by the rows that it calls
    # positive. Undoing those weights gives the place along the step.
    along = share * called[step] / (share * called[step] + (1 - share) * called[step + 1])
    recall = (1 - along) * tpr[step] + along * tpr[step + 1]
    bent = (1 - share) * values[step] + share * values[step + 1]
    # Precision has no value at the origin, but it is constant along the line that leaves it.
    return np.concatenate([[0, tpr[0]], recall]), np.concatenate([values[[0, 0]], bent])


def visible(*axes: Floats) -> Bools:
    """The first and the last point of each stay in a cell of the grid. Axes run from 0 to 1."""
    moves = np.ones(axes[0].size + 1, bool)
    cells = [(axis * RESOLUTION).astype(np.int16) for axis in axes]
    moves[1:-1] = np.logical_or.reduce([cell[1:] != cell[:-1] for cell in cells])
    return moves[:-1] | moves[1:]
