"""Intervals and tests for curves, as pROC's `ci.auc` and `roc.test` give them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from rocwise._arrays import Floats
from rocwise._inference.distributions import percentile_limits, quantiles
from rocwise._inference.estimates import Estimates, all_pairs
from rocwise._inference.estimation import estimate, require_interval
from rocwise._inference.resamples import Resamples, Resampling, choose_resampling, count_lost
from rocwise._intervals.normal import DELONG
from rocwise._intervals.normal import paired as paired_differences
from rocwise._intervals.pivots import Pivot, denoised
from rocwise._messages import InputError, warn
from rocwise._metrics.area import Area, resampled_areas
from rocwise._metrics.roc import RocAuc
from rocwise._options import Alternative, Focus, check_choice, check_flag, check_fraction
from rocwise._proc.area_results import AucInterval, RocTest
from rocwise._proc.curve import RocCurve
from rocwise._proc.pairing import pair, together, two_curves
from rocwise._proc.roc import Direction, area_of, check_curve, choose_area

CurveMethod = Literal["delong", "bootstrap"]

PERFECT_CURVE = "ci.auc() of a ROC curve with AUC == 1 is always 1-1 and can be misleading."
PERFECT_CURVES = (
    "roc.test() of two ROC curves with AUC == 1 has always p.value = 1 and can be misleading."
)
LOST_RESAMPLES = "NA value(s) produced during bootstrap were ignored."
SEEM_PAIRED = "The ROC curves seem to be paired. Consider performing a paired roc.test."
DIRECTIONS_DIFFER = "DeLong's test should not be applied to ROC curves with a different direction."


def ci_auc(
    curve: RocCurve,
    *,
    conf_level: float = 0.95,
    method: CurveMethod = "delong",
    boot_n: int = 2000,
    boot_stratified: bool = True,
    seed: int | None = None,
    partial_auc: tuple[float, float] | None = None,
    focus: Focus = "specificity",
    correct: bool = False,
    threads: int | None = None,
) -> AucInterval:
    """A confidence interval for a curve's area.

    "delong" gives normal limits, clipped to [0, 1]. "bootstrap" gives percentile limits from the
    resamples that R draws after ``set.seed(seed)``, and can do a partial area (see `auc`).

    Examples
    --------
    >>> import rocwise as rw
    >>> curve = rw.roc([1, 0, 1, 0, 1, 0, 0], [3, 3, 2, 2, 2, 1, 1])
    >>> rw.ci_auc(curve).conf_int
    (0.2892..., 1.0)
    """
    check_curve("curve", curve)
    conf_level = check_fraction("conf_level", conf_level, closed=True)
    metric = _choose_metric(method, partial_auc, focus, correct)
    resampling = choose_resampling(boot_n, boot_stratified, seed, threads)
    require_interval(curve._study)
    area, warnings = area_of(curve, metric)
    if curve.auc == 1:
        warnings.append(PERFECT_CURVE)
    median = None
    if method == "delong":
        found = _delong([curve], resampling)
        limits, variance = (DELONG.limits(found, conf_level)[:2], found.std_errors.item() ** 2)
    else:
        (replicates,) = _bootstrap([[curve]], metric, resampling)
        if replicates.size < resampling.boot_n:
            warnings.append(LOST_RESAMPLES)
        limits = percentile_limits(replicates, conf_level)
        median, variance = float(quantiles(replicates, 0.5)[0]), float(replicates.var(ddof=1))
    return AucInterval(
        estimate=area,
        conf_int=(limits[0].item(), limits[1].item()),
        conf_level=conf_level,
        variance=variance,
        median=median,
        warnings=warn(warnings),
        _cohort=curve._cohort,
        _curve=curve,
        **_settings(method, metric, resampling),
    )


def roc_test(
    first: Any,
    second: Any,
    third: Any = None,
    /,
    *,
    method: CurveMethod = "delong",
    paired: bool | None = None,
    alternative: Alternative = "two-sided",
    conf_level: float = 0.95,
    boot_n: int = 2000,
    boot_stratified: bool = True,
    seed: int | None = None,
    partial_auc: tuple[float, float] | None = None,
    focus: Focus = "specificity",
    correct: bool = False,
    data: Any = None,
    levels: Sequence[Any] | None = None,
    direction: Direction = "auto",
    threads: int | None = None,
) -> RocTest:
    """Test two areas for equality: ``roc_test(curve1, curve2)`` or ``(labels, s1, s2)``.

    Curves with the same labels in the same order are paired, and are then compared on the rows
    where both have a score. The statistic is the first area less the second, over its standard
    error by DeLong's method or from the resamples that R draws after ``set.seed(seed)``.

    `data`, `levels` and `direction` are for the second form, and mean what they do in `roc`.

    Examples
    --------
    >>> import rocwise as rw
    >>> labels = [0, 0, 0, 0, 0, 1, 1, 1, 1, 1]
    >>> a, b = [1, 2, 3, 4, 7, 5, 6, 8, 9, 10], [2, 9, 4, 7, 5, 1, 8, 3, 10, 6]
    >>> round(rw.roc_test(labels, a, b).p_value, 6)
    0.079411
    """
    check_choice("alternative", alternative, Alternative)
    check_choice("direction", direction, Direction)
    conf_level = check_fraction("conf_level", conf_level, closed=True)
    metric = _choose_metric(method, partial_auc, focus, correct)
    resampling = choose_resampling(boot_n, boot_stratified, seed, threads)
    curves, warnings = two_curves(first, second, third, data, levels, direction, resampling.threads)
    if all(curve.auc == 1 for curve in curves):
        warnings.append(PERFECT_CURVES)
    pairable = pair(*curves, resampling.threads)
    if paired is not None and check_flag("paired", paired) and not pairable:
        raise InputError(
            "The paired ROC test cannot be applied to unpaired curves. Build both from the same "
            "labels in the same order, or leave `paired` out."
        )
    if pairable and paired is not None and not paired:
        warnings.append(SEEM_PAIRED)
    paired = bool(pairable) if paired is None else bool(paired)
    curves = pairable if paired and pairable else curves
    for curve in curves:
        require_interval(curve._study)
    (area1, warned1), (area2, warned2) = (area_of(curve, metric) for curve in curves)
    warnings += warned1 + warned2

    if method == "bootstrap":
        a, b = _bootstrap([curves] if paired else [curves[:1], curves[1:]], metric, resampling)
        if a.size < resampling.boot_n:
            warnings.append(f"{resampling.boot_n - a.size} {LOST_RESAMPLES}")
        difference = _pivot(area1 - area2, (a - b).std(ddof=1), math.inf)
    else:
        if curves[0].direction != curves[1].direction:
            warnings.append(DIRECTIONS_DIFFER)
        difference = (_paired if paired else _unpaired)(curves, resampling)
    has_interval, df = paired and method == "delong", difference.df.item()
    lower, upper = difference.limits(conf_level)
    return RocTest(
        estimate=(area1, area2),
        statistic=difference.statistic().item(),
        p_value=difference.p_values(alternative).item(),
        df=df if df < math.inf else None,
        conf_int=(lower.item(), upper.item()) if has_interval else None,
        conf_level=conf_level if has_interval else None,
        paired=paired,
        alternative=alternative,
        warnings=warn(warnings),
        _curves=curves,
        **_settings(method, metric, resampling),
    )


def _choose_metric(method: CurveMethod, partial_auc: Any, focus: Focus, correct: bool) -> Area:
    check_choice("method", method, CurveMethod)
    if method == "delong" and partial_auc is not None:
        raise InputError(
            'DeLong method is not supported for partial AUC. Use method="bootstrap" instead.'
        )
    return choose_area(partial_auc, focus, correct)


def _settings(method: CurveMethod, metric: Area, resampling: Resampling) -> dict[str, Any]:
    drawn = {"boot_n": resampling.boot_n, "seed": resampling.seed, "_resampling": resampling}
    return {"method": method, "_metric": metric} | (
        drawn if method == "bootstrap" else dict.fromkeys(drawn)
    )


def _delong(curves: Sequence[RocCurve], resampling: Resampling) -> Estimates:
    return estimate(together(curves, resampling.threads), [RocAuc()], (), resampling)[0]


def _pivot(difference: float, std_error: float, df: float) -> Pivot:
    values, std_errors = denoised(np.array([difference]), np.array([std_error]))
    return Pivot(values, std_errors, np.array([df]))


def _paired(curves: Sequence[RocCurve], resampling: Resampling) -> Pivot:
    """pROC lets the limits pass -1 and 1."""
    found = paired_differences("normal", _delong(curves, resampling), all_pairs(2))
    return replace(found, bounds=(-math.inf, math.inf))


def _unpaired(curves: Sequence[RocCurve], resampling: Resampling) -> Pivot:
    """With pROC's form of the Welch-Satterthwaite degrees of freedom."""
    variances = [_delong([curve], resampling).std_errors.item() ** 2 for curve in curves]
    parts = sum(v**2 / (len(c._study) - 1) for v, c in zip(variances, curves, strict=True))
    df = sum(variances) ** 2 / parts if parts else math.inf
    return _pivot(curves[0].auc - curves[1].auc, math.sqrt(sum(variances)), df)


def _bootstrap(
    samples: Sequence[Sequence[RocCurve]], metric: Area, resampling: Resampling
) -> Floats:
    """Each curve's replicates. The curves of a sample are paired, and share their draws."""
    from rocwise._resampling.r_stream import RStream
    from rocwise._resampling.statistics import plan_walk

    sizes: list[int] = []
    walks = []
    for curves in samples:
        study = together(curves, resampling.threads)
        units = np.arange(len(study))
        if not resampling.stratified:  # R then draws from the rows in their input order.
            units = curves[0]._response.kept().argsort(kind="stable")
        walks += [plan_walk(r.seamless, units + sum(sizes), None) for r in study.rankings]
        sizes += study.counts[0].tolist() if resampling.stratified else [len(study)]
    # The stream is serial, so more threads than this would only wait for it.
    resampling = resampling._replace(threads=min(resampling.threads, 3))
    draws = Resamples(RStream(sizes, resampling.seed), None, resampling)
    replicates = resampled_areas([metric], walks, draws)[0, 0]
    both = replicates.sum(axis=0, keepdims=True)
    return replicates[:, ~np.isnan(both[0])] if count_lost(np.isnan(both)) else replicates
