"""Sentences that say how a result was found, fit for a paper's methods section."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from rocwise._inference.estimates import Estimates
from rocwise._inference.metric import Metric
from rocwise._messages import listing
from rocwise._options import Adjust, Interval
from rocwise._report.numbers import level_text
from rocwise._results.analysis import Analysis
from rocwise._results.base import Row
from rocwise._results.references import citation_ends
from rocwise._study.cohort import Cohort
from rocwise._version import __version__

if TYPE_CHECKING:
    from rocwise._results.tables import Contrasts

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
ADJUSTMENTS: dict[Adjust, str] = {
    "holm": "Holm's (1979) adjustment",
    "fdr": "Benjamini and Hochberg's (1995) adjustment",
}
_TESTS = {
    "models equal": "That all models are equal was tested by a Wald test of their differences.",
    "groups equal": "That the subgroups are equal was tested by a test of heterogeneity, "
    "with the spreads that their intervals imply.",
    "chance": "Each model was tested against chance by {}.",
}
_SEED = re.compile(r"resamples, seed -?\d+$")
#: A word, and then what may be a citation or a seed in brackets.
_ASIDE = re.compile(r"(\S+) \(([^()]*\d)\)")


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


def of_margins(margins: Mapping[str, float], metrics: Iterable[Metric]) -> str:
    """As in "0.01", or "0.02 in sensitivity and 0.002 in specificity"."""
    titles = {metric.name: in_a_sentence(metric.title) for metric in metrics}
    if len(set(margins.values())) == 1 and titles.keys() <= margins.keys():
        return f"{next(iter(margins.values())):g}"
    return joined(f"{margins[name]:g} in {own}" for name, own in titles.items() if name in margins)


def on_design(analysis: Analysis) -> list[str]:
    """Notes on what the design does to the numbers."""
    notes, sizes = [], analysis.overall[0].sizes
    if analysis.plan.lacks_prevalence:
        notes.append(
            "A case-control study cannot show the prevalence, so what depends on it, such as "
            "predictive values, is left out."
        )
        if any(not (own.has_influence or own.uses_cutoff) for own in analysis.plan.metrics):
            notes.append("Functions are of the rows as they are, at the sample's prevalence.")
    if sizes.weighted and sizes.may_lack_heavy.any():
        lacking = "positives" if sizes.may_lack_heavy[0, 1] else "negatives"
        notes.append(
            f"Few or none of the heavily weighted rows are {lacking}. The default limits allow for "
            "some that the sampling may have missed."
        )
    return notes


def paragraph(cohort: Cohort, sentences: Iterable[str]) -> str:
    """What the data were, and then the sentences. Each work is cited at its first mention."""
    text, seen = " ".join(dict.fromkeys(sentences)), set[str]()
    ends = citation_ends(text)

    def once(found: re.Match[str]) -> str:
        word, aside = found.groups()
        work = word + aside if aside.isdigit() else aside
        if work in seen and (found.end(2) in ends or _SEED.search(aside)):
            return word
        seen.add(work)
        return found[0]

    return " ".join([*_of_data(cohort), _ASIDE.sub(once, text)])


def _of_data(cohort: Cohort) -> list[str]:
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
            "average is the unweighted mean of those that have the classes that a metric needs, "
            "with a variance that allows for the shared cases."
        )
    if cohort.n_ungrouped:
        sentences.append(
            f"Observations in no subgroup ({cohort.n_ungrouped:,}) count overall only."
        )
    sentences += filter(None, [cohort.filled, *cohort.assumptions])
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


def by_delong(analysis: Analysis, interval: Interval) -> list[str]:
    """The metrics whose limits are DeLong's own: Wald's, from his variance of independent rows."""
    if interval != "wald" or analysis.folded or not analysis.is_plain:
        return []
    plain = (found for found in analysis.overall if found.sizes.plain)
    return [found.metric.name for found in plain if found.method == "delong"]


def of_estimates(analysis: Analysis, interval: Interval, conf_level: float) -> list[str]:
    plan, delong = analysis.plan, by_delong(analysis, interval)
    bootstrap = f"the bootstrap ({plan.resampling})"
    sources = (
        (metric, bootstrap if metric in plan.resampled else metric.influence_names[1])
        for metric in plan.metrics
    )

    def limits(found: Estimates) -> tuple[Metric, str]:
        if found.metric.name in delong:
            return found.metric, "DeLong intervals"
        return found.metric, _INTERVALS.get(interval) or found.interval_sentence

    sentences = [
        f"We estimated {joined(metric.definition for metric in plan.metrics)}.",
        *metric_facts(plan.metrics),
        f"Standard errors came from {for_each_metric(sources)}.",
        f"The {level_text(conf_level)} confidence intervals are "
        f"{for_each_metric(map(limits, analysis.overall))}.",
    ]
    if interval == "score" and not analysis.is_plain:
        sentences.append(
            "Means over runs or outcomes have Student t intervals instead, on the logit or log "
            "scale where the measure is bounded, and widened as far as their terms' own limits "
            "combine to (MOVER; Zou, Huang and Zhang 2009)."
        )
    if _has_runs(analysis):
        sentences.append(
            "A model's estimate is the mean over its runs, with both cases and runs taken as "
            "random (Obuchowski and Rockette 1995), on Hillis's (2007) degrees of freedom."
        )
    return [*sentences, FOLD_CAVEAT] if analysis.folded else sentences


def _has_runs(analysis: Analysis) -> bool:
    return analysis.study is not None and analysis.study.has_runs


def of_differences(analysis: Analysis, interval: Interval, contrasts: "Contrasts") -> list[str]:
    if analysis.folded or not contrasts.pairs.a.size:
        return []
    delong, runs = by_delong(analysis, interval), _has_runs(analysis)

    def test(found: Estimates) -> tuple[Metric, str]:
        if interval == "score" or runs:
            return found.metric, found.differences_sentence
        return found.metric, "DeLong's test" if found.metric.name in delong else "a Wald test"

    rows = "on the same observations"
    if analysis.gapped:
        rows = "on the observations that both of a pair had"
        if runs:
            rows = f"with each run on its own observations (two single runs, {rows})"
    sentences = [f"Models were compared {rows}, by {for_each_metric(map(test, analysis.overall))}."]
    if analysis.overall[0].sizes.clustered and not runs:
        sentences.append("Because of the clusters, these used Student's t distribution.")
    if contrasts.margins:
        sentences.append(
            "Non-inferiority required the interval to rule out a loss of "
            f"{of_margins(contrasts.margins, analysis.plan.metrics)}. To allow for rare failures, "
            "rocwise takes the variance on the side of loss as at least the margin times the most "
            "that one case can cost."
        )
    return sentences


def of_tests(analysis: Analysis, contrasts: "Contrasts", tests: Sequence[Row]) -> list[str]:
    """The tests other than the paired ones, and what holds of all the p-values."""
    done, sentences = [row for row in tests if row["p_value"] is not None], []
    for test, sentence in _TESTS.items():
        if kinds := dict.fromkeys(f"a {r['method']} test" for r in done if r["test"] == test):
            sentences.append(sentence.format(" or ".join(kinds)))
    n_pairs = 0 if analysis.folded else contrasts.pairs.a.size
    if not (n_pairs or done):
        return sentences
    several = n_pairs > 1 or any(row["p_adjusted"] != row["p_value"] for row in done)
    adjustment = f", and {ADJUSTMENTS[contrasts.adjust]} applies within each metric"
    if n_pairs and analysis.grouped:
        adjustment += ", over all subgroups or outcomes together"
    elif not (several or analysis.by_group):
        adjustment = ""
    return [*sentences, f"P-values are two-sided{adjustment}."]
