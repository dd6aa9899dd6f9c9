"""The pictures of an analysis."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any, Literal

import numpy as np

from rocwise._inference.estimates import Estimates
from rocwise._inference.metric import Metric
from rocwise._messages import InputError, arg, listing
from rocwise._options import BandKind, Interval, check_choice
from rocwise._report.document import level_text
from rocwise._report.plots.canvas import Picture
from rocwise._report.plots.forest import Entry, Forest, Guides
from rocwise._report.plots.lettering import short, with_limits
from rocwise._results import cutoff_pictures
from rocwise._results.analysis import Analysis
from rocwise._results.base import Row
from rocwise._results.charts import Curves, Traced, check_band
from rocwise._results.cutoffs import Cutoffs
from rocwise._results.display import interval_title

Kind = Literal["roc", "pr", "forest", "differences", "distribution", "thresholds"]


@dataclass(frozen=True)
class Gallery:
    analysis: Analysis
    #: The result's estimates and differences.
    tables: Mapping[str, list[Row]]
    conf_level: float
    interval: Interval
    #: They are marked on the curves.
    cutoffs: Cutoffs | None = None

    def for_report(self, banded: bool) -> Iterator[Picture]:
        metrics = self.analysis.plan.metrics
        few = len(self.analysis.names) <= cutoff_pictures.FEW_MODELS
        kind: Literal["roc", "pr"]
        for kind in ("roc", "pr"):
            if shown := self._suited(kind):
                yield self.curves(kind, shown, "pointwise" if banded and few else None)
        if self.cutoffs:
            yield from cutoff_pictures.each_by_threshold(self.cutoffs)
        if self.analysis.grouped or not few:
            yield from map(self.forest, metrics)
        if self._has_tests:
            yield from map(self.differences, metrics)

    def picture(
        self, kind: Any, metric: str | None, band: BandKind | None, model: str | None = None
    ) -> Picture:
        check_choice("kind", kind, Kind)
        if model is not None and kind != "thresholds":
            raise InputError("`model` is for the `kind` 'thresholds'. Leave it out.")
        check_band(band, kind)
        metrics = self._choose(kind, metric)
        if kind in ("roc", "pr"):
            return self.curves(kind, metrics, band)
        if kind == "thresholds":
            return cutoff_pictures.by_threshold(self.analysis, model, self.cutoffs)
        if not metrics:
            raise InputError(
                "There is no bootstrap distribution, since nothing was resampled. Use `compare` "
                "with the `method` 'bootstrap', on data in memory."
            )
        return getattr(self, kind)(metrics[0])

    def _suited(self, kind: str) -> Sequence[Metric]:
        """The metrics that a kind of picture can show."""
        plan = self.analysis.plan
        if kind in ("forest", "differences", "distribution"):
            return plan.resampled if kind == "distribution" else plan.metrics
        return [metric for metric in plan.metrics if metric.curve == kind]

    def _choose(self, kind: str, name: str | None) -> Sequence[Metric]:
        suited = {metric.name: metric for metric in self._suited(kind)}
        if name is None:
            return list(suited.values())
        if isinstance(name, str) and name in suited:
            return [suited[name]]
        remedy = f"Choose from {listing(suited)}" if suited else "Leave it out"
        if kind == "distribution":
            remedy += ", or resample it: name it in `metrics`, with the `method` 'bootstrap'"
        raise InputError(f"`metric` is {name!r}. {remedy}, for the `kind` {kind!r}.")

    def _rows(self, table: str, metric: Metric, subgroups: bool = True) -> list[Row]:
        rows = (row for row in self.tables[table] if row["metric"] == metric.name)
        return [row for row in rows if subgroups or row.get("group") is None]

    def _estimates(self, metric: Metric) -> list[Estimates]:
        place = self.analysis.plan.metrics.index(metric)
        return [breakdown.estimates[place] for breakdown in self.analysis.breakdowns]

    def _limits_title(self, metrics: Sequence[Metric]) -> str:
        """Such as "95% score CI"."""
        rows = (row for metric in metrics for row in self._rows("estimates", metric))
        kinds = (row.get("interval", self.interval) for row in rows)
        named = " or ".join(dict.fromkeys(interval_title(kind) for kind in kinds if kind))
        return f"{level_text(self.conf_level)} {named} CI"

    def curves(
        self, kind: Literal["roc", "pr"], metrics: Sequence[Metric], band: BandKind | None
    ) -> Picture:
        analysis, cutoffs = self.analysis, self.cutoffs
        study = None if analysis.folded else analysis.study
        if band == "simultaneous" and study is None:
            raise InputError(
                f"`band` needs one curve for each model and its rows, so it cannot go with "
                f"{arg.fold} or a Dask data frame. Leave it out, or compare one test set in memory."
            )
        columns = [self._rows("estimates", metric, subgroups=False) for metric in metrics]
        models = []
        for model, (name, traces) in enumerate(zip(analysis.names, analysis.traces, strict=True)):
            numbers = "; ".join(with_limits(*_numbers(rows[model], "estimate")) for rows in columns)
            label, mark = short(name), None
            if cutoffs:
                label += f" {cutoff_pictures.condition(cutoffs, model)}"
                mark = cutoff_pictures.mark(cutoffs, model)
            models.append(Traced(f"{label}: {numbers}" if numbers else label, traces, mark))
        titles = "; ".join(metric.title for metric in metrics)
        heading = f"{titles} ({self._limits_title(metrics)})" if metrics else ""
        remarks: tuple[str, ...] = ()
        if cutoffs:
            heading = f"Model and cut-off: {heading}" if heading else "Model and cut-off"
            remarks = (cutoff_pictures.mark_remark(cutoffs),)
        region = next((metric.region for metric in metrics if metric.region), None)
        curves = Curves(kind, models, analysis.prevalence, heading, region, remarks)
        if band and study:
            plan = analysis.plan
            curves = curves.banded(band, study, plan.resampling, self.conf_level, plan.prevalence)
        return curves.picture()

    def forest(self, metric: Metric) -> Picture:
        count = len(self.analysis.names)
        of_segments = [
            np.where(e.sizes.holds(1, metric.needs), e.baseline, np.nan)
            for e in self._estimates(metric)
        ]
        baselines = np.concatenate(of_segments).repeat(count).tolist()
        entries = [
            Entry(short(row["model"]), *_numbers(row, "estimate"), hue, None if np.isnan(x) else x)
            for row, hue, x in zip(self._rows("estimates", metric), cycle(range(count)), baselines)
        ]
        forest = self._forest(entries, metric.title, f"Estimate ({self._limits_title([metric])})")
        level = level_text(self.conf_level)
        return forest.picture(f"{metric.title}{self._by}, with {level} confidence intervals.")

    @property
    def _has_tests(self) -> bool:
        return any(row["lower"] is not None for row in self.tables["differences"])

    def differences(self, metric: Metric) -> Picture:
        rows = self._rows("differences", metric)
        if not rows:
            raise InputError("`kind` 'differences' compares models. Pass at least two in `scores`.")
        entries = [
            Entry(
                f"{short(row['model_a'], 28)} \N{MINUS SIGN} {short(row['model_b'], 28)}",
                *_numbers(row, "difference"),
            )
            for row in rows
        ]
        guides = [("No difference", [0.0])]
        if margin := rows[0].get("margin"):
            guides.append((f"Margin (±{margin:g})", [-margin, margin]))
        title, level = f"Difference in {metric.title}", level_text(self.conf_level)
        heading, caption = "Difference", title + self._by
        if self._has_tests:
            heading += f" ({level} CI)"
            caption += f", with unadjusted {level} confidence intervals"
        return self._forest(entries, title, heading, guides).picture(f"{caption}.")

    def distribution(self, metric: Metric) -> Picture:
        replicates = self._estimates(metric)[0].replicates
        assert replicates is not None
        kept = [values[np.isfinite(values)] for values in replicates[0]]
        rows = self._rows("estimates", metric, subgroups=False)
        entries = [
            Entry(short(row["model"]), *_numbers(row, "estimate"), hue, replicates=values)
            for hue, (row, values) in enumerate(zip(rows, kept, strict=True))
        ]
        x_label = f"{metric.title} in {kept[0].size:,} bootstrap resamples"
        return Forest(
            [("", entries)], x_label, f"Estimate ({self._limits_title([metric])})"
        ).picture(
            f"Bootstrap distribution of the {metric.title}, over the estimate and its "
            f"{level_text(self.conf_level)} confidence interval."
        )

    @property
    def _by(self) -> str:
        return " overall and by subgroup" if self.analysis.grouped else ""

    def _forest(
        self, entries: list[Entry], title: str, heading: str, guides: Guides = ()
    ) -> Forest:
        """From each group's entries in turn, to a section for each model or pair of models."""
        if not self.analysis.grouped:
            return Forest([("", entries)], title, heading, guides)
        labels = [
            f"{'Overall' if group is None else short(group, 32)} "
            f"({positives:,.0f}/{negatives:,.0f})"
            for keys, (found, *_), _ in self.analysis.breakdowns
            for group, (negatives, positives) in zip(
                keys["group"], found.sizes.classes.rows, strict=True
            )
        ]
        count = len(entries) // len(labels)
        sections = [
            (
                entries[start].label,
                [
                    entry._replace(label=labels[place], overall=not place)
                    for place, entry in enumerate(entries[start::count])
                ],
            )
            for start in range(count)
        ]
        return Forest(sections, title, heading, guides, names_heading="Group (pos./neg.)")


def _numbers(row: Row, value: str) -> tuple[Any, Any, Any]:
    return row[value], row["lower"], row["upper"]
