"""Which pictures each kind of result has in a report. The first is its figure when saved alone."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Literal

from rocwise._output.plots import of_curves, of_cutoffs
from rocwise._output.plots.canvas import Picture
from rocwise._output.plots.of_areas import AreaPictures

if TYPE_CHECKING:
    from rocwise._results.base import Result
    from rocwise._results.cutoffs import Cutoffs

#: With more models, bands hide each other, and a picture for each would bury the tables.
_FEW_MODELS = 6


def pictures(result: "Result", cutoffs: "Cutoffs | None" = None) -> Iterator[Picture]:
    """Each is computed only when it is reached. `cutoffs` are those that a report found itself."""
    # By name, because the result classes import this package.
    choices: dict[str, Callable[[Any], Iterator[Picture]]] = {
        "Comparison": lambda result: _of_areas(result, cutoffs),
        "AucBoot": _of_bootstrap,
        "AucDelong": lambda result: _of_areas(result, banded=False),
        "Cutoffs": _of_cutoffs,
        "RocCurve": lambda result: iter([of_curves.picture(result)]),
        "AucInterval": lambda result: iter([of_curves.interval(result)]),
        "RocTest": lambda result: iter([of_curves.pair(result)]),
        "DiagnosticTests": lambda result: iter([of_cutoffs.two_by_two(result)]),
    }
    return choices[type(result).__name__](result)


def _of_areas(
    result: Any, cutoffs: "Cutoffs | None" = None, banded: bool = True
) -> Iterator[Picture]:
    areas = AreaPictures(result, cutoffs)
    few = len(result._source.names) <= _FEW_MODELS
    kind: Literal["roc", "pr"]
    for kind in ("roc", "pr"):
        if metrics := areas.suited(kind):
            yield areas.curves(kind, metrics, "pointwise" if banded and few else None)
    if asked_for := getattr(result, "cutoffs", None):
        yield from _by_threshold(asked_for)
    if result._key or not few:
        yield from map(areas.forest, areas.metrics)
    if areas.has_differences:
        yield from map(areas.differences, areas.metrics)


def _of_bootstrap(result: Any) -> Iterator[Picture]:
    areas = AreaPictures(result)
    yield from map(areas.distribution, areas.metrics)
    yield from _of_areas(result)


def _of_cutoffs(result: "Cutoffs") -> Iterator[Picture]:
    yield of_cutoffs.picture(result, "roc", None)
    yield from _by_threshold(result)


def _by_threshold(result: "Cutoffs") -> Iterator[Picture]:
    sample = result._source.sample
    if sample and len(sample.scores) <= _FEW_MODELS:
        for model in range(len(sample.scores)):
            yield of_cutoffs.by_threshold(result._source, model, result)
