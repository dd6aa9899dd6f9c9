"""Intervals and tests for curves, as pROC's `ci.auc` and `roc.test` give them."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from rocwise._analyses.pairing import pair, together, two_curves
from rocwise._analyses.roc import (
    Direction,
    area_of,
    check_curve,
    choose_area,
)
from rocwise._arrays import Floats
from rocwise._messages import InputError, warn
from rocwise._metrics.areas import Metric, RocAuc
from rocwise._options import Alternative, Focus, check_choice, check_flag, check_fraction
from rocwise._results.curve import RocCurve
from rocwise._results.curve_inference import AucInterval, RocTest
from rocwise._uncertainty.design import require_interval, shortfall
from rocwise._uncertainty.distributions import percentile_limits, quantiles
from rocwise._uncertainty.evidence import Difference, Evidence, denoised
from rocwise._uncertainty.findings import Plan, assess
from rocwise._uncertainty.ranked import Ranked, Resampling, choose_resampling, complete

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
    how = choose_resampling(boot_n, boot_stratified, seed, threads)
    require_interval(shortfall(curve._sample))
    estimate, warnings = area_of(curve, metric)
    warnings += [PERFECT_CURVE] * (curve.auc == 1)
    median = None
    if method == "delong":
        evidence = _delong([curve], how)
        lower, upper = evidence.limits(0, "wald", conf_level)
        variance = evidence.std_error(0) ** 2
    else:
        (replicates,) = _bootstrap([[curve]], metric, how)
        warnings += [LOST_RESAMPLES] * (replicates.size < how.boot_n)
        lower, upper = percentile_limits(replicates, conf_level)
        median, variance = float(quantiles(replicates, 0.5)[0]), float(replicates.var(ddof=1))
    return AucInterval(
        estimate=estimate,
        conf_int=(float(lower), float(upper)),
        conf_level=conf_level,
        variance=variance,
        median=median,
        warnings=warn(warnings),
        _cohort=curve._cohort,
        _curve=curve,
        **_settings(method, metric, how),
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
    how = choose_resampling(boot_n, boot_stratified, seed, threads)
    curves, warnings = two_curves(first, second, third, data, levels, direction, how.threads)
    warnings += [PERFECT_CURVES] * all(curve.auc == 1 for curve in curves)
    pairable = pair(*curves, how.threads)
    if paired is not None and check_flag("paired", paired) and not pairable:
        raise InputError(
            "The paired ROC test cannot be applied to unpaired curves. Build both from the same "
            "labels in the same order, or leave `paired` out."
        )
    warnings += [SEEM_PAIRED] * bool(pairable and paired is not None and not paired)
    paired = bool(pairable) if paired is None else bool(paired)
    curves = pairable if paired and pairable else curves
    for curve in curves:
        require_interval(shortfall(curve._sample))
    (area1, warned1), (area2, warned2) = (area_of(curve, metric) for curve in curves)
    warnings += warned1 + warned2

    if method == "bootstrap":
        a, b = _bootstrap([curves] if paired else [curves[:1], curves[1:]], metric, how)
        warnings += [f"{how.boot_n - a.size} {LOST_RESAMPLES}"] * (a.size < how.boot_n)
        difference = Difference(*denoised(area1 - area2, float((a - b).std(ddof=1))), math.inf)
    else:
        warnings += [DIRECTIONS_DIFFER] * (curves[0].direction != curves[1].direction)
        difference = _delong(curves, how).difference(0, 1) if paired else _unpaired(curves, how)
    has_interval = paired and method == "delong"
    return RocTest(
        estimate=(area1, area2),
        statistic=difference.statistic,
        p_value=difference.p_value(alternative),
        df=difference.df if difference.df < math.inf else None,
        conf_int=difference.limits(conf_level) if has_interval else None,
        conf_level=conf_level if has_interval else None,
        paired=paired,
        alternative=alternative,
        warnings=warn(warnings),
        _curves=curves,
        **_settings(method, metric, how),
    )


def _choose_metric(method: CurveMethod, partial_auc: Any, focus: Focus, correct: bool) -> Metric:
    check_choice("method", method, CurveMethod)
    if method == "delong" and partial_auc is not None:
        raise InputError(
            'DeLong method is not supported for partial AUC. Use method="bootstrap" instead.'
        )
    return choose_area(partial_auc, focus, correct)


def _settings(method: CurveMethod, metric: Metric, how: Resampling) -> dict[str, Any]:
    drawn = {"boot_n": how.boot_n, "seed": how.seed, "_how": how}
    return {"method": method, "_metric": metric} | (
        drawn if method == "bootstrap" else dict.fromkeys(drawn)
    )


def _delong(curves: Sequence[RocCurve], how: Resampling) -> Evidence:
    return assess(together(curves), Plan((RocAuc(),), (), True, how)).evidence[0]


def _unpaired(curves: Sequence[RocCurve], how: Resampling) -> Difference:
    """With pROC's form of the Welch-Satterthwaite degrees of freedom."""
    variances = [_delong([curve], how).std_error(0) ** 2 for curve in curves]
    parts = sum(v**2 / (len(c._sample) - 1) for v, c in zip(variances, curves, strict=True))
    df = sum(variances) ** 2 / parts if parts else math.inf
    return Difference(curves[0].auc - curves[1].auc, math.sqrt(sum(variances)), df)


def _bootstrap(studies: Sequence[Sequence[RocCurve]], metric: Metric, how: Resampling) -> Floats:
    """Each curve's replicates. The curves of a study are paired, and share their draws."""
    from rocwise._resampling.engine import resample
    from rocwise._resampling.r_stream import RStream
    from rocwise._resampling.statistics import Areas

    sizes: list[int] = []
    walks = []
    for curves in studies:
        sample = together(curves)
        units = np.arange(len(sample))
        if not how.stratified:  # R then draws from the rows in their input order.
            units = curves[0]._response.kept().argsort(kind="stable")
        walks += Ranked(sample, how.threads).walks(every_step=False, units=units + sum(sizes))
        sizes += [sample.n_negative, sample.n_positive] if how.stratified else [len(sample)]
    draws, areas = RStream(sizes, how.seed), Areas(walks, [metric])
    # The stream is serial, so more threads than this would only wait for it.
    return complete(areas.read(resample(draws, areas, how.boot_n, min(how.threads, 3)))[0])
