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
    #: The rate of the errors that the chosen metrics cannot see. It is added to them, and need not
    #: prove itself, but must not be shown to be worse.
    guard: str | None
    #: The rates that only subgroups are tested on, at the overall cut-off, with their margins.
    of_slices: dict[str, Any]
    #: The rate that the cut-off is chosen to meet.
    required: str | None

    def rates_at(self, cutoff: Cutoff) -> list[Metric]:
        return [_RATES[name](rule=cutoff) for name in self.of_slices]


def choose_gated(metrics: Any, margin: Any, options: Mapping[str, Any]) -> Gated:
    """`options` are the others of `compare`."""
    rule = next((name for name in _FREE if options.get(name) is not None), None)
    required, own = rule if rule in _RATES else None, margin if isinstance(margin, Mapping) else {}
    if metrics is None:
        named = [name for name in own if name != required]
        if rule and set(named) <= set(_FREE[rule]):
            metrics = _FREE[rule]
        elif options.get("partial_auc") is not None:
            metrics = named or ["partial_auc"]
        else:
            metrics = named or ByDefault(["roc_auc"])
    kinds = check_metrics(metrics)
    if not isinstance(metrics, ByDefault):
        metrics = [kind.name if isinstance(kind, type) else kind for kind in kinds]
    at_cutoff = [kind for kind in kinds if kind.uses_cutoff]
    blind_to = {kind.blind_to for kind in at_cutoff}
    if not blind_to or None in blind_to:
        return Gated(metrics, margin, None, {}, required)

    given = (check_number("margin", own[kind.name]) for kind in at_cutoff if kind.name in own)
    least = min(given, default=0) if own else margin
    margins = {name: own.get(name, least) for name in _RATES}
    guard = blind_to.pop() if len(blind_to) == 1 and required not in blind_to else None
    metrics = [*metrics, guard] if guard else metrics
    sliced = rule not in (None, "threshold") and options.get("by") is not None
    of_slices = {name: margins[name] for name in _RATES if sliced and name not in metrics}
    if own:
        margin = {name: value for name, value in own.items() if name not in of_slices}
        margin |= {guard: margins[guard]} if guard else {}
    return Gated(metrics, margin, guard, of_slices, required)
