"""A study of any shape: scores on their own rows, then means over outcomes, then over runs."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from rocwise._inference.combining import over_outcomes, side_by_side
from rocwise._inference.estimates import Estimates
from rocwise._inference.estimation import estimate
from rocwise._inference.metric import Metric
from rocwise._inference.resamples import Resampling, bootstrap
from rocwise._inference.runs import over_runs
from rocwise._options import Interval
from rocwise._study.study import Study


class Plan(NamedTuple):
    metrics: tuple[Metric, ...]
    #: Those of them whose standard errors come from the bootstrap.
    resampled: tuple[Metric, ...]
    resampling: Resampling
    #: The prevalence that metrics are restated for, if the user gave one.
    prevalence: float | None = None
    #: Whether it is a case-control study without one, which can say nothing that depends on it.
    lacks_prevalence: bool = False
    interval: Interval = "score"
    #: Whether the bootstrap was asked for, for every metric.
    resamples_all: bool = False

    @property
    def curve_interval(self) -> Interval:
        """Curves and chosen cut-offs have only the default limits, and the published ones."""
        return "published" if self.interval == "published" else "score"


def estimate_shaped(root: Study, level: str | None, plan: Plan) -> list[list[Estimates]]:
    """For each metric: first the overall or macro estimates, and then any outcomes' own.

    `level` is "by_group" or "by_fold", or None for the whole study.
    """
    layers = _each_score(root, level, plan)
    if root.gaps is not None:
        # Runs are often given different cases, so their means are compared as they are.
        layers = [
            [
                replace(
                    found, of_pair=partial(_of_pair, root, level, _only(found.metric, plan), place)
                )
                for found in layer
            ]
            for place, layer in enumerate(layers)
        ]
    if root.has_runs:
        return [[over_runs(root, found) for found in layer] for layer in layers]
    return layers


def _each_score(root: Study, level: str | None, plan: Plan) -> list[list[Estimates]]:
    def at_level(study: Study) -> Study:
        return getattr(study, level) if level else study

    metrics, resampled, resampling = plan[:3]
    study, shared = at_level(root), None
    if resampled and (root.outcomes or (root.gaps is not None and root.has_runs)):
        shared = bootstrap(study, resampling)  # What is averaged must be resampled together.
    found: Sequence[list[Estimates]] = [
        estimate(own, metrics, resampled, resampling, shared and shared.of_rows(own.rows_in(study)))
        for own in (part.by_outcome or part for part in map(at_level, root.apart))
    ]
    cells = found[0]
    if root.gaps is not None:
        cells = [side_by_side(study.by_outcome or study, own) for own in zip(*found, strict=True)]
    if root.outcomes is None:
        return [cells]
    return [[over_outcomes(study, own) for own in cells], cells]


def _only(metric: Metric, plan: Plan) -> Plan:
    resampled = tuple(own for own in plan.resampled if own is metric)
    return Plan((metric,), resampled, plan.resampling._replace(client=None))


def _of_pair(root: Study, level: str | None, plan: Plan, layer: int, a: int, b: int) -> Estimates:
    return _each_score(root.complete(a, b), level, plan)[layer][0]
