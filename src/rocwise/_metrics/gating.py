"""Which metrics a gate tests, so that a cut-off is judged on both kinds of error."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from rocwise._inference.metric import Kind, Metric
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
#: The rate that each keeps in bounds overall, though a slice can lose it.
_HELD = {"sensitivity": "sensitivity", "specificity": "specificity", "flagged": "specificity"}
_RATES = {one.name: one for one in (Sensitivity, Specificity)}
#: Of a rate, where no metric is on its scale to lend it one.
_RATE_MARGIN = 0.1


class Gated(NamedTuple):
    #: The arguments of the comparison.
    metrics: Any
    margin: Any
    #: The rates among them that need not prove themselves, but must not be shown to be worse.
    guards: list[str]
    #: The rates that only subgroups are tested on, at the overall cut-off, with their margins.
    of_slices: dict[str, Any]

    def rates_at(self, cutoff: Cutoff) -> list[Metric]:
        return [_RATES[name](rule=cutoff) for name in self.of_slices]


def choose_gated(metrics: Any, margin: Any, options: Mapping[str, Any]) -> Gated:
    """`options` are the others of `compare`."""
    rule = next((name for name in _FREE if options.get(name) is not None), None)
    held, by_metric = _HELD.get(rule or ""), isinstance(margin, Mapping)
    partial = ["partial_auc"] if options.get("partial_auc") is not None else []
    if metrics is None:
        named = [name for name in margin if name != held] if by_metric else []
        if rule and set(named) <= set(_FREE[rule]):
            metrics = _FREE[rule]
        elif not (metrics := named or partial):
            return Gated(ByDefault(["roc_auc"]), margin, [], {})
    kinds = check_metrics(metrics)
    asked = {one.name for one in kinds} | set(margin if by_metric else ())
    if rule in _RATES and _RATES[rule] in kinds:  # It is met, and so only a guard.
        kinds.remove(_RATES[rule])
        kinds += [] if any(one.kind.at_cutoff for one in kinds) else check_metrics(_FREE[rule])
    names = [*(one.name for one in kinds), *partial]
    margins = dict(margin) if by_metric else dict.fromkeys(names, margin)
    at_cutoff = [one for one in kinds if one.kind.at_cutoff]
    blind = not all(one.kind is Kind.TABLE for one in at_cutoff)
    others = [rate for rate in _RATES if at_cutoff and rate not in names]
    guards = [rate for rate in others if rate in asked or (blind and rate != held)]
    lent = (
        margins[own.name] for own in at_cutoff if own.kind.is_proportion and own.name in margins
    )
    least = min((check_number("margin", own) for own in lent), default=_RATE_MARGIN)
    sliced = [rate for rate in others if rate not in guards and options.get("by") is not None]
    listed = [one.name if isinstance(one, type) else one for one in kinds]
    margins = dict.fromkeys(guards, least) | margins
    return Gated(listed + guards, margins, guards, dict.fromkeys(sliced, least))


def of_both_rates(rate: Any) -> Metric:
    """Neither rate has a baseline at a given threshold. Their sum has, as this metric."""
    return YoudenJ(rule=rate.rule)
