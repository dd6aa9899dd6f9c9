"""How scores are spread in each class: the positives above a line, and the negatives below."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.patches import Patch

from rocwise._arrays import Floats
from rocwise._report.plots import style
from rocwise._report.plots.canvas import Picture
from rocwise._report.plots.lettering import literal
from rocwise._report.plots.thresholds import name_categories

_OPACITIES = {"Positives (up)": 0.9, "Negatives (down)": 0.4}


class Spread(NamedTuple):
    edges: Floats
    #: Each bin's share of the positives, and of the negatives: (2, bins).
    shares: Floats


def draw_spread(ax: Axes, spread: Spread, level: float, height: float, index: int) -> None:
    heights = spread.shares * (height / (spread.shares.max() or 1))
    for own, sign, opacity in zip(heights, (1, -1), _OPACITIES.values(), strict=True):
        ax.stairs(
            level + sign * own,
            spread.edges,
            baseline=level,
            fill=True,
            color=style.colour(index),
            alpha=opacity,
        )


@dataclass(frozen=True)
class SpreadChart:
    x_label: str
    names: Sequence[str]
    spreads: Sequence[Spread]
    #: Each model's place among all, which sets its colour.
    indices: Sequence[int]
    #: For each model.
    thresholds: Sequence[Sequence[float]]
    #: What the positions from 1 stand for, if they are not numbers.
    categories: Sequence[str] | None = None

    def picture(self, caption: str) -> Picture:
        return Picture(self._draw, (4.0, min(8.0, 1.0 + 0.9 * len(self.names))), caption)

    def _draw(self, ax: Axes) -> None:
        style.dress(ax, self.x_label)
        tint = style.colour(self.indices[0]) if len(self.names) == 1 else style.GREY
        keys = [
            Patch(color=tint, alpha=alpha, linewidth=0, label=label)
            for label, alpha in _OPACITIES.items()
        ]
        for row, (spread, index, own) in enumerate(
            zip(self.spreads, self.indices, self.thresholds, strict=True)
        ):
            draw_spread(ax, spread, -row, 0.46, index)
            for x in own:
                ax.plot([x, x], [-row - 0.46, 0.46 - row], **style.CUT)
        ax.set_yticks(range(0, -len(self.names), -1), self.names)
        for tick in ax.get_yticklabels():
            literal(tick)
        if self.categories:
            name_categories(ax, self.spreads[0].edges[1:] - 0.5, self.categories)
        cuts = [style.entry("Cut-off", **style.CUT)] if any(self.thresholds) else []
        style.legend(ax, [*keys, *cuts])
