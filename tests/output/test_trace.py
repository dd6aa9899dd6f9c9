"""Thinned curves look like the whole ones."""

import brute
import numpy as np
import pytest
from scipy.integrate import trapezoid

from rocwise._ranking.ranking import rank
from rocwise._ranking.trace import RESOLUTION, join, precision_recall, trace


def steps_of(y, scores, weights=None):
    order = y.argsort(kind="stable")
    return rank(scores[order], int((~y).sum())).steps(None if weights is None else weights[order])


@pytest.mark.parametrize("prevalence", [0.02, 0.4])
@pytest.mark.parametrize("levels", [0.5, 2, 1e6])
def test_drawn_areas_are_the_metrics(prevalence, levels):
    y, scores = brute.make_data(1, 150, ties=False)
    s, w = (scores["m1"] * levels).round(), np.random.default_rng(0).uniform(0.2, 3, y.size)
    curve = join([trace(steps_of(y, s, w), prevalence)])
    assert trapezoid(curve.tpr, curve.fpr) == pytest.approx(brute.area("roc_auc", y, s, w))
    recall, precision = precision_recall(curve, prevalence)
    expected = brute.area("pr_auc", y, s, w, prevalence=prevalence)
    # Chords cut the corners of a bent step by far less than a line's width.
    assert trapezoid(precision, recall) == pytest.approx(expected, abs=2e-4)


def test_a_tied_step_bends():
    """One positive, then a tie of one positive with nine negatives."""
    y, s = np.array([True] * 2 + [False] * 9), np.array([2.0] + [1.0] * 10)
    recall, precision = precision_recall(join([trace(steps_of(y, s), 2 / 11)]), 2 / 11)
    assert (recall[0], precision[0]) == (0, 1)
    assert np.interp(0.75, recall, precision) == pytest.approx(1.5 / 6, abs=1e-4)


@pytest.mark.parametrize("prevalence", [0.5, 0.002])
def test_thinning_stays_within_a_cell(prevalence):
    y, scores = brute.make_data(2, 200_000, ties=False)
    steps = steps_of(y, scores["m1"])
    thin = join([trace(steps, prevalence)])
    tpr, fpr = (steps.tp + steps.p) / steps.positives, (steps.fp + steps.q) / steps.negatives
    assert thin.fpr.size < tpr.size / 3
    # Corners are matched by fpr + tpr, which rises all along a curve.
    place = thin.fpr + thin.tpr
    drawn_fpr, drawn_tpr = (np.interp(fpr + tpr, place, axis) for axis in thin)
    assert np.abs(drawn_tpr - tpr).max() < 1 / RESOLUTION
    odds = prevalence / (1 - prevalence)
    gap = 1 / (1 + drawn_fpr / drawn_tpr / odds) - 1 / (1 + fpr / tpr / odds)
    assert np.abs(gap).max() < 1 / RESOLUTION


def test_slices_join_to_the_whole_curve(data):
    y, scores = data
    steps = steps_of(y, scores["m1"])
    slices = slice(0, 5), slice(5, 5), slice(5, None)
    pieces = [trace(steps.part(some), 0.4) for some in slices]
    whole = join([trace(steps, 0.4)])
    assert set(zip(*join(pieces), strict=True)) == set(zip(*whole, strict=True))
