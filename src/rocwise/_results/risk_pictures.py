"""The pictures of the scores' values: calibration, net benefit, and their spread in each class."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rocwise._arrays import Floats, quietly
from rocwise._inference.metric import Metric
from rocwise._messages import InputError, listing
from rocwise._report.numbers import level_text
from rocwise._report.plots.canvas import Picture
from rocwise._report.plots.curves import Chart, Curve
from rocwise._report.plots.lettering import short
from rocwise._report.plots.spreads import Spread, SpreadChart
from rocwise._results.analysis import Analysis, Series
from rocwise._results.charts import LARGEST
from rocwise._results.curve_tables import TREAT_ALL, TREAT_NONE, Line, calibration_line, lines
from rocwise._results.cutoff_pictures import FEW_MODELS, choose_series, in_order
from rocwise._results.cutoff_table import CutoffTable
from rocwise._results.legends import Legends
from rocwise._study.score import Score

_BINS = 50


def _curves(found: Sequence[Line], labels: Sequence[str], banded: bool) -> list[Curve]:
    return [
        Curve(label, (x, y), band=(x, lower, upper) if banded else None)
        for label, (_, x, y, lower, upper) in zip(labels, found, strict=True)
    ]


def _band_texts(conf_level: float, banded: bool) -> tuple[str, str]:
    label = f"{level_text(conf_level)} pointwise band"
    return (label, f" Shading is each curve's {label}.") if banded else ("", "")


@quietly
def _calibrated(
    analysis: Analysis, conf_level: float
) -> tuple[list[tuple[Series, Line]], dict[str, InputError]]:
    """The curves that can be fitted, and what is wrong with the others. It refuses if none can."""
    fitted, faults = [], {}
    for series in in_order(analysis, "calibration"):
        series.score.probabilities("Calibration")
        try:
            fitted.append((series, calibration_line(series, analysis.plan, conf_level)))
        except InputError as error:
            faults[series.label] = error
    if faults and not fitted:
        raise next(iter(faults.values()))
    return fitted, faults


def calibration(legends: Legends, metrics: Sequence[Metric], banded: bool) -> Picture:
    analysis, conf_level = legends.analysis, legends.conf_level
    fitted, faults = _calibrated(analysis, conf_level)
    each = [series for series, _ in fitted]
    metrics = () if analysis.rows("calibration").has_runs else metrics
    labels = [
        legends.label(short(own.label), metrics, own.score.model, own.group, own.study.outcome)
        for own in each
    ]
    heading = legends.heading(metrics)
    curves = _curves([line for _, line in fitted], labels, banded)
    (band, remark), ends, spreads = _band_texts(conf_level, banded), np.array([0.0, 1.0]), []
    caption = f"Calibration, by a restricted cubic spline of the logit of the risk.{remark}"
    if faults:
        caption += f" No curve can be fitted for {listing(faults)}. {next(iter(faults.values()))}"
    if analysis.folded:
        caption += " The folds are pooled."
    if len(curves) <= FEW_MODELS:
        edges = np.linspace(0, 1, 2 * _BINS + 1)
        spreads = [_spread(series, edges) for series in each]
        caption += " Below are each model's risks, of the positives (up) and the negatives (down)."
    axes, guides = ("Predicted risk", "Observed risk"), {"Perfect calibration": (ends, ends)}
    absent = [f"{short(label)}: no curve can be fitted" for label in faults]
    chart = Chart(
        *axes, curves, guides, ["upper left"], heading, band, spreads=spreads, absent=absent
    )
    return chart.picture(caption)


def decision(analysis: Analysis, conf_level: float, banded: bool, thresholds: Any) -> Picture:
    found, each = lines(analysis, "decision", conf_level, thresholds), analysis.series("decision")
    of_series, (*everyone, no_one) = dict(zip(each, found, strict=False)), found[len(each) :]
    each = in_order(analysis, "decision")
    found = [of_series[series] for series in each]
    curves = _curves(found, [short(series.label) for series in each], banded)
    x, (band, remark) = no_one.x, _band_texts(conf_level, banded)
    span = x[0], x[-1] + 0.001
    if thresholds is None:  # The axis ends soon after the last gain.
        gains = np.max([line.y for line in found], axis=0) > 0
        span = 0, min(1, 0.05 + 1.1 * x[gains].max(initial=analysis.prevalence))
    top = max(analysis.prevalence, *(line.y[0] for line in everyone))
    ranges = span, (-0.15 * top, 1.1 * top)
    # Treating all is one line, with gaps between those of several outcomes.
    of_all = np.hstack([[np.append(x, np.nan), np.append(line.y, np.nan)] for line in everyone])
    guides = {TREAT_ALL: (of_all[0], of_all[1]), TREAT_NONE: (x, no_one.y)}
    chart = Chart(
        "Risk threshold",
        "Net benefit",
        curves,
        guides,
        ["upper right", "lower left"],
        "",
        band,
        ranges=ranges,
    )
    return chart.picture(f"Decision curve: the net benefit of treating from each risk on.{remark}")


def scores(analysis: Analysis, model: str | None, cutoffs: CutoffTable | None) -> Picture:
    everything, each = in_order(analysis, "scores"), choose_series(analysis, "scores", model)
    ends = np.array([_ends(series.score) for series in each])
    if ends.min() < 0 or ends.max() > 1 or any(series.score.categories for series in each):
        each, ends = each[:1], ends[:1]
    edges, first = np.linspace(ends.min(), ends.max(), _BINS + 1), each[0].score
    if first.categories:
        edges = np.arange(len(first.categories) + 1) + 0.5
    elif not edges[-1] > edges[0]:
        edges = edges[0] + np.linspace(-0.5, 0.5, _BINS) * max(1, abs(edges[0]))
    # A category's cut-off lies at the edge of its bar.
    shift = (0.5 if first.lower_is_positive else -0.5) if first.categories else 0.0
    cuts = [
        [cut.threshold.number + shift for cut in cutoffs.cuts_of(own)] if cutoffs else []
        for own in each
    ]
    caption = "The scores of the positives (up) and the negatives (down), as shares of their class."
    if model is None and len(each) < len(everything):
        caption += " Only the first model is shown, since the scores have their own scales."
    return SpreadChart(
        "Score",
        [short(series.label) for series in each],
        [_spread(series, edges) for series in each],
        list(map(everything.index, each)),
        [[x for x in own if edges[0] <= x <= edges[-1]] for own in cuts],
        first.categories and [short(level, 20) for level in first.categories],
    ).picture(caption)


def _ends(score: Score) -> tuple[float, float]:
    values = score.on_axis(score.values)
    finite = values[np.abs(values) <= LARGEST]
    return (finite.min(), finite.max()) if finite.size else (-1.0, 1.0)


def _spread(series: Series, edges: Floats) -> Spread:
    """Scores beyond the edges count in the outer bins."""
    study, score = series.study, series.score
    weights = study.weighted(np.ones(len(study)))
    values = score.on_axis(score.values).clip(edges[0], edges[-1])
    counts = np.array(
        [
            np.histogram(values[run], edges, weights=weights[run])[0]
            for run in study.classes.slices[::-1]
        ]
    )
    return Spread(edges, counts / counts.sum(axis=1, keepdims=True))
