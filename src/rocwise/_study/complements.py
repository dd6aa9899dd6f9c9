"""Two scores that add up to 1 are one model's probabilities of its two classes, not two models."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rocwise._arrays import Floats
from rocwise._messages import InputError
from rocwise._study.columns import Column

#: How far from 1 the sum can be after rounding to three decimals, and to single precision.
_DECIMALS, _SINGLE = 1.001e-3, 1e-6
#: Rows that rule out most pairs before any is read in full.
_SCREENED = 16


class Pair(NamedTuple):
    """Two scores from 0 to 1 that add up to about 1, in all the rows that have both."""

    #: The greatest distance of their sum from 1.
    error: float
    #: The range of the first.
    low: float
    high: float
    #: Whether any value lies between 0 and 1, unlike those of a yes/no test.
    graded: bool


Pairs = dict[tuple[str, str], Pair]


def find_pairs(models: Mapping[str, Column]) -> Pairs:
    names = [name for name, column in models.items() if not column.levels]
    if len(names) < 2:
        return {}
    some = slice(None, None, len(models[names[0]]) // _SCREENED + 1)
    screened = _floats([models[name] for name in names], some)
    pairs = {}
    for i, first in enumerate(names[:-1]):
        # NaN compares false, so a missing score rules out nothing.
        ruled_out = (np.abs(screened[i + 1 :] + screened[i] - 1) > _DECIMALS).any(axis=1)
        for j in (~ruled_out).nonzero()[0]:
            second = names[i + 1 + j]
            if pair := _measure(*_floats([models[first], models[second]])):
                pairs[first, second] = pair
    return pairs


def _floats(columns: Sequence[Column], rows: slice = slice(None)) -> Floats:
    """NaN where missing. A value that is no probability becomes 3, which spoils any sum."""
    values = np.array([column.values[rows] for column in columns], np.float64)
    values[(values < 0) | (values > 1)] = 3
    for i, column in enumerate(columns):
        if column.missing is not None:
            values[i, column.missing[rows]] = np.nan
    return values


def _measure(a: Floats, b: Floats) -> Pair | None:
    errors = np.abs(a + b - 1)
    both = ~np.isnan(errors)
    error, a = errors[both].max(initial=0), a[both]
    if error > _DECIMALS:
        return None
    return Pair(error, a.min(initial=1), a.max(initial=0), bool((a % 1).any()))


def merge_pairs(parts: Sequence[Pairs]) -> Pairs:
    """The pairs of a whole table, from those of its parts."""
    merged = {}
    for names in parts[0]:
        if all(names in part for part in parts):
            errors, lows, highs, graded = zip(*(part[names] for part in parts), strict=True)
            merged[names] = Pair(max(errors), min(lows), max(highs), any(graded))
    return merged


def refuse_complements(pairs: Pairs, lower: Collection[str], float_matrix: bool = False) -> None:
    """`lower` names the reversed scores: to reverse one of a pair is to say what it is.

    Zeros and ones are yes/no tests, except in a `float_matrix`, which is what a tree predicts.
    """
    for (first, second), (error, low, high, graded) in pairs.items():
        # Any two models that stay near a half add up to about 1, but do not mirror each other.
        mirrored = low <= high and error <= max(_SINGLE, (high - low) / 10)
        halves = low == high == 0.5
        declared = (first in lower) != (second in lower)
        if mirrored and (graded or float_matrix) and not halves and not declared:
            example = ": `probabilities[:, 1]`" if float_matrix else ""
            raise InputError(
                f"The scores {first!r} and {second!r} add up to 1, as the two columns of "
                f"`predict_proba` do. Pass only the positive class's column{example}."
            )
