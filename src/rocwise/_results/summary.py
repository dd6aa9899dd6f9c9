"""One row for each model: its rows, each metric with its limits, and its cut-off."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rocwise._inference.metric import Metric
from rocwise._results.base import Row
from rocwise._results.cutoff_table import Cut, CutoffTable
from rocwise._results.display import Line
from rocwise._results.frames import frame_of

if TYPE_CHECKING:
    import polars as pl

#: The measures that go with a cut-off.
AT_A_CUTOFF = "sensitivity", "specificity", "ppv", "npv"
#: Of the names of a metric's columns.
_ENDINGS = {"estimate": "", "lower": "_lower", "upper": "_upper"}


def with_cutoffs(
    lines: Sequence[Line], cutoffs: CutoffTable | None, metrics: Sequence[Metric]
) -> tuple[list[Line], list[Cut | None]]:
    """Each model's cut-off and its measures, if it has just one, for all the rows.

    A function that has the name of one of those measures would pass for it, so then there is none.
    """
    clash = any(metric.name in AT_A_CUTOFF and not metric.kind.at_cutoff for metric in metrics)
    own = cutoffs.of_models if cutoffs and not clash else {}
    cuts = [own.get(next(iter(line.values()))["model"]) for line in lines]
    added = [
        {name: row for name, row in cut.line.items() if name in AT_A_CUTOFF and name not in line}
        if cut
        else {}
        for line, cut in zip(lines, cuts, strict=True)
    ]
    return [{**line, **more} for line, more in zip(lines, added, strict=True)], cuts


def summary_frame(
    lines: Sequence[Line], cuts: Sequence[Cut | None], keys: Sequence[str] = ()
) -> "pl.DataFrame":
    import polars as pl

    heads = [_head(line, cut, keys) for line, cut in zip(lines, cuts, strict=True)]
    names = dict.fromkeys(name for head in heads for name in head)
    columns = frame_of({name: [head.get(name) for head in heads] for name in names}).get_columns()
    if "threshold" in names:
        conditions = [cut and cut.condition() for cut in cuts]
        columns.append(pl.Series("positive_if", conditions, pl.String))
    for metric in dict.fromkeys(name for line in lines for name in line):
        name = metric  # A function may have the name of another column.
        while {name + end for end in _ENDINGS.values()} & {own.name for own in columns}:
            name += "_metric"
        for key, end in _ENDINGS.items():
            numbers = [line.get(metric, {}).get(key) for line in lines]
            columns.append(pl.Series(name + end, numbers, pl.Float64))
    return pl.DataFrame(columns)


def _head(line: Line, cut: Cut | None, keys: Sequence[str]) -> Row:
    first = next(iter(line.values()))
    head: Row = {
        key: first[key]
        for key in (*keys, "model", "run", "n_runs", "n_positive", "n_negative")
        if key in first
    }
    head["n"] = first["n_positive"] + first["n_negative"]
    if cut:
        head |= {key: own for key, own in cut.rows["threshold"].items() if key == "category"}
        head["threshold"] = cut.rows["threshold"]["estimate"]
    return head
