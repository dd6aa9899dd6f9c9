"""Missing scores beside derived cut-offs and outcomes, and rules that must reach every table."""

import numpy as np
import polars as pl
import pytest

import rocwise as rw

RNG = np.random.default_rng(0)
Y, ROWS = np.arange(200) % 2, np.arange(200)
GROUP = np.where(ROWS < 100, "dev", "val")
A, B = RNG.normal(Y), RNG.normal(Y)
DERIVED = {"by": GROUP, "derive_in": "dev", "sensitivity": 0.9, "boot_n": 64, "seed": 1}


@pytest.mark.parametrize(
    ("rule", "expected"), [({"specificity": 0.95}, (0, 1)), ({"threshold": 0}, (1, 0))]
)
def test_yes_or_no_tests_keep_the_cut_off_that_was_asked_for(rule, expected):
    found = rw.compare(Y, (A > 0.5).astype(int), boot_n=64, seed=1, **rule)
    assert found.summary.select("sensitivity", "specificity").row(0) == expected


def test_single_precision_meets_a_threshold_beside_doubles():
    scores = np.where(Y, 0.7, 0.2)
    table = pl.DataFrame({"u": scores.astype(np.float32), "v": scores})
    found = rw.compare({"u": Y, "v": Y}, {"m": table}, metrics="sensitivity", threshold=0.7)
    assert found.estimates["estimate"].to_list() == [1, 1, 1]


def test_a_cut_off_is_derived_where_only_other_subgroups_lack_scores():
    gaps = rw.cutoffs(
        Y, {"a": A, "b": np.where(ROWS > 190, np.nan, B)}, missing="pairwise", **DERIVED
    )
    whole = rw.cutoffs(Y, {"a": A, "b": B}, **DERIVED)
    thresholds = (
        own.summary.sort("group", "model")["threshold"].to_list() for own in (gaps, whole)
    )
    assert next(thresholds) == next(thresholds)


def test_a_model_without_scores_is_named():
    with pytest.raises(ValueError, match="that 'a' has, no rows"):
        rw.compare(Y, {"a": A * np.nan, "b": B}, missing="pairwise")


def test_nothing_is_pooled_with_the_subgroup_that_chose_the_cut_off():
    scores = {"a": A, "b": np.where(ROWS % 50 == 0, np.nan, B)}
    found = rw.compare(
        Y, scores, metrics="youden_j", missing="pairwise", against_chance=True, **DERIVED
    )
    assert found.tests.filter(test="chance")["p_value"].to_list() == [None, None]
    folds = rw.compare(Y, A, metrics="youden_j", fold=ROWS // 2 % 2, **DERIVED).folds
    assert folds["estimate"].to_list() == [None, None]


def test_a_model_that_lacks_an_outcome_leaves_the_others_macro_average_whole():
    labels = np.column_stack([Y, RNG.permutation(Y)])
    full, half = RNG.normal(labels), RNG.normal(labels) * [1, np.nan]
    with pytest.warns(rw.RocwiseWarning, match="macro average"):
        found = rw.compare(
            labels, {"full": full, "half": half}, missing="pairwise", metrics="roc_auc"
        )
    alone = rw.compare(labels, full, metrics="roc_auc")
    columns = "estimate", "lower", "upper"
    assert found.estimates.select(columns).row(0) == pytest.approx(
        alone.estimates.select(columns).row(0)
    )
    assert found.estimates.select(columns).row(1) == (None, None, None)


@pytest.mark.filterwarnings("ignore::rocwise.RocwiseWarning")
def test_ranks_fractions_and_methods_are_true_of_models_on_their_own_rows():
    """`b` has only the easy rows, on which `a` is the better."""
    rng, y, easy = np.random.default_rng(0), np.arange(2000) % 2, np.arange(2000) < 600
    a = rng.normal(size=2000) + y * np.where(easy, 3, 0.3)
    scores = {"a": a, "b": np.where(easy, rng.normal(size=2000) + 1.8 * y, np.nan)}
    result = rw.compare(
        y, scores, missing="pairwise", metrics=["roc_auc", "sensitivity"], threshold=1
    )
    of_a, of_b = result.summary["roc_auc"]
    assert of_a < of_b
    assert result.differences["lower"][0] > 0
    assert result.ranking.select("model", "rank", "tied_for_best").rows()[:2] == [
        ("a", 1, True),
        ("b", 2, False),
    ]
    expected = [((own[y == 1] >= 1).sum(), (own[y == 1] > -99).sum()) for own in scores.values()]
    assert (
        result.estimates.filter(metric="sensitivity").select("numerator", "denominator").rows()
        == expected
    )
    assert "same observations" not in result.methods
