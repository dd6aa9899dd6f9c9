"""Margins, differences of subgroups, and who is tied for best."""

from dataclasses import replace

import numpy as np
import pytest
from intervals.by_hand import AREAS, DESIGNS, TABLES, Sample, close, labels, mover, risks
from intervals.test_means_limits import between_runs, macro, outcomes_of
from intervals.test_resampled_limits import missed, of_function, of_rule
from scipy import stats

import rocwise as rw

LOWER_IS_BETTER = "brier", "log_loss", "lr_neg", "missed"
some_designs = pytest.mark.parametrize("design", ["plain", "heavy positives", "weighted clusters"])


def cost(sample, name, s):
    """The most that one failure costs the reference."""
    shares = sample.heavy / sample.totals
    if name in AREAS:
        return np.max(-sample.moves(name, s)[:2] * (sample.totals / sample.unseen + 1) * shares)
    if name in TABLES:
        return np.max(np.abs(sample.slopes(name, sample.pooled(s))[:2]) * shares)
    return sample.heavy.max() / sample.totals.sum() * (1 if name == "brier" else np.log(1e6))


def check_margin(sample, row, gap, c):
    margin, sign = row["margin"], -1 if row["metric"] in LOWER_IS_BETTER else 1
    least, losing = np.sqrt(margin * c), np.array([sign > 0, sign < 0])
    gain = sign * gap.value
    stays = gain > gap.reach[losing] and gain - sample.z * least > -margin
    (gap if stays else gap.reaching(losing * sample.z * least, "the margin")).check(row)
    assert row["p_value"] == close(sample.p_value(gap)) or gap.recipe.startswith(("Tango", "Obu"))
    if not gap.recipe.startswith("Tango"):
        floor = 0 if stays else stats.norm.sf((gain + margin) / least)
        assert row["p_non_inferior"] == close(max(sample.p_value(gap, -sign * margin, sign), floor))
        assert row["p_inferior"] == close(sample.p_value(gap, -sign * margin, -sign))


def alike(s):
    """A rival that differs on one row, so that its difference has almost no spread."""
    return np.where(np.arange(s.size) == 5, s + 0.011, s)


@some_designs
@pytest.mark.parametrize(
    "name", ["roc_auc", "pr_auc", "partial_auc", "accuracy", "f1", "lr_neg", "brier", "log_loss"]
)
def test_margins(design, name):
    sample = DESIGNS[design]
    better, reference, worse = risks(sample.y, 1, (3.5, 1, 0.3))
    scores = {"alike": alike(reference), "old": reference, "better": better, "worse": worse}
    for row in sample.compare(name, scores, reference="old", margin=0.2).differences.to_dicts():
        gap = sample.difference(name, scores[row["model_a"]], reference)
        check_margin(
            sample, row, gap, 0 if gap.recipe == "Tango" else cost(sample, name, reference)
        )


@pytest.mark.parametrize("margin", [0.001, 0.02, 0.3])
def test_a_gain_that_is_shown_keeps_its_limit_if_the_margin_is_cleared_either_way(margin):
    sample = DESIGNS["plain"]
    old = risks(sample.y, 2)[1]
    new = old + 0.02 * (sample.y - old)
    (row,) = sample.compare("log_loss", [new, old], margin=margin).differences.to_dicts()
    check_margin(
        sample, row, sample.difference("log_loss", new, old), cost(sample, "log_loss", old)
    )


def test_published_limits_ignore_the_margin():
    sample = DESIGNS["plain"]
    old = risks(sample.y, 1)[0]
    tables = (
        sample.compare("roc_auc", [alike(old), old], interval="published", margin=own).differences
        for own in (None, 0, 0.1)
    )
    assert len({own.select("lower", "upper", "interval").row(0) for own in tables}) == 1
    result = sample.compare("roc_auc", risks(sample.y, 1)[::-1], interval="published", margin=0.01)
    gap, se, p = result.differences["difference", "std_error", "p_non_inferior"].row(0)
    assert p == close(stats.norm.sf((gap + 0.01) / se))


def gated(name, new, old, margin, **options):
    options |= {"margin": margin, "metrics": name, "method": "influence", "reference": "old"}
    return rw.gate(DESIGNS["plain"].y, {"new": new, "old": old}, **options).checks.row(
        0, named=True
    )


@pytest.mark.parametrize("name", ["pr_auc", "brier"])
def test_the_gate_says_what_stands_in_the_way_and_how_many_rows_would_clear_it(name):
    sample, sign = DESIGNS["plain"], -1 if name == "brier" else 1
    old, *others = risks(sample.y, 9, (1, 1.5, 1.7, 0.6))
    for new in alike(old), *others:
        gap, c = sample.difference(name, new, old), cost(sample, name, old)
        own, usual = gap.reach[int(sign < 0)], sample.t(gap.df) * gap.se
        for margin in 0.02, 0.1, abs((own + usual) / 2 - sign * gap.value):
            room, floor = sign * gap.value + margin, sample.z * np.sqrt(margin * c)
            if max(own, floor) > room:
                row = gated(name, new, old, margin)
                assert ("rare failures" in row["reason"]) == (own < room)
                reach = max(usual, floor) if max(usual, floor) > room else own
                assert row["n_needed"] == (np.ceil(60 * (reach / room) ** 2) if room > 0 else None)


def test_the_rows_that_published_limits_need_allow_for_rare_failures_only_with_tangos():
    sample = DESIGNS["plain"]
    old, new = risks(sample.y, 9, (1, 1))
    row = gated("accuracy", old, old, 0.02, interval="published", threshold=0.5)
    assert row["n_needed"] == np.ceil(sample.z**2 / 0.02)
    gap = sample.difference("log_loss", new, old)
    row = gated("log_loss", new, old, gap.value + 0.06, interval="published")
    assert row["n_needed"] == np.ceil(60 * (sample.z * gap.se / 0.06) ** 2)


def test_a_margin_of_zero_gives_the_one_sided_test():
    sample = DESIGNS["plain"]
    old, new = risks(sample.y, 1)
    p = sample.compare("roc_auc", [new, old], margin=0).differences["p_non_inferior"][0]
    assert p == close(sample.p_value(sample.difference("roc_auc", new, old), side=1))


@pytest.mark.parametrize("design", ["plain", "weighted"])
def test_a_functions_cost_is_found_by_trial(design):
    sample = DESIGNS[design]
    old, function = risks(sample.y, 3)[0], rw.metric(missed, better="lower")
    result = sample.compare(function, [old, old], method="auto", margin=0.1)
    own = of_function(sample, old)
    gap, c = sample.gap(own, own, own.df, "t"), sample.heavy[1] / sample.totals.sum()
    check_margin(sample, result.differences.row(0, named=True), gap, c)


@pytest.mark.parametrize("design", ["plain", "heavy positives", "few at 90%"])
@pytest.mark.parametrize(
    ("name", "rule"), [("specificity", "sensitivity"), ("sensitivity", "specificity")]
)
def test_at_a_requirement_one_unit_may_shift_the_cutoff(design, name, rule):
    sample, place = DESIGNS[design], int(rule == "sensitivity")
    old = risks(sample.y, 4)[1]
    result = sample.compare(name, [old, old], method="auto", margin=0.6, **{rule: 0.87})
    own, shares = of_rule(sample, name, old, rule, 0.87)[0], sample.heavy / sample.totals
    count = max(sample.kish[place] * 0.87 * 0.13, 1)
    c = max(shares[1 - place], own.se / np.sqrt(count) * (sample.heavy / sample.typical)[place])
    assert result.differences["lower"][0] == close(max(-sample.z * np.sqrt(0.6 * c), -1))


@pytest.mark.parametrize("name", ["roc_auc", "brier"])
def test_a_case_may_fail_in_all_runs(name):
    sample = DESIGNS["weighted"]
    old = risks(sample.y, 5, (1, 1.5, 2))
    new = list(map(alike, old))
    result = sample.compare(name, runs={"a": new, "b": old}, paired_runs=True, margin=0.2)
    gap, costs = between_runs(sample, name, new, old, True)[2], [cost(sample, name, s) for s in old]
    check_margin(sample, result.differences.row(0, named=True), gap, np.mean(costs))


@pytest.mark.parametrize(("name", "rare"), [("roc_auc", 0.3), ("roc_auc", 0.08), ("brier", 0.2)])
def test_a_case_may_fail_in_one_outcome_or_in_all(name, rare):
    each, old, _ = outcomes_of(sample := DESIGNS["plain"], rare)
    y = np.array([own.y for own in each])
    result = sample.compare(name, {"a": old.T, "b": old.T}, y=y.T, margin=0.2)
    costs = np.array([cost(own, name, s) for own, s in zip(each, old, strict=True)])
    cases = Sample(y.ravel(), cluster=np.tile(np.arange(60), 3))
    c = max(costs.max() / 3, np.mean(costs * [own.k for own in each]) / cases.k)
    gap = sample.gap(*[own := macro(each, name, old)] * 2, own.df, "t")
    check_margin(sample, result.differences.row(0, named=True), gap, c)


def test_with_gaps_the_cost_is_on_the_rows_of_both():
    sample, rows = DESIGNS["plain"], np.arange(60) % 4 > 0
    old, both = risks(sample.y, 6)[0], sample.take(rows)
    scores = {"new": np.where(rows, alike(old), np.nan), "old": old}
    result = sample.compare("roc_auc", scores, missing="pairwise", margin=0.1)
    gap = both.difference("roc_auc", alike(old)[rows], old[rows])
    c = both.estimate("roc_auc", old[rows]).value / both.k
    check_margin(both, result.differences.row(0, named=True), gap, c)


@pytest.mark.parametrize("design", ["many at 99%", "heavy negatives", "weighted clusters"])
@pytest.mark.parametrize("name", ["roc_auc", "sensitivity", "ppv", "f1", "log_loss"])
def test_subgroups_combine_their_own_limits(design, name):
    sample = DESIGNS[design]
    s, by = risks(sample.y, 7)[1], np.arange(sample.y.size) % 2
    s = np.where(by, s, 0.3) if name == "roc_auc" and sample.plain else s  # Only one is widened.
    parts = [sample.on_rows(by == place, name, s) for place in (0, 1)]
    gap = replace(sample.gap(*parts, np.inf, "MOVER"), reach=mover(*parts))
    gap.additions = parts[0].additions | parts[1].additions
    (row,) = sample.compare(name, s, by=by).group_differences.to_dicts()
    gap.check(row)
    assert row["p_value"] == close(sample.p_value(gap))


@pytest.mark.parametrize("count", [2, 3, 5])
@pytest.mark.parametrize("name", ["roc_auc", "brier"])
def test_tied_for_best_is_a_one_sided_test_at_bonferronis_level(count, name):
    sample = Sample(labels(8, 300))
    scores = risks(sample.y, 8, (1.5, 1.0, 0.2, 0.3, 0.1)[:count])
    for factor, tied in (0.99, True), (1.01, False):
        level = sample.conf_level
        for _ in range(4):  # The p-value itself moves a little with the level.
            own, sign = replace(sample, conf_level=level), 1 if name == "brier" else -1
            p = own.p_value(own.difference(name, scores[1], scores[0]), side=sign)
            level = 1 - factor * p * max(count - 1, 2)
        ranking = sample.compare(name, scores, conf_level=level).ranking
        assert ranking["tied_for_best"][:2].to_list() == [True, tied]
