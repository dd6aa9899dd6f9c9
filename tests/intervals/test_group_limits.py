"""Contrasts of subgroups, worked from each subgroup's own limits."""

import itertools

import numpy as np
import polars as pl
import pytest
from intervals.by_hand import Sample, close, labels, risks
from intervals.test_means_limits import components, mean_of, over_runs
from scipy import optimize, stats

import rocwise as rw

Y, BY = labels(5, 180), np.arange(180) % 3
# The subgroups are unlike, so that the common value is far from their mean.
SHARED = np.choose(BY, risks(Y, 9, (0.2, 3.2, 2.4)))
RUNS = np.array([0.6 * SHARED + 0.4 * risks(Y, seed, [seed / 2])[0] for seed in range(4)])
CLUSTERS = {"rows": None, "nested": np.arange(180) % 45, "spanning": np.arange(180) // 4}
Z = stats.norm.ppf(0.975)


def of_groups(result):
    """The estimates, their standard errors, and how far their limits reach down and up."""
    rows = result.estimates.filter(pl.col("group").is_not_null()).sort("group")
    values, errors, lower, upper = rows["estimate", "std_error", "lower", "upper"].to_numpy().T
    return values, errors, values - lower, upper - values


def cochran(values, below, above, correlation):
    def misfit(common):
        gaps = (values - common) / np.where(values > common, below, above)
        return gaps @ np.linalg.solve(correlation, gaps)

    return min(
        optimize.minimize_scalar(misfit, bounds=ends, options={"xatol": 1e-12}).fun
        for ends in itertools.pairwise(np.sort(values))
    )


def correlation_of(terms):
    deviations = np.array([own.deviations / own.se for own in terms])
    return deviations @ deviations.T


def p_equal(result):
    return result.tests.filter(test="groups equal")["p_value"].item()


def p_of(misfit, design, df=np.inf):
    """Of three subgroups: a chi-square, or an F, which is Hotelling's if 45 clusters span them."""
    if design == "spanning":
        return stats.f.sf(misfit / 2 * 43 / 44, 2, min(df, 43))
    return stats.chi2.sf(misfit, 2) if df == np.inf else stats.f.sf(misfit / 2, 2, df)


@pytest.mark.parametrize("name", ["roc_auc", "brier", "specificity"])
@pytest.mark.parametrize("design", CLUSTERS)
def test_groups_are_equal_by_cochrans_q(design, name):
    sample = Sample(Y, cluster=CLUSTERS[design])
    result = sample.compare(name, RUNS[0], by=BY)
    values, _, down, up = of_groups(result)
    correlation = np.eye(3)
    if design == "spanning":
        correlation = correlation_of([sample.on_rows(k == BY, name, RUNS[0]) for k in range(3)])
    expected = p_of(cochran(values, down / Z, up / Z, correlation), design)
    assert p_equal(result) == pytest.approx(expected, rel=1e-6, abs=0)


@pytest.mark.parametrize("name", ["brier", "specificity"])
def test_the_published_q_takes_the_standard_errors(name):
    result = Sample(Y).compare(name, RUNS[0], by=BY, interval="published")
    values, errors, *_ = of_groups(result)
    assert p_equal(result) == close(p_of(cochran(values, errors, errors, np.eye(3)), "rows"))


def over_the_runs(sample, runs):
    """Each subgroup's degrees of freedom, and the covariance of their Brier scores."""
    terms = [[sample.on_rows(k == BY, "brier", s) for s in runs] for k in range(3)]
    shared = np.sqrt([components(own)[2] for own in terms])
    cov = np.outer(shared, shared) * correlation_of(map(mean_of, terms))
    cov += np.cov([[term.value for term in own] for own in terms]) / len(runs)
    return np.array([over_runs(sample.take(k == BY), terms[k]).df for k in range(3)]), cov


@pytest.mark.parametrize("count", [2, 4])
@pytest.mark.parametrize("interval", ["auto", "published"])
def test_groups_that_share_runs_are_exchangeable_and_have_an_f(interval, count):
    sample, runs = Sample(Y), list(RUNS[:count])
    result = sample.compare("brier", runs={"a": runs}, by=BY, interval=interval)
    (values, errors, down, up), (df, cov) = of_groups(result), over_the_runs(sample, runs)
    correlation = np.full((3, 3), cov[np.triu_indices(3, 1)].mean() / cov.diagonal().mean())
    np.fill_diagonal(correlation, 1)
    z_spreads = t_spreads = errors, errors
    if interval == "auto":
        z_spreads, t_spreads = ((down / k, up / k) for k in (Z, stats.t.ppf(0.975, df.min())))
    expected = max(
        p_of(cochran(values, *z_spreads, correlation), "rows"),
        p_of(cochran(values, *t_spreads, correlation), "rows", 2 * df.min()),
    )
    assert p_equal(result) == pytest.approx(expected, rel=1e-5, abs=0)


def test_differences_of_groups_that_share_runs_are_movers_with_t():
    sample = Sample(Y)
    result = sample.compare("brier", runs={"a": list(RUNS)}, by=BY)
    (values, _, down, up), (df, cov) = of_groups(result), over_the_runs(sample, RUNS)
    pairs = itertools.combinations(range(3), 2)
    for (a, b), row in zip(pairs, result.group_differences.to_dicts(), strict=True):
        gap, r = values[a] - values[b], cov[a, b] / np.sqrt(cov[a, a] * cov[b, b])
        x, y = np.array([down[a], up[a]]), np.array([up[b], down[b]])
        reach, t = np.sqrt(x * x + y * y - 2 * r * x * y), stats.t(min(df[a], df[b]))
        assert [row["lower"], row["upper"]] == close([gap - reach[0], gap + reach[1]])
        assert row["p_value"] == close(2 * t.sf(abs(gap) / reach[int(gap < 0)] * t.ppf(0.975)))


@pytest.mark.parametrize(
    ("name", "interval", "welch"),
    [
        ("brier", "wald", True),
        ("specificity", "wald", False),
        ("brier", "published", False),
        ("roc_auc", "published", True),
    ],
)
def test_which_differences_are_welchs(name, interval, welch):
    result = Sample(Y).compare(name, RUNS[0], by=BY, interval=interval)
    assert result.group_differences["interval"][0] == ("t" if welch else "MOVER")


def test_a_group_without_limits_is_left_out_of_the_test():
    by = BY.copy()
    by[[np.flatnonzero(Y)[0], *np.flatnonzero(~Y)[:5]]] = 3
    whole = Sample(Y).compare("roc_auc", RUNS[0], by=by)
    rest = Sample(Y[by < 3]).compare("roc_auc", RUNS[0][by < 3], by=by[by < 3])
    assert p_equal(whole) == pytest.approx(p_equal(rest), rel=1e-9, abs=0)


def test_one_group_without_spread_stops_the_test():
    result = Sample(Y).compare("roc_auc", np.where(BY == 0, Y, RUNS[0]), by=BY, interval="wald")
    assert result.tests["p_value", "method"].row(0) == (None, "none: a subgroup has no spread")


@pytest.mark.parametrize(("link", "count"), [("cluster", 2000), ("cluster", 2001), ("runs", 2001)])
def test_too_many_linked_groups_are_not_tested(link, count):
    rows = np.arange(count * 4)
    y, scores = rows % 2, np.random.default_rng(0).random((2, rows.size))
    options = {"scores": scores[0], "cluster": rows % 50}
    if link == "runs":
        options = {"scores": ["a"], "runs": {"a": list(scores)}}
    result = rw.compare(y, by=rows // 4, metrics="brier", method="influence", **options)
    assert ("over 2,000 subgroups" in result.tests["method"].item()) == (count > 2000)


def test_one_cluster_that_spans_groups_links_them():
    cluster = CLUSTERS["nested"].copy()
    cluster[1] = 0
    result = Sample(Y, cluster=cluster).compare("brier", RUNS[0], by=BY)
    assert result.tests["method"].item() == "F, on 43 denominator df"


def test_only_averages_of_the_same_outcomes_are_tested():
    y = np.c_[Y, labels(6, 180) & (BY > 0)]
    found = rw.compare(y, RUNS[:2].T, by=BY, metrics="roc_auc").group_differences
    assert found["p_value"].is_null().to_list()[:3] == [True, True, False]
