"""The look that all pictures share. It is set on each artist, never in Matplotlib's settings."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from itertools import product
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.legend import Legend
from matplotlib.lines import Line2D
from matplotlib.transforms import ScaledTranslation

from rocwise._report.plots.lettering import literal

LABEL_SIZE, TEXT_SIZE = 9.5, 8
GREY = "#707070"
#: Chance, baselines and other lines of reference.
GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": (0, (1, 2)), "zorder": 1}
MARGIN: dict[str, Any] = GUIDE | {"linestyle": (0, (5, 2))}
CUT: dict[str, Any] = GUIDE | {"linewidth": 1.2}
OTHER_GUIDE: dict[str, Any] = GUIDE | {"linestyle": "-"}
#: A little beyond 0 and 1, so that a curve along an edge stays clear of the frame.
UNIT = -0.015, 1.015

# Okabe and Ito's colours, less the yellow. Dashes and markers tell models apart in grey. Seven
# colours and eight dashes make 56 different lines.
_COLOURS = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#333333"
_DASHES = (), (4, 1.2), (5, 1, 1, 1), (1, 0.8), (8, 2), (2, 2), (4, 1, 1, 1, 1, 1), (8, 1, 3, 1)
_MARKERS = "os^DvPX"

#: Inches from the axes down to a legend that clears the ticks and the label.
_BELOW = 0.5


_PALETTE: ContextVar[Sequence[Any]] = ContextVar("palette", default=_COLOURS)


@contextmanager
def palette(colours: Sequence[Any] | None) -> Iterator[None]:
    token = _PALETTE.set(colours or _COLOURS)
    try:
        yield
    finally:
        _PALETTE.reset(token)


def colour(index: int) -> Any:
    colours = _PALETTE.get()
    return colours[index % len(colours)]


def line(index: int, width: float = 1.5) -> dict[str, Any]:
    dashes = _DASHES[index % len(_DASHES)]
    return {"color": colour(index), "linestyle": (0, dashes) if dashes else "-", "linewidth": width}


def marker(index: int, size: float = 6.5) -> dict[str, Any]:
    return {
        "marker": _MARKERS[index % len(_MARKERS)],
        "markersize": size,
        "markerfacecolor": colour(index),
        "markeredgecolor": "white",
        "markeredgewidth": 0.7,
    }


def dress(ax: Axes, x_label: str, y_label: str = "") -> None:
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=TEXT_SIZE, length=3)
    literal(ax.set_xlabel(x_label, fontsize=LABEL_SIZE))
    literal(ax.set_ylabel(y_label, fontsize=LABEL_SIZE))


def legend(
    ax: Axes, handles: Sequence[Artist], title: str = "", corners: Sequence[Any] = ()
) -> None:
    """In the first of `corners` where it hides no curve or band, or else under the axes."""
    key = ax.legend(
        handles,
        # Before Matplotlib 3.10, a label that starts with an underscore would hide its entry.
        ["-"] * len(handles),
        title=title or None,
        ncols=1 + (len(handles) > 16),
        fontsize=TEXT_SIZE,
        title_fontsize=TEXT_SIZE,
        alignment="left",
        edgecolor="none",
        framealpha=0.9,
        borderpad=0.3,
        handlelength=2.6,
        labelspacing=0.4,
        borderaxespad=0.2,
    )
    for text, handle in zip(key.get_texts(), handles, strict=True):
        text.set_text(str(handle.get_label()))
    for text in (key.get_title(), *key.get_texts()):
        literal(text)
    curves = [drawn for drawn in ax.lines if drawn.get_zorder() > GUIDE["zorder"]]
    # On small axes, covering part of a guide is better than leaving the axes.
    for lines, corner in product((ax.lines, curves), corners):
        key.set_loc(corner)
        if _is_clear(ax, key, lines):
            return
    key.set_loc("upper left")
    lowered = ax.transAxes + ScaledTranslation(0, -_BELOW, ax.figure.dpi_scale_trans)
    key.set_bbox_to_anchor((0, 0), lowered)


def _is_clear(ax: Axes, key: Legend, lines: Sequence[Line2D]) -> bool:
    ax.apply_aspect()
    box = key.get_window_extent()
    if box.width > ax.bbox.width or box.height > ax.bbox.height / 2:
        return False
    shapes = [(drawn, drawn.get_path()) for drawn in lines]
    areas = [(drawn, path) for drawn in ax.collections for path in drawn.get_paths()]
    return not any(
        drawn.get_transform().transform_path(path).intersects_bbox(box, filled)
        for paths, filled in ((shapes, False), (areas, True))
        for drawn, path in paths
    )


def entry(label: str, **look: Any) -> Line2D:
    """A line that is only for the legend."""
    return Line2D([], [], label=label, **look)
