"""Estimates and differences with their intervals: in rows, or along time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import TYPE_CHECKING

import numpy as np

from rocwise._inference.metric import Metric
from rocwise._messages import InputError, arg
from rocwise._report.numbers import level_text
from rocwise._report.plots.canvas import Picture
from rocwise._report.plots.forest import Entry, Forest, Guides
from rocwise._report.plots.lettering import short
from rocwise._report.plots.timeline import Timeline, as_times
from rocwise._results.base import Row
from rocwise._results.display import key_text
from rocwise._results.legends import Legends, rows_of
from rocwise._results.wording import in_a_sentence

if TYPE_CHECKING:
    import polars as pl


def _entry(label: str, row: Row, value: str, hue: int = 0, baseline: float | None = None) -> Entry:
    return Entry(label, row[value], row["lower"], row["upper"], hue, baseline)


@dataclass(frozen=True)
class ForestPictures:
    legends: Legends

    @property
    def _level(self) -> str:
        return level_text(self.legends.conf_level)

    @property
    def _by(self) -> str:
        keys = self.legends.analysis.breakdowns[0].keys
        words = [
            word for key, word in (("group", "subgroup"), ("outcome", "outcome")) if key in keys
        ]
        return f" by {' and '.join(words)}" if words else ""

    def _hues(self) -> dict[str, int]:
        return {name: hue for hue, name in enumerate(self.legends.analysis.shown)}

    def forest(self, metric: Metric) -> Picture:
        analysis, hues = self.legends.analysis, self._hues()
        place, models = analysis.plan.metrics.index(metric), np.isin(analysis.names, list(hues))
        baselines = np.concatenate(
            [
                np.broadcast_to(
                    np.where(own.sizes.holds(1, metric.needs), own.baseline, np.nan),
                    own.values.shape,
                )[:, models]
                for own in (breakdown.estimates[place] for breakdown in analysis.breakdowns)
            ]
        )
        entries = [
            _entry(
                short(row["model"]), row, "estimate", hues[row["model"]], None if np.isnan(x) else x
            )
            for row, x in zip(self.legends.rows(metric), baselines.ravel().tolist(), strict=True)
        ]
        entries = [
            entry
            for start in range(0, len(entries), len(hues))
            for entry in sorted(entries[start : start + len(hues)], key=attrgetter("hue"))
        ]
        heading = f"Estimate ({self.legends.limits_title([metric])})"
        chart = self._chart(entries, metric.heading, heading)
        if isinstance(chart, Forest) and metric.curve == "decision":
            chart = replace(chart, baseline="The better of treating all and none")
        return chart.picture(
            f"{metric.heading}{self._by}, with {self._level} confidence intervals."
        )

    def differences(self, metric: Metric, frame: "pl.DataFrame") -> Picture:
        if not (rows := rows_of(frame, metric, self.legends.analysis.shown)):
            raise InputError(
                f"{arg.kind} 'differences' compares models. Pass at least two in {arg.scores}."
            )
        entries = [
            _entry(
                f"{short(row['model_a'], 28)} \N{MINUS SIGN} {short(row['model_b'], 28)}",
                row,
                "difference",
            )
            for row in rows
        ]
        guides = [("No difference", [0.0])]
        if margin := rows[0].get("margin"):
            guides.append((f"Margin (±{margin:g})", [-margin, margin]))
        title, heading = f"Difference in {in_a_sentence(metric.heading)}", "Difference"
        caption = title + self._by
        if any(row["lower"] is not None for row in rows):
            heading += f" ({self._level} CI)"
            caption += f", with unadjusted {self._level} confidence intervals"
        return self._chart(entries, title, heading, guides).picture(f"{caption}.")

    def distribution(self, metric: Metric) -> Picture:
        analysis = self.legends.analysis
        replicates = analysis.overall[analysis.plan.metrics.index(metric)].replicates
        if replicates is None:
            raise InputError(
                f"Means over runs have no bootstrap distribution. Draw the {arg.kind} 'forest'."
            )
        kept = {
            name: own[np.isfinite(own)]
            for name, own in zip(analysis.names, replicates[0], strict=True)
        }
        entries = [
            _entry(short(name), self.legends.row(metric, name), "estimate", hue)._replace(
                replicates=kept[name] if kept[name].size else None
            )
            for name, hue in self._hues().items()
        ]
        x_label = (
            f"{metric.heading} in {max(own.size for own in kept.values()):,} bootstrap resamples"
        )
        return Forest(
            [("", entries)], x_label, f"Estimate ({self.legends.limits_title([metric])})"
        ).picture(
            f"Bootstrap distribution of the {in_a_sentence(metric.heading)}, over the estimate and "
            f"its {self._level} confidence interval."
        )

    def _chart(
        self, entries: Sequence[Entry], title: str, heading: str, guides: Guides = ()
    ) -> Forest | Timeline:
        """From each segment's entries in turn, to a section for each model or pair of models."""
        breakdowns = self.legends.analysis.breakdowns
        if len(breakdowns) == 1:
            return Forest([("", entries)], title, heading, guides)
        labels = [
            f"{', '.join(short(key_text(key, own[place]), 32) for key, own in keys.items())} "
            f"({positives:,.0f}/{negatives:,.0f})"
            for keys, (found, *_) in breakdowns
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
        keys = breakdowns[1].keys
        if list(keys) == ["group"] and (times := as_times(keys["group"])) is not None:
            return Timeline(times, [(name, own[1:]) for name, own in sections], title, guides)
        names_heading = f"{', '.join(key for key in keys).capitalize()} (pos./neg.)"
        return Forest(sections, title, heading, guides, names_heading=names_heading)
