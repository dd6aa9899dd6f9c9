"""The default limits of functions and of chosen cut-offs, from the bootstrap's own counts."""

import numpy as np
import pytest
from intervals.by_hand import (
    BOOT_N,
    BOUNDS,
    CHOICE,
    DESIGNS,
    SEED,
    SIDES,
    Sample,
    Worked,
    check_both,
    close,
    mover,
    risks,
)
from scipy import stats

import rocwise as rw

some_designs = pytest.mark.parametrize(
    "design", ["plain", "many at 99%", "heavy negatives", "weighted clusters"]
)


def percentiles(replicates, level):
    return np.quantile(replicates, (1 + SIDES * level) / 2)


def bca(value, replicates, skewness, z):
    under = np.sum(np.sign((value - replicates).round(12)) + 1) / 2
    bias = stats.norm.ppf(np.clip(under, 0.5, BOOT_N - 0.5) / BOOT_N)
    shifted = bias + SIDES * z
    return np.quantile(replicates, stats.norm.cdf(bias + shifted / (1 - skewness / 6 * shifted)))


def missed(labels, scores, sample_weight=None):
    return np.average(labels * (scores < 0.5), weights=sample_weight)


def of_function(sample, s, function=missed):
    replicates = np.array([function(sample.y, s, w) for w in sample.resamples])
    value, k = function(sample.y, s, sample.w), sample.k
    own = Worked(value, sample.spread_of(replicates), k - 1, (-np.inf, np.inf))
    z = sample.t(k - 1) * np.sqrt(k / (k - 1))
    return own.between(bca(value, replicates, stats.skew(replicates), z), "expanded BCa")


@pytest.mark.parametrize("design", ["plain", "heavy negatives", "weighted clusters"])
def test_functions(design):
    sample = DESIGNS[design]
    first, second = risks(sample.y, 1)
    a, b = of_function(sample, first), of_function(sample, second)
    result = sample.compare(missed, {"a": first, "b": second}, method="auto")
    check_both(result, a, b, sample.gap(a, b, a.df, "t"))


@pytest.mark.parametrize("design", ["plain", "weighted clusters"])
@pytest.mark.parametrize("name", ["roc_auc", "brier", "youden_j"])
@pytest.mark.parametrize("interval", ["wald", "logit", "percentile", "bca"])
def test_a_recipe_that_is_asked_for_has_no_additions(design, name, interval):
    sample = DESIGNS[design]
    scores, worked = risks(sample.y, 2), []
    for s in scores:
        own, replicates = sample.start(name, s), sample.of(name, s, sample.resamples)
        ends = own.value + SIDES * sample.t(sample.df) * own.se
        label = "t" if sample.clustered else "wald"
        if interval == "logit":
            ends, label = sample.scaled(own, sample.df).limits, interval
        elif interval != "wald":
            skewness, label = np.sum(own.deviations**3) / own.se**3, interval
            own = Worked(own.value, sample.spread_of(replicates), own.df, own.bounds)
            ends = percentiles(replicates, sample.conf_level)
            ends = bca(own.value, replicates, skewness, sample.z) if interval == "bca" else ends
        worked.append(own.between(ends, label))
    result = sample.compare(
        name, dict(zip("ab", scores, strict=True)), interval=interval, method="auto"
    )
    check_both(result, *worked, sample.gap(*worked, sample.df, "t" if sample.clustered else "wald"))


def choose(y, s, w, rule, level):
    """The rates at the rule's cut-off, and at the first that meets it."""
    levels = np.r_[np.inf, np.unique(s)[::-1]]
    called = s >= levels[:, None]
    fpr, tpr = called @ (w * ~y) / (w @ ~y), called @ (w * y) / (w @ y)
    if rule == "sensitivity":
        first = np.argmax(tpr >= level - 1e-12)
        best = np.flatnonzero(fpr <= fpr[first] + 1e-12)[-1]
    elif rule == "flagged":
        first = best = np.flatnonzero(called @ w <= (level + 1e-12) * w.sum())[-1]
    else:
        first = np.flatnonzero(fpr <= 1 - level + 1e-12)[-1]
        best = np.argmax(tpr >= tpr[first] - 1e-12)
    return np.array([[fpr[at], tpr[at], w @ y / w.sum()] for at in (best, first)]), levels[best]


def of_rule(sample, name, s, rule, level):
    """The estimate, its replicates and its rates."""
    (observed, first), threshold = choose(sample.y, s, sample.w, rule, level)
    resampled = np.array([choose(sample.y, s, w, rule, level)[0][0] for w in sample.resamples])
    replicates, place = sample.measure(name, resampled.T), int(rule == "sensitivity")
    value, bounds = sample.measure(name, observed), BOUNDS.get(name, (0, 1))
    own = Worked(value, sample.spread_of(replicates), sample.k - 1, bounds)
    met, row = observed.copy(), 1 / sample.kish[place]
    if rule != "flagged":
        met[place] = np.clip(level if place else 1 - level, first[place] - row, first[place] + row)
    robust = Worked(value, own.deviations, own.df, bounds)
    if name.startswith("lr"):  # A ratio's error goes by the middle of its replicates' logs.
        middle = percentiles(np.log(replicates), 2 * stats.norm.cdf(1) - 1)
        robust.se = sample.measure(name, met) * np.ptp(middle) / 2
    ends = sample.of_rates(
        name, met, sample.effective(name, met, robust, [0, 1] if rule == "flagged" else [place])
    )[0]
    own = own.between(percentiles(replicates, sample.conf_level), "percentile")
    own = sample.heavy_rows(name, 1.0 * (s >= threshold), own.holding(ends, CHOICE))
    return own, replicates, observed


RULES = [
    ("specificity", "sensitivity", 0.8),
    ("sensitivity", "specificity", 0.85),
    ("ppv", "sensitivity", 0.7),
    ("lr_neg", "specificity", 0.8),
    ("f1", "flagged", 0.4),
]


@some_designs
@pytest.mark.parametrize(("name", "rule", "level"), RULES)
def test_measures_of_a_rule(design, name, rule, level):
    sample, digits = DESIGNS[design], 1 if design in ("plain", "weighted clusters") else 2
    scores = dict(zip("ab", np.round(risks(sample.y, 3, (1.1, 0.6)), digits), strict=True))
    own, replicates, observed = zip(
        *(of_rule(sample, name, s, rule, level) for s in scores.values()), strict=True
    )
    gap = sample.gap(*own, np.inf, "")
    gap = gap.between(percentiles(np.subtract(*replicates), sample.conf_level), "percentile")
    gap = sample.concordant(name, gap.reaching(mover(*own), CHOICE), *observed)
    row = check_both(sample.compare(name, scores, method="auto", **{rule: level}), *own, gap)
    assert row["p_value"] == close(sample.p_value(gap))


@some_designs
@pytest.mark.parametrize("rule", [{}, {"sensitivity": 0.8}, {"specificity": 0.8}], ids=str)
def test_a_printed_thresholds_limits_hold_the_corrected_tables(design, rule):
    sample = DESIGNS[design]
    s, options = risks(sample.y, 4)[1], {"boot_n": BOOT_N, "seed": SEED, "threads": 1, **rule}
    options |= {key: getattr(sample, key) for key in ("weights", "cluster", "conf_level")}
    rows = {row["measure"]: row for row in rw.cutoffs(sample.y, s, **options).estimates.to_dicts()}
    called = 1.0 * (s >= rows["threshold"]["estimate"])
    corrected = sample.pooled(called)
    corrected[0] = 1 - rows["specificity_corrected"]["estimate"]
    corrected[1] = rows["sensitivity_corrected"]["estimate"]
    for name in "sensitivity", "specificity", "ppv", "npv", "lr_pos", "lr_neg", "youden_j":
        start = sample.start(name, called)
        own = sample.table(name, called, start)
        own = own.holding(sample.table(name, called, start, corrected).limits, CHOICE)
        own = sample.no_surer(name, called, own, corrected)
        sample.heavy_rows(name, called, sample.no_surer(name, called, own)).check(rows[name])


@pytest.mark.parametrize("sign", [1, -1])
def test_bca_when_every_replicate_is_on_one_side(sign):
    def distinct(labels, scores, sample_weight=None):
        return (
            sign * np.unique(scores if sample_weight is None else scores[sample_weight > 0]).sum()
        )

    sample, s = DESIGNS["few at 90%"], np.random.default_rng(0).random(26)
    result = sample.compare(distinct, s, method="auto")
    of_function(sample, s, distinct).check(result.estimates.row(0, named=True))


def test_a_ratio_that_is_often_zero_keeps_its_rows():
    sample = DESIGNS["plain"]
    (s,) = risks(sample.y, 5, [1.5])
    own, replicates, _ = of_rule(sample, "lr_neg", s, "specificity", 0.5)
    assert 0.16 < np.mean(replicates == 0) < 0.8
    result = sample.compare("lr_neg", s, method="auto", specificity=0.5)
    own.check(result.estimates.row(0, named=True))


@pytest.mark.parametrize("sign", [1, -1])
def test_two_rows_of_a_class_expand_bca_to_all_the_replicates(sign):
    y, s = np.arange(12) < 2, np.linspace(0.1, 0.9, 12) ** 6
    result = Sample(y).compare(lambda _, scores: sign * scores.mean(), s, method="auto")
    lower, estimate, upper = result.estimates["lower", "estimate", "upper"].row(0)
    assert lower < estimate < upper
