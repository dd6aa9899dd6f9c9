"""Limits of means over outcomes and runs, where a plain t interval misses on one side."""

import numpy as np
import polars as pl
import pytest
from scipy.special import ndtr, ndtri

import rocwise as rw

pytestmark = pytest.mark.filterwarnings("ignore::rocwise.RocwiseWarning")
SETS = 600


def shift(auc):
    return 2**0.5 * ndtri(auc)


def misses(rows, truth):
    """The shares of the data sets whose limits lie above the truth, and below it."""
    rows = rows.drop_nulls("group")
    assert rows.height == SETS
    return (rows["lower"] > truth).mean(), (rows["upper"] < truth).mean()


def with_a_rare_outcome(aucs, sets=SETS, **options):
    rng, places = np.random.default_rng(1), np.tile(np.arange(100), sets)
    labels = np.column_stack([places % 2 == 0, places < 8])
    scores = {
        name: rng.normal(size=labels.shape) + labels * shift(auc) for name, auc in aucs.items()
    }
    by = np.arange(sets).repeat(100) if sets > 1 else None
    return rw.compare(labels, scores, metrics="roc_auc", by=by, **options)


def macro(table):
    return table.filter(pl.col("outcome").is_null())


def with_seeds(aucs, sets=SETS, **options):
    """Four seeds for each model, which all but agree."""
    rng, labels = np.random.default_rng(2), np.tile([False, True], 25 * sets)
    data, runs = {"y": labels, "set": np.arange(sets).repeat(50)}, {}
    for name, auc in aucs.items():
        shared, runs[name] = rng.normal(size=labels.size), [f"{name}{seed}" for seed in range(4)]
        for run in runs[name]:
            own = rng.normal(size=labels.size)
            data[run] = 0.9**0.5 * shared + 0.1**0.5 * own + labels * shift(auc)
    options |= {"data": pl.DataFrame(data), "runs": runs, "by": "set" if sets > 1 else None}
    return rw.compare("y", list(runs), metrics="roc_auc", paired_runs=len(runs) > 1, **options)


def test_a_macro_average_with_a_rare_outcome_misses_seldom_on_either_side():
    assert max(misses(macro(with_a_rare_outcome({"a": 0.93}).estimates), 0.93)) < 0.04


def test_a_macro_difference_with_a_rare_outcome_misses_seldom_on_either_side():
    rows = macro(with_a_rare_outcome({"a": 0.995, "b": 0.97}).differences)
    assert max(misses(rows, 0.025)) < 0.04


def test_a_mean_over_runs_that_agree_misses_seldom_on_either_side():
    assert max(misses(with_seeds({"a": 0.98}).estimates, 0.98)) < 0.04


def test_a_difference_over_runs_near_a_bound_covers_where_the_plain_limits_do_not():
    default, wald = (
        sum(misses(with_seeds({"a": 0.99, "b": 0.96}, interval=interval).differences, 0.03))
        for interval in ("score", "wald")
    )
    assert default < 0.08 < wald


def test_widening_leaves_the_obuchowski_rockette_test_as_it_is():
    default, wald = (
        with_seeds({"a": 0.99, "b": 0.96}, 40, interval=interval).differences
        for interval in ("score", "wald")
    )
    for name in "std_error", "df", "p_value":
        np.testing.assert_allclose(default[name], wald[name], rtol=1e-12)
    assert (default["upper"] > wald["upper"] + 0.001).any()


@pytest.mark.parametrize("study", [with_a_rare_outcome, with_seeds])
def test_a_margin_at_a_widened_limit_has_the_p_value_of_that_limit(study):
    aucs = {"b": 0.99, "a": 0.93}
    first = study(aucs, 1, reference="b").differences.row(0, named=True)
    assert first["difference"] - first["lower"] > first["upper"] - first["difference"]
    # With few cases the limit moves with the margin, so find the margin at which they meet.
    tested = first
    for _ in range(30):
        tested = study(aucs, 1, reference="b", margin=-tested["lower"]).differences.row(
            0, named=True
        )
    assert tested["p_non_inferior"] == pytest.approx(0.025)


def test_outcomes_on_which_two_models_never_disagree_leave_room_for_a_difference():
    labels = np.column_stack([np.arange(40) % 2, np.arange(40) < 10])
    scores = ndtr(np.random.default_rng(3).normal(size=labels.shape) + labels)
    result = rw.compare(
        labels,
        {"a": scores, "b": scores**3},
        metrics="sensitivity",
        threshold={"a": 0.5, "b": 0.125},
    )
    row = macro(result.differences).row(0, named=True)
    assert (row["difference"], row["std_error"], row["interval"]) == (
        0,
        0,
        "t, widened for skewness",
    )
    assert row["lower"] < -0.1 < 0.1 < row["upper"]
    assert set(macro(result.estimates)["interval"]) == {"logit, widened for skewness"}


def test_equal_groups_that_outnumber_the_readers_are_seldom_found_to_differ():
    rng, labels = np.random.default_rng(4), np.tile([0, 1], 250)
    runs = {f"m{model}": [f"m{model} r{run}" for run in range(4)] for model in range(60)}
    data = {
        run: rng.normal(size=500) + labels * rng.normal(1.3, 0.15, 10).repeat(50)
        for own in runs.values()
        for run in own
    }
    options = {"data": pl.DataFrame(data), "runs": runs, "by": np.arange(10).repeat(50)}
    tests = rw.compare(labels, list(runs), metrics="roc_auc", reference="m0", **options).tests
    p_values = tests.filter(test="groups equal")["p_value"]
    assert p_values.count() == 60
    assert (p_values < 0.05).mean() <= 0.1
