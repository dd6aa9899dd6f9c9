"""A curve for each model, with its band."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from rocwise._arrays import Floats
from rocwise._report.plots import style
from rocwise._report.plots.canvas import Picture

#: The x and the y of points to be joined by straight lines.
Path = tuple[Floats, Floats]
Span = tuple[float, float]

#: Marks our curves, so that a second result on the same axes continues their styles and legend.
_TAG = "rocwise-curve-"


class Mark(NamedTuple):
    """A point of a curve, with a cross if it has limits."""

    x: float
    y: float
    limits: tuple[Span, Span] | None = None


class Curve(NamedTuple):
    label: str
    path: Path
    #: Thin lines, such as each fold's.
    parts: Sequence[Path] = ()
    #: The x, and the lower and upper y.
    band: tuple[Floats, Floats, Floats] | None = None
    mark: Mark | None = None


class Shade(NamedTuple):
    """The area under the curves where x, or else y, lies within a span."""

    label: str
    span: Span
    of_x: bool


@dataclass(frozen=True)
class Chart:
    x_label: str
    y_label: str
    curves: Sequence[Curve]
    #: Lines of reference, by label.
    guides: dict[str, Path]
    #: Where the legend may go, the best first.
    corners: Sequence[str]
    #: The legend's title, which says what its numbers are.
    heading: str = ""
    band_label: str = ""
    shade: Shade | None = None

    def picture(self, caption: str) -> Picture:
        return Picture(self._draw, (4.0, 4.0), caption)

    def _draw(self, ax: Axes) -> None:
        lines: list[Artist] = [drawn for drawn in ax.lines if _TAG in (drawn.get_gid() or "")]
        first = len(lines)
        opacity = min(0.18, max(0.03, 0.42 / len(self.curves)))
        for index, curve in enumerate(self.curves, first):
            lines.append(_draw_curve(ax, curve, index))
            if curve.band:
                ax.fill_between(*curve.band, color=style.colour(index), alpha=opacity, linewidth=0)

        style.dress(ax, self.x_label, self.y_label)
        keys: list[Artist] = []
        for label, path in self.guides.items():
            keys += ax.plot(*path, label=label, **style.GUIDE)
        if self.band_label:
            tint = style.colour(first) if len(self.curves) == 1 else style.GREY
            keys.append(Patch(color=tint, alpha=0.22, linewidth=0, label=self.band_label))
        if self.shade:
            keys.append(_hatch(ax, self.shade, self.curves))
        if n_folds := len(self.curves[0].parts):
            keys.append(style.entry(f"Each of {n_folds:,} folds", color=style.GREY, linewidth=0.5))
        ax.set(xlim=style.UNIT, ylim=style.UNIT, aspect="equal")
        style.legend(ax, lines + keys, self.heading, self.corners)


def _draw_curve(ax: Axes, curve: Curve, index: int) -> Artist:
    for path in curve.parts:
        ax.plot(*path, color=style.colour(index), linewidth=0.5, alpha=0.45)
    (line,) = ax.plot(*curve.path, label=curve.label, gid=f"{_TAG}{index}", zorder=3)
    line.set(**style.line(index))
    if curve.mark:
        x, y, limits = curve.mark
        # The line lends the marker to its legend entry, and shows it at none of its own points.
        line.set(**style.marker(index), markevery=[])
        for arm in [(limits[0], (y, y)), ((x, x), limits[1])] if limits else []:
            ax.plot(*arm, color=style.colour(index), linewidth=0.8, zorder=4)
        ax.plot(x, y, linestyle="none", zorder=5, clip_on=False, **style.marker(index))
    return line


def _hatch(ax: Axes, shade: Shade, curves: Sequence[Curve]) -> Artist:
    """Tints are taken by the bands."""
    look: dict[str, Any] = {
        "facecolor": "none",
        "edgecolor": "#b0b0b0",
        "hatch": "/////",
        "linewidth": 0.6,
    }
    for x, y in (curve.path for curve in curves):
        if shade.of_x:
            ax.fill_between(*_within(x, y, *shade.span), **look)
        else:
            ax.fill_betweenx(*_within(y, x, *shade.span), 1, **look)
    return Patch(label=shade.label, **look)


def _within(x: Floats, y: Floats, low: float, high: float) -> Path:
    """The part of a rising line where x lies from `low` to `high`."""
    inside = (low <= x) & (x <= high)
    first, last = np.interp([low, high], x, y)
    return np.r_[low, x[inside], high], np.r_[first, y[inside], last]
