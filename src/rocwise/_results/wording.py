"""Sentences that say how a result was found, fit for a paper's methods section."""

from collections.abc import Iterable, Sequence

from rocwise._inference.estimates import Estimates
from rocwise._inference.metric import Metric
from rocwise._inference.shapes import Plan
from rocwise._options import Interval
from rocwise._report.document import level_text
from rocwise._study.cohort import Cohort
from rocwise._version import __version__

FOLD_CAVEAT = (
    "Estimates are means over the folds. Their intervals leave out the variability of training, "
    "so differences get no interval and no test."
)
TRAINING_CAVEAT = (
    "Intervals allow for the choice of cases, and not for the variability of training or readers."
)
_INTERVALS = {
    "wald": "Wald intervals",
    "logit": "Wald intervals on the logit scale",
    "percentile": "bootstrap percentile intervals",
    "bca": "bias-corrected and accelerated bootstrap intervals",
}


def joined(words: Iterable[str]) -> str:
    *most, last = words
    return f"{', '.join(most)} and {last}" if most else last


def for_each_metric(phrases: Iterable[tuple[Metric, str]]) -> str:
    """Such as "this for A and B; and that for C", or only "this" if that is so for all."""
    titles: dict[str, list[str]] = {}
    for metric, phrase in phrases:
        titles.setdefault(phrase, []).append(metric.title)
    if len(titles) == 1:
        return next(iter(titles))
    *most, last = (f"{phrase} for {joined(own)}" for phrase, own in titles.items())
    return f"{'; '.join(most)}; and {last}"


def metric_facts(metrics: Iterable[Metric]) -> list[str]:
    return list(dict.fromkeys(fact for metric in metrics for fact in metric.facts()))


def of_data(cohort: Cohort) -> list[str]:
    clusters = f" in {cohort.n_clusters:,} clusters" if cohort.n_clusters else ""
    sentences = [
        f"The analysis used rocwise {__version__}, on {cohort.n_positive:,} positive "
        f"({cohort.positive}) and {cohort.n_negative:,} negative observations{clusters}."
    ]
    if cohort.dropped:
        sentences.append(f"We left out {joined(map(str, cohort.dropped))}.")
    if cohort.n_outcomes:
        sentences.append(
            f"An observation is one of {cohort.n_outcomes:,} outcomes of one case. Their macro "
            "average is the unweighted mean, with a variance that allows for the shared cases."
        )
    if cohort.n_ungrouped:
        sentences.append(
            f"Observations in no subgroup ({cohort.n_ungrouped:,}) count overall only."
        )
    if cohort.filled:
        sentences.append(cohort.filled)
    if cohort.lower_is_positive:
        sentences.append(f"Lower values of {joined(cohort.lower_is_positive)} meant positive.")
    if cohort.n_clusters:
        sentences.append("Variances and resampling took whole clusters as the independent units.")
    if cohort.weighted:
        sentences.append("Estimates, intervals and tests applied the sampling weights.")
    return sentences


def of_estimates(
    estimates: Sequence[Estimates], plan: Plan, interval: Interval, conf_level: float
) -> list[str]:
    metrics = [found.metric for found in estimates]
    bootstrap = f"the bootstrap ({plan.resampling})"
    sources = (
        (
            found.metric,
            bootstrap if found.metric in plan.resampled else found.metric.influence_names[1],
        )
        for found in estimates
    )
    return [
        f"We estimated {joined(metric.definition for metric in metrics)}.",
        *metric_facts(metrics),
        f"Standard errors came from {for_each_metric(sources)}.",
        of_intervals(estimates, interval, conf_level),
    ]


def of_intervals(estimates: Sequence[Estimates], interval: Interval, conf_level: float) -> str:
    own = ((found.metric, found.interval_sentence) for found in estimates)
    kinds = _INTERVALS.get(interval) or for_each_metric(own)
    return f"The {level_text(conf_level)} confidence intervals are {kinds}."
