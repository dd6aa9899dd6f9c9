"""What became of the user's rows: the part of a sample that a result keeps and reports."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rocwise._arrays import Array, Bools
from rocwise._messages import listing

#: Why rows are dropped, in the order in which that is reported.
REASONS = MISSING_VALUE, ZERO_WEIGHT, OTHER_LABEL = (
    "a missing value",
    "a weight of zero",
    "another label",
)
_NAMED = 12


@dataclass(frozen=True)
class Dropped:
    """Rows left out for one reason. A row of another label counts as that, whatever it lacks."""

    reason: str
    n_positive: int = 0
    n_negative: int = 0
    n_other: int = 0
    #: In how many of these rows each column is responsible. A row can have several.
    columns: dict[str, int] = field(default_factory=dict)

    @property
    def count(self) -> int:
        return self.n_positive + self.n_negative + self.n_other

    def __str__(self) -> str:
        details = []
        if self.n_other < self.count:
            unlabelled = f", {self.n_other:,} unlabelled" if self.n_other else ""
            details.append(
                f"{self.n_positive:,} positive, {self.n_negative:,} negative{unlabelled}"
            )
        if self.columns:
            details.append(", ".join(f"{n:,} in {name!r}" for name, n in self.columns.items()))
        text = f"{self.count:,} {'row' if self.count == 1 else 'rows'} with {self.reason}"
        return f"{text} ({'; '.join(details)})" if details else text


def count_dropped(
    reason: str, status: Array, rows: Bools, causes: Iterable[tuple[str, Bools]]
) -> Dropped:
    """`status` is 0 for a negative and 1 for a positive. `causes` are the columns' own masks."""
    negatives, positives, *others = np.bincount(status[rows], minlength=2).tolist()
    masks: dict[str, Bools] = {}
    for name, mask in causes:
        masks[name] = masks.get(name, False) | mask[rows]
    counts = {name: int(np.count_nonzero(mask)) for name, mask in masks.items()}
    return Dropped(reason, positives, negatives, sum(others), most_first(counts))


def most_first(counts: Mapping[str, int]) -> dict[str, int]:
    ordered = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return {name: count for name, count in ordered if count}


class Emptied(NamedTuple):
    """A subgroup or an outcome that missing values left with under two rows of a class."""

    group: Any
    outcome: Any
    #: The rows that such classes lost.
    dropped: int
    #: The negative and the positive rows that remain.
    left: Array


@dataclass(frozen=True)
class Cohort:
    positive: Any
    negatives: tuple[Any, ...]
    n_positive: int
    n_negative: int
    dropped: tuple[Dropped, ...] = ()
    n_clusters: int | None = None
    weighted: bool = False
    lower_is_positive: tuple[str, ...] = ()
    #: How many missing scores were ranked last or first, as a sentence.
    filled: str | None = None
    #: Sentences on the file and its columns, if the rows came from one.
    origin: tuple[str, ...] = ()
    #: Rows that are used, but have no value of `by`.
    n_ungrouped: int = 0
    #: If there are several, a row is one outcome of one case.
    n_outcomes: int = 0
    #: The names of the columns of labels and of subgroups, if they have any; and the subgroups.
    label_name: str = ""
    groups_name: str = ""
    groups: tuple[Any, ...] = ()
    #: Found only for a gate.
    emptied: tuple[Emptied, ...] = ()
    #: Sentences on what was taken for granted about the design.
    assumptions: tuple[str, ...] = ()
    #: Where there are several tables: from a model's name to its table and its column there.
    sources: dict[str, tuple[str, str]] = field(default_factory=dict)

    @property
    def n_dropped(self) -> int:
        return sum(dropped.count for dropped in self.dropped)

    def sentences(self) -> list[str]:
        clusters = f" in {self.n_clusters:,} clusters" if self.n_clusters else ""
        weights = ", with sampling weights" if self.weighted else ""
        lines = [
            *self.origin,
            f"Positive class: {self.positive!r} ({self.n_positive:,} rows). "
            f"Negative: {listing(self.negatives)} ({self.n_negative:,} rows).",
            f"{self.n_positive + self.n_negative:,} rows used{clusters}{weights}; "
            f"dropped: {'; '.join(map(str, self.dropped)) or 'none'}.",
        ]
        if self.n_outcomes:
            lines.append(f"A row is one of {self.n_outcomes:,} outcomes of one case.")
        if self.n_ungrouped:
            lines.append(f"Rows in no subgroup, which count overall only: {self.n_ungrouped:,}.")
        if self.lower_is_positive:
            lines.append(f"Lower scores mean positive for {listing(self.lower_is_positive)}.")
        if self.sources:
            lines.append(self.on_sources(self.sources))
        return [*lines, *filter(None, [self.filled]), *self.assumptions]

    def on_sources(self, models: Iterable[str]) -> str:
        """Empty unless there were several tables."""
        each = [
            f"{model} is the column {self.sources[model][1]!r} of {self.sources[model][0]!r}"
            for model in models
            if model in self.sources
        ]
        more = f"; and {len(each) - _NAMED:,} more" if each[_NAMED:] else ""
        return f"Scores: {'; '.join(each[:_NAMED])}{more}." if each else ""
