"""Sentences that say how a result was found, fit for a paper's methods section."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from rocwise._arrays import Array, Bools
from rocwise._inference.estimates import Estimates
from rocwise._inference.metric import Kind, Metric
from rocwise._inference.runs import of_each_run, runs_of
from rocwise._intervals.choose import AS_WALD, choose, limits
from rocwise._intervals.recipe import Recipe
from rocwise._messages import listing
from rocwise._options import Adjust, Interval
from rocwise._report.numbers import level_text
from rocwise._results.analysis import Analysis
from rocwise._results.base import Row
from rocwise._results.references import citation_ends
from rocwise._results.tables import FOLD_CAVEAT, Contrasts
from rocwise._study.cohort import Cohort
from rocwise._version import __version__

TRAINING_CAVEAT = (
    "Intervals allow for the choice of cases, and not for the variability of training or readers."
)
ADJUSTMENTS: dict[Adjust, str] = {
    "holm": "Holm's (1979) adjustment",
    "fdr": "Benjamini and Hochberg's (1995) adjustment",
}
_TESTS = {
    "models equal": "That all models are equal was tested by a Wald test of their differences.",
    "groups equal": "That the subgroups are equal was tested by the test of their difference or, "
    "for more than two, by Cochran's Q{}.",
    "chance": "Each model was tested against chance by {}.",
}
_SEED = re.compile(r"resamples, seed -?\d+$")
Item = TypeVar("Item")
#: A recipe, and the title of what it was used for.
Use = tuple[str, Recipe]
#: A word, and then what may be a citation or a seed in brackets.
_ASIDE = re.compile(r"(\S+) \(([^()]*\d)\)")


def joined(words: Iterable[str]) -> str:
    *most, last = words
    return f"{', '.join(most)} and {last}" if most else last


def first_few(items: Sequence[Item], most: int, text: Callable[[Item], str] = str) -> str:
    """As in "this; that; and 4 more"."""
    more = [f"and {len(items) - most:,} more"] if items[most:] else []
    return "; ".join([*map(text, items[:most]), *more])


def for_each(phrases: Iterable[tuple[str, str]], link: str = " for", named: bool = False) -> str:
    """From titles and phrases, "this for A and B; and that for C", or only "this" if all agree."""
    titles: dict[str, dict[str, None]] = {}
    for title, phrase in phrases:
        titles.setdefault(phrase, {})[title] = None
    named = named or len({frozenset(own) for own in titles.values()}) > 1
    *most, last = (own + f"{link} {joined(titles[own])}" * named for own in titles)
    return f"{'; '.join(most)}; and {last}" if most else last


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
        if any(own.kind is Kind.FUNCTION for own in analysis.plan.metrics):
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
        if not (found.end(2) in ends or _SEED.search(aside)):
            return found[0]
        key = word * aside.isdigit()
        new = [own for own in aside.split("; ") if key + own not in seen]
        seen.update(key + own for own in new)
        return f"{word} ({'; '.join(new)})" if new else word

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
        sentences.append("Variances and resampling took whole clusters as the independent units.")
    if cohort.weighted:
        sentences.append("Estimates, intervals and tests applied the sampling weights.")
    return sentences


def by_delong(analysis: Analysis, interval: Interval) -> list[str]:
    """The metrics whose Wald limits are DeLong's own."""
    parts = ((found.apart or [found])[0] for found in analysis.overall)
    return [own.metric.name for own in parts if choose(own, interval) == AS_WALD]


def uses(found: Estimates, used: Array, given: Bools) -> list[Use]:
    """The recipes of the limits that are given."""
    title = in_a_sentence(found.metric.title)
    title = f"{title} (mean over {found.mean.over})" if found.mean else title
    return [
        (title, own) for own in dict.fromkeys(np.broadcast_to(used, given.shape)[given].tolist())
    ]


def used_for(found: Estimates, interval: Interval, conf_level: float) -> list[Use]:
    own = limits(found, interval, conf_level)
    of_runs = used_for(found.mean.terms, interval, conf_level) if runs_of(found) else []
    return uses(found, own.used, ~np.isnan(own.lower)) + of_runs


def of_recipes(opening: str, used: Sequence[Use]) -> list[str]:
    """What each metric had, and then what our additions did, where they did anything."""
    if not used:
        return []
    sentences = [f"{opening} {for_each(((title, own.cited) for title, own in used), ', for')}."]
    if ours := [(title, added.sentence) for title, own in used for added in sorted(own.additions)]:
        each = for_each(ours, ", for", named=len({title for title, _ in used}) > 1)
        sentences.append(f"By additions of its own, rocwise widened these limits {each}.")
    return sentences


def _source(found: Estimates, resampling: object) -> str:
    if of_each_run(found).replicates is not None:
        return f"the bootstrap ({resampling})"
    if found.metric.kind is not Kind.ROC or found.sizes.weighted:
        return "influence values"
    by_cluster = found.sizes.clustered
    return (
        "DeLong's method (DeLong, DeLong and Clarke-Pearson 1988)"
        + ", summed by cluster (Obuchowski 1997)" * by_cluster
    )


def of_estimates(analysis: Analysis, interval: Interval, conf_level: float) -> list[str]:
    plan, every = analysis.plan, (own for _, each in analysis.breakdowns for own in each)
    used = [use for found in every for use in used_for(found, interval, conf_level)]
    for found in (own for _, each in analysis.folds for own in each):
        used += [
            (f"each fold's {title}", own) for title, own in used_for(found, interval, conf_level)
        ]
    sources = (
        (own.metric, _source(own, plan.resampling)) for own in analysis.breakdowns[-1].estimates
    )
    sentences = [
        f"We estimated {joined(metric.definition for metric in plan.metrics)}.",
        *metric_facts(plan.metrics),
        *["A model's estimate is the mean over its runs."] * _has_runs(analysis),
        f"Standard errors came from {for_each_metric(sources)}.",
        *of_recipes(f"The {level_text(conf_level)} confidence intervals are", used),
    ]
    return [*sentences, FOLD_CAVEAT] if analysis.folded else sentences


def _has_runs(analysis: Analysis) -> bool:
    return analysis.study is not None and analysis.study.has_runs


def of_differences(analysis: Analysis, contrasts: Contrasts, used: Sequence[Use]) -> list[str]:
    rows = "on the same observations"
    if analysis.gapped:
        rows = "on the observations that both of a pair had"
        if _has_runs(analysis):
            rows = f"with each run on its own observations (two single runs, {rows})"
    sentences = of_recipes(f"Models were compared {rows}, by", used)
    if used and contrasts.margins:
        margins = of_margins(contrasts.margins, analysis.plan.metrics)
        sentences.append(f"Non-inferiority required the interval to rule out a loss of {margins}.")
    return sentences


def of_tests(analysis: Analysis, contrasts: Contrasts, tests: Sequence[Row]) -> list[str]:
    """The tests other than the paired ones, and what holds of all the p-values."""
    done, sentences = [row for row in tests if row["p_value"] is not None], []
    textbook = analysis.plan.interval in ("wald", "published")
    ours = "" if textbook else ", which rocwise gives the spreads that the intervals imply"
    for test, sentence in _TESTS.items():
        if kinds := dict.fromkeys(f"a {r['method']} test" for r in done if r["test"] == test):
            sentences.append(sentence.format(" or ".join(kinds) if test == "chance" else ours))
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
