"""One model's sensitivity and specificity against its threshold."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from rocwise._arrays import Floats
from rocwise._metrics.trace import visible
from rocwise._output.plots import style
from rocwise._output.plots.canvas import Picture
from rocwise._output.plots.lettering import literal, short
from rocwise._ranking.points import Points
from rocwise._sample.sample import Score

#: Larger scores count as infinite, since an axis's arithmetic would overflow on them.
_LARGEST = 1e150
#: Positive scores get a log axis when their upper half is this many times as wide as their lower.
_SKEW = 20
_MOST_TICKS = 25


class Cut(NamedTuple):
    label: str
    #: For ordered categories, a position from 1.
    threshold: float
    limits: tuple[float, float] | None
    limits_label: str


def sign(score: Score) -> str:
    return "≤" if score.lower_is_positive else "≥"


def picture(score: Score, points: Points, cut: Cut | None = None) -> Picture:
    rates = np.array([points.tp / points.tp[-1], 1 - points.fp / points.fp[-1]])
    caption = f"Sensitivity and specificity of {score.name} at each threshold."
    caption += " The dotted line is its cut-off." * bool(cut and abs(cut.threshold) <= _LARGEST)
    if score.categories is None:
        x, rates = _steps(points.scores.astype(np.float64), rates, score.lower_is_positive)
    else:
        # A category that no row has makes the same table as the next one that is called positive.
        x = np.arange(1.0, len(score.categories) + 1)
        rates = rates[:, points.at(x - 1)]
    return Picture(partial(_draw, score, x, rates, cut), (4.0, 2.5), caption)


def _steps(scores: Floats, rates: Floats, lower: bool) -> tuple[Floats, Floats]:
    """Each rate holds from its score up to the next. Infinite scores count, but have no place."""
    finite = np.flatnonzero(np.abs(scores) <= _LARGEST)
    if not finite.size:  # Every finite threshold then makes the same table.
        between = np.count_nonzero(scores < 0 if lower else scores > 0)
        return np.array([-1.0, 1.0]), rates[:, [between, between]]
    points = np.append(finite[:1], finite + 1)
    x, rates = scores[np.append(finite[:1], finite)], rates[:, points]
    keep = visible(*rates)
    return x[keep], rates[:, keep]


def _draw(score: Score, x: Floats, rates: Floats, cut: Cut | None, ax: Axes) -> None:
    style.dress(ax, f"Positive if {short(score.name)} {sign(score)} threshold", "Proportion")
    if score.categories is None:
        # The first and the last rates hold beyond the scores, out to the axis's ends.
        ends = _scale(ax, x)[:: 1 if score.lower_is_positive else -1]
        x, rates = np.r_[ends[0], x[1:], ends[1]], np.c_[rates, rates[:, -1]]
    else:
        _name_categories(ax, x, [short(level, 20) for level in score.categories])
    keys: list[Artist] = []
    for index, (name, y) in enumerate(zip(("Sensitivity", "Specificity"), rates, strict=True)):
        look = {"drawstyle": "steps-post"} if score.categories is None else style.marker(index)
        keys += ax.plot(x, y, label=name, **style.line(index), **look)
    ax.set_ylim(style.UNIT)
    if cut and abs(cut.threshold) <= _LARGEST:
        keys.append(ax.axvline(cut.threshold, label=cut.label, **style.GUIDE | {"linewidth": 1.2}))
        if cut.limits:
            left, right = np.clip(cut.limits, x.min(), x.max())
            shade = ax.axvspan(left, right, color=style.GREY, alpha=0.13, linewidth=0)
            shade.set_label(cut.limits_label)
            keys.append(shade)
    style.legend(ax, keys, corners=["center right", "center left", "lower center", "upper center"])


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


def _name_categories(ax: Axes, x: Floats, names: list[str]) -> None:
    every = math.ceil(len(names) / _MOST_TICKS)
    ax.set_xticks(x[::every], names[::every])
    crowded = max(map(len, names)) * len(names[::every]) > 60
    for tick in ax.get_xticklabels():
        literal(tick)
        if crowded:
            tick.set(rotation=40, horizontalalignment="right", rotation_mode="anchor")
