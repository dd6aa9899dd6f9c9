"""The results' `plot` methods.

The modules `of_*` turn a result into a `Picture`, by way of `curves`, `forest` or `thresholds`,
which know nothing of results. `canvas` puts a picture on axes or in a file.
"""

from typing import TYPE_CHECKING

from matplotlib.axes import Axes

from rocwise._options import Focus
from rocwise._output.plots import of_curves, of_cutoffs
from rocwise._output.plots.canvas import show
from rocwise._output.plots.curves import BandKind
from rocwise._output.plots.of_areas import AreaPictures

if TYPE_CHECKING:
    from rocwise._results.areas import AucBoot, AucDelong
    from rocwise._results.comparison import Comparison
    from rocwise._results.curve import RocCurve
    from rocwise._results.curve_inference import AucInterval, RocTest
    from rocwise._results.cutoffs import Cutoffs
    from rocwise._results.two_by_two import DiagnosticTests


def areas(
    result: "Comparison | AucBoot | AucDelong",
    kind: str,
    *,
    ax: Axes | None,
    metric: str | None,
    band: BandKind | None,
    model: str | None = None,
) -> Axes:
    return show(AreaPictures(result).picture(kind, metric, band, model), ax)


def cutoffs(result: "Cutoffs", kind: str, *, ax: Axes | None, model: str | None) -> Axes:
    return show(of_cutoffs.picture(result, kind, model), ax)


def curve(
    result: "RocCurve",
    kind: str,
    *,
    ax: Axes | None,
    band: BandKind | None,
    partial_auc: tuple[float, float] | None,
    focus: Focus,
) -> Axes:
    return show(of_curves.picture(result, kind, band, partial_auc, focus), ax)


def interval(result: "AucInterval", *, ax: Axes | None) -> Axes:
    return show(of_curves.interval(result), ax)


def pair(result: "RocTest", *, ax: Axes | None) -> Axes:
    return show(of_curves.pair(result), ax)


def two_by_two(result: "DiagnosticTests", *, ax: Axes | None) -> Axes:
    return show(of_cutoffs.two_by_two(result), ax)
