"""The evidence on every metric, for a whole sample and for each of its subgroups."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rocwise._messages import arg, listing
from rocwise._metrics.areas import Metric, PrecisionMetric, RocAuc
from rocwise._sample.sample import Sample
from rocwise._uncertainty.design import Size, require_interval, size_of
from rocwise._uncertainty.evidence import Evidence
from rocwise._uncertainty.ranked import (
    Ranked,
    Resampling,
    check_replicates_fit,
    complete,
    shortfall_in_folds,
)

_POSITIVES_A_FOLD = 25


@dataclass(frozen=True)
class Finding:
    """For one sample. Where it has a `shortfall`, the evidence is only the values, or NaN."""

    size: Size
    evidence: tuple[Evidence, ...]
    #: The subgroup or the fold. None for the whole.
    group: Any = None
    shortfall: str | None = None
    #: Which resamples held both classes, if some did not.
    kept: Any = None


@dataclass(frozen=True)
class Plan:
    """What to find out of a sample."""

    metrics: tuple[Metric, ...]
    #: Those of the metrics that are resampled.
    resampled: tuple[Metric, ...]
    #: Whether influence values are needed.
    influence: bool
    how: Resampling


def subgroups(sample: Sample) -> Iterator[tuple[Any, Sample]]:
    if sample.groups:
        for level, rows in zip(sample.groups.levels, sample.groups.members(), strict=True):
            yield level, sample.take(rows)


def assess_all(sample: Sample, plan: Plan) -> list[Finding]:
    """The whole sample's finding, then each subgroup's."""
    require_interval(shortfall_in_folds(sample))
    if plan.resampled:
        check_replicates_fit(sample, plan.how.boot_n)
    return [assess(part, plan, group) for group, part in [(None, sample), *subgroups(sample)]]


def assess(sample: Sample, plan: Plan, group: Any = None) -> Finding:
    size, metrics = size_of(sample), plan.metrics
    if shortfall := shortfall_in_folds(sample):
        values = np.full((len(metrics), len(sample.scores)), np.nan)
        if sample.n_positive and sample.n_negative and not sample.folds:
            values = Ranked(sample, 1).values(metrics)
        bare = (Evidence(m, size, row, None) for m, row in zip(metrics, values, strict=True))
        return Finding(size, tuple(bare), group, shortfall)

    ranked = Ranked(sample, plan.how.threads)
    if plan.influence:
        found: list[Any] = [ranked.moments(metric, plan.how.stratified) for metric in metrics]
    else:
        found = [(row, None) for row in ranked.values(metrics)]
    evidence = {m: Evidence(m, size, *pair) for m, pair in zip(metrics, found, strict=True)}
    for metric in metrics:
        if plan.influence and (unseen := size.unseen_weight(metric)):
            shadowed = ranked.values([metric], unseen)[0]
            evidence[metric] = replace(evidence[metric], shadowed=shadowed)
    kept = None
    if plan.resampled:
        replicates = ranked.replicates(plan.resampled, plan.how)
        usable = complete(replicates)
        kept = None if usable is replicates else ~np.isnan(replicates[0, 0])
        for metric, rows in zip(plan.resampled, usable, strict=True):
            evidence[metric] = replace(evidence[metric], replicates=rows)
    return Finding(size, tuple(evidence.values()), group, None, kept)


def lost_resamples_warning(lost: int, subgroups: bool = False) -> list[str]:
    where = " (subgroups' resamples included)" if subgroups else ""
    return [f"Dropped {lost:,} of the resamples{where}, which lacked a class."] if lost else []


def fold_cautions(sample: Sample, metrics: Sequence[Metric]) -> list[str]:
    if not sample.folds or not any(isinstance(metric, PrecisionMetric) for metric in metrics):
        return []
    counts = np.bincount(sample.folds.codes[sample.n_negative :])
    if counts.mean() >= _POSITIVES_A_FOLD:
        return []
    return [
        f"The folds have under {_POSITIVES_A_FOLD} positives each. Precision-recall areas of so "
        "few are too high, and so is their mean, by more than its interval shows. Use fewer folds."
    ]


def cautions(findings: Sequence[Finding], names: Sequence[str]) -> list[str]:
    """What the reader must know before trusting the findings."""
    lost = sum(int(np.sum(~finding.kept)) for finding in findings if finding.kept is not None)
    texts = lost_resamples_warning(lost, len(findings) > 1)
    evidence = findings[0].evidence
    telling = next((e for e in evidence if isinstance(e.metric, RocAuc)), evidence[0])
    values = dict(zip(names, telling.values.tolist(), strict=True))
    if poor := [name for name, value in values.items() if value < telling.baseline - 1e-9]:
        texts.append(
            f"The {telling.metric.name} of {listing(poor)} is below chance. Scores are never "
            f"flipped: check the positive class, or use {arg.lower_is_positive}."
        )
    for of_metric in (e for e in evidence if e.shadowed is not None):
        shaky = [n for i, n in enumerate(names) if 2 * of_metric.unseen(i) > of_metric.std_error(i)]
        if shaky:
            texts.append(
                f"The {of_metric.metric.name} of {listing(shaky)} rests on a few top-ranked "
                "negatives that each stand for many, and is probably too high. The lower limit "
                "allows for that. More negatives would settle it."
            )
    if perfect := [name for name, value in values.items() if telling.unit(value) > 1 - 1e-15]:
        texts.append(
            f"The {telling.metric.name} of {listing(perfect)} is perfect. The data show no spread, "
            "so Wald and bootstrap limits have no width and mislead; score limits still hold."
        )
    return texts
