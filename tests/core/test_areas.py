"""Areas, influence values and replicates against brute force, over the combinations of options."""

import itertools

import brute
import numpy as np
import pytest
from sklearn.metrics import average_precision_score, roc_auc_score

import rocwise as rw

pytestmark = pytest.mark.filterwarnings("ignore::rocwise.RocwiseWarning")

METRICS = [
    ("roc_auc", {}),
    ("pr_auc", {}),
    ("average_precision", {}),
    ("pr_auc", {"prevalence": 0.07}),
    ("average_precision", {"prevalence": 0.6}),
    ("partial_auc", {"partial_auc": (0.531, 0.913)}),
    ("partial_auc", {"partial_auc": (0.417, 0.893), "focus": "sensitivity"}),
    ("partial_auc", {"partial_auc": (0.713, 1.0), "focus": "sensitivity"}),
]
DESIGNS = list(itertools.product([False, True], repeat=3))


def design(seed, ties, weighted, clustered, n=40):
    y, scores = brute.make_data(seed, n, ties=ties)
    rng = np.random.default_rng(seed)
    weights = rng.lognormal(size=n) if weighted else None
    return y, scores, weights, rng.integers(100, 112, n) if clustered else None


@pytest.mark.parametrize(("ties", "weighted", "clustered"), DESIGNS)
@pytest.mark.parametrize(("metric", "options"), METRICS)
def test_standard_errors_match_finite_differences(metric, options, ties, weighted, clustered):
    y, scores, weights, cluster = design(1, ties, weighted, clustered)
    given = {"weights": weights, "cluster": cluster, **options}
    result = rw.compare(y, scores, metrics=metric, method="influence", interval="wald", **given)
    w = np.ones(y.size) if weights is None else weights
    values = np.array([brute.influence(metric, y, s, w, **options) for s in scores.values()])
    if clustered:
        values = np.array([values[:, cluster == name].sum(axis=1) for name in set(cluster)]).T
        counts = values.shape[1]
    else:
        counts = np.where(y, y.sum(), (~y).sum())
    values = values * np.sqrt(counts / (counts - 1))
    areas = [brute.area(metric, y, s, w, **options) for s in scores.values()]
    np.testing.assert_allclose(result.estimates["estimate"], areas, rtol=1e-12)
    np.testing.assert_allclose(result.estimates["std_error"], np.linalg.norm(values, axis=1), 1e-6)
    paired = np.linalg.norm(values[0] - values[1])
    assert result.differences["std_error"].item() == pytest.approx(paired, rel=1e-6)


@pytest.mark.parametrize(("ties", "weighted", "clustered"), DESIGNS)
@pytest.mark.parametrize(("metric", "options"), METRICS)
def test_replicates_match_a_plain_loop(metric, options, ties, weighted, clustered):
    y, scores, weights, cluster = design(2, ties, weighted, clustered)
    boot = rw.auc_boot(
        y, scores, metrics=metric, weights=weights, cluster=cluster, boot_n=12, seed=5, **options
    )
    counts = brute.drawn_counts(y, 5, stratified=not clustered, cluster=cluster)[:, :12]
    counts *= 1 if weights is None else weights[:, None]
    expected = [brute.area(metric, y, s, w, **options) for s in scores.values() for w in counts.T]
    np.testing.assert_allclose(boot.replicates["estimate"], expected, rtol=1e-11, atol=1e-15)


@pytest.mark.parametrize("ties", [False, True])
def test_large_samples_match_scikit_learn(ties):
    y, scores = brute.make_data(3, 30_000, models=1, ties=ties, prevalence=0.1)
    weights = np.random.default_rng(0).lognormal(0, 2, y.size)
    metrics = ["roc_auc", "average_precision", "pr_auc"]
    boot = rw.auc_boot(y, scores, metrics=metrics, weights=weights, boot_n=2, seed=1)
    counts = brute.drawn_counts(y, 1, stratified=True)[:, 0]
    for w, table in (weights, boot.observed), (weights * counts, boot.replicates.filter(boot_id=1)):
        roc, precision, integral = table["estimate"]
        s = scores["m1"]
        assert roc == pytest.approx(roc_auc_score(y, s, sample_weight=w), abs=1e-12)
        assert precision == pytest.approx(average_precision_score(y, s, sample_weight=w), abs=1e-12)
        # The kernel's series against NumPy's logarithm.
        direct = rw.compare(y, s, metrics="pr_auc", weights=w, method="influence")
        assert integral == pytest.approx(direct.estimates["estimate"].item(), abs=1e-13)


@pytest.mark.parametrize("seed", range(5))
def test_delong_covariance(seed):
    y, scores = brute.make_data(seed, 1500 if seed else 12, models=3, ties=seed % 2)
    expected = brute.delong_cov(y, scores.values())
    np.testing.assert_allclose(rw.auc_delong(y, scores).cov, expected, rtol=1e-12, atol=1e-18)


def test_nearly_equal_models_keep_their_tiny_variance():
    """One swapped pair in 50,000 rows: the covariance matrix alone would cancel to noise."""
    y, a = np.arange(50_000) % 2, np.arange(50_000.0)
    b = a.copy()
    b[[100, 101]] = b[[101, 100]]
    z = rw.auc_delong(y, {"a": a, "b": b}).diff()["z"].item()
    assert z == pytest.approx(0.5**0.5, rel=1e-5)


def test_fixed_class_counts_remove_the_variance_of_the_prevalence():
    y, scores = brute.make_data(4, 50, models=1)
    values = brute.influence("pr_auc", y, scores["m1"], np.ones(50))
    expected = sum(values[c].var(ddof=1) * c.sum() for c in (y, ~y)) ** 0.5
    for cluster, tolerance in (None, 1e-6), (np.arange(50), 0.03):
        result = rw.compare(
            y, scores, metrics="pr_auc", method="influence", boot_stratified=True, cluster=cluster
        )
        assert result.estimates["std_error"].item() == pytest.approx(expected, rel=tolerance)


@pytest.mark.parametrize("focus", ["specificity", "sensitivity"])
def test_the_whole_range_is_the_roc_auc(focus):
    y, scores = brute.make_data(5, models=1)
    options = {"partial_auc": (0, 1), "focus": focus, "correct": True, "interval": "wald"}
    table = rw.compare(y, scores, metrics="roc_auc", method="influence", **options).estimates
    whole, partial = table.select("estimate", "std_error", "lower", "upper", "baseline").rows()
    assert partial == pytest.approx(whole, rel=1e-10)
