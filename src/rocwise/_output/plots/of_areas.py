"""The pictures of `compare`, `auc_boot` and `auc_delong`."""

from collections.abc import Sequence
from functools import cached_property
from itertools import cycle
from typing import TYPE_CHECKING, Any, Literal

from rocwise._messages import InputError, listing
from rocwise._metrics.areas import Metric, PartialAuc, PrecisionMetric
from rocwise._options import MetricName, check_choice
from rocwise._output.plots import of_cutoffs
from rocwise._output.plots.canvas import Picture
from rocwise._output.plots.curves import BandKind, Chart, Curve, check_band
from rocwise._output.plots.forest import Entry, Forest, Guides
from rocwise._output.plots.lettering import short, with_limits
from rocwise._output.summary import METRIC_TITLES, level_text

if TYPE_CHECKING:
    from rocwise._results.areas import AucBoot, AucDelong
    from rocwise._results.comparison import Comparison
    from rocwise._results.cutoffs import Cutoffs

Kind = Literal["roc", "pr", "forest", "differences", "distribution", "thresholds"]
Row = dict[str, Any]


class AreaPictures:
    """`cutoffs` are marked on the curves. By default they are the result's own, if it has any."""

    def __init__(
        self, result: "Comparison | AucBoot | AucDelong", cutoffs: "Cutoffs | None" = None
    ) -> None:
        self._result, self._source = result, result._source
        self._cutoffs = cutoffs or getattr(result, "cutoffs", None)
        self._conf_level: float = getattr(result, "conf_level", 0.95)
        self._level = level_text(self._conf_level)
        self.metrics = result._plan.metrics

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
            first = of_cutoffs.choose_models(self._source, model)[0]
            return of_cutoffs.by_threshold(self._source, first, self._cutoffs)
        if kind == "forest":
            return self.forest(metrics[0])
        if kind == "differences":
            return self.differences(metrics[0])
        if not metrics:
            raise InputError(
                "There is no bootstrap distribution, since nothing was resampled. Use `compare` "
                "with the `method` 'bootstrap', on data in memory."
            )
        return self.distribution(metrics[0])

    def suited(self, kind: str) -> list[Metric]:
        """The result's metrics that a kind of picture can show."""
        if kind in ("roc", "pr"):
            return [m for m in self.metrics if isinstance(m, PrecisionMetric) == (kind == "pr")]
        if kind == "distribution":
            return list(self._result._plan.resampled)
        return [] if kind == "thresholds" else list(self.metrics)

    def _choose(self, kind: str, metric: str | None) -> list[Metric]:
        suited = self.suited(kind)
        if metric is None:
            return suited
        check_choice("metric", metric, MetricName)
        if chosen := [m for m in suited if m.name == metric]:
            return chosen
        remedy = f"Choose from {listing(m.name for m in suited)}" if suited else "Leave it out"
        if kind == "distribution":
            remedy += ", or resample it: name it in `metrics`, with the `method` 'bootstrap'"
        raise InputError(
            f"`metric` is {metric!r}, which this result lacks for the `kind` {kind!r}. {remedy}."
        )

    @cached_property
    def _tables(self) -> Any:
        return self._result._tables()

    def _rows(self, table: str, metric: Metric, subgroups: bool = True) -> list[Row]:
        rows = (row for row in self._tables[table] if row["metric"] == metric.name)
        return [row for row in rows if subgroups or row.get("group") is None]

    def curves(
        self, kind: Literal["roc", "pr"], metrics: Sequence[Metric], band: BandKind | None
    ) -> Picture:
        source, cutoffs = self._source, self._cutoffs
        if band == "simultaneous" and source.ranked is None:
            raise InputError(
                "`band` needs one curve for each model and its rows, so it cannot go with `fold` "
                "or a Dask data frame. Leave it out, or compare one test set in memory."
            )
        columns = [self._rows("estimates", metric, subgroups=False) for metric in metrics]
        curves = []
        for model, (name, traces) in enumerate(zip(source.names, source.traces, strict=True)):
            numbers = "; ".join(with_limits(*_numbers(rows[model], "estimate")) for rows in columns)
            label, mark = short(name), None
            if cutoffs:
                label += f" {of_cutoffs.condition(cutoffs, model)}"
                mark = of_cutoffs.mark(cutoffs, model)
            curves.append(Curve(f"{label}: {numbers}" if numbers else label, traces, mark))
        titles = "; ".join(METRIC_TITLES[metric.name] for metric in metrics)
        heading = f"{titles} ({self._level} CI)" if metrics else ""
        remarks: tuple[str, ...] = ()
        if cutoffs:
            heading = f"Model and cut-off: {heading}".removesuffix(": ")
            remarks = (of_cutoffs.mark_remark(cutoffs),)
        partial = next((metric for metric in metrics if isinstance(metric, PartialAuc)), None)
        chart = Chart(kind, curves, source.prevalence, heading, partial, remarks=remarks)
        if band and source.ranked:
            chart = chart.banded(band, source.ranked, source.how, self._conf_level, self._restated)
        return chart.picture()

    @property
    def _restated(self) -> float | None:
        """The prevalence, if it is the user's and not the sample's."""
        own = self._result._findings[0].size.prevalence
        return None if self._source.prevalence == own else self._source.prevalence

    def forest(self, metric: Metric) -> Picture:
        baselines = {
            finding.group: float(evidence.baseline)
            for finding in self._result._findings
            for evidence in finding.evidence
            if evidence.metric == metric and finding.size.n_positive and finding.size.n_negative
        }
        rows, hues = self._rows("estimates", metric), cycle(range(len(self._source.names)))
        entries = [
            Entry(short(row["model"]), *_numbers(row, "estimate"), hue, baselines.get(group))
            for row, hue in zip(rows, hues, strict=False)
            for group in [row.get("group")]
        ]
        title = METRIC_TITLES[metric.name]
        forest = self._forest(entries, title, f"Estimate ({self._level} CI)")
        return forest.picture(f"{title}{self._by}, with {self._level} confidence intervals.")

    @property
    def has_differences(self) -> bool:
        return any(row["lower"] is not None for row in self._tables["differences"])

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
        title = f"Difference in {METRIC_TITLES[metric.name]}"
        heading, caption = "Difference", title + self._by
        if self.has_differences:
            heading += f" ({self._level} CI)"
            caption += f", with unadjusted {self._level} confidence intervals"
        return self._forest(entries, title, heading, guides).picture(f"{caption}.")

    def distribution(self, metric: Metric) -> Picture:
        evidence = self._result._findings[0].evidence[self.metrics.index(metric)]
        assert evidence.replicates is not None
        rows = self._rows("estimates", metric, subgroups=False)
        entries = [
            Entry(short(row["model"]), *_numbers(row, "estimate"), hue, replicates=values)
            for hue, (row, values) in enumerate(zip(rows, evidence.replicates, strict=True))
        ]
        title, count = METRIC_TITLES[metric.name], evidence.replicates.shape[1]
        x_label = f"{title} in {count:,} bootstrap resamples"
        return Forest([("", entries)], x_label, f"Estimate ({self._level} CI)").picture(
            f"Bootstrap distribution of the {title}, over the estimate and its {self._level} "
            "confidence interval."
        )

    @property
    def _by(self) -> str:
        return " overall and by subgroup" * bool(self._result._key)

    def _forest(
        self, entries: list[Entry], title: str, heading: str, guides: Guides = ()
    ) -> Forest:
        """From each group's entries in turn, to a section for each model or pair of models."""
        findings = self._result._findings
        count = len(entries) // len(findings)
        if len(findings) == 1:
            return Forest([("", entries)], title, heading, guides)
        labels = [
            f"{'Overall' if f.group is None else short(f.group, 32)} "
            f"({f.size.n_positive:,}/{f.size.n_negative:,})"
            for f in findings
        ]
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
