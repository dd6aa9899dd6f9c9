"""The ROC and precision-recall curves of a comparison."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from rocwise._inference.estimation import estimate
from rocwise._inference.metric import Metric
from rocwise._intervals.choose import limits
from rocwise._lazy import lazy
from rocwise._messages import InputError, arg
from rocwise._metrics.cutoff_rules import Fixed
from rocwise._metrics.measures import Sensitivity, Specificity
from rocwise._options import BandKind
from rocwise._report.numbers import level_text
from rocwise._report.plots.curves import Mark
from rocwise._report.plots.lettering import short
from rocwise._results import charts, cutoff_pictures
from rocwise._results.analysis import Series
from rocwise._results.charts import Curves, Traced
from rocwise._results.cutoff_table import CutoffTable
from rocwise._results.legends import Legends


@dataclass(frozen=True)
class CurvePictures:
    legends: Legends
    #: They are marked on the curves.
    cutoffs: CutoffTable | None

    @lazy
    def _members(self) -> dict[tuple[str, Any], list[Series]]:
        """For each model, or each model in each subgroup, the series of its runs and outcomes."""
        found: dict[tuple[str, Any], list[Series]] = {}
        for series in cutoff_pictures.in_order(self.legends.analysis, "roc"):
            found.setdefault((series.score.model, series.group), []).append(series)
        return found

    def curves(
        self, kind: Literal["roc", "pr"], metrics: Sequence[Metric], band: BandKind | None
    ) -> Curves:
        analysis, level = self.legends.analysis, level_text(self.legends.conf_level)
        single = analysis.study is not None and analysis.is_plain and not analysis.folded
        if band == "simultaneous" and not single:
            raise InputError(
                f"{arg.band} needs one curve for each model and its rows, so it cannot go with "
                f"{arg.fold}, runs, outcomes or a Dask data frame. Leave it out, or compare one "
                "test set in memory."
            )
        cutoffs, heading = self.cutoffs if single else None, self.legends.heading(metrics)
        if analysis.study is None:
            stored = dict(zip(analysis.names, analysis.stored_traces or [], strict=True))
            drawn = [
                Traced(self.legends.label(short(name), metrics, name), [stored[name]])
                for name in analysis.shown
            ]
        else:
            drawn = [self._traced(*keys, metrics, cutoffs) for keys in self._members]
        remarks = [cutoff_pictures.mark_remark(cutoffs)] if cutoffs else []
        if cutoffs:
            heading = f"Model and cut-off: {heading}" if heading else "Model and cut-off"
        if any(own.is_point for own in drawn):
            crosses = (
                f", with crosses for their {level} limits"
                if kind == "roc" and any(own.marks[0].limits for own in drawn if own.is_point)
                else ""
            )
            remarks.append(f"Yes/no tests are points{crosses}.")
        if analysis.chosen and len(analysis.chosen) < len(analysis.names):
            remarks.append(
                f"{len(analysis.chosen):,} of the {len(analysis.names):,} models are shown."
            )
        region = next(filter(None, (getattr(own, "region", None) for own in metrics)), None)
        curves = Curves(
            kind, drawn, analysis.prevalence, heading, region, tuple(remarks), parts=self._parts
        )
        if not (band and single):
            return curves
        sources = [(own.study, own.place) for (own,) in self._members.values()]
        return curves.banded(
            band,
            sources,
            analysis.plan.resampling,
            self.legends.conf_level,
            analysis.plan.prevalence,
            analysis.plan.interval == "published",
        )

    @property
    def _parts(self) -> str:
        study = self.legends.analysis.study
        kinds = (
            {"folds": study.folds, "outcomes": study.outcomes, "runs": study.has_runs}
            if study
            else {}
        )
        return " and ".join(kind for kind, present in kinds.items() if present)

    def _traced(
        self, model: str, group: Any, metrics: Sequence[Metric], cutoffs: CutoffTable | None
    ) -> Traced:
        analysis, members = self.legends.analysis, self._members[model, group]
        name = (
            short(model)
            if group is None
            else short(group)
            if len(analysis.shown) == 1
            else f"{short(model, 24)}, {short(group, 24)}"
        )
        if cutoffs:
            name += f" {cutoff_pictures.condition(cutoffs, members[0])}"
        label, each = (
            self.legends.label(name, metrics, model, group),
            list(map(analysis.traces_of, members)),
        )
        traces = [trace for own in each for trace in own]
        prevalences = [
            analysis.plan.prevalence or series.study.sizes.prevalence.item()
            for series, own in zip(members, each, strict=True)
            for _ in own
        ]
        if all(series.score.yes is not None for series in members):
            points = list(map(self._point, members))
            mean = Mark(*np.mean([point[:2] for point in points], axis=0))
            return Traced(
                label, traces, [mean, *points] if points[1:] else points, True, prevalences
            )
        return Traced(
            label,
            traces,
            cutoff_pictures.marks(cutoffs, members[0]) if cutoffs else (),
            False,
            prevalences,
        )

    def _point(self, series: Series) -> Mark:
        rule, alone = (
            Fixed(series.score.yes),
            series.study.take(np.arange(len(series.study)), [series.place]),
        )
        found = estimate(
            alone,
            [Sensitivity(rule=rule), Specificity(rule=rule)],
            (),
            self.legends.analysis.plan.resampling,
        )
        interval = self.legends.analysis.plan.curve_interval
        rates = [
            np.ravel([own.values, *limits(own, interval, self.legends.conf_level)[:2]])
            for own in found
        ]
        return charts.mark(rates, crossed=series.score.run is None and series.study.outcome is None)
