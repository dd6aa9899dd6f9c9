"""The one entrance for data: check it, and make a `Sample` and its `Cohort`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from rocwise._arrays import Array, Bools, Floats, Indices
from rocwise._messages import InputError, InputTypeError, arg, listing
from rocwise._options import Missing, check_choice, check_flag
from rocwise._sample.arguments import Arguments
from rocwise._sample.cohort import Cohort, Dropped
from rocwise._sample.columns import Column
from rocwise._sample.labels import Classes, choose_classes, merge_spellings, spelt_alike, trimmed
from rocwise._sample.sample import Grouping, Sample, Score, renumber

MAX_ROWS = 2**30
MAX_GROUPS = 20_000
_WEIGHT_RANGE = 1e50
#: Why rows are dropped. A row counts under the first that applies.
REASONS = MISSING_VALUE, _ZERO_WEIGHT, _OTHER_LABEL = (
    "a missing value",
    "a weight of zero",
    "another label",
)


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
    sample: Sample
    cohort: Cohort
    warnings: list[str]


class Fault(NamedTuple):
    """Something that no row may have, and how many have it."""

    complaint: str
    remedy: str
    n_rows: int
    first: int


def check_sample(
    labels: Any,
    scores: Any,
    data: Any,
    reading: Reading,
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

    refuse_faults(find_faults(label_column, models, design, reading.missing))
    status = classes.of(label_column)
    rows, n_negative, dropped = select_rows(status, label_column, models, design, reading.missing)
    check_both_classes(classes, rows.size - n_negative, n_negative, dropped)
    sample = Sample(
        n_negative,
        rows.size - n_negative,
        tuple(
            _score(name, column, rows, name in lower, reading.missing)
            for name, column in models.items()
        ),
        _scaled(design["weights"].values.take(rows)) if "weights" in design else None,
        _clusters(design["cluster"], rows) if "cluster" in design else None,
        _grouping("by", design["by"], rows) if "by" in design else None,
        _grouping("fold", design["fold"], rows) if "fold" in design else None,
    )
    cohort = Cohort(
        classes.positive,
        classes.negatives,
        sample.n_positive,
        sample.n_negative,
        dropped,
        sample.n_clusters,
        "weights" in design,
        lower,
        filled_sentence(count_filled(models.values(), rows), reading.missing),
    )
    warnings = missing_warnings(dropped)
    if sample.groups and (ungrouped := np.count_nonzero(sample.groups.codes < 0)):
        warnings.append(
            f"{arg.by} is missing in {ungrouped:,} of the rows. They count in the overall results, "
            "and in no subgroup."
        )
    if sample.groups and (alike := spelt_alike(sample.groups.levels)):
        warnings.append(
            f"The subgroups {listing(alike)} differ only in letter case or spaces, and are kept "
            "apart. If they are one, spell them alike."
        )
    return Checked(sample, cohort, warnings)


def check_rankable(name: str, column: Column) -> None:
    if column.kind not in ("number", "ordered"):
        values = column.coded().levels or []
        texts = [value for value in values if isinstance(value, str)] or values
        raise InputTypeError(
            f"The score {name!r} must be numeric or ordered, but holds text or unordered "
            f"categories such as {listing(texts[:3])}. Convert it to numbers, or to ordered "
            "categories."
        )


def _gaps(
    labels: Column, models: dict[str, Column], design: dict[str, Column], missing: Missing
) -> dict[str, Bools | None]:
    """Where each column that a row cannot do without is missing."""
    columns = {f"{arg.labels}": labels}
    if missing in ("drop", "raise"):
        columns |= {f"The score {name!r}": column for name, column in models.items()}
    needed = ("cluster", "fold", "by") if missing == "raise" else ("cluster", "fold")
    columns |= {f"{arg(name)}": design[name] for name in needed if name in design}
    return {what: column.missing for what, column in columns.items()}


def find_faults(
    labels: Column, models: dict[str, Column], design: dict[str, Column], missing: Missing
) -> list[Fault]:
    """Every possible fault, found or not, so that the lists of a table's parts line up."""
    faults = []
    if missing == "raise":
        remedy = f"Fill them in, or set {arg.missing} to 'drop'."
        for what, rows in _gaps(labels, models, design, missing).items():
            faults.append(_fault(f"{what} is missing", remedy, rows))
    if "weights" in design:
        column, remedy = design["weights"], "Give each row a finite weight of 0 or more."
        if column.kind != "number":
            raise InputTypeError(f"{arg.weights} holds text or categories. Pass numbers.")
        faults.append(_fault(f"{arg.weights} is missing", remedy, column.missing))
        faults.append(_fault(f"{arg.weights} is negative", remedy, column.values < 0))
        faults.append(_fault(f"{arg.weights} is infinite", remedy, np.isinf(column.values)))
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
    gaps = [gap for gap in _gaps(labels, models, design, missing).values() if gap is not None]
    reasons: dict[str, Bools] = {}
    if gaps:
        reasons[MISSING_VALUE] = np.logical_or.reduce(gaps)
    if "weights" in design:
        reasons[_ZERO_WEIGHT] = design["weights"].values == 0
    reasons[_OTHER_LABEL] = status == 2

    dropped = []
    for reason, mask in reasons.items():
        if mask.any():
            negatives, positives, others = np.bincount(status[mask], minlength=4).tolist()[:3]
            if negatives + positives + others:
                dropped.append(Dropped(reason, positives, negatives, others))
            status = np.where(mask, np.uint8(3), status)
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
    values = np.where(column.missing, fill, column.values.astype(np.float64))
    return Score(name, values.take(rows), lower, column.levels)


def count_filled(models: Iterable[Column], rows: Indices) -> int:
    """Missing scores in the rows used. Only "worst" and "best" leave any."""
    gaps = [column.missing for column in models if column.missing is not None]
    return sum(int(np.count_nonzero(gap.take(rows))) for gap in gaps)


def filled_sentence(count: int, missing: Missing) -> str | None:
    end = "least" if missing == "worst" else "most"
    return f"Missing scores ({count:,}) rank as the {end} likely to be positive." if count else None


def _clusters(column: Column, rows: Indices) -> Indices:
    ids = column.coded()
    if column.levels and list(map(trimmed, column.levels)) != column.levels:
        ids = merge_spellings(ids, trimmed)
    return renumber(ids.values.take(rows))


def _grouping(argument: str, column: Column, rows: Indices) -> Grouping:
    missing = None if column.missing is None else column.missing.take(rows)
    used = Column(column.values.take(rows), missing, column.levels, column.kind).coded()
    # Letter case can matter here, as in the genotypes AA, Aa and aa.
    used = merge_spellings(used, trimmed)
    levels = [x if isinstance(x, str | int | float) else str(x) for x in used.levels or []]
    codes = used.values.astype(np.intp)
    if not 1 <= len(levels) <= MAX_GROUPS:
        raise InputError(
            f"{arg(argument)} has {len(levels):,} different values. Pass from 1 to {MAX_GROUPS:,}: "
            "cut a continuous variable into bands first."
        )
    if used.kind == "text":
        order = sorted(range(len(levels)), key=lambda code: str(levels[code]).casefold())
        levels, codes = [levels[code] for code in order], np.argsort(order).take(codes)
    return Grouping(codes if missing is None else np.where(missing, -1, codes), levels)
