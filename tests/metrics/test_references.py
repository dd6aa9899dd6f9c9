"""Against scikit-learn, and against what R and dcurves left in tests/reference."""

import numpy as np
import pytest
from r_parity.support import load
from sklearn import metrics

import rocwise as rw

CASES = load("risks")
ROWS = {name: np.array(column) for name, column in CASES["rows"].items()}
DESIGNS = {"weights": {"weights": "w"}, "cluster": {"cluster": "user"}}
DESIGNS["both"] = DESIGNS["weights"] | DESIGNS["cluster"]


def cases(kind):
    found = {name: case for name, case in CASES.items() if case.get("kind") == kind}
    return pytest.mark.parametrize("case", found.values(), ids=found.keys())


def close(expected):
    return pytest.approx(expected, rel=0, abs=1e-9)


def compare(scores=("a", "b"), **options):
    return rw.compare("y", scores, data=ROWS, **options)


@pytest.mark.parametrize("weights", [None, "w"])
def test_scikit_learn(weights):
    y, risks, options = ROWS["y"], ROWS["a"], {"sample_weight": ROWS.get(weights)}
    called = (risks >= 0.3).astype(int)
    expected = {
        "sensitivity": metrics.recall_score(y, called, **options),
        "specificity": metrics.recall_score(y, called, pos_label=0, **options),
        "ppv": metrics.precision_score(y, called, **options),
        "npv": metrics.precision_score(y, called, pos_label=0, **options),
        "accuracy": metrics.accuracy_score(y, called, **options),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, called, **options),
        "youden_j": metrics.balanced_accuracy_score(y, called, adjusted=True, **options),
        "f1": metrics.f1_score(y, called, **options),
        "mcc": metrics.matthews_corrcoef(y, called, **options),
        "lr_pos": metrics.class_likelihood_ratios(y, called, **options)[0],
        "lr_neg": metrics.class_likelihood_ratios(y, called, **options)[1],
        "brier": metrics.brier_score_loss(y, risks, **options),
        "log_loss": metrics.log_loss(y, risks, **options),
    }
    found = compare("a", metrics=expected, threshold=0.3, weights=weights).estimates
    assert found["estimate"].to_list() == close(list(expected.values()))


def test_a_function_of_scikit_learns_gets_the_resamples_of_our_own_metric():
    options = {"weights": "w", "cluster": "user", "method": "bootstrap", "boot_n": 16, "seed": 1}
    result = compare(metrics=["brier", metrics.brier_score_loss], **options)
    ours, theirs = result.differences.select("difference", "std_error").rows()
    assert theirs == close(ours)


@cases("glm")
def test_calibration_is_that_of_glm(case):
    names = ["calibration_intercept", "calibration_slope"]
    result = compare(case["model"], metrics=names)
    assert result.estimates["estimate"].to_list() == close([case[name] for name in names])
    curve = result.curves("calibration")
    assert np.interp(case["predicted"], curve["predicted"], curve["observed"]) == close(
        case["observed"]
    )


@pytest.mark.parametrize("case", load("net_benefit").values(), ids=load("net_benefit"))
def test_decision_curves_are_those_of_dcurves(case):
    result = compare(metrics="brier", prevalence=case["prevalence"])
    curves = result.curves("decision", thresholds=case["thresholds"])
    for model, expected in case["net_benefit"].items():
        own = curves.filter(model=model if model in ROWS else f"Treat {model}")
        assert own["net_benefit"].to_list() == close(expected)


@pytest.mark.filterwarnings("ignore::rocwise.RocwiseWarning")
@pytest.mark.parametrize("measure", ["sensitivity", "specificity"])
@cases("tango")
def test_paired_proportions_get_tangos_limits_and_mcnemars_test(case, measure):
    row, label = np.arange(case["n"]), measure == "sensitivity"
    a, b = row < case["only_a"], row >= case["n"] - case["only_b"]
    scores = {name: np.r_[hits == label, 0, 0, 1] for name, hits in {"a": a, "b": b}.items()}
    labels = np.r_[row * 0 + label, [not label] * 3]
    found = rw.compare(labels, scores, metrics=measure, conf_level=case["conf_level"]).differences
    # PropCIs finds its limits by a search, which leaves an error in the seventh decimal.
    assert found.select("lower", "upper").row(0) == pytest.approx(case["limits"], rel=0, abs=5e-7)
    assert found["p_value"].item() == close(case["p_value"])


@cases("survey")
def test_standard_errors_are_those_of_survey(case):
    result = compare(metrics=case["estimates"], threshold=0.3, **DESIGNS[case["design"]])
    for name, expected in case["estimates"].items():
        found = result.estimates.filter(model="a", metric=name)
        assert found.select("estimate", "std_error").row(0) == close(expected), name
    for name, expected in case["differences"].items():
        found = result.differences.filter(metric=name)
        assert found.select("difference", "std_error").row(0) == close(expected), name


def test_ten_rows():
    expected = {
        "brier": 0.22525,
        "log_loss": 0.6586437290,
        "oe_ratio": 0.9174311927,
        "calibration_intercept": -0.2647849808,
        "calibration_slope": 0.5545698458,
    }
    risks = [0.1, 0.2, 0.4, 0.6, 0.9, 0.3, 0.5, 0.7, 0.8, 0.95]
    found = rw.compare([0] * 5 + [1] * 5, risks, metrics=expected).estimates
    assert found["estimate"].to_list() == close(list(expected.values()))
