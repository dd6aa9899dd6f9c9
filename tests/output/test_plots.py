"""What the pictures show, read back from their artists."""

import io
import itertools
from dataclasses import replace

import brute
import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy.integrate import trapezoid

import rocwise as rw


def legend(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def line(ax, start):
    (found,) = (drawn for drawn in ax.lines if drawn.get_label().startswith(start))
    return found.get_xydata().T


def markers(ax):
    alone = (drawn for drawn in ax.lines if drawn.get_linestyle() == "None")
    return np.concatenate([drawn.get_xydata() for drawn in alone])


def texts(ax):
    """After a real drawing, which is when Matplotlib parses and complains."""
    ax.figure.savefig(io.BytesIO(), format="png", dpi=40)
    visible = [text for text in ax.figure.findobj(Text) if text.get_visible()]
    assert not any(text.get_parse_math() for text in visible if "$" in text.get_text())
    return [text.get_text() for text in visible]


def shown(row, value="estimate"):
    return f"{row[value]:.3f} ({row['lower']:.3f} to {row['upper']:.3f})".replace("-", "\u2212")


@pytest.mark.parametrize(("kind", "metric"), [("roc", "roc_auc"), ("pr", "pr_auc")])
def test_curves_have_their_areas(comparison, ax, kind, metric):
    assert comparison.plot(kind, ax=ax) is ax
    for row in comparison.estimates.filter(metric=metric).to_dicts():
        assert f"{row['model']}: {shown(row)}" in legend(ax)
        x, y = line(ax, row["model"])
        assert trapezoid(y, x) == pytest.approx(row["estimate"], abs=2e-4)
    assert "95% pointwise band" in legend(ax)
    assert len(ax.collections) == 2
    assert plt.get_fignums() == []


def test_precision_at_a_given_prevalence(data, ax):
    result = rw.compare(*data, metrics="pr_auc", prevalence=0.05, boot_n=128, seed=1)
    x, y = line(result.plot("pr", ax=ax), "m1")
    assert trapezoid(y, x) == pytest.approx(result.estimates["estimate"][0], abs=2e-4)
    assert line(ax, "Baseline")[1].tolist() == [0.05, 0.05]
    assert ax.collections[0].get_paths()[0].contains_point((0.7, np.interp(0.7, x, y)))


def test_a_new_figure_holds_everything_and_changes_no_setting(comparison):
    before = dict(matplotlib.rcParams.copy())
    ax = comparison.plot(band="simultaneous")
    ax.set_title("A title added later")
    assert "95% simultaneous band" in texts(ax)
    assert plt.get_fignums() == [ax.figure.number]
    ax.figure.canvas.draw()
    assert all(ax.figure.bbox.padded(1).contains(*xy) for xy in ax.get_tightbbox().corners())
    assert dict(matplotlib.rcParams.copy()) | {"backend": None} == before | {"backend": None}


@pytest.mark.parametrize("focus", ["specificity", "sensitivity"])
def test_the_shaded_area_is_the_partial_area(data, ax, focus):
    curve = rw.roc(data[0], data[1]["m1"])
    curve.plot(ax=ax, partial_auc=(0.62, 0.93), focus=focus)
    x, y = ax.collections[0].get_paths()[0].vertices.T
    area = rw.auc(curve, partial_auc=(0.62, 0.93), focus=focus)
    assert abs(trapezoid(y, x)) == pytest.approx(area)
    assert legend(ax)[0].endswith(f"{area:.3f}")


@pytest.mark.parametrize("rule", [{}, {"threshold": 0.35}, {"specificity": 0.83}])
def test_the_marker_is_the_real_cut_off(data, ax, rule):
    found = rw.cutoffs(*data, boot_n=64, seed=1, **rule)
    count = dict(found.estimates.filter(model="m2").select("measure", "estimate").rows())
    found.plot(ax=ax, model="m2")
    expected = count["fp"] / found.n_negative, count["tp"] / found.n_positive
    np.testing.assert_allclose(markers(ax), [expected])
    assert legend(ax)[0].startswith(f"m2 ≥ {count['threshold']:.5g}")


@pytest.mark.parametrize("lower", [False, True])
def test_rates_at_each_threshold(data, ax, lower):
    y, s = data[0], data[1]["m1"].copy()
    s[:4] = np.inf, -np.inf, -1.7e308, np.inf
    w, side = np.linspace(1, 3, y.size), -1 if lower else 1
    found = rw.cutoffs(y, side * s, lower_is_positive=lower, weights=w, threshold=0.3 * side)
    found.plot("thresholds", ax=ax)
    for name, rows, called in ("Sensitivity", y, True), ("Specificity", ~y, False):
        x, rate = line(ax, name)
        between = (x[:-1] + x[1:]) / 2
        expected = [np.average((s[rows] >= side * t) == called, weights=w[rows]) for t in between]
        np.testing.assert_allclose(rate[:-1], expected)
    assert f"Positive if m1 {'≤' if lower else '≥'} threshold" in texts(ax)


def test_thresholds_without_a_finite_score(ax):
    found = rw.cutoffs(
        [0, 0, 0, 1, 1], [-np.inf] * 2 + [np.inf] * 3, boot_n=64, boot_stratified=True
    )
    found.plot("thresholds", ax=ax)
    np.testing.assert_allclose(line(ax, "Specificity")[1], 2 / 3)


def test_ordered_categories_by_name(ax):
    levels = ["none", "$a$", "unused", "severe"]
    grades = pl.Series(["none", "none", "$a$", "$a$", "severe"], dtype=pl.Enum(levels))
    rw.cutoffs([0, 0, 0, 1, 1], grades, threshold="$a$").plot("thresholds", ax=ax)
    assert [tick.get_text() for tick in ax.get_xticklabels()] == levels
    assert line(ax, "Sensitivity")[1].tolist() == [1, 1, 0.5, 0.5]
    assert line(ax, "Cut-off ≥ $a$")[0].tolist() == [2, 2]


def test_forest_of_subgroups(data, ax):
    y, scores = data
    groups = np.where(np.arange(y.size) % 2, "odd", "even").astype("U5")
    groups[np.flatnonzero(y)[-3:]] = "ill"
    result = rw.compare(y, scores, by=groups, method="influence")
    drawn = texts(result.plot("forest", ax=ax, metric="pr_auc"))
    rows = result.estimates.filter(metric="pr_auc").drop_nulls("estimate").to_dicts()
    assert {shown(row) for row in rows} < set(drawn)
    assert drawn.count("no estimate") == drawn.count("ill (3/0)") == 2
    assert set(line(ax, "Chance")[0]) == {row["baseline"] for row in rows}


def test_differences_with_the_margin(data, ax):
    result = rw.compare(*data, metrics="roc_auc", margin=0.02)
    (row,) = result.differences.to_dicts()
    assert {"m1 \u2212 m2", shown(row, "difference")} < set(
        texts(result.plot("differences", ax=ax))
    )
    assert ax.collections[0].get_segments()[0][:, 0].tolist() == [row["lower"], row["upper"]]
    assert {-0.02, 0, 0.02} < {drawn.get_xdata()[0] for drawn in ax.lines}


def test_distribution_spans_the_replicates(data, ax):
    boot = rw.auc_boot(*data, boot_n=100, seed=2)
    boot.plot(ax=ax, metric="pr_auc")
    for model, histogram in zip(data[1], ax.patches, strict=True):
        values = boot.replicates.filter(model=model, metric="pr_auc")["estimate"]
        assert histogram.get_data().edges[[0, -1]].tolist() == [values.min(), values.max()]


def test_interval_test_and_two_by_two(data):
    first, second = (rw.roc(data[0], scores) for scores in data[1].values())
    interval, test = rw.ci_auc(first), rw.roc_test(first, second)
    assert f"{interval.conf_int[0]:.3f} to" in legend(interval.plot())[0]
    assert f"p = {test.p_value:.3f})" in test.plot().get_legend().get_title().get_text()
    table = rw.diagnostic_tests(tp=0, fp=0, fn=15, tn=58)
    assert {"PPV", "no estimate", "1.000 (0.938 to 1.000)"} < set(texts(table.plot()))


def test_results_on_the_same_axes_share_a_legend(data, ax):
    for name in data[1]:
        rw.roc("y", name, data={"y": data[0], **data[1]}).plot(ax=ax)
    assert [label[:2] for label in legend(ax)] == ["m1", "m2", "Ch"]
    assert len({key.get_color() for key in ax.get_legend().get_lines()}) == 3


def test_folds(data, ax):
    result = rw.compare(*data, fold=np.arange(120) % 3, metrics="roc_auc")
    x, y = line(result.plot(ax=ax), "m1")
    assert trapezoid(y, x) == pytest.approx(result.estimates["estimate"][0], abs=1e-3)
    assert legend(ax)[2:] == ["Chance", "Each of 3 folds"]
    for refused in {"kind": "thresholds"}, {"band": "simultaneous"}:
        with pytest.raises(ValueError, match="cannot go with `fold`"):
            result.plot(**refused)


def test_curves_without_their_rows(data, ax):
    """As a Dask data frame leaves a result."""
    result = rw.compare(*data, method="influence")
    stored = [result._analysis.traces_of(own)[0] for own in result._analysis.series("roc")]
    analysis = replace(result._analysis, study=None, stored_traces=stored)
    result = replace(result, _analysis=analysis)
    assert len(legend(result.plot("pr", ax=ax))) == 3
    assert not ax.collections
    with pytest.raises(ValueError, match=r"frame\.compute"):
        result.plot("thresholds")
    with pytest.raises(ValueError, match="nothing was resampled"):
        result.plot("distribution")


@pytest.mark.parametrize("kind", ["roc", "forest", "differences"])
def test_names_stay_text(oddly_named, odd_names, ax, kind, caplog):
    drawn = texts(oddly_named.plot(kind, ax=ax))
    for name in [*odd_names[:-2], "bell\\x07\\n"]:
        assert any(text.startswith(name) or text.endswith(name) for text in drawn)
    assert not caplog.records


def test_fifty_models_with_long_names():
    y, scores = brute.make_data(1, 100, models=1)
    many = {f"{'a long name ' * 9}{i}": scores["m1"] + i for i in range(50)}
    ax = rw.compare(y, many, metrics="roc_auc", reference=next(iter(many))).plot(band=None)
    keys = ax.get_legend().get_lines()[:50]
    assert len({(key.get_color(), str(key._unscaled_dash_pattern)) for key in keys}) == 50
    assert len({label.partition(":")[0] for label in legend(ax)[:50]}) == 50
    assert ax.bbox.width / ax.figure.dpi == pytest.approx(4)
    assert not ax.get_legend().get_window_extent().overlaps(ax.bbox)


def test_a_thousand_subgroups_are_sorted_and_unnamed():
    y = np.resize([False, True], 8000)
    scores = np.random.default_rng(0).normal(y)
    result = rw.auc_delong(y, scores, by=np.arange(8000) // 8)
    ax = result.plot("forest", ax=Figure().add_subplot())
    estimates = markers(ax)[1:, 0]
    assert sorted(estimates) == sorted(result.observed["estimate"][1:])
    assert all(a >= b for a, b in itertools.pairwise(estimates))
    assert len(texts(ax)) < 50


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kind": "ROC"}, "`kind` is 'ROC'. Choose from 'roc', 'pr'"),
        ({"band": True}, "`band` is True. Choose from 'pointwise', 'simultaneous'"),
        ({"kind": "pr", "band": "simultaneous"}, "is for ROC curves"),
        ({"kind": "forest", "metric": "auc"}, "`metric` is 'auc'. Choose from"),
        ({"kind": "forest", "metric": "partial_auc"}, "Choose from 'roc_auc', 'pr_auc'"),
        ({"kind": "distribution", "metric": "roc_auc"}, "`method` 'bootstrap'"),
        ({"kind": "roc", "metric": "pr_auc"}, "Choose from 'roc_auc'"),
    ],
)
def test_bad_options_leave_no_figure(comparison, options, message):
    with pytest.raises(ValueError, match=message):
        comparison.plot(**options)
    assert plt.get_fignums() == []


def test_other_refusals(data):
    y, scores = data
    with pytest.raises(ValueError, match=r"`model` is 'm3'. Choose from 'm1', 'm2'"):
        rw.cutoffs(y, scores, threshold=0).plot(model="m3")
    with pytest.raises(ValueError, match="at least two"):
        rw.compare(y, scores["m1"], metrics="roc_auc").plot("differences")
    with pytest.raises(ValueError, match="`partial_auc` is for ROC curves"):
        rw.roc(y, scores["m1"]).plot("pr", partial_auc=(0.9, 1))
    with pytest.raises(ValueError, match="only one positive"):
        rw.roc(controls=[1, 2, 4], cases=[3]).plot(band="pointwise")
    with pytest.raises(TypeError, match="`ax` is of type Figure"):
        rw.roc(y, scores["m1"]).plot(ax=Figure())


def test_a_calibration_curve_that_cannot_be_fitted_is_named_in_the_figure():
    rng = np.random.default_rng(0)
    risks = rng.uniform(0.05, 0.95, 200)
    y = rng.random(200) < risks
    scores = {"sound": risks, "certain": np.where(np.arange(200) == y.argmax(), 0, risks)}
    ax = rw.compare(y, scores, metrics="brier").plot("calibration", ax=Figure().subplots())
    assert "certain: no curve can be fitted" in [
        text.get_text() for text in ax.get_legend().get_texts()
    ]
