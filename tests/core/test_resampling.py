"""The draws have the right distribution, and depend on nothing that they should not."""

import itertools
import math
from collections import Counter

import brute
import numpy as np
import polars as pl
import pytest
from scipy import stats

import rocwise as rw
from rocwise._resampling import engine
from rocwise._resampling.draws import Bootstrap, Shuffle, _poisson_tables


def draw(draws, boot_n):
    return engine.resample(draws, np.copy, boot_n, threads=1).astype(int)


def test_a_tiny_sample_matches_full_enumeration():
    y, s = np.array([0, 0, 0, 1, 1, 1], bool), np.array([1, 3, 4, 2, 4, 5])
    exact = Counter()
    for negatives, positives in itertools.product(itertools.product(range(3), repeat=3), repeat=2):
        w = np.bincount([*negatives, *(3 + p for p in positives)], minlength=6)
        exact[round(brute.area("roc_auc", y, s, w), 9)] += 1
    boot = rw.auc_boot(y, s, metrics="roc_auc", boot_n=729 * 100, seed=1)
    seen = Counter(boot.replicates["estimate"].round(9))
    assert set(seen) == set(exact)
    assert (
        stats.chisquare([seen[v] for v in exact], [100 * n for n in exact.values()]).pvalue > 1e-3
    )


@pytest.mark.parametrize("size", [2, 5, 7, 30, 400, 5000])
def test_counts_are_multinomial(size):
    """A tenth of resamples overshoot, so removing draws is tested as well as adding."""
    boot_n = max(1280, 2_000_000 // size)
    counts = draw(Bootstrap((3, size), seed=size), min(boot_n, 64_000))
    assert (counts[:3].sum(axis=0) == 3).all()
    counts = counts[3:]
    assert (counts.sum(axis=0) == size).all()
    top = min(size, 8)
    expected = stats.binom.pmf(range(top + 1), size, 1 / size)
    expected[top] += stats.binom.sf(top, size, 1 / size)
    seen = np.bincount(np.minimum(counts, top).ravel(), minlength=top + 1)
    assert (np.abs(seen - expected * counts.size) < 5 * np.sqrt(expected * counts.size) + 1).all()
    # Every unit is drawn equally often, and a sum over units has the multinomial's variance.
    assert stats.chisquare(counts.sum(axis=1)).pvalue > 1e-4
    half = size // 2
    variance = counts[:half].sum(axis=0).var() / (half * (1 - half / size))
    assert variance == pytest.approx(1, abs=5 * math.sqrt(2 / counts.shape[1]))


@pytest.mark.parametrize("mean", [0, 0.1, 0.9, 0.99999])
def test_the_tables_add_up_to_the_poisson_distribution(mean):
    thresholds, remainder = _poisson_tables(mean)
    chances = np.diff(remainder, prepend=0) * (65536 - int(thresholds[-1]))
    chances[: thresholds.size] += np.diff(thresholds, prepend=0)
    np.testing.assert_allclose(chances / 65536, stats.poisson.pmf(range(32), mean), atol=1e-15)


def test_resamples_are_uncorrelated():
    counts = draw(Bootstrap((20_000,), seed=1), 128)
    correlations = np.corrcoef(counts.T)[np.triu_indices(128, 1)]
    assert np.abs(correlations).max() < 5 / math.sqrt(20_000)


def test_shuffles_are_uniform():
    counts = draw(Shuffle(5, 2, seed=1), 20_000)
    assert (counts[:5] + counts[5:] == 1).all()
    subsets = Counter(map(tuple, counts[5:].T))
    assert {sum(subset) for subset in subsets} == {2}
    assert len(subsets) == 10
    assert stats.chisquare(list(subsets.values())).pvalue > 1e-3


def test_a_replicate_depends_only_on_the_seed_and_the_classes():
    y, scores = brute.make_data(1, 20_000)
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    base = rw.auc_boot(y, scores, boot_n=500, seed=7, threads=1).replicates
    assert rw.auc_boot(y, scores, boot_n=500, seed=7, threads=5).replicates.equals(base)
    fewer = rw.auc_boot(y, {"m2": scores["m2"]}, metrics="pr_auc", boot_n=70, seed=7).replicates
    assert fewer.equals(base.filter(pl.col("boot_id") <= 70, model="m2", metric="pr_auc"))
    assert not rw.auc_boot(y, scores, boot_n=500, seed=8).replicates.equals(base)
    assert (np.random.get_state()[1] == state).all()  # noqa: NPY002


def test_a_seed_gives_the_released_replicates_whatever_the_libraries_versions():
    rows = np.arange(3000)
    y = rows % 3 == 0
    boot = rw.auc_boot(y, rows * 7919 % 1009 + 300 * y, metrics="roc_auc", seed=1, boot_n=130)
    half_wins = boot.replicates["estimate"].to_numpy()[[0, 63, 64, 129]] * 2 * 1000 * 2000
    assert half_wins.round().tolist() == [3006634, 3083035, 2994964, 3016029]


def test_a_drawn_seed_is_recorded():
    y, scores = brute.make_data(1)
    first = rw.auc_boot(y, scores)
    assert rw.auc_boot(y, scores, seed=first.seed).replicates.equals(first.replicates)
    assert f"seed {first.seed}" in repr(first)


def test_the_memory_budget_limits_the_threads(monkeypatch):
    blocks = set()

    def statistic(counts):
        blocks.add(counts.__array_interface__["data"][0])
        return counts[:1].copy()

    monkeypatch.setattr(engine, "BUDGET", 2 * 64 * 50_000)
    engine.resample(Bootstrap((50_000,), 1), statistic, 2000, threads=16)
    assert 1 <= len(blocks) <= 2


def test_limits_and_differences_follow_from_the_replicates():
    y, scores = brute.make_data(2, 80)
    boot = rw.auc_boot(y, scores | {"same": scores["m1"]}, metrics="pr_auc", boot_n=999, seed=1)
    a, b, _ = boot.replicates["estimate"].to_numpy().reshape(3, -1)
    row = boot.ci(conf_level=0.9).row(0, named=True)
    expected = a.mean(), a.std(ddof=1), *np.quantile(a, [0.05, 0.95])
    assert (row["mean"], row["std_error"], row["lower"], row["upper"]) == pytest.approx(expected)

    d, (pair, itself, _) = a - b, boot.diff().to_dicts()
    z = pair["difference"] / d.std(ddof=1)
    assert (pair["lower"], pair["upper"]) == pytest.approx(np.quantile(d, [0.025, 0.975]))
    assert (pair["z"], pair["p_value_wald"]) == pytest.approx((z, 2 * stats.norm.sf(abs(z))))
    assert pair["p_value"] == 2 * (1 + min((d <= 0).sum(), (d >= 0).sum())) / 1000
    assert boot.diff(alternative="less")["p_value"][0] == (1 + (d >= 0).sum()) / 1000
    assert (itself["z"], itself["p_value"], itself["p_value_wald"]) == (0, 1, 1)


def test_bca_agrees_with_scipys_jackknife():
    y, scores = brute.make_data(3, 70, models=1, ties=False)
    s = scores["m1"]
    boot = rw.auc_boot(y, s, metrics="roc_auc", boot_n=4000, seed=1)
    replicates = boot.replicates["estimate"].to_numpy()

    def auc(positives, negatives):
        return (positives[:, None] > negatives).mean()

    given = stats.bootstrap((s[y], s[~y]), auc, n_resamples=2, method="percentile")
    given.bootstrap_distribution = replicates
    theirs = stats.bootstrap((s[y], s[~y]), auc, n_resamples=0, bootstrap_result=given)
    ours = boot.ci(interval="bca").select("lower", "upper").row(0)
    assert ours == pytest.approx(theirs.confidence_interval, abs=1e-3)
    assert ours[0] < boot.ci()["lower"].item() - 2e-3
