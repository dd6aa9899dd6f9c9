"""Awkward input gets a right answer, or one clear message."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

import rocwise as rw

Y = np.repeat([0, 1], 5)
P = np.array([0.1, 0.2, 0.4, 0.6, 0.9, 0.3, 0.5, 0.7, 0.8, 0.95])
CALIBRATION = ["calibration_intercept", "calibration_slope"]
WORDS = pd.CategoricalDtype(["absent", "doubtful", "present"], ordered=True)


def values(result, model):
    return dict(result.estimates.filter(model=model).select("metric", "estimate").rows())


@pytest.mark.parametrize("metric", ["brier", "log_loss", "oe_ratio", "net_benefit", *CALIBRATION])
@pytest.mark.parametrize(
    ("scores", "options", "fault"),
    [
        (100 * P, {}, "runs from 10 to 95. Divide percentages"),
        (P - 0.2, {}, "runs from -0.1 to 0.75"),
        (1 - P, {"lower_is_positive": True}, "is in `lower_is_positive`"),
    ],
)
def test_scores_that_are_no_probabilities(metric, scores, options, fault):
    with pytest.raises(ValueError, match=f"needs probabilities from 0 to 1.*{fault}"):
        rw.compare(Y, scores, metrics=metric, threshold=0.5, **options)


@pytest.mark.parametrize("name", ["precision", "recall", "auc"])
def test_another_tools_name_points_to_ours(name):
    with pytest.raises(ValueError, match=r"Here it is called '(ppv|sensitivity|roc_auc)'"):
        rw.compare(Y, P, metrics=name)


@pytest.mark.parametrize("method", ["influence", "bootstrap"])
def test_certain_but_wrong_predictions(method):
    y, fair = np.tile(Y, 20), np.tile(P, 20)
    scores = {"wrong": np.where(fair == 0.3, 0, fair), "fair": fair}
    with pytest.warns(rw.RocwiseWarning, match="'wrong' is infinite"):
        result = rw.compare(y, scores, metrics="log_loss", method=method, boot_n=32, seed=1)
    assert result.estimates["estimate"].to_list() == pytest.approx([np.inf, 0.658643729])
    assert result.estimates["std_error"][1] == pytest.approx(0.046, rel=0.3)
    assert result.differences.select("difference", "p_value").row(0) == (np.inf, None)
    with pytest.raises(ValueError, match="20 of the rows a wrong risk of exactly 0 or 1"):
        rw.compare(y, scores, metrics=CALIBRATION, method=method)


def test_certain_and_right_predictions_leave_calibration_as_it_is():
    more = rw.compare(np.r_[Y, 0, 1], {"a": np.r_[P, 0, 1]}, metrics=CALIBRATION)
    assert list(values(more, "a").values()) == pytest.approx([-0.2647849808, 0.5545698458])


@pytest.mark.filterwarnings("ignore:.*is perfect")
@pytest.mark.parametrize(
    "risks",
    [np.sort(P), np.sort(P)[[0, 1, 2, 3, 4, 4, 6, 7, 8, 9]], 0 * P + 0.3],
    ids=["apart", "touching", "constant"],
)
def test_a_slope_that_no_fit_can_give(risks):
    with pytest.warns(rw.RocwiseWarning, match="slope of 'a' cannot be estimated"):
        result = rw.compare(Y, {"a": risks, "b": P}, metrics=CALIBRATION)
    intercept, slope = values(result, "a").values()
    assert slope is None
    assert expit(logit(risks) + intercept).sum() == pytest.approx(5)
    assert values(result, "b")["calibration_slope"] == pytest.approx(0.5545698458)
    with pytest.raises(ValueError, match="No calibration curve can be fitted for 'a'"):
        result.curves("calibration")


def test_extreme_risks_are_not_taken_for_separation():
    y, x = np.tile(Y, 20), np.tile(logit(P), 20)
    lone = rw.compare(np.r_[0, y], {"a": expit(np.r_[-700, x / 10])}, metrics=CALIBRATION)
    assert values(lone, "a")["calibration_slope"] == pytest.approx(5.545698458)
    far = np.where(x < -0.5, x - 600, x)
    intercept = values(rw.compare(y, {"a": expit(far)}, metrics=CALIBRATION), "a")[CALIBRATION[0]]
    assert expit(far + intercept).sum() == pytest.approx(100)


def test_empty_cells():
    names = ["ppv", "npv", "f1", "mcc", "lr_pos", "lr_neg", "net_benefit"]
    scores = {"none": P / 5, "all": 0.5 + P / 5, "sure": P * np.where(Y, 1, 0.5)}
    with pytest.warns(rw.RocwiseWarning, match="outside all the scores of 'none'"):
        result = rw.compare(Y, scores, metrics=names, threshold=0.5)
    assert list(values(result, "none").values()) == [None, 0.5, 0, 0, None, 1, 0]
    assert list(values(result, "all").values()) == [0.5, None, 2 / 3, 0, 1, None, 0]
    assert list(values(result, "sure").values()) == pytest.approx(
        [1, 5 / 6, 8 / 9, (2 / 3) ** 0.5, np.inf, 0.2, 0.4]
    )
    defined = result.estimates.drop_nulls("estimate")
    assert (defined["lower"] < defined["upper"]).sum() == defined.height


@pytest.mark.parametrize(
    ("function", "options", "message"),
    [
        (lambda y, s: 1 // 0, {}, "raised ZeroDivisionError"),
        (lambda y, s: 1 // (len(set(s)) == 10), {}, "raised ZeroDivisionError.*on each resample"),
        (lambda y, s: s, {}, "returned a ndarray"),
        (lambda y, s: None, {}, "returned a NoneType"),
        (lambda y, s: 0, {"weights": P}, "takes no `sample_weight`"),
        (lambda y, s: 0, {"method": "influence"}, "no influence values"),
        (lambda y, s: 0, {"margin": 0.1}, "no such direction"),
    ],
)
def test_a_function_that_cannot_serve(function, options, message):
    with pytest.raises(ValueError, match=message):
        rw.compare(Y, {"a": P, "b": P / 2}, metrics=function, boot_n=8, seed=1, **options)


def test_a_function_that_gives_nan():
    def mean(labels, scores):
        return scores.mean() if scores.max() > 0.5 else np.nan

    with pytest.warns(rw.RocwiseWarning, match="gave no finite number for 'b'"):
        result = rw.compare(Y, {"a": 0.5 + P, "b": P / 2}, metrics=mean, boot_n=8, seed=1)
    assert result.estimates["estimate"].to_list() == [pytest.approx(1.045), None]


@pytest.mark.parametrize(
    ("spell", "options"),
    [
        (lambda yes: yes, {}),
        (lambda yes: 2.5 - yes, {"lower_is_positive": True}),
        (lambda yes: pd.Categorical(np.where(yes, "doubtful", "absent"), dtype=WORDS), {}),
        (
            lambda yes: pd.Categorical(np.where(yes, "doubtful", "present"), dtype=WORDS),
            {"lower_is_positive": True},
        ),
    ],
    ids=["booleans", "lower", "words", "lower words"],
)
def test_two_yes_or_no_tests_are_compared_by_their_rates(spell, options):
    row = np.arange(40)
    scores = {"a": spell((row < 18) | (row > 35)), "b": spell((row < 10) | (row > 37))}
    result = rw.compare(row < 20, scores, boot_n=16, seed=1, **options)
    assert list(values(result, "a").items())[:2] == [("sensitivity", 0.9), ("specificity", 0.8)]
    assert result.differences.select("difference", "lower", "upper", "p_value").row(0) == (
        pytest.approx((0.4, 0.174425, 0.613419, 0.0046777), abs=1e-6)
    )


def test_a_yes_or_no_test_against_a_score_is_warned_of():
    with pytest.warns(rw.RocwiseWarning, match="two values in 'a', areas favour the other"):
        rw.compare(Y, {"a": P > 0.45, "b": P}, metrics="roc_auc")


def test_a_chosen_cut_offs_fraction_is_that_of_its_table():
    rng = np.random.default_rng(3)
    y = rng.random(203) < 0.4
    names = ["sensitivity", "specificity", "ppv"]
    found = rw.compare(
        y, rng.normal(size=203) + y, metrics=names, specificity=0.9, seed=1
    ).estimates
    np.testing.assert_allclose(found["numerator"] / found["denominator"], found["estimate"])


def test_separated_classes_are_no_warning_without_an_area():
    assert not rw.compare(
        [0, 0, 0, 1, 1, 1], [0.1, 0.2, 0.3, 0.7, 0.8, 0.9], metrics="brier"
    ).warnings
