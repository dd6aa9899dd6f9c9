"""One model's sensitivity and specificity against its threshold."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from rocwise._arrays import Floats
from rocwise._report.plots import style
from rocwise._report.plots.canvas import Picture
from rocwise._report.plots.lettering import literal, short

#: Positive scores get a log axis when their upper half is this many times as wide as their lower.
_SKEW = 20
_MOST_TICKS = 25
_MOST_KEYS = 8


class Cut(NamedTuple):
    label: str
    #: For ordered categories, a position from 1.
    threshold: float
    limits: tuple[float, float] | None
    limits_label: str


@dataclass(frozen=True)
class ThresholdChart:
    #: Such as "marker ≥ threshold".
    condition: str
    #: Thresholds from the strictest on, or the positions of the `categories`.
    x: Floats
    #: The sensitivities and the specificities. For numbers, each holds from its `x` to the next.
    rates: Floats
    categories: Sequence[object] | None
    ascending: bool
    cuts: Sequence[Cut]

    def picture(self, caption: str) -> Picture:
        return Picture(partial(_draw, self), (4.0, 2.5), caption)


def _draw(chart: ThresholdChart, ax: Axes) -> None:
    x, rates = chart.x, chart.rates
    style.dress(ax, f"Positive if {chart.condition}", "Proportion")
    if chart.categories is None:
        # The first and the last rates hold beyond the scores, out to the axis's ends.
        ends = _scale(ax, x)[:: 1 if chart.ascending else -1]
        x, rates = np.r_[ends[0], x[1:], ends[1]], np.c_[rates, rates[:, -1]]
    else:
        name_categories(ax, x, [short(level, 20) for level in chart.categories])
    keys: list[Artist] = []
    for index, (name, y) in enumerate(zip(("Sensitivity", "Specificity"), rates, strict=True)):
        look = {"drawstyle": "steps-post"} if chart.categories is None else style.marker(index)
        keys += ax.plot(x, y, label=name, **style.line(index), **look)
    ax.set_ylim(style.UNIT)
    for cut in chart.cuts:
        keys.append(ax.axvline(cut.threshold, label=cut.label, **style.CUT))
        if cut.limits:
            left, right = np.clip(cut.limits, x.min(), x.max())
            shade = ax.axvspan(left, right, color=style.GREY, alpha=0.13, linewidth=0)
            shade.set_label(cut.limits_label)
            keys.append(shade)
    style.legend(
        ax,
        keys[:_MOST_KEYS],
        corners=["center right", "center left", "lower center", "upper center"],
    )


def _scale(ax: Axes, x: Floats) -> tuple[float, float]:
    """Set up the axis of numeric thresholds, and return its ends."""
    low, middle, high = np.quantile(x, [0, 0.5, 1])
    if low > 0 and high > max(1, 10 * low) and high - middle > _SKEW * (middle - low):
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1e3 * low else (1,)))
        # The default labels are mathtext, whose parser is not safe in threads.
        ax.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        ax.xaxis.set_minor_formatter(NullFormatter())
        return ax.set_xlim(low / 1.2, high * 1.2)
    margin = 0.04 * (high - low) or max(0.5, abs(low) / 2)
    return ax.set_xlim(low - margin, high + margin)


def name_categories(ax: Axes, x: Floats, names: Sequence[str]) -> None:
    every = math.ceil(len(names) / _MOST_TICKS)
    ax.set_xticks(x[::every], names[::every])
    crowded = max(map(len, names)) * len(names[::every]) > 60
    for tick in ax.get_xticklabels():
        literal(tick)
        if crowded:
            tick.set(rotation=40, horizontalalignment="right", rotation_mode="anchor")
