"""The pictures of curves, their intervals and tests, and of a 2x2 table."""

from collections.abc import Iterable, Sequence
from itertools import starmap
from typing import Any, Literal, Protocol

from rocwise._inference.resamples import choose_resampling
from rocwise._messages import InputError
from rocwise._metrics.area import Area
from rocwise._metrics.precision import PrAuc
from rocwise._metrics.roc import RocAuc, choose_partial
from rocwise._options import BandKind, Focus, check_choice
from rocwise._ranking.points import Points
from rocwise._ranking.ranking import Steps
from rocwise._ranking.trace import join, trace
from rocwise._report.numbers import level_text
from rocwise._report.plots import style
from rocwise._report.plots.canvas import Picture
from rocwise._report.plots.forest import Entry, Forest
from rocwise._report.plots.lettering import short, with_limits
from rocwise._results.charts import Curves, Traced, by_threshold, check_band
from rocwise._study.study import Study


class Drawable(Protocol):
    """What a picture needs of a `RocCurve`."""

    @property
    def _name(self) -> str: ...
    @property
    def _study(self) -> Study: ...
    @property
    def _steps(self) -> Steps: ...
    @property
    def _points(self) -> Points: ...


def of_curve(
    curve: Drawable,
    kind: Any = "roc",
    band: BandKind | None = None,
    partial_auc: tuple[float, float] | None = None,
    focus: Focus = "specificity",
) -> Picture:
    check_choice("kind", kind, Literal["roc", "pr", "thresholds"])
    check_band(band, kind)
    partial = choose_partial(partial_auc, focus, False)
    if partial and kind != "roc":
        raise InputError(f"`partial_auc` is for ROC curves, and `kind` is {kind!r}. Leave it out.")
    if kind == "thresholds":
        if band:
            raise InputError("`band` is for the `kind` 'roc' or 'pr'. Leave it out.")
        return by_threshold(curve._study.scores[0], curve._points)
    areas = [RocAuc() if kind == "roc" else PrAuc(), *([partial] if partial else [])]
    drawn = _traced(curve, "; ".join(with_limits(area.of(curve._steps).item()) for area in areas))
    heading = "; ".join(area.title for area in areas)
    curves = Curves(kind, [drawn], _prevalence(curve), heading, areas[-1].region)
    if band:  # A curve has no seed of its own, and the same call should draw the same band.
        curves = curves.banded(
            band, [(curve._study, 0)], choose_resampling(1000, False, 1, None), 0.95
        )
    return curves.picture()


def of_areas(curves: Sequence[Drawable], limits: Sequence[Any], area: Area, aside: str) -> Picture:
    """`limits` has each curve's estimate, with any limits."""
    suffixes = (" 1", " 2") if curves[1:] and curves[0]._name == curves[1]._name else ("", "")
    drawn = list(map(_traced, curves, starmap(with_limits, limits), suffixes))
    heading = f"{area.title} ({aside.replace('delong', 'DeLong')})"
    return Curves("roc", drawn, _prevalence(curves[0]), heading, area.region).picture()


def of_table(rows: Iterable[Sequence[Any]], conf_level: float) -> Picture:
    """Each row is a title, an estimate and its limits."""
    level, entries = level_text(conf_level), list(starmap(Entry, rows))
    forest = Forest([("", entries)], "Proportion", f"Estimate ({level} CI)", x_range=style.UNIT)
    return forest.picture(f"Measures of accuracy, with {level} confidence intervals.")


def _traced(curve: Drawable, numbers: str, suffix: str = "") -> Traced:
    traces = [join([trace(curve._steps, _prevalence(curve))])]
    return Traced(f"{short(curve._name)}{suffix}: {numbers}", traces)


def _prevalence(curve: Drawable) -> float:
    return curve._study.sizes.prevalence.item()
