"""A Dask data frame is read as its rows are in memory. These tests use no cluster."""

import subprocess
import sys
from decimal import Decimal

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

import rocwise as rw

from .support import (
    EVERY_METRIC,
    assert_same,
    assert_same_error,
    compare,
    from_parts,
    predictions,
    split,
)

TABLE = predictions()
ROW = np.arange(len(TABLE))
RANKS = TABLE.b.rank(method="dense").to_numpy(np.int64) - 1
GRADES = pd.Categorical.from_codes(RANKS % 3, ["low", "mid", "high"], ordered=True)


@pytest.fixture(autouse=True)
def default_scheduler():
    with dask.config.set(scheduler="threads"):
        yield


def with_gaps(column, every=7):
    return pd.Series(column).mask(ROW % every == 3)


@pytest.mark.parametrize(
    "options",
    [
        {"boot_stratified": True},
        {"boot_stratified": True, "weights": "w"},
        {"boot_stratified": True, "weights": "w", "cluster": "pure"},
        {"prevalence": 0.02, "cluster": "user"},
        {"focus": "sensitivity", "correct": True, "weights": "w"},
        {"lower_is_positive": "b", "interval": "logit", "reference": "a", "margin": 0.05},
        {"positive": 0, "interval": "wald", "block_rows": 10**6},
    ],
    ids=str,
)
def test_options(options):
    assert_same(TABLE, scores=["a", "b", "sparse"], **EVERY_METRIC | options)


def test_negatives_that_each_stand_for_many():
    found, _ = assert_same(TABLE.assign(w=TABLE.w * np.where(TABLE.y, 1, 200)), weights="w")
    assert "stand for many" in found.warnings[-1]


def test_one_row_a_block():
    assert_same(TABLE[:12], block_rows=1, cluster="user", **EVERY_METRIC)


def test_models_without_spread():
    table = TABLE.assign(perfect=TABLE.y + TABLE.w / 100, constant=1.0, copy=TABLE.a)
    found, _ = assert_same(table, scores=["perfect", "constant", "a", "copy"], **EVERY_METRIC)
    assert found.estimates.filter(metric="roc_auc")["estimate"][:2].to_list() == [1.0, 0.5]
    assert found.differences.filter(model_a="a", model_b="copy")["p_value"].to_list() == [1.0] * 4


@pytest.mark.parametrize("missing", ["drop", "worst", "best"])
@pytest.mark.parametrize("lower", [False, True])
def test_types_of_score(missing, lower):
    scores = {
        "long": with_gaps(pd.array(2**62 + RANKS, "Int64")),
        "least": with_gaps(pd.array(-(2**63) + RANKS, "int64[pyarrow]")),
        "unsigned": with_gaps(pd.array(RANKS.astype(np.uint64) << np.uint64(57), "UInt64"), 11),
        "single": with_gaps(TABLE.a.astype(np.float32), 13),
        "edges": with_gaps(np.array([-np.inf, -0.0, 0.0, 5e-324, np.inf])[RANKS % 5]),
        "flag": with_gaps(pd.array(TABLE.a > 0.5, "boolean")),
        "grade": with_gaps(GRADES),
        "decimal": with_gaps([Decimal(int(rank)) / 10 for rank in RANKS]),
        "late": TABLE.a.mask(ROW < 130),
    }
    table = TABLE.assign(**scores)
    assert_same(table, scores=list(scores), missing=missing, lower_is_positive=lower)


def test_partitions_of_different_types():
    table = TABLE.assign(b=RANKS.astype(float), grade=GRADES)
    first = table[:200].astype({"b": np.int16, "y": float, "user": float})
    few = table[200:][lambda part: part.grade != "mid"]
    parts = [first, few.assign(grade=few.grade.cat.remove_unused_categories())]
    whole = pd.concat([table[:200], few])
    assert_same(whole, from_parts(parts), scores=["b", "grade"], cluster="user")


@pytest.mark.parametrize(
    "ids",
    [
        TABLE.user + 2**62,
        TABLE.user.map("user {}".format),
        TABLE.user.astype("category"),
        TABLE.user.map(lambda user: user if user % 2 else f"{user}").astype(object),
        np.where(TABLE.user % 2, TABLE.user, np.where(ROW < 300, -0.0, 0.0)),
        pd.to_datetime(TABLE.user + 10**18),
        pd.to_datetime(TABLE.user + 10**18, utc=True),
        pd.to_timedelta(TABLE.user),
        pd.to_datetime(TABLE.user, unit="D").dt.to_period("D"),
        pd.cut(TABLE.user, 10).astype("interval[float64]"),
        # Alone in a partition, each of these would round to the same double.
        [Decimal(f"1.{row // 120:025}") for row in ROW],
        pd.Series([True, 1, "1", b"1", "True"], dtype=object)[ROW // 120].to_numpy(),
        pd.Series([True, 1, "a\0b", "a\0c", "\ud83d"], dtype=object)[ROW % 5].to_numpy(),
    ],
    ids=[
        *("long", "text", "category", "mixed", "zeros", "times", "zoned", "durations"),
        *("periods", "intervals", "decimals", "types in turn", "types together"),
    ],
)
def test_types_of_cluster(ids):
    found, _ = assert_same(TABLE.assign(user=ids), cluster="user")
    assert found._cohort.n_clusters == len({(type(name), name) for name in pd.Series(ids)})


@pytest.mark.parametrize(
    ("first", "second", "n_clusters"),
    [
        (TABLE.user + 2**62, TABLE.user + 0.5, 80),
        (TABLE.user + 2**62, (TABLE.user + 2**62).astype(np.uint64), 40),
        (TABLE.user.to_numpy("M8[s]"), TABLE.user.to_numpy("M8[s]").astype("M8[ns]"), 40),
    ],
)
def test_clusters_stored_differently_in_each_partition(first, second, n_clusters):
    frame = from_parts([TABLE.assign(user=first), TABLE.assign(user=second)])
    assert compare(frame, cluster="user", block_rows=2000)._cohort.n_clusters == n_clusters


def test_scores_that_add_up_to_1_in_some_partitions_only():
    p = TABLE.w / 10
    assert_same(TABLE.assign(a=p, b=np.where(ROW == 599, 0.5, 1 - p)))


def test_spellings_and_dropped_rows():
    # The first partition has only the rarer spelling of each label.
    spelt = np.where(ROW < 130, TABLE.y.map({0: "NO", 1: " yes"}), TABLE.y.map({0: "no", 1: "Yes"}))
    table = TABLE.assign(
        y=with_gaps(np.where(ROW % 10 == 9, "maybe", spelt), 17),
        a=TABLE.a.mask(ROW > 580),
        w=np.where(ROW % 9 == 0, 0.0, TABLE.w),
    )
    found, _ = assert_same(table, positive="yes", negative="no", weights="w")
    assert found._cohort.positive == "Yes"
    assert [list(rows.columns) for rows in found._cohort.dropped] == [["y", "a"], ["w"], ["y"]]
    assert_same(table, positive="yes", one_vs_rest=True)


@pytest.mark.parametrize("weights", [3, TABLE.w * 1e300, TABLE.w * 1e-300, RANKS.astype(np.uint8)])
def test_scale_of_weights(weights):
    assert_same(TABLE.assign(w=weights), weights="w")


def test_names():
    table = TABLE.rename(columns={"y": 0, "a": 1})
    found, _ = assert_same(table, labels=0, scores={"new": 1, "old": "b", "again": "b"})
    assert found.estimates["model"].unique(maintain_order=True).to_list() == ["new", "old", "again"]
    assert_same(TABLE, scores="a")


def test_curves_are_thinned_like_those_in_memory():
    table = predictions(40_000)
    found, expected = assert_same(table, block_rows=10_000, scores=["a", "sparse"])
    in_memory = map(expected._analysis.traces_of, expected._analysis.series("roc"))
    for mine, (theirs,) in zip(found._analysis.stored_traces, in_memory, strict=True):
        assert set(zip(*theirs, strict=True)) <= set(zip(*mine, strict=True))
        # Each of up to five slices keeps its own two ends.
        assert mine.fpr.size <= theirs.fpr.size + 10
        assert (np.diff(mine) >= 0).all()


LATE = (ROW > 300) & (ROW % 50 == 0)


@pytest.mark.parametrize(
    ("match", "columns", "options"),
    [
        ("Did you mean", {}, {"scores": ["spares"]}),
        ("more than once", {}, {"scores": ["a", "a"]}),
        ("holds 0 models", {}, {"scores": {}}),
        ("names 'c'", {}, {"lower_is_positive": "c"}),
        ("no rows with a value", {"y": np.nan}, {}),
        ("only one class", {"y": 1}, {}),
        ("3 different values: 0, 1, 2", {"y": np.where(ROW < 5, 2, TABLE.y)}, {}),
        ("3 different values: 'low', 'mid', 'high'", {"y": GRADES}, {}),
        ("either could be", {"y": TABLE.y.map({0: "left", 1: "right"})}, {}),
        ("values 1, 2, and either could be", {"y": TABLE.y + 1}, {}),
        ("'a' and 'b' add up to 1", {"a": with_gaps(TABLE.w / 10), "b": 1 - TABLE.w / 10}, {}),
        ("missing in 5 .* position 350", {"user": TABLE.user.mask(LATE)}, {"cluster": "user"}),
        ("must be numeric", {"a": "high"}, {}),
        ("No rows of the class 1", {"a": TABLE.a.mask(TABLE.y == 1)}, {}),
        ("5 of the rows, first at position 350", {"b": TABLE.b.mask(LATE)}, {"missing": "raise"}),
        ("is negative in 5", {"w": np.where(LATE, -1, 1)}, {"weights": "w"}),
        ("is missing in 5", {"w": TABLE.w.mask(LATE).mask(ROW < 9, -1)}, {"weights": "w"}),
        ("holds text", {"w": "heavy"}, {"weights": "w"}),
        ("limit is a ratio", {"w": np.where(ROW < 120, 1e-60, 1)}, {"weights": "w"}),
        ("only one positive row", {"y": ROW == 400}, {}),
        ("all positive rows are in one", {"user": TABLE.user * (1 - TABLE.y)}, {"cluster": "user"}),
        ("all negative rows are in one", {"user": 1}, {"cluster": "user"}),
        ("holds both classes", {}, {"cluster": "user", "boot_stratified": True}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_errors_are_those_in_memory(match, columns, options):
    assert_same_error(TABLE.assign(**columns), match, **options)


@pytest.mark.parametrize(
    ("match", "first", "second"),
    [
        ("integers past 2", [2**60, 2**60 + 1], [0.5, 1.5]),
        ("more digits", [Decimal("1.00000000000000000001"), 2], [Decimal(1), 3]),
        ("more digits", [2**70, 2**70 + 1], [1, 2]),
        ("all 64-bit integers", [-(2**63), 0], [0, 2**63 - 1]),
        ("different ordered", GRADES[:2], GRADES[:2].reorder_categories(["mid", "low", "high"])),
    ],
)
def test_scores_that_cannot_be_ordered_exactly(match, first, second):
    frame = from_parts([pd.DataFrame({"y": [0, 1], "a": scores}) for scores in (first, second)])
    with pytest.raises(ValueError, match=rf"{match}.*frame\.compute\(\)"):
        compare(frame, "a", missing="worst")


def test_refusals():
    frame = split(TABLE)
    for options in ({"scores": frame.a}, {"scores": [TABLE.a]}, {"weights": TABLE.w}):
        with pytest.raises(TypeError, match="only the names of its columns"):
            compare(frame, **options)
    with pytest.raises(TypeError, match="is a Dask Series"):
        compare(frame.a)
    for options in ({"method": "bootstrap"}, {"by": "user"}, {"cutoffs": True}):
        with pytest.raises(ValueError, match=r"frame\.compute\(\)"):
            compare(frame, **options)
    with pytest.raises(ValueError, match="scores in the labels' place"):
        rw.compare("a", "y", data=dd.from_pandas(predictions(100_001), npartitions=2))


def test_without_dask_the_error_names_the_extra():
    code = "import sys; sys.modules['dask'] = None; import rocwise._dask"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "rocwise[dask]" in done.stderr.splitlines()[-1]
