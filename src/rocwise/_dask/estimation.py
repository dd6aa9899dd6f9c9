"""From a Dask data frame to the `Estimates` that its rows would give in memory."""

import operator
from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce
from typing import Any

from rocwise._dask import slices, units
from rocwise._dask.blocks import choose_block_rows, make_blocks
from rocwise._dask.exchange import relay
from rocwise._dask.request import make_request
from rocwise._dask.running import Runner
from rocwise._dask.scales import choose_bounds
from rocwise._dask.scan import scan
from rocwise._inference.estimates import Estimates
from rocwise._inference.estimation import refuse_shortfall, segment_shortfalls
from rocwise._inference.resamples import Resampling, check_stratified
from rocwise._ranking.trace import Trace, join
from rocwise._study.checks import Reading
from rocwise._study.cohort import Cohort
from rocwise._study.sizes import BOTH_CLASSES, Sizes


def estimate_frame(
    data: Any,
    labels: Any,
    scores: Any,
    reading: Reading,
    metrics: Sequence[Any],
    resampling: Resampling,
    prevalence: float | None,
    **design: Any,
) -> tuple[list[Estimates], Cohort, list[Trace]]:
    """From influence values. Also gives the cohort, and each model's curve."""
    request, runner = (
        make_request(data, labels, scores, reading, **design),
        Runner(resampling.client),
    )
    block_rows = choose_block_rows(len(request.scores), len(metrics))
    scanned = scan(data, request, block_rows, runner)
    blocks, cohort = make_blocks(request, scanned, block_rows), scanned.cohort

    def run(label: str, *rounds: Any) -> list[Any]:
        return runner.compute(label, relay(blocks, rounds, runner.shuffle_method))

    sizes = scanned.sizes
    if "cluster" in request.design:
        send = partial(units.send_cluster_sizes, len(blocks))
        counted = run("Counting clusters", send, units.count_clusters)
        census, n_units = (_total(parts) for parts in zip(*counted, strict=True))
        sizes = Sizes(replace(census, rows=sizes.classes.rows), n_units, True, sizes.weighted)
        cohort = replace(cohort, n_clusters=n_units.item())
    check_stratified(sizes, resampling)
    refuse_shortfall(segment_shortfalls(sizes, BOTH_CLASSES)[0])

    job = slices.Job(metrics, sizes, resampling.stratified, prevalence or sizes.prevalence.item())
    drawn = zip(scanned.scales, scanned.drawn, strict=True)
    bounds = [choose_bounds(*pair, len(blocks)) for pair in drawn]
    last: Any = [units.send_clusters, units.sum_clusters] if sizes.clustered else [units.sum_rows]
    rounds = [partial(work, job) for work in (slices.rank_slice, *last)]
    outcomes: list[units.Outcome] = run("Ranking", partial(slices.deal, bounds), *rounds)

    moments = list(map(_total, zip(*(outcome.moments for outcome in outcomes), strict=True)))
    estimates = [
        Estimates(metric, sizes, whole.values, [None], partial(_total, [own]), whole.details.copy)
        for metric, whole, own in zip(metrics, outcomes[0].wholes, moments, strict=True)
    ]
    traces = [join(list(pieces)) for pieces in zip(*(o.traces for o in outcomes), strict=True)]
    return estimates, cohort, traces


def _total(parts: Sequence[Any]) -> Any:
    return reduce(operator.add, parts)
