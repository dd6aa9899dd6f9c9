"""The tables behind the curves, and the pictures of risks."""

import brute
import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from scipy.integrate import trapezoid
from scipy.interpolate import CubicSpline
from scipy.special import expit, logit

import rocwise as rw

Y, SCORES = brute.make_data(4, 150)
RISKS = {name: expit(scores - 1) for name, scores in SCORES.items()}
WEIGHTS, FOLD = 1 + np.arange(150) % 4, np.arange(150) % 3


def compare(scores=RISKS, **options):
    return rw.compare(Y, scores, **{"metrics": "roc_auc", "boot_n": 32, "seed": 1} | options)


def drawn(result, kind, **options):
    return result.plot(kind, ax=Figure().add_subplot(), **options)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=["plain", "weighted"])
def test_each_point_is_its_thresholds(weights, sign):
    scores, w = SCORES["m1"], np.ones(150) if weights is None else weights
    options = {"weights": weights, "lower_is_positive": sign < 0, "prevalence": 0.1}
    result = compare(sign * scores, metrics=["roc_auc", "average_precision"], **options)
    roc, pr, (area, average) = (
        result.curves("roc"),
        result.curves("pr"),
        result.estimates["estimate"],
    )
    called = scores >= sign * roc["threshold"].to_numpy()[:, None]
    fpr, tpr = (called[:, rows] @ w[rows] / w[rows].sum() for rows in (~Y, Y))
    np.testing.assert_allclose(roc.select("fpr", "sensitivity").to_numpy().T, [fpr, tpr])
    np.testing.assert_allclose(pr["precision"][1:], tpr[1:] / (tpr + 9 * fpr)[1:])
    assert trapezoid(roc["sensitivity"], roc["fpr"]) == pytest.approx(area)
    assert (pr["recall"].diff() * pr["precision"]).sum() == pytest.approx(average)
    assert (roc["lower"] < roc["upper"]).all()


def test_each_fold_has_its_own_curve():
    result = compare(fold=FOLD, weights=WEIGHTS)
    curves = result.curves()
    for fold, model, area in result.folds.select("fold", "model", "estimate").rows():
        own = curves.filter(fold=fold, model=model)
        assert trapezoid(own["sensitivity"], own["fpr"]) == pytest.approx(area)


@pytest.mark.parametrize(
    "design", [{}, {"weights": WEIGHTS, "cluster": np.arange(150) // 4}, {"fold": FOLD}]
)
def test_a_decision_curve_passes_through_the_net_benefit_and_its_limits(design):
    result = compare(metrics="net_benefit", threshold=0.3, **design)
    point = result.curves("decision").filter(threshold=0.3).head(2)
    np.testing.assert_allclose(
        point.select("net_benefit", "lower", "upper").to_numpy(),
        result.estimates.select("estimate", "lower", "upper").to_numpy(),
    )


def test_a_steep_calibration_curve_keeps_its_four_knots():
    rng = np.random.default_rng(8)
    x = 4 * rng.standard_t(4, size=150).clip(-4, 4) - 1
    y, knots = rng.random(150) < expit(x), np.quantile(x, [0.05, 0.35, 0.65, 0.95])
    spline, coefficients = CubicSpline(knots, np.eye(4), bc_type="natural"), np.zeros(4)

    def basis(at):
        inside = at.clip(knots[0], knots[-1])
        return spline(inside) + spline(inside, 1) * (at - inside)[:, None]

    for _ in range(30):
        p = expit((rows := basis(x)) @ coefficients)
        coefficients += np.linalg.solve(rows.T * p * (1 - p) @ rows, rows.T @ (y - p))
    curve = rw.compare(y, expit(x), metrics="brier").curves("calibration")
    expected = expit(basis(logit(curve["predicted"].to_numpy())) @ coefficients)
    np.testing.assert_allclose(curve["observed"], expected, atol=1e-9)


def test_a_calibration_band_counts_clusters_not_rows():
    rows = np.arange(141)  # The knots then fall on rows, and do not move when those repeat.
    once, thrice = (
        rw.compare(Y[own], RISKS["m1"][own], cluster=own, metrics="brier")
        .curves("calibration")
        .drop("model")
        for own in (rows, rows.repeat(3))
    )
    np.testing.assert_allclose(once.to_numpy(), thrice.to_numpy(), atol=1e-8)
    assert once.select(pl.col("observed").is_between("lower", "upper", "none").all()).item()


@pytest.mark.parametrize("kind", ["calibration", "decision"])
def test_a_picture_shows_its_table(kind):
    result = compare(metrics="brier", weights=WEIGHTS)
    ax = drawn(result, kind)
    for model, band in zip(RISKS, ax.collections, strict=True):
        table = result.curves(kind).filter(model=model).drop("model").to_numpy()
        (line,) = (line for line in ax.lines if line.get_label().startswith(model))
        np.testing.assert_array_equal(line.get_xydata(), table[:, :2])
        assert set(band.get_paths()[0].vertices[:, 1]) == set(table[:, 2:].ravel())
    assert not drawn(result, kind, band=None).collections


def test_the_spread_of_categories_with_their_cut_off():
    codes = np.digitize(SCORES["m1"], [0, 1])
    grades = pd.Categorical.from_codes(codes, ["low", "mid", "high"], ordered=True)
    ax = drawn(compare(grades, threshold="mid", weights=WEIGHTS), "scores")
    for bars, rows, sign in zip(ax.patches, (Y, ~Y), (1, -1), strict=True):
        heights, counts = bars.get_data().values, np.bincount(codes[rows], WEIGHTS[rows])
        np.testing.assert_allclose(sign * heights / abs(heights.sum()), counts / counts.sum())
    assert list(ax.lines[0].get_xdata()) == [1.5, 1.5]


def test_a_yes_or_no_test_is_a_point():
    called = RISKS["m1"] > 0.4
    ax = drawn(compare(called), "roc")
    (point,) = (line.get_xydata()[0] for line in ax.lines if len(line.get_xdata()) == 1)
    assert point == pytest.approx([called[~Y].mean(), called[Y].mean()])
    assert not ax.collections


def test_the_report_of_a_validation(tmp_path):
    result = compare(metrics=["brier", "calibration_slope"], threshold=[0.2, 0.5])
    result.save(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    for text in "Calibration, by", "Decision curve", "The scores of the positives", "Zones between":
        assert text in page


@pytest.mark.parametrize(
    ("scores", "kind", "thresholds", "message"),
    [
        (SCORES, "decision", None, "needs probabilities"),
        (SCORES, "calibration", None, "needs probabilities"),
        (RISKS, "decision", [0.5, 1], "above 0 and below 1"),
        (RISKS, "roc", [0.5], "is for the `kind` 'decision'"),
    ],
)
def test_a_curve_that_cannot_be_given(scores, kind, thresholds, message):
    with pytest.raises(ValueError, match=message):
        compare(scores).curves(kind, thresholds=thresholds)
