"""Scores that are not plain numbers: grades, words such as "neg", and limits such as "<0.5"."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import polars as pl

from rocwise._files import Table
from rocwise._files.cells import (
    as_text,
    is_text,
    look_numeric,
    number_text,
    tidy,
    to_categories,
    whole_numbers,
)
from rocwise._messages import InputError, listing
from rocwise._study.labels import loosely, plain_positive

_LIMIT = r"^([<>]=?|[≤≥]) ?([^\pL ]*\d.*)"


class Score(NamedTuple):
    """All values at or beyond `low` are tied there, and likewise for `high`."""

    values: pl.Series
    low: float | None = None
    high: float | None = None
    #: Whether its cells are written as in "23.4%", and so were divided by 100.
    in_percent: bool = False

    def check_unit(self, threshold: float, text: str) -> None:
        """Refuse a threshold that is plainly a hundred times too large or too small."""
        if not (self.in_percent or text.endswith("%")):
            return
        most: Any = self.values.alias("").cast(pl.Float64).max()
        if self.in_percent and not text.endswith("%") and math.inf > threshold > most:
            raise InputError(
                f"--threshold is {text}, but the cells of {self.values.name!r} are percentages, "
                f"up to {100 * most:.4g}%. If you mean {text}%, write it so."
            )
        if not self.in_percent and text.endswith("%") and most is not None and most > 1:
            raise InputError(
                f"--threshold is {text}, or {threshold:g}, but the cells of {self.values.name!r} "
                f"are plain numbers, up to {most:.4g}. Write it as they are, without the sign."
            )

    def check_threshold(self, threshold: float, lower_is_positive: bool) -> None:
        """Refuse a threshold that would put some of the tied values on each side."""
        low = -math.inf if self.low is None else self.low
        high = math.inf if self.high is None else self.high
        # A score that equals the threshold is called positive, with all that is tied to it.
        if (
            threshold < low
            or threshold > high
            or threshold == (self.high if lower_is_positive else self.low)
        ):
            raise InputError(
                f"--threshold is {threshold}, but cells of {self.values.name!r} that give only a "
                f"limit may lie on either side. Pass one between {low:.15g} and {high:.15g}."
            )


def read_score(table: Table, name: str) -> Score:
    score, cells = _read_score(table, name), table.load(table.position(name)).alias("")
    if score.values.dtype.is_float() and is_text(cells) and score.values.count():
        first = score.values.alias("").is_not_null().arg_max() or 0
        if tidy(as_text(cells.slice(first, 1))).item().endswith("%"):
            table.note(f"Read the percentages in {table.find(name)!r} as shares: 20% is 0.2.")
            return score._replace(in_percent=True)
    return score


def _read_score(table: Table, name: str) -> Score:
    try:
        return Score(table.numbers(name))
    except InputError:
        cells = table.cells(name)
        if not is_text(cells) or table.position(name) in table.orders:
            raise
        text = tidy(as_text(cells))
        if text.str.contains(_LIMIT).any():
            return _tied_beyond_limits(table, name, text)
        if (words := _plain_words(table, name, text)) is None:
            raise
        return Score(words)


def read_grades(table: Table, name: str, levels: Sequence[str]) -> pl.Series | None:
    """A score column as ordered categories, or None if it holds none of their words."""
    cells = as_text(whole_numbers(table.cells(name)))
    known = {loosely(level): level for level in levels}
    distinct = cells.drop_nulls().unique()
    spelt = {cell: known.get(loosely(cell)) for cell in distinct}
    numeric = look_numeric(distinct).fill_null(False) & ~distinct.str.contains(_LIMIT)
    words = distinct if table.position(name) in table.orders else distinct.filter(~numeric)
    if not any(spelt[word] for word in words):
        return None
    filled = distinct.filter(number_text(distinct).is_not_null())
    if unknown := sorted(cell.strip() for cell in filled if spelt[cell] is None):
        raise InputError(
            f"Column {name!r} holds {listing(unknown)}. Add every category to --score-levels."
        )
    return cells.replace_strict(spelt, return_dtype=pl.Enum(list(known.values()))).alias(name)


def _plain_words(table: Table, name: str, text: pl.Series) -> pl.Series | None:
    """Two words such as "neg" and "pos", in the order that they have as labels."""
    distinct = text.unique()
    if number_text(distinct).drop_nulls().str.to_lowercase().n_unique() == 2:
        distinct = number_text(distinct)  # "?" and "-" are missing, unless they are one of the two.
    found = to_categories(distinct, table.style, spells_missing=True, are_labels=True)
    words = list({loosely(word): word for word in found.drop_nulls().sort()}.values())
    if found.dtype != pl.String or len(words) != 2 or (high := plain_positive(*words)) is None:
        return None
    words.sort(key=lambda word: word == high)
    table.note(f"Ranked {words[1]!r} above {words[0]!r} in {name!r}.")
    return read_grades(table, name, words)


def _tied_beyond_limits(table: Table, name: str, text: pl.Series) -> Score:
    """No order is known beyond the innermost limit, so all that lies there becomes one value.

    For "<0.5" that is the double just below 0.5. A threshold between it and the next measured
    value then classifies the cells as they are written.
    """
    values = table.parse(text.str.replace(_LIMIT, "$2"), name).cast(pl.Float64)
    signs = text.str.extract(_LIMIT)
    edges: list[float | None] = []
    for side, marks, outward in ("below", "[<≤]", -math.inf), ("above", "[>≥]", math.inf):
        limited = signs.str.contains(marks).fill_null(False)
        limits = {
            math.nextafter(limit, outward) if sign in "<>" else limit: f"{sign}{limit:.15g}"
            for sign, limit in sorted(
                set(zip(signs.filter(limited), values.filter(limited), strict=True))
            )
        }
        edges.append(edge := (max if outward < 0 else min)(limits, default=None))
        if edge is not None:
            measured = (
                (values <= edge if outward < 0 else values >= edge) & signs.is_null()
            ).fill_null(False)
            also = f", with {measured.sum():,} measured beyond that limit" if measured.any() else ""
            table.note(
                f"Ranked {limited.sum():,} of the cells of {name!r} as ties at {limits[edge]!r}, "
                f"{side} all others{also}."
            )
            values = values.set(limited | measured, edge)
    low, high = edges
    if low is not None and high is not None and low >= high:
        raise InputError(f"The lower and upper limits in {name!r} overlap. Correct the cells.")
    return Score(values.alias(name), low, high)
