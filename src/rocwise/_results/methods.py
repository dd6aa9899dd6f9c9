"""Sentences that say how a result was found, fit for a paper's methods section."""

from collections.abc import Iterable

from rocwise._metrics.areas import Metric, PartialAuc, PrecisionMetric
from rocwise._output.summary import METRIC_TITLES, level_text
from rocwise._sample.cohort import Cohort
from rocwise._uncertainty.findings import Plan
from rocwise._uncertainty.ranked import Resampling
from rocwise._version import __version__

_DEFINITIONS = {
    "roc_auc": "the area under the ROC curve (ROC AUC; ties count one half)",
    "pr_auc": "the area under the non-linearly interpolated precision-recall curve (PR AUC)",
    "average_precision": "average precision",
    "partial_auc": "the partial ROC AUC",
}
_INTERVALS = {
    "score": "score-type intervals with small-sample degrees of freedom",
    "wald": "Wald intervals",
    "logit": "Wald intervals on the logit scale",
    "percentile": "bootstrap percentile intervals",
    "bca": "bias-corrected and accelerated bootstrap intervals",
}


def joined(words: Iterable[str]) -> str:
    *most, last = words
    return f"{', '.join(most)} and {last}" if most else last


def resamples(how: Resampling) -> str:
    kind = "stratified" if how.stratified else "unstratified"
    return f"{how.boot_n:,} {kind} resamples, seed {how.seed}"


def resampling_fact(plan: Plan) -> list[str]:
    return [f"Bootstrap: {resamples(plan.how)}."] if plan.resampled else []


def metric_facts(metrics: Iterable[Metric]) -> list[str]:
    facts = []
    for metric in metrics:
        if isinstance(metric, PartialAuc):
            scale = ", with McClish's correction" if metric.correct else ""
            facts.append(
                f"The partial area covers {metric.focus} from {metric.low:g} to "
                f"{metric.high:g}{scale}."
            )
        elif isinstance(metric, PrecisionMetric) and metric.prevalence:
            facts.append(f"Precision is restated for a prevalence of {metric.prevalence:g}.")
    return list(dict.fromkeys(facts))


def of_data(cohort: Cohort) -> list[str]:
    clusters = f" in {cohort.n_clusters:,} clusters" if cohort.n_clusters else ""
    sentences = [
        f"The analysis used rocwise {__version__}, on {cohort.n_positive:,} positive "
        f"({cohort.positive}) and {cohort.n_negative:,} negative observations{clusters}."
    ]
    if cohort.dropped:
        sentences.append(f"We left out {joined(map(str, cohort.dropped))}.")
    if cohort.filled:
        sentences.append(cohort.filled)
    if cohort.lower_is_positive:
        sentences.append(f"Lower values of {joined(cohort.lower_is_positive)} meant positive.")
    if cohort.n_clusters:
        sentences.append("Variances and resampling took whole clusters as the independent units.")
    if cohort.weighted:
        sentences.append("Estimates, intervals and tests applied the sampling weights.")
    return sentences


def of_areas(plan: Plan, interval: str, conf_level: float, clustered: bool) -> list[str]:
    sources: dict[str, list[str]] = {}
    for metric in plan.metrics:
        if metric in plan.resampled:
            source = f"the bootstrap ({resamples(plan.how)})"
        elif metric.name == "roc_auc":
            source = "DeLong's method" + (" as extended by Obuchowski" if clustered else "")
        else:
            source = "influence values"
        sources.setdefault(source, []).append(METRIC_TITLES[metric.name])
    origins = (f"from {source} for {joined(titles)}" for source, titles in sources.items())
    return [
        f"We estimated {joined(_DEFINITIONS[metric.name] for metric in plan.metrics)}.",
        *metric_facts(plan.metrics),
        f"Standard errors came {joined(origins)}.",
        f"The {level_text(conf_level)} confidence intervals are {_INTERVALS[interval]}.",
    ]
