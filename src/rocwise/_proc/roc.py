"""One ROC curve and its areas, as pROC's `roc` and `auc` give them."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, Literal

import numpy as np

from rocwise._arrays import Array
from rocwise._messages import InputError, InputTypeError, warn
from rocwise._metrics.area import Area
from rocwise._metrics.roc import RocAuc, choose_partial
from rocwise._options import Focus, check_choice, check_flag, check_threads
from rocwise._proc.curve import RocCurve
from rocwise._proc.response import (
    CASE,
    CONTROL,
    Response,
    parse_formula,
    read_classes,
    read_vectors,
)
from rocwise._ranking.formulas import lost_pairs
from rocwise._ranking.ranges import choose_ranges, key_at, within
from rocwise._ranking.ranking import counted, staircase
from rocwise._ranking.sort import Keys, from_keys, sort_keys, to_keys
from rocwise._study.arguments import name_of
from rocwise._study.cohort import Cohort
from rocwise._threads import map_threads, worth

Direction = Literal["auto", "<", ">"]

BELOW_DIAGONAL = "Partial AUC correction not defined for ROC curves below the diagonal."


def roc(
    labels: Any = None,
    scores: Any = None,
    *,
    data: Any = None,
    controls: Any = None,
    cases: Any = None,
    levels: Sequence[Any] | None = None,
    direction: Direction = "auto",
    na_rm: bool = True,
    threads: int | None = None,
) -> RocCurve:
    """Build a ROC curve: ``roc(labels, scores)``, ``roc("y ~ x", data)`` or by class.

    Thresholds lie midway between the distinct scores. The area is the share of pairs in which the
    case outranks the control, a tie counting half.

    Parameters
    ----------
    controls, cases
        Each class's scores, in place of `labels` and `scores`.
    levels
        The controls' label, then the cases'. By default the first two in sorted or category order,
        except that plain words such as "case" and "control" mean what they say.
    direction
        "<" if cases score higher, ">" if lower. "auto" is "<" unless the controls' median is the
        greater, which flatters a weak marker: name the direction if you know it.
    na_rm
        Drop rows with a missing value. If False, they are an error.

    Examples
    --------
    >>> import rocwise as rw
    >>> curve = rw.roc(controls=[1, 2, 4], cases=[3, 5, 6])
    >>> curve.direction, round(curve.auc, 4)
    ('<', 0.8889)
    """
    check_choice("direction", direction, Direction)
    check_flag("na_rm", na_rm)
    by_class = controls is not None or cases is not None
    if isinstance(labels, str) and "~" in labels and (scores is None) != (data is None):
        (labels, scores), data = parse_formula(labels), data if scores is None else scores
    given = (controls, cases) if by_class else (labels, scores)
    extra = by_class and any(value is not None for value in (labels, scores, data, levels))
    if extra or given[0] is None or given[1] is None:
        raise InputError(
            "Pass `labels` and `scores`, or a formula and its data, or only `controls` and `cases`."
        )
    if by_class:
        response, values, warnings = read_classes(controls, cases, na_rm)
    else:
        response, (values,), warnings = read_vectors(labels, [scores], data, levels, na_rm)
    name = name_of(scores, "score")
    return build_curve(response, values, direction, name, threads, warnings, by_class)


def build_curve(
    response: Response,
    values: Array,
    direction: Direction,
    name: str,
    threads: int | None,
    warnings: Sequence[str] = (),
    by_class: bool = False,
) -> RocCurve:
    """From the scores of all input rows."""
    rows = response.rows(CASE), response.rows(CONTROL)

    def count_range(limits: tuple[Array, Array]) -> tuple[Keys, Keys, float]:
        cases, controls = (
            sort_keys(to_keys(values.compress(within(values, limits, own)))) for own in rows
        )
        return cases, controls, lost_pairs(*counted(staircase(cases, controls))[1:]).sum()

    ranges = choose_ranges(values, rows[0], worth(check_threads(threads), values.size))
    cases, controls, losses = zip(*map_threads(count_range, ranges, len(ranges)), strict=True)
    n_cases = n_controls = 0
    lost = sum(losses)
    for of_cases, of_controls in zip(cases, controls, strict=True):
        lost += lost_pairs(n_controls, of_cases.size, 0)  # to the controls of higher ranges
        n_cases, n_controls = n_cases + of_cases.size, n_controls + of_controls.size
    of_control = _median(controls, values.dtype, "control", response.levels[0])
    of_case = _median(cases, values.dtype, "case", response.levels[1])
    if direction == "auto":
        direction = "<" if of_control <= of_case else ">"
    lost = lost if direction == "<" else n_cases * n_controls - lost
    control, case = response.levels
    return RocCurve(
        auc=float(RocAuc().value(lost, n_cases, n_controls)),
        direction=direction,
        levels=response.levels,
        warnings=warn(warnings),
        _cohort=Cohort(case, (control,), n_cases, n_controls, response.dropped()),
        _name=name,
        _response=response,
        _by_class=by_class,
        _values=values.copy(),
        _ranges=(cases, controls),
    )


def _median(ranges: Sequence[Keys], dtype: Any, kind: str, level: Any) -> float | Fraction:
    """Of a class's sorted keys, whose ends also show whether all scores are finite."""
    size = sum(keys.size for keys in ranges)
    if not size:
        raise InputError(
            f"No {kind} observation. No row of the class {level!r} has a score: pass complete rows "
            "of both classes."
        )
    places = 0, size - 1, (size - 1) // 2, size // 2
    keys = np.array([key_at(ranges, place) for place in places])
    highest, lowest, a, b = from_keys(keys, dtype).tolist()
    if math.isinf(highest) or math.isinf(lowest):
        raise InputError(
            "Infinite values(s) in predictor, cannot build a valid ROC curve. Replace them with "
            "finite scores, or use `compare`, which ranks them like any number."
        )
    if isinstance(a, int):
        return Fraction(a + b, 2)
    return (a + b) / 2 if math.isfinite(a + b) else a / 2 + b / 2


def auc(
    curve: RocCurve,
    *,
    partial_auc: tuple[float, float] | None = None,
    focus: Focus = "specificity",
    correct: bool = False,
) -> float:
    """The area under a curve, or under the part where `focus` lies within `partial_auc`.

    `correct` applies McClish's (1989) correction, which puts the diagonal at 0.5 and the best
    curve at 1. Below the diagonal it gives NaN, with a warning.

    Examples
    --------
    >>> import rocwise as rw
    >>> curve = rw.roc(controls=[1, 2, 4, 6, 9], cases=[3, 5, 7, 8, 10])
    >>> round(rw.auc(curve, partial_auc=(0.4, 0.8)), 12)
    0.28
    """
    check_curve("curve", curve)
    area, warnings = area_of(curve, choose_area(partial_auc, focus, correct))
    warn(warnings)
    return area


def check_curve(name: str, curve: Any) -> None:
    if not isinstance(curve, RocCurve):
        raise InputTypeError(
            f"`{name}` is of type {type(curve).__name__}. Pass the result of `roc`."
        )


def choose_area(partial_auc: Any, focus: Focus, correct: bool) -> Area:
    """Over the whole range, neither the focus nor the correction changes the area."""
    partial = choose_partial((0, 1) if partial_auc is None else partial_auc, focus, correct)
    return partial if partial and partial_auc is not None else RocAuc()


def area_of(curve: RocCurve, metric: Area) -> tuple[float, list[str]]:
    if metric.region is None:
        return curve.auc, []
    area = metric.of(curve._steps).item()
    if getattr(metric, "correct", False) and area < 0.5 - 1e-14:
        return math.nan, [BELOW_DIAGONAL]
    return area, []
