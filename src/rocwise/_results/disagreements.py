"""Notes on where two ways to judge the same thing come to different verdicts."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from rocwise._arrays import Floats
from rocwise._inference.metric import Metric
from rocwise._options import Interval
from rocwise._report.numbers import p_text, with_span
from rocwise._results.base import Row
from rocwise._results.display import key_cells, pair_text, verdict_text
from rocwise._results.wording import first_few

if TYPE_CHECKING:
    import polars as pl

#: The limits to check a verdict against, and what to call them.
OTHER: dict[Interval, tuple[Interval, str]] = {
    "score": ("published", "the published methods"),
    "published": ("score", "rocwise's default methods, which allow for small samples"),
}
_NAMED = 3


def _verdicts(frame: "pl.DataFrame") -> Floats:
    """For each row, the sides of zero and of the margins that its limits lie on."""
    lower, upper = (frame[end].to_numpy() for end in ("lower", "upper"))
    margin = frame["margin"].to_numpy() if "margin" in frame.columns else 0.0
    sides = [lower > 0, upper < 0, lower > margin, upper < -margin]
    if "non_inferior" in frame.columns:
        sides.append(np.array(frame["non_inferior"].to_list(), bool))
    return np.where(np.isnan(lower), np.nan, sides)


def of_differences(
    own: "pl.DataFrame", other: "pl.DataFrame", which: str, metrics: Sequence[Metric]
) -> list[str]:
    """From the same table with two kinds of limits."""
    places = np.flatnonzero((np.abs(_verdicts(own) - _verdicts(other)) == 1).any(axis=0)).tolist()
    if not places:
        return []

    def text(place: int) -> str:
        row = other.row(place, named=True)
        metric = next(one for one in metrics if one.name == row["metric"])
        keys = [*key_cells(row).values(), row.get("model"), metric.heading, pair_text(row)]
        ends = with_span(
            row["difference"], row["lower"], row["upper"], percent=metric.kind.is_proportion
        )
        shown = f"which {'holds' if row['lower'] <= 0 <= row['upper'] else 'excludes'} zero"
        return ", ".join(
            filter(None, [*keys[:-1], f"{keys[-1]} is {ends}", shown, verdict_text(row)])
        )

    return [f"The verdict differs with {which}: {first_few(places, _NAMED, text)}."]


def of_tests(
    own: "pl.DataFrame", other: "pl.DataFrame", which: str, conf_level: float
) -> list[str]:
    ours, theirs = (frame["p_value"].to_numpy() - (1 - conf_level) for frame in (own, other))
    if not (places := np.flatnonzero(ours * theirs < 0).tolist()):
        return []

    def text(place: int) -> str:
        row = other.row(place, named=True)
        keys = (row.get(key) for key in ("test", "metric", "outcome", "model"))
        return ", ".join(
            [*(str(key) for key in keys if key is not None), f"p {p_text(row['p_value'])}"]
        )

    return [f"A test's verdict differs with {which}: {first_few(places, _NAMED, text)}."]


def of_chance(estimates: "pl.DataFrame", tests: Sequence[Row], conf_level: float) -> list[str]:
    """The tests are of the first rows of the estimates, in their order."""
    split = []
    for place, test in enumerate(tests):
        row = estimates.row(place, named=True)
        if None not in (test["p_value"], row["lower"], row["baseline"]):
            holds = row["lower"] <= row["baseline"] <= row["upper"]
            if holds == (test["p_value"] < 1 - conf_level):
                split.append(f"the {row['metric']} of {row['model']!r}")
    text = "the test against chance and the limits disagree. Go by the limits, which assume less."
    return [f"For {first_few(split, _NAMED)}, {text}"] if split else []
