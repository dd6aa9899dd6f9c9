"""The ranges of a score between several cut-offs, each with its likelihood ratio and risk."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from rocwise._arrays import quietly
from rocwise._inference.estimates import Estimates
from rocwise._inference.estimation import estimate
from rocwise._inference.metric import at_prevalence
from rocwise._intervals.choose import limits
from rocwise._intervals.recipe import labels
from rocwise._metrics.cutoff_rules import Chosen, Zone
from rocwise._metrics.measures import PositiveRatio, Ppv
from rocwise._report.document import Table, table
from rocwise._report.numbers import count_text, level_text, with_span
from rocwise._results.base import Row
from rocwise._results.cutoff_sheet import Cuts, counts_called, score_columns
from rocwise._results.display import KEYS, intervals_footnote, key_cells, mark, model_text
from rocwise._results.frames import Sheet, frame
from rocwise._study.score import Threshold

if TYPE_CHECKING:
    import polars as pl


@quietly
def zones_frame(found: Sequence[Sequence[Cuts]]) -> "pl.DataFrame":
    """From each cut-off's `Cuts` in each breakdown."""
    sheets = [_sheet(of_part) for of_part in zip(*found, strict=True)]
    return frame(sheets, metrics_inside=True)


def measure(cuts: Sequence[Cuts]) -> Iterator[tuple[Zone, dict[str, Estimates]]]:
    """Each zone's likelihood ratio and risk, by their columns."""
    plan, study = cuts[0].plan, cuts[0].study
    for count in range(len(cuts) + 1):
        zone = Zone(tuple(own.rule for own in cuts), count)
        measures = PositiveRatio(rule=zone), Ppv(rule=zone, prevalence=plan.prevalence)
        resampled = measures * plan.resamples_all
        found = study.remember(
            measures, partial(estimate, study, measures, resampled, plan.resampling)
        )
        yield zone, dict(zip(["lr", "risk"][: 2 - plan.lacks_prevalence], found, strict=False))


def _sheet(cuts: Sequence[Cuts]) -> Sheet:
    estimates, study = cuts[0].estimates, cuts[0].study
    by_model = zip(*(own.thresholds for own in cuts), strict=True)
    names = np.array(
        [
            [
                _names(thresholds, score.lower_is_positive)
                for thresholds in zip(*of_model, strict=True)
            ]
            for score, of_model in zip(study.scores, by_model, strict=True)
        ],
        object,
    ).T
    blocks = []
    for name, (zone, measured) in zip(names, measure(cuts), strict=True):
        n_negative, n_positive = counts_called(study, zone, measured["lr"])
        block: dict[str, Any] = {**score_columns(study), "zone": name}
        block |= {"n_positive": n_positive, "n_negative": n_negative}
        for column, own in measured.items():
            lower, upper, used = limits(own, cuts[0].interval, cuts[0].conf_level)
            block |= {column: own.values, f"{column}_lower": lower, f"{column}_upper": upper}
            block[f"{column}_interval"] = own.masked(labels(used), None)
        blocks.append(block)
    # A segment that is too small to choose cut-offs has no zones.
    keep = estimates[-1].usable[:, :1, None] if isinstance(cuts[0].rule, Chosen) else None
    return Sheet(cuts[0].keys, estimates[0].values.shape, blocks, keep)


def _names(thresholds: Sequence[Threshold], lower: bool) -> list[str]:
    """From the zone that no cut-off calls positive to the one that all do."""
    # Long integers can round to the same number.
    texts = [t.text for t in sorted(thresholds, key=lambda t: (t.number, t.exact), reverse=lower)]
    reach, miss = ("<=", ">") if lower else (">=", "<")
    inner = [f"{reach} {a} and {miss} {b}" for a, b in pairwise(texts)]
    return [f"{miss} {texts[0]}", *inner, f"{reach} {texts[-1]}"]


def crossing_cautions(found: Sequence[Sequence[Cuts]]) -> list[str]:
    """Of a rule-out and a rule-in cut-off."""
    if len(found) != 2 or not isinstance(found[0][0].rule, Chosen):
        return []
    crossed = []
    for pair in zip(*found, strict=True):
        if pair[0].keys.get("group", [None])[0] is None or pair[0] is found[0][0]:
            out, into = (cuts.estimates[0].source.sums[:2, 0].sum(axis=0) for cuts in pair)
            crossed += np.array(pair[0].study.names)[out < into].tolist()
    return [
        f"The cut-offs of {name!r} cross: any threshold between them meets both requirements, so "
        "one cut-off would do, and the zone between is not one of doubt."
        for name in dict.fromkeys(crossed)
    ]


def shown(rows: Sequence[Row], conf_level: float, prevalence: float | None) -> Table:
    titles = {"lr": "Likelihood ratio", "risk": at_prevalence("Risk", prevalence)}
    cells = (
        {
            **key_cells(row),
            "Model": model_text(row),
            "Zone": row["zone"],
            "Pos.": count_text(row["n_positive"]),
            "Neg.": count_text(row["n_negative"]),
            **{
                title: with_span(
                    row[name], row[f"{name}_lower"], row[f"{name}_upper"], percent=name == "risk"
                )
                + mark(row[f"{name}_interval"])
                for name, title in titles.items()
                if name in row
            },
        }
        for row in rows
    )
    caption = f"Zones between the cut-offs ({level_text(conf_level)} CI)"
    used = ((title, row.get(f"{name}_interval")) for name, title in titles.items() for row in rows)
    return table(caption, cells, [*KEYS.values(), "Model", "Zone"], [intervals_footnote(used)])
