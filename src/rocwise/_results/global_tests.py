"""The rows of `Comparison.tests`."""

from collections.abc import Iterable, Iterator

from rocwise._arrays import quietly
from rocwise._inference import hypotheses
from rocwise._inference.estimates import Estimates, all_pairs
from rocwise._inference.estimation import influence_values
from rocwise._inference.hypotheses import Verdict, no_verdict
from rocwise._options import Interval
from rocwise._results.analysis import Analysis
from rocwise._results.base import Row
from rocwise._study.study import Study

TEST_COLUMNS = "test", "metric", "model", "statistic", "df", "p_value", "method"
_MOST_LINKED_GROUPS = 2000


def _rows(
    test: str, found: Estimates, models: Iterable[str | None], verdicts: Iterable[Verdict]
) -> list[Row]:
    pairs = zip(models, verdicts, strict=True)
    cells = ((test, found.metric.name, model, *verdict) for model, verdict in pairs)
    return [dict(zip(TEST_COLUMNS, row, strict=True)) for row in cells]


@quietly
def equality_tests(analysis: Analysis, interval: Interval) -> list[Row]:
    if analysis.folded:
        return []
    rows, names = [], analysis.names
    if len(names) > 2:  # With two models, this would repeat the paired test.
        pairs = all_pairs(len(names))
        for found in analysis.overall:
            verdict = hypotheses.models_equal(
                found, pairs, found.differences(pairs, interval, 0.95)
            )
            rows += _rows("models equal", found, [None], [verdict])
    for _, estimates, study in analysis.breakdowns[1:]:
        assert study is not None
        for found in estimates:
            verdicts = _groups_equal(found, study, analysis)
            rows += _rows("groups equal", found, names, verdicts)
    return rows


def _groups_equal(found: Estimates, grouped: Study, analysis: Analysis) -> Iterator[Verdict]:
    n_clusters = hypotheses.linking_clusters(grouped)
    reason = None
    if not found.metric.compares_groups:
        reason = "needs a common prevalence"
    elif n_clusters and not found.metric.has_influence:
        reason = "clusters span subgroups, and the metric has no influence values"
    elif n_clusters and len(grouped.counts) > _MOST_LINKED_GROUPS:
        reason = f"over {_MOST_LINKED_GROUPS:,} subgroups share clusters"
    if reason:
        return (no_verdict(reason) for _ in analysis.names)
    correlations = None
    if n_clusters:
        influence = influence_values(grouped, found.metric, analysis.plan.resampling.stratified)
        correlations = hypotheses.group_correlations(grouped, influence)
    return hypotheses.groups_equal(found, correlations, n_clusters)


@quietly
def chance_tests(analysis: Analysis) -> list[Row]:
    assert analysis.study is not None
    by_metric = [
        _rows(
            "chance",
            found,
            analysis.names,
            found.metric.against_chance(found, analysis.study, analysis.plan.resampling),
        )
        for found in analysis.overall
    ]
    return [row for of_model in zip(*by_metric, strict=True) for row in of_model]
