"""The metrics that can be asked for by name."""

from collections.abc import Iterable
from typing import Any

from rocwise._inference.metric import Metric
from rocwise._messages import InputError, arg, listing
from rocwise._metrics.precision import AveragePrecision, PrAuc
from rocwise._metrics.roc import PartialAuc, RocAuc, choose_partial
from rocwise._options import Focus, check_fraction

METRICS: list[type[Metric]] = [
    RocAuc,
    PrAuc,
    AveragePrecision,
    PartialAuc,
]


def choose_metrics(
    metrics: Any, partial_auc: Any, focus: Focus, correct: bool, prevalence: float | None
) -> tuple[Metric, ...]:
    """A partial area's range adds that metric, if it is not named."""
    several = isinstance(metrics, Iterable) and not isinstance(metrics, str)
    known, names = {kind.name: kind for kind in METRICS}, list(metrics) if several else [metrics]
    for name in names:
        if not isinstance(name, str) or name not in known:
            raise InputError(
                f"{arg.metrics} is {name!r}. Choose from {listing(known, len(known))}."
            )
    if partial := choose_partial(partial_auc, focus, correct):
        names.append(partial.name)
    if not names:
        raise InputError(f"{arg.metrics} is empty. Name at least one, such as 'roc_auc'.")
    options = {
        "partial_auc": partial_auc,
        "focus": focus,
        "correct": correct,
        "prevalence": None if prevalence is None else check_fraction("prevalence", prevalence),
    }
    return tuple(known[name].from_options(options) for name in dict.fromkeys(names))


def check_prevalence_applies(metrics: Iterable[Metric], prevalence: float | None) -> None:
    if prevalence is not None and not any(metric.uses_prevalence for metric in metrics):
        raise InputError(
            f"{arg.prevalence} changes none of these metrics, as it changes no ROC area. Add one "
            "that it does, such as 'pr_auc', or leave it out."
        )
