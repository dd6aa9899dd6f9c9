"""A 2x2 table, as cells, as sums or as rates. Each may be an array of tables."""

from typing import Any, NamedTuple

import numpy as np

from rocwise._arrays import Floats
from rocwise._metrics.means import Sums


class Table(NamedTuple):
    tp: Any
    fp: Any
    fn: Any
    tn: Any

    @property
    def positives(self) -> Any:
        return self.tp + self.fn

    @property
    def negatives(self) -> Any:
        return self.fp + self.tn

    @property
    def total(self) -> Any:
        return self.positives + self.negatives

    def at_prevalence(self, prevalence: float) -> "Table":
        return table_of(sums_of(self.fp / self.negatives, self.tp / self.positives, prevalence))


def table_of(sums: Sums) -> Table:
    fp, tp, negatives, positives = sums
    return Table(tp, fp, positives - tp, negatives - fp)


def rates_of(sums: Sums) -> Floats:
    """The three proportions that make up a table: FP rate, TP rate and prevalence."""
    fp, tp, negatives, positives = sums
    return np.array([fp / negatives, tp / positives, positives / (positives + negatives)]).clip(
        0, 1
    )


def sums_of(*rates: Any) -> Sums:
    fpr, tpr, prevalence = rates
    return Sums(fpr * (1 - prevalence), tpr * prevalence, 1 - prevalence, prevalence)
