"""The one entrance for data: check it, and make a `Study` and its `Cohort`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rocwise._arrays import Array, Bools, Floats, Indices
from rocwise._messages import InputError, InputTypeError, arg, listing
from rocwise._options import Missing, check_choice, check_flag
from rocwise._study.arguments import Arguments
from rocwise._study.cohort import (
    MISSING_VALUE,
    OTHER_LABEL,
    REASONS,
    ZERO_WEIGHT,
    Cohort,
    Dropped,
    count_dropped,
)
from rocwise._study.columns import Column
from rocwise._study.complements import find_pairs, refuse_complements
from rocwise._study.identifiers import make_grouping, number_clusters
from rocwise._study.labels import Classes, choose_classes, merge_spellings, spelt_alike
from rocwise._study.score import Score
from rocwise._study.study import Study

MAX_ROWS = 2**30
_WEIGHT_RANGE = 1e50
#: Dropping the rows that lack one of these would leave a sample that nobody chose.
_ID_REMEDIES = {
    "cluster": "Give each row its cluster's id, and a row that stands alone an id of its own; or "
    "remove these rows.",
    "fold": "Give each row the fold that held it out, or remove these rows.",
}


@dataclass(frozen=True)
class Reading:
    """The options that say how to read labels and scores."""

    positive: Any = None
    negative: Any = None
    one_vs_rest: bool = False
    lower_is_positive: bool | str | Sequence[str] = False
    missing: Missing = "drop"

    def __post_init__(self) -> None:
        check_choice("missing", self.missing, Missing)
        check_flag("one_vs_rest", self.one_vs_rest)

    def classes(self, labels: Sequence[Any]) -> Classes:
        return choose_classes(labels, self.positive, self.negative, self.one_vs_rest)

    def reversed_among(self, names: Sequence[str]) -> tuple[str, ...]:
        given = self.lower_is_positive
        if not isinstance(given, Iterable):
            return tuple(names) if check_flag("lower_is_positive", given) else ()
        chosen = [given] if isinstance(given, str) else [str(name) for name in given]
        if unknown := [name for name in chosen if name not in names]:
            raise InputError(
                f"{arg.lower_is_positive} names {listing(unknown)}. Choose from {listing(names)}."
            )
        return tuple(name for name in names if name in chosen)


class Checked(NamedTuple):
    study: Study
    cohort: Cohort
    warnings: list[str]


class Fault(NamedTuple):
    """Something that no row may have, and how many have it."""

    complaint: str
    remedy: str
    n_rows: int
    first: int


def check_study(
    labels: Any,
    scores: Any,
    data: Any,
    reading: Reading,
    threads: int,
    *,
    weights: Any = None,
    cluster: Any = None,
    by: Any = None,
    fold: Any = None,
) -> Checked:
    arguments = Arguments(data)
    label_column = merge_spellings(arguments.column("labels", labels).coded())
    if len(label_column) > MAX_ROWS:
        raise InputError(
            f"There are {len(label_column):,} rows, and the limit in memory is {MAX_ROWS:,}. Pass "
            "a Dask data frame to `compare`."
        )
    models = arguments.models(scores)
    given = {"weights": weights, "cluster": cluster, "by": by, "fold": fold}
    design = {
        name: arguments.column(name, value) for name, value in given.items() if value is not None
    }
    classes = reading.classes(label_column.levels or [])
    for name, column in models.items():
        check_rankable(name, column)
    lower = reading.reversed_among(list(models))
    floats = all(column.values.dtype.kind == "f" for column in models.values())
    refuse_complements(
        find_pairs(models), lower, arguments.one_table and floats and len(models) == 2
    )

    refuse_faults(find_faults(label_column, models, design, reading.missing))
    status = classes.of(label_column)
    rows, n_negative, dropped = select_rows(status, label_column, models, design, reading.missing)
    refuse_faults(find_missing_ids(design, rows))
    check_both_classes(classes, rows.size - n_negative, n_negative, dropped)
    study = Study(
        np.array([[n_negative, rows.size - n_negative]]),
        tuple(
            _score(name, column, rows, name in lower, reading.missing)
            for name, column in models.items()
        ),
        _scaled(design["weights"].values.take(rows)) if "weights" in design else None,
        number_clusters(design["cluster"], rows) if "cluster" in design else None,
        make_grouping("by", design["by"], rows) if "by" in design else None,
        make_grouping("fold", design["fold"], rows) if "fold" in design else None,
        threads,
    )
    cohort = Cohort(
        classes.positive,
        classes.negatives,
        rows.size - n_negative,
        n_negative,
        dropped,
        int(study.units.ends[0]) if "cluster" in design else None,
        "weights" in design,
        lower,
        filled_sentence(count_filled(models.values(), rows), reading.missing),
        n_ungrouped=int(np.count_nonzero(study.groups.codes < 0)) if study.groups else 0,
    )
    warnings = missing_warnings(dropped)
    if cohort.n_ungrouped:
        warnings.append(
            f"{_called('by', design['by'])} is missing in {cohort.n_ungrouped:,} of the rows. They "
            "count in the overall results, and in no subgroup."
        )
    if study.groups and (alike := spelt_alike(study.groups.levels)):
        warnings.append(
            f"The subgroups {listing(alike)} differ only in letter case or spaces, and are kept "
            "apart. If they are one, spell them alike."
        )
    return Checked(study, cohort, warnings)


def check_rankable(name: str, column: Column) -> None:
    if column.kind not in ("number", "ordered"):
        values = column.coded().levels or []
        texts = [value for value in values if isinstance(value, str)] or values
        raise InputTypeError(
            f"The score {name!r} must be numeric or ordered, but holds text or unordered "
            f"categories such as {listing(texts[:3])}. Convert it to numbers, or to ordered "
            "categories."
        )


def _called(argument: str, column: Column) -> str:
    """The argument, with its column's name if that has one."""
    return arg(argument) if column.name == argument else f"{arg(argument)} ({column.name!r})"


def find_faults(
    labels: Column, models: dict[str, Column], design: dict[str, Column], missing: Missing
) -> list[Fault]:
    """Every possible fault, found or not, so that the lists of a table's parts line up."""
    faults = []
    if missing == "raise":
        remedy = f"Fill them in, or set {arg.missing} to 'drop'."
        needed = {_called("labels", labels): labels}
        needed |= {f"The score {name!r}": column for name, column in models.items()}
        if "by" in design:
            needed[_called("by", design["by"])] = design["by"]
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
            faults.append(
                Fault(f"{_called(argument, column)} is missing", remedy, gaps.size, first)
            )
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


def _scaled(weights: Array) -> Floats | None:
    most = float(weights.max())
    if not weights_differ(float(weights.min()), most):
        return None
    scaled = weights.astype(np.float64) / most
    return scaled / scaled.mean()


def _score(name: str, column: Column, rows: Indices, lower: bool, missing: Missing) -> Score:
    if column.missing is None or missing not in ("worst", "best"):
        return Score(name, column.values.take(rows), lower, column.levels)
    # Missing scores become an infinity. Scores that would clash with it, or that a double
    # cannot hold, become their ranks first.
    present = column.present()
    if column.levels is None and not (np.abs(present.astype(np.float64)) < 2**53).all():
        column = column.coded()
    assert column.missing is not None
    fill = np.inf if (missing == "best") != lower else -np.inf
    values = column.values.astype(column.values.dtype if column.values.dtype.kind == "f" else float)
    values[column.missing] = fill
    return Score(name, values.take(rows), lower, column.levels)


def count_filled(models: Iterable[Column], rows: Indices) -> int:
    """Missing scores in the rows used. Only "worst" and "best" leave any."""
    gaps = [column.missing for column in models if column.missing is not None]
    return sum(int(np.count_nonzero(gap.take(rows))) for gap in gaps)


def filled_sentence(count: int, missing: Missing) -> str | None:
    end = "least" if missing == "worst" else "most"
    return f"Missing scores ({count:,}) rank as the {end} likely to be positive." if count else None
