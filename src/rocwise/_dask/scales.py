"""One order for a model's scores in all partitions, which may differ in type or in categories."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np

from rocwise._arrays import Indices, quietly
from rocwise._messages import InputError, arg
from rocwise._options import Missing
from rocwise._ranking.sort import Keys, from_keys, to_keys
from rocwise._study.columns import Column
from rocwise._study.score import Score

_EXACT_INTEGERS = 2**53
_KEYS = np.iinfo(np.int64)


@dataclass(frozen=True)
class Scale:
    """Turns scores into keys: integers that ascend in the order of the sweep."""

    lower: bool
    dtype: Any
    #: Of ordered categories, each one's place.
    places: dict[Any, int] | None = None
    #: The key of a missing score, and what the others move by to make room for it.
    fill: int = 0
    nudge: int = 0
    fills: Missing | None = None

    @quietly
    def score(self, name: str, keys: Keys) -> Score:
        values = from_keys(keys - self.nudge, np.dtype(self.dtype), self.lower).astype(self.dtype)
        levels = None if self.places is None else list(self.places)
        if self.fills and (missing := keys == self.fill).any():
            # As in memory, scores that a double cannot hold, or infinite ones, become their ranks.
            if not (np.abs(values[~missing].astype(np.float64)) < _EXACT_INTEGERS).all():
                distinct = np.unique(values[~missing])
                values, levels = distinct.searchsorted(values), distinct.tolist()
            last = np.inf if self.lower else -np.inf
            values = np.where(missing, last if self.fills == "worst" else -last, values)
        return Score(name, values, self.lower, levels)

    def keys(self, column: Column) -> Keys:
        values = column.values
        if self.places is not None and column.levels:
            # A partition without scores had no say in the places.
            values = np.array([self.places.get(level, 0) for level in column.levels]).take(values)
        if column.missing is not None:
            values = np.where(column.missing, values.dtype.type(0), values)
        keys = to_keys(values.astype(self.dtype, copy=False), self.lower)
        if self.nudge:
            keys += self.nudge
        if column.missing is not None:
            keys[column.missing] = self.fill
        return keys


class Glimpse(NamedTuple):
    """What one partition shows of a model's scores."""

    #: The least and the greatest, if there are any.
    ends: Column
    #: Of some of the rows used.
    drawn: Column
    #: Of the rows used: the least, the greatest, one between and a missing one, if there are such.
    few: Column


def glimpse(name: str, given: Any, column: Column, rows: Indices, drawn: Indices) -> Glimpse:
    """`given` is the pandas column that became `column`."""
    if given.dtype.type in (np.object_, Decimal):
        _check_digits(name, given, column)
    present = column.present()
    ends = np.array([present.min(), present.max()]) if present.size else present
    gaps = np.zeros(rows.size, bool) if column.missing is None else column.missing.take(rows)
    few, rows = rows[gaps][:1], rows[~gaps]
    if (values := column.values.take(rows)).size:
        between = (values > values.min()) & (values < values.max())
        few = np.append(few, rows.take([values.argmin(), values.argmax(), between.argmax()]))
    return Glimpse(replace(column, values=ends, missing=None), column.take(drawn), column.take(few))


def choose_scale(name: str, ends: Sequence[Column], lower: bool, missing: Missing) -> Scale:
    ends = [column for column in ends if len(column)]
    if not ends:
        return Scale(lower, np.float64)
    if any(column.levels is not None for column in ends):
        scale = Scale(lower, np.int64, _places(name, ends))
    else:
        scale = Scale(lower, _common_type(name, ends))
    if missing not in ("worst", "best"):
        return scale
    keys = np.concatenate([scale.keys(column) for column in ends])
    first, last = int(keys.min()), int(keys.max())
    if (first, last) == (_KEYS.min, _KEYS.max):
        raise _refusal(
            name,
            f"spans all 64-bit integers, which leaves no place for {arg.missing} {missing!r}",
            f"Leave {arg.missing} at 'drop'",
        )
    if missing == "best":
        nudge = int(first == _KEYS.min)
        return replace(scale, fill=first + nudge - 1, nudge=nudge, fills=missing)
    nudge = -int(last == _KEYS.max)
    return replace(scale, fill=last + nudge + 1, nudge=nudge, fills=missing)


def choose_bounds(scale: Scale, drawn: Sequence[Column], n_slices: int) -> Keys:
    """The key at which each slice after the first begins. They affect only the balance of work.

    Ties are merged before they travel, so a score counts once however many rows share it.
    """
    keys = np.unique(np.concatenate([scale.keys(column) for column in drawn]))
    return keys.take(np.arange(1, n_slices) * keys.size // n_slices)


def _common_type(name: str, ends: Sequence[Column]) -> Any:
    dtype = np.result_type(*{column.values.dtype for column in ends})
    if dtype.kind != "f":
        return dtype
    whole = [column.values.tolist() for column in ends if column.values.dtype.kind != "f"]
    if any(abs(value) > _EXACT_INTEGERS for values in whole for value in values):
        raise _refusal(
            name,
            "has integers past 2^53 in some partitions, and another type of number in others",
            "Give it one type with `astype`",
        )
    return dtype if not whole else np.float64


def _places(name: str, ends: Sequence[Column]) -> dict[Any, int]:
    """The order of the partition with the most categories, if every other agrees with it."""
    fullest = max((column.levels or [] for column in ends), key=len)
    places = {level: place for place, level in enumerate(fullest)}
    for column in ends:
        own = [places.get(level, -1) for level in column.levels or []]
        if not own or own[0] < 0 or own != sorted(own):
            raise _refusal(
                name,
                "has different ordered categories in different partitions",
                "Give them all one `pandas.CategoricalDtype` with `astype`",
            )
    return places


def _check_digits(name: str, given: Any, column: Column) -> None:
    """Numbers that print as their nearest double does stay apart from all other such numbers."""
    exact = column.levels is None
    if exact and column.values.dtype.kind == "f":
        present = given if column.missing is None else given[~column.missing]
        pairs = zip(present.tolist(), column.present().tolist(), strict=True)
        exact = all(
            Decimal(repr(near)) == value if isinstance(value, Decimal) else near == value
            for value, near in pairs
        )
    if not exact:
        raise _refusal(
            name, "has more digits than a 64-bit number holds", "Round it with `astype(float)`"
        )


def _refusal(name: str, fault: str, remedy: str) -> InputError:
    return InputError(
        f"The score {name!r} {fault}. {remedy}, or {arg.leave_dask} if the columns fit in memory."
    )
