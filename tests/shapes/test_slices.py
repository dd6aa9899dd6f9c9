"""Crossed subgroups, their differences, adjustment over them, and many models."""

import time

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from scipy import stats

import rocwise as rw

N = 240
RNG = np.random.default_rng(2)
Y, PATIENT = RNG.integers(0, 2, N), np.arange(N) // 4
DATA = pl.DataFrame(
    {
        "y": Y,
        **{
            name: 1 / (1 + np.exp(1 - lead * Y - RNG.normal(size=N) - RNG.normal(size=N)[PATIENT]))
            for name, lead in zip("abcd", [2, 3, 2.9, 1.2], strict=True)
        },
        "country": RNG.choice(["DE", "US"], N),
        "device": RNG.choice(["pc", "phone"], N),
        "patient": PATIENT,
    }
)
COUNTRY, DEVICE = DATA["country"], DATA["device"]


def compared(scores, **options):
    return rw.compare("y", scores, data=DATA, **{"metrics": "roc_auc"} | options)


@pytest.mark.parametrize(
    "by",
    [
        ["country", "device"],
        DATA["country", "device"],
        [COUNTRY, DEVICE],
        list(zip(COUNTRY, DEVICE, strict=True)),
    ],
)
def test_several_columns_are_crossed(by):
    found = compared("a", by=by)
    assert_frame_equal(found.estimates, compared("a", by=COUNTRY + " / " + DEVICE).estimates)
    assert "pooled" in str(found)


def test_a_row_that_lacks_one_column_is_in_no_slice():
    kept = (COUNTRY == "US") | (DEVICE == "phone")
    with pytest.warns(rw.RocwiseWarning, match=f"missing in {(~kept).sum()} of the rows"):
        found = compared("a", by=[COUNTRY.clone().set(~kept, None), DEVICE])
    assert found.estimates["group"].to_list() == [None, "DE / phone", "US / pc", "US / phone"]
    with pytest.raises(ValueError, match="Did you mean 'device'"):
        compared("a", by=["country", "devise"])


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"interval": "wald"},
        {"cluster": "patient"},
        {"runs": {"panel": ["b", "c", "d"]}},
        {"metrics": "pr_auc", "prevalence": 0.3, "boot_n": 50, "seed": 1},
        {"metrics": ["brier", "sensitivity"], "threshold": 0.5},
    ],
)
def test_two_groups_differ_as_the_test_of_equal_groups_says(options):
    found = compared("a", by="country", **options)
    gaps, tests = found.group_differences, found.tests.filter(test="groups equal")
    assert gaps["p_value"].to_list() == pytest.approx(tests["p_value"].to_list())
    for row in gaps.to_dicts():
        _, first, second = found.estimates.filter(model=row["model"], metric=row["metric"])[
            "estimate"
        ]
        assert row["difference"] == pytest.approx(first - second)
        assert (row["lower"] < 0 < row["upper"]) == (row["p_value"] > 0.05)


def test_wald_differences_are_procs_unpaired_test():
    curves = [rw.roc(own["y"], own["a"]) for own in DATA.sort("country").partition_by("country")]
    found = compared("a", by="country", interval="wald").group_differences
    assert found["p_value"][0] == pytest.approx(rw.roc_test(*curves, paired=False).p_value)


def test_clusters_that_span_groups_pair_them():
    twice = pl.concat([DATA.with_columns(eye=0), DATA.with_columns(eye=1, a=pl.col("b"))])
    options = {"cluster": "patient", "metrics": "roc_auc", "interval": "wald"}
    found = rw.compare("y", "a", data=twice, by="eye", **options).group_differences
    columns = ["difference", "std_error"]
    assert_frame_equal(found[columns], compared(["a", "b"], **options).differences[columns])


def holm(p_values):
    order = np.argsort(p_values)
    steps = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(steps, 1)[np.argsort(order)]


@pytest.mark.parametrize(
    ("adjust", "reference"), [("holm", holm), ("fdr", stats.false_discovery_control)]
)
def test_p_values_are_adjusted_over_the_slices(adjust, reference):
    found = compared(["a", "b", "d"], by=["country", "device"], adjust=adjust)
    within = found.differences.filter(pl.col("group").is_not_null())
    overall = found.differences.filter(pl.col("group").is_null())
    for family in within, overall, found.group_differences:
        assert family["p_adjusted"].to_numpy() == pytest.approx(
            reference(family["p_value"].to_numpy())
        )


def test_ranking_follows_each_metrics_direction():
    found = compared(list("abcd"), metrics=["roc_auc", "brier", "oe_ratio"])
    for metric, descending in ("roc_auc", True), ("brier", False):
        own = found.ranking.filter(metric=metric)
        assert own["rank"].to_list() == [1, 2, 3, 4]
        assert own["estimate"].is_sorted(descending=descending)
    assert set(found.ranking.filter(metric="roc_auc", tied_for_best=True)["model"]) == {"b", "c"}
    assert found.ranking.filter(metric="oe_ratio")["rank"].null_count() == 4


def test_many_models_in_many_subgroups():
    labels = np.arange(4000) % 2
    scores, groups = RNG.normal(size=(4000, 500)) + labels[:, None], np.arange(4000) // 4
    start = time.process_time()
    with pytest.raises(ValueError, match="Take fewer models or subgroups"):
        rw.compare(labels, scores, by=groups, metrics="roc_auc", threads=1)
    refused = time.process_time()
    found = rw.compare(
        labels[:1000], scores[:1000], by=groups[:1000] % 20, metrics="roc_auc", threads=1
    )
    assert found.estimates.height == 500 * 21
    assert refused - start < 1
    assert time.process_time() - refused < 10


def test_subgroups_of_folds_differ_without_a_test():
    rng = np.random.default_rng(1)
    y, rows = rng.random(600) < 0.5, np.arange(600)
    found = rw.compare(y, rng.normal(size=600) + y, by=rows % 2, fold=rows % 3, metrics="roc_auc")
    assert found.group_differences.select("p_value", "lower").row(0) == (None, None)
    assert found.group_differences["difference"].item() is not None


def test_what_prevalence_can_explain_and_what_is_left_out_are_noted():
    rng = np.random.default_rng(2)
    y = np.arange(8000) % 2 == 0
    found = rw.compare(y, rng.normal(size=8000) + y, by=np.arange(8000) // 40, method="influence")
    printed = " ".join(repr(found).split())
    assert "Subgroups can differ in PR AUC by their prevalence alone" in printed
    assert "The 39,800 differences between subgroups are neither shown nor saved" in printed
