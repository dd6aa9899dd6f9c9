import itertools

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


def rates(w, threshold):
    called = threshold <= S
    return np.array([np.average(called[rows], weights=w[rows]) for rows in (Y, ~Y)])


def interpolated(w, rule):
    """The other measure at exactly the required one, by looking at every vertex."""
    fpr, tpr = (brute.vertices(Y, S, w) / [w[~Y].sum(), w[Y].sum()]).T
    if "specificity" in rule:
        i = np.flatnonzero(fpr <= 1 - rule["specificity"] + 1e-12)[-1]
        return np.interp(1 - rule["specificity"], fpr[i : i + 2], tpr[i : i + 2])
    i = np.flatnonzero(tpr >= rule["sensitivity"] - 1e-12)[0]
    return 1 - np.interp(rule["sensitivity"], tpr[i - 1 : i + 1], fpr[i - 1 : i + 1])


def choose(w, rule):
    """The least score that a rule calls positive, by trying every one."""
    thresholds = np.append(np.inf, np.unique(S[Y])[::-1])
    tpr, fpr = np.transpose([rates(w, threshold) for threshold in thresholds])
    if "sensitivity" in rule:
        first = np.flatnonzero(tpr >= rule["sensitivity"] - 1e-12)[0]
        return thresholds[np.where(fpr <= fpr[first] + 1e-12, tpr, -1).round(12).argmax()]
    # A corner runs on through the positives below it, unless a negative lies with or between them.
    between = [((a >= S) & (b <= S) & ~Y).any() for a, b in itertools.pairwise(thresholds)]
    corners = np.append(between, True) | np.isinf(thresholds)
    if "specificity" in rule:
        return thresholds[
            np.where(corners & (fpr <= 1 - rule["specificity"] + 1e-12), tpr, -1).argmax()
        ]
    cost, prevalence = rule.get("best_weights", (1, 0.5))
    power = 2 if "best_method" in rule else 1
    loss = (1 - tpr) ** power + (1 - prevalence) / (cost * prevalence) * fpr**power
    return thresholds[corners][loss[corners].round(12).argmin()]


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
def test_a_chosen_cut_off_is_its_table_less_the_resamples_optimism(rule, design):
    found = lines(Y, S, boot_n=64, seed=3, **rule, **design)
    w = design.get("weights", np.ones(90))
    resamples = brute.drawn_counts(Y, 3, stratified=False, cluster=design.get("cluster")).T * w
    tpr, fpr = rates(w, choose(w, rule))
    chosen = [choose(v, rule) for v in resamples]
    excess = [rates(v, t) - rates(w, t) for v, t in zip(resamples, chosen, strict=True)]
    less_tpr, less_fpr = ([tpr, fpr] - np.mean(excess, axis=0)).clip(0, 1)
    expected = {
        "sensitivity": tpr,
        "specificity": 1 - fpr,
        "sensitivity_corrected": less_tpr,
        "specificity_corrected": 1 - less_fpr,
        "youden_j_corrected": less_tpr - less_fpr,
    }
    assert {name: found[name][0] for name in expected} == pytest.approx(expected)

    fixed = lines(Y, S, threshold=found["threshold"][0], **design)
    for name in fixed.keys() - {"threshold"}:
        assert found[name][0] == fixed[name][0]
    for name in [*MEASURES, "youden_j"]:
        assert found[name][1] <= fixed[name][1] < fixed[name][2] <= found[name][2]
    if not design:
        m = Y.sum()
        lower = stats.beta.ppf(0.025, min(tpr, less_tpr) * m, (1 - min(tpr, less_tpr)) * m + 1)
        assert found["sensitivity"][1] == pytest.approx(lower)
    for required in {"sensitivity", "specificity"} & set(rule):
        assert found[required][0] == found[f"{required}_at_threshold"][0] >= rule[required] - 1e-12
        (other,) = {"sensitivity", "specificity"} - {required}
        limits = np.quantile([interpolated(v, rule) for v in resamples], [0.025, 0.975])
        assert found[f"{other}_interpolated"] == pytest.approx((interpolated(w, rule), *limits))


@pytest.mark.filterwarnings("ignore:.*(equally good|below chance)")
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
    for name in MEASURES[:4]:
        measure = getattr(table, name)
        assert found[name] == (measure.estimate, *measure.conf_int)
    for name, cell in ("lr_pos", called), ("lr_neg", ~called):
        limits = brute.koopman((cell & Y).sum(), Y.sum(), (cell & ~Y).sum(), (~Y).sum())
        assert found[name] == pytest.approx((getattr(table, name).estimate, *limits))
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
        # Clusters of one row differ from plain rows only by Student's t, on their class's count.
        assert alone[name] == pytest.approx(plain[name], rel=0.03)
        assert copied[name] == pytest.approx(base[name])
    share = np.average(S[Y] >= 0.5, weights=WEIGHTS[Y])
    sums = np.bincount(CLUSTER[Y], WEIGHTS[Y] * ((S[Y] >= 0.5) - share)) / WEIGHTS[Y].sum()
    g = len(set(CLUSTER))
    size = share * (1 - share) / (sums @ sums * g / (g - 1))
    size *= (stats.norm.ppf(0.975) / stats.t.ppf(0.975, len(set(CLUSTER[Y])) - 1)) ** 2
    lower = stats.beta.ppf(0.025, share * size, (1 - share) * size + 1)
    assert base["sensitivity"][:2] == pytest.approx((share, lower))


@pytest.mark.parametrize("options", [{}, {"missing": "worst"}])
def test_single_precision_scores_meet_a_threshold_as_numpy_compares_them(options):
    y, scores = [0, 0, 1, 1, 0], np.float32([0.7, 0.1, 0.7, 0.9, np.nan if options else 0])
    assert lines(y, scores, threshold=0.7, **options)["tp"][0] == 2  # though it rounds down
    assert rw.coords(rw.roc(y, scores), [0.7])["tp"].item() == 2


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
    assert found[f"{other}_interpolated"][:2] == (
        pytest.approx(interpolated(np.ones(90), {required: 1})),
        0,
    )


def test_an_empty_cell_leaves_restated_predictive_values_their_limits():
    with pytest.warns(rw.RocwiseWarning, match="outside all the scores"):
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


@pytest.mark.parametrize("required", ["sensitivity", "specificity"])
def test_a_requirement_gives_nothing_away_where_the_classes_are_apart(required):
    found = lines(np.arange(60) >= 30, np.arange(60), **{required: 0.8}, seed=1)
    assert (found["sensitivity"][0], found["specificity"][0], found["threshold"][0]) == (1, 1, 29.5)
    assert found["threshold"][2] < 33


@pytest.mark.parametrize("options", [{}, {"fold": np.arange(90) % 2}], ids=len)
def test_a_threshold_outside_all_the_scores_gets_a_warning(options):
    with pytest.warns(rw.RocwiseWarning, match="20 lies outside .* calls no row positive"):
        rw.compare(Y, S, metrics="sensitivity", threshold=20, **options)


def test_numpys_truth_values_are_flags():
    expected = lines(Y, -S, threshold=-0.5, lower_is_positive=True)
    assert lines(Y, -S, threshold=-0.5, lower_is_positive=np.True_) == expected


def test_thresholds_that_change_after_the_call_do_not_change_its_table():
    thresholds = {"m": 0.5}
    found = rw.cutoffs(Y, {"m": S}, threshold=thresholds)
    thresholds["m"] = 9
    assert found.summary["threshold"].item() == 0.5
