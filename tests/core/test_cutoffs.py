import brute
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import rocwise as rw

Y, SCORES = brute.make_data(7, 90, models=1)
S = SCORES["m1"]
RNG = np.random.default_rng(0)
WEIGHTS, CLUSTER = RNG.lognormal(size=90), RNG.integers(0, 25, 90)
MEASURES = ["sensitivity", "specificity", "ppv", "npv", "lr_pos", "lr_neg"]


def lines(*arguments, **options):
    table = rw.cutoffs(*arguments, **options).estimates
    return {row[0]: row[1:] for row in table.select("measure", "estimate", "lower", "upper").rows()}


def choose(w, rule):
    """The (true, false) positive rates of a rule, by looking at every vertex."""
    fpr, tpr = (brute.vertices(Y, S, w) / [w[~Y].sum(), w[Y].sum()]).T
    if "specificity" in rule:
        x = 1 - rule["specificity"]
        i = np.flatnonzero(fpr <= x + 1e-12)[-1]
        return np.interp(x, fpr[i : i + 2], tpr[i : i + 2]), x
    if "sensitivity" in rule:
        y = rule["sensitivity"]
        i = np.flatnonzero(tpr >= y - 1e-12)[0]
        return y, np.interp(y, tpr[i - 1 : i + 1], fpr[i - 1 : i + 1])
    cost, prevalence = rule.get("best_weights", (1, 0.5))
    power = 2 if "best_method" in rule else 1
    loss = (1 - tpr) ** power + (1 - prevalence) / (cost * prevalence) * fpr**power
    best = loss.round(12).argmin()
    return tpr[best], fpr[best]


@pytest.mark.filterwarnings("ignore:.*be missed")
@pytest.mark.parametrize("design", [{}, {"weights": WEIGHTS}, {"cluster": CLUSTER}])
@pytest.mark.parametrize(
    "rule",
    [
        {},
        {"best_method": "closest-topleft"},
        {"best_weights": (3, 0.2)},
        {"specificity": 0.8},
        {"specificity": 0.97},
        {"sensitivity": 0.75},
        {"sensitivity": 0.97},
    ],
)
def test_the_cut_off_is_chosen_again_in_every_resample(rule, design):
    found = lines(Y, S, boot_n=64, seed=3, **rule, **design)
    w = design.get("weights", np.ones(90))
    counts = brute.drawn_counts(Y, 3, stratified=False, cluster=design.get("cluster"))
    tpr, fpr = np.array([choose(v, rule) for v in [w, *(counts.T * w)]]).T
    for name, values in {"sensitivity": tpr, "specificity": 1 - fpr, "youden_j": tpr - fpr}.items():
        assert found[name][0] == pytest.approx(values[0])
        assert found[name][1] < found[name][2]
        if name not in rule:
            lower, upper = np.quantile(values[1:], [0.025, 0.975])
            if name == "youden_j" and not set(rule) & set(MEASURES):
                lower = min(lower, found["youden_j_corrected"][1])
            assert found[name][1:] == pytest.approx((lower, upper))
    called = found["threshold"][0] <= S
    table = [(called & Y).sum(), (called & ~Y).sum(), (~called & Y).sum(), (~called & ~Y).sum()]
    assert [found[name][0] for name in ("tp", "fp", "fn", "tn")] == table
    for name in {"sensitivity", "specificity"} & set(rule):
        assert found[f"{name}_at_threshold"][0] >= rule[name] - 1e-12


@pytest.mark.filterwarnings("ignore:.*equally good")
def test_optimism_of_pure_noise_is_most_of_the_apparent_index():
    rng = np.random.default_rng(1)
    y = np.arange(101) < 40
    runs = [lines(y, rng.normal(size=101), boot_n=200, seed=1) for _ in range(30)]
    apparent, optimism, corrected = (
        np.mean([run[name][0] for run in runs])
        for name in ("youden_j", "optimism", "youden_j_corrected")
    )
    assert corrected == pytest.approx(apparent - optimism)
    assert 0.3 * apparent < optimism < apparent


def test_a_fixed_threshold_is_a_two_by_two_table():
    found = lines(Y, S, threshold=0.5)
    called = S >= 0.5
    table = rw.diagnostic_tests(
        [[(called & Y).sum(), (called & ~Y).sum()], [(~called & Y).sum(), (~called & ~Y).sum()]],
        prevalence=0.02,
    )
    for name in MEASURES:
        measure = getattr(table, name)
        assert found[name] == (measure.estimate, *measure.conf_int)
    assert lines(Y, -S, threshold=-0.5, lower_is_positive=True)["ppv"] == found["ppv"]
    restated = lines(Y, S, threshold=0.5, prevalence=0.02)
    assert restated["ppv"][0] == pytest.approx(table.ppv_at_prevalence)
    assert restated["npv"][0] == pytest.approx(table.npv_at_prevalence)
    assert restated["npv"][1] < restated["npv"][0] < restated["npv"][2]


def test_a_fixed_threshold_with_clusters_and_weights():
    plain, alone = lines(Y, S, threshold=0.5), lines(Y, S, threshold=0.5, cluster=np.arange(90))
    base = lines(Y, S, threshold=0.5, cluster=CLUSTER, weights=WEIGHTS)
    rows = np.tile(np.arange(90), 4)
    copied = lines(Y[rows], S[rows], threshold=0.5, cluster=CLUSTER[rows], weights=WEIGHTS[rows])
    for name in MEASURES:
        assert alone[name] == pytest.approx(plain[name], rel=0.02)
        assert copied[name] == pytest.approx(base[name])
    share = np.average(S[Y] >= 0.5, weights=WEIGHTS[Y])
    sums = np.bincount(CLUSTER[Y], WEIGHTS[Y] * ((S[Y] >= 0.5) - share)) / WEIGHTS[Y].sum()
    g = len(set(CLUSTER))
    size = share * (1 - share) / (sums @ sums * g / (g - 1))
    size *= (stats.norm.ppf(0.975) / stats.t.ppf(0.975, g - 1)) ** 2
    lower = stats.beta.ppf(0.025, share * size, (1 - share) * size + 1)
    assert base["sensitivity"][:2] == pytest.approx((share, lower))


def test_single_precision_scores_meet_the_threshold_as_they_are():
    scores = np.float32([0.7, 0.1, 0.7, 0.9])  # 0.7 rounds down in single precision
    assert lines([0, 0, 1, 1], scores, threshold=0.7)["tp"][0] == 1


@pytest.mark.filterwarnings("ignore:.*(resamples|be missed)")
def test_ordered_categories_give_their_cut_off_by_name():
    names = ["none", "mild", "moderate", "severe"]
    grades = pd.Categorical.from_codes([0, 0, 1, 1, 2, 1, 2, 2, 3, 3], names, ordered=True)
    y = [0] * 5 + [1] * 5
    for rule in {}, {"threshold": "Moderate"}, {"sensitivity": 0.8}:
        result = rw.cutoffs(y, grades, seed=1, **rule)
        assert result.estimates.filter(measure="threshold")["category"].item() == "moderate"
        assert result.estimates.filter(measure="tp")["estimate"].item() == 4
        assert ">= moderate" in repr(result)
    with pytest.raises(ValueError, match="'none', 'mild'"):
        rw.cutoffs(y, grades, threshold="bad")


def test_perfect_separation_still_gets_intervals():
    found = lines(np.arange(60) >= 30, np.arange(60), seed=1)
    assert found["threshold"][0] == 29.5
    assert found["sensitivity"] == pytest.approx((1, 0.025 ** (1 / 30), 1))
    assert all(found[name][1] < found[name][2] for name in ["threshold", *MEASURES])


def test_subgroups_and_compare():
    by = np.where(Y & (np.arange(90) < 5), "ill only", "rest")
    result = rw.compare(Y, S, by=by, specificity=0.9, seed=1).cutoffs.estimates
    assert result.equals(rw.cutoffs(Y, S, by=by, specificity=0.9, seed=1).estimates)
    assert "one class" in result.filter(group="ill only")["note"].item()
    rest = rw.cutoffs(Y[by == "rest"], S[by == "rest"], specificity=0.9, seed=1).estimates
    assert result.filter(group="rest").select(rest.columns).equals(rest)


@pytest.mark.parametrize(("required", "other"), [MEASURES[:2], MEASURES[1::-1]])
def test_a_requirement_beyond_the_data_has_no_lower_limit(required, other):
    with pytest.warns(rw.RocwiseWarning, match="lets only 0 of these rows be missed"):
        found = lines(Y, S, seed=1, **{required: 1.0})
    point = choose(np.ones(90), {required: 1.0})
    assert (found["sensitivity"][0], 1 - found["specificity"][0]) == pytest.approx(point)
    assert found[other][1] == 0


def test_an_empty_cell_leaves_restated_predictive_values_their_limits():
    _, lower, upper = lines([0, 0, 1, 1], [1, 2, 3, 4], threshold=9, prevalence=0.3)["npv"]
    assert lower < 0.7 < upper


@pytest.mark.filterwarnings("ignore:.*resamples")
@pytest.mark.parametrize(
    ("scores", "options", "between"),
    [
        ([-np.inf, 10, 20, None, 30, 40, 50, 60], {"missing": "worst"}, 25),
        (pd.Categorical([10, 10, 20, 20, 30, 30, 40, 40], ordered=True), {}, 25),
        ([0, 0, 0.1, 0.3, 0.1 + 0.2, 0.5, 0.6, 0.7], {}, 0.1 + 0.2),
        ([0, 0, 0.1, 0.19, 0.22, 0.5, 0.6, 0.7], {}, 0.205),
    ],
)
def test_the_printed_threshold_makes_the_same_table(scores, options, between):
    y = [0] * 4 + [1] * 4
    assert f">= {between} " in repr(rw.cutoffs(y, scores, seed=1, **options))
    again = lines(y, scores, threshold=between, **options)
    assert (again["tp"][0], again["fp"][0]) == (4, 0)
