"""Where a picture goes: onto the user's axes, a new pyplot figure, or into a file's bytes."""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rocwise._messages import InputTypeError

_DPI = 300
#: Inches left clear around everything drawn.
_MARGIN = 0.08
#: Left in, these would make each saving of a picture differ from the last.
_UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_RANDOM_ID = re.compile(rb'(?:(?<=id=")|(?<=href="#)|(?<=url\(#))[a-z]+[0-9a-f]{10}\b')


@dataclass(frozen=True)
class Picture:
    """Checked and computed already, so that a refusal leaves no half-drawn figure behind."""

    draw: Callable[[Axes], None]
    #: Of the axes alone, in inches. A new figure is then fitted around their labels and legend.
    size: tuple[float, float]
    caption: str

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


class Image(NamedTuple):
    data: bytes
    #: In inches.
    width: float
    height: float


def render(picture: Picture, kind: str) -> Image:
    """As "png", "svg" or "pdf". Without pyplot, which keeps figures and is not for threads."""
    figure, file = Figure(), io.BytesIO()
    _fitted(picture, figure)
    figure.savefig(file, format=kind, dpi=_DPI, metadata=_UNDATED.get(kind))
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
