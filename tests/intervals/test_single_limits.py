"""The default limits of estimates and of paired differences."""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from intervals.by_hand import AREAS, DESIGNS, TABLES, THRESHOLD, Sample, close, designs, risks
from scipy import stats

LOSSES = "brier", "log_loss"
METRICS = *AREAS, *TABLES, *LOSSES, "oe_ratio", "calibration_slope"
some_designs = pytest.mark.parametrize(
    "sample", [DESIGNS[own] for own in ("few at 90%", "heavy negatives", "weighted clusters")]
)


def check(sample, name, a, b):
    result = sample.compare(name, {"a": a, "b": b})
    for row, s in zip(result.estimates.to_dicts(), (a, b), strict=True):
        sample.estimate(name, s).check(row)
    if sample.fold is None:
        (row,), gap = result.differences.to_dicts(), sample.difference(name, a, b)
        gap.check(row)
        assert (row["df"] or np.inf) == close(gap.df)
        if not gap.recipe.startswith("Tango"):
            assert row["p_value"] == close(sample.p_value(gap))


@pytest.mark.parametrize(("name", "design"), list(itertools.product(METRICS, DESIGNS))[::3])
def test_each_metric(name, design):
    check(DESIGNS[design], name, *risks(DESIGNS[design].y, 4))


@designs
@pytest.mark.parametrize("name", ["roc_auc", "pr_auc", "sensitivity", "npv", "youden_j", *LOSSES])
def test_a_model_with_few_errors(sample, name):
    check(sample, name, *risks(sample.y, 5, (1.2, 3.2)))


@some_designs
@pytest.mark.parametrize("name", ["roc_auc", "average_precision", "specificity", "ppv", "f1"])
def test_a_model_without_errors(sample, name):
    check(sample, name, 0.2 + 0.6 * sample.y, risks(sample.y, 6)[0])


@some_designs
@pytest.mark.parametrize("name", ["roc_auc", "pr_auc", "accuracy", "mcc", "lr_pos", "brier"])
def test_models_that_nearly_agree(sample, name):
    a = risks(sample.y, 7)[0]
    check(sample, name, a, a)
    check(sample, name, a, np.where(np.arange(a.size) == 3, 1 - a, a))


@pytest.mark.parametrize("design", ["plain", "weighted"])
@pytest.mark.parametrize("name", ["roc_auc", "pr_auc", "partial_auc"])
def test_two_areas_without_spread(design, name):
    sample = DESIGNS[design]
    check(sample, name, 0.2 + 0.6 * sample.y, 0.1 + 0.8 * sample.y)


@pytest.mark.parametrize("name", ["roc_auc", "sensitivity", "youden_j", *LOSSES])
@pytest.mark.parametrize("design", ["few at 90%", "weighted clusters"])
def test_models_that_are_mostly_wrong(design, name):
    sample = DESIGNS[design]
    check(sample, name, *risks(sample.y, 8, (-3, -9)))


@pytest.mark.parametrize("design", ["plain", "heavy negatives", "weighted clusters"])
@pytest.mark.parametrize("name", ["pr_auc", "ppv", "npv", "accuracy", "f1", "brier"])
def test_at_another_prevalence(design, name):
    sample = replace(DESIGNS[design], prevalence=0.15)
    check(sample, name, *risks(sample.y, 9))


@pytest.mark.parametrize("design", ["plain", "weighted clusters"])
@pytest.mark.parametrize("name", ["roc_auc", "pr_auc", "partial_auc", "sensitivity", "f1", "brier"])
def test_with_the_bootstraps_standard_errors(design, name):
    sample = replace(DESIGNS[design], method="bootstrap")
    check(sample, name, *risks(sample.y, 10))


@pytest.mark.parametrize(
    ("design", "method"), [("plain", "bootstrap"), ("heavy negatives", "influence")]
)
@pytest.mark.parametrize("name", ["roc_auc", "pr_auc", "sensitivity", "f1", "lr_neg", "log_loss"])
def test_means_over_folds(design, name, method):
    sample = replace(DESIGNS[design], fold=np.arange(60) % 2, method=method)
    check(sample, name, *risks(sample.y, 11, (0.9, 0.4)))


@pytest.mark.parametrize("name", ["roc_auc", "pr_auc", "sensitivity", "f1", "brier"])
@pytest.mark.parametrize("design", ["plain", "weighted clusters"])
def test_pairwise_estimates_have_their_own_rows_and_differences_those_of_both(design, name):
    sample, places = DESIGNS[design], np.arange(60)
    scores, kept = risks(sample.y, 12), [places % 7 > 0, places % 5 > 0]
    gapped = {k: np.where(at, s, np.nan) for k, s, at in zip("ab", scores, kept, strict=True)}
    result = sample.compare(name, gapped, missing="pairwise")
    for row, s, rows in zip(result.estimates.to_dicts(), scores, kept, strict=True):
        sample.take(rows).estimate(name, s[rows]).check(row)
    (row,), rows = result.differences.to_dicts(), kept[0] & kept[1]
    sample.take(rows).difference(name, *(s[rows] for s in scores)).check(row)
    assert [row["n_negative"], row["n_positive"]] == sample.classes[:, rows].sum(1).tolist()


@designs
def test_tangos_p_value_and_the_exact_one(sample):
    a, b = risks(sample.y, 13, (2, 0))
    (row,) = sample.compare("accuracy", {"a": a, "b": b}).differences.to_dicts()
    statistic = sample.tango("accuracy", a, b, sample.difference("accuracy", a, b))
    assert row["p_value"] == close(2 * stats.norm.sf(abs(statistic(0))))
    if sample.plain:
        a, b = ((s >= THRESHOLD) == sample.y for s in (a, b))
        only = [int(np.sum(a & ~b)), int(np.sum(b & ~a))]
        assert [row["only_a"], row["only_b"]] == only
        assert row["p_exact"] == close(min(1, 2 * stats.binom.cdf(min(only), sum(only), 0.5)))


def test_areas_that_differ_by_nothing_are_not_widened_for_skewness():
    sample = DESIGNS["few at 90%"]
    a, b = risks(sample.y, 14)[0], np.zeros(sample.y.size)
    for rows in sample.classes:
        b[rows] = a[rows][::-1]
    for name in "roc_auc", "pr_auc":
        check(sample, name, a, b)


@pytest.mark.parametrize("seed", range(3))
def test_rounding_errors_part_no_models(seed):
    sample = Sample(np.arange(60) % 20 < 10, np.random.default_rng(seed).uniform(1, 3, 60))
    a = np.linspace(0.9, 0.1, 60)
    check(sample, "pr_auc", a, a.reshape(6, 10)[:, ::-1].ravel())


@pytest.mark.parametrize("on_top", [49, 50])
def test_roc_aucs_are_skewed_under_five_rows_from_a_bound(on_top):
    sample, places = Sample(np.arange(176) < 16), np.arange(176)
    a = np.where(places >= 176 - on_top, 0.9, 0.2 + 0.6 * sample.y)
    b = np.where(places < 6, 0.1, 0.2 + 0.6 * sample.y)
    assert ("skewness" in sample.difference("roc_auc", a, b).label) == (on_top < 50)
    check(sample, "roc_auc", a, b)


def test_a_constant_score_has_newcombes_limits():
    sample = DESIGNS["weighted"]
    check(sample, "roc_auc", np.full(60, 0.3), risks(sample.y, 16)[0])


def test_an_infinite_ratio_has_a_lower_limit():
    sample = DESIGNS["plain"]
    s = risks(sample.y, 17)[0] * sample.y
    limits = sample.of_rates("lr_pos", sample.pooled(s), np.r_[sample.kish, 60])[0]
    assert sample.compare("lr_pos", s).estimates["lower", "upper"].row(0) == close(tuple(limits))


def test_clusters_that_are_alike_or_few():
    y, s = np.tile([True] * 3 + [False] * 3, 6), np.tile([0.8, 0.8, 0.2, 0.8, 0.2, 0.2], 6)
    check(Sample(y, cluster=np.arange(36) // 6), "youden_j", s, np.roll(s, 1))
    check(Sample(y, cluster=np.arange(36) // 20), "sensitivity", *risks(y, 18))


@pytest.mark.parametrize("rate", [0.2, 0.8])
def test_a_rate_that_moves_a_measure_one_way_only_adds_to_one_side(rate):
    """The MCC of a symmetric table is at its extreme at this prevalence."""
    sample = Sample(np.arange(40) < 20)
    s = 1.0 * ((np.arange(40) % 20 < 20 * rate) == sample.y)
    check(sample, "mcc", s, 1 - s)


def test_the_methods_say_how_many_units_were_allowed_for():
    sample = DESIGNS["plain"]
    usual, perfect = risks(sample.y, 4)[0], 1.0 * sample.y
    for scores, said in (usual, [False, True]), (perfect, [True, False]):
        text = sample.compare("pr_auc", scores).methods
        assert ["Poisson" in text, "one more" in text] == said
    assert "one more" in sample.compare("roc_auc", [usual, perfect]).methods


@pytest.mark.parametrize("design", ["plain", "clustered", "heavy negatives"])
def test_a_warning_says_where_one_heavy_negative_outweighs_the_standard_error(design):
    for prevalence, strength in itertools.product([0.03, 0.1, 0.22, 0.25, 0.3], [1.5, 2.2, 2.9]):
        sample = replace(DESIGNS[design], prevalence=prevalence)
        (s,), rows = risks(sample.y, 19, [strength]), sample.classes.sum(1)
        of_negative, of_positive = np.array([1 - prevalence, prevalence]) / rows
        fall = -sample.moves("pr_auc", s).min() * np.unique(sample.units[~sample.y]).size / rows[0]
        shaky = of_negative > 2 * of_positive and fall > 1.5 * sample.start("pr_auc", s).se
        assert any("top-ranked" in own for own in sample.compare("pr_auc", s).warnings) == shaky
