"""Estimates with their intervals, one to a row."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from rocwise._arrays import Floats
from rocwise._report.plots import style
from rocwise._report.plots.canvas import Picture
from rocwise._report.plots.lettering import literal, with_limits

#: More rows would not fit on a page. They are then sorted, and drawn without their names.
_MOST_NAMED = 56
#: Beyond this many rows, a vector file holds them as an image.
_MOST_VECTORS = 400
_BINS = 36

#: Vertical lines by legend label: the first is dotted, and the others dashed.
Guides = Sequence[tuple[str, Sequence[float]]]


class Entry(NamedTuple):
    label: str
    estimate: float | None
    lower: float | None
    upper: float | None
    #: The index of its colour.
    hue: int = 0
    baseline: float | None = None
    #: Whether it sums up the rows under it.
    overall: bool = False
    #: Drawn as a histogram over the interval.
    replicates: Floats | None = None

    @property
    def known(self) -> bool:
        return self.estimate is not None and math.isfinite(self.estimate)


@dataclass(frozen=True)
class Forest:
    #: Rows by heading. A lone section may have the heading "".
    sections: Sequence[tuple[str, Sequence[Entry]]]
    x_label: str
    #: Of the column of numbers.
    heading: str
    guides: Guides = ()
    x_range: tuple[float, float] | None = None
    #: Of the column of names.
    names_heading: str = ""
    #: What the entries' baselines are.
    baseline: str = "Chance"

    @property
    def _n_rows(self) -> int:
        return sum(len(entries) + bool(heading) for heading, entries in self.sections)

    @property
    def _named(self) -> bool:
        return self._n_rows <= _MOST_NAMED

    def picture(self, caption: str) -> Picture:
        if not self._named:
            return Picture(self._draw, (4.2, 6.5), f"{caption} Rows are sorted by their estimates.")
        tall = any(e.replicates is not None for _, entries in self.sections for e in entries)
        height = min(8.0, (0.8 if tall else 0.22) * self._n_rows + 0.15)
        return Picture(self._draw, (3.1, height), caption)

    def _rows(self) -> Iterator[tuple[str, Entry | None]]:
        for heading, entries in self.sections:
            if heading:
                yield heading, None
            if not self._named:
                known = (entry for entry in entries if entry.known)
                entries = sorted(known, key=lambda e: (not e.overall, -(e.estimate or 0)))
            yield from ((entry.label, entry) for entry in entries)

    def _draw(self, ax: Axes) -> None:
        rows = list(self._rows())
        placed = [(y, entry) for y, (_, entry) in enumerate(rows) if entry and entry.known]
        for look in dict.fromkeys((entry.hue, entry.overall) for _, entry in placed):
            self._draw_intervals(ax, [(y, e) for y, e in placed if (e.hue, e.overall) == look])
        tall = [(y, entry) for y, entry in placed if entry.replicates is not None]
        for y, entry in tall:
            _draw_histogram(ax, y, entry)
        keys = self._draw_guides(ax, placed)

        style.dress(ax, self.x_label)
        ax.spines["left"].set_visible(False)
        ax.tick_params(axis="y", length=0)
        ax.locator_params(axis="x", nbins=6, steps=[1, 2, 5, 10])
        ax.ticklabel_format(axis="x", useOffset=False)
        pad = 0.6 if self._named else 0.015 * len(rows)
        ax.set_ylim(len(rows) - 1 + (0.25 if tall else pad), -0.9 if tall else -pad)
        if self.x_range:
            ax.set_xlim(self.x_range)
        if self._named:
            self._name_rows(ax, rows)
        else:
            self._name_sections(ax, rows)
        if not self._named and any(entry.overall for _, entry in placed):
            keys.insert(
                0, style.entry("Overall (pooled)", color="black", marker="D", markersize=4.5)
            )
        if keys:
            style.legend(ax, keys)

    def _draw_intervals(self, ax: Axes, placed: Sequence[tuple[int, Entry]]) -> None:
        first = placed[0][1]
        y, estimate, lower, upper = np.array(
            [(y, entry.estimate, entry.lower, entry.upper) for y, entry in placed], float
        ).T
        look: dict[str, Any] = {"color": style.colour(first.hue), "zorder": 3 + first.overall}
        look["rasterized"] = self._n_rows > _MOST_VECTORS
        if self._named or first.overall:
            look |= {} if self._named else {"color": "black"}
            ax.hlines(y, lower, upper, linewidth=1.4, **look)
            shape, size = ("D", 5.5) if first.overall else ("o", 4.5)
        else:
            ax.hlines(y, lower, upper, linewidth=min(1, 400 / self._n_rows), alpha=0.4, **look)
            shape, size = "o", 1.8
        ax.plot(estimate, y, shape, markersize=size, markeredgewidth=0, **look)

    def _draw_guides(self, ax: Axes, placed: Sequence[tuple[int, Entry]]) -> list[Artist]:
        keys: list[Artist] = []
        look: dict[str, Any]
        for index, (label, places) in enumerate(self.guides):
            look = style.MARGIN if index else style.GUIDE
            for place in places:
                ax.axvline(place, **look)
            keys.append(style.entry(label, **look))
        baselines = [(entry.baseline, y) for y, entry in placed if entry.baseline is not None]
        if len({x for x, _ in baselines}) == 1:
            x = baselines[0][0]
            keys.append(ax.axvline(x, label=f"{self.baseline} ({x:.3g})", **style.GUIDE))
        elif baselines:
            look = {"color": style.GREY, "markersize": 7 if self._named else 2}
            look["rasterized"] = self._n_rows > _MOST_VECTORS
            label = f"{self.baseline}, in each row"
            keys += ax.plot(*np.transpose(baselines), "|", label=label, **look)
        return keys

    def _name_rows(self, ax: Axes, rows: Sequence[tuple[str, Entry | None]]) -> None:
        ax.set_yticks(range(len(rows)), [label for label, _ in rows])
        beside: dict[str, Any] = {"textcoords": "offset points", "fontsize": style.TEXT_SIZE}
        for y, (tick, (_, entry)) in enumerate(zip(ax.get_yticklabels(), rows, strict=True)):
            if entry is None:
                tick.set_fontweight("bold")
            else:
                numbers = "no estimate"
                if entry.known and entry.estimate is not None:
                    numbers = with_limits(entry.estimate, entry.lower, entry.upper)
                place = ax.get_yaxis_transform()
                ax.annotate(numbers, (1, y), (8, 0), place, va="center", **beside)
            literal(tick)
        ax.annotate(self.names_heading, (0, 1), (-3.5, 2), "axes fraction", ha="right", **beside)
        ax.annotate(self.heading, (1, 1), (8, 2), "axes fraction", **beside)

    def _name_sections(self, ax: Axes, rows: Sequence[tuple[str, Entry | None]]) -> None:
        starts = [y for y, (_, entry) in enumerate(rows) if entry is None]
        starts = starts if len(starts) <= _MOST_NAMED else []
        middles = [(top + bottom) / 2 for top, bottom in pairwise([*starts, len(rows)])]
        ax.set_yticks(middles, [rows[y][0] for y in starts])
        for tick in ax.get_yticklabels():
            literal(tick)
        count = sum(entry is not None for _, entry in rows)
        ax.set_ylabel(f"{count:,} estimates, sorted", fontsize=style.LABEL_SIZE)


def _draw_histogram(ax: Axes, y: int, entry: Entry) -> None:
    assert entry.replicates is not None
    low, high = entry.replicates.min(), entry.replicates.max()
    if high - low > 1e-12:
        counts, edges = np.histogram(entry.replicates, _BINS)
        tops, colour = y - 0.8 * counts / counts.max(), style.colour(entry.hue)
        ax.stairs(tops, edges, baseline=y, fill=True, color=colour, alpha=0.35, linewidth=0)
