"""The points of each kind of curve, with their limits."""

from collections.abc import Iterator
from itertools import groupby, product
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rocwise._arrays import Array, Floats, quietly
from rocwise._inference.distributions import t_value
from rocwise._inference.estimation import estimate
from rocwise._inference.shapes import Plan
from rocwise._intervals.bands import affordable, curve_bands
from rocwise._intervals.choose import limits
from rocwise._messages import InputError
from rocwise._metrics.calibration import calibration_curve
from rocwise._metrics.cutoff_options import MAX_THRESHOLDS
from rocwise._metrics.cutoff_rules import Fixed
from rocwise._metrics.measures import NetBenefit
from rocwise._options import CurveKind, check_choice, check_fraction
from rocwise._ranking.points import points_of
from rocwise._ranking.trace import precision
from rocwise._results.analysis import Analysis, Series
from rocwise._results.frames import frame_of
from rocwise._study.study import Study

if TYPE_CHECKING:
    import polars as pl

_AXES = {
    "roc": ("fpr", "sensitivity"),
    "pr": ("recall", "precision"),
    "calibration": ("predicted", "observed"),
    "decision": ("threshold", "net_benefit"),
}


TREAT_ALL, TREAT_NONE = "Treat all", "Treat none"


class Line(NamedTuple):
    #: The table's columns before the axes.
    keys: dict[str, Any]
    x: Floats
    y: Floats
    lower: Any = np.nan
    upper: Any = np.nan


def curve_table(
    analysis: Analysis, kind: CurveKind, conf_level: float, thresholds: Any
) -> "pl.DataFrame":
    check_choice("kind", kind, CurveKind)
    analysis.check_prevalence(kind)
    found = lines(analysis, kind, conf_level, thresholds)
    names = [*_AXES[kind], "lower", "upper"]
    rows = [keys | dict(zip(names, numbers, strict=True)) for keys, *numbers in found]
    return frame_of(
        {
            name: np.concatenate(
                [
                    np.broadcast_to(_cells(row.get(name)), line.x.shape)
                    for row, line in zip(rows, found, strict=True)
                ]
            )
            for name in rows[0]
        }
    )


def _cells(value: Any) -> Array:
    return value if isinstance(value, np.ndarray) else np.array(value, object)


@quietly
def lines(
    analysis: Analysis, kind: CurveKind, conf_level: float, thresholds: Any = None
) -> list[Line]:
    """For each series, or each of its folds. A decision curve's lines of reference follow."""
    check_thresholds_apply(kind, thresholds)
    if kind == "decision":
        return _decisions(analysis, conf_level, _check_risks(thresholds))
    if kind != "calibration":
        return list(_ranked(analysis, kind, conf_level))
    return [calibration_line(own, analysis.plan, conf_level) for own in analysis.series(kind)]


def calibration_line(series: Series, plan: Plan, conf_level: float) -> Line:
    from scipy.special import expit

    curve = calibration_curve(
        series.study, series.place, plan.prevalence, plan.resampling.stratified
    )
    df = curve.df + (np.inf if plan.interval == "published" else 0)
    reach = t_value(conf_level, df) * curve.std_errors
    return Line(series.keys, curve.predicted, *expit(curve.logits + np.outer([0, -1, 1], reach)))


def check_thresholds_apply(kind: str, thresholds: Any) -> None:
    if thresholds is not None and kind != "decision":
        raise InputError("`thresholds` is for the `kind` 'decision'. Leave it out.")


def _check_risks(thresholds: Any) -> Floats:
    if thresholds is None:
        return np.arange(1, 100) / 100
    given = np.ravel(thresholds).tolist()
    if not 1 <= len(given) <= MAX_THRESHOLDS:
        raise InputError(
            f"`thresholds` has {len(given):,} values. Pass from 1 to {MAX_THRESHOLDS:,}."
        )
    return np.unique([check_fraction("thresholds", risk) for risk in given])


def _by_study(analysis: Analysis, kind: str) -> Iterator[tuple[Study, list[Series]]]:
    for study, own in groupby(analysis.series(kind), attrgetter("study")):
        yield study, list(own)


def _decisions(analysis: Analysis, conf_level: float, risks: Floats) -> list[Line]:
    plan, everyone, found = analysis.plan, Fixed(0.0), []
    of_all: dict[Any, Line] = {}
    metrics = [
        NetBenefit(rule=rule, risk=risk, prevalence=plan.prevalence)
        for risk in risks.tolist()
        for rule in (Fixed(risk), everyone)
    ]
    for study, each in _by_study(analysis, "decision"):
        estimates = estimate(study, metrics, (), plan.resampling)
        numbers = np.array(
            [
                (own.values, *limits(own, plan.curve_interval, conf_level)[:2])
                for own in estimates[::2]
            ]
        )
        found += [
            Line(series.keys, risks, *own)
            for series, own in ((series, numbers[:, :, 0, series.place].T) for series in each)
        ]
        keys = {"group": each[0].group, "outcome": study.outcome, "model": TREAT_ALL}
        of_all.setdefault(
            (study.outcome, each[0].group),
            Line(keys, risks, np.array([own.values[0, 0] for own in estimates[1::2]])),
        )
    return [*found, *of_all.values(), Line({"model": TREAT_NONE}, risks, np.zeros(risks.size))]


def _ranked(analysis: Analysis, kind: CurveKind, conf_level: float) -> Iterator[Line]:
    """A point for each score. Without the rows, those that a picture would show."""
    plan = analysis.plan

    def line(keys: dict[str, Any], fpr: Floats, tpr: Floats, prevalence: float) -> Line:
        if kind == "roc":
            return Line(keys, fpr, tpr)
        return Line(keys, tpr, np.where(fpr + tpr, precision(fpr, tpr, prevalence), np.nan))

    if analysis.study is None:
        for name, trace in zip(analysis.names, analysis.stored_traces or [], strict=True):
            yield line({"model": name, "threshold": np.nan}, *trace, analysis.prevalence)
        return
    for study, each in _by_study(analysis, kind):
        cells, bands = study.by_fold or study, None
        if cells is study and study.sizes.fewest > 1:
            bands = curve_bands(
                kind,
                study,
                affordable(study, plan.resampling),
                conf_level,
                plan.prevalence,
                published=plan.interval == "published",
            )
        for series, segment in product(each, np.flatnonzero(cells.counts.all(axis=1)).tolist()):
            score, ranking = cells.scores[series.place], cells.rankings[series.place]
            points = points_of(ranking, score.values, score.lower_is_positive, segment)
            points = points.weighted(ranking, cells.weights, segment)
            keys = series.keys | ({"fold": study.folds.levels[segment]} if study.folds else {})
            keys["threshold"] = np.append(
                -np.inf if score.lower_is_positive else np.inf, score.on_axis(points.scores)
            )
            prevalence = plan.prevalence or cells.sizes.prevalence[segment].item()
            own = line(keys, points.fp / points.fp[-1], points.tp / points.tp[-1], prevalence)
            if bands:
                x, *edges = bands[series.place]
                lower, upper = (np.interp(own.x, x, edge) for edge in edges)
                own = own._replace(lower=np.minimum(lower, own.y), upper=np.maximum(upper, own.y))
            yield own
