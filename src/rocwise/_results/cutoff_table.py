"""The table of `cutoffs`: every measure and limit belongs to the threshold that it gives.

A threshold that was chosen from the data makes its table look better than it will do in use. The
bootstrap estimates that optimism, and the limits take in those of the table without it.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rocwise._arrays import Array, Floats, quietly
from rocwise._inference.distributions import percentile_limits
from rocwise._inference.estimates import Estimates
from rocwise._inference.estimation import estimate
from rocwise._inference.proportions import proportion_limits
from rocwise._inference.resamples import Resamples, bootstrap, count_lost
from rocwise._inference.shapes import Plan
from rocwise._metrics.confusion import Measure
from rocwise._metrics.cutoff_rules import Chosen, Cutoff, Required, Rule
from rocwise._metrics.means import Sums
from rocwise._metrics.measures import (
    NegativeRatio,
    Npv,
    PositiveRatio,
    Ppv,
    Sensitivity,
    Specificity,
    YoudenJ,
)
from rocwise._metrics.table import rates_of, sums_of
from rocwise._results import tables
from rocwise._results.analysis import Keys
from rocwise._results.frames import Sheet, column
from rocwise._study.score import Threshold
from rocwise._study.study import Study

if TYPE_CHECKING:
    from rocwise._resampling.statistics import Corners

MEASURES = Sensitivity, Specificity, Ppv, Npv, PositiveRatio, NegativeRatio, YoudenJ
#: One measure's columns.
Line = dict[str, Any]
_CORRECTED = Sensitivity, Specificity, YoudenJ


@dataclass(frozen=True)
class Cuts:
    """The cut-offs of some segments."""

    rule: Cutoff
    keys: Keys
    estimates: list[Estimates]
    study: Study
    sheet: Sheet
    #: For each model and segment.
    thresholds: list[list[Threshold]]
    #: The resamples that lacked a class.
    n_lost: int


@quietly
def tabulate(
    study: Study, keys: Keys, key: Any, rule: Cutoff, plan: Plan, conf_level: float
) -> Cuts:
    """`key` names the cut-off, if it is one of several."""
    kinds = (kind for kind in MEASURES if not (plan.lacks_prevalence and kind.uses_prevalence))
    measures = [kind(rule=rule, prevalence=plan.prevalence) for kind in kinds]
    estimates = estimate(study, measures, (), plan.resampling)
    thresholds = [rule.thresholds(study, model) for model in range(len(study.scores))]
    lines = {"threshold": _threshold_line(thresholds), **_count_lines(study, rule, estimates[0])}
    for found in estimates:
        lower, upper = found.limits("score", conf_level)
        method = found.masked(found.metric.interval(found), None)
        lines[found.metric.name] = (
            _line(found.values, lower, upper, method)
            | tables.fraction_columns(found)
            | {"note": column(found.shortfalls)}
        )
    keep, n_lost = None, 0
    if isinstance(rule, Chosen):
        usable, notes = estimates[-1].usable[:, :1], column(estimates[-1].shortfalls)
        resamples = bootstrap(study, plan.resampling)
        corners = rule.resampled(study, resamples)
        _allow_for_choice(lines, study, rule, corners, estimates, conf_level)
        if isinstance(rule, Required):
            lines |= _interpolated(study, rule, corners, conf_level, resamples)
            for name in Sensitivity.name, Specificity.name:
                lines[f"{name}_at_threshold"] = lines[name]
        # Where no cut-off can be chosen, one empty row says why.
        first = {
            name: np.where(usable, cells, np.array(None))
            for name, cells in lines["threshold"].items()
        }
        lines["threshold"] = first | {"note": notes}
        keep = usable[..., None] | (np.arange(len(lines)) == 0)
        n_lost = count_lost(np.isnan(corners.tpr[usable[:, 0], 0]))
    start = score_columns(study)
    columns = [
        "estimate",
        "lower",
        "upper",
        "method",
        "numerator",
        "denominator",
        "category",
        *(["note"] if keys else []),
    ]
    blocks = [
        {**start, "measure": measure, **{name: line.get(name) for name in columns}}
        for measure, line in lines.items()
    ]
    first_columns = keys if key is None else {"cutoff": [key] * len(study.counts), **keys}
    sheet = Sheet(first_columns, estimates[0].values.shape, blocks, keep)
    return Cuts(rule, keys, estimates, study, sheet, thresholds, n_lost)


def score_columns(study: Study) -> dict[str, Array]:
    """Each score's model and, if there are any, its run."""
    runs = (
        {"run": np.array([s.run and s.run.name for s in study.scores], object)}
        if study.root.has_runs
        else {}
    )
    return {"model": np.array([score.model for score in study.scores], object), **runs}


def _line(*cells: object) -> Line:
    return dict(zip(("estimate", "lower", "upper", "method"), cells, strict=False))


def _threshold_line(thresholds: list[list[Threshold]]) -> Line:
    numbers = [[threshold.number for threshold in own] for own in thresholds]
    names = [[t.text if t.named else None for t in own] for own in thresholds]
    return {"estimate": np.array(numbers).T, "category": np.array(names, object).T}


def counts_called(study: Study, rule: Rule, found: Estimates) -> Floats:
    """The negative and the positive rows, without their weights: (2, segments, models)."""
    if study.weights is None:
        return found.details[:2]
    models = range(len(study.scores))
    return np.stack([study.by_class(rule.called(study, model)) for model in models], axis=-1)


def _count_lines(study: Study, rule: Rule, found: Estimates) -> dict[str, Line]:
    fp, tp = counts_called(study, rule, found)
    negatives, positives = study.counts.T[..., None]
    counts = {"tp": tp, "fp": fp, "fn": positives - tp, "tn": negatives - fp}
    return {name: _line(count) for name, count in counts.items()}


def _allow_for_choice(
    lines: dict[str, Line],
    study: Study,
    rule: Chosen,
    corners: "Corners",
    estimates: list[Estimates],
    conf_level: float,
) -> None:
    lost, steps = np.isnan(corners.tpr), corners.step.astype(np.intp)
    on_data, ends = np.empty((2, *steps.shape)), []
    for model, choice in enumerate(rule.choices(study)):
        on_data[::-1, :, model] = choice.rates(steps[:, model])
        ends.append(choice.limits(steps[:, model], lost[:, model], conf_level))
    lower, upper = np.stack(ends, axis=-1)
    chosen = np.array(lines["threshold"]["estimate"])
    lines["threshold"] |= _line(chosen, np.fmin(lower, chosen), np.fmax(upper, chosen), "bootstrap")

    # How much better a resample's own cut-off does there than on the data.
    excess = np.where(lost, 0, np.array([corners.corner_fpr, corners.corner_tpr]) - on_data)
    optimism = excess.sum(axis=-1) / (~lost).sum(axis=-1)
    observed = Sums(*estimates[0].details)
    fpr, tpr, prevalence = rates_of(observed)
    shares = sums_of(*(np.array([fpr, tpr]) - optimism).clip(0, 1), prevalence)
    corrected = Sums(*(share * (observed.negatives + observed.positives) for share in shares))
    of_j = tpr - fpr - YoudenJ(rule=rule).of(corrected)
    lines["optimism"] = _line(of_j, None, None, "bootstrap")
    for found in estimates:
        measure, line = found.metric, lines[found.metric.name]
        assert isinstance(measure, Measure)
        lower, upper = found.bounded(measure.limits_at(corrected, found, conf_level))
        line["lower"], line["upper"] = np.fmin(line["lower"], lower), np.fmax(line["upper"], upper)
        line["method"] = np.array(measure.interval(found), object) + ", widened"
    for kind in _CORRECTED:
        value = kind(rule=rule).of(corrected)
        lines[f"{kind.name}_corrected"] = lines[kind.name] | {
            "estimate": value,
            "numerator": None,
            "denominator": None,
        }


def _interpolated(
    study: Study, rule: Required, corners: "Corners", conf_level: float, resamples: Resamples
) -> dict[str, Line]:
    """pROC's point of the curve at exactly the requirement, which no threshold need reach."""
    observed = rule.resampled(study, resamples, observed=True)
    value, replicates = (c.tpr if rule.of_fp else 1 - c.fpr for c in (observed, corners))
    value, (lower, upper) = value[..., 0], percentile_limits(replicates, conf_level)
    # Where the resamples cannot vary, exact binomial limits stand in.
    still, rows = ~(upper - lower > 1e-12), study.sizes.classes.effective[:, [int(rule.of_fp)]]
    exact = proportion_limits(value * rows, rows, "exact", conf_level)
    lower, upper = np.where(still, exact, (lower, upper))
    # A requirement that not one row may miss is also met by the useless end of the curve.
    lower = np.where(rule.rows_to_spare(study)[:, None] < 1, 0.0, np.minimum(lower, value))
    name = f"{'sensitivity' if rule.of_fp else 'specificity'}_interpolated"
    method = np.where(still, "exact", "bootstrap")
    return {name: _line(value, lower, np.maximum(upper, value), method)}
