"""Where a picture goes: onto the user's axes, a new pyplot figure, or into a file's bytes."""

import io
import re
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import is_color_like
from matplotlib.figure import Figure

from rocwise._messages import InputError, InputTypeError, arg
from rocwise._report.document import printable
from rocwise._report.plots import style
from rocwise._report.plots.lettering import literal

_DPI = 300
#: Inches left clear around everything drawn.
_MARGIN = 0.08
_COMPRESSED = {"pil_kwargs": {"compression": "tiff_lzw"}}
#: Left in, dates would make each saving of a picture differ from the last.
_SAVING: dict[str, Any] = {
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
    "tif": _COMPRESSED,
    "tiff": _COMPRESSED,
}
#: Black on white whatever the user's theme, and without the Type 3 fonts that journals refuse.
_FOR_PAPER: Any = {
    name: value for name, value in matplotlib.rcParamsDefault.items() if name.endswith("color")
} | {"pdf.fonttype": 42, "savefig.transparent": False}
_SETTINGS_LOCK = threading.Lock()
_RANDOM_ID = re.compile(rb'(?:(?<=id=")|(?<=href="#)|(?<=url\(#))[a-z]+[0-9a-f]{10}\b')


@dataclass(frozen=True)
class Picture:
    """Checked and computed already, so that a refusal leaves no half-drawn figure behind."""

    draw: Callable[[Axes], None]
    #: Of the axes alone, in inches. A new figure is then fitted around their labels and legend.
    size: tuple[float, float]
    caption: str
    #: For the notes of its report: the pictures that were left out.
    notes: Sequence[str] = ()

    def noting(self, notes: Sequence[str]) -> "Picture":
        return replace(self, notes=[*self.notes, *notes])

    def dressed(self, title: Any, colors: Any) -> "Picture":
        """With the user's title, and colours in the order of the legend."""
        colours = check_colors(colors)

        def draw(ax: Axes) -> None:
            with style.palette(colours):
                self.draw(ax)
            if title is not None:
                # It clears the headings over a forest plot's columns.
                literal(
                    ax.set_title(
                        printable(str(title)),
                        fontsize=style.LABEL_SIZE + 1.5,
                        pad=16 if ax.texts else 8,
                    )
                )

        return replace(self, draw=draw)

    def show(self, ax: Axes | None) -> Axes:
        if ax is None:
            from matplotlib import pyplot

            figure = pyplot.figure()
            ax = _fitted(self, figure)
            # From here on the layout makes room for whatever the user adds, such as a title.
            figure.set_layout_engine("constrained")
        elif isinstance(ax, Axes):
            self.draw(ax)
        else:
            raise InputTypeError(
                f"`ax` is of type {type(ax).__name__}. Pass one Matplotlib `Axes`."
            )
        return ax


def check_colors(colors: Any) -> list[Any] | None:
    if colors is None:
        return None
    colours = list(colors) if np.iterable(colors) and not isinstance(colors, str) else [colors]
    if not (colours and all(map(is_color_like, colours))):
        raise InputError(f"{arg.colors} is {colors!r}. Pass colours such as 'navy' or '#D55E00'.")
    return colours


class Image(NamedTuple):
    data: bytes
    #: In inches.
    width: float
    height: float


def render(picture: Picture, kind: str) -> Image:
    """By the extension. Without pyplot, which keeps figures and is not for threads."""
    file, options = io.BytesIO(), _SAVING.get(kind, {})
    with _SETTINGS_LOCK, matplotlib.rc_context(_FOR_PAPER):
        figure = Figure()
        _fitted(picture, figure)
        figure.savefig(file, format=kind, dpi=_DPI // 2 if kind == "svg" else _DPI, **options)
    data = _numbered_ids(file.getvalue()) if kind == "svg" else file.getvalue()
    return Image(data, figure.get_figwidth(), figure.get_figheight())


def _fitted(picture: Picture, figure: Figure) -> Axes:
    """Draw at the picture's own size, then grow the figure, so that no name squeezes the axes."""
    figure.set_layout_engine("none")
    figure.set_size_inches(picture.size)
    ax = figure.add_subplot()
    ax.set_position((0, 0, 1, 1))
    picture.draw(ax)
    extent = ax.get_tightbbox()
    assert extent is not None
    left, bottom, width, height = extent.padded(_MARGIN * figure.dpi).bounds
    figure.set_size_inches(width / figure.dpi, height / figure.dpi)
    inner_width, inner_height = (side * figure.dpi for side in picture.size)
    ax.set_position((-left / width, -bottom / height, inner_width / width, inner_height / height))
    ax.set_in_layout(True)  # Placing the axes by hand took them out.
    return ax


def _numbered_ids(svg: bytes) -> bytes:
    numbers: dict[bytes, int] = {}
    return _RANDOM_ID.sub(lambda found: b"id%d" % numbers.setdefault(found[0], len(numbers)), svg)
