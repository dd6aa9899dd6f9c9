"""The pictures of curves, their intervals and tests, and of a 2x2 table."""

from typing import Any, Literal

from rocwise._inference.resamples import choose_resampling
from rocwise._messages import InputError
from rocwise._metrics.precision import PrAuc
from rocwise._metrics.roc import RocAuc, choose_partial
from rocwise._options import BandKind, Focus, check_choice
from rocwise._proc.area_results import AucInterval, RocTest
from rocwise._proc.curve import RocCurve
from rocwise._proc.two_by_two import DiagnosticTests
from rocwise._ranking.trace import join, trace
from rocwise._report.numbers import level_text, p_text
from rocwise._report.plots import style
from rocwise._report.plots.canvas import Picture
from rocwise._report.plots.forest import Entry, Forest
from rocwise._report.plots.lettering import short, with_limits
from rocwise._results.charts import Curves, Traced, by_threshold, check_band


def of_curve(
    curve: RocCurve,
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


def of_interval(result: AucInterval) -> Picture:
    curve, metric = result._curve, result._metric
    drawn = _traced(curve, with_limits(result.estimate, *result.conf_int))
    heading = f"{metric.title} ({level_text(result.conf_level)} {_method(result.method)} CI)"
    return Curves("roc", [drawn], _prevalence(curve), heading, metric.region).picture()


def of_test(result: RocTest) -> Picture:
    curves, metric = result._curves, result._metric
    suffixes = (" 1", " 2") if curves[0]._name == curves[1]._name else ("", "")
    drawn = list(map(_traced, curves, map(with_limits, result.estimate), suffixes))
    p = p_text(result.p_value)
    p = f"p < {p[1:]}" if p.startswith("<") else f"p = {p}"
    sides = "" if result.alternative == "two-sided" else ", one-sided"
    heading = f"{metric.title} ({_method(result.method)}{sides} {p})"
    return Curves("roc", drawn, _prevalence(curves[0]), heading, metric.region).picture()


def of_table(result: DiagnosticTests) -> Picture:
    rows = {row["measure"]: row for row in result._tables()["estimates"]}
    shown = ["sensitivity", "specificity", "ppv", "npv", "accuracy"]
    shown += [name for name in rows if name.endswith("_at_prevalence")]
    entries = [
        Entry(result._title(name), *(rows[name][key] for key in ("estimate", "lower", "upper")))
        for name in shown
    ]
    level = level_text(result.conf_level)
    forest = Forest([("", entries)], "Proportion", f"Estimate ({level} CI)", x_range=style.UNIT)
    return forest.picture(f"Measures of accuracy, with {level} confidence intervals.")


def _method(method: str) -> str:
    return "DeLong" if method == "delong" else method


def _traced(curve: RocCurve, numbers: str, suffix: str = "") -> Traced:
    traces = [join([trace(curve._steps, _prevalence(curve))])]
    return Traced(f"{short(curve._name)}{suffix}: {numbers}", traces)


def _prevalence(curve: RocCurve) -> float:
    return curve.n_positive / (curve.n_positive + curve.n_negative)
