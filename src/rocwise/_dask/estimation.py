"""From a Dask data frame to the `Estimates` that its rows would give in memory."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from rocwise._arrays import quietly
from rocwise._dask import means, slices, units
from rocwise._dask.blocks import choose_block_rows, make_blocks
from rocwise._dask.exchange import relay
from rocwise._dask.request import Request, make_request
from rocwise._dask.running import Runner
from rocwise._dask.scales import choose_bounds
from rocwise._dask.scan import Scanned, scan
from rocwise._dask.units import total
from rocwise._inference.estimates import Estimates
from rocwise._inference.estimation import refuse_shortfall
from rocwise._inference.resamples import Resampling, check_stratified
from rocwise._inference.source import Summed
from rocwise._lazy import lazy
from rocwise._metrics.roc import RocAuc
from rocwise._ranking.trace import Trace, join
from rocwise._study.checks import Reading
from rocwise._study.cohort import Cohort
from rocwise._study.sizes import BOTH_CLASSES, Sizes
from rocwise._study.study import Study


def scan_frame(
    data: Any,
    labels: Any,
    scores: Any,
    reading: Reading,
    n_metrics: int,
    client: Any,
    **design: Any,
) -> "Frame":
    request, runner = make_request(data, labels, scores, reading, **design), Runner(client)
    block_rows = choose_block_rows(len(request.scores), n_metrics)
    scanned = scan(data, request, block_rows, runner)
    return Frame(request, runner, scanned, make_blocks(request, scanned, block_rows))


@dataclass(frozen=True)
class Frame:
    request: Request
    runner: Runner
    scanned: Scanned
    blocks: list[Any]

    @property
    def cohort(self) -> Cohort:
        return self.scanned.cohort

    @lazy
    def miniature(self) -> Study:
        """A few rows on which the scores pass or fail a check of their values as all rows would."""
        scales = self.scanned.scales
        keys = [
            np.concatenate([scale.keys(seen.few) for seen in own])
            for scale, own in zip(scales, self.scanned.glimpses, strict=True)
        ]
        size = max(own.size for own in keys)
        scores = zip(self.request.scores, scales, keys, strict=True)
        return Study(
            np.array([[0, size]]),
            tuple(scale.score(name, np.resize(own, size)) for name, scale, own in scores),
        )

    def _run(self, label: str, *rounds: Any) -> list[Any]:
        return self.runner.compute(label, relay(self.blocks, rounds, self.runner.shuffle_method))

    @quietly
    def estimate(
        self, metrics: Sequence[Any], resampling: Resampling, prevalence: float | None
    ) -> tuple[list[Estimates], Cohort, list[Trace]]:
        """From influence values. Also gives the cohort, and each model's curve."""
        of_means = [metric for metric in metrics if metric.kind.of_means]
        for metric in of_means:
            metric.values(self.miniature)
        sizes, cohort = self.scanned.sizes, self.cohort
        if "cluster" in self.request.design:
            send = partial(units.send_cluster_sizes, len(self.blocks))
            counted = self._run("Counting clusters", send, units.count_clusters)
            census, n_units = map(total, zip(*counted, strict=True))
            sizes = Sizes(
                replace(census, rows=sizes.classes.rows), n_units, True, sizes.row_weights
            )
            cohort = replace(cohort, n_clusters=n_units.item())
        check_stratified(sizes, resampling)
        refuse_shortfall(sizes.shortfalls(BOTH_CLASSES).item())
        # The curves need the ranks, whatever the metrics.
        areas = [metric for metric in metrics if metric.kind.is_area] or [RocAuc()]
        job = slices.Job(areas, sizes, resampling.stratified, prevalence or sizes.prevalence.item())
        found, traces = self._areas(job)
        if of_means:
            scales = dict(zip(self.request.scores, self.scanned.scales, strict=True))
            task = means.Task(of_means, sizes, resampling.stratified, scales, len(self.blocks))
            found += means.estimate(task, self._run)
        by_metric = {own.metric: own for own in found}
        return [by_metric[metric] for metric in metrics], cohort, traces

    def _areas(self, job: slices.Job) -> tuple[list[Estimates], list[Trace]]:
        bounds = [
            choose_bounds(scale, [seen.drawn for seen in own], len(self.blocks))
            for scale, own in zip(self.scanned.scales, self.scanned.glimpses, strict=True)
        ]
        last: Any = (
            [units.send_clusters, units.sum_clusters] if job.sizes.clustered else [units.sum_rows]
        )
        rounds = [partial(work, job) for work in (slices.rank_slice, *last)]
        outcomes: list[units.Outcome] = self._run("Ranking", partial(slices.deal, bounds), *rounds)
        moments = map(total, zip(*(outcome.moments for outcome in outcomes), strict=True))
        estimates = [
            Estimates(
                metric,
                job.sizes,
                whole.values,
                np.full((1, 1), None),
                Summed(own, extended=whole.extended),
            )
            for metric, whole, own in zip(job.metrics, outcomes[0].wholes, moments, strict=True)
        ]
        traces = [join(list(pieces)) for pieces in zip(*(o.traces for o in outcomes), strict=True)]
        return estimates, traces
