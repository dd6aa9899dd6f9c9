"""Bands equal those of a plain loop over the same resamples, and cover about as labelled."""

from statistics import NormalDist

import brute
import numpy as np
import pytest
from scipy.special import ndtr, ndtri

from rocwise._inference.resamples import Resampling
from rocwise._intervals.bands import affordable, pr_bands, roc_bands
from rocwise._resampling.draws import Bootstrap
from rocwise._resampling.engine import resample
from rocwise._study.score import Score
from rocwise._study.study import Study

LEVEL = 0.9
Z = NormalDist().inv_cdf(0.95)
HOW = Resampling(64, False, 4, 1)


def sample_of(negatives, positives, **design):
    score = Score("m", np.concatenate([negatives, positives]))
    return Study(np.array([[negatives.size, positives.size]]), (score,), **design)


@pytest.fixture(params=["plain", "weighted", "clustered"])
def sample(request):
    rng = np.random.default_rng(0)
    design = {
        "plain": {},
        "weighted": {"weights": rng.uniform(0.5, 1.5, 91)},
        "clustered": {"clusters": np.arange(91) % 31},
    }[request.param]
    return sample_of(rng.normal(size=54).round(1), rng.normal(1, size=37).round(1), **design)


def curves(sample):
    """The data's, then each resample's, (false, true) positives at every threshold."""
    units = np.arange(len(sample)) if sample.clusters is None else sample.clusters
    draws = Bootstrap((int(units.max()) + 1,), HOW.seed)
    counts = resample(draws, lambda block: block.astype(float), HOW.boot_n, 1)[units].T
    weights = np.ones(len(sample)) if sample.weights is None else sample.weights
    y = sample.labels
    return [brute.vertices(y, sample.scores[0].values, weights * c).T for c in (1, *counts)]


def effective(sample, rows):
    weights = np.ones(len(sample)) if sample.weights is None else sample.weights
    units = np.arange(len(sample)) if sample.clusters is None else sample.clusters
    sums = np.bincount(units[rows], weights[rows])
    return sums.sum() ** 2 / (sums**2).sum()


def wilson(rate, n):
    half = Z * np.sqrt(rate * (1 - rate) / n + (Z / n / 2) ** 2)
    return [(rate + Z * Z / n / 2 + side * half) / (1 + Z * Z / n) for side in (-1, 1)]


def test_pointwise_roc_band(sample):
    (band,) = roc_bands(sample, HOW, LEVEL, simultaneous=False)
    # Nudged to the right, since a rate that falls on a vertical step takes its top.
    observed, *drawn = (np.interp(band.x + 1e-12, f / f[-1], t / t[-1]) for f, t in curves(sample))
    n, m = (effective(sample, rows) for rows in sample.classes.slices)
    lower, upper = np.quantile(drawn, [0.05, 0.95], axis=0)
    least, most = wilson(observed, m)
    lower = np.where((1 - band.x) ** n > 0.05, 0, np.minimum(lower, least))
    upper = np.where(band.x**n > 0.05, 1, np.maximum(upper, most))
    np.testing.assert_allclose([band.lower, band.upper], [lower, upper], atol=1e-9)


def test_simultaneous_band_holds_whole_resamples(sample):
    (narrow,), (wide,) = (roc_bands(sample, HOW, LEVEL, both) for both in (False, True))
    drawn = np.array([np.interp(wide.x + 1e-12, f / f[-1], t / t[-1]) for f, t in curves(sample)])
    inside = [
        ((band.lower - 1e-9 <= drawn[1:]) & (drawn[1:] <= band.upper + 1e-9)).all(axis=1).mean()
        for band in (narrow, wide)
    ]
    assert inside[0] < LEVEL - 1 / HOW.boot_n <= inside[1] < 1
    assert (wide.lower <= narrow.lower).all()
    assert (wide.upper >= narrow.upper).all()


@pytest.mark.parametrize("prevalence", [None, 0.05])
def test_precision_band(sample, prevalence):
    (band,) = pr_bands(sample, HOW, LEVEL, prevalence)
    fpr, odds = [], []
    for f, t in curves(sample):
        fpr.append(np.interp(band.x - 1e-12, t / t[-1], f / f[-1]))
        odds.append([prevalence / (1 - prevalence) if prevalence else t[-1] / f[-1]])
    fpr, odds = np.array(fpr), np.array(odds)
    n, m = (effective(sample, rows) for rows in sample.classes.slices)
    worst, best = np.where(band.x**m > 0.05, 1, fpr), np.where((1 - band.x) ** m > 0.05, 0, fpr)
    most, least = (1 / (1 + limit / band.x / odds[0]) for limit in wilson(fpr[0], n))
    lower = np.quantile(1 / (1 + worst / band.x / odds)[1:], 0.05, axis=0)
    upper = np.quantile(1 / (1 + best / band.x / odds)[1:], 0.95, axis=0)
    expected = np.minimum(lower, least), np.maximum(upper, most)
    np.testing.assert_allclose([band.lower, band.upper], expected, atol=1e-7)


def test_coverage_of_a_binormal_curve():
    rng, covered = np.random.default_rng(1), {"pointwise": [], "simultaneous": [], "pr": []}
    for seed in range(100):
        m = rng.binomial(300, 0.3)
        study = sample_of(rng.normal(size=300 - m), rng.normal(1.2, size=m))
        how = Resampling(128, False, seed, 1)
        for kind, hits in covered.items():
            if kind == "pr":
                ((x, lower, upper),) = pr_bands(study, how, LEVEL, None)
                truth = 0.3 * x / (0.3 * x + 0.7 * ndtr(ndtri(x) - 1.2))
            else:
                ((x, lower, upper),) = roc_bands(study, how, LEVEL, kind == "simultaneous")
                truth = ndtr(1.2 + ndtri(x))
            hits.append((lower <= truth) & (truth <= upper))
    # With 100 data sets, a coverage of 0.9 has a standard error of 0.03.
    assert 0.82 < np.all(covered["simultaneous"], axis=1).mean() < 1
    for kind in ("pointwise", "pr"):
        assert 0.85 < np.mean(covered[kind], axis=0)[20:70].mean() < 0.97
        assert np.mean(covered[kind], axis=0).min() > 0.78


@pytest.mark.parametrize(
    ("rows", "asked", "used"),
    [(100, 1000, 1000), (100, 50_000, 2000), (10**7, 1000, 128), (10**7, 50, 50)],
)
def test_large_data_get_fewer_resamples(rows, asked, used):
    sample = Study(np.full((1, 2), rows // 2), (Score("m", np.empty(0)),))
    assert affordable(sample, HOW._replace(boot_n=asked)).boot_n == used
