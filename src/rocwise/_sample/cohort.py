"""What became of the user's rows: the part of a sample that a result keeps and reports."""

from dataclasses import dataclass
from typing import Any

from rocwise._messages import listing


@dataclass(frozen=True)
class Dropped:
    """Rows left out for one reason."""

    reason: str
    n_positive: int = 0
    n_negative: int = 0
    n_other: int = 0

    @property
    def count(self) -> int:
        return self.n_positive + self.n_negative + self.n_other

    def __str__(self) -> str:
        text = f"{self.count:,} {'row' if self.count == 1 else 'rows'} with {self.reason}"
        if self.n_other == self.count:
            return text
        unlabelled = f", {self.n_other:,} unlabelled" if self.n_other else ""
        return f"{text} ({self.n_positive:,} positive, {self.n_negative:,} negative{unlabelled})"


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
        if self.lower_is_positive:
            lines.append(f"Lower scores mean positive for {listing(self.lower_is_positive)}.")
        return [*lines, self.filled] if self.filled else lines
