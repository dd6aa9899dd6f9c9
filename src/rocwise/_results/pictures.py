"""The pictures of an analysis."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import cycle
from typing import Any, Literal

import numpy as np

from rocwise._inference.estimates import Estimates
from rocwise._inference.estimation import estimate
from rocwise._inference.metric import Metric
from rocwise._lazy import lazy
from rocwise._messages import InputError, arg, listing
from rocwise._metrics.cutoff_rules import Fixed
from rocwise._metrics.measures import Sensitivity, Specificity
from rocwise._options import BandKind, Interval, PlotKind, check_choice
from rocwise._report.document import level_text
from rocwise._report.plots.canvas import Picture
from rocwise._report.plots.curves import Mark
from rocwise._report.plots.forest import Entry, Forest, Guides
from rocwise._report.plots.lettering import short, with_limits
from rocwise._results import charts, cutoff_pictures, risk_pictures
from rocwise._results.analysis import Analysis, Series
from rocwise._results.base import Row
from rocwise._results.charts import Curves, Traced, check_band
from rocwise._results.curve_tables import check_thresholds_apply
from rocwise._results.cutoffs import Cutoffs
from rocwise._results.display import interval_title, key_text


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
        band: BandKind | None = "pointwise" if banded and few else None
        kinds = {metric.curve for metric in metrics}
        if "calibration" in kinds:  # The essentials of a validation (Van Calster et al. 2025).
            kinds |= {"decision", "scores"} if few else {"decision"}
        drawn = False
        for kind in ("roc", "pr", "calibration", "decision", "scores"):
            # The rows may be elsewhere, or too few for a calibration curve.
            with suppress(InputError):
                if kind in kinds:
                    yield self.picture(kind, None, band)
                    drawn = True
        if not drawn:
            yield self.picture("roc", None, band)
        if self.cutoffs:
            yield from cutoff_pictures.each_by_threshold(self.cutoffs)
        if self.analysis.grouped or not few:
            yield from map(self.forest, metrics)
        if self._has_tests:
            yield from map(self.differences, metrics)

    def picture(
        self,
        kind: Any,
        metric: str | None,
        band: BandKind | None,
        model: str | None = None,
        thresholds: Any = None,
    ) -> Picture:
        check_choice("kind", kind, PlotKind)
        if model is not None and kind not in ("thresholds", "scores"):
            raise InputError("`model` is for the `kind` 'thresholds' or 'scores'. Leave it out.")
        check_band(band, kind)
        check_thresholds_apply(kind, thresholds)
        metrics, analysis = self._choose(kind, metric), self.analysis
        if kind in ("roc", "pr"):
            return self.curves(kind, metrics, band)
        if kind == "calibration":
            return risk_pictures.calibration(
                analysis, *self._legend(metrics[:2]), self.conf_level, bool(band)
            )
        if kind == "decision":
            return risk_pictures.decision(analysis, self.conf_level, bool(band), thresholds)
        if kind == "scores":
            return risk_pictures.scores(analysis, model, self._marked)
        if kind == "thresholds":
            return cutoff_pictures.by_threshold(analysis, model, self._marked)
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
        return [row for row in rows if subgroups or row.get("group") is row.get("outcome") is None]

    def _estimates(self, metric: Metric) -> list[Estimates]:
        place = self.analysis.plan.metrics.index(metric)
        return [breakdown.estimates[place] for breakdown in self.analysis.breakdowns]

    def _limits_title(self, metrics: Sequence[Metric]) -> str:
        """Such as "95% score CI"."""
        rows = (row for metric in metrics for row in self._rows("estimates", metric))
        kinds = (row.get("interval", self.interval) for row in rows)
        named = " or ".join(dict.fromkeys(interval_title(kind) for kind in kinds if kind))
        return f"{level_text(self.conf_level)} {named} CI"

    @lazy
    def _series(self) -> list[Series]:
        return self.analysis.series("roc")

    @property
    def _marked(self) -> Cutoffs | None:
        """The cut-offs, if they belong on the curves of all rows."""
        return None if self.cutoffs and self.cutoffs._derived else self.cutoffs

    def _legend(
        self, metrics: Sequence[Metric], cutoffs: Cutoffs | None = None
    ) -> tuple[list[str], str]:
        """Each model's label, and the heading that says what its numbers are."""
        columns, labels = (
            [self._rows("estimates", metric, subgroups=False) for metric in metrics],
            [],
        )
        for model, name in enumerate(self.analysis.names):
            numbers = "; ".join(with_limits(*_numbers(rows[model], "estimate")) for rows in columns)
            label = short(name)
            if cutoffs:
                label += f" {cutoff_pictures.condition(cutoffs, self._series[model])}"
            labels.append(f"{label}: {numbers}" if numbers else label)
        titles = "; ".join(metric.title for metric in metrics)
        heading = f"{titles} ({self._limits_title(metrics)})" if metrics else ""
        if cutoffs:
            heading = f"Model and cut-off: {heading}" if heading else "Model and cut-off"
        return labels, heading

    @property
    def _parts(self) -> str:
        study = self.analysis.study
        kinds = (
            {"folds": study.folds, "outcomes": study.outcomes, "runs": study.has_runs}
            if study
            else {}
        )
        return " and ".join(kind for kind, present in kinds.items() if present)

    def _prevalences(self, model: str) -> list[float]:
        """For each of its curves, that of the curve's outcome."""
        each = (series.study for series in self._series if series.score.model == model)
        return [
            own.sizes.prevalence.item()
            for own in each
            for filled in (own.by_fold or own).counts
            if filled.all()
        ]

    def _points(self) -> dict[int, Mark]:
        """Of the models that are yes/no tests."""
        analysis, points = self.analysis, {}
        if analysis.study is None or analysis.folded or not analysis.is_plain:
            return {}
        for model, (study, place) in enumerate(self._series):
            if (yes := study.scores[place].yes) is not None:
                rule, alone = Fixed(yes), study.take(np.arange(len(study)), [place])
                found = estimate(
                    alone,
                    [Sensitivity(rule=rule), Specificity(rule=rule)],
                    (),
                    analysis.plan.resampling,
                )
                rates = [
                    np.ravel([own.values, *own.limits("score", self.conf_level)]) for own in found
                ]
                points[model] = charts.mark(rates, crossed=True)
        return points

    def curves(
        self, kind: Literal["roc", "pr"], metrics: Sequence[Metric], band: BandKind | None
    ) -> Picture:
        analysis, points = self.analysis, self._points()
        cutoffs = self._marked if analysis.is_plain else None
        study = analysis.study if analysis.is_plain and not analysis.folded else None
        if band == "simultaneous" and study is None:
            raise InputError(
                "`band` needs one curve for each model and its rows, so it cannot go with "
                f"{arg.fold}, runs, outcomes or a Dask data frame. Leave it out, or compare one "
                "test set in memory."
            )
        labels, heading = self._legend(metrics, cutoffs)
        models = [
            Traced(label, traces, [points[model]], is_point=True)
            if model in points
            else Traced(
                label,
                traces,
                cutoff_pictures.marks(cutoffs, self._series[model]) if cutoffs else (),
            )
            for model, (label, traces) in enumerate(zip(labels, analysis.traces, strict=True))
        ]
        if analysis.study and analysis.study.outcomes and not analysis.plan.prevalence:
            models = [
                own._replace(prevalences=self._prevalences(name))
                for own, name in zip(models, analysis.names, strict=True)
            ]
        remarks: tuple[str, ...] = (cutoff_pictures.mark_remark(cutoffs),) if cutoffs else ()
        if points:
            crosses = f", with crosses for their {level_text(self.conf_level)} limits"
            remarks += (f"Yes/no tests are points{crosses if kind == 'roc' else ''}.",)
        region = next((metric.region for metric in metrics if metric.region), None)
        curves = Curves(
            kind, models, analysis.prevalence, heading, region, remarks, parts=self._parts
        )
        if band and study:
            plan = analysis.plan
            curves = curves.banded(band, study, plan.resampling, self.conf_level, plan.prevalence)
        return curves.picture()

    def forest(self, metric: Metric) -> Picture:
        count = len(self.analysis.names)
        of_segments = [
            np.broadcast_to(
                np.where(e.sizes.holds(1, metric.needs), e.baseline, np.nan), e.values.shape
            )
            for e in self._estimates(metric)
        ]
        baselines = np.concatenate(of_segments).ravel().tolist()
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
        if replicates is None:
            raise InputError(
                "Means over runs have no bootstrap distribution. Draw the `kind` 'forest'."
            )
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
        keys = self.analysis.breakdowns[0].keys
        words = [
            word for key, word in (("group", "subgroup"), ("outcome", "outcome")) if key in keys
        ]
        return f" overall and by {' and '.join(words)}" if words else ""

    def _forest(
        self, entries: list[Entry], title: str, heading: str, guides: Guides = ()
    ) -> Forest:
        """From each group's entries in turn, to a section for each model or pair of models."""
        if not self.analysis.grouped:
            return Forest([("", entries)], title, heading, guides)
        labels = [
            f"{', '.join(short(key_text(key, own[place]), 32) for key, own in keys.items())} "
            f"({positives:,.0f}/{negatives:,.0f})"
            for keys, (found, *_) in self.analysis.breakdowns
            for place, (negatives, positives) in enumerate(found.sizes.classes.rows)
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
