"""The pictures of `roc`, `ci_auc` and `roc_test`."""

from typing import TYPE_CHECKING, Any, Literal

from rocwise._messages import InputError
from rocwise._metrics.areas import Metric, PartialAuc, PrAuc
from rocwise._metrics.choice import choose_partial
from rocwise._metrics.trace import join, trace
from rocwise._options import Focus, check_choice
from rocwise._output.plots import thresholds
from rocwise._output.plots.canvas import Picture
from rocwise._output.plots.curves import BandKind, Chart, Curve, check_band
from rocwise._output.plots.lettering import short, with_limits
from rocwise._output.summary import METRIC_TITLES, level_text, p_text
from rocwise._uncertainty.ranked import Ranked, choose_resampling

if TYPE_CHECKING:
    from rocwise._results.curve import RocCurve
    from rocwise._results.curve_inference import AucInterval, RocTest


def picture(
    curve: "RocCurve",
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
        return thresholds.picture(curve._sample.scores[0], curve._points)
    areas = {"roc_auc": curve.auc} if kind == "roc" else {"pr_auc": PrAuc(None).of(curve._steps)}
    if partial:
        areas[partial.name] = partial.of(curve._steps)
    heading = "; ".join(METRIC_TITLES[name] for name in areas)
    drawn = _curve(curve, "; ".join(map(with_limits, areas.values())))
    chart = Chart(kind, [drawn], _prevalence(curve), heading, partial)
    if band:
        # A curve has no seed of its own, and the same call should draw the same band.
        how = choose_resampling(1000, False, 1, None)
        chart = chart.banded(band, Ranked(curve._sample, how.threads), how, 0.95)
    return chart.picture()


def interval(result: "AucInterval") -> Picture:
    drawn = _curve(result._curve, with_limits(result.estimate, *result.conf_int))
    heading = f"{METRIC_TITLES[result._metric.name]} ({level_text(result.conf_level)} CI)"
    partial = _partial(result._metric)
    return Chart("roc", [drawn], _prevalence(result._curve), heading, partial).picture()


def pair(result: "RocTest") -> Picture:
    alike = result._curves[0]._name == result._curves[1]._name
    curves = [
        _curve(curve, with_limits(area), f" {place}" * alike)
        for place, curve, area in zip((1, 2), result._curves, result.estimate, strict=True)
    ]
    p = p_text(result.p_value)
    p = f"p < {p[1:]}" if p.startswith("<") else f"p = {p}"
    test = "DeLong" if result.method == "delong" else result.method
    sides = "" if result.alternative == "two-sided" else ", one-sided"
    heading = f"{METRIC_TITLES[result._metric.name]} ({test}{sides} {p})"
    partial = _partial(result._metric)
    return Chart("roc", curves, _prevalence(result._curves[0]), heading, partial).picture()


def _curve(curve: "RocCurve", numbers: str, suffix: str = "") -> Curve:
    traced = join([trace(curve._steps, _prevalence(curve))])
    return Curve(f"{short(curve._name)}{suffix}: {numbers}", [traced])


def _prevalence(curve: "RocCurve") -> float:
    return curve.cases.size / (curve.cases.size + curve.controls.size)


def _partial(metric: Metric) -> PartialAuc | None:
    return metric if isinstance(metric, PartialAuc) else None
