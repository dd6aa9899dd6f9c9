"""All that was estimated of a study: each metric, overall and in each subgroup."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from rocwise._arrays import quietly
from rocwise._inference.combining import withheld
from rocwise._inference.estimates import Estimates
from rocwise._inference.estimation import require_interval
from rocwise._inference.metric import Metric
from rocwise._inference.resamples import Resampling, check_replicates_fit, check_stratified
from rocwise._inference.runs import of_each_run
from rocwise._inference.shapes import Plan, estimate_shaped
from rocwise._intervals import unseen
from rocwise._lazy import lazy
from rocwise._messages import InputError, arg, listing
from rocwise._metrics.calibration import RISK_CURVES, refuse_restated_groups
from rocwise._metrics.cutoff_options import refuse_without_prevalence
from rocwise._metrics.roc import rough_areas
from rocwise._ranking.trace import Trace, join, trace
from rocwise._study.labels import find_label
from rocwise._study.score import Score
from rocwise._study.study import Study

_MOST_GROUPS_DRAWN = 24
_NOT_POOLED = "not pooled: one subgroup chose the cut-off"
_POSITIVES_A_FOLD = 25
MAX_COVARIANCES = 40_000_000

#: The tables' first columns, with a value for each segment.
Keys = dict[str, list[Any]]


class Breakdown(NamedTuple):
    """The whole study, or its subgroups or folds; with several outcomes, each or their mean."""

    keys: Keys
    #: For each metric.
    estimates: list[Estimates]


class Series(NamedTuple):
    """One score of one outcome, on its own rows."""

    study: Study
    place: int
    #: If the study holds just one subgroup.
    group: Any = None

    @property
    def score(self) -> Score:
        return self.study.scores[self.place]

    @property
    def keys(self) -> dict[str, Any]:
        """The columns of a table that tell it from the others."""
        outcome = {} if self.study.outcome is None else {"outcome": self.study.outcome}
        run = {"run": self.score.run and self.score.run.name} if self.study.root.has_runs else {}
        group = {} if self.group is None else {"group": self.group}
        return {**group, **outcome, "model": self.score.model, **run}

    @property
    def label(self) -> str:
        parts = self.score.name, self.study.outcome, self.group
        return ", ".join(str(part) for part in parts if part is not None)


@dataclass(frozen=True, eq=False)
class Analysis:
    plan: Plan
    #: Of the models.
    names: list[str]
    #: The whole study comes first.
    breakdowns: list[Breakdown]
    #: None where the rows stayed in a Dask data frame.
    study: Study | None
    #: Each model's curve, where there are no rows to make it from.
    stored_traces: list[Trace] | None = None
    #: What curves are drawn of: these models, if not all; and whether each subgroup.
    chosen: Sequence[str] | None = None
    each_group: bool = False

    @property
    def overall(self) -> list[Estimates]:
        return self.breakdowns[0].estimates

    def rows(self, kind: str) -> Study:
        """For a `kind` of picture that cannot do without them."""
        if self.study is None:
            raise InputError(
                f"`kind` {kind!r} needs the rows, which stayed in the Dask data frame. Choose the "
                f"`kind` 'roc' or, if the columns fit in memory, {arg.leave_dask}."
            )
        return self.study

    def view(self, models: Any, by_group: bool) -> "Analysis":
        """For the curves of some models, or of each subgroup."""
        if models is None and not by_group:
            return self
        groups = self.rows("by_group").groups if by_group else None
        if by_group and not (groups and len(groups.levels) <= _MOST_GROUPS_DRAWN):
            raise InputError(
                f"{arg.by_group} needs {arg.by}, with at most {_MOST_GROUPS_DRAWN} subgroups. "
                "Leave it out."
            )
        listed = (
            [models] if isinstance(models, str) else list(self.names if models is None else models)
        )
        chosen = [find_label("models", str(name), self.names, "model") for name in listed or [""]]
        return replace(self, chosen=list(dict.fromkeys(chosen)), each_group=by_group)

    @property
    def shown(self) -> Sequence[str]:
        return self.chosen or self.names

    def series(self, kind: str) -> list[Series]:
        """Those that are shown, and have both classes."""
        self.rows(kind)
        return self._series

    def check_prevalence(self, kind: str) -> None:
        """Refuse curves that would be drawn at a prevalence which makes them wrong."""
        if kind in ("pr", *RISK_CURVES) and self.plan.lacks_prevalence:
            refuse_without_prevalence(f"The {arg.kind} {kind!r}")
        if kind in RISK_CURVES and self.each_group and self.plan.prevalence:
            refuse_restated_groups(f"the {kind} curves")

    @lazy
    def _series(self) -> list[Series]:
        assert self.study is not None
        study, wholes, shown = self.study, {None: self.study}, set(self.shown)
        if self.each_group and study.groups:
            rows = (
                np.flatnonzero(study.groups.codes == code)
                for code in range(len(study.groups.levels))
            )
            wholes = {
                level: study.take(own, range(len(study.scores)))
                for level, own in zip(study.groups.levels, rows, strict=True)
            }
        return [
            Series(part, place, group)
            for group, whole in wholes.items()
            for part in whole.plain
            for place, score in enumerate(part.scores)
            if score.model in shown and part.counts.all()
        ]

    @property
    def is_plain(self) -> bool:
        """Whether each model is one score of one outcome."""
        return not (self.study and (self.study.outcomes or self.study.has_runs))

    @property
    def gapped(self) -> bool:
        """Whether scores have different rows."""
        return self.study is not None and self.study.gaps is not None

    @property
    def grouped(self) -> bool:
        """Whether there are subgroups or outcomes."""
        return len(self.breakdowns) > 1

    @property
    def by_group(self) -> list[Breakdown]:
        return [own for own in self.breakdowns if own.keys.get("group", [None])[0] is not None]

    @property
    def folded(self) -> bool:
        return bool(self.overall[0].n_folds)

    @property
    def prevalence(self) -> float:
        return self.plan.prevalence or self.overall[0].sizes.prevalence.item()

    @lazy
    def folds(self) -> list[Breakdown]:
        """Each fold by itself."""
        if not (self.study and self.study.folds):
            return []
        folds = _break_down(self.study, "by_fold", {"fold": self.study.folds.levels}, self.plan)
        for _, estimates in folds:  # Folds pool the subgroups too.
            for place, (own, whole) in enumerate(zip(estimates, self.overall, strict=True)):
                if whole.obstacles[0, 0] == _NOT_POOLED:
                    every = np.ones(len(own.values), bool)
                    estimates[place] = withheld(own, every, _NOT_POOLED, values=True)
        return folds

    def traces_of(self, series: Series) -> list[Trace]:
        """Its curve, or each fold's."""
        cells = series.study.by_fold or series.study
        prevalence = self.plan.prevalence or series.study.sizes.prevalence.item()
        steps = cells.rankings[series.place].steps(cells.weights)
        return [
            join([trace(steps.part(run, segment), prevalence)])
            for segment, run in enumerate(steps.segments.slices)
            if cells.counts[segment].all()
        ]

    @quietly
    def roc_areas(self) -> dict[str, float]:
        """Of each score: rough if clearly above chance, and else exact."""
        if self.study is None:
            areas = [
                float(np.diff(fpr) @ (tpr[1:] + tpr[:-1])) / 2
                for fpr, tpr in self.stored_traces or []
            ]
            return dict(zip(self.names, areas, strict=True))
        of_parts = np.concatenate([rough_areas(part) for part in self.study.apart])
        return dict(zip(self.study.names, of_parts.tolist(), strict=True))

    def model_area(self, model: str) -> float:
        """The mean of `roc_areas` over its runs."""
        areas = list(self.roc_areas().values())
        places = self.study.models[model] if self.study else [self.names.index(model)]
        return float(np.mean([areas[place] for place in places]))

    @quietly
    def reversed_scores(self) -> list[str]:
        """A warning of any that are below chance, which a mean over outcomes could hide."""
        if not (self.study and self.study.outcomes):
            return below_chance(self.roc_areas())
        areas = {
            Series(part, place).label: area
            for part in self.study.plain
            if part.counts.all()
            for place, area in enumerate(rough_areas(part).tolist())
        }
        return below_chance(areas)

    def unpooled(self, derived_in: Any) -> "Analysis":
        """Without what it cannot say of metrics at a cut-off that one subgroup chose."""

        def kept(found: Estimates, groups: list[Any]) -> Estimates:
            if not found.metric.kind.at_cutoff:
                return found
            pooled = groups[0] is None
            reason = _NOT_POOLED if pooled else "chose the cut-off"
            return withheld(
                found,
                np.array([pooled or own == derived_in for own in groups]),
                reason,
                values=pooled,
            )

        breakdowns = [
            Breakdown(keys, [kept(found, keys["group"]) for found in own])
            for keys, own in self.breakdowns
        ]
        return replace(self, breakdowns=breakdowns)

    def _lost(self) -> list[str]:
        counts: Counter[Metric] = Counter()
        for found in (own for breakdown in self.breakdowns for own in breakdown.estimates):
            counts[found.metric] += found.n_lost
        metric, most = counts.most_common(1)[0]
        if metric.kind.is_area:
            return lost_resamples(most, self.grouped)
        return lost_resamples(most, self.grouped, f" or left {metric.title} undefined")

    def cautions(self) -> list[str]:
        """What the reader must know before trusting the numbers."""
        areas = self.roc_areas()
        texts = self._lost() + self.reversed_scores()
        perfect = [name for name, area in areas.items() if area > 1 - 1e-15]
        if perfect and any(metric.kind.is_area for metric in self.plan.metrics):
            texts.append(
                f"The roc_auc of {listing(perfect)} is perfect. The data show no spread, so Wald "
                "and bootstrap limits have no width and mislead; the default limits still hold."
            )
        for found in self.overall:
            texts += _cautions(of_each_run(found), list(areas))
            infinite = np.isinf(found.values[0]) & ~found.usable[0]
            if names := np.array(self.names)[infinite].tolist():
                texts.append(
                    f"The {found.metric.name} of {listing(names)} has no interval: it is "
                    f"{found.obstacles[0, infinite][0]}, and so is their mean. Read each one's own."
                )
        return list(dict.fromkeys(texts))


@quietly
def _cautions(found: Estimates, names: list[str]) -> list[str]:
    """Of one metric, for each score by itself."""
    metric = found.metric
    if found.apart:
        return [
            text
            for own, name in zip(found.apart, names, strict=True)
            for text in _cautions(own, [name])
        ]
    texts = metric.cautions(found.values[0], names)
    if metric.curve == "pr" and found.counts[1, 0].min() < _POSITIVES_A_FOLD * found.n_folds:
        texts.append(
            f"The folds have under {_POSITIVES_A_FOLD} positives each. Precision-recall areas of "
            "so few are too high, and so is their mean, by more than its interval shows. Use "
            "fewer folds."
        )
    if not found.mean:
        return texts + unseen.cautions(found, names)
    if not np.isinf(found.values).any() and (
        reason := next(filter(None, found.obstacles[0]), None)
    ):
        return [f"The macro average has no interval: {reason}. Leave that outcome out."]
    outcomes, counted = np.array(found.source.study.outcomes.levels, object), found.mean.counted[0]
    if not counted.all():
        texts.append(
            f"The macro average of {metric.title} leaves out {listing(outcomes[~counted])}, for "
            f"lack of a class. It is the mean of {listing(outcomes[counted])}."
        )
    return texts


def analyse(study: Study, plan: Plan) -> Analysis:
    check_fit(study, plan.resampling, bool(plan.resampled))
    breakdowns = _break_down(study, None, {"group": [None]} if study.groups else {}, plan)
    if study.groups:
        breakdowns += _break_down(study, "by_group", {"group": study.groups.levels}, plan)
    return Analysis(without_client(plan), list(study.models), breakdowns, study)


def check_fit(study: Study, resampling: Resampling, resampled: bool) -> None:
    """Refuse what can have no interval, or would not fit in memory."""
    check_stratified(study.sizes, resampling)
    groupings = study.groups, study.folds, study.outcomes
    n_segments = math.prod(1 + len(own.levels) for own in groupings if own)
    if resampled:
        check_replicates_fit(resampling.boot_n * len(study.scores) * n_segments)
    if (count := n_segments * len(study.scores) ** 2) > MAX_COVARIANCES:
        raise InputError(
            f"{len(study.scores):,} scores in {n_segments:,} subgroups, folds and outcomes have "
            f"{count:,} covariances, and the limit is {MAX_COVARIANCES:,}. Take fewer models or "
            "subgroups at a time."
        )
    require_interval(study)


def _break_down(study: Study, level: str | None, keys: Keys, plan: Plan) -> list[Breakdown]:
    overall, *of_outcomes = estimate_shaped(study, level, plan)
    if not study.outcomes:
        return [Breakdown(keys, overall)]
    outcomes, count = study.outcomes.levels, len(overall[0].values)
    each = {name: [key for key in own for _ in outcomes] for name, own in keys.items()}
    return [
        Breakdown(keys | {"outcome": [None] * count}, overall),
        Breakdown(each | {"outcome": outcomes * count}, of_outcomes[0]),
    ]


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


def below_chance(roc_areas: Mapping[str, float]) -> list[str]:
    poor = [name for name, area in roc_areas.items() if area < 0.5 - 1e-9]
    if not poor:
        return []
    return [
        f"The roc_auc of {listing(poor)} is below chance. Scores are never flipped: check the "
        f"positive class, or use {arg.lower_is_positive}."
    ]
