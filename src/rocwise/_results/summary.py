"""One row for each model: its rows, each metric with its limits, and its cut-off."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from rocwise._results.base import Row
from rocwise._results.display import Line
from rocwise._results.frames import frame_of

if TYPE_CHECKING:
    import polars as pl

    from rocwise._results.cutoffs import Cut, Cutoffs

#: The measures that go with a cut-off.
AT_A_CUTOFF = "sensitivity", "specificity", "ppv", "npv"


def with_cutoffs(
    lines: Sequence[Line], cutoffs: "Cutoffs | None"
) -> tuple[list[Line], list["Cut | None"]]:
    """Each model's cut-off and its measures, if it has just one, for all the rows."""
    own = cutoffs._of_models if cutoffs else {}
    cuts = [own.get(next(iter(line.values()))["model"]) for line in lines]
    added = [
        {name: cut.line[name] for name in AT_A_CUTOFF if name not in line} if cut else {}
        for line, cut in zip(lines, cuts, strict=True)
    ]
    return [{**line, **more} for line, more in zip(lines, added, strict=True)], cuts


def summary_frame(
    lines: Sequence[Line], cuts: Sequence["Cut | None"], keys: Sequence[str] = ()
) -> "pl.DataFrame":
    import polars as pl

    rows = []
    for line, cut in zip(lines, cuts, strict=True):
        first = next(iter(line.values()))
        row: Row = {
            key: first[key]
            for key in (*keys, "model", "run", "n_runs", "n_positive", "n_negative")
            if key in first
        }
        row["n"] = first["n_positive"] + first["n_negative"]
        if cut:
            row |= {key: own for key, own in cut.rows["threshold"].items() if key == "category"}
            row["threshold"] = cut.rows["threshold"]["estimate"]
        for name, own in line.items():
            row |= {
                name: own["estimate"],
                f"{name}_lower": own["lower"],
                f"{name}_upper": own["upper"],
            }
        rows.append(row)
    names = dict.fromkeys(name for row in rows for name in row)
    frame = frame_of({name: [row.get(name) for row in rows] for name in names})
    if "threshold" in names:
        conditions = pl.Series("positive_if", [cut and cut.condition() for cut in cuts], pl.String)
        frame.insert_column(frame.get_column_index("threshold") + 1, conditions)
    return frame
