"""The default limits of the measures at a cut-off, of probabilities, and of functions."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit

import rocwise as rw

pytestmark = pytest.mark.filterwarnings("ignore:.*is perfect:rocwise.RocwiseWarning")


def limits(table):
    return table.select("lower", "upper").row(0)


def simulate(count, positives, negatives, shifts, seed=0):
    """Labels, each model's normal scores, and the number of each row's data set."""
    rng, size = np.random.default_rng(seed), positives + negatives
    labels = rng.random(count * size) < positives / size
    scores = [rng.normal(size=labels.size) + shift * labels for shift in shifts]
    return labels, scores, np.arange(count).repeat(size)


def calibrated(scores, shift):
    return expit(shift * scores - shift**2 / 2)


def misses(table, truth):
    """The shares of the data sets whose limits lie above the truth, and below it."""
    rows = table.drop_nulls(["group", "lower"])
    return (rows["lower"] > truth).mean(), (rows["upper"] < truth).mean()


def true_loss(metric, shift):
    risks = calibrated(stats.norm.ppf((np.arange(200_000) + 0.5) / 200_000), shift)
    return np.mean(risks**2 if metric == "brier" else -np.log1p(-risks))


@pytest.mark.parametrize("metric", ["brier", "log_loss"])
def test_a_good_models_loss_allows_for_a_wrong_row_that_the_sample_lacks(metric):
    labels, (scores,), by = simulate(1000, 25, 25, [3.5])
    found = rw.compare(labels, calibrated(scores, 3.5), metrics=metric, by=by).estimates
    assert max(misses(found, true_loss(metric, 3.5))) < 0.05
    assert found["interval"].unique().to_list() == [
        f"{'logit' if metric == 'brier' else 'log'}, widened for unseen rows"
    ]


def test_a_loss_without_spread():
    labels = np.arange(50) % 2
    perfect = rw.compare(labels, 1.0 * labels, metrics=["brier", "log_loss"]).estimates
    # As many more wrong rows as Garwood's limit for none allows. Each costs 1, or ln(10^6).
    assert limits(perfect) == pytest.approx((0, -np.log(0.025) / (50 - np.log(0.025))))
    assert limits(perfect[1:]) == pytest.approx((0, limits(perfect)[1] * np.log(1e6)))
    halves = rw.compare(labels, np.full(50, 0.5), metrics="brier").estimates
    assert limits(halves) == pytest.approx((0.25, 0.25))


def test_a_difference_of_log_losses_reaches_towards_the_rare_bad_rows():
    labels, (sharp, vague), by = simulate(1000, 25, 25, [3.0, 0.2])
    risks = {"sharp": expit(2 * logit(calibrated(sharp, 3.0))), "vague": calibrated(vague, 0.2)}
    grid = stats.norm.ppf((np.arange(200_000) + 0.5) / 200_000)
    truth = np.logaddexp(0, 2 * (3 * grid - 4.5)).mean() - true_loss("log_loss", 0.2)
    found = rw.compare(labels, risks, metrics="log_loss", by=by).differences
    assert sum(misses(found, truth)) < 0.11
    excluded = (found["lower"] > 0) | (found["upper"] < 0)
    assert (excluded == (found["p_value"] < 0.05)).all()


def pan_and_wall_df(deviations):
    squares = deviations**2
    return 2 * squares.sum() ** 2 / (squares.size * squares.var(ddof=1))


def test_calibration_takes_its_degrees_of_freedom_from_the_spread_of_the_sandwich():
    labels, (scores,), _ = simulate(1, 40, 40, [2.5])
    risks = calibrated(scores, 2.5)
    found = rw.compare(labels, risks, metrics="calibration_intercept").estimates
    estimate, std_error = found.select("estimate", "std_error").row(0)
    df = pan_and_wall_df(labels - expit(logit(risks) + estimate))
    assert df < 30
    assert limits(found) == pytest.approx(stats.t.interval(0.95, df, estimate, std_error))


def test_the_calibration_slope_of_a_strong_model_is_covered():
    labels, (scores,), by = simulate(2000, 25, 25, [3.0])
    found = rw.compare(labels, calibrated(scores, 3.0), metrics="calibration_slope", by=by)
    assert 0.02 < sum(misses(found.estimates, 1.0)) < 0.06


def test_the_calibration_band_of_a_strong_model_is_covered():
    labels, (scores,), _ = simulate(300, 25, 25, [1.8])
    held = []
    for own, risks in zip(
        labels.reshape(300, -1), calibrated(scores, 1.8).reshape(300, -1), strict=True
    ):
        curve = rw.compare(own, risks, metrics="brier").curves("calibration")
        for risk in (0.1, 0.9):
            lower, upper = (
                np.interp(risk, curve["predicted"], curve[e]) for e in ("lower", "upper")
            )
            held.append(lower <= risk <= upper)
    assert 0.95 < np.mean(held) < 0.99


def test_one_error_gets_poissons_limit_and_not_wilsons():
    labels = np.arange(50) < 25
    found = rw.compare(labels, 1.0 * (np.arange(50) < 24), metrics="youden_j", threshold=0.5)
    assert found.estimates["upper"][0] == pytest.approx(1 + np.log(0.95) / 25)


def test_models_that_agree_on_every_row_may_yet_differ():
    labels, (scores,), _ = simulate(1, 25, 75, [1.5])
    found = rw.compare(
        labels, {"a": scores, "b": scores**3}, metrics=["sensitivity", "youden_j"], threshold=0
    ).differences
    assert limits(found[1:]) == pytest.approx(limits(found))
    assert found["upper"][1] > 0.1


def test_light_errors_do_not_make_a_table_surer_than_its_rows():
    labels = np.arange(60) < 30
    wrong = np.isin(np.arange(60), [0, 59])
    found = rw.compare(
        labels,
        1.0 * (labels ^ wrong),
        weights=np.where(wrong, 0.01, 1.0),
        metrics="youden_j",
        threshold=0.5,
    )
    flawless = rw.compare(labels, 1.0 * labels, metrics="youden_j", threshold=0.5)
    assert found.estimates["lower"][0] < flawless.estimates["lower"][0]


@pytest.mark.parametrize("metric", ["ppv", "accuracy"])
def test_limits_at_a_requirement_allow_for_a_sample_that_overshoots_it(metric):
    labels, (scores,), by = simulate(300, 25, 225, [3.3])
    tp = 0.1 * stats.norm.sf(stats.norm.ppf(0.9) - 3.3)
    truth = {"ppv": tp / (tp + 0.09), "accuracy": tp + 0.81}[metric]
    found = rw.compare(labels, scores, metrics=metric, specificity=0.9, by=by, boot_n=200, seed=1)
    assert sum(misses(found.estimates, truth)) < 0.08
    assert "percentile, widened for the choice of cut-off" in found.estimates["interval"]


def test_a_requirement_that_tied_scores_cannot_meet_exactly_does_not_widen_the_limits():
    labels, (scores,), _ = simulate(1, 5000, 5000, [2.0])
    found = rw.compare(labels, 1.0 * (scores > 2), metrics="ppv", specificity=0.9, seed=1)
    lower, upper = limits(found.estimates)
    assert upper - lower < 0.025


def test_limits_follow_a_cut_off_that_jumps_between_grades():
    labels, (scores,), by = simulate(300, 60, 140, [1.5])
    # The positives have 88% above the second cut, so a sensitivity of 0.9 needs the first.
    grades = np.digitize(scores, [-0.5, 0.325, 1.0])
    found = rw.compare(
        labels, grades, metrics="specificity", sensitivity=0.9, by=by, boot_n=200, seed=1
    )
    assert sum(misses(found.estimates, stats.norm.cdf(-0.5))) < 0.11


def test_a_functions_limits_allow_for_its_skewness():
    def mean(labels, scores):
        return scores.mean()

    labels, scores = np.arange(50) % 2, np.random.default_rng(0).lognormal(size=50)
    found = rw.compare(labels, scores, metrics=mean, boot_n=20_000, seed=1).estimates
    level = 1 - 2 * stats.norm.sf(np.sqrt(25 / 24) * stats.t.ppf(0.975, 24))
    expected = stats.bootstrap(
        (scores,), np.mean, confidence_level=level, n_resamples=20_000, random_state=1
    )
    # Both are resampled. Without the allowance, the upper limit is 4.5% too low.
    assert limits(found) == pytest.approx(tuple(expected.confidence_interval), rel=0.03)
    assert found["interval"][0] == "expanded BCa"


def test_a_difference_at_a_chosen_cut_off_holds_its_percentile_limits():
    """In a few resamples, the second model's cut-off falls into its ties, and finds far fewer."""
    y = np.arange(2000) % 4 == 0
    scores = np.random.default_rng(0).normal(size=2000) + 1.6 * y
    tied = np.maximum(scores, np.quantile(scores[~y], 0.892))
    options = {"metrics": "sensitivity", "specificity": 0.9, "seed": 1}
    result = rw.compare(y, [tied, scores, scores**3], **options)
    of_tied, of_scores, _ = result._analysis.overall[0].replicates[0]
    assert result.differences["lower"][0] == pytest.approx(np.quantile(of_tied - of_scores, 0.025))


def test_rounding_in_an_empty_cell_does_not_blow_up_a_ratios_limits():
    rng, y = np.random.default_rng(38), np.arange(60) < 24
    scores, weights = rng.normal(size=60) + 2 * y, rng.uniform(0.5, 3, 60)
    options = {"metrics": "lr_neg", "specificity": 0.6, "seed": 1}
    once, thrice = (rw.compare(y, scores, weights=k * weights, **options).estimates for k in (1, 3))
    assert limits(once) == pytest.approx(limits(thrice))
    assert once["upper"][0] < 1
