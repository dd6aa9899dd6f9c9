"""The checked rows that every analysis works on."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from rocwise._arrays import Array, Bools, Floats, Indices, Outcome, Runs
from rocwise._lazy import lazy
from rocwise._ranking.ranking import Ranking, rank
from rocwise._study.score import Score
from rocwise._study.sizes import Census, Sizes, census_of, row_weights_of
from rocwise._threads import map_threads, worth


class Grouping(NamedTuple):
    """A division of the rows. The code -1 puts a row in no group."""

    codes: Indices
    levels: list[Any]

    def take(self, rows: Indices) -> "Grouping":
        return Grouping(self.codes.take(rows), self.levels)


class Origin(NamedTuple):
    """Where a split study came from."""

    study: "Study"
    #: For each row, its place in that study.
    rows: Indices
    #: If it was split, each of that study's rows' segment here, or one past the last.
    segments: Array | None = None


class Given(NamedTuple):
    """Each row as the user gave it, for their own functions."""

    #: Its place among their rows.
    places: Indices
    weights: Floats
    #: The further columns that the functions asked for.
    columns: dict[str, Array]


@dataclass(frozen=True, eq=False)
class Study:
    """Complete rows in segments, such as subgroups, each of which is analysed by itself.

    A segment holds its negatives and then its positives, each in their input order.
    """

    #: The negative and the positive rows of each segment: (segments, 2).
    counts: Indices
    scores: tuple[Score, ...]
    #: Positive, with a mean of 1 in each segment. None where all are equal.
    weights: Floats | None = None
    #: Numbered from 0 in order of first appearance, and anew in each segment.
    clusters: Indices | None = None
    groups: Grouping | None = None
    folds: Grouping | None = None
    threads: int = 1
    origin: Origin | None = None
    outcomes: Grouping | None = None
    #: The name of its outcome, if it was taken from a study of several.
    outcome: Any = None
    #: Whether the clusters are just the cases, and so are no clusters within one outcome.
    only_linked: bool = False
    #: Which scores are missing: (scores, rows). Only those of `apart` can then be measured.
    gaps: Bools | None = None
    #: Only in the study that all others came from, and only if a function needs it.
    given: Given | None = None
    _known: dict[Hashable, Any] = field(default_factory=dict, init=False)

    def __bool__(self) -> bool:
        """Even without rows, so that `study.by_fold or study` is safe."""
        return True

    def __len__(self) -> int:
        return self.classes.slices[-1].stop

    @property
    def names(self) -> list[str]:
        return [score.name for score in self.scores]

    @lazy
    def models(self) -> dict[str, list[int]]:
        """Each model's score, or the scores of its runs."""
        models: dict[str, list[int]] = {}
        for place, score in enumerate(self.scores):
            models.setdefault(score.model, []).append(place)
        return models

    @property
    def has_runs(self) -> bool:
        return any(score.run for score in self.scores)

    @lazy
    def segments(self) -> Runs:
        return Runs(self.counts.sum(axis=1))

    @lazy
    def classes(self) -> Runs:
        """The first segment's negatives, its positives, the next one's negatives, and so on."""
        return Runs(self.counts.ravel())

    @lazy
    def labels(self) -> Bools:
        return np.tile([False, True], len(self.counts)).repeat(self.classes.lengths)

    @lazy
    def units(self) -> Runs:
        """Each segment's independent units: its clusters, or else its rows."""
        if self.clusters is None:
            return self.segments
        so_far = np.concatenate(([0], np.maximum.accumulate(self.clusters) + 1))
        return Runs(np.diff(so_far.take(self.segments.ends), prepend=0))

    def by_unit(self, of_rows: Floats) -> Floats:
        """Add up each unit's rows: from (lines, rows) to (lines, units)."""
        if self.clusters is None:
            return of_rows
        return _sums_by(self.clusters, of_rows, int(self.units.ends[-1]))

    def by_unit_and_class(self, of_rows: Floats) -> Floats:
        """Each cluster's sums over its negatives, and over its positives: (2, lines, clusters)."""
        assert self.clusters is not None
        count = int(self.units.ends[-1])
        sums = _sums_by(self.clusters + count * self.labels, of_rows, 2 * count)
        return sums.reshape(len(of_rows), 2, count).swapaxes(0, 1)

    def by_class(self, of_rows: Array) -> Floats:
        """Add up a vector over the rows of each class: (2, segments)."""
        return self.classes.sums(of_rows).reshape(-1, 2).T

    def weighted(self, of_rows: Array) -> Array:
        return of_rows if self.weights is None else of_rows * self.weights

    def census(self, among: Bools) -> Census:
        """Of the rows that each line of `among` marks: (segments, lines)."""
        of_units = self.by_unit(self.weighted(among).astype(np.float64))
        return census_of(self.segments.sums(among), of_units, self.units)

    @lazy
    def sizes(self) -> Sizes:
        rows = self.counts.astype(np.float64)
        weight = squares = rows
        row_weights = None
        if self.weights is not None:
            row_weights = row_weights_of(self.weights, self.classes)
            weight, squares, _ = row_weights.powers
        classes = Census(rows, weight, rows, squares)
        if clustered := self.clusters is not None:
            classes = self.census(np.array([~self.labels, self.labels]))
        n_units = self.units.lengths[:, None]
        return Sizes(classes, n_units, clustered, row_weights)

    @lazy
    def rankings(self) -> list[Ranking]:
        """Each model is sorted once, and the studies that are split from this one inherit that."""
        if self.origin is None or self.origin.segments is None:
            spare = self.threads // self._busy_threads
            n_negative = int(self.counts[0, 0])
            return self.for_each_model(
                lambda model: rank(
                    self.scores[model].values,
                    n_negative,
                    self.scores[model].lower_is_positive,
                    spare,
                )
            )
        (whole, rows, _), segments = self.origin, self.origin.segments
        inherited, places = whole.rankings, np.empty(len(whole), np.intp)
        places[rows] = np.arange(rows.size)
        return self.for_each_model(lambda m: inherited[m].split(segments, places, self.counts))

    @property
    def is_ranked(self) -> bool:
        return "rankings" in vars(self)

    @lazy
    def _busy_threads(self) -> int:
        return min(len(self.scores), worth(self.threads, len(self) * len(self.scores)))

    def for_each_model(self, work: Callable[[int], Outcome]) -> list[Outcome]:
        return map_threads(work, range(len(self.scores)), self._busy_threads)

    def remember(self, key: Hashable, compute: Callable[[], Outcome]) -> Outcome:
        """For what several metrics share."""
        if key not in self._known:
            self._known[key] = compute()
        return self._known[key]

    def split(self, by: Grouping) -> "Study":
        """Cut each segment into one for each level, even if it gets no rows."""
        count = len(self.counts) * len(by.levels)
        first = self.segments.spread(np.arange(0, count, len(by.levels)))
        # NumPy sorts the narrowest integers by radix.
        segments = np.where(by.codes < 0, count, first + by.codes).astype(np.min_scalar_type(count))
        counts = np.bincount(2 * segments.astype(np.intp) + self.labels, minlength=2 * count + 2)
        counts = counts.reshape(-1, 2)[:count]
        rows, runs = segments.argsort(kind="stable")[: counts.sum()], Runs(counts.sum(axis=1))
        weights = clusters = None
        if self.weights is not None:
            weights = self.weights.take(rows)
            weights *= runs.spread(runs.lengths / np.where(runs.lengths, runs.sums(weights), 1))
        if self.clusters is not None and not (self.only_linked and by is self.outcomes):
            clusters = renumber(self.clusters.take(rows) * count + segments.take(rows))
        return Study(
            counts,
            tuple(replace(score, values=score.values.take(rows)) for score in self.scores),
            weights,
            clusters,
            folds=self.folds.take(rows) if self.folds and by is not self.folds else None,
            threads=self.threads,
            origin=Origin(self, rows, segments),
            outcomes=self.outcomes and self.outcomes.take(rows),
            outcome=self.outcome,
            only_linked=self.only_linked,
        )

    def take(self, rows: Indices, places: Sequence[int]) -> "Study":
        """Some of the rows, in their order, and some of the scores, of a study of one segment."""
        n_positive = np.count_nonzero(self.labels.take(rows))
        weights = None if self.weights is None else self.weights.take(rows)
        groups, folds, outcomes = (
            own and own.take(rows) for own in (self.groups, self.folds, self.outcomes)
        )
        gaps = None if self.gaps is None else self.gaps[list(places)][:, rows]
        return Study(
            np.array([[rows.size - n_positive, n_positive]]),
            tuple(replace(self.scores[m], values=self.scores[m].values.take(rows)) for m in places),
            weights / weights.mean() if weights is not None and rows.size else None,
            None if self.clusters is None else renumber(self.clusters.take(rows)),
            groups,
            folds,
            self.threads,
            Origin(self, rows),
            outcomes,
            only_linked=self.only_linked,
            gaps=gaps if gaps is not None and gaps.any() else None,
        )

    def complete(self, *places: int) -> "Study":
        """Some scores, on the rows that have them all."""
        assert self.gaps is not None
        return self.take(np.flatnonzero(~self.gaps[list(places)].any(axis=0)), places)

    @lazy
    def apart(self) -> list["Study"]:
        """Itself or, if scores are missing, each score on its own rows."""
        return [self] if self.gaps is None else list(map(self.complete, range(len(self.scores))))

    @lazy
    def plain(self) -> list["Study"]:
        """Studies of one outcome and no missing scores, which hold all the scores between them."""
        if self.outcomes is None:
            return self.apart
        found = []
        for code in range(len(self.outcomes.levels)):
            for part in self.apart:
                assert part.outcomes is not None
                own = part.take(
                    np.flatnonzero(part.outcomes.codes == code), range(len(part.scores))
                )
                clusters = None if self.only_linked else own.clusters
                found.append(
                    replace(
                        own, clusters=clusters, outcomes=None, outcome=self.outcomes.levels[code]
                    )
                )
        return found

    @lazy
    def roots(self) -> Indices:
        """Each row's place in the study that all others came from."""
        return (
            self.origin.study.roots.take(self.origin.rows) if self.origin else np.arange(len(self))
        )

    @property
    def root(self) -> "Study":
        return self.origin.study.root if self.origin else self

    def rows_in(self, other: "Study") -> Indices:
        """Each row's place in a related study that holds them all."""
        places = np.empty(len(self.root), np.intp)
        places[other.roots] = np.arange(len(other))
        return places.take(self.roots)

    @lazy
    def by_outcome(self) -> "Study | None":
        return self.outcomes and self.split(self.outcomes)

    @lazy
    def by_group(self) -> "Study | None":
        return self.groups and self.split(self.groups)

    @lazy
    def by_fold(self) -> "Study | None":
        return self.folds and self.split(self.folds)


def _sums_by(codes: Indices, lines: Floats, count: int) -> Floats:
    sums = np.empty((len(lines), count))
    for line, out in zip(lines, sums, strict=True):
        out[:] = np.bincount(codes, line, count)
    return sums


def renumber(codes: Array) -> Indices:
    """Number the distinct codes from 0, in order of first appearance."""
    if codes.size and codes.max() > 4 * codes.size:
        codes = np.unique(codes, return_inverse=True)[1]
    rows = np.arange(codes.size)
    first = np.full(int(codes.max(initial=0)) + 1, codes.size)
    np.minimum.at(first, codes, rows)
    first_of_row = first.take(codes)
    return ((first_of_row == rows).cumsum() - 1).take(first_of_row)
