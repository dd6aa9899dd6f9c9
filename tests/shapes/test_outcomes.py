"""Several outcomes of the same cases, and their macro average."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn import metrics

import rocwise as rw

N, NAMES = 150, ["flu", "covid", "rsv"]
RNG = np.random.default_rng(1)
PATIENT = np.arange(N) // 3
Y = (RNG.normal(size=(N, 3)) + RNG.normal(size=(N, 1)) > [0, 0.5, 0.8]).astype(int)
A, B = (
    1 / (1 + np.exp(1 - 2 * Y - RNG.normal(size=(N, 3)) - RNG.normal(size=(N, 1))[PATIENT]))
    for _ in "ab"
)
SITE = np.where(PATIENT % 2, "x", "z")
DESIGN = {"by": SITE, "cluster": PATIENT, "weights": RNG.uniform(1, 3, N)}
PLAIN = {
    "metrics": ["roc_auc", "average_precision", "brier", "f1"],
    "threshold": 0.5,
    "method": "influence",
}


def named(matrix, names=NAMES):
    return pd.DataFrame(matrix, columns=names)


def macro(frame):
    return frame.filter(pl.col("outcome").is_null())


@pytest.mark.parametrize("design", [{}, DESIGN])
def test_each_outcome_is_a_separate_call(design):
    found = rw.compare(Y, {"a": A, "b": B}, **PLAIN, **design)
    for place in range(3):
        alone = rw.compare(Y[:, place], {"a": A[:, place], "b": B[:, place]}, **PLAIN, **design)
        tables = ["estimates", "differences"] + (["group_differences"] if design else [])
        pairs = [(getattr(found, name), getattr(alone, name)) for name in tables]
        for own, expected in [*pairs, (found.cutoffs.estimates, alone.cutoffs.estimates)]:
            expected = expected.drop("p_adjusted", strict=False)
            assert_frame_equal(own.filter(outcome=place)[expected.columns], expected)


@pytest.mark.parametrize("weights", [None, DESIGN["weights"]])
def test_macro_averages_are_scikit_learns(weights):
    expected = [
        metrics.roc_auc_score(Y, A, sample_weight=weights),
        metrics.average_precision_score(Y, A, sample_weight=weights),
        metrics.mean_squared_error(Y, A, sample_weight=weights),
        metrics.f1_score(Y, A >= 0.5, average="macro", sample_weight=weights),
    ]
    found = macro(rw.compare(Y, A, weights=weights, **PLAIN).estimates)
    assert found["estimate"].to_list() == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("cluster", [None, PATIENT])
@pytest.mark.parametrize(("method", "tolerance"), [("influence", 0.03), ("bootstrap", 0.08)])
def test_macro_errors_are_those_of_a_jackknife_of_cases(cluster, method, tolerance):
    def means(kept):
        pairs = [zip(Y[kept].T == 1, own[kept].T, strict=True) for own in (A, B)]
        a, b = (np.mean([(s[y, None] > s[~y]).mean() for y, s in own]) for own in pairs)
        return a, b, a - b

    units = np.arange(N) if cluster is None else cluster
    left_out = np.array([means(units != unit) for unit in np.unique(units)])
    expected = np.sqrt((len(left_out) - 1) * left_out.var(axis=0))
    found = rw.compare(Y, [A, B], metrics="roc_auc", cluster=cluster, method=method, seed=1)
    errors = [*macro(found.estimates)["std_error"], *macro(found.differences)["std_error"]]
    assert errors == pytest.approx(expected, rel=tolerance)


def test_long_and_joined_outcomes_are_the_matrices():
    cases, options = np.arange(N), {"metrics": "pr_auc", "boot_n": 40, "seed": 1}
    names = sorted(NAMES)
    wide = rw.compare(named(Y, names), {"a": A}, by=SITE, **options).estimates
    long = {"case": np.tile(cases, 3), "finding": np.repeat(names, N), "y": Y.T.ravel()}
    patients = {"case": cases[::-1], "site": SITE[::-1]}
    tables = {"patients": patients, "a": long | {"s": A.T.ravel()}}
    found = rw.compare("y", "s", data=tables, id="case", outcome="finding", by="site", **options)
    assert_frame_equal(found.estimates, wide, check_exact=True)
    risks = [f"p_{name}" for name in names]
    tables = {
        "labels": named(Y, names).assign(case=cases),
        "patients": patients,
        "a": named(A, risks).assign(case=cases)[::-1],
    }
    found = rw.compare(names, risks, data=tables, id="case", by="site", **options)
    assert_frame_equal(found.estimates, wide, check_exact=True)


def test_columns_meet_their_outcomes_by_name_or_else_in_order():
    def areas(labels, scores):
        return rw.compare(labels, scores, metrics="roc_auc").estimates["estimate"].to_list()

    assert areas(named(Y), named(A)[NAMES[::-1]]) == areas(Y, A)
    assert areas(named(Y, [2, 0, 1]), A) == areas(Y, A)
    assert areas(Y.tolist(), A.tolist()) == areas(Y, A)
    for names in ["p_rsv", "p_covid", "p_flu"], ["covid", "influenza", "rsv"]:
        with pytest.raises(ValueError, match="looks like another order"):
            areas(named(Y), named(A, names))


def test_one_reversed_outcome_is_warned_of():
    with pytest.warns(rw.RocwiseWarning, match="'m1, covid' is below chance"):
        rw.compare(named(Y), A * [1, -1, 1], metrics="roc_auc")


@pytest.mark.parametrize("rule", [{}, {"specificity": 0.7}, {"flagged": 0.3}, {"threshold": 0.5}])
@pytest.mark.filterwarnings("ignore::rocwise.RocwiseWarning")
def test_an_outcome_without_positives_is_left_out_of_the_average(rule):
    options = {"metrics": "roc_auc", "cutoffs": True, "boot_n": 40, "seed": 1} | rule
    found, whole = (rw.compare(named(own), A, **options) for own in (Y * [1, 0, 1], Y))
    assert found.estimates["estimate"].is_null().to_list() == [False, False, True, False]
    assert found.estimates["note"][0] == "without 'covid', for lack of a class"
    for own, expected in (found, whole), (found.cutoffs, whole.cutoffs):
        assert_frame_equal(*(r.estimates.filter(outcome="rsv") for r in (own, expected)))
    lacking = found.cutoffs.estimates.filter(outcome="covid")
    assert "one class only: no positive rows" in lacking["note"]
    assert lacking.filter(measure="sensitivity")["estimate"].is_null().all()
    assert "covid" in str(found)


@pytest.mark.parametrize("method", ["influence", "bootstrap"])
def test_the_macro_average_is_that_of_the_outcomes_that_have_one(method):
    rng = np.random.default_rng(0)
    labels = rng.random((200, 3)) < [0.4, 0, 0.2]
    scores = {name: rng.normal(size=labels.shape) + labels for name in "ab"}
    options = {"metrics": "roc_auc", "method": method, "seed": 1, "boot_n": 2000}
    with pytest.warns(rw.RocwiseWarning, match="leaves out 1, .* the mean of 0, 2"):
        found = rw.compare(labels, scores, **options)
    others = rw.compare(
        labels[:, ::2], {name: own[:, ::2] for name, own in scores.items()}, **options
    )
    for table, column in ("estimates", "estimate"), ("differences", "difference"):
        row, expected = (
            getattr(own, table).select(column, "lower", "upper").row(0) for own in (found, others)
        )
        assert row == pytest.approx(expected, abs=1e-9 if method == "influence" else 0.005)


@pytest.mark.filterwarnings("ignore::rocwise.RocwiseWarning")
def test_averages_of_different_outcomes_are_not_tested_against_each_other():
    rng, site = np.random.default_rng(0), np.arange(200) % 2
    labels = (rng.random((200, 2)) < 0.4) & np.c_[np.ones(200, bool), site == 0]
    result = rw.compare(labels, rng.normal(size=(200, 2)) + labels, by=site, metrics="roc_auc")
    assert result.group_differences["p_value"].is_null().to_list() == [True, False, True]
    assert result.tests["p_value"][0] is None
