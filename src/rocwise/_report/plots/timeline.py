"""Estimates with their intervals, along time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from rocwise._arrays import Array
from rocwise._report.plots import style
from rocwise._report.plots.canvas import Picture
from rocwise._report.plots.forest import Entry, Guides

_ISO_TIME = re.compile(
    r"([1-9]\d{3}-\d\d(?:-\d\d(?:[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?)?)?)(?:Z| ?[+-]\d\d:?\d\d)?"
)
#: Fewer times are read better as named rows.
_FEWEST = 6


def as_times(names: Sequence[Any]) -> Array | None:
    """If the names are dates or times, and enough of them. Each is taken on its own clock."""
    matches = [_ISO_TIME.fullmatch(str(name)) for name in names]
    if len(names) < _FEWEST or not all(matches):
        return None
    try:
        return np.array([found[1] for found in matches if found], "datetime64[us]")
    except ValueError:  # such as the season 2023-24
        return None


@dataclass(frozen=True)
class Timeline:
    times: Array
    #: For each label, an entry at each time.
    lines: Sequence[tuple[str, Sequence[Entry]]]
    y_label: str
    guides: Guides = ()

    def picture(self, caption: str) -> Picture:
        return Picture(self._draw, (5.5, 2.8), caption)

    def _draw(self, ax: Axes) -> None:
        order = self.times.argsort()
        x, keys = dates.date2num(self.times[order]), list[Artist]()  # type: ignore[no-untyped-call]
        # Side by side, so that no interval hides another.
        nudges = np.linspace(-0.25, 0.25, len(self.lines) + 2)[1:-1] * np.median(np.diff(x)) * 1.5
        for index, ((label, entries), nudge) in enumerate(zip(self.lines, nudges, strict=True)):
            estimate, lower, upper = np.array([entry[1:4] for entry in entries], float)[order].T
            ax.vlines(x + nudge, lower, upper, color=style.colour(index), linewidth=0.8, alpha=0.5)
            keys += ax.plot(
                x + nudge, estimate, label=label, **style.line(index, 1), **style.marker(index, 4)
            )
        for index, (label, places) in enumerate(self.guides):
            look = style.MARGIN if index else style.GUIDE
            keys += [ax.axhline(place, label=label, **look) for place in places][:1]
        locator = dates.AutoDateLocator()  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(locator)
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
        ax.xaxis.get_offset_text().set_fontsize(style.TEXT_SIZE)
        style.dress(ax, "", self.y_label)
        style.legend(ax, keys, corners=["lower left", "lower right"])
