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
#: The most of a likelihood ratio's margin that a rate takes over, as their scales differ.
_MOST_BORROWED = 0.1


class Gated(NamedTuple):
    #: The arguments of the comparison.
    metrics: Any
    margin: Any
    #: The rates of errors that the chosen metrics cannot see. They are added to them, and need not
    #: prove themselves, but must not be shown to be worse.
    guards: list[str]
    #: The rates that only subgroups are tested on, at the overall cut-off, with their margins.
    of_slices: dict[str, Any]

    def rates_at(self, cutoff: Cutoff) -> list[Metric]:
        return [_RATES[name](rule=cutoff) for name in self.of_slices]


def choose_gated(metrics: Any, margin: Any, options: Mapping[str, Any]) -> Gated:
    """`options` are the others of `compare`.

    A required rate is met overall by the choice of the cut-off, so only slices can lose it.
    """
    rule = next((name for name in _FREE if options.get(name) is not None), None)
    required, by_metric = rule if rule in _RATES else None, isinstance(margin, Mapping)
    partial = ["partial_auc"] if options.get("partial_auc") is not None else []
    if metrics is None:
        named = [name for name in margin if name != required] if by_metric else []
        if rule and set(named) <= set(_FREE[rule]):
            metrics = _FREE[rule]
        elif not (metrics := named or partial):
            return Gated(ByDefault(["roc_auc"]), margin, [], {})
    kinds = check_metrics(metrics)
    if required and _RATES[required] in kinds:
        kinds.remove(_RATES[required])
        if not any(kind.uses_cutoff for kind in kinds):
            kinds += check_metrics(_FREE[required])
    names = [*(kind.name for kind in kinds), *partial]
    margins = dict(margin) if by_metric else dict.fromkeys(names, margin)
    blind = [kind for kind in kinds if kind.blind_to]
    unseen = {rate for kind in blind for rate in kind.blind_to} - {required, *names}
    # A measure that is blind to just one rate watches the other.
    guards = [
        rate for rate in _RATES if rate in unseen and all(rate in own.blind_to for own in blind)
    ]
    sliced = rule not in (None, "threshold") and options.get("by") is not None
    sliced = sliced and bool(blind or required in margins)
    least = min((_borrowed(margins.get(own.name, 0), own) for own in blind), default=0)
    others = [rate for rate in _RATES if rate not in names + guards and (blind or rate == required)]
    of_slices = {rate: margins.pop(rate, least) for rate in others if sliced}
    margins.pop(required, None)
    listed = [kind.name if isinstance(kind, type) else kind for kind in kinds]
    return Gated(listed + guards, dict.fromkeys(guards, least) | margins, guards, of_slices)


def of_both_rates(rate: Any) -> Metric:
    """Neither rate has a baseline at a given threshold. Their sum has, as this metric."""
    return YoudenJ(rule=rate.rule)


def _borrowed(given: Any, kind: Any) -> float:
    margin = check_number("margin", given)
    return margin if kind.is_proportion else min(margin, _MOST_BORROWED)
