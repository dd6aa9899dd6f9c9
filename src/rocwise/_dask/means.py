"""Functions of means: one pass for their sums, and one for the influence values at those sums."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rocwise._arrays import Floats, quietly
from rocwise._dask import units
from rocwise._dask.blocks import Block
from rocwise._dask.scales import Scale
from rocwise._dask.units import Subtotals, total
from rocwise._inference.estimates import Estimates
from rocwise._inference.moments import Moments, Support, support_of
from rocwise._inference.source import Summed
from rocwise._metrics.confusion import Proportion
from rocwise._metrics.means import FunctionOfMeans, Sums
from rocwise._metrics.probabilities import MeanLoss
from rocwise._study.sizes import Census, Sizes, census_of
from rocwise._study.study import Study


class Task(NamedTuple):
    metrics: Sequence[FunctionOfMeans]
    #: Of all rows.
    sizes: Sizes
    stratified: bool
    #: By model.
    scales: dict[str, Scale]
    n_blocks: int


def estimate(task: Task, run: Callable[..., list[Any]]) -> list[Estimates]:
    """`run` takes a label and rounds of work, and gives each block's outcome."""
    by_metric = list(zip(*run("Summing", partial(_add_up, task)), strict=True))
    sums = [total([part[0] for part in parts]) for parts in by_metric]
    rounds: Any = [_send, _receive] if task.sizes.clustered else [_of_rows]
    outcomes = run("Weighing", *(partial(work, task, sums) for work in rounds))
    found = []
    for metric, own, parts, of_units in zip(
        task.metrics, sums, by_metric, zip(*outcomes, strict=True), strict=True
    ):
        moments, census = map(total, zip(*of_units, strict=True))
        support = parts[0][1] and total([part[1] for part in parts])
        if support:
            support = replace(support, census=replace(census, rows=support.census.rows))
        extended = None
        if isinstance(metric, MeanLoss):
            extended = metric.all_wrong.of(Sums(*total([part[2] for part in parts])))[None]
        found.append(
            Estimates(
                metric,
                task.sizes,
                metric.of(Sums(*own)),
                np.full((1, 1), None),
                Summed(moments, own, support, extended),
            )
        )
    return found


def _study(task: Task, block: Block) -> Study:
    negatives, positives = block
    keys = map(np.concatenate, zip(negatives.keys, positives.keys, strict=True))
    return Study(
        np.array([[rows.keys[0].size for rows in block]]),
        tuple(
            scale.score(name, own)
            for (name, scale), own in zip(task.scales.items(), keys, strict=True)
        ),
        None if negatives.weights is None else np.append(negatives.weights, positives.weights),  # type: ignore[arg-type]
    )


@quietly
def _add_up(task: Task, block: Block) -> list[tuple[Floats, Support | None, Floats | None]]:
    study = _study(task, block)
    return [
        (
            metric.sums(study),
            support_of(*metric.marks(study), study) if isinstance(metric, Proportion) else None,
            metric.all_wrong.sums(study) if isinstance(metric, MeanLoss) else None,
        )
        for metric in task.metrics
    ]


@quietly
def _lines(task: Task, sums: list[Floats], study: Study) -> Floats:
    """Influence values, and weights in the denominators: (2, metrics, models, rows)."""
    lines = np.zeros((2, len(task.metrics), len(study.scores), len(study)))
    for metric, own, influence, among in zip(task.metrics, sums, *lines, strict=True):
        for model, out in enumerate(influence):
            metric.write_derivatives(metric.gradient(own[..., model]), study, model, out)
        if isinstance(metric, Proportion):
            among[:] = metric.marks(study)[0]
    return study.weighted(lines)


def _of_rows(task: Task, sums: list[Floats], block: Block) -> list[tuple[Moments, Census]]:
    study = _study(task, block)
    return _of_units(task, sums, study, _lines(task, sums, study))


def _send(task: Task, sums: list[Floats], block: Block) -> tuple[list[tuple[Subtotals, ...]], None]:
    lines = _lines(task, sums, _study(task, block))
    return units.subtotals(block, lines.reshape(-1, lines.shape[-1]), task.n_blocks), None


def _receive(
    task: Task, sums: list[Floats], received: list[tuple[Subtotals, ...]], kept: None
) -> list[tuple[Moments, Census]]:
    study, lines = units.as_rows(received)
    return _of_units(
        task, sums, study, lines.reshape(2, len(task.metrics), len(task.scales), len(study))
    )


@quietly
def _of_units(
    task: Task, sums: list[Floats], study: Study, lines: Floats
) -> list[tuple[Moments, Census]]:
    found = []
    for metric, own, influence, among in zip(task.metrics, sums, *lines, strict=True):
        class_sums = (metric.gradient(own) * own).reshape(2, 2, -1).sum(axis=0).T
        moments = units.moments_in(
            study, influence, class_sums, metric, task.sizes, task.stratified
        )
        found.append(
            (moments, census_of(np.zeros((len(among), 1)), study.by_unit(among), study.units))
        )
    return found
