"""The test of each model against scores that say nothing."""

import math
from typing import Any

import numpy as np

from rocwise._inference.distributions import p_values, resampled_p_values
from rocwise._inference.estimates import Estimates
from rocwise._inference.metric import Kind
from rocwise._inference.resamples import Resamples, Resampling
from rocwise._intervals.choose import choose, obstacle_to_tests, pivot
from rocwise._intervals.hypotheses import Verdict, no_verdict
from rocwise._intervals.pivots import Pivot
from rocwise._intervals.resampled import PERCENTILE
from rocwise._messages import InputError, arg
from rocwise._metrics.area import resampled_areas
from rocwise._options import Interval
from rocwise._ranking.points import points_of
from rocwise._ranking.ranking import Staircase, unsegmented


def against_chance(
    found: Estimates, resampling: Resampling, interval: Interval, conf_level: float
) -> list[Verdict]:
    metric, n_models = found.metric, found.values.shape[1]
    if not found.usable.any() or obstacle_to_tests(found):
        return [
            no_verdict(obstacle_to_tests(found) or found.obstacles.flat[0] or "no estimate")
        ] * n_models
    if found.apart:
        return [against_chance(own, resampling, interval, conf_level)[0] for own in found.apart]
    if metric.kind.is_area and found.sizes.plain and not found.mean:
        study, verdicts = found.source.study, []
        for score, ranking, value in zip(
            study.scores, study.rankings, found.values[0].tolist(), strict=True
        ):
            points = points_of(ranking, score.values, score.lower_is_positive)
            test = _mann_whitney if metric.kind is Kind.ROC else _permuted
            verdicts.append(test(value, points.tp, points.fp, metric, resampling))
        return verdicts
    if metric.curve == "pr" and not found.mean:
        raise InputError(
            f"{arg.against_chance} tests a precision-recall area by permuting the labels, which is "
            f"not valid with {arg.cluster} or {arg.weights}. Set {arg.metrics} to 'roc_auc' for "
            "this test."
        )
    if np.isnan(baseline := found.baseline).all():
        return [no_verdict("chance has no value of its own")] * n_models
    if choose(found, interval)[0] == PERCENTILE and interval == "published":
        counted = resampled_p_values(
            (np.array(found.replicates) - baseline[..., None])[0], "two-sided"
        )
        return [
            Verdict(x, None, p, "percentile") for x, p in np.c_[found.values[0], counted].tolist()
        ]
    own, method = Pivot(found.values, found.std_errors, found.df), "Wald"
    if interval != "published":
        own, method = pivot(found, interval, conf_level), "confidence interval"
    each = zip(
        own.statistic(baseline)[0].tolist(), own.p_values(null=baseline)[0].tolist(), strict=True
    )
    return [
        Verdict(z, None, p, method) if math.isfinite(z) else no_verdict("no spread")
        for z, p in each
    ]


def _mann_whitney(area: float, tp: Any, fp: Any, *_: Any) -> Verdict:
    """By the normal approximation, corrected for ties and continuity."""
    pairs, size = float(tp[-1] * fp[-1]), float(tp[-1] + fp[-1])
    ties = np.diff(tp + fp).astype(np.float64)
    variance = pairs / 12 * (size + 1 - np.sum(ties**3 - ties) / (size * (size - 1)))
    excess = (area - 0.5) * pairs
    shrunk = math.copysign(max(0.0, abs(excess) - 0.5), excess)
    z = shrunk / math.sqrt(variance) if shrunk else 0.0
    return Verdict(z, None, float(p_values(z, "two-sided")), "Mann-Whitney")


def _permuted(area: float, tp: Any, fp: Any, metric: Any, resampling: Resampling) -> Verdict:
    """Deal the labels out anew over the ranked rows, so that any row may be in either class."""
    from rocwise._resampling.draws import Shuffle
    from rocwise._resampling.statistics import plan_walk

    called = tp + fp
    rows = np.arange(called[-1])
    either = unsegmented(rows + rows.size, rows, Staircase(called[1:], called[:-1], called[1:]))
    shuffles = Resamples(Shuffle(rows.size, int(tp[-1]), resampling.seed), None, resampling)
    permuted = resampled_areas([metric], [plan_walk(either, None, None)], shuffles).ravel()
    p_value = resampled_p_values((area - permuted).round(12), "two-sided")
    return Verdict(area, None, float(p_value), "permutation")
