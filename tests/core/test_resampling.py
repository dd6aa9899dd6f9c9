"""The draws have the right distribution, and depend on nothing that they should not."""

import itertools
import math
import zlib
from collections import Counter

import brute
import numba
import numpy as np
import polars as pl
import pytest
from scipy import stats

import rocwise as rw
from rocwise._ranking.formulas import LOST
from rocwise._ranking.ranking import rank
from rocwise._resampling import cache, draws, engine, jit, pairs
from rocwise._resampling.draws import Bootstrap, Shuffle, _poisson_tables
from rocwise._resampling.r_stream import RStream
from rocwise._resampling.statistics import AreaSums, plan_walk
from rocwise._resampling.sums import FeatureSums


def draw(scheme, boot_n):
    return engine.resample(scheme, np.copy, boot_n, threads=1).astype(int)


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


@pytest.mark.parametrize(("threads", "piece"), [(1, 2**18), (2, 1000), (3, 1153), (5, 29_999)])
def test_a_block_has_the_released_counts_however_threads_share_it(threads, piece, monkeypatch):
    monkeypatch.setattr(draws, "_PIECE", piece)
    counts = engine.new_counts(170_003)
    Bootstrap((140_000, 3, 30_000), seed=2**63 + 5).fill(counts, 7, threads)
    assert zlib.crc32(counts) == 2770294656


@pytest.mark.parametrize("scheme", [Bootstrap((9, 21), 1), Shuffle(15, 4, 1), RStream((9, 21), 1)])
def test_batches_give_what_single_blocks_do(scheme, monkeypatch):
    rng = np.random.default_rng(1)
    walks = [plan_walk(rank(rng.normal(size=30).round(k), 9), None, None) for k in (0, 5)]
    monkeypatch.setattr(engine, "_WORK_A_BATCH", 3 * AreaSums(walks, [], []).n_rows)
    for statistic in (
        AreaSums(walks, [LOST], []),
        AreaSums(walks, range(3), []),
        FeatureSums(rng.normal(size=(9, 30)), np.arange(30), np.array([9, 30])),
    ):
        singly = engine.resample(scheme, statistic.__call__, 3000, 1)
        np.testing.assert_array_equal(engine.resample(scheme, statistic, 3000, 1), singly)


@pytest.mark.parametrize("metrics", ["roc_auc", ("roc_auc", "pr_auc"), "brier"])
def test_threads_that_share_a_block_change_no_result(metrics, monkeypatch):
    rng = np.random.default_rng(4)
    y = rng.random(50_000) < 0.3
    scores = {name: (rng.random(y.size) * 0.8 + 0.2 * y).round(4) for name in "ab"}
    options = {"metrics": metrics, "method": "bootstrap", "boot_n": 130, "seed": 1}
    alone = rw.compare(y, scores, threads=1, **options).estimates
    for module, name in (engine, "BUDGET"), (draws, "_PIECE"), (pairs, "_PIECE"):
        monkeypatch.setattr(module, name, 4000)
    assert rw.compare(y, scores, threads=4, **options).estimates.equals(alone)


@pytest.mark.parametrize("piece", [2**20, 300])
@pytest.mark.parametrize("most", [1, 2, 255])
@pytest.mark.parametrize("decimals", [9, 2, -2], ids=["untied", "some ties", "all tied"])
@pytest.mark.parametrize(
    ("negatives", "positives", "gap"),
    [(1, 1, 0), (128, 256, 9), (256, 900, -9), (129, 1000, 1), (1500, 3, 1), (700, 700, 0)],
)
def test_pairs_are_counted_exactly_whether_or_not_sums_of_bytes_overflow(
    negatives, positives, gap, decimals, most, piece, monkeypatch
):
    monkeypatch.setattr(pairs, "_PIECE", piece)
    rng = np.random.default_rng(negatives)
    y = np.arange(negatives + positives) >= negatives
    scores = (rng.normal(size=y.size) + gap * y).round(decimals)
    counts = rng.integers(0, most, (y.size, 64), np.uint8, endpoint=True)
    counts[:, :2] = most, 0
    walk = plan_walk(rank(scores, negatives).seamless, None, None)._replace(countable=True)
    losses = (1 + np.sign(scores[~y] - scores[y, None])) / 2
    expected = [(counts[y] * (losses @ counts[~y])).sum(0), counts[y].sum(0), counts[~y].sum(0)]
    np.testing.assert_array_equal(AreaSums([walk], [LOST], [])(counts)[0, 0], expected)
    assert most > 1 or pairs.count_pairs(counts[None], walk, np.empty((1, 1, 7, 64)), 1)


@pytest.mark.parametrize("counts", [(254, 254), (255, 1), (1, 255), (256, 1), (1, 256), (300, 300)])
def test_each_class_is_guarded_against_overflow(counts):
    halves = np.array([[count // 2, count - count // 2] for count in counts], np.uint8)
    walk = plan_walk(rank(np.array([4, 3, 2, 1]), 2), None, None)
    sums = AreaSums([walk], [LOST], [])(halves.reshape(4, 1).repeat(64, axis=1))
    assert sums[0, 0, :, 0].tolist() == [math.prod(counts), *counts[::-1]]


@pytest.mark.parametrize("design", [(), ("by",), ("cluster",), ("by", "cluster"), ("fold",)])
def test_the_roc_auc_has_the_same_replicates_alone_and_beside_another_area(design):
    rng = np.random.default_rng(5)
    y = rng.random(3000) < 0.3
    scores = [(rng.normal(size=y.size) + y).round(k) for k in (1, 2, 9)]
    group = np.where(y, rng.integers(0, 5, y.size), rng.integers(1, 6, y.size))
    columns = {"by": group, "cluster": rng.integers(0, 40, y.size), "fold": np.arange(y.size) % 3}
    options = {name: columns[name] for name in design} | {"boot_n": 200, "seed": 1}
    alone = rw.auc_boot(y, scores, metrics="roc_auc", **options).replicates
    assert alone.equals(rw.auc_boot(y, scores, **options).replicates.filter(metric="roc_auc"))


def test_each_job_that_pauses_to_compile_says_so_once(tmp_path, monkeypatch, capsys):
    def job(*functions):
        kernels = list(map(jit.kernel, functions))
        engine.resample(scheme, lambda counts: np.array([k(1) for k in kernels]), 128, 1)
        return capsys.readouterr().err.count("compiling")

    scheme = Bootstrap((5,), 1)
    draw(scheme, 1)
    capsys.readouterr()
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(cache, "_told", set())
    first = job(lambda x: x + 1, lambda x: x + 2)
    later = job(lambda x: x + 3)
    assert (first, later, job()) == (1, 1, 0)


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
