"""All that was estimated of a study: each metric, overall and in each subgroup."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from rocwise._arrays import Floats, quietly
from rocwise._inference.estimates import Estimates
from rocwise._inference.estimation import estimate, require_interval
from rocwise._inference.metric import Metric
from rocwise._inference.resamples import (
    Resampling,
    check_replicates_fit,
    check_stratified,
)
from rocwise._lazy import lazy
from rocwise._messages import InputError, arg, listing
from rocwise._metrics.roc import rough_areas
from rocwise._options import Interval
from rocwise._ranking.trace import Trace, join, trace
from rocwise._study.study import Study

#: The tables' first columns, with a value for each segment.
Keys = dict[str, list[Any]]


class Plan(NamedTuple):
    metrics: tuple[Metric, ...]
    #: Those of them whose standard errors come from the bootstrap.
    resampled: tuple[Metric, ...]
    resampling: Resampling
    #: The user's, if it is not to be the study's own.
    prevalence: float | None = None


class Breakdown(NamedTuple):
    """The whole study, or its subgroups, or its folds."""

    keys: Keys
    #: For each metric.
    estimates: list[Estimates]
    #: None where the rows stayed in a Dask data frame.
    study: Study | None


@dataclass(frozen=True, eq=False)
class Analysis:
    plan: Plan
    names: list[str]
    #: The whole study comes first.
    breakdowns: list[Breakdown]
    #: Each model's curve, where there are no rows to make it from.
    stored_traces: list[Trace] | None = None

    @property
    def overall(self) -> list[Estimates]:
        return self.breakdowns[0].estimates

    @property
    def study(self) -> Study | None:
        return self.breakdowns[0].study

    def rows(self, kind: str) -> Study:
        """For a `kind` of picture that cannot do without them."""
        if self.study is None:
            raise InputError(
                f"`kind` {kind!r} needs the rows, which stayed in the Dask data frame. Choose the "
                f"`kind` 'roc' or, if the columns fit in memory, {arg.leave_dask}."
            )
        return self.study

    @property
    def grouped(self) -> bool:
        return len(self.breakdowns) > 1

    @property
    def folded(self) -> bool:
        return bool(self.overall[0].n_folds)

    @property
    def prevalence(self) -> float:
        return self.plan.prevalence or self.overall[0].sizes.prevalence.item()

    @lazy
    def folds(self) -> Breakdown | None:
        """Each fold by itself."""
        if not (self.study and self.study.folds and self.study.by_fold):
            return None
        return break_down({"fold": self.study.folds.levels}, self.study.by_fold, self.plan)

    @lazy
    def traces(self) -> list[list[Trace]]:
        """For each model its curve, or each fold's."""
        if self.study is None:
            return [[stored] for stored in self.stored_traces or []]
        cells = self.study.by_fold or self.study
        return [
            [
                join([trace(steps.part(run, segment), self.prevalence)])
                for segment, run in enumerate(steps.segments.slices)
            ]
            for steps in (ranking.steps(cells.weights) for ranking in cells.rankings)
        ]

    @quietly
    def roc_areas(self) -> Floats:
        """Exact wherever they call for a warning."""
        if self.study is not None:
            return rough_areas(self.study)
        return np.array([np.diff(fpr) @ (tpr[1:] + tpr[:-1]) / 2 for ((fpr, tpr),) in self.traces])

    def unpooled(self, derived_in: int) -> "Analysis":
        """Without what it cannot say of metrics at a cut-off that one subgroup chose."""
        reasons = "not pooled: one subgroup chose the cut-off", "chose the cut-off"
        breakdowns: list[Breakdown] = []
        for breakdown, place, reason in zip(self.breakdowns, (0, derived_in), reasons, strict=True):
            estimates = [
                found.withheld(place, reason, values=not breakdowns)
                if found.metric.uses_cutoff
                else found
                for found in breakdown.estimates
            ]
            breakdowns.append(breakdown._replace(estimates=estimates))
        return replace(self, breakdowns=breakdowns)

    def _lost(self) -> list[str]:
        counts: Counter[Metric] = Counter()
        for found in (own for breakdown in self.breakdowns for own in breakdown.estimates):
            if found.replicates is not None:
                counts[found.metric] += found.n_lost
        if not counts:
            return []
        metric, most = counts.most_common(1)[0]
        if metric.sums_over == "steps":
            return lost_resamples(most, self.grouped)
        return lost_resamples(most, self.grouped, f" or left {metric.title} undefined")

    def cautions(self, interval: Interval) -> list[str]:
        """What the reader must know before trusting the numbers."""
        areas = self.roc_areas().tolist()
        texts = self._lost() + below_chance(areas, self.names)
        if perfect := [
            name for name, area in zip(self.names, areas, strict=True) if area > 1 - 1e-15
        ]:
            texts.append(
                f"The roc_auc of {listing(perfect)} is perfect. The data show no spread, so Wald "
                "and bootstrap limits have no width and mislead; score limits still hold."
            )
        for estimates in self.overall:
            texts += estimates.metric.cautions(estimates, self.names, interval)
        return texts


def analyse(study: Study, plan: Plan) -> Analysis:
    check_stratified(study.sizes, plan.resampling)
    if plan.resampled:
        check_replicates_fit(study, plan.resampling.boot_n)
    require_interval(study)
    breakdowns = [break_down(keys, part, plan) for keys, part in parts_of(study)]
    return Analysis(without_client(plan), study.names, breakdowns)


def parts_of(study: Study) -> list[tuple[Keys, Study]]:
    if study.groups and study.by_group:
        return [({"group": [None]}, study), ({"group": study.groups.levels}, study.by_group)]
    return [({}, study)]


def break_down(keys: Keys, study: Study, plan: Plan) -> Breakdown:
    return Breakdown(keys, estimate(study, plan.metrics, plan.resampled, plan.resampling), study)


def without_client(plan: Plan) -> Plan:
    """A result outlives its cluster."""
    return plan._replace(resampling=plan.resampling._replace(client=None))


def lost_resamples(lost: int, grouped: bool, or_else: str = "") -> list[str]:
    where = " (subgroups' resamples included)" if grouped else ""
    return (
        [f"Dropped {lost:,} of the resamples{where}, which lacked a class{or_else}."]
        if lost
        else []
    )


def below_chance(roc_areas: Iterable[float], names: Sequence[str]) -> list[str]:
    poor = [name for name, area in zip(names, roc_areas, strict=True) if area < 0.5 - 1e-9]
    if not poor:
        return []
    return [
        f"The roc_auc of {listing(poor)} is below chance. Scores are never flipped: check the "
        f"positive class, or use {arg.lower_is_positive}."
    ]
