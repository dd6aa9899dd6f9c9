"""The tables of estimates and of differences, for any metrics."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from rocwise._arrays import Floats, Limits
from rocwise._inference.estimates import Estimates, Pairs, all_pairs
from rocwise._inference.metric import Metric
from rocwise._intervals.choose import limits, obstacle_to_tests, std_errors
from rocwise._intervals.pivots import Pivot
from rocwise._intervals.tables import is_fraction
from rocwise._messages import InputError, arg, listing
from rocwise._metrics.means import Sums
from rocwise._metrics.table import table_of
from rocwise._options import Adjust, Alternative, Interval, check_choice, check_number
from rocwise._results.analysis import Breakdown
from rocwise._results.frames import Block, Sheet, frame
from rocwise._study.labels import find_label

if TYPE_CHECKING:
    import polars as pl

MAX_ROWS = 10_000_000
FOLD_CAVEAT = (
    "Estimates are means over the folds. Their intervals leave out the variability of training, "
    "so differences get no interval and no test."
)

#: From an alternative and a null value to p-values.
Test = Callable[[Alternative, float], Floats]


@dataclass(frozen=True)
class Contrasts:
    """Which models are compared, and against what margin."""

    pairs: Pairs
    #: By the name of each metric that has one.
    margins: Mapping[str, float]
    adjust: Adjust = "holm"


def choose_contrasts(
    names: Sequence[str],
    metrics: Sequence[Metric],
    reference: Any,
    margin: Any,
    folded: bool,
    adjust: Adjust = "holm",
) -> Contrasts:
    check_choice("adjust", adjust, Adjust)
    margins = {} if margin is None else _choose_margins(margin, metrics)
    if margins and folded:
        raise InputError(
            f"{arg.margin} cannot go with {arg.fold}. {FOLD_CAVEAT} Use a held-out set."
        )
    if len(names) < 2 and (reference is not None or margin is not None):
        raise InputError(
            f"{arg.reference} and {arg.margin} compare models. Pass at least two in {arg.scores}."
        )
    if reference is None:
        return Contrasts(all_pairs(len(names)), margins, adjust)
    base = names.index(find_label("reference", str(reference), names, "model"))
    return Contrasts(against_one(base, len(names)), margins, adjust)


def against_one(base: int, count: int) -> Pairs:
    others = np.delete(np.arange(count), base)
    return Pairs(others, np.full_like(others, base))


def _choose_margins(given: Any, metrics: Sequence[Metric]) -> dict[str, float]:
    names = [metric.name for metric in metrics]
    margins = given if isinstance(given, Mapping) else dict.fromkeys(names, given)
    if (others := [name for name in margins if name not in names]) or not margins:
        raise InputError(
            f"{arg.margin} names {listing(others) or 'nothing'}, and the metrics are "
            f"{listing(names)}. Give margins for those, or change {arg.metrics}."
        )
    return {
        own.name: check_margin(margins[own.name], own) for own in metrics if own.name in margins
    }


def check_margin(given: Any, metric: Metric) -> float:
    margin = check_number("margin", given)
    if not 0 <= margin < np.inf:
        raise InputError(
            f"{arg.margin} is {margin!r}. Pass the loss that you can accept, from 0 up, such as "
            "0.01."
        )
    if metric.better is None:
        raise InputError(
            f"{arg.margin} needs a metric for which higher or lower is better, and "
            f"{metric.name!r} has no such direction. Leave it out or, if it is a function, "
            "say which with `rocwise.metric(function, better=...)`."
        )
    if margin >= (span := metric.bounds[1] - metric.bounds[0]) - 1e-12:
        raise InputError(
            f"{arg.margin} is {margin:g}, and {metric.name!r} cannot differ by more than "
            f"{span:g}, so any model would pass. Pass the loss that you can accept in it."
        )
    return margin


def estimates_frame(
    breakdowns: Sequence[Breakdown],
    names: Sequence[str],
    columns: Callable[[Estimates], Block],
    keys: Block | None = None,
) -> "pl.DataFrame":
    """A row for each segment, model and metric, with the estimate and then `columns`."""

    def block(found: Estimates) -> Block:
        start = {"model": np.array(names, object), **(keys or {}), "metric": found.metric.name}
        return {**start, "estimate": found.values, **columns(found)}

    sheets = [
        Sheet(own, estimates[0].values.shape, list(map(block, estimates)))
        for own, estimates in breakdowns
    ]
    return frame(sheets, metrics_inside=True)


def interval_columns(found: Estimates, interval: Interval, conf_level: float) -> Block:
    lower, upper, _ = limits(found, interval, conf_level)
    return {"std_error": std_errors(found, interval), "lower": lower, "upper": upper}


def fraction_columns(found: Estimates) -> dict[str, Floats]:
    """The numerator and the denominator, if it is a plain fraction of rows."""
    if not is_fraction(found) or found.sizes.weighted or found.n_folds or found.mean:
        return {}
    metric: Any = found.metric
    sums = np.concatenate([own.source.sums for own in found.apart or [found]], axis=-1)
    hits, totals = np.where(np.isnan(found.values), np.nan, metric.fraction(table_of(Sums(*sums))))
    return {"numerator": hits, "denominator": totals}


def note_column(found: Estimates, grouped: bool) -> Block:
    return {"note": found.notes} if grouped or found.obstacles.astype(bool).any() else {}


def differences_frame(
    breakdowns: Sequence[Breakdown],
    names: Sequence[str],
    pairs: Pairs,
    columns: Callable[[Estimates], Block],
) -> "pl.DataFrame":
    """A row for each segment, metric and pair. Untestable ones get only the difference."""
    check_rows("differences", count_differences(breakdowns, pairs))
    model_a, model_b = (np.array(names, object).take(models) for models in pairs)

    def block(found: Estimates) -> Block:
        start = {"metric": found.metric.name, "model_a": model_a, "model_b": model_b}
        tested = columns(found)
        if obstacle_to_tests(found):
            tested = dict.fromkeys(tested) | {"difference": tested["difference"]}
        return {**start, **tested}

    sheets = [
        Sheet(keys, (len(estimates[0].values), pairs.a.size), list(map(block, estimates)))
        for keys, estimates in breakdowns
    ]
    return frame(sheets, metrics_inside=False)


def count_differences(breakdowns: Sequence[Breakdown], pairs: Pairs) -> int:
    return pairs.a.size * sum(len(own[0].values) * len(own) for _, own in breakdowns)


def check_rows(table: str, count: int, most: int = MAX_ROWS) -> None:
    if count > most:
        raise InputError(
            f"The table of {table} would have {count:,} rows, and the limit is {most:,}. Take "
            f"fewer models or subgroups at a time, or name a {arg.reference}."
        )


def difference_columns(differences: Pivot, ends: Limits, p_values: Floats) -> Block:
    untested = np.isnan(differences.std_errors) | np.isnan(p_values)
    lower, upper, p_value = np.where(untested, np.nan, [*ends, p_values])
    spread = {"std_error": differences.std_errors, "lower": lower, "upper": upper}
    return {"difference": differences.values, **spread, "p_value": p_value}


def margin_columns(metric: Metric, tested: Block, test: Test, margin: float | None) -> Block:
    """One-sided tests that model a is no worse than b by the margin, and better by it."""
    if margin is None:
        return {}
    higher, untested = metric.better == "higher", np.isnan(tested["p_value"])
    least_gain, sign = (tested["lower"], 1) if higher else (-tested["upper"], -1)
    most_gain = tested["upper"] if higher else -tested["lower"]
    columns = {"margin": np.where(untested, np.nan, margin)}
    for verdict, gain in ("non_inferior", -margin), ("superior", margin):
        p_values = test("greater" if higher else "less", sign * gain)
        columns[f"p_{verdict}"] = np.where(untested, np.nan, p_values)
        columns[verdict] = np.where(untested, np.array(None), least_gain > gain)
    columns["p_inferior"] = np.where(
        untested, np.nan, test("less" if higher else "greater", -sign * margin)
    )
    return columns | {"inferior": np.where(untested, np.array(None), most_gain < -margin)}
