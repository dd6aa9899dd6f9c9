"""From the user's options to metrics."""

from collections.abc import Iterable
from typing import Any

from rocwise._messages import InputError, arg
from rocwise._metrics.areas import (
    AveragePrecision,
    Metric,
    PartialAuc,
    PrAuc,
    PrecisionMetric,
    RocAuc,
)
from rocwise._options import (
    Focus,
    MetricName,
    check_choice,
    check_flag,
    check_fraction,
    check_pair,
)


def choose_partial(partial_auc: Any, focus: Focus, correct: bool) -> PartialAuc | None:
    check_choice("focus", focus, Focus)
    check_flag("correct", correct)
    if partial_auc is None:
        if correct or focus != "specificity":
            raise InputError(
                f"{arg.focus} and {arg.correct} apply to a partial area. Give {arg.partial_auc}."
            )
        return None
    limits = check_pair("partial_auc", partial_auc, f"the range of {focus}, such as (0.9, 1)")
    low, high = sorted(check_fraction("partial_auc", limit, closed=True) for limit in limits)
    if low == high:
        raise InputError(f"{arg.partial_auc} is {partial_auc!r}. Pass two different limits.")
    return PartialAuc(low, high, focus, correct)


def choose_metrics(
    names: str | Iterable[str], partial: PartialAuc | None, prevalence: float | None = None
) -> tuple[Metric, ...]:
    """The named metrics. A partial area's range adds that metric, if it is not named."""
    wanted = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    for name in wanted:
        check_choice("metrics", name, MetricName)
    if partial:
        wanted.append(partial.name)
    elif "partial_auc" in wanted:
        raise InputError(f"The metric 'partial_auc' needs its range. Give {arg.partial_auc} too.")
    if not wanted:
        raise InputError(f"{arg.metrics} is empty. Name at least one, such as 'roc_auc'.")
    prevalence = None if prevalence is None else check_fraction("prevalence", prevalence)
    known = RocAuc(), PrAuc(prevalence), AveragePrecision(prevalence), partial
    by_name: dict[object, Metric] = {metric.name: metric for metric in known if metric}
    return tuple(by_name[name] for name in dict.fromkeys(wanted))


def check_prevalence_applies(metrics: Iterable[Metric], prevalence: float | None) -> None:
    if prevalence is not None and not any(isinstance(m, PrecisionMetric) for m in metrics):
        raise InputError(
            f"{arg.prevalence} changes no ROC area. Add 'pr_auc' or 'average_precision' to the "
            "metrics, or leave it out."
        )
