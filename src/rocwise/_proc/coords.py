"""The points of a ROC curve with their measures, as pROC's `coords` gives them."""

from typing import Any, Literal

import numpy as np
import polars as pl

from rocwise._messages import InputError
from rocwise._metrics import measures
from rocwise._metrics.confusion import Measure
from rocwise._metrics.table import Table
from rocwise._options import BestMethod, check_choice
from rocwise._proc.curve import RocCurve
from rocwise._proc.roc import check_curve
from rocwise._ranking import formulas
from rocwise._ranking.best import best_points, choose_criterion
from rocwise._study.columns import to_column


def coords(
    curve: RocCurve,
    x: Any = "all",
    *,
    best_method: BestMethod = "youden",
    best_weights: tuple[float, float] = (1, 0.5),
) -> pl.DataFrame:
    """Tabulate the "best" points of a curve, "all" of them, or those at given thresholds.

    Every column comes from integer counts, and all points that tie for best are returned. With
    ``best_weights = (cost, prevalence)`` and r = (1 - prevalence) / (cost prevalence), `youden` is
    sensitivity + r specificity, and `closest_topleft` is (1 - sensitivity)^2 + r (1 -
    specificity)^2.

    Examples
    --------
    >>> import rocwise as rw
    >>> curve = rw.roc([0, 1, 0, 1, 0, 1], [1, 2, 3, 4, 5, 6])
    >>> rw.coords(curve, "best")["threshold"].to_list()
    [1.5, 3.5, 5.5]
    """
    check_curve("curve", curve)
    criterion, points = choose_criterion(best_method, best_weights), curve._points
    positives, negatives, ratio = curve.n_positive, curve.n_negative, float(criterion.ratio)
    if isinstance(x, str):
        check_choice("x", x, Literal["best", "all"])
        at = np.arange(points.tp.size - 1, -1, -1)
        if x == "best":
            at = best_points(points.tp, points.fp, positives, negatives, criterion)[::-1]
        thresholds = points.thresholds(at)
    else:
        column = to_column("`x`", [x] if np.isscalar(x) else x)
        if column.kind != "number" or column.missing is not None or not len(column):
            raise InputError("`x` is empty or not all numbers. Pass thresholds, 'best' or 'all'.")
        thresholds = column.values.astype(np.float64)
        at = points.at(thresholds)

    tp, fp = points.tp.take(at), points.fp.take(at)
    t, fpr = Table(tp, fp, positives - tp, negatives - fp), fp / negatives
    with np.errstate(divide="ignore", invalid="ignore"):
        first = _columns(t, measures.Sensitivity, measures.Specificity, measures.Accuracy)
        columns = {
            "threshold": thresholds,
            **first,
            **{name: getattr(t, name) for name in ("tn", "tp", "fn", "fp")},
            **_columns(t, measures.Npv, measures.Ppv),
            "fpr": fpr,
            **_columns(t, measures.PositiveRatio, measures.NegativeRatio),
            "youden": first["sensitivity"] + ratio * first["specificity"],
            "closest_topleft": 0 - formulas.merit(t.fn / positives, fpr, ratio, topleft=True),
        }
    return pl.DataFrame([pl.Series(name, values) for name, values in columns.items()])


def _columns(table: Table, *kinds: type[Measure]) -> dict[str, Any]:
    return {kind.name: kind.of_table(table) for kind in kinds}
