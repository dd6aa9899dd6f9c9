"""Which metrics a gate tests, so that a cut-off is judged on both kinds of error."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from rocwise._inference.metric import Metric
from rocwise._metrics.cutoff_rules import Cutoff
from rocwise._metrics.measures import Sensitivity, Specificity, YoudenJ
from rocwise._metrics.registry import ByDefault, check_metrics
from rocwise._options import check_number

#: The measures that each way to set a cut-off leaves free.
_FREE = {
    "threshold": ["sensitivity", "specificity"],
    "sensitivity": ["specificity"],
    "specificity": ["sensitivity"],
    "flagged": ["ppv", "sensitivity"],
}
_RATES = {kind.name: kind for kind in (Sensitivity, Specificity)}
#: Neither rate has a baseline at a given threshold. Their sum has, as this metric.
OF_BOTH_RATES = YoudenJ


class Gated(NamedTuple):
    #: The arguments of the comparison.
    metrics: Any
    margin: Any
    #: The rate of the errors that the chosen metrics cannot see. It need not prove itself, but must
    #: not be shown to be worse.
    guard: str | None = None
    guard_margin: float = 0.0
    #: The rate that the cut-off is chosen to meet. Overall it does, but a slice can lose it.
    required: str | None = None

    def guard_at(self, cutoff: Cutoff) -> Metric | None:
        """If the comparison does not have it."""
        if self.guard is None or self.guard != self.required:
            return None
        return _RATES[self.guard](rule=cutoff)


def choose_gated(metrics: Any, margin: Any, options: Mapping[str, Any]) -> Gated:
    """`options` are the others of `compare`."""
    rule = next((name for name in _FREE if options.get(name) is not None), None)
    required, by_metric = rule if rule in _RATES else None, isinstance(margin, Mapping)
    if metrics is None:
        named = [name for name in margin if name != required] if by_metric else []
        if rule and set(named) <= set(_FREE[rule]):
            metrics = _FREE[rule]
        elif options.get("partial_auc") is not None:
            metrics = named or ["partial_auc"]
        else:
            metrics = named or ByDefault(["roc_auc"])
    kinds = check_metrics(metrics)
    at_cutoff = [kind for kind in kinds if kind.uses_cutoff]
    guard, *others = {kind.blind_to for kind in at_cutoff} or {None}
    listed = [kind.name if isinstance(kind, type) else kind for kind in kinds]
    if guard is None or others:
        return Gated(
            metrics if isinstance(metrics, ByDefault) else listed, margin, required=required
        )
    guard_margin = margin
    if by_metric:
        known = [margin[kind.name] for kind in at_cutoff if kind.name in margin]
        guard_margin = margin.get(guard, min((check_number("margin", x) for x in known), default=0))
    if guard != required:
        listed.append(guard)
        margin = {**margin, guard: guard_margin} if by_metric else margin
    elif by_metric and options.get("by") is not None:
        margin = {name: own for name, own in margin.items() if name != guard}
    return Gated(listed, margin, guard, guard_margin, required)
