"""A recipe gives limits together with their name, so that tables and text say what was done."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from rocwise._arrays import Array, Bools, Floats, Limits, quietly
from rocwise._inference.estimates import Estimates
from rocwise._lazy import lazy

#: In a label, this comes before the additions that moved a limit.
WIDENED = ", widened for "
#: A limit that moves by less has not moved.
_STILL = 1e-11


class Addition(NamedTuple):
    """A way in which rocwise widens published limits."""

    #: What it allows for.
    name: str
    #: Completes "rocwise widened the limits ...".
    sentence: str


@dataclass(frozen=True)
class Recipe:
    #: In the tables.
    name: str
    #: For the methods paragraph: what the intervals are, or what models were compared by.
    sentence: str
    citations: tuple[str, ...]
    #: From estimates and a level to `Limits`; or from estimates, pairs and a level to a `Pivot`.
    make: Callable[..., Any] = field(compare=False)
    #: Those that moved one of its limits.
    additions: frozenset[Addition] = frozenset()

    @lazy
    def label(self) -> str:
        reasons = " and ".join(sorted({own.name for own in self.additions}))
        return self.name + (WIDENED + reasons if reasons else "")

    @property
    def cited(self) -> str:
        return self.sentence + (f" ({'; '.join(self.citations)})" if self.citations else "")

    @quietly
    def limits(self, found: Estimates, conf_level: float) -> "Intervals":
        lower, upper = map(found.masked, self.make(found, conf_level))
        return Intervals(lower, upper, np.array(self, object))


class Intervals(NamedTuple):
    lower: Floats
    upper: Floats
    #: The recipe of each.
    used: Array

    def unless(self, condition: Bools, others: "Intervals") -> "Intervals":
        return Intervals(*map(np.where, [condition] * 3, others, self))

    def widened(self, found: Estimates, limits: Limits, addition: Addition) -> "Intervals":
        """To hold these limits too."""
        least, most = map(found.masked, bounded(found, limits))
        lower, upper = np.fmin(self.lower, least), np.fmax(self.upper, most)
        used = marked(self.used, moved(self[:2], (lower, upper)), addition)
        return Intervals(lower, upper, used)


def bounded(found: Estimates, limits: Limits) -> Limits:
    """Within the metric's range and around the estimate, whatever the rounding."""
    least, most = found.metric.bounds
    upper = np.where(found.at_bounds[1], most, np.minimum(limits[1], most))
    return np.minimum(np.maximum(limits[0], least), found.values), np.maximum(upper, found.values)


def moved(before: Limits, after: Limits) -> Bools:
    return (before[0] - after[0] > _STILL) | (after[1] - before[1] > _STILL)


@cache
def _with(recipe: Recipe, additions: frozenset[Addition]) -> Recipe:
    return replace(recipe, additions=recipe.additions | additions)


def marked(used: Array, where: Bools, addition: Addition) -> Array:
    if not where.any():
        return used
    return np.where(
        where, np.frompyfunc(lambda own: _with(own, frozenset([addition])), 1, 1)(used), used
    )


def made_from(recipe: Recipe, a: Array, b: Array) -> Array:
    """The recipe of limits that combine two others, with whatever widened those."""
    return np.frompyfunc(lambda x, y: _with(recipe, x.additions | y.additions), 2, 1)(a, b)


def labels(used: Array) -> Array:
    return np.array(np.frompyfunc(lambda own: own.label, 1, 1)(used), object)
