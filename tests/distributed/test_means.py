"""Functions of means give on a Dask data frame what they give in memory."""

import dask
import numpy as np
import pandas as pd
import pytest
from polars.testing import assert_frame_equal
from scipy.integrate import trapezoid
from scipy.special import expit

import rocwise as rw
from rocwise._metrics.means import FunctionOfMeans
from rocwise._metrics.registry import METRICS

from .support import assert_same, assert_same_error, compare, predictions, split

SCORES = predictions(300)
TABLE = SCORES.assign(a=expit(SCORES.a - 1), b=expit(SCORES.b - 1).astype(np.float32))
MEANS = [kind.name for kind in METRICS if issubclass(kind, FunctionOfMeans)]
AREAS = ["roc_auc", "pr_auc", "average_precision", "partial_auc"]
YES = TABLE[["a", "b"]] > 0.4
WORDS = pd.CategoricalDtype(["absent", "doubtful", "present"], ordered=True)


@pytest.fixture(autouse=True)
def default_scheduler():
    with dask.config.set(scheduler="sync"):
        yield


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weights": "w", "boot_stratified": True},
        {"cluster": "user", "prevalence": 0.05},
        {"weights": "w", "cluster": "pure", "boot_stratified": True},
    ],
    ids=str,
)
def test_every_function_of_means(options):
    assert_same(TABLE, metrics=[*MEANS, "pr_auc"], threshold=0.3, **options)


@pytest.mark.parametrize(
    "table",
    [
        TABLE.sort_values("y"),
        TABLE.assign(a=TABLE.a.mask(TABLE.index % 9 == 0), b=0.125),
        TABLE.assign(a=TABLE.a.mask(TABLE.index == 7, 1 - TABLE.y), b=TABLE.y),
    ],
    ids=["blocks of one class", "gaps and empty cells", "certain"],
)
def test_awkward_rows(table):
    assert_same(table, metrics=MEANS, threshold=0.3, weights="w")


@pytest.mark.parametrize(
    ("scores", "options"),
    [
        (YES, {}),
        (-3 * YES, {"lower_is_positive": True}),
        (YES.map(lambda yes: "present" if yes else "absent").astype(WORDS), {}),
        (YES.astype(float).mask(TABLE[["a", "b"]] > 0.8), {"missing": "worst"}),
    ],
    ids=["booleans", "lower", "words", "gaps"],
)
def test_yes_or_no_tests(scores, options):
    found, _ = assert_same(TABLE.assign(**scores), **options)
    assert found.estimates["metric"][0] == ("roc_auc" if "missing" in options else "sensitivity")


def test_thresholds_of_categories_and_of_reversed_scores():
    grades = pd.Categorical.from_codes((TABLE.b * 3).astype(int), dtype=WORDS)
    table = TABLE.assign(a=(-100 * TABLE.a).astype(int).mask(TABLE.w > 2), b=grades)
    options = {"threshold": {"a": -30, "b": "doubtful"}, "lower_is_positive": "a"}
    assert_same(table, metrics=["f1", "npv"], missing="best", **options)


def test_long_integers_beside_missing_scores_keep_their_digits():
    long = pd.Series(pd.array(2**62 + TABLE.user.to_numpy(), "Int64")).mask(TABLE.w > 2)
    options = {"metrics": "sensitivity", "threshold": 2**62 + 20, "missing": "worst"}
    found, _ = assert_same(TABLE.assign(a=long), scores=["a"], **options)
    called = (TABLE.user >= 20) & (TABLE.w <= 2)
    assert found.estimates["estimate"].item() == pytest.approx(called[TABLE.y == 1].mean())


def test_one_score_outside_0_to_1_is_refused_as_in_memory():
    table = TABLE.assign(a=TABLE.a.mask(TABLE.index == 200, 1.5))
    assert_same_error(table, "needs probabilities", metrics="brier")


@pytest.mark.parametrize(
    "options",
    [
        *({"metrics": kind.name} for kind in METRICS if kind.name not in MEANS + AREAS),
        {"metrics": lambda labels, scores: 0.0},
        {"metrics": "ppv", "flagged": 0.1},
    ],
)
def test_other_metrics_are_refused(options):
    with pytest.raises(ValueError, match="not available for a Dask data frame"):
        compare(split(TABLE), **options)


def test_a_report_leaves_out_the_curves_that_need_rows():
    result = compare(split(TABLE), metrics=["brier", "roc_auc"])
    assert not any("Calibration" in picture.caption for picture in result._pictures())
    roc = result.curves("roc").filter(model="a")
    area = result.estimates.filter(model="a", metric="roc_auc")["estimate"].item()
    assert trapezoid(roc["sensitivity"], roc["fpr"]) == pytest.approx(area, abs=1e-3)
    with pytest.raises(ValueError, match="needs the rows"):
        result.curves("decision")


def test_margins_and_heavy_rows_that_a_class_lacks():
    table = TABLE.assign(w=np.where((TABLE.y == 0) & (TABLE.a < 0.15), 50.0, 1.0))
    metrics = ["roc_auc", "pr_auc", "brier", "sensitivity"]
    assert_same(table, metrics=metrics, threshold=0.3, weights="w", margin=0.01)


@pytest.mark.parametrize("options", [{}, {"threshold": 0.3, "metrics": "ppv", "cluster": "user"}])
def test_the_gate(options):
    table, names = TABLE.assign(c=np.nan), {"reference": "a", "candidate": "b", "margin": 0.02}
    found, expected = (
        rw.gate("y", ["a", "b", "c"], data=own, **names, **options).checks
        for own in (split(table), table)
    )
    assert_frame_equal(found, expected)
