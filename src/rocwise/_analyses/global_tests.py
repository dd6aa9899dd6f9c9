"""The rows of `Comparison.tests`."""

from collections.abc import Iterator, Sequence

import numpy as np

from rocwise._arrays import Floats
from rocwise._messages import InputError, arg
from rocwise._metrics.areas import Metric, PrecisionMetric, RocAuc
from rocwise._results.base import Row
from rocwise._sample.sample import Sample
from rocwise._uncertainty import hypotheses
from rocwise._uncertainty.findings import Finding, Plan
from rocwise._uncertainty.hypotheses import Verdict, no_verdict
from rocwise._uncertainty.ranked import Ranked

_MOST_LINKED_GROUPS = 2000


def _row(test: str, metric: Metric, model: str | None, verdict: Verdict) -> Row:
    return {"test": test, "metric": metric.name, "model": model, **verdict._asdict()}


def of_models(whole: Finding, corrected: bool) -> Iterator[Row]:
    """With two models, this would repeat the paired test."""
    for evidence in whole.evidence:
        if len(evidence.values) > 2:
            verdict = hypotheses.models_equal(evidence, corrected)
            yield _row("models equal", evidence.metric, None, verdict)


def of_groups(sample: Sample, groups: Sequence[Finding], plan: Plan) -> Iterator[Row]:
    """Over the subgroups that have an interval."""
    usable = [index for index, group in enumerate(groups) if not group.shortfall]
    linked = _clusters_span_groups(sample)
    for place, metric in enumerate(plan.metrics):
        reason = None
        if len(usable) < 2:
            reason = "needs two subgroups with both classes"
        elif metric.follows_prevalence:
            reason = "needs a common prevalence"
        elif linked and len(usable) > _MOST_LINKED_GROUPS:
            reason = f"over {_MOST_LINKED_GROUPS:,} subgroups share clusters"
        evidence = [groups[index].evidence[place] for index in usable]
        correlations = (
            _correlations(sample, usable, metric, plan) if linked and not reason else None
        )
        for model, name in enumerate(sample.names):
            if reason:
                verdict = no_verdict(reason)
            else:
                correlation = next(correlations) if correlations else None
                verdict = hypotheses.groups_equal(evidence, model, correlation, sample.n_clusters)
            yield _row("groups equal", metric, name, verdict)


def _clusters_span_groups(sample: Sample) -> bool:
    if sample.clusters is None or sample.groups is None:
        return False
    group_of = np.empty(sample.n_clusters or 0, np.intp)
    group_of[sample.clusters] = sample.groups.codes
    return bool((group_of.take(sample.clusters) != sample.groups.codes).any())


def _correlations(
    sample: Sample, usable: Sequence[int], metric: Metric, plan: Plan
) -> Iterator[Floats]:
    """For each model, the correlation of the subgroups' estimates through shared clusters."""
    from scipy.sparse import csr_array

    assert sample.groups is not None
    assert sample.clusters is not None
    members = sample.groups.members()
    rows = [members[index] for index in usable]
    ranked = (Ranked(sample.take(some), plan.how.threads) for some in rows)
    parts = np.hstack([group.deviations(metric, plan.how.stratified)[1] for group in ranked])
    groups = np.arange(len(rows)).repeat([some.size for some in rows])
    clusters = sample.clusters.take(np.concatenate(rows))
    for of_model in parts:
        deviations = csr_array((of_model, (groups, clusters)))
        cov = (deviations @ deviations.T).toarray()
        spreads = np.sqrt(cov.diagonal())
        spreads[spreads < 1e-13] = np.inf  # A group without spread correlates with none.
        correlation = cov / np.outer(spreads, spreads)
        np.fill_diagonal(correlation, 1.0)
        yield correlation


def check_chance_applies(metrics: Sequence[Metric], designed: bool) -> None:
    if designed and any(isinstance(metric, PrecisionMetric) for metric in metrics):
        raise InputError(
            f"{arg.against_chance} tests a precision-recall area by permuting the labels, which "
            f"is not valid with {arg.cluster} or {arg.weights}. Set {arg.metrics} to 'roc_auc' "
            "for this test."
        )


def of_chance(sample: Sample, whole: Finding, plan: Plan) -> Iterator[Row]:
    for model, score in enumerate(sample.scores):
        if whole.size.plain:
            points = score.points(sample.rank(score, plan.how.threads))
        for evidence in whole.evidence:
            value = float(evidence.values[model])
            if not whole.size.plain:
                verdict = hypotheses.score_test_of_chance(evidence, model)
            elif isinstance(evidence.metric, RocAuc):
                verdict = hypotheses.mann_whitney(value, points)
            else:
                verdict = hypotheses.permutation_test(evidence.metric, value, points, plan.how)
            yield _row("chance", evidence.metric, score.name, verdict)
