"""From arrays to data frames. Only Polars' constructors are used, which are safe after a fork."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from rocwise._arrays import Array, Bools

if TYPE_CHECKING:
    import polars as pl

#: Columns by name, each of which broadcasts to (segments, models or pairs). NaN and None are null.
Block = Mapping[str, Any]

_TEXT = [
    "model",
    "model_a",
    "model_b",
    "metric",
    "measure",
    "method",
    "interval",
    "lr_interval",
    "risk_interval",
    "test",
    "category",
    "note",
    "zone",
    "run",
    "against",
    "status",
    "reason",
]
_TYPES = {
    **dict.fromkeys(_TEXT, "String"),
    **dict.fromkeys(
        [
            "n_positive",
            "n_negative",
            "boot_id",
            "n_runs",
            "rank",
            "n",
            "numerator",
            "denominator",
            "n_needed",
            "only_a",
            "only_b",
        ],
        "Int64",
    ),
    **dict.fromkeys(["non_inferior", "superior", "inferior", "tied_for_best", "failed"], "Boolean"),
    # These have the type of the user's own column.
    **dict.fromkeys(["group", "fold", "cutoff", "outcome", "group_a", "group_b"], ""),
}


class Sheet(NamedTuple):
    """The rows for some segments."""

    keys: Mapping[str, Sequence[Any]]
    #: The segments, and the models or pairs.
    shape: tuple[int, ...]
    #: One for each metric. A column that one of them lacks is null there.
    blocks: Sequence[Block]
    #: Which rows to keep, if not all: (segments, 1, blocks).
    keep: Bools | None = None


def column(values: Sequence[Any]) -> Array:
    """A value for each segment."""
    return np.array(values, object)[:, None]


def frame(sheets: Sequence[Sheet], *, metrics_inside: bool) -> "pl.DataFrame":
    """The rows run through the segments, and in each through the models or the metrics first."""
    first = sheets[0]
    names = dict.fromkeys(
        [*first.keys, *(name for own in sheets for block in own.blocks for name in block)]
    )
    parts = [[_flat(sheet, name, metrics_inside) for sheet in sheets] for name in names]
    return frame_of(
        {n: np.concatenate(p) if p[1:] else p[0] for n, p in zip(names, parts, strict=True)}
    )


def _flat(sheet: Sheet, name: str, metrics_inside: bool) -> Array:
    (n_segments, count), kind = sheet.shape, _TYPES.get(name)
    shape = (count, len(sheet.blocks)) if metrics_inside else (len(sheet.blocks), count)
    blank = np.nan if kind in (None, "Int64") else None
    cells = np.full((n_segments, *shape), blank)
    by_block = cells if metrics_inside else cells.swapaxes(1, 2)
    if name in sheet.keys:
        by_block[:] = column(sheet.keys[name])[..., None]
    for place, block in enumerate(sheet.blocks):
        if (own := block.get(name)) is not None:
            by_block[..., place] = own
    return cells.ravel() if sheet.keep is None else cells[np.broadcast_to(sheet.keep, cells.shape)]


def frame_of(columns: Mapping[str, Any]) -> "pl.DataFrame":
    """From arrays or lists."""
    import polars as pl

    def series(name: str, values: Any) -> pl.Series:
        kind = _TYPES.get(name)
        if kind is None:
            return pl.Series(name, np.asarray(values, np.float64), nan_to_null=True)
        if kind == "Int64":
            counts = np.asarray(values, np.float64).tolist()
            return pl.Series(name, [int(x) if x == x else None for x in counts], pl.Int64)
        return pl.Series(name, list(values), getattr(pl, kind, None), strict=False)

    return pl.DataFrame([series(name, values) for name, values in columns.items()])
