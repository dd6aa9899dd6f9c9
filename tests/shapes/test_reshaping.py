"""Long, joined and counted data are the wide table; pairwise results are separate calls'."""

from datetime import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

import rocwise as rw

N = 120
RNG = np.random.default_rng(0)
Y = RNG.integers(0, 2, N)
WIDE = pl.DataFrame(
    {
        "case": np.arange(N),
        "y": Y,
        **{name: 1 / (1 + np.exp(0.5 - Y - RNG.normal(size=N))) for name in "abc"},
        "site": RNG.choice(["x", "z"], N),
        "patient": RNG.integers(0, 40, N),
        "w": RNG.uniform(1, 3, N),
        "n": RNG.integers(0, 4, N),
    }
)
LONG = WIDE.unpivot(
    ["a", "b"], index=WIDE.drop("a", "b").columns, variable_name="model", value_name="score"
)
SEEDED = {"metrics": ["roc_auc", "pr_auc", "brier", "f1"], "flagged": 0.4, "boot_n": 40, "seed": 1}
DESIGNS = [{}, {"by": "site", "weights": "w", "cluster": "patient"}]


def assert_same(found, expected):
    for name in "estimates", "differences", "tests":
        assert_frame_equal(getattr(found, name), getattr(expected, name), check_exact=True)
    assert_frame_equal(found.cutoffs.estimates, expected.cutoffs.estimates, check_exact=True)


def of_long(data, **options):
    return rw.compare("y", "score", data=data, id="case", model="model", **options)


def predictions(name):
    return WIDE.select("case", score=name).sample(fraction=1, shuffle=True, seed=ord(name))


@pytest.mark.parametrize("design", DESIGNS)
def test_long_joined_and_counted_data_are_the_wide_table(design):
    options = SEEDED | design
    wide = rw.compare("y", ["a", "b"], data=WIDE, **options)
    long = pl.concat([LONG[:N], LONG[N:].reverse()])
    for data in long, long.to_pandas(), long.to_arrow(), long.to_dict(as_series=False):
        assert_same(of_long(data, **options), wide)
    tables = {"labels": WIDE, "a": predictions("a").to_pandas(), "b": predictions("b").to_arrow()}
    assert_same(rw.compare("y", "score", data=tables, id="case", **options), wide)
    each = WIDE[np.arange(N).repeat(WIDE["n"])]
    repeated = rw.compare("y", ["a", "b"], data=each, **options)
    assert_same(rw.compare("y", ["a", "b"], data=WIDE, counts="n", **options), repeated)
    assert_same(of_long(long, counts="n", **options), repeated)


def test_counts_give_delongs_limits_and_weights_point_to_them():
    labels, ratings, counts = [0, 0, 0, 1, 1, 1], [1, 2, 3] * 2, [60, 30, 10, 10, 30, 60]
    found = rw.compare(labels, ratings, counts=counts, metrics="roc_auc", interval="wald")
    assert found.estimates.select("estimate", "lower", "upper").row(0) == pytest.approx(
        (0.825, 0.770251, 0.879749), abs=1e-6
    )
    with pytest.warns(rw.RocwiseWarning, match="use `counts`"):
        rw.compare(labels, ratings, weights=counts, metrics="roc_auc")


@pytest.mark.parametrize("spell", [str, float, "{:04}".format, "{}.0".format, " {} ".format])
def test_ids_meet_as_numbers_and_as_text(spell):
    other = {"case": list(map(spell, range(N)))[::-1], "score": WIDE["b"].reverse()}
    tables = {"a": WIDE.rename({"a": "score"}), "b": other}
    found = rw.compare("y", "score", data=tables, id="case", metrics="roc_auc")
    wide = rw.compare("y", ["a", "b"], data=WIDE, metrics="roc_auc")
    assert_frame_equal(found.differences, wide.differences)


def test_ids_that_one_table_keeps_apart_stay_apart():
    padded = pl.concat(
        [predictions("b").cast({"case": str}), pl.DataFrame({"case": "07", "score": 0.5})]
    )
    tables = {"a": WIDE.rename({"a": "score"}), "b": padded}
    with pytest.raises(ValueError, match="'a' has no row for 1 of the cases, such as '07'"):
        rw.compare("y", "score", data=tables, id="case", missing="raise")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (pl.concat([LONG, LONG[3:5]]), "'a' has duplicate rows for 2 of the ids, such as 3, 4"),
        (LONG[:-3], "'b' has no row for 3 of the cases, such as 117, 118, 119"),
        (
            pl.concat([LONG[:-2], LONG[-2:].with_columns(y=1 - pl.col("y"))]),
            "`labels` disagrees between the rows of 2 of the cases, such as 118, 119",
        ),
        (LONG.with_columns(pl.col("case").replace(5, None)), "'case'. is missing in 2 of the rows"),
        (LONG[:0], "no rows"),
    ],
)
def test_rows_that_do_not_match_are_counted_and_named(data, message):
    with pytest.raises(ValueError, match=message):
        of_long(data, missing="raise")


def test_absent_cases_are_dropped_for_all_models():
    with pytest.warns(rw.RocwiseWarning) as caught:
        found = of_long(LONG[:-3], **SEEDED)
    assert "'b' has no row for 3 of the cases" in str(caught[0].message)
    assert_same(found, rw.compare("y", ["a", "b"], data=WIDE[:-3], **SEEDED))


def test_ids_that_never_meet_are_named():
    tables = {
        "labels": WIDE,
        "a": predictions("a").with_columns(pl.format("id{}", "case").alias("case")),
    }
    with pytest.raises(ValueError, match="and every score\\. 'a' has no row for"):
        rw.compare("y", "score", data=tables, id="case")


def test_a_table_that_gives_nothing_is_refused():
    tables = {"l": WIDE, "a": predictions("a"), "b": predictions("b").rename({"score": "p"})}
    with pytest.raises(ValueError, match="'b' has none of the named columns"):
        rw.compare("y", "score", data=tables, id="case")


def test_a_case_in_several_folds_is_a_cluster():
    repeats = pl.concat(
        WIDE.with_columns(fold=3 * i + RNG.permutation(N) % 3, score=pl.col(name))
        for i, name in enumerate("abc")
    )
    options = {"data": repeats, "fold": "fold", "metrics": ["roc_auc", "brier"]}
    by_id, clustered, stacked = (
        rw.compare("y", "score", **options, **more).estimates
        for more in ({"id": "case"}, {"cluster": "case"}, {})
    )
    assert_frame_equal(by_id, clustered, check_exact=True)
    assert not by_id.equals(stacked)
    tables = {"labels": WIDE, "score": repeats.select("case", "fold", "score")}
    joined = rw.compare("y", "score", id="case", **options | {"data": tables})
    assert_frame_equal(joined.estimates, clustered, check_exact=True)


@pytest.mark.parametrize("design", DESIGNS)
def test_pairwise_results_are_those_of_separate_calls(design):
    gappy = WIDE.with_columns(
        pl.when(pl.col("case") % step > 0).then(name) for name, step in (("a", 5), ("b", 7))
    )
    options = SEEDED | design
    found = rw.compare("y", ["a", "b", "c"], data=gappy, missing="pairwise", **options)
    for name in "abc":
        alone = rw.compare("y", name, data=gappy.drop_nulls(name), **options)
        assert_frame_equal(found.estimates.filter(model=name), alone.estimates)
        assert_frame_equal(found.cutoffs.estimates.filter(model=name), alone.cutoffs.estimates)
    for a, b in "ab", "ac", "bc":
        pair = rw.compare("y", [a, b], data=gappy.drop_nulls([a, b]), **options).differences
        pair = pair.drop("p_adjusted")
        assert_frame_equal(found.differences.filter(model_a=a, model_b=b)[pair.columns], pair)


def test_a_score_that_is_ranked_last_is_no_probability():
    scores = np.where(np.arange(N) % 9, WIDE["a"], np.nan)
    with pytest.raises(ValueError, match=r"has missing values.*`missing` to 'drop'"):
        rw.compare(Y, scores, missing="worst", metrics="brier")


@pytest.mark.parametrize("convert", [list, pd.Series, pl.Series, pa.array])
def test_days_are_named_alike_from_any_library(convert):
    days = convert([datetime(2024, 1, 14 - case % 2 * 7) for case in range(N)])
    found = rw.compare(Y, WIDE["a"], by=days, metrics="roc_auc")
    assert found.estimates["group"].to_list() == [None, "2024-01-07", "2024-01-14"]


def test_a_dask_frame_derives_no_cutoff():
    frame = pytest.importorskip("dask.dataframe").from_pandas(WIDE.to_pandas(), npartitions=2)
    with pytest.raises(ValueError, match="`derive_in` is not available for a Dask data frame"):
        rw.compare("y", "a", data=frame, derive_in="x", specificity=0.9)
