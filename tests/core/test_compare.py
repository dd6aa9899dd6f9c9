import itertools
import warnings

import brute
import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import optimize, stats

import rocwise as rw

Y, SCORES = brute.make_data(1, 200, models=3)
RNG = np.random.default_rng(0)
CLUSTER, WEIGHTS = RNG.integers(0, 30, 200), RNG.lognormal(size=200)
SITE = RNG.choice(["north", "south", "west"], 200)
LIMITS = ["estimate", "std_error", "lower", "upper"]


def numbers(result):
    paired = result.differences.select("difference", "std_error", "lower", "upper", "p_value")
    return np.append(result.estimates.select(LIMITS), paired)


def rows_of(mask):
    return Y[mask], {name: s[mask] for name, s in SCORES.items()}


def test_columns_and_default_methods():
    result = rw.compare(Y, SCORES, seed=1)
    assert result.estimates.columns == [
        *["model", "metric", *LIMITS, "baseline", "n_positive", "n_negative", "method", "interval"]
    ]
    assert result.estimates.filter(model="m1").select("method", "baseline").rows() == [
        ("delong", 0.5),
        ("bootstrap", Y.mean()),
    ]
    delong = rw.auc_delong(Y, SCORES).diff()
    columns = ["model_a", "model_b", "difference", "lower", "upper", "p_value"]
    assert result.differences.filter(metric="roc_auc").select(columns).equals(delong[columns])
    assert rw.compare(Y, SCORES["m1"]).differences.columns == result.differences.columns
    assert f"rocwise {rw.__version__}" in result.methods
    assert "seed 1" in result.methods


def test_logit_limits():
    row = rw.compare(Y, SCORES, interval="logit", conf_level=0.9).estimates.row(0, named=True)
    auc, half = row["estimate"], stats.norm.ppf(0.95) * row["std_error"]
    expected = stats.logistic.cdf(
        stats.logistic.ppf(auc) + np.array([-1, 1]) * half / auc / (1 - auc)
    )
    assert (row["lower"], row["upper"]) == pytest.approx(expected)


def test_score_limits_solve_their_equation():
    row = rw.compare(Y, SCORES["m1"], metrics="roc_auc").estimates.row(0, named=True)
    auc, counts = row["estimate"], np.where(Y, Y.sum(), (~Y).sum())
    deviations = brute.influence("roc_auc", Y, SCORES["m1"], np.ones(200))
    deviations *= np.sqrt(counts / (counts - 1))
    parts = np.array([np.sum(deviations[rows] ** 2) for rows in (Y, ~Y)])
    df = parts.sum() ** 2 / np.sum(parts**2 / [Y.sum() - 1, (~Y).sum() - 1])
    for limit, allowance in (row["lower"], auc), (row["upper"], 1 - auc):
        reach = np.sqrt((limit - auc) ** 2 - (allowance / (Y.sum() + 1)) ** 2)
        true = auc + np.sign(limit - auc) * reach
        variance = row["std_error"] ** 2 * true * (1 - true) / (auc * (1 - auc))
        assert reach / variance**0.5 == pytest.approx(stats.t.ppf(0.975, df), rel=1e-6)


@pytest.mark.filterwarnings("ignore::rocwise.RocwiseWarning")
@pytest.mark.parametrize("design", [{}, {"weights": WEIGHTS}, {"cluster": CLUSTER}])
@pytest.mark.parametrize("method", ["auto", "influence", "bootstrap"])
def test_no_default_interval_collapses_or_leaves_its_range(design, method):
    near = Y + np.arange(200) / 1000
    near[0] = 0.1985
    scores = {
        "apart": Y + WEIGHTS / 99,
        "too": Y * 1,
        "reversed": WEIGHTS / 99 - Y,
        "flat": Y * 0,
        "near": near,
    }
    metrics = ["roc_auc", "pr_auc", "average_precision"]
    result = rw.compare(
        Y, scores, metrics=metrics, partial_auc=(0.8, 1), method=method, seed=1, **design
    )
    for row in result.estimates.to_dicts():
        assert 0 <= row["lower"] <= row["estimate"] <= row["upper"] <= 1
        assert row["upper"] - row["lower"] > 1e-4
    for row in result.differences.to_dicts():
        assert -1 <= row["lower"] <= row["difference"] <= row["upper"] <= 1
        assert row["upper"] - row["lower"] > 1e-5


@pytest.mark.parametrize("design", [{}, {"weights": WEIGHTS, "cluster": CLUSTER}])
def test_limits_p_values_and_verdicts_agree(design):
    first = rw.compare(Y, SCORES, reference="m2", seed=1, **design).differences
    assert first.select("model_a", "model_b").unique().sort("model_a").rows() == [
        ("m1", "m2"),
        ("m3", "m2"),
    ]
    for place, row in enumerate(first.to_dicts()):
        options = {"reference": "m2", "seed": 1, **design}
        edge = rw.compare(Y, SCORES, conf_level=1 - row["p_value"], **options).differences[place]
        assert min(abs(edge["lower"].item()), abs(edge["upper"].item())) < 1e-8

        def beyond(margin, place=place, options=options):
            return (
                abs(rw.compare(Y, SCORES, margin=margin, **options).differences["lower"][place])
                - margin
            )

        # With few cases the limit moves with the margin. Here they meet.
        limit = np.copysign(
            optimize.brentq(beyond, abs(row["lower"]) * 0.99, 0.99, xtol=1e-13), row["lower"]
        )
        test = "superior" if limit > 0 else "non_inferior"
        for nudge in -1e-9, 1e-9:
            near = rw.compare(Y, SCORES, margin=abs(limit) + nudge, **options).differences
            assert near[f"p_{test}"][place] == pytest.approx(0.025)
            assert near[test][place] == (near[f"p_{test}"][place] < 0.025)
            assert near[test][place] == ((nudge < 0) == (test == "superior"))


def test_holm_within_each_metric():
    for (_,), family in rw.compare(Y, SCORES, seed=1).differences.group_by("metric"):
        p, adjusted = family.sort("p_value").select("p_value", "p_adjusted").to_numpy().T
        assert adjusted == pytest.approx(np.maximum.accumulate(p * [3, 2, 1]).clip(max=1))


def test_equal_weights_and_single_row_clusters_give_the_plain_answer():
    plain = rw.compare(Y, SCORES, seed=1)
    assert (numbers(rw.compare(Y, SCORES, seed=1, weights=[3.3] * 200)) == numbers(plain)).all()
    alone = rw.compare(Y, SCORES, seed=1, cluster=[f"p{i}" for i in range(200)])
    np.testing.assert_allclose(alone.estimates[LIMITS], plain.estimates[LIMITS], rtol=0.005)
    replicates = rw.auc_boot(Y, SCORES, seed=1, cluster=np.arange(200)[::-1]).replicates
    assert replicates.equals(rw.auc_boot(Y, SCORES, seed=1).replicates)


def test_rescaling_weights_and_copying_rows_within_clusters_change_nothing():
    base = rw.compare(Y, SCORES, seed=1, weights=WEIGHTS, cluster=CLUSTER)
    rows = np.tile(np.arange(200), 3)
    copied = rw.compare(*rows_of(rows), seed=1, weights=WEIGHTS[rows] * 1e9, cluster=CLUSTER[rows])
    np.testing.assert_allclose(numbers(copied), numbers(base), rtol=1e-9)


def test_rows_of_zero_weight_are_dropped_and_counted():
    kept = np.arange(200) % 7 > 0
    result = rw.compare(Y, SCORES, weights=WEIGHTS * kept, seed=1)
    expected = rw.compare(*rows_of(kept), weights=WEIGHTS[kept], seed=1)
    assert (numbers(result) == numbers(expected)).all()
    assert result.n_dropped == 29


def test_obuchowskis_variance():
    """From the cluster sums of placements, as the 1997 paper writes it."""
    table = brute.wins(Y, SCORES["m1"])
    auc, (m, n) = table.mean(), table.shape
    x = np.bincount(CLUSTER[Y], table.mean(axis=1) - auc, 30)
    y = np.bincount(CLUSTER[~Y], table.mean(axis=0) - auc, 30)
    variance = 30 / 29 * (x @ x / m**2 + y @ y / n**2 + 2 * x @ y / (m * n))
    row = rw.auc_delong(Y, SCORES, cluster=CLUSTER).ci().row(0, named=True)
    assert row["std_error"] ** 2 == pytest.approx(variance, rel=1e-12)
    assert row["lower"] == pytest.approx(auc - stats.t.ppf(0.975, 29) * variance**0.5)


@pytest.mark.filterwarnings("ignore:.*resamples")
def test_each_subgroup_is_its_own_analysis():
    site = np.where(np.arange(200) % 40 == 0, "tiny", SITE).astype(object)
    site[(site == "tiny") & ~Y] = "west"
    site[site == "north"] = RNG.choice(
        ["north", "north", "north", "north "], (site == "north").sum()
    )
    result = rw.compare(Y, SCORES, by=site, seed=1, weights=WEIGHTS)
    table = result.estimates
    assert table["group"].unique(maintain_order=True).to_list() == [
        None,
        "north",
        "south",
        "tiny",
        "west",
    ]
    south = site == "south"
    alone = rw.compare(*rows_of(south), seed=1, weights=WEIGHTS[south]).estimates
    np.testing.assert_allclose(table.filter(group="south")[LIMITS], alone[LIMITS], rtol=1e-9)
    tiny = table.filter(group="tiny").row(0, named=True)
    assert (tiny["estimate"], tiny["lower"], tiny["n_negative"]) == (None, None, 0)
    assert "one class" in tiny["note"]
    assert "one class" in repr(result)
    for other in rw.auc_boot(Y, SCORES, by=site, seed=1), rw.auc_delong(Y, SCORES, by=site):
        assert other.ci().filter(group="tiny")["lower"].is_null().all()
        assert other.diff().filter(group="south")["p_value"].is_not_null().all()


def test_rows_without_a_subgroup_still_count_overall():
    with pytest.warns(rw.RocwiseWarning, match="`by` is missing in 1 of"):
        result = rw.compare(Y, SCORES["m1"], by=[None, *SITE[1:]], metrics="roc_auc")
    sizes = result.estimates.select(pl.col("n_positive") + pl.col("n_negative")).to_series()
    assert (sizes[0], sizes[1:].sum()) == (200, 199)


@pytest.mark.parametrize("shared_clusters", [False, True])
def test_two_large_subgroups_differ_as_a_wald_test_says(shared_clusters):
    rng = np.random.default_rng(2)
    y, noise = np.tile(rng.random(3000) < 0.4, 2), rng.normal(size=(2, 3000))
    group = np.arange(6000) // 3000
    s = np.append(noise[0], 0.8 * noise[0] + 0.6 * noise[1]) + y * (1 + 0.06 * group)
    cluster = np.arange(6000) % 3000 if shared_clusters else None
    tests = rw.compare(y, s, by=group, cluster=cluster, method="influence").tests
    delong = rw.auc_delong(y[:3000], [s[:3000], s[3000:]])
    variance = delong.cov.trace() - 2 * delong.cov[0, 1] * shared_clusters
    expected = delong.diff()["difference"].item() ** 2 / variance
    assert tests["statistic"][0] == pytest.approx(expected, rel=0.02)
    assert tests.row(1)[-2:] == (None, "none: needs a common prevalence")
    assert rw.compare(y, s, by=group, prevalence=0.1, seed=1).tests["p_value"].null_count() == 0


@pytest.mark.filterwarnings("ignore:.*under 25 positives")
def test_folds_are_averaged_and_never_tested():
    fold = np.arange(200) % 4
    shifted = {name: s + 10 * fold for name, s in SCORES.items()}
    result = rw.compare(Y, shifted, fold=fold, seed=1)
    parts = [rw.auc_delong(*rows_of(fold == k)).ci().row(0, named=True) for k in range(4)]
    of_m1 = result.folds.filter(model="m1", metric="roc_auc")
    assert of_m1["estimate"].to_list() == pytest.approx([part["estimate"] for part in parts])
    mean = result.estimates.row(0, named=True)
    assert mean["estimate"] == pytest.approx(of_m1["estimate"].mean())
    assert mean["std_error"] == pytest.approx(np.linalg.norm([p["std_error"] for p in parts]) / 4)
    assert result.differences["p_value"].is_null().all()
    assert result.tests.is_empty()
    assert "training" in repr(result)

    first = rw.auc_boot(Y, shifted, fold=fold, seed=1).replicates["estimate"][0]
    w = brute.drawn_counts(Y, 1, stratified=True)[:, 0]
    areas = [brute.area("roc_auc", Y, SCORES["m1"], w * (fold == k)) for k in range(4)]
    assert first == pytest.approx(np.mean(areas))


def test_delongs_chi_square():
    contrast = np.array([[1, -1, 0], [0, 1, -1]])
    gaps = contrast @ [brute.area("roc_auc", Y, s) for s in SCORES.values()]
    statistic = gaps @ np.linalg.solve(
        contrast @ brute.delong_cov(Y, SCORES.values()) @ contrast.T, gaps
    )
    for scores in SCORES, SCORES | {"copy": SCORES["m2"] * 2}:
        row = rw.compare(Y, scores, metrics="roc_auc").tests.select("statistic", "df", "p_value")
        assert row.row(0) == pytest.approx((statistic, 2, stats.chi2.sf(statistic, 2)))


def test_against_chance():
    y, s = np.array([1, 0, 1, 1, 0, 0, 0, 1, 0, 0], bool), np.array([9, 8, 8, 7, 5, 5, 3, 3, 2, 1])
    options = {"boot_n": 20_000, "boot_stratified": True, "seed": 1}
    roc, pr = rw.compare(y, s, against_chance=True, **options).tests["p_value"]
    assert roc == pytest.approx(stats.mannwhitneyu(s[y], s[~y], method="asymptotic").pvalue)

    def area(labels):
        return brute.area("pr_auc", labels.astype(bool), s)

    rows = np.arange(10)
    subsets = itertools.combinations(rows, 4)
    exact = np.mean([area(np.isin(rows, subset)) >= area(y) - 1e-9 for subset in subsets])
    assert pr == pytest.approx(2 * exact, abs=0.01)
    designed = rw.compare(Y, SCORES, metrics="roc_auc", cluster=CLUSTER, against_chance=True)
    p_values = designed.tests.filter(test="chance")["p_value"]
    assert ((p_values < 0.05) == (designed.estimates["lower"] > 0.5)).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "influence", "interval": "bca"}, "needs replicates"),
        ({"method": "delong"}, "Choose from 'auto', 'influence', 'bootstrap'"),
        ({"fold": SITE, "margin": 0.01}, "cannot go with `fold`"),
        ({"fold": SITE, "cutoffs": True}, "no table of cut-offs"),
        ({"cluster": CLUSTER, "boot_stratified": True}, "holds both classes"),
        ({"weights": WEIGHTS, "against_chance": True}, "not valid with"),
        ({"reference": "m9"}, "Choose from 'm1', 'm2', 'm3'"),
        ({"margin": -0.01}, "loss that you can accept"),
        ({"conf_level": 95}, "0.95 for 95%"),
        ({"threshold": 1, "specificity": 0.9}, "Give only one"),
    ],
)
def test_combinations_without_a_valid_answer_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        rw.compare(Y, SCORES, **options)


def test_subgroups_keep_their_letter_case_and_bands_become_text():
    genotype = np.resize(["AA", "Aa", "aa"], 200)
    with pytest.warns(rw.RocwiseWarning, match="differ only in letter case"):
        groups = rw.auc_delong(Y, SCORES["m1"], by=genotype).observed["group"]
    assert groups.to_list() == [None, "AA", "Aa", "aa"]
    bands = pd.cut(np.arange(200), [-1, 89, 109, 199])
    groups = rw.auc_delong(Y, SCORES["m1"], by=bands).observed["group"]
    assert groups.to_list() == [None, "(-1, 89]", "(89, 109]", "(109, 199]"]


def test_thin_folds_lose_no_resamples_and_are_warned_of():
    y, fold = np.arange(200) >= 180, np.arange(200) % 10
    with pytest.warns(rw.RocwiseWarning, match="under 25 positives") as caught:
        boot = rw.auc_boot(y, SCORES["m1"] + 2 * y, fold=fold, seed=1)
    assert (boot.replicates.height, len(caught)) == (2000, 1)


def test_limits_allow_for_top_negatives_that_a_small_sample_lacks():
    """Binormal with d = 1.5: the true PR area at 1% prevalence is 0.115. Estimates average 0.24."""
    rng, y, covered = np.random.default_rng(0), np.arange(200) < 100, 0
    for seed in range(100):
        with warnings.catch_warnings(action="ignore", category=rw.RocwiseWarning):
            result = rw.compare(
                y,
                rng.normal(size=200) + 1.5 * y,
                metrics="pr_auc",
                prevalence=0.01,
                boot_n=128,
                seed=seed,
            )
        covered += result.estimates["lower"].item() <= 0.115 <= result.estimates["upper"].item()
    assert covered >= 90
    assert "probably too high" in result.warnings[0]


def test_models_that_differ_without_spread_are_not_called_equal():
    with pytest.warns(rw.RocwiseWarning, match="perfect|only two values"):
        result = rw.compare(Y, [Y, 0 * Y, Y], metrics="roc_auc", interval="wald")
    assert result.tests.row(0)[-2:] == (None, "none: a difference has no spread")


def test_stray_spaces_do_not_split_a_cluster():
    ids = [f"u{c}{' ' * (i % 2)}" for i, c in enumerate(CLUSTER)]
    expected = rw.auc_delong(Y, SCORES, cluster=CLUSTER).cov
    assert (rw.auc_delong(Y, SCORES, cluster=ids).cov == expected).all()
