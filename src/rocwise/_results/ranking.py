"""The models in order, and those that the data cannot tell from the best."""

from typing import TYPE_CHECKING

import numpy as np

from rocwise._arrays import NOISE, Floats, Indices, quietly
from rocwise._inference.estimates import Estimates, Pairs, all_pairs
from rocwise._intervals.choose import differences, obstacle_to_tests
from rocwise._metrics.confusion import is_required
from rocwise._options import Interval
from rocwise._results.analysis import Analysis
from rocwise._results.frames import Block, Sheet, frame

if TYPE_CHECKING:
    import polars as pl


def ranking_frame(analysis: Analysis, interval: Interval, conf_level: float) -> "pl.DataFrame":
    blocks = [_ranked(found, analysis, interval, conf_level) for found in analysis.overall]
    return frame([Sheet({}, (1, len(analysis.names)), blocks)], metrics_inside=False)


def _ranked(found: Estimates, analysis: Analysis, interval: Interval, conf_level: float) -> Block:
    values, names = found.values[0], analysis.names
    ranks, tied = np.full(len(names), np.nan), np.full(len(names), None)
    order = np.arange(len(names))
    if found.metric.better and not (np.isnan(values).all() or is_required(found.metric)):
        losses = -found.metric.sign * values
        if analysis.gapped:
            losses = _defeats(found, losses)
        order = losses.argsort(kind="stable")
        ranks = np.where(np.isnan(values), np.nan, 1 + losses[order].searchsorted(losses - NOISE))
        if not obstacle_to_tests(found) and found.usable[0, order[0]]:
            tied[order] = [True, *_within_reach(found, order[1:], order[0], interval, conf_level)]
    columns = {
        "model": np.array(names, object),
        "estimate": values,
        "rank": ranks,
        "tied_for_best": tied,
    }
    return {"metric": found.metric.name, **{name: own[order] for name, own in columns.items()}}


@quietly
def _defeats(found: Estimates, losses: Floats) -> Floats:
    """How many models beat each. Those without a row in common go by their own estimates."""
    a, b = pairs = all_pairs(losses.size)
    gaps = -found.metric.sign * differences(found, pairs, "wald", 0.95).values[0]
    gaps = np.where(np.isnan(gaps), losses[a] - losses[b], gaps)
    defeats = np.bincount(np.append(a[gaps > NOISE], b[gaps < -NOISE]), minlength=losses.size)
    return np.where(np.isnan(losses), np.nan, defeats)


def _within_reach(
    found: Estimates, others: Indices, leader: int, interval: Interval, conf_level: float
) -> list[bool | None]:
    """Gupta's subset, by Bonferroni: any of the others could have led the truly best by luck.

    With two models, this is the paired test.
    """
    gaps = differences(found, Pairs(others, np.full_like(others, leader)), interval, conf_level)
    p_values = gaps.p_values("less" if found.metric.better == "higher" else "greater")[0]
    level = (1 - conf_level) / max(others.size, 2)
    return [
        None if np.isnan(error) else p >= level
        for p, error in zip(p_values.tolist(), gaps.std_errors[0], strict=True)
    ]
