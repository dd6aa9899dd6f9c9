"""The table of differences between subgroups."""

from typing import TYPE_CHECKING, Any

import numpy as np

from rocwise._arrays import Indices
from rocwise._inference.estimates import Estimates, all_pairs
from rocwise._inference.metric import follows_prevalence
from rocwise._intervals.groups import Groups
from rocwise._intervals.hypotheses import adjusted
from rocwise._intervals.recipe import labels
from rocwise._metrics.calibration import of_risks
from rocwise._options import Adjust, Interval
from rocwise._results import tables, wording
from rocwise._results.analysis import Analysis, Breakdown
from rocwise._results.frames import Block, Sheet, column, frame

if TYPE_CHECKING:
    import polars as pl


#: With more rows, the table is found only when it is asked for by name.
MOST_SAVED = 20_000


def families_of(breakdown: Breakdown) -> tuple[list[Any], Indices]:
    """The outcomes, and each one's segments: (outcomes, subgroups)."""
    outcomes = list(dict.fromkeys(breakdown.keys.get("outcome", [None])))
    return outcomes, np.arange(len(breakdown.keys["group"])).reshape(-1, len(outcomes)).T


def count_rows(analysis: Analysis) -> int:
    families = (families_of(breakdown)[1] for breakdown in analysis.by_group)
    n_pairs = sum(own.size * (own.shape[1] - 1) // 2 for own in families)
    return n_pairs * len(analysis.names) * len(analysis.overall)


def notes(analysis: Analysis) -> list[str]:
    texts, metrics = [], analysis.plan.metrics
    if following := [own for own in metrics if follows_prevalence(own) and own.better]:
        titles = wording.joined(wording.in_a_sentence(own.title) for own in following)
        restatable = not any(map(of_risks, metrics))
        advice = " Restate for one prevalence to rule that out." if restatable else ""
        texts.append(f"Subgroups can differ in {titles} by their prevalence alone.{advice}")
    if (count := count_rows(analysis)) > MOST_SAVED:
        texts.append(
            f"The {count:,} differences between subgroups are neither shown nor saved. In Python, "
            "they are in `group_differences`."
        )
    return texts


def group_differences(
    analysis: Analysis, interval: Interval, conf_level: float, adjust: Adjust
) -> "pl.DataFrame":
    tables.check_rows("differences between subgroups", count_rows(analysis))
    sheets = []
    for breakdown in analysis.by_group:
        families, (keys, estimates) = families_of(breakdown)[1], breakdown
        a, b = (families[:, groups].ravel() for groups in all_pairs(families.shape[1]))
        groups = {
            name: column(keys["group"])[own] for name, own in (("group_a", a), ("group_b", b))
        }
        start = {"model": np.array(analysis.names, object), **groups}
        blocks = [
            {
                "metric": found.metric.name,
                **start,
                **_tested(found, a, b, interval, conf_level, adjust),
            }
            for found in estimates
        ]
        outcomes = {"outcome": [keys["outcome"][own] for own in a]} if "outcome" in keys else {}
        sheets.append(Sheet(outcomes, (a.size, len(analysis.names)), blocks))
    return frame(sheets, metrics_inside=False)


def _tested(
    found: Estimates, a: Indices, b: Indices, interval: Interval, conf_level: float, adjust: Adjust
) -> Block:
    gaps = Groups(found, interval, conf_level).differences(a, b)
    tested = tables.difference_columns(gaps, gaps.limits(conf_level), gaps.p_values())
    name = np.where(np.isnan(tested["p_value"]), np.array(None), labels(gaps.used))
    return {**tested, "p_adjusted": adjusted(tested["p_value"], adjust), "interval": name}
