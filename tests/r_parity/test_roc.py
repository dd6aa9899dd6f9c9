"""`roc` and `auc` against pROC."""

import numpy as np
import pytest
from r_parity.support import build, close_to, for_each_case, observe, quietly

import rocwise as rw


@for_each_case("roc")
def test_curve(case):
    curve, warned = observe(build, case["curve"])
    expected = case["expected"]
    assert curve.direction == expected["direction"]
    assert list(curve.levels) == expected["levels"]
    # Each of these values is rounded once, so it must be R's to the last bit.
    for name in ("thresholds", "sensitivities", "specificities"):
        values = getattr(curve, name)
        assert len(values) == expected["points"]
        assert values[expected["at"]].tolist() == expected[name], name
    for name in ("controls", "cases"):
        values = getattr(curve, name)
        assert len(values) == expected[f"n_{name}"]
        assert values[:8].tolist() == expected[f"first_{name}"]
    assert curve.auc == close_to(expected["auc"])
    assert warned == list(curve.warnings) == case["warnings"]


@for_each_case("auc")
def test_area(case):
    area, warned = observe(rw.auc, quietly(build, case["curve"]), **case["options"])
    assert area == close_to(case["expected"])
    assert warned == case["warnings"]


def test_the_worked_example_of_equal_medians_stays_below_a_half():
    curve = rw.roc(controls=[1, 5, 9], cases=[0, 5, 6])
    assert (curve.direction, curve.auc) == ("<", close_to(7 / 18))


@pytest.mark.parametrize("exponent", [-1070, -1022, -1, 333, 1019])
def test_thresholds_scale_exactly_by_powers_of_two(exponent):
    labels, scores = [0, 1, 0, 1, 1, 0], np.array([1.0, 4, 2, 9, 4, 7])
    scaled = rw.roc(labels, np.ldexp(scores, exponent))
    assert np.array_equal(scaled.thresholds, np.ldexp(rw.roc(labels, scores).thresholds, exponent))
