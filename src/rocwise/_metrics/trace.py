"""A curve's vertices, thinned for drawing."""

from typing import NamedTuple

import numpy as np

from rocwise._arrays import Bools, Floats
from rocwise._metrics import formulas
from rocwise._ranking.ranking import Steps

#: Cells along each axis: finer than the dots of a printed figure.
RESOLUTION = 2000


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
    keep = visible(fpr, tpr, precision(fpr, tpr, prevalence))
    return Trace(fpr[keep], tpr[keep])


def join(pieces: list[Trace]) -> Trace:
    return Trace(*(np.concatenate([[0.0], *axis, [1.0]]) for axis in zip(*pieces, strict=True)))


def precision(fpr: Floats, tpr: Floats, prevalence: float) -> Floats:
    found = tpr * prevalence
    return formulas.ratio(found, found + fpr * (1 - prevalence))


def visible(*axes: Floats) -> Bools:
    """The first and the last point of each stay in a cell of the grid. Axes run from 0 to 1."""
    moves = np.ones(axes[0].size + 1, bool)
    cells = [(axis * RESOLUTION).astype(np.int16) for axis in axes]
    moves[1:-1] = np.logical_or.reduce([cell[1:] != cell[:-1] for cell in cells])
    return moves[:-1] | moves[1:]
