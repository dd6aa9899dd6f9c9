"""The metrics that can be asked for by name."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from rocwise._inference.metric import Metric
from rocwise._messages import InputError, arg, listing
from rocwise._metrics import calibration, measures, precision, probabilities, roc
from rocwise._metrics.calibration import of_risks, refuse_restated_groups
from rocwise._metrics.cutoff_options import YOUDEN, Rules, refuse_without_prevalence, yes_or_no
from rocwise._metrics.cutoff_rules import Best
from rocwise._metrics.function import Function, metric
from rocwise._options import Focus, check_fraction
from rocwise._study.study import Study

METRICS: list[type[Metric]] = [
    roc.RocAuc,
    precision.PrAuc,
    precision.AveragePrecision,
    roc.PartialAuc,
    measures.Sensitivity,
    measures.Specificity,
    measures.Ppv,
    measures.Npv,
    measures.Accuracy,
    measures.BalancedAccuracy,
    measures.YoudenJ,
    measures.F1,
    measures.Mcc,
    measures.PositiveRatio,
    measures.NegativeRatio,
    measures.NetBenefit,
    probabilities.Brier,
    probabilities.LogLoss,
    probabilities.ObservedOverExpected,
    calibration.CalibrationIntercept,
    calibration.CalibrationSlope,
]
DEFAULT = "roc_auc", "pr_auc"
#: These go first where every score has just two values.
FOR_YES_OR_NO = "sensitivity", "specificity"

#: What other tools call them.
_OTHER_NAMES = {
    "roc_auc": "auc auroc roc c_statistic",
    "pr_auc": "auprc aupr prc",
    "average_precision": "ap",
    "sensitivity": "recall tpr",
    "specificity": "tnr",
    "ppv": "precision",
    "youden_j": "youden",
    "mcc": "matthews_corrcoef",
    "brier": "brier_loss neg_brier",
    "log_loss": "logloss neg_log_loss cross_entropy",
}


def check_metrics(metrics: Any) -> list[type[Metric] | Function]:
    """Each name's class, and the user's functions."""
    several = isinstance(metrics, Iterable) and not isinstance(metrics, str)
    known = {one.name: one for one in METRICS}
    found: list[type[Metric] | Function] = []
    for given in metrics if several else [metrics]:
        if isinstance(given, str) and given in known:
            found.append(known[given])
        elif isinstance(given, Function) or callable(given):
            found.append(given if isinstance(given, Function) else metric(given))
        else:
            word = str(given).lower().removesuffix("_score")
            ours = [name for name in known if word in (name, *_OTHER_NAMES.get(name, "").split())]
            remedy = (
                f"Here it is called {ours[0]!r}"
                if ours
                else f"Choose from {listing(known, len(known))}"
            )
            raise InputError(f"{arg.metrics} is {given!r}. {remedy}.")
    return list(dict.fromkeys(found))


class ByDefault(tuple[str, ...]):
    """Metrics that the user did not choose, so that yes/no tests get theirs too."""


class Wanted:
    """A call's options for metrics, checked before the rows are read."""

    def __init__(
        self,
        metrics: Any,
        partial_auc: Any,
        focus: Focus,
        correct: bool,
        prevalence: float | None,
        lacks_prevalence: bool = False,
    ) -> None:
        """`lacks_prevalence` is for a case-control study that was given none."""
        metrics = ByDefault(DEFAULT) if metrics is None else metrics
        self._by_default, self.kinds = isinstance(metrics, ByDefault), check_metrics(metrics)
        if lacks_prevalence and (needy := [one for one in self.kinds if one.uses_prevalence]):
            if not self._by_default:
                refuse_without_prevalence(f"The metric {needy[0].name!r}")
            self.kinds = [one for one in self.kinds if one not in needy]
        # A partial area's range adds that metric.
        if roc.choose_partial(partial_auc, focus, correct) and roc.PartialAuc not in self.kinds:
            self.kinds.append(roc.PartialAuc)
        if not self.kinds:
            raise InputError(f"{arg.metrics} is empty. Name at least one, such as 'roc_auc'.")
        names = [one.name for one in self.kinds]
        if len(set(names)) < len(names):
            raise InputError(
                f"{arg.metrics} has several called {max(names, key=names.count)!r}. Name each "
                "with `rocwise.metric`."
            )
        self._options = {
            "partial_auc": partial_auc,
            "focus": focus,
            "correct": correct,
            "prevalence": None if prevalence is None else check_fraction("prevalence", prevalence),
        }

    @property
    def columns(self) -> dict[str, Any] | None:
        """Those that the user's functions ask for, or None if there is no function."""
        functions = [one for one in self.kinds if isinstance(one, Function)]
        columns = {role: own for one in functions for role, own in one.columns.items()}
        return columns if functions else None

    def metrics(self, cutoffs: Rules, study: Study) -> tuple[Metric, ...]:
        kinds = self.kinds
        if self._by_default and (only := yes_or_no(study)):
            kinds = [*check_metrics(FOR_YES_OR_NO), *kinds]
            if len(cutoffs) != 1 or isinstance(cutoffs.get(None), Best):
                cutoffs = only
        elif cutoffs in ({}, YOUDEN) and any(one.kind.at_cutoff for one in kinds):
            cutoffs = yes_or_no(study)
        options: dict[str, Any] = self._options | {"cutoffs": cutoffs}
        metrics = tuple(
            replace(one, prevalence=options["prevalence"])
            if isinstance(one, Function)
            else one.from_options(options)
            for one in kinds
        )
        if options["prevalence"] and study.groups:
            for own in metrics:
                if of_risks(own):
                    refuse_restated_groups(f"the metric {own.name!r}")
        return metrics


def mixed_scores_caution(metrics: Iterable[Metric], study: Study) -> list[str]:
    if len(study.scores) < 2 or not any(metric.kind.is_area for metric in metrics):
        return []
    binary = [score.name for part in study.apart for score in part.scores if score.yes is not None]
    if len(binary) in (0, len(study.scores)):
        return []
    return [
        f"With only two values in {listing(binary)}, areas favour the other scores, which are "
        f"credited with every cut-off. For a fair match, set {arg.metrics} to sensitivity and "
        f"specificity, with a {arg.threshold} for each score."
    ]


def check_prevalence_applies(metrics: Iterable[Metric], prevalence: float | None) -> None:
    if prevalence is not None and not any(metric.uses_prevalence for metric in metrics):
        raise InputError(
            f"{arg.prevalence} changes none of these metrics, as it changes no ROC area. Add one "
            "that it does, such as 'pr_auc', or leave it out."
        )
