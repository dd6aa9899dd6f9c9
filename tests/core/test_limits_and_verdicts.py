"""Limits belong to the numbers beside them, stay within range, and cover as labelled."""

import itertools
import re
from collections import Counter

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import rocwise as rw

pytestmark = pytest.mark.filterwarnings("ignore::rocwise.RocwiseWarning")

Y = np.repeat([0, 1], 5)
S = np.array([1, 2, 4, 6, 9, 3, 5, 7, 8, 10])
P = np.array([0.1, 0.2, 0.4, 0.6, 0.9, 0.3, 0.5, 0.7, 0.8, 0.95])
RULES = [{}, {"best_method": "closest-topleft"}, {"sensitivity": 0.9}, {"specificity": 0.8}]
CELLS = "tp", "fp", "fn", "tn"


def rows_of(result, **keys):
    found = result.estimates.filter(**keys) if keys else result.estimates
    return {row["measure"]: row for row in found.to_dicts()}


def table_of(rows):
    return tuple(rows[cell]["estimate"] for cell in CELLS)


def triple(row):
    return row["lower"], row["estimate"], row["upper"]


def measures(tpr, fpr, prevalence):
    tp, fp = tpr * prevalence, fpr * (1 - prevalence)
    return {
        "sensitivity": tpr,
        "specificity": 1 - fpr,
        "ppv": tp / (tp + fp),
        "npv": (1 - prevalence - fp) / (1 - tp - fp),
        "lr_pos": tpr / fpr,
        "lr_neg": (1 - tpr) / (1 - fpr),
        "youden_j": tpr - fpr,
    }


def binormal(seed, negatives, positives, shift):
    y = np.repeat([0, 1], [negatives, positives])
    return y, np.random.default_rng(seed).normal(size=y.size) + shift * y


def uneven(seed, n):
    return np.random.default_rng(seed).uniform(1, 3, n).round(1)


@pytest.mark.parametrize(
    ("shift", "rule", "weighted"),
    [(0, RULES[0], False), (0, RULES[1], True), (1, RULES[0], False), (1, RULES[2], False)],
)
def test_limits_hold_each_measures_true_value_at_the_chosen_threshold(shift, rule, weighted):
    misses = Counter()
    for seed in range(200):
        y, x = binormal(seed, 100, 50, shift)
        weights = uneven(seed, 150) if weighted else None
        rows = rows_of(rw.cutoffs(y, x, weights=weights, boot_n=128, seed=seed, threads=1, **rule))
        if np.isfinite(threshold := rows["threshold"]["estimate"]):
            for name, true in measures(
                *stats.norm.sf([threshold - shift, threshold]), 1 / 3
            ).items():
                misses[name] += not rows[name]["lower"] <= true <= rows[name]["upper"]
    assert len(misses) == 7
    assert max(misses.values()) <= 16, misses


@pytest.mark.parametrize("rule", RULES)
def test_every_measure_is_that_of_the_printed_table(rule):
    y = np.repeat([0, 1], [70, 40])
    grades = np.repeat([1, 2, 3, 4, 5] * 2, [36, 19, 4, 7, 4, 2, 11, 2, 8, 17])
    rows = rows_of(rw.cutoffs(y, grades, seed=1, **rule))
    called = grades >= rows["threshold"]["estimate"]
    tp, fp = called[70:].sum(), called[:70].sum()
    assert table_of(rows) == (tp, fp, 40 - tp, 70 - fp)
    fixed = rows_of(rw.cutoffs(y, grades, threshold=rows["threshold"]["estimate"]))
    for name, value in measures(tp / 40, fp / 70, 40 / 110).items():
        assert rows[name]["estimate"] == pytest.approx(value)
        assert rows[name]["lower"] <= fixed[name]["lower"] < value
        assert rows[name]["upper"] >= fixed[name]["upper"] > value


@pytest.mark.parametrize("rule", RULES)
def test_a_strong_markers_likelihood_ratios_have_limits_that_exclude_one(rule):
    """A table that is corrected for optimism can have a thousandth of a row in a cell."""
    for seed in range(40):
        rows = rows_of(rw.cutoffs(*binormal(seed, 40, 30, 3), boot_n=200, seed=seed, **rule))
        assert rows["lr_neg"]["upper"] < 1 < rows["lr_pos"]["lower"], seed


def test_subgroups_that_differ_only_by_rounding_are_equal():
    y, site = np.tile(Y, 6), np.arange(60) // 10
    found = rw.compare(y, y, weights=uneven(0, 60), by=site, partial_auc=(0.6, 0.95), seed=1)
    assert found.tests["statistic"].drop_nulls().to_list() == pytest.approx([0] * 4)


def test_a_requirement_that_only_calling_nobody_meets():
    y, yes = np.repeat([0, 1], 20), np.repeat([0, 1, 0, 1], [16, 4, 4, 16])
    rows = rows_of(rw.cutoffs(y, yes, specificity=0.99, seed=1))
    assert table_of(rows) == (0, 0, 20, 20)
    assert (rows["sensitivity"]["estimate"], rows["specificity"]["estimate"]) == (0, 1)
    rows = rows_of(rw.cutoffs(y, yes, sensitivity=0.99, seed=1))
    assert table_of(rows) == (20, 20, 0, 0)
    assert (rows["sensitivity"]["estimate"], rows["specificity"]["estimate"]) == (1, 0)


@pytest.mark.parametrize(
    ("interval", "title"),
    [("auto", "score"), ("wald", "DeLong"), ("logit", "logit"), ("percentile", "percentile")],
)
def test_the_table_legend_and_methods_name_the_interval(interval, title):
    from matplotlib.figure import Figure

    found = rw.compare(*binormal(0, 40, 30, 1), metrics="roc_auc", interval=interval, seed=1)
    ((lower, upper),) = found.estimates.select("lower", "upper").rows()
    assert f"({lower:.3f} to {upper:.3f})" in repr(found)
    assert f"Intervals: {title}." in " ".join(repr(found).split())
    assert ("DeLong" in repr(found)) == (interval == "wald")
    assert title in found.plot(ax=Figure().subplots()).get_legend().get_title().get_text()
    assert re.search(f"confidence intervals are [^.]*{title}", found.methods)


@pytest.mark.parametrize("interval", ["score", "wald", "logit", "percentile", "bca"])
@pytest.mark.parametrize(
    "options",
    [
        {"prevalence": 0.01},
        {"partial_auc": (0.8, 1), "weights": uneven(0, 90)},
        {"by": np.arange(90) % 2, "fold": np.arange(90) % 3},
    ],
)
def test_entry_points_give_the_same_limits(options, interval):
    y, x = binormal(1, 60, 30, 1)
    columns, resampling = ["estimate", "std_error", "lower", "upper"], {"boot_n": 200, "seed": 2}
    boot = rw.auc_boot(y, x, **options, **resampling).ci(interval=interval)
    compared = rw.compare(
        y, x, method="bootstrap", boot_stratified=True, interval=interval, **options, **resampling
    )
    np.testing.assert_allclose(boot[columns].to_numpy(), compared.estimates[columns].to_numpy())


@pytest.mark.parametrize("interval", ["score", "wald", "logit"])
def test_auc_delong_gives_the_limits_of_compare(interval):
    y, x = binormal(1, 60, 30, 1)
    design, columns = {"cluster": np.arange(90) % 25, "weights": uneven(0, 90)}, ["lower", "upper"]
    compared = rw.compare(y, x, metrics="roc_auc", interval=interval, **design).estimates
    alone = rw.auc_delong(y, x, **design).ci(interval=interval)
    assert alone[columns].row(0) == pytest.approx(compared[columns].row(0))


def test_a_pr_band_is_continuous_in_the_prevalence():
    from matplotlib.figure import Figure

    def band(prevalence):
        found = rw.compare(*binormal(2, 60, 20, 1), prevalence=prevalence, seed=1)
        return found.plot("pr", ax=Figure().subplots()).collections[0].get_paths()[0].vertices

    np.testing.assert_allclose(band(0.25), band(0.25 + 1e-9), atol=1e-6)
    assert np.abs(band(0.25) - band(None)).max() > 0.01


@pytest.mark.parametrize(("measure", "rare"), [("sensitivity", 1), ("specificity", 0)])
def test_a_proportion_has_the_degrees_of_freedom_of_its_own_clusters(measure, rare):
    """Korn and Graubard's limits, worked out from five clusters among a hundred."""
    cluster, hits = np.arange(1000) // 10, np.array([9, 4, 7, 10, 5])
    y = np.where(cluster < 5, rare, 1 - rare)
    right = np.arange(1000) % 10 < np.append(hits, np.full(95, 8))[cluster]
    found = rw.cutoffs(y, np.where(right, y, 1 - y), cluster=cluster, threshold=0.5)
    share = hits.sum() / 50
    variance = np.sum((hits - 10 * share) ** 2) / 50**2 * 100 / 99
    n = share * (1 - share) / variance * (stats.norm.ppf(0.975) / stats.t.ppf(0.975, 4)) ** 2
    lower = stats.beta.ppf(0.025, n * share, n * (1 - share) + 1)
    upper = stats.beta.ppf(0.975, n * share + 1, n * (1 - share))
    assert triple(rows_of(found)[measure]) == pytest.approx((lower, share, upper))


def test_sensitivity_covers_with_five_positive_clusters():
    rng, cluster = np.random.default_rng(0), np.arange(1000) // 10
    y, true, covered = cluster < 5, stats.norm.cdf(0.5 / np.hypot(0.7, 0.7)), 0
    for _ in range(300):
        x = y + 0.7 * rng.normal(size=100)[cluster] + 0.7 * rng.normal(size=1000)
        row = rows_of(rw.cutoffs(y, x, cluster=cluster, threshold=0.5))["sensitivity"]
        covered += row["lower"] <= true <= row["upper"]
    assert covered / 300 >= 0.94


@pytest.mark.parametrize(
    ("label", "measure", "table", "undefined"),
    [
        (1, "sensitivity", (3, 0, 1, 0), "specificity"),
        (0, "specificity", (0, 3, 0, 1), "sensitivity"),
    ],
)
def test_a_subgroup_of_one_class_has_its_counts_and_its_rate(label, measure, table, undefined):
    y, x = np.append(Y, [label] * 4), np.append(S, [2, 6, 7, 9])
    found = rw.cutoffs(y, x, by=["both"] * 10 + ["one"] * 4, threshold=5)
    rows, hits = rows_of(found, group="one"), 3 if label else 1
    assert table_of(rows) == table
    lower, upper = stats.binomtest(hits, 4).proportion_ci()
    assert triple(rows[measure]) == pytest.approx((lower, hits / 4, upper))
    assert triple(rows[undefined]) == triple(rows["youden_j"]) == (None, None, None)


@pytest.mark.parametrize("clustered", [False, True])
@pytest.mark.parametrize("ratio", [3, 1e6, 1e20, 1e50])
def test_measures_stay_in_range_whatever_the_weights(ratio, clustered):
    rules = [*RULES, {"sensitivity": 1}, {"best_weights": (3, 0.2)}, {"threshold": -9}]
    for seed, rule in itertools.product(range(6), rules):
        y, x = binormal(seed, 20, 20, seed)
        found = rw.cutoffs(
            y,
            x,
            weights=ratio ** np.random.default_rng(seed).random(40),
            cluster=np.arange(40) % 7 if clustered else None,
            by=np.arange(40) % 2,
            boot_n=64,
            seed=seed,
            **rule,
        )
        for row in found.estimates.drop_nulls("estimate").to_dicts():
            if (name := row["measure"]) not in (*CELLS, "threshold", "optimism"):
                least, most = -name.startswith("youden"), np.inf if name.startswith("lr") else 1
                assert None not in triple(row), (seed, rule, row)
                lower, value, upper = triple(row)
                assert least <= lower <= value <= upper <= most, (seed, rule, row)


@pytest.mark.parametrize("ratio", [1e6, 1e20, 1e50])
def test_areas_stay_in_range_whatever_the_weights(ratio):
    for seed, interval in itertools.product(range(10), ["score", "logit"]):
        y, x = binormal(seed, 20, 20, seed / 2)
        found = rw.compare(
            y,
            {"a": x, "b": x.round(), "c": -x},
            weights=ratio ** np.random.default_rng(seed).random(40),
            by=np.arange(40) % 2,
            partial_auc=(0.8, 1),
            method="influence",
            interval=interval,
        )
        for lower, value, upper in map(triple, found.estimates.to_dicts()):
            assert 0 <= lower <= value <= upper <= 1


@pytest.mark.parametrize("ratio", [1e6, 1e20, 1e50])
def test_a_test_of_three_models_ignores_the_row_order_whatever_the_weights(ratio):
    for seed in range(10):
        y, x = binormal(seed, 15, 15, 1)
        rng = np.random.default_rng(seed)
        scores, weights = np.c_[x, x.round(), x + rng.normal(size=30)], ratio ** rng.random(30)
        first, second = (
            rw.compare(y[rows], scores[rows], weights=weights[rows], metrics="roc_auc").tests
            for rows in (np.arange(30), rng.permutation(30))
        )
        assert first["p_value"].to_list() == pytest.approx(second["p_value"].to_list(), abs=1e-3)


def test_weighted_classes_that_are_apart_have_a_best_cut_off():
    for seed in range(20):
        found = rw.cutoffs(np.repeat([0, 1], 20), np.arange(40), weights=uneven(seed, 40), seed=1)
        assert table_of(rows_of(found)) == (20, 0, 0, 20)


def test_an_empty_cell_stays_empty_with_weights_and_clusters():
    y, cluster = np.repeat([0, 1], 20), np.arange(40) % 7
    for seed in range(10):
        found = rw.cutoffs(y, np.arange(40), weights=uneven(seed, 40), cluster=cluster, threshold=0)
        rows = rows_of(found)
        names = "sensitivity", "specificity", "npv", "lr_neg"
        assert [rows[name]["estimate"] for name in names] == [1, 0, None, None]
        assert rows["lr_pos"]["lower"] < 0.9


@pytest.mark.parametrize("design", [{"partial_auc": (0.8, 1)}, {"cluster": np.arange(40) % 9}])
def test_a_test_against_a_model_without_spread_ignores_the_row_order(design):
    y, x = binormal(0, 20, 20, 1)
    scores, weights = np.c_[x, 0 * x, -y], uneven(0, 40)

    def p_values(rows):
        options = {k: v[rows] if k == "cluster" else v for k, v in design.items()}
        found = rw.compare(
            y[rows], scores[rows], weights=weights[rows], method="influence", **options
        )
        return found.differences["p_value"].to_list()

    for seed in range(8):
        rows = np.random.default_rng(seed).permutation(40)
        assert p_values(rows) == pytest.approx(p_values(np.arange(40)), rel=1e-6)


def test_a_partial_area_at_its_maximum_is_not_left_to_rounding():
    for seed in range(15):
        found = rw.compare(
            np.tile(np.repeat([0, 1], 10), 2),
            np.tile(np.r_[0:9, 12, 9.5:19], 2),
            weights=np.random.default_rng(seed).integers(1, 4, 40),
            metrics="partial_auc",
            partial_auc=(0.2, 0.4),
            focus="sensitivity",
            correct=True,
            interval="logit",
            seed=1,
        )
        lower, value, _ = triple(found.estimates.to_dicts()[0])
        assert value == pytest.approx(1)
        assert lower > 0


@pytest.mark.parametrize("light", [1e-6, 1e-20, 1e-50])
def test_a_light_class_is_not_lost_among_the_other_subgroups(light):
    found = rw.auc_delong(
        [0, 0, 1, 1] * 2,
        [1, 2, 3, 4, 2, 4, 1, 3],
        by=list("aaaabbbb"),
        weights=[1, 1, 1, 1, light, light, 1, 1],
    )
    assert found.observed["estimate"][1:].to_list() == pytest.approx([1, 0.25])


@pytest.mark.parametrize("lower_is_positive", [False, True])
@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize(
    "scores",
    [
        0.123451 + S * 1e-6,
        1 + S * 2.0**-52,
        S * 1e-320,
        S * 1.7e307,
        2**53 + S,
        np.uint64(2**64 - 20) + S.astype(np.uint64),
        P.astype(np.float32),
        (1 + S * 2.0**-23).astype(np.float32),
        np.where(S < 3, -np.inf, S),
    ],
)
def test_a_printed_threshold_gives_the_printed_table(scores, rule, lower_is_positive):
    y, options = 1 - Y if lower_is_positive else Y, {"lower_is_positive": lower_is_positive}
    found = rw.cutoffs(y, scores, boot_n=20, seed=1, **rule, **options)
    text, *cells = re.search(r"[<>]= (\S+) +(\d+) +(\d+) +(\d+) +(\d+)", repr(found)).groups()
    again = rw.cutoffs(y, scores, threshold=int(text) if text.isdigit() else float(text), **options)
    assert table_of(rows_of(again)) == tuple(map(int, cells))


def test_a_threshold_beyond_all_categories_can_be_given_again():
    grades = pd.Series(pd.Categorical(list("aaabbabbbb"), ordered=True))
    chosen = rows_of(rw.cutoffs(Y, grades, specificity=1, seed=1))
    again = rows_of(rw.cutoffs(Y, grades, threshold=chosen["threshold"]["estimate"]))
    assert table_of(again) == table_of(chosen) == (0, 0, 5, 5)


@pytest.mark.parametrize("lower_is_positive", [False, True])
@pytest.mark.parametrize("threshold", P.tolist())
def test_single_precision_scores_meet_the_threshold_that_they_print_as(
    threshold, lower_is_positive
):
    options = {"threshold": threshold, "lower_is_positive": lower_is_positive}
    single, double = (rows_of(rw.cutoffs(Y, x, **options)) for x in (P.astype(np.float32), P))
    assert table_of(single) == table_of(double)


@pytest.mark.parametrize("n", [10, 6000])
@pytest.mark.parametrize("function", [rw.cutoffs, rw.auc_boot, rw.auc_delong, rw.compare])
def test_a_score_below_chance_is_warned_of(function, n):
    y, x = np.tile(Y, n // 10), np.tile(S, n // 10)
    with pytest.warns(rw.RocwiseWarning) as caught:
        function(y, {"good": x, "reversed": -x})
    (text,) = (str(warning.message) for warning in caught if "below chance" in str(warning.message))
    assert "'reversed'" in text
    assert "'good'" not in text
    assert not any("below chance" in w for w in function(y, -x, lower_is_positive=True).warnings)
