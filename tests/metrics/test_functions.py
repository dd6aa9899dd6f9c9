"""A function sees the user's rows and weights, and nothing that it needs is left unresampled."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import rocwise as rw

Y, S = np.arange(100) % 2, np.linspace(0, 1, 100)
AMOUNT = np.where(S > 0.5, 100.0, 1.0)
DATA = {"y": Y, "s": S, "amount": AMOUNT, "site": np.array(list("ab"))[np.arange(100) // 2 % 2]}
QUICK = {"boot_n": 64, "seed": 1}


def caught(labels, scores, amount):
    return amount[(labels == 1) & (scores > 0.5)].sum() / amount[labels == 1].sum()


def precision(labels, scores, sample_weight):
    return np.average(labels[scores >= 0.4], weights=sample_weight[scores >= 0.4])


def numbers(result):
    return result.estimates.select("estimate", "std_error", "lower", "upper")


@pytest.mark.parametrize("scores", [S, S.round(1), S.round()], ids=["untied", "tied", "two"])
@pytest.mark.parametrize("options", [{}, {"by": DATA["site"]}, {"weights": np.ones(100)}], ids=len)
def test_a_column_that_is_read_from_outside_is_refused(scores, options):
    with pytest.raises(ValueError, match="columns="):
        rw.compare(Y, scores, metrics=lambda y, s: caught(y, s, AMOUNT), **options)


@pytest.mark.parametrize("column", ["amount", AMOUNT], ids=["name", "vector"])
def test_further_columns_are_resampled_with_the_rows(column):
    metric = rw.metric(caught, columns={"amount": column})
    found = rw.compare("y", "s", data=DATA, metrics=metric, by="site", **QUICK)
    # The amount follows from the score, so this function needs no column.
    twin = rw.metric(lambda y, s: caught(y, s, np.where(s > 0.5, 100.0, 1.0)))
    assert found.estimates["estimate"][0] == pytest.approx(2500 / 2525)
    assert_frame_equal(
        numbers(found), numbers(rw.compare(Y, S, metrics=twin, by=DATA["site"], **QUICK))
    )


def test_further_columns_follow_dropped_counted_and_joined_rows():
    def in_a(labels, scores, site):
        return labels[site == "a"].sum()

    metric, frame = (
        rw.metric(in_a, columns={"site": "site"}),
        pl.DataFrame(DATA).with_row_index("id"),
    )
    tables = {"labels": frame.drop("s").reverse(), "m": frame.select("id", "s")}
    for expected, options in (
        (25, {"data": tables, "id": "id"}),
        (50, {"data": frame, "counts": np.full(100, 2)}),
        (24, {"data": frame, "weights": 1 - np.eye(100)[1]}),
    ):
        found = rw.compare("y", "s", metrics=metric, **options, **QUICK)
        assert found.estimates["estimate"].item() == expected


def test_it_is_first_given_the_rows_and_weights_as_they_came():
    seen = []

    def total(labels, scores, sample_weight):
        seen.append((labels, scores, sample_weight))
        return sample_weight[(labels == 1) & (scores < 0.5)].sum()

    found = rw.compare(Y, S, metrics=total, weights=AMOUNT, by=DATA["site"], **QUICK)
    assert found.estimates["estimate"].to_list() == [25, 13, 12]
    np.testing.assert_array_equal(seen[0], [Y, S, AMOUNT])
    assert rw.compare(Y, S, metrics=total, weights=[3] * 100, **QUICK).summary["total"][0] == 75


def test_prevalence_is_the_equivalent_weights():
    restated = rw.compare(Y, S, metrics=[precision, "ppv"], prevalence=0.05, threshold=0.4, **QUICK)
    weighted = rw.compare(Y, S, metrics=precision, weights=np.where(Y, 1, 19), **QUICK)
    assert restated.estimates["estimate"].to_list() == pytest.approx(
        [weighted.summary["precision"][0]] * 2
    )
    with pytest.raises(
        ValueError, match="takes no `sample_weight`, so it cannot go with `prevalence`"
    ):
        rw.compare(Y, S, metrics=lambda y, s: s.mean(), prevalence=0.05)


def test_flagged_is_a_share_of_the_rows_at_the_prevalence():
    y = np.arange(2000) % 2
    scores = np.random.default_rng(0).normal(size=2000) + 2 * y
    restated, weighted = (
        rw.cutoffs(y, scores, flagged=0.05, **own, **QUICK).summary.select(
            "threshold", "sensitivity", "ppv"
        )
        for own in ({"prevalence": 0.01}, {"weights": np.where(y, 1, 99)})
    )
    assert_frame_equal(restated, weighted)


@pytest.mark.parametrize(
    "name", ["rank", "model", "n", "group", "Model", "ROC AUC", "roc_auc_lower"]
)
def test_a_function_may_have_the_name_of_a_column(name):
    metrics = ["roc_auc", rw.metric(lambda y, s: s.mean() / 4, name=name)]
    result = rw.compare(Y, {"first": S}, metrics=metrics, **QUICK)
    row = result.summary.row(0, named=True)
    assert row.get(f"{name}_metric", row[name]) == pytest.approx(0.125)
    assert (row["model"], row["n"], row["roc_auc"]) == ("first", 100, pytest.approx(0.51))
    assert row["roc_auc_lower"] == result.estimates["lower"][0]
    assert all(text in str(result) for text in ("first", "0.125", "0.510"))


def test_brackets_in_a_name_are_no_citation():
    names = ["recall (top 10)", "precision (top 10)", "gain (2020)"]
    metrics = [rw.metric(lambda y, s: s.mean(), name=name) for name in names]
    methods = rw.compare(Y, S, metrics=["brier", *metrics], **QUICK).methods
    assert [methods.count(name) for name in names] == [
        methods.count(name.split()[0]) for name in names
    ]


@pytest.mark.parametrize("scores", [np.zeros(100), np.full(100, 0.5), S.round(1), S.round()])
def test_a_function_that_breaks_ties_by_position_is_not_flattered_by_sorted_labels(scores):
    def top(labels, scores):
        return labels[scores.astype("f4").argsort()[-5:]].mean()

    order = Y.argsort(kind="stable")
    assert rw.compare(Y[order], scores[order], metrics=top, **QUICK).summary["top"][0] < 1


def test_a_function_does_not_pass_for_a_measure_of_the_cut_off():
    metric = rw.metric(lambda y, s: s.mean(), name="sensitivity")
    summary = rw.compare(Y, S, metrics=metric, threshold=0.2, **QUICK).summary
    assert summary["sensitivity"][0] == pytest.approx(0.5)
    assert "positive_if" not in summary.columns
