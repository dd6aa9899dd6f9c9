"""Small inputs of the kinds that other tools get wrong, through every function that takes them."""

import math
import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from r_parity.support import close_to, observe, quietly

import rocwise as rw

# Values worked out elsewhere are given to 12 digits.
twelve_digits = partial(close_to, relative=1e-11)

FIVE_EACH = [0] * 5 + [1] * 5
Z_95 = 1.959963984540054

auc_boot = partial(rw.auc_boot, boot_n=200, seed=1)
compare = partial(rw.compare, boot_n=200, seed=1)
cutoffs = partial(rw.cutoffs, boot_n=200, seed=1)
compare_by_wald = partial(compare, metrics=["roc_auc"], interval="wald")
several_models = pytest.mark.parametrize(
    "function",
    [auc_boot, rw.auc_delong, compare, cutoffs],
    ids=["auc_boot", "auc_delong", "compare", "cutoffs"],
)


def rising_curve(labels, scores, positive=None):
    levels = None if positive is None else [*(set(labels) - {positive}), positive]
    return rw.roc(labels, scores, levels=levels, direction="<")


def only_row(table, metric="roc_auc"):
    (row,) = table.filter(metric=metric).iter_rows(named=True)
    return row


def measures(result):
    return dict(result.estimates.select("measure", "estimate").iter_rows())


def assert_roc_auc(expected, labels, scores, **options):
    """Check the area by every route. Warnings have tests of their own."""

    def by_every_route():
        curve = rising_curve(labels, scores, **options)
        tables = {
            "auc_boot": auc_boot(labels, scores, **options).observed,
            "auc_delong": rw.auc_delong(labels, scores, **options).observed,
            "compare": compare(labels, scores, **options).estimates,
        }
        return {
            "roc": curve.auc,
            "auc": rw.auc(curve),
            "ci_auc": rw.ci_auc(curve).estimate,
            "ci_auc by bootstrap": rw.ci_auc(curve, method="bootstrap", boot_n=20).estimate,
            "roc_test": rw.roc_test(curve, curve).estimate[0],
        } | {name: only_row(table)["estimate"] for name, table in tables.items()}

    areas = quietly(by_every_route)
    assert areas == dict.fromkeys(areas, close_to(expected))


def delong_results(labels, scores):
    """The variance and the two Wald limits, by every route."""
    interval = rw.ci_auc(rising_curve(labels, scores))
    delong = quietly(rw.auc_delong, labels, scores)
    row, compared = (
        only_row(delong.ci()),
        only_row(quietly(compare_by_wald, labels, scores).estimates),
    )
    return [
        (interval.variance, *interval.conf_int),
        (delong.cov[0, 0], row["lower"], row["upper"]),
        (compared["std_error"] ** 2, compared["lower"], compared["upper"]),
    ]


def test_more_pairs_than_a_32_bit_integer_holds():
    labels = np.repeat([1, 1, 0, 0], [40_000, 10_000, 15_000, 35_000])
    scores = np.repeat([1, 0, 1, 0], [40_000, 10_000, 15_000, 35_000])
    assert_roc_auc(0.75, labels, scores)
    for variance, _, _ in delong_results(labels, scores):
        assert variance == twelve_digits(1.85003700074e-6)
    # The standard deviation of 200 replicates is itself uncertain by 5%.
    resampled = rw.ci_auc(rw.roc(labels, scores), method="bootstrap", boot_n=200, seed=1)
    for error in (resampled.variance**0.5, only_row(auc_boot(labels, scores).ci())["std_error"]):
        assert error == pytest.approx(1.85e-6**0.5, rel=0.2)


def test_large_logits_are_ranked_as_given():
    assert_roc_auc(8 / 9, [0, 0, 1, 0, 1, 1], [40, 41, 42, 43, 44, 45])


class TestABadModel:
    LABELS, SCORES = (0, 0, 0, 0, 1, 1, 1, 1), (7, 9, 6, 4, 5, 3, 8, 2)

    def test_is_not_flipped(self):
        assert_roc_auc(0.25, self.LABELS, self.SCORES)
        for variance, _, _ in delong_results(self.LABELS, self.SCORES):
            assert variance == close_to(1 / 24)
        at_six = measures(quietly(cutoffs, self.LABELS, self.SCORES, threshold=6))
        assert (at_six["sensitivity"], at_six["specificity"]) == (0.25, 0.25)

    def test_is_flipped_by_roc_alone_which_says_so(self):
        curve = rw.roc(self.LABELS, self.SCORES)
        assert (curve.direction, curve.auc) == (">", 0.75)
        assert ">" in str(curve)


class TestTextLabels:
    LABELS = ("cancer", "healthy", "cancer", "healthy", "healthy", "cancer", "healthy")
    SCORES = (0.9, 0.2, 0.6, 0.7, 0.1, 0.4, 0.3)

    def test_the_named_class_is_positive(self):
        assert_roc_auc(5 / 6, self.LABELS, self.SCORES, positive="cancer")

    def test_sensitivity_and_specificity_are_not_swapped(self):
        by_coords = rw.coords(rw.roc(self.LABELS, self.SCORES), [0.35]).row(0, named=True)
        by_cutoffs = measures(cutoffs(self.LABELS, self.SCORES, threshold=0.35))
        for row in (by_coords, by_cutoffs):
            assert (row["sensitivity"], row["specificity"]) == (1, 0.75)

    @pytest.mark.parametrize("function", [auc_boot, rw.auc_delong])
    def test_their_plain_meaning_decides(self, function):
        assert only_row(function(self.LABELS, self.SCORES).observed)["estimate"] == close_to(5 / 6)


@pytest.mark.parametrize("seed", range(4))
def test_a_top_score_shared_by_both_classes_in_any_row_order(seed):
    rows = np.array([[1, 0, 1, 0, 1, 0, 0], [3, 3, 2, 2, 2, 1, 1]])
    labels, scores = np.random.default_rng(seed).permutation(rows, axis=1)
    assert_roc_auc(17 / 24, labels, scores)
    for _, lower, upper in delong_results(labels, scores):
        assert (lower, upper) == (twelve_digits(0.289260249820), 1)


def test_adjacent_doubles_stay_apart():
    labels, scores = [0, 1, 0, 1], 1 + np.arange(4) * 2.0**-52
    assert_roc_auc(0.75, labels, scores)
    curve = rw.roc(labels, scores)
    assert len(curve.thresholds) == 5
    points = rw.coords(curve, curve.thresholds).select("tp", "fp").rows()
    assert points == [(2, 2), (2, 1), (1, 1), (1, 0), (0, 0)]


class TestMissingScores:
    LABELS, SCORES = (0, 0, 0, 1, 1, 1), (0.1, math.nan, 0.5, 0.4, 0.8, math.nan)

    def test_are_not_ranked(self):
        assert_roc_auc(0.75, self.LABELS, self.SCORES)

    def test_are_counted_by_roc_without_a_warning(self):
        assert "2 rows with a missing value" in str(rw.roc(self.LABELS, self.SCORES))

    @several_models
    def test_are_counted_in_a_warning_elsewhere(self, function):
        result, warned = observe(function, self.LABELS, self.SCORES)
        assert any("2 " in text and "missing" in text for text in warned)
        assert list(result.warnings) == warned


@pytest.mark.parametrize(
    "function",
    [rw.roc, lambda y, s: rw.roc_test(y, s, s), auc_boot, rw.auc_delong, compare, cutoffs],
    ids=["roc", "roc_test", "auc_boot", "auc_delong", "compare", "cutoffs"],
)
def test_series_whose_indexes_disagree_are_refused(function):
    labels = pd.Series([0, 0, 1, 1], index=list("abcd"))
    scores = pd.Series([0.9, 0.7, 0.2, 0.1], index=list("dcba"))
    with pytest.raises(ValueError, match="index"):
        function(labels, scores)


class TestTheSignAndTailOfADifference:
    A, B = (1, 2, 3, 4, 7, 5, 6, 8, 9, 10), (2, 9, 4, 7, 5, 1, 8, 3, 10, 6)
    Z = 1.754116038614
    TAILS = (("two-sided", 0.079410625999), ("greater", 0.039705312999), ("less", 0.960294687001))

    @pytest.mark.parametrize(("alternative", "p_value"), TAILS)
    def test_by_roc_test(self, alternative, p_value):
        curves = rw.roc(FIVE_EACH, self.A), rw.roc(FIVE_EACH, self.B)
        for inputs in (curves, (FIVE_EACH, self.A, self.B)):
            result = rw.roc_test(*inputs, alternative=alternative)
            assert result.estimate[0] - result.estimate[1] == close_to(0.4)
            assert result.statistic == twelve_digits(self.Z)
            assert result.p_value == close_to(p_value, absolute=1e-12)

    @pytest.mark.parametrize(("alternative", "p_value"), TAILS)
    def test_by_auc_delong(self, alternative, p_value):
        delong = rw.auc_delong(FIVE_EACH, {"A": self.A, "B": self.B})
        row = only_row(delong.diff(alternative=alternative))
        assert (row["model_a"], row["model_b"], row["difference"]) == ("A", "B", close_to(0.4))
        assert row["z"] == twelve_digits(self.Z)
        assert row["p_value"] == close_to(p_value, absolute=1e-12)

    def test_by_compare(self):
        row = only_row(compare_by_wald(FIVE_EACH, {"A": self.A, "B": self.B}).differences)
        assert (row["model_a"], row["model_b"], row["difference"]) == ("A", "B", close_to(0.4))
        assert row["difference"] / row["std_error"] == twelve_digits(self.Z)
        assert row["p_value"] == close_to(0.079410625999, absolute=1e-12)
        assert row["lower"] == close_to(0.4 - Z_95 * 0.4 / self.Z, absolute=1e-12)

    def test_by_auc_boot(self):
        boot = auc_boot(FIVE_EACH, {"A": self.A, "B": self.B})
        greater, less = (only_row(boot.diff(alternative=tail)) for tail in ("greater", "less"))
        assert greater["difference"] == close_to(0.4)
        assert greater["z"] > 0
        assert greater["p_value"] < 0.1 < 0.9 < less["p_value"]

    @pytest.mark.parametrize("method", ["delong", "bootstrap"])
    def test_a_curve_against_itself(self, method):
        result = rw.roc_test(FIVE_EACH, self.A, self.A, method=method)
        assert (result.statistic, result.p_value) == (0, 1)

    def test_a_model_against_itself(self):
        twins = {"A": self.A, "again": self.A}
        for table in (
            quietly(lambda: auc_boot(FIVE_EACH, twins).diff()),
            quietly(lambda: rw.auc_delong(FIVE_EACH, twins).diff()),
            quietly(compare, FIVE_EACH, twins).differences,
        ):
            assert set(table.select("difference", "p_value").rows()) == {(0, 1)}


@pytest.mark.parametrize(
    ("scores", "pr_auc", "average_precision"),
    [([3, 3, 3, 2, 1, 1], 2 / 3 - math.log(4 / 3), 5 / 12), ([1] * 6, 1 / 3, 1 / 3)],
    ids=["tied at the top", "all equal"],
)
def test_no_first_precision_recall_point_is_invented(scores, pr_auc, average_precision):
    labels, metrics = [1, 0, 0, 1, 0, 0], ["pr_auc", "average_precision"]
    for table in (
        quietly(auc_boot, labels, scores, metrics=metrics).observed,
        quietly(compare, labels, scores, metrics=metrics).estimates,
    ):
        assert table["estimate"].to_list() == close_to([pr_auc, average_precision])
        assert table["baseline"].to_list() == close_to([1 / 3, 1 / 3])


class TestResamplesThatCouldLoseAClass:
    LABELS, SCORES = (0,) * 8 + (1, 1), (1, 2, 3, 4, 5, 6, 8, 9, 7, 10)

    def test_the_area(self):
        assert_roc_auc(0.875, self.LABELS, self.SCORES)

    def test_stratified_ones_never_do(self):
        replicates = auc_boot(self.LABELS, self.SCORES).replicates["estimate"]
        assert replicates.is_between(0, 1).sum() == len(replicates) == 2 * 200
        assert rw.ci_auc(rw.roc(self.LABELS, self.SCORES), method="bootstrap").warnings == ()

    def test_unstratified_ones_are_dropped_with_a_warning(self):
        curve = rw.roc(self.LABELS, self.SCORES)
        options = {"method": "bootstrap", "boot_stratified": False, "boot_n": 150, "seed": 1}
        result, warned = observe(rw.ci_auc, curve, **options)
        assert warned == ["NA value(s) produced during bootstrap were ignored."]
        assert 0 < result.conf_int[0] < result.conf_int[1] == 1
        _, warned = observe(rw.roc_test, curve, curve, **options)
        assert warned == ["12 NA value(s) produced during bootstrap were ignored."]

    def test_compare_counts_those_that_it_drops(self):
        result, warned = observe(compare, self.LABELS, self.SCORES, method="bootstrap")
        assert any(re.match(r"Dropped \d+ of the resamples", text) for text in warned)
        assert only_row(result.estimates)["lower"] < 0.875 < only_row(result.estimates)["upper"]


class TestPerfectSeparation:
    LABELS, SCORES = (0, 0, 0, 1, 1, 1), (0, 1, 2, 3, 4, 5)

    def test_is_exactly_one_with_a_warning_from_ci_auc(self):
        curve = rw.roc(self.LABELS, self.SCORES)
        with pytest.warns(rw.RocwiseWarning, match="AUC == 1"):
            result = rw.ci_auc(curve)
        assert (curve.auc, result.estimate, *result.conf_int) == (1, 1, 1, 1)

    @pytest.mark.parametrize(
        "estimates",
        [
            lambda y, s: auc_boot(y, s).ci(),
            lambda y, s: rw.auc_delong(y, s).ci(),
            lambda y, s: compare(y, s).estimates,
        ],
        ids=["auc_boot", "auc_delong", "compare"],
    )
    def test_is_exactly_one_with_a_warning_elsewhere(self, estimates):
        table, warned = observe(estimates, self.LABELS, self.SCORES)
        assert set(table["estimate"]) == {1}
        assert any("perfect" in text for text in warned)


class TestOnePositive:
    LABELS, SCORES = (0, 0, 0, 1), (1, 2, 4, 3)

    def test_has_an_area(self):
        curve = rw.roc(self.LABELS, self.SCORES)
        assert curve.auc == rw.auc(curve) == close_to(2 / 3)

    @pytest.mark.parametrize(
        "interval",
        [
            lambda y, s: rw.ci_auc(rw.roc(y, s)),
            lambda y, s: auc_boot(y, s).ci(),
            lambda y, s: rw.auc_delong(y, s).ci(),
            compare,
        ],
        ids=["ci_auc", "auc_boot", "auc_delong", "compare"],
    )
    def test_has_no_interval(self, interval):
        with pytest.raises(ValueError, match=r"at least (2|two)"):
            interval(self.LABELS, self.SCORES)


class TestSeveralBestCutoffs:
    LABELS, SCORES = (0, 1, 0, 1, 0, 1), (1, 2, 3, 4, 5, 6)

    def test_are_all_returned_by_coords(self):
        best = rw.coords(rw.roc(self.LABELS, self.SCORES), "best")
        assert best["threshold"].to_list() == [1.5, 3.5, 5.5]

    def test_are_all_shown_by_cutoffs(self):
        result, warned = observe(cutoffs, self.LABELS, self.SCORES)
        assert measures(result)["threshold"] in (1.5, 3.5, 5.5)
        assert any("are equally good: 6, 4, 2." in text for text in warned)  # as in ">= 6"


@pytest.mark.parametrize("limits", [(0.4, 0.8), (0.8, 0.4)])
@pytest.mark.parametrize(("correct", "expected"), [(False, 0.28), (True, 0.75)])
def test_which_partial_area(limits, correct, expected):
    scores = [1, 2, 4, 6, 9, 3, 5, 7, 8, 10]
    curve, options = rw.roc(FIVE_EACH, scores), {"partial_auc": limits, "correct": correct}
    assert rw.auc(curve, **options) == close_to(expected)
    assert rw.ci_auc(curve, method="bootstrap", **options).estimate == close_to(expected)
    test = rw.roc_test(curve, curve, method="bootstrap", **options)
    assert list(test.estimate) == close_to([expected, expected])
    for table in (
        auc_boot(FIVE_EACH, scores, metrics=["partial_auc"], **options).observed,
        quietly(compare, FIVE_EACH, scores, metrics=["partial_auc"], **options).estimates,
    ):
        assert only_row(table, "partial_auc")["estimate"] == close_to(expected)
