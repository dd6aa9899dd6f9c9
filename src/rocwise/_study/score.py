"""One model's scores, and what a threshold means on their scale."""

import bisect
import math
from collections.abc import Hashable
from dataclasses import dataclass
from decimal import Decimal
from itertools import chain
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from rocwise._arrays import Array, Bools, Floats
from rocwise._lazy import lazy
from rocwise._messages import InputError, arg, listing
from rocwise._options import check_number
from rocwise._ranking.points import midpoints, narrowed
from rocwise._study.labels import loosely

#: A threshold is shown with more significant digits than this only if it needs them.
_SHOWN_DIGITS = 5
_FIRST_FEW = 16


class Threshold(NamedTuple):
    #: For categories, the position from 1 of the last that is called positive.
    number: float
    #: Given as the threshold, it calls the same rows positive.
    text: str
    #: Whether only the text says it exactly: a category, or more digits than a double has.
    named: bool = False
    #: The number or the category, exactly.
    exact: Any = None


class Run(NamedTuple):
    """One of a model's readers or training seeds."""

    model: str
    name: str
    #: Two models whose runs have the same keys are paired by them.
    key: Hashable

    def __str__(self) -> str:
        return f"{self.model} ({self.name})"


@dataclass(frozen=True, eq=False)
class Score:
    """Numbers, or positions in ordered `levels`. A missing score may stand at an infinity."""

    name: str
    values: Array
    lower_is_positive: bool = False
    levels: list[Any] | None = None
    run: Run | None = None
    #: Whether missing scores were ranked last or first.
    filled: bool = False

    @property
    def model(self) -> str:
        return self.run.model if self.run else self.name

    @lazy
    def categories(self) -> list[Any] | None:
        """The levels, if cut-offs go by name. Levels that are ascending numbers are scores."""
        numbers = all(isinstance(level, Real | Decimal) for level in self.levels or ())
        return None if numbers and (self.levels or []) == sorted(self.levels or []) else self.levels

    @lazy
    def yes(self) -> Any:
        """If there are just two different scores, the one that means positive. Else None."""
        if not self.values.size:
            return None
        for values in self.values[:_FIRST_FEW], self.values:  # Most scores fail on the first.
            least, most = values.min(), values.max()
            if ((values != least) & (values != most)).any():
                return None
        yes = (least if self.lower_is_positive else most).item()
        if self.levels is not None and math.isfinite(yes):
            return None if least == most else self.levels[int(yes)]
        return None if least == most else +yes

    def probabilities(self, purpose: str) -> Floats:
        """The scores, which must be those of being positive. `purpose` says who needs them."""
        if self.categories or self.lower_is_positive:
            fault = "has categories" if self.categories else f"is in {arg.lower_is_positive}"
            remedy = "Pass the probability of the positive class"
        elif self.filled:
            fault = "has missing values, which were given only a rank"
            remedy = f"Fill them in, or set {arg.missing} to 'drop' or 'pairwise'"
        else:
            values = (
                self.values
                if self.values.dtype == np.float64 and not self.levels
                else self.on_axis(self.values)
            )
            if not values.size or 0 <= values.min() <= values.max() <= 1:
                return values
            fault = f"runs from {values.min():g} to {values.max():g}"
            remedy = "Divide percentages by 100, and pass logits through the logistic function"
        raise InputError(
            f"{purpose} needs probabilities from 0 to 1, and the score {self.name!r} {fault}. "
            f"{remedy}; or ask for a metric of ranks, such as 'roc_auc'."
        )

    def on_axis(self, values: Array) -> Floats:
        """Some of `values` as the user's numbers or, for categories, as positions from 1."""
        numbers = values.astype(np.float64)
        if self.categories:
            return numbers + 1
        if self.levels is not None:
            known = np.isfinite(numbers)
            numbers[known] = np.array(self.levels, np.float64)[numbers[known].astype(np.intp)]
        return numbers

    def calls(self, values: Array, threshold: Any) -> Bools:
        """Which of `values` a threshold, or the name of a category, calls positive."""
        lower = self.lower_is_positive
        edge: Any = self._place(threshold) if self.levels is not None else _number(threshold)
        if values.dtype.kind == "f":
            edge = narrowed(np.array([float(edge)]), values.dtype)
        else:  # As a double, a long integer would lose its last digits.
            values = values.view(np.uint8) if values.dtype == bool else values
            edge = edge if math.isinf(edge) else (math.floor if lower else math.ceil)(edge)
            if not (held := np.iinfo(values.dtype)).min <= edge <= held.max:
                return np.full(values.shape, (edge > 0) == lower)
            edge = values.dtype.type(edge)
        return values <= edge if lower else values >= edge

    def _place(self, threshold: Any) -> float:
        assert self.levels is not None
        if not self.categories:  # between two positions
            after = bisect.bisect_right if self.lower_is_positive else bisect.bisect_left
            return after(self.levels, _number(threshold)) - 0.5
        if threshold in (-math.inf, math.inf):
            return threshold
        spelt = [loosely(str(level)) for level in self.levels]
        for levels, wanted in (self.levels, threshold), (spelt, loosely(str(threshold))):
            if wanted in levels:
                return levels.index(wanted)
        raise InputError(
            f"{arg.threshold} is {threshold!r}. The categories of {self.name!r} are "
            f"{listing(self.levels)}."
        )

    def threshold(self, given: Any) -> Threshold:
        """From a number, or the name of a category."""
        if self.categories and given not in (-math.inf, math.inf):
            place = int(self._place(given))
            return Threshold(place + 1.0, str(self.categories[place]), True, self.categories[place])
        exact = _number(given)
        if float(exact) != exact:
            return Threshold(float(exact), str(exact), True, exact)
        return Threshold(float(exact), repr(float(exact)).removesuffix(".0"), exact=exact)

    def threshold_between(self, pair: Array) -> Threshold:
        """A threshold that calls the first of two `values` positive, and not the second.

        It is their midpoint, unless that cannot part them. Then it is the first itself, as it is
        for categories.
        """
        first = pair[0].item()
        if self.levels is not None and math.isfinite(first):
            first = self.levels[int(first)]
        if self.categories:
            return self.threshold(first)
        # Single-precision scores count as the decimals that they print as.
        narrow = pair.dtype.kind == "f" and self.levels is None
        ends = pair.astype(str).astype(np.float64) if narrow else self.on_axis(pair)
        middle = midpoints(ends[:1], ends[1:]).item()

        def parting(*digits: int) -> Any:
            rounded = (float(f"{middle:.{count}g}") for count in digits)
            for candidate in chain(rounded, [ends[0].item()]):
                if self.calls(pair, candidate).tolist() == [True, False]:
                    return candidate
            return first

        # Between grades 1 and 2, people say "2 or more".
        grades = abs(ends[0] - ends[1]) == 1 and ends[0].is_integer()
        short = self.threshold(first if grades else parting(*range(_SHOWN_DIGITS, 18))).text
        return self.threshold(parting(15, 17))._replace(text=short)


def _number(threshold: Any) -> Any:
    """Long integers and decimals keep their digits."""
    if isinstance(threshold, Decimal) and threshold.is_finite():
        return threshold
    number = check_number("threshold", threshold)
    return int(threshold) if isinstance(threshold, Integral) else number
