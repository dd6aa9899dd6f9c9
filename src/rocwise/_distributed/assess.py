"""From a Dask data frame to the finding that `compare` would make of its rows in memory."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np

from rocwise._distributed import slices, units
from rocwise._distributed.blocks import choose_block_rows, make_blocks
from rocwise._distributed.exchange import relay
from rocwise._distributed.request import make_request
from rocwise._distributed.running import Runner
from rocwise._distributed.scales import choose_bounds
from rocwise._distributed.survey import survey
from rocwise._distributed.units import Census, Outcome
from rocwise._metrics.trace import Trace, join
from rocwise._sample.checks import Reading, missing_warnings
from rocwise._sample.cohort import Cohort
from rocwise._sample.sample import Sample
from rocwise._uncertainty.design import (
    Size,
    check_stratified,
    require_interval,
    shortfall,
    small_sample_factor,
)
from rocwise._uncertainty.evidence import Evidence
from rocwise._uncertainty.findings import Finding, Plan
from rocwise._uncertainty.moments import Moments


def assess_frame(
    data: Any,
    labels: Any,
    scores: Any,
    reading: Reading,
    plan: Plan,
    weights: Any,
    cluster: Any,
    prevalence: float | None,
) -> tuple[Finding, Cohort, list[str], list[Trace]]:
    """The evidence from influence values, the cohort, its warnings, and each model's curve."""
    request = make_request(data, labels, scores, reading, weights=weights, cluster=cluster)
    metrics, stratified, runner = plan.metrics, plan.how.stratified, Runner(plan.how.client)
    block_rows = choose_block_rows(len(request.scores), len(metrics))
    found = survey(data, request, block_rows, runner)
    counts = found.cohort.n_negative, found.cohort.n_positive
    blocks = make_blocks(request, found, block_rows)

    def run(label: str, *rounds: Any) -> list[Any]:
        return runner.compute(label, relay(blocks, rounds, runner.shuffle_method))

    strata = None
    if cluster is not None and stratified:
        # Only centring the classes needs the numbers of clusters beforehand.
        send = partial(units.send_cluster_sizes, len(blocks))
        census = _total(run("Counting clusters", send, units.count_clusters))
        _check_design(counts, census, stratified)
        strata = census.counts.tolist()
    elif min(counts) < 2:
        _check_design(counts, None, stratified)

    bounds = [
        choose_bounds(*pair, len(blocks)) for pair in zip(found.scales, found.drawn, strict=True)
    ]
    rounds = [partial(slices.deal, bounds), partial(slices.rank_slice, metrics, counts, prevalence)]
    if cluster is None:
        rounds.append(partial(units.sum_rows, metrics, counts, stratified))
    else:
        rounds += [partial(units.send_clusters, metrics), partial(units.sum_clusters, strata)]
    outcomes: list[Outcome] = run("Ranking", *rounds)

    census = _total([outcome.census for outcome in outcomes])
    moments = [_total(parts) for parts in zip(*(o.moments for o in outcomes), strict=True)]
    cohort = found.cohort
    if cluster is not None:
        _check_design(counts, census, stratified)
        cohort = replace(cohort, n_clusters=census.n_units)
        moments = [_scaled(own, small_sample_factor(census.n_units)) for own in moments]
    size = _size(cohort, census, found.heaviest is not None)
    estimates, shadowed, _ = outcomes[0].whole
    evidence = tuple(
        Evidence(metric, size, values, own, shadowed=lower if size.unseen_weight(metric) else None)
        for metric, values, lower, own in zip(metrics, estimates, shadowed, moments, strict=True)
    )
    traces = [join(list(pieces)) for pieces in zip(*(o.traces for o in outcomes), strict=True)]
    return Finding(size, evidence), cohort, missing_warnings(cohort.dropped), traces


def _total(parts: Sequence[Any]) -> Any:
    return reduce(operator.add, parts)


def _check_design(counts: tuple[int, int], clusters: Census | None, stratified: bool) -> None:
    """Run the in-memory checks on a sample of at most four rows that has the same shortcomings."""
    negatives, positives = (np.arange(min(count, 2)) for count in counts)
    codes = None
    if clusters is not None:
        mixed = clusters.counts.sum() > clusters.n_units
        of_negatives, of_positives = clusters.counts
        codes = np.concatenate(
            [negatives % of_negatives, positives % of_positives + 2 * (not mixed)]
        )
    miniature = Sample(negatives.size, positives.size, (), clusters=codes)
    if stratified:
        check_stratified(miniature)
    require_interval(shortfall(miniature))


def _scaled(moments: Moments, factor: float) -> Moments:
    """The moments of deviations that are `factor` times as large."""
    return Moments(
        moments.cov * factor**2,
        moments.third * factor**3,
        moments.fourth * factor**4,
        moments.pair_second * factor**2,
        moments.pair_fourth * factor**4,
    )


def _size(cohort: Cohort, census: Census, weighted: bool) -> Size:
    # Weights are reported with a mean of 1.
    mean = census.weights.sum() / (cohort.n_positive + cohort.n_negative)
    negatives, positives = (census.weights / mean).tolist()
    effective_negatives, effective_positives = (
        census.weights * (census.weights / census.squares)
    ).tolist()
    return Size(
        cohort.n_positive,
        cohort.n_negative,
        positives,
        negatives,
        effective_positives,
        effective_negatives,
        cohort.n_clusters,
        weighted,
    )
