"""A curve for each model, with its band."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, NullFormatter

from rocwise._arrays import Floats
from rocwise._report.plots import style
from rocwise._report.plots.canvas import Picture
from rocwise._report.plots.spreads import Spread, draw_spread

#: The x and the y of points to be joined by straight lines.
Path = tuple[Floats, Floats]
Span = tuple[float, float]

#: Marks our curves, so that a second result on the same axes continues their styles and legend.
_TAG = "rocwise-curve-"
#: The height of a spread, in units of y.
_STRIP = 0.11
#: Beyond so many thin lines, a vector file holds them as an image.
_MOST_VECTORS = 20


class Mark(NamedTuple):
    """A point of a curve, with a cross if it has limits."""

    x: float
    y: float
    limits: tuple[Span, Span] | None = None


class Curve(NamedTuple):
    label: str
    #: None where only the marks are drawn.
    path: Path | None
    #: Thin lines, such as each fold's.
    parts: Sequence[Path] = ()
    #: The x, and the lower and upper y.
    band: tuple[Floats, Floats, Floats] | None = None
    marks: Sequence[Mark] = ()
    #: Small points, such as each reader's.
    dots: Sequence[Mark] = ()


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
    #: What the thin lines are.
    parts: str = ""
    #: Of x and y, if the chart is not the unit square.
    ranges: tuple[Span, Span] | None = None
    log_x: bool = False
    #: For each curve, drawn under the chart.
    spreads: Sequence[Spread] = ()
    #: Entries of the legend for curves that cannot be drawn.
    absent: Sequence[str] = ()

    def picture(self, caption: str) -> Picture:
        return Picture(self._draw, (4.0, 3.0 if self.ranges else 4.0 * (1 + self._depth)), caption)

    @property
    def _depth(self) -> float:
        return _STRIP * len(self.spreads)

    def _draw(self, ax: Axes) -> None:
        lines: list[Artist] = [drawn for drawn in ax.lines if _TAG in (drawn.get_gid() or "")]
        first = len(lines)
        opacity = min(0.18, max(0.03, 0.42 / len(self.curves)))
        for index, curve in enumerate(self.curves, first):
            lines.append(_draw_curve(ax, curve, index))
            if curve.band:
                ax.fill_between(*curve.band, color=style.colour(index), alpha=opacity, linewidth=0)

        style.dress(ax, self.x_label, self.y_label)
        keys: list[Artist] = [style.entry(label, linestyle="none") for label in self.absent]
        for (label, path), look in zip(
            self.guides.items(), (style.GUIDE, style.OTHER_GUIDE), strict=False
        ):
            keys += ax.plot(*path, label=label, **look)
        if self.band_label:
            tint = style.colour(first) if len(self.curves) == 1 else style.GREY
            keys.append(Patch(color=tint, alpha=0.22, linewidth=0, label=self.band_label))
        if self.shade:
            keys.append(_hatch(ax, self.shade, self.curves))
        if count := max(len(curve.parts) for curve in self.curves):
            keys.append(
                style.entry(f"Each of {count:,} {self.parts}", color=style.GREY, linewidth=0.5)
            )
        if count := max(len(curve.dots) for curve in self.curves):
            keys.append(
                style.entry(
                    f"Each of {count:,} {self.parts}",
                    color=style.GREY,
                    marker="o",
                    markersize=3,
                    linestyle="none",
                )
            )
        if self.log_x:
            _use_log_axis(ax, self.curves)
        elif self.ranges:
            ax.set(xlim=self.ranges[0], ylim=self.ranges[1])
        else:
            ax.set(
                xlim=style.UNIT, ylim=(style.UNIT[0] - self._depth, style.UNIT[1]), aspect="equal"
            )
        for index, spread in enumerate(self.spreads):
            draw_spread(ax, spread, -0.01 - _STRIP * (index + 0.5), _STRIP / 2.1, first + index)
            ax.set_yticks(np.linspace(0, 1, 6))
        style.legend(ax, lines + keys, self.heading, self.corners)


def _use_log_axis(ax: Axes, curves: Sequence[Curve]) -> None:
    rates = np.concatenate(
        [curve.path[0] if curve.path else [mark.x for mark in curve.marks] for curve in curves]
    )
    ax.set(
        xscale="log",
        xlim=(10 ** np.floor(np.log10(rates[rates > 0].min(initial=0.1))), 1.05),
        ylim=style.UNIT,
    )
    # The default labels are mathtext, whose parser is not safe in threads.
    ax.xaxis.set_major_formatter(
        FuncFormatter(lambda x, _: np.format_float_positional(x, 12, trim="-"))
    )
    ax.xaxis.set_minor_formatter(NullFormatter())


def _draw_curve(ax: Axes, curve: Curve, index: int) -> Artist:
    for path in curve.parts:
        ax.plot(
            *path,
            color=style.colour(index),
            linewidth=0.5,
            alpha=0.45,
            rasterized=len(curve.parts) > _MOST_VECTORS,
        )
    for x, y, _ in curve.dots:
        ax.plot(x, y, linestyle="none", alpha=0.55, clip_on=False, **style.marker(index, 4.5))
    (line,) = ax.plot(*(curve.path or ([], [])), label=curve.label, gid=f"{_TAG}{index}", zorder=3)
    line.set(**style.line(index))
    if curve.path is None:
        line.set_linestyle("none")
    for x, y, limits in curve.marks:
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
    for x, y in (curve.path for curve in curves if curve.path):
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
