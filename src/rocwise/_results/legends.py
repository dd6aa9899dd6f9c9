"""The estimates that pictures show beside their curves and rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rocwise._inference.metric import Metric
from rocwise._lazy import lazy
from rocwise._options import Interval
from rocwise._report.numbers import level_text
from rocwise._report.plots.lettering import with_limits
from rocwise._results.analysis import Analysis
from rocwise._results.base import Row
from rocwise._results.display import interval_title, mark
from rocwise._results.wording import by_delong

if TYPE_CHECKING:
    import polars as pl


def rows_of(frame: "pl.DataFrame", metric: Metric, models: Sequence[str]) -> list[Row]:
    """Those of one metric, and of no other models."""
    wanted = frame["metric"].to_numpy() == metric.name
    for name in {"model", "model_a", "model_b"} & set(frame.columns):
        wanted &= np.fromiter(map(set(models).__contains__, frame[name].to_list()), bool)
    return [frame.row(place, named=True) for place in np.flatnonzero(wanted).tolist()]


@dataclass(frozen=True)
class Legends:
    analysis: Analysis
    estimates: "pl.DataFrame"
    conf_level: float
    interval: Interval

    @lazy
    def _rows(self) -> dict[Metric, list[Row]]:
        return {}

    def rows(self, metric: Metric) -> list[Row]:
        if metric not in self._rows:
            self._rows[metric] = rows_of(self.estimates, metric, self.analysis.shown)
        return self._rows[metric]

    def row(self, metric: Metric, model: str, group: Any = None, outcome: Any = None) -> Row:
        wanted = model, group, outcome
        return next(
            row
            for row in self.rows(metric)
            if (row["model"], row.get("group"), row.get("outcome")) == wanted
        )

    def label(self, name: str, metrics: Sequence[Metric], *keys: Any) -> str:
        """`keys` are the model, and any subgroup and outcome."""
        rows = (self.row(metric, *keys) for metric in metrics)
        numbers = "; ".join(
            with_limits(row["estimate"], row["lower"], row["upper"]) for row in rows
        )
        return f"{name}: {numbers}" if numbers else name

    def limits_title(self, metrics: Sequence[Metric]) -> str:
        """Such as "95% score CI". Limits of several kinds are named in the tables."""
        delong = by_delong(self.analysis, self.interval)
        kinds = {
            "delong" if metric.name in delong else row.get("interval", self.interval)
            for metric in metrics
            for row in self.rows(metric)
        } - {None}
        names, widened = set(map(interval_title, kinds)), " widened" * any(map(mark, kinds))
        named = f" {names.pop()}" if len(names) == 1 else ""
        return f"{level_text(self.conf_level)}{widened}{named} CI"

    def heading(self, metrics: Sequence[Metric]) -> str:
        """Says what the labels' numbers are."""
        return (
            f"{'; '.join(metric.heading for metric in metrics)} ({self.limits_title(metrics)})"
            if metrics
            else ""
        )
