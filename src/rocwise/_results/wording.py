"""Sentences that say how a result was found, fit for a paper's methods section."""

from collections.abc import Iterable, Sequence

from rocwise._inference.estimates import Estimates
from rocwise._inference.metric import Metric
from rocwise._inference.shapes import Plan
from rocwise._messages import listing
from rocwise._options import Interval
from rocwise._report.numbers import level_text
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
    "bca": "bias-corrected and accelerated bootstrap intervals (Efron 1987)",
}


def joined(words: Iterable[str]) -> str:
    *most, last = words
    return f"{', '.join(most)} and {last}" if most else last


def for_each(phrases: Iterable[tuple[str, str]], link: str = " for") -> str:
    """From titles and phrases, "this for A and B; and that for C", or only "this" if all agree."""
    titles: dict[str, list[str]] = {}
    for title, phrase in phrases:
        titles.setdefault(phrase, []).append(title)
    if len(titles) == 1:
        return next(iter(titles))
    *most, last = (f"{phrase}{link} {joined(own)}" for phrase, own in titles.items())
    return f"{'; '.join(most)}; and {last}"


def for_each_metric(phrases: Iterable[tuple[Metric, str]]) -> str:
    titled = ((in_a_sentence(metric.title), phrase) for metric, phrase in phrases)
    return for_each(titled, ", for")


def in_a_sentence(title: str) -> str:
    """Without a capital that only opens it. Abbreviations and people's names keep theirs."""
    first = title.split()[0]
    return (
        title[0].lower() + title[1:]
        if first[1:].islower() and first not in ("Brier", "Youden's")
        else title
    )


def metric_facts(metrics: Iterable[Metric]) -> list[str]:
    return list(dict.fromkeys(fact for metric in metrics for fact in metric.facts()))


def of_data(cohort: Cohort) -> list[str]:
    clusters = f" in {cohort.n_clusters:,} clusters" if cohort.n_clusters else ""
    outcome = (
        f" The outcome was {cohort.label_name!r}, with" if cohort.label_name else " The outcome had"
    )
    sentences = [
        f"The analysis used rocwise {__version__}, on {cohort.n_positive:,} positive and "
        f"{cohort.n_negative:,} negative observations{clusters}.{outcome} {cohort.positive!r} as "
        f"positive and {listing(cohort.negatives)} as negative."
    ]
    if cohort.groups:
        column = f" of {cohort.groups_name!r}" if cohort.groups_name else ""
        sentences.append(f"The subgroups{column} were {listing(cohort.groups)}.")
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
        sentences.append(
            "Variances and resampling took whole clusters as the independent units (Obuchowski "
            "1997)."
        )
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
