"""Where rocwise departs from R on purpose, and the input that both refuse."""

import math

import polars as pl
import pytest
from r_parity.support import close_to, observe

import rocwise as rw

LABELS = [0, 0, 0, 1, 1, 1]
SCORES = [1, 2, 5, 3, 4, 6]


@pytest.fixture
def curve():
    return rw.roc(LABELS, SCORES)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        # pROC returns NaN or NA for these.
        ((LABELS, [1, 2, math.inf, 3, 4, 6]), {}, "(?i)infinite"),
        ((), {"controls": [1, -math.inf], "cases": [2, 3]}, "(?i)infinite"),
        ((LABELS, [1, 2, math.nan, 3, 4, 6]), {"na_rm": False}, "(?i)missing"),
        (([0, 0, None, 1, 1, 1], SCORES), {"na_rm": False}, "(?i)missing"),
        # pROC stops too.
        (([1] * 6, SCORES), {}, "labels"),
        ((LABELS, [math.nan] * 3 + [3, 4, 6]), {}, "(?i)class|control|negative"),
        ((), {"controls": [1, 2], "cases": []}, "(?i)case"),
        ((LABELS, SCORES[1:]), {}, "5"),
        ((LABELS, SCORES), {"levels": [0, 1, 2]}, "levels.*length 2"),
        ((LABELS, SCORES), {"levels": [0, 2]}, "2"),
        ((LABELS, SCORES), {"direction": "up"}, "`direction`"),
    ],
)
def test_input_without_a_curve_is_refused(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        rw.roc(*arguments, **options)


def test_text_scores_are_refused():
    with pytest.raises(TypeError, match="scores"):
        rw.roc(LABELS, list("abcdef"))


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        # pROC returns NA, or takes the abbreviation.
        (rw.auc, {"partial_auc": (0.8, 1.2)}, "`partial_auc`"),
        (rw.auc, {"partial_auc": (-0.1, 0.5)}, "`partial_auc`"),
        (rw.auc, {"partial_auc": (0.8, 1), "focus": "se"}, "`focus`"),
        (rw.ci_auc, {"method": "del"}, "`method`"),
        (rw.coords, {"x": "be"}, "'be'"),
        (rw.coords, {"x": "best", "best_method": "closest.topleft"}, "`best_method`"),
        (rw.coords, {"x": "best", "best_weights": (0, 0.5)}, "`best_weights"),
        (rw.coords, {"x": "best", "best_weights": (-1, 0.5)}, "`best_weights"),
        # pROC stops too.
        (rw.auc, {"partial_auc": (0.1, 0.5, 0.9)}, "`partial_auc`"),
        (rw.ci_auc, {"conf_level": 1.5}, "`conf_level`"),
        (rw.ci_auc, {"conf_level": math.nan}, "`conf_level`"),
        (rw.ci_auc, {"partial_auc": (0.8, 1), "method": "delong"}, "bootstrap"),
        (rw.coords, {"x": "best", "best_weights": (1, 1)}, "`best_weights"),
        (rw.coords, {"x": "best", "best_weights": (1,)}, "`best_weights"),
        (rw.coords, {"x": [1, math.nan]}, "`x`"),
        (rw.coords, {"x": []}, "`x` is empty"),
    ],
)
def test_bad_options_of_one_curve_are_refused(curve, function, options, message):
    with pytest.raises(ValueError, match=message):
        function(curve, **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "venkatraman"}, "`method`"),
        ({"alternative": "two.sided"}, "`alternative`"),
        ({"conf_level": 1.5}, "`conf_level`"),
        ({"partial_auc": (0.8, 1)}, "bootstrap"),
        ({"paired": True}, "paired"),
    ],
)
def test_bad_options_of_a_test_are_refused(curve, options, message):
    with pytest.raises(ValueError, match=message):
        rw.roc_test(curve, rw.roc([0, 1, 0, 1], [1, 2, 3, 4]), **options)


@pytest.mark.parametrize(
    "options",
    [{}, {"method": "bootstrap"}, {"method": "bootstrap", "boot_stratified": False}],
    ids=["delong", "stratified", "unstratified"],
)
@pytest.mark.parametrize("labels", [[0, 0, 0, 1], [1, 1, 0, 1]], ids=["one case", "one control"])
def test_a_class_of_one_has_no_interval_or_test(curve, labels, options):
    """pROC gives NA or an internal error, and its bootstrap draws a lone 5 from 1, ..., 5."""
    lone = rw.roc(labels, [1, 2, 7, 5])
    for function, curves in [
        (rw.ci_auc, [lone]),
        (rw.roc_test, [lone, lone]),
        (rw.roc_test, [curve, lone]),
    ]:
        with pytest.raises(ValueError, match=r"at least (2|two)"):
            function(*curves, **options)


def test_two_perfect_unpaired_curves_do_not_differ():
    """pROC divides 0 by 0."""
    first, second = rw.roc(controls=[1, 2], cases=[3, 4]), rw.roc(controls=[1, 2, 3], cases=[4, 5])
    result, warned = observe(rw.roc_test, first, second)
    assert (result.paired, result.statistic, result.p_value) == (False, 0, 1)
    assert warned == [
        "roc.test() of two ROC curves with AUC == 1 has always p.value = 1 and can be misleading."
    ]


def test_different_directions_do_not_switch_the_method(curve):
    """pROC turns to the bootstrap unless `method` is given."""
    result, warned = observe(rw.roc_test, curve, rw.roc(LABELS, [6, 4, 3, 5, 2, 1]))
    assert result.method == "delong"
    assert warned == [
        "DeLong's test should not be applied to ROC curves with a different direction."
    ]


def test_a_corrected_partial_area_on_the_diagonal_is_a_half():
    """Rounding puts pROC's just below it, and so makes it NA."""
    curve = rw.roc([0, 1, 1, 0], [1, 2, 1, 2])
    area = rw.auc(curve, partial_auc=(0.1, 0.9), focus="sensitivity", correct=True)
    assert area == close_to(0.5)


def test_unused_categories_are_not_levels():
    """pROC would take "unseen" for the controls, and stop for want of any."""
    labels = pl.Series(["low"] * 3 + ["high"] * 3, dtype=pl.Enum(["unseen", "low", "high"]))
    assert rw.roc(labels, SCORES).levels == ("low", "high")


@pytest.mark.parametrize("required", ["sensitivity", "specificity"])
def test_a_requirement_that_every_cutoff_meets_is_refused(required):
    """pROC returns an end of the curve."""
    with pytest.raises(ValueError, match=f"`{required}` is 0"):
        rw.cutoffs(LABELS, SCORES, **{required: 0})


@pytest.mark.parametrize("levels", [("control", "case"), ("healthy", "Disease")])
def test_labels_with_a_plain_meaning_beat_the_alphabet(levels):
    """pROC would make the controls its cases."""
    curve = rw.roc([levels[label] for label in LABELS], SCORES)
    assert (tuple(curve.levels), curve.direction) == (levels, "<")


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        # epiR computes with these.
        ([[2.5, 1], [3, 4]], {}, "2.5"),
        ([[-2, 1], [3, 4]], {}, "-2"),
        ([[2, 1], [3, 4]], {"conf_level": 1.2}, "`conf_level`"),
        ([[2, 1], [3, 4]], {"method": "agresti"}, "`method`"),
        ([[2, 1], [3, 4]], {"method": "clopper-pearson"}, "`method`"),
        ([[2, 1], [3, 4]], {"prevalence": 1.5}, "`prevalence`"),
        ([[2, 1, 5], [3, 4, 6]], {}, "table"),
    ],
)
def test_bad_tables_are_refused(table, options, message):
    with pytest.raises(ValueError, match=message):
        rw.diagnostic_tests(table, **options)
