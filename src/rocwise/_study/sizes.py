"""How much a study holds, and whether that is enough for an interval.

A unit is what was sampled independently: a row, or a cluster of rows.
"""

from dataclasses import astuple, dataclass

import numpy as np

from rocwise._arrays import Array, Bools, Floats, Runs, quietly
from rocwise._lazy import lazy

#: The classes that something needs: whether the negatives, and whether the positives.
Needs = tuple[bool, bool]
BOTH_CLASSES = True, True


@dataclass(frozen=True)
class Census:
    """Counts of some rows, with a line for each segment. Those of separate units add up."""

    rows: Floats
    weight: Floats
    #: The units that hold any of them, and the sum of those units' squared weights.
    units: Floats
    squares: Floats

    def __add__(self, other: "Census") -> "Census":
        return Census(*map(np.add, astuple(self), astuple(other)))

    @lazy
    def effective(self) -> Floats:
        """Kish's effective number of units: the rows, if they are equal and independent."""
        return self.weight * (self.weight / np.where(self.squares, self.squares, 1))


def census_of(rows: Floats, unit_weights: Floats, units: Runs) -> Census:
    sums = (
        units.sums(of_units).T for of_units in (unit_weights, unit_weights > 0, unit_weights**2)
    )
    return Census(rows.T, *sums)


@dataclass(frozen=True)
class RowWeights:
    """Of each class's single rows: (segments, 2). Those of separate rows add up."""

    least: Floats
    #: The sums of their first, second and third powers, along a first axis.
    powers: Floats

    def __add__(self, other: "RowWeights") -> "RowWeights":
        return RowWeights(np.minimum(self.least, other.least), self.powers + other.powers)

    def __mul__(self, factor: float) -> "RowWeights":
        factors = factor ** np.arange(1.0, 4.0)[:, None, None]
        return RowWeights(self.least * factor, self.powers * factors)


def row_weights_of(weights: Floats, classes: Runs) -> RowWeights:
    squares = weights * weights
    powers = np.array([classes.sums(own) for own in (weights, squares, squares * weights)])
    least, filled = np.full(len(classes), np.inf), classes.lengths > 0
    least[filled] = np.minimum.reduceat(weights, classes.starts[filled])
    return RowWeights(least.reshape(-1, 2), powers.reshape(3, -1, 2))


@dataclass(frozen=True)
class Sizes:
    """Each property is a column with a line for each segment, so it broadcasts over the models."""

    #: With a column for the negatives, and one for the positives.
    classes: Census
    n_units: Array
    clustered: bool
    row_weights: RowWeights | None

    @property
    def weighted(self) -> bool:
        return self.row_weights is not None

    @property
    def plain(self) -> bool:
        return not self.clustered and not self.weighted

    @property
    def negatives(self) -> Floats:
        """Their total weight."""
        return self.classes.weight[:, :1]

    @property
    def positives(self) -> Floats:
        return self.classes.weight[:, 1:]

    @property
    def prevalence(self) -> Floats:
        total = self.positives + self.negatives
        return self.positives / np.where(total, total, np.nan)

    @lazy
    def fewest(self) -> float:
        """The fewest units that any segment has of any class."""
        return self.classes.units.min()

    @lazy
    def fewer(self) -> Floats:
        """The effective units of the smaller class."""
        return self.classes.effective.min(axis=1, keepdims=True)

    @lazy
    @quietly
    def typical(self) -> Floats:
        """The weight of an effective unit of each class, sum(w^2) / sum(w): (segments, 2)."""
        return self.classes.squares / self.classes.weight

    @lazy
    @quietly
    def unseen(self) -> Floats:
        """The weight of a unit that the sample may lack, in each class: (segments, 2).

        Rows that were sampled sparsely may all be of one class by chance. So where the other
        class's rows are typically over twice as heavy, it is theirs. If even their lightest is
        heavier than this class's, that factor is the class's own sampling, and is set aside.
        """
        if (rows := self.row_weights) is None:
            return self.typical
        others = (rows.powers[1] / rows.powers[0])[:, ::-1]
        others = others * np.minimum(rows.least / rows.least[:, ::-1], 1)
        return np.where(others > 2 * self.typical, others, self.typical)

    @lazy
    def may_lack_heavy(self) -> Bools:
        return self.unseen > self.typical

    @lazy
    @quietly
    def heavy(self) -> Floats:
        """The weight of a unit that could fail, in each class: (segments, 2).

        Failures may go with the weights, so this is at least sum(w^3) / sum(w^2): the weight of the
        rows that make the variance.
        """
        rows = self.row_weights
        return (
            self.unseen if rows is None else np.fmax(self.unseen, rows.powers[2] / rows.powers[1])
        )

    @lazy
    def df(self) -> Floats:
        """The degrees of freedom of the textbook intervals."""
        if self.clustered:
            return np.maximum(self.n_units - 1.0, 1)
        return np.full(self.n_units.shape, np.inf)

    @property
    def mixes_classes(self) -> bool:
        """Whether some cluster holds both classes."""
        return self.clustered and bool(self.classes.units.sum() > self.n_units.sum())

    def holds(self, n_units: int, needs: Needs) -> Bools:
        """Whether there are so many units of each class that is needed, and in all."""
        enough = (self.classes.units >= np.multiply(needs, n_units)).all(axis=1, keepdims=True)
        return enough & (self.n_units >= n_units)

    def shortfalls(self, needs: Needs) -> Array:
        """Why each segment can give no interval, if it cannot: (segments, 1)."""
        reasons = np.full(self.n_units.shape, None)
        for segment in () if self.fewest >= 2 else np.flatnonzero(~self.holds(2, needs)):
            reasons[segment] = self._shortfall(int(segment), needs)
        return reasons

    def _shortfall(self, segment: int, needs: Needs) -> str:
        rows, units = self.classes.rows[segment], self.classes.units[segment]
        if not rows.any():
            return "no rows"
        for name, needed, n_rows, n_units in zip(
            ("negative", "positive"), needs, rows, units, strict=True
        ):
            if needed and n_rows < 2:
                return f"only one {name} row" if n_rows else f"one class only: no {name} rows"
            if needed and n_units < 2:
                return f"all {name} rows are in one cluster"
        return "all rows are in one cluster" if rows.sum() > 1 else "only one row"
