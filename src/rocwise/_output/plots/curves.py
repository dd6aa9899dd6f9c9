"""ROC and precision-recall curves."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from rocwise._arrays import Floats
from rocwise._messages import InputError
from rocwise._metrics.areas import PartialAuc
from rocwise._metrics.trace import RESOLUTION, Trace, precision, precision_recall
from rocwise._options import check_choice
from rocwise._output.plots import style
from rocwise._output.plots.canvas import Picture
from rocwise._output.summary import level_text
from rocwise._uncertainty.bands import Band, affordable, pr_bands, roc_bands
from rocwise._uncertainty.design import require_interval, shortfall
from rocwise._uncertainty.ranked import Ranked, Resampling

BandKind = Literal["pointwise", "simultaneous"]
Limits = tuple[float, float]

#: Marks our curves, so that a second result on the same axes continues their styles and legend.
_TAG = "rocwise-curve-"


class Mark(NamedTuple):
    """A cut-off's place on the ROC curve."""

    fpr: float
    tpr: float
    fpr_limits: Limits | None = None
    tpr_limits: Limits | None = None


class Curve(NamedTuple):
    label: str
    #: The curve, or each fold's.
    traces: Sequence[Trace]
    mark: Mark | None = None


@dataclass(frozen=True)
class Chart:
    kind: Literal["roc", "pr"]
    curves: Sequence[Curve]
    prevalence: float
    #: The legend's title, which says what its numbers are.
    heading: str = ""
    partial: PartialAuc | None = None
    #: One for each curve, if any.
    bands: Sequence[Band] = ()
    band_label: str = ""
    #: The caption's sentences beyond the first.
    remarks: tuple[str, ...] = ()

    def banded(
        self,
        kind: BandKind,
        ranked: Ranked,
        how: Resampling,
        conf_level: float,
        fixed_prevalence: float | None = None,
    ) -> "Chart":
        require_interval(shortfall(ranked.sample))
        used = affordable(ranked.sample, how)
        if self.kind == "roc":
            bands = roc_bands(ranked, used, conf_level, kind == "simultaneous")
        else:
            bands = pr_bands(ranked, used, conf_level, fixed_prevalence)
        label = f"{level_text(conf_level)} {kind} band"
        origin = f"{used.boot_n:,} bootstrap resamples (seed {used.seed})"
        remarks = (f"Shading is each curve's {label}, from {origin}.", *self.remarks)
        label += f" ({used.boot_n:,} resamples)" * (used.boot_n < how.boot_n)
        return replace(self, bands=bands, band_label=label, remarks=remarks)

    def picture(self) -> Picture:
        plural = "s" * (len(self.curves) > 1)
        if self.kind == "roc":
            sentences = [f"ROC curve{plural}."]
        else:
            sentences = [
                f"Precision-recall curve{plural} at a prevalence of {self.prevalence:.3g}."
            ]
        if len(self.curves[0].traces) > 1:
            sentences.append("Thin lines are the folds, and thick lines their means.")
        return Picture(self._draw, (4.0, 4.0), " ".join([*sentences, *self.remarks]))

    def _draw(self, ax: Axes) -> None:
        lines: list[Artist] = [drawn for drawn in ax.lines if _TAG in (drawn.get_gid() or "")]
        first = len(lines)
        for index, curve in enumerate(self.curves, first):
            lines.append(self._draw_curve(ax, curve, index))
        opacity = min(0.18, max(0.03, 0.42 / len(self.curves)))
        for index, band in enumerate(self.bands, first):
            ax.fill_between(*band, color=style.colour(index), alpha=opacity, linewidth=0)

        if self.kind == "roc":
            style.dress(ax, "1 \N{MINUS SIGN} specificity (false-positive rate)", "Sensitivity")
            keys: list[Artist] = [*ax.plot([0, 1], [0, 1], label="Chance", **style.GUIDE)]
            corners = ["lower right", "upper left"]
        else:
            style.dress(ax, "Recall (sensitivity)", "Precision (positive predictive value)")
            label = f"Baseline (prevalence {self.prevalence:.3g})"
            keys = [*ax.plot([0, 1], [self.prevalence] * 2, label=label, **style.GUIDE)]
            corners = ["lower left", "lower center", "lower right", "upper right"]
        if self.bands:
            tint = style.colour(first) if len(self.curves) == 1 else style.GREY
            keys.append(Patch(color=tint, alpha=0.22, linewidth=0, label=self.band_label))
        if self.partial:
            keys.append(_shade(ax, self.partial, self.curves))
        if (n_folds := len(self.curves[0].traces)) > 1:
            keys.append(style.entry(f"Each of {n_folds:,} folds", color=style.GREY, linewidth=0.5))
        ax.set(xlim=style.UNIT, ylim=style.UNIT, aspect="equal")
        style.legend(ax, lines + keys, self.heading, corners)

    def _draw_curve(self, ax: Axes, curve: Curve, index: int) -> Artist:
        paths = [
            trace if self.kind == "roc" else precision_recall(trace, self.prevalence)
            for trace in curve.traces
        ]
        if len(paths) > 1:
            for path in paths:
                ax.plot(*path, color=style.colour(index), linewidth=0.5, alpha=0.45)
        (line,) = ax.plot(*_mean(paths), label=curve.label, gid=f"{_TAG}{index}", zorder=3)
        line.set(**style.line(index))
        if curve.mark:
            # The line lends the marker to its legend entry, and shows it at none of its own points.
            line.set(**style.marker(index), markevery=[])
            self._draw_mark(ax, curve.mark, index)
        return line

    def _draw_mark(self, ax: Axes, mark: Mark, index: int) -> None:
        x, y = mark.fpr, mark.tpr
        if self.kind == "pr":
            x, y = y, float(precision(np.array(x), np.array(y), self.prevalence))
        elif mark.fpr_limits and mark.tpr_limits:
            for arm in (mark.fpr_limits, (y, y)), ((x, x), mark.tpr_limits):
                ax.plot(*arm, color=style.colour(index), linewidth=0.8, zorder=4)
        ax.plot(x, y, linestyle="none", zorder=5, clip_on=False, **style.marker(index))


def check_band(band: object, kind: str) -> None:
    if band is not None:
        check_choice("band", band, BandKind)
    if band == "simultaneous" and kind != "roc":
        raise InputError(
            f"`band` 'simultaneous' is for ROC curves, and `kind` is {kind!r}. Leave `band` out."
        )


def _mean(paths: Sequence[tuple[Floats, Floats]]) -> tuple[Floats, Floats]:
    """Averaged vertically, so that its area is the mean of theirs."""
    if len(paths) == 1:
        return paths[0]
    x = np.linspace(0, 1, RESOLUTION + 1)
    y = np.mean([np.interp(x, *path) for path in paths], axis=0)
    return np.append(0, x), np.append(np.mean([path[1][0] for path in paths]), y)


def _shade(ax: Axes, partial: PartialAuc, curves: Sequence[Curve]) -> Artist:
    """Hatched, since tints are taken by the bands."""
    look: dict[str, Any] = {
        "facecolor": "none",
        "edgecolor": "#b0b0b0",
        "hatch": "/////",
        "linewidth": 0.6,
    }
    for curve in curves:
        fpr, tpr = _mean(curve.traces)
        if partial.focus == "specificity":
            ax.fill_between(*_within(fpr, tpr, 1 - partial.high, 1 - partial.low), **look)
        else:
            ax.fill_betweenx(*_within(tpr, fpr, partial.low, partial.high), 1, **look)
    return Patch(label=f"{partial.focus.capitalize()} {partial.low:g} to {partial.high:g}", **look)


def _within(x: Floats, y: Floats, low: float, high: float) -> tuple[Floats, Floats]:
    """The part of a rising line where x lies from `low` to `high`."""
    inside = (low <= x) & (x <= high)
    first, last = np.interp([low, high], x, y)
    return np.r_[low, x[inside], high], np.r_[first, y[inside], last]
