"""The rows of a large table that are worth showing, picked without reading all of them."""

from typing import TYPE_CHECKING

import numpy as np

from rocwise._arrays import Bools, Indices
from rocwise._report.document import FULL_TABLES
from rocwise._results.base import Row
from rocwise._results.display import Line

if TYPE_CHECKING:
    import polars as pl

#: The rows that stand for a table which is too long.
_EXCERPT = 20


def in_groups(frame: "pl.DataFrame") -> Bools:
    return (
        frame["group"].is_not_null().to_numpy()
        if "group" in frame.columns
        else np.zeros(frame.height, bool)
    )


def extremes(
    frame: "pl.DataFrame", among: Bools, n_metrics: int, most: int
) -> tuple[list[Line], list[str]]:
    """Lines of estimates, with a footnote if only the first metric's extremes are shown."""
    starts, footnotes = np.flatnonzero(among)[::n_metrics], []
    if starts.size > most:
        values = frame["estimate"].to_numpy()[starts]
        order = np.argsort(-values, kind="stable")[: np.count_nonzero(~np.isnan(values))]
        kept = (
            order
            if order.size <= _EXCERPT
            else np.delete(order, slice(_EXCERPT // 2, -_EXCERPT // 2))
        )
        footnotes = [_left_out("The highest and the lowest are shown", starts.size - kept.size)]
        starts = starts[kept]
    return lines_at(frame, starts, n_metrics), footnotes


def lines_at(frame: "pl.DataFrame", starts: Indices, n_metrics: int) -> list[Line]:
    each = (
        [frame.row(start + place, named=True) for place in range(n_metrics)]
        for start in starts.tolist()
    )
    return [{row["metric"]: row for row in rows} for rows in each]


def surest(frame: "pl.DataFrame", among: Bools, most: int) -> tuple[list[Row], list[str]]:
    """Rows of tests, and a footnote if only those with the smallest p-values are shown."""
    places, footnotes = np.flatnonzero(among), []
    if places.size > most:
        kept = min(most, _EXCERPT)
        footnotes = [_left_out("The smallest p-values are shown", places.size - kept)]
        places = places[frame["p_value"].to_numpy()[places].argsort(kind="stable")[:kept]]
    return [frame.row(place, named=True) for place in places.tolist()], footnotes


def _left_out(shown: str, count: int) -> str:
    return f"{shown}, and {count:,} more rows are left out. {FULL_TABLES}"
