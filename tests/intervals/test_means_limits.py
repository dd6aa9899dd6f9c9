"""The default limits of means over runs and over outcomes."""

import itertools
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from intervals.by_hand import (
    DESIGNS,
    SKEWNESS,
    Sample,
    Worked,
    check_both,
    close,
    labels,
    risks,
    skewed,
)
from scipy import stats

RUNS = "Obuchowski-Rockette"
some_cases = pytest.mark.parametrize(
    ("design", "name"),
    [
        *itertools.product(["few at 90%", "weighted clusters"], ["roc_auc", "sensitivity"]),
        ("plain", "pr_auc"),
        ("plain", "f1"),
        ("weighted", "log_loss"),
    ],
)


def mean_of(terms):
    values, deviations = [own.value for own in terms], [own.deviations for own in terms]
    return Worked(np.mean(values), np.mean(deviations, axis=0), np.inf, terms[0].bounds)


def as_its_terms(own, terms, se):
    """Averaging never takes it past the terms' own reach."""
    errors = np.sqrt(np.mean([term.se**2 for term in terms]))
    reach = np.sqrt(np.mean([(term.limits - term.value) ** 2 for term in terms], axis=0))
    return own.reaching(reach * (min(se / errors, 1) if errors else 1), SKEWNESS)


def components(terms):
    """B, the degrees of freedom of B, and C."""
    count, deviations = len(terms), np.array([own.deviations for own in terms])
    if count == 1:
        return 0, 1, terms[0].se ** 2
    shared = (deviations @ deviations.T)[~np.eye(count, dtype=bool)].mean()
    return np.var([own.value for own in terms], ddof=1).round(20) / count, count - 1, shared


def with_variance(own, between, shared):
    """Runs that agree by chance, and share nothing, leave the variance of the cases."""
    total = sum(spread for spread, _ in between) + max(shared, 0)
    noise = sum(spread**2 / df for spread, df in between)
    df = total**2 / noise if noise else np.inf
    return replace(own, se=np.sqrt(total) if total > 1e-16 else own.se, df=df)


def over_runs(sample, terms):
    if len(terms) == 1:
        return terms[0]
    cases, (*between, shared) = mean_of(terms), components(terms)
    own = with_variance(cases, [between], shared)
    own = sample.scaled(own, own.df)
    own.recipe = f"{RUNS} ({own.recipe})"
    return as_its_terms(own, terms, max(own.se, cases.se))


def between_runs(sample, name, first, second, paired):
    of_a, of_b = ([sample.on_rows(s == s, name, s) for s in runs] for runs in (first, second))
    link = zip if paired else itertools.product
    gaps = [
        sample.take(rows).difference(name, a[rows], b[rows])
        for a, b in link(first, second)
        if np.array_equal(rows := a == a, b == b)
    ]
    cases = mean_of(of_pairs := [sample.gap(a, b, np.inf, "") for a, b in link(of_a, of_b)])
    if paired:
        *between, shared = components(of_pairs)
        gap = with_variance(cases, [between], shared)
    else:
        (*a, in_a), (*b, in_b) = components(of_a), components(of_b)
        across = mean_of(of_a).deviations @ mean_of(of_b).deviations
        gap = with_variance(cases, [a, b], in_a + in_b - 2 * across)
    gap = replace(gap, recipe=RUNS, reach=np.full(2, sample.t(gap.df) * gap.se))
    gap = as_its_terms(gap, gaps, cases.se).reaching(sample.z * cases.se, SKEWNESS)
    a, b = over_runs(sample, of_a), over_runs(sample, of_b)
    return a, b, skewed(gap, a, b)


def check_runs(sample, name, first, second, paired=False):
    result = sample.compare(name, runs={"a": first, "b": second}, paired_runs=paired)
    a, b, gap = between_runs(sample, name, first, second, paired)
    row, size = check_both(result, a, b, gap), 1 - sample.conf_level
    published = 2 * stats.t.sf(abs(gap.value) / gap.se, gap.df) if gap.value else 1
    implied = sample.p_value(gap)
    assert row["p_value"] == close(implied if published < size <= implied else published)


@some_cases
@pytest.mark.parametrize(("others", "paired"), [(3, True), (2, False), (1, False)])
def test_runs(design, name, others, paired):
    sample = DESIGNS[design]
    runs = risks(sample.y, 1, (2.2, 2.0, 2.1, 1.1, 1.0, 1.3))
    check_runs(sample, name, runs[:3], runs[3 : 3 + others], paired)


@pytest.mark.parametrize("name", ["roc_auc", "specificity"])
@pytest.mark.parametrize("paired", [True, False])
def test_two_runs_that_differ_widely_or_err_on_different_cases(name, paired):
    sample = DESIGNS["plain"]
    a, b, c, d = risks(sample.y, 2, (4, 0.3, 1, 1.2))
    check_runs(sample, name, [a, b], [c, d], paired)
    mirrored = c.copy()
    for rows in map(np.flatnonzero, sample.classes):
        order = rows[c[rows].argsort()]
        mirrored[order] = c[order[::-1]]
    check_runs(sample, name, [c, mirrored], [a, d], paired)
    check_runs(sample, name, [0.2 + 0.6 * sample.y] * 2, [c, mirrored], paired)


@some_cases
def test_copies_of_a_run_keep_its_limits(design, name):
    sample = DESIGNS[design]
    a, b = risks(sample.y, 3)
    result = sample.compare(name, runs={"a": [a] * 3, "b": [b] * 2})
    limits = result.estimates.select("lower", "upper").to_numpy()
    for (lower, upper), s in zip(limits, (a, b), strict=True):
        least, most = sample.estimate(name, s).limits
        assert lower <= least + 1e-8
        assert upper >= most - 1e-8
    check_runs(sample, name, [a] * 3, [b] * 2)
    check_runs(sample, name, [a] * 2, [a] * 2)


@pytest.mark.parametrize("name", ["roc_auc", "sensitivity"])
def test_models_with_one_run_each_are_compared_as_alone(name):
    sample = DESIGNS["weighted clusters"]
    a, b, c, *runs = risks(sample.y, 4, (2, 1, 1.4, 1.6, 1.2))
    result = sample.compare(name, runs={"a": [a], "many": runs, "b": [b], "c": [c]})
    rows = {(row["model_a"], row["model_b"]): row for row in result.differences.to_dicts()}
    for (x, first), (y, second) in itertools.combinations({"a": a, "b": b, "c": c}.items(), 2):
        sample.difference(name, first, second).check(rows[x, y])
    between_runs(sample, name, runs, [c], False)[2].check(rows["many", "c"])
    result = sample.compare(name, runs={"a": [a], "b": [b]})
    check_both(
        result, sample.estimate(name, a), sample.estimate(name, b), sample.difference(name, a, b)
    )


@pytest.mark.parametrize("name", ["roc_auc", "specificity"])
def test_each_subgroup_has_the_runs_that_scored_it(name):
    sample, by = Sample(labels(6, 160)), np.arange(160) % 4
    # For each subgroup and model. They are paired where they are the same.
    present = np.array(
        [[[1, 1, 1]] * 2, [[0, 1, 1], [1, 1, 1]], [[0, 0, 1]] * 2, [[1, 0, 1]] * 2], bool
    )
    scores = np.reshape(risks(sample.y, 6, (2.2, 2, 2.1, 1, 1.3, 1.1)), (2, 3, -1))
    scores = np.where(present[by].transpose(1, 2, 0), scores, np.nan)
    runs = {"a": list(scores[0]), "b": list(scores[1])}
    result = sample.compare(name, runs=runs, paired_runs=True, by=by, missing="pairwise")
    groups = result.estimates["group"].drop_nulls().unique(maintain_order=True)
    check_both(result, *between_runs(sample, name, *scores, True), pl.col("group").is_null())
    for place, (of_a, of_b) in enumerate(present):
        part, (a, b) = sample.take(by == place), scores[..., by == place]
        *own, gap = between_runs(part, name, a[of_a], b[of_b], np.array_equal(of_a, of_b))
        gap = part.difference(name, *a[of_a], *b[of_b]) if of_a.sum() == 1 else gap
        check_both(result, *own, gap, pl.col("group") == groups[place])


@pytest.mark.parametrize("design", ["weighted", "clustered"])
def test_runs_and_clusters_correlate_subgroups(design):
    sample, by = DESIGNS[design], np.arange(60) % 2
    runs = risks(sample.y, 7, (0.5, 1, 1.6))
    terms = [[sample.on_rows(by == place, "brier", s) for s in runs] for place in (0, 1)]
    a, b = map(mean_of, terms)
    of_cases = a.deviations @ b.deviations / (a.se * b.se)
    shared = np.sqrt(np.prod([components(own)[2] for own in terms])) * of_cases
    shared += np.cov([[term.value for term in own] for own in terms])[0, 1] / 3
    variance = sum(over_runs(sample, own).se ** 2 for own in terms) - 2 * shared
    result = sample.compare("brier", runs={"a": runs}, by=by)
    assert result.group_differences["std_error"][0] == close(np.sqrt(variance))


def outcomes_of(sample, rare=0.2):
    each = [replace(sample, y=labels(k, sample.y.size, p)) for k, p in enumerate((0.5, rare, 0.35))]
    return each, *np.transpose([risks(own.y, 5 + k) for k, own in enumerate(each)], (1, 0, 2))


def macro(each, name, scores):
    terms = [own.estimate(name, s) for own, s in zip(each, scores, strict=True)]
    variances, own = np.array([term.se**2 for term in terms]), mean_of(terms)
    df = variances.sum() ** 2 / np.sum(variances**2 / [term.df for term in terms])
    own.df = min(df, each[0].n_units - 1)
    return as_its_terms(each[0].scaled(own, own.df), terms, own.se)


@some_cases
def test_macro_averages(design, name):
    sample = DESIGNS[design]
    each, first, second = outcomes_of(sample)
    y = np.transpose([own.y for own in each])
    result = sample.compare(name, {"a": first.T, "b": second.T}, y=y)
    a, b = macro(each, name, first), macro(each, name, second)
    gaps = [own.difference(name, *pair) for own, *pair in zip(each, first, second, strict=True)]
    gap = sample.gap(a, b, min(a.df, b.df), "t")
    check_both(result, a, b, as_its_terms(gap, gaps, gap.se), pl.col("outcome").is_null())
