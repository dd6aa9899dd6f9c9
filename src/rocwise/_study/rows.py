"""Which rows are used, and what none may have. It works on any part of a table."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rocwise._arrays import Array, Bools, Indices
from rocwise._messages import InputError, InputTypeError, arg, listing
from rocwise._options import Missing
from rocwise._study.cohort import (
    MISSING_VALUE,
    OTHER_LABEL,
    REASONS,
    ZERO_WEIGHT,
    Dropped,
    count_dropped,
)
from rocwise._study.columns import Column
from rocwise._study.labels import Classes

_WEIGHT_RANGE = 1e50
#: Dropping the rows that lack one of these would leave a sample that nobody chose.
_ID_REMEDIES = {
    "cluster": "Give each row its cluster's id, and a row that stands alone an id of its own; or "
    "remove these rows.",
    "fold": "Give each row the fold that held it out, or remove these rows.",
}


class Fault(NamedTuple):
    """Something that no row may have, and how many have it."""

    complaint: str
    remedy: str
    n_rows: int
    first: int


def check_rankable(name: str, column: Column) -> None:
    if column.kind not in ("number", "ordered"):
        values = column.coded().levels or []
        texts = [value for value in values if isinstance(value, str)] or values
        raise InputTypeError(
            f"The score {name!r} must be numeric or ordered, but holds text or unordered "
            f"categories such as {listing(texts[:3])}. Convert it to numbers, or to ordered "
            "categories."
        )


def called(argument: str, column: Column) -> str:
    """The argument, with its column's name if that has one."""
    return arg(argument) if column.name == argument else f"{arg(argument)} ({column.name!r})"


def find_faults(
    labels: Column, models: dict[str, Column], design: dict[str, Column], missing: Missing
) -> list[Fault]:
    """Every possible fault, found or not, so that the lists of a table's parts line up."""
    faults = []
    if missing == "raise":
        remedy = f"Fill them in, or set {arg.missing} to 'drop'."
        needed = {called("labels", labels): labels}
        needed |= {f"The score {name!r}": column for name, column in models.items()}
        if "by" in design:
            needed[called("by", design["by"])] = design["by"]
        for what, column in needed.items():
            faults.append(_fault(f"{what} is missing", remedy, column.missing))
    if "weights" in design:
        column, remedy = design["weights"], "Give each row a finite weight of 0 or more."
        if column.kind != "number":
            raise InputTypeError(f"{arg.weights} holds text or categories. Pass numbers.")
        faults.append(_fault(f"{arg.weights} is missing", remedy, column.missing))
        faults.append(_fault(f"{arg.weights} is negative", remedy, column.values < 0))
        faults.append(_fault(f"{arg.weights} is infinite", remedy, np.isinf(column.values)))
    return faults


def find_missing_ids(design: dict[str, Column], rows: Indices) -> list[Fault]:
    """As `find_faults`, for what only the rows in use must have."""
    faults = []
    for argument, remedy in _ID_REMEDIES.items():
        if (column := design.get(argument)) is not None:
            gaps = rows[:0] if column.missing is None else rows[column.missing.take(rows)]
            first = int(gaps.min()) if gaps.size else 0
            faults.append(Fault(f"{called(argument, column)} is missing", remedy, gaps.size, first))
    return faults


def _fault(complaint: str, remedy: str, rows: Bools | None) -> Fault:
    if rows is None or not rows.any():
        return Fault(complaint, remedy, 0, 0)
    return Fault(complaint, remedy, int(np.count_nonzero(rows)), int(rows.argmax()))


def refuse_faults(faults: Iterable[Fault]) -> None:
    for complaint, remedy, n_rows, first in faults:
        if n_rows:
            raise InputError(
                f"{complaint} in {n_rows:,} of the rows, first at position {first:,} (from 0). "
                f"{remedy}"
            )


def select_rows(
    status: Array,
    labels: Column,
    models: dict[str, Column],
    design: dict[str, Column],
    missing: Missing,
) -> tuple[Indices, int, tuple[Dropped, ...]]:
    """The rows to use with the negatives first, how many are negative, and what was left out."""
    needed = [labels, *models.values()] if missing in ("drop", "raise") else [labels]
    other = status == 2 if labels.missing is None else (status == 2) & ~labels.missing
    # A row counts under the first reason that applies.
    reasons = {
        OTHER_LABEL: [(labels.name, other)],
        MISSING_VALUE: [(c.name, c.missing) for c in needed if c.missing is not None],
    }
    gaps = [column.missing for column in models.values() if column.missing is not None]
    if missing == "pairwise" and len(gaps) == len(models):
        unscored = np.logical_and.reduce(gaps)
        reasons[MISSING_VALUE] += [(column.name, unscored) for column in models.values()]
    if "weights" in design:
        reasons[ZERO_WEIGHT] = [(design["weights"].name, design["weights"].values == 0)]

    dropped = []
    for reason, causes in reasons.items():
        if masks := [mask for _, mask in causes if mask.any()]:
            rows = np.logical_or.reduce(masks) & (status != 3)
            if rows.any():
                dropped.append(count_dropped(reason, status, rows, causes))
                status = np.where(rows, np.uint8(3), status)
    dropped.sort(key=lambda rows: REASONS.index(rows.reason))
    classes = [np.flatnonzero(status == code) for code in (0, 1)]
    return np.concatenate(classes), classes[0].size, tuple(dropped)


def check_both_classes(
    classes: Classes, n_positive: int, n_negative: int, dropped: Sequence[Dropped]
) -> None:
    if not n_positive or not n_negative:
        lost = listing(classes.negatives) if n_positive else repr(classes.positive)
        raise InputError(
            f"No rows of the class {lost} are left after dropping "
            f"{' and '.join(map(str, dropped))}. Pass complete rows of both classes, or leave out "
            "the model whose scores are missing."
        )


def missing_warnings(dropped: Sequence[Dropped]) -> list[str]:
    return [f"Dropped {rows}, for all models." for rows in dropped if rows.reason == MISSING_VALUE]


def weights_differ(least: float, most: float) -> bool:
    """Check the range of the weights in use, and say whether they matter."""
    if most > least * _WEIGHT_RANGE:
        raise InputError(
            f"{arg.weights} runs from {least:g} to {most:g}, and the limit is a ratio of "
            f"{_WEIGHT_RANGE:g}. Set negligible weights to zero."
        )
    return least != most


def count_filled(models: Iterable[Column], rows: Indices) -> int:
    """Missing scores in the rows used. With "drop" and "raise" there are none."""
    gaps = [column.missing for column in models if column.missing is not None]
    return sum(int(np.count_nonzero(gap.take(rows))) for gap in gaps)


def filled_sentence(count: int, missing: Missing) -> str | None:
    if missing == "pairwise" and count:
        return (
            f"Scores were missing ({count:,}), so each estimate uses the rows that its score has."
        )
    end = "least" if missing == "worst" else "most"
    return f"Missing scores ({count:,}) rank as the {end} likely to be positive." if count else None
