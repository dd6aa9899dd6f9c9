"""The points of each kind of curve, with their limits."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rocwise._arrays import Floats, quietly
from rocwise._inference.bands import affordable, curve_bands
from rocwise._inference.estimation import estimate
from rocwise._messages import InputError
from rocwise._metrics.calibration import calibration_curve
from rocwise._metrics.cutoff_options import MAX_THRESHOLDS
from rocwise._metrics.cutoff_rules import Fixed
from rocwise._metrics.measures import NetBenefit
from rocwise._options import CurveKind, check_choice, check_fraction
from rocwise._ranking.points import points_of
from rocwise._ranking.trace import precision
from rocwise._results.analysis import Analysis
from rocwise._results.frames import frame_of

if TYPE_CHECKING:
    import polars as pl

_AXES = {
    "roc": ("fpr", "sensitivity"),
    "pr": ("recall", "precision"),
    "calibration": ("predicted", "observed"),
    "decision": ("threshold", "net_benefit"),
}


class Line(NamedTuple):
    model: str
    x: Floats
    y: Floats
    lower: Any = np.nan
    upper: Any = np.nan
    #: The table's columns before the axes.
    keys: dict[str, Any] = {}


def curve_table(
    analysis: Analysis, kind: CurveKind, conf_level: float, thresholds: Any
) -> "pl.DataFrame":
    import polars as pl

    check_choice("kind", kind, CurveKind)
    frames = []
    for model, *numbers, keys in lines(analysis, kind, conf_level, thresholds):
        columns = keys | dict(zip([*_AXES[kind], "lower", "upper"], numbers, strict=True))
        own = frame_of(
            {name: np.broadcast_to(values, numbers[0].shape) for name, values in columns.items()}
        )
        frames.append(own.select(pl.lit(model).alias("model"), pl.all()))
    return pl.concat(frames)


@quietly
def lines(
    analysis: Analysis, kind: CurveKind, conf_level: float, thresholds: Any = None
) -> list[Line]:
    check_thresholds_apply(kind, thresholds)
    if kind == "decision":
        return _decisions(analysis, conf_level, _check_risks(thresholds))
    if kind != "calibration":
        return list(_ranked(analysis, kind, conf_level))
    study, plan = analysis.rows(kind), analysis.plan
    return [
        Line(
            name,
            *calibration_curve(
                study, model, plan.prevalence, plan.resampling.stratified, conf_level
            ),
        )
        for model, name in enumerate(analysis.names)
    ]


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


def _decisions(analysis: Analysis, conf_level: float, risks: Floats) -> list[Line]:
    study, plan, everyone = analysis.rows("decision"), analysis.plan, Fixed(0.0)
    metrics = [
        NetBenefit(rule=rule, risk=risk, prevalence=plan.prevalence)
        for risk in risks.tolist()
        for rule in (Fixed(risk), everyone)
    ]
    found = estimate(study, metrics, (), plan.resampling)
    numbers = np.array([(own.values, *own.limits("score", conf_level)) for own in found[::2]])[
        :, :, 0
    ].T
    return [
        *(Line(name, risks, *own) for name, own in zip(analysis.names, numbers, strict=True)),
        Line("Treat all", risks, np.array([own.values[0, 0] for own in found[1::2]])),
        Line("Treat none", risks, np.zeros(risks.size)),
    ]


def _ranked(analysis: Analysis, kind: CurveKind, conf_level: float) -> Iterator[Line]:
    """A point for each score. Without the rows, those that a picture would show."""
    study, plan = analysis.study, analysis.plan

    def line(name: str, fpr: Floats, tpr: Floats, keys: dict[str, Any]) -> Line:
        if kind == "roc":
            return Line(name, fpr, tpr, keys=keys)
        return Line(
            name,
            tpr,
            np.where(fpr + tpr, precision(fpr, tpr, analysis.prevalence), np.nan),
            keys=keys,
        )

    if study is None:
        for name, (trace,) in zip(analysis.names, analysis.traces, strict=True):
            yield line(name, *trace, {"threshold": np.nan})
        return
    cells, bands = study.by_fold or study, None
    if cells is study:
        bands = curve_bands(
            kind, study, affordable(study, plan.resampling), conf_level, plan.prevalence
        )
    for model, (score, ranking) in enumerate(zip(cells.scores, cells.rankings, strict=True)):
        for segment in range(len(cells.counts)):
            points = points_of(ranking, score.values, score.lower_is_positive, segment)
            points = points.weighted(ranking, cells.weights, segment)
            keys = {"fold": np.array(study.folds.levels[segment], object)} if study.folds else {}
            never = -np.inf if score.lower_is_positive else np.inf
            keys["threshold"] = np.append(never, score.on_axis(points.scores))
            own = line(score.name, points.fp / points.fp[-1], points.tp / points.tp[-1], keys)
            if bands:
                lower, upper = (np.interp(own.x, bands[model].x, edge) for edge in bands[model][1:])
                own = own._replace(lower=np.minimum(lower, own.y), upper=np.maximum(upper, own.y))
            yield own
