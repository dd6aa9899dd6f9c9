"""Means of which some terms are missing, or have no limits."""

import numpy as np
import polars as pl
from intervals.by_hand import DESIGNS, THRESHOLD, close, risks
from intervals.test_means_limits import check_runs, outcomes_of

import rocwise as rw

PLAIN, CLUSTERED, PLACES = DESIGNS["plain"], DESIGNS["clustered"], np.arange(60)
Y, HALF = PLAIN.y, np.where(PLACES < 30, "first", "second")
A, B = risks(Y, 1)


def in_second(result, *columns):
    return result.estimates.filter(group="second").select(columns).row(0)


def test_a_subgroups_mean_is_over_the_folds_that_hold_any_of_its_rows():
    fold = np.r_[PLACES[:30] % 3, 1, np.zeros(29, int)]
    right = (A >= THRESHOLD) == Y
    estimate, note = in_second(PLAIN.compare("accuracy", A, fold=fold, by=HALF), "estimate", "note")
    assert estimate == close((right[30] + right[31:].mean()) / 2)
    assert note == "only one row in fold 1"


def test_an_outcome_of_one_class_counts_if_any_model_has_a_value_for_it():
    y, scores = np.c_[Y, np.zeros(60, bool)], {"a": np.c_[A, A * np.nan], "b": np.c_[B, B]}
    table = PLAIN.compare("brier", scores, y=y, missing="pairwise").estimates
    found = table.filter(pl.col("outcome").is_null(), model="b")["estimate"].item()
    assert found == close(np.mean((B - Y) ** 2 + B**2) / 2)


def test_walds_limits_of_a_macro_average_take_t_only_with_clusters():
    for sample in PLAIN, CLUSTERED:
        each, scores, _ = outcomes_of(sample)
        y = np.transpose([own.y for own in each])
        row = sample.compare("brier", {"a": scores.T}, y=y, interval="wald").estimates.to_dicts()[0]
        assert row["upper"] - row["estimate"] == close(sample.t(sample.df) * row["std_error"])
        assert row["interval"] == ("t" if sample.clustered else "wald")


def test_a_run_counts_from_its_first_row_in_a_subgroup():
    def of(first, second):
        runs = {"a": [np.where(n > PLACES, s, np.nan) for s, n in ((A, first), (B, second))]}
        result = PLAIN.compare("brier", runs=runs | {"b": [A]}, by=HALF, missing="pairwise")
        return in_second(result, "estimate", "lower", "note")

    losses = (A - Y)[30:] ** 2, (B - Y)[30] ** 2
    assert of(60, 31) == (close((losses[0].mean() + losses[1]) / 2), None, "only one row")
    assert of(30, 30) == (None, None, "no rows")


def test_one_run_keeps_its_degrees_of_freedom_and_its_subgroups_correlation():
    result = CLUSTERED.compare("brier", runs={"a": [A], "b": [A, B]})
    assert result.estimates["df"][0] == CLUSTERED.df
    runs = {"a": [np.where(own == HALF, A, np.nan) for own in ("first", "second")]}
    split = CLUSTERED.compare("brier", runs=runs, by=HALF, missing="pairwise").group_differences
    whole = CLUSTERED.compare("brier", A, by=HALF).group_differences
    assert split["std_error"][0] == close(whole["std_error"][0])


def test_a_small_variance_of_runs_is_no_rounding_error():
    check_runs(PLAIN, "brier", [A * 0.99, A * 0.992], [A, A * 0.999], paired=True)


def test_the_subgroup_that_chose_a_cutoff_keeps_its_estimate_and_no_run_is_pooled():
    options = {"sensitivity": 0.8, "derive_in": "second", "by": HALF, "method": "auto"}
    result = PLAIN.compare("specificity", runs={"a": [A, B]}, **options)
    estimate, lower = in_second(result, "estimate", "lower")
    assert (estimate is None, lower is None) == (False, True)
    assert result.runs.filter(pl.col("group").is_null())["estimate"].to_list() == [None, None]


def test_resamples_without_a_class_add_no_optimism():
    y = np.arange(12) < 2
    table = rw.cutoffs(y, y + 0.5, boot_n=64, seed=1).estimates
    assert table.filter(measure="optimism")["estimate"].item() == 0
