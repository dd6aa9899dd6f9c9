"""Columns made of other columns: end to end, side by side, or picked by row."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rocwise._arrays import Indices
from rocwise._messages import InputError
from rocwise._study.columns import Column, as_numbers, identity
from rocwise._study.identifiers import make_grouping
from rocwise._study.study import renumber


def blank(count: int) -> Column:
    return Column(np.zeros(count, np.uint8), np.ones(count, bool))


def gather(column: Column, rows: Indices) -> Column:
    """The row -1 is missing."""
    taken, absent = column.take(rows) if len(column) else blank(rows.size), rows < 0
    missing = absent if taken.missing is None else absent | taken.missing
    return replace(taken, missing=missing if missing.any() else None)


def stack(columns: Sequence[Column], key: Callable[[Any], Any] = identity) -> Column:
    """End to end. Where the columns are of different kinds, values with one `key` are one."""
    filled = [own for own in columns if own.missing is None or not own.missing.all()] or columns
    first, gaps = filled[0], None
    if any(own.missing is not None for own in columns):
        gaps = np.concatenate(
            [np.zeros(len(own), bool) if own.missing is None else own.missing for own in columns]
        )
    if all(
        own.levels == first.levels and own.values.dtype.kind == first.values.dtype.kind
        for own in filled
    ):
        dtype = np.result_type(*(own.values.dtype for own in filled))
        # Beside doubles, single-precision scores stay the decimals that they print as.
        parts = [
            own.astype(str) if own.dtype.kind == dtype.kind == "f" and own.dtype != dtype else own
            for own in (column.values for column in columns)
        ]
        values = np.concatenate(parts, dtype=dtype, casting="unsafe")
        return replace(first, values=values, missing=gaps)
    if any(own.kind == "ordered" for own in filled) and key is identity:
        raise InputError(
            f"The parts of {first.name!r} have different categories. Give them all the same."
        )
    places: dict[Any, int] = {}
    levels: list[Any] = []
    codes = []
    for own in (column.coded() for column in columns):
        table = []
        for level in own.levels or []:
            table.append(places.setdefault(key(level), len(places)))
            if len(places) > len(levels):
                levels.append(level)
        codes.append(np.array(table or [0], np.intp).take(own.values, mode="clip"))
    return as_numbers(Column(np.concatenate(codes), gaps, levels, "text")).named(first.name)


def cross(argument: str, columns: Sequence[Column]) -> Column:
    """A category for each combination that occurs, such as "US / phone"."""
    rows = np.arange(len(columns[0]))
    groupings = [make_grouping(argument, column, rows, most=len(rows)) for column in columns]
    missing = np.logical_or.reduce([codes < 0 for codes, _ in groupings])
    present = np.flatnonzero(~missing)
    joint = np.zeros(present.size, np.intp)
    for codes, levels in groupings:
        joint = np.unique(joint * len(levels) + codes.take(present), return_inverse=True)[1]
    examples = present.take(np.unique(joint, return_index=True)[1])
    parts = [[levels[codes[row]] for codes, levels in groupings] for row in examples]
    values = np.zeros(rows.size, np.intp)
    values[present] = joint
    names = [" / ".join(map(str, own)) for own in parts]
    if len(set(names)) < len(names):
        names = [" / ".join(map(repr, own)) for own in parts]
    name = " / ".join(column.name for column in columns)
    return Column(values, missing if missing.any() else None, names, "category", name)


def number_together(*codes: Indices) -> Indices:
    """Number the combinations from 0, in order of first appearance."""
    joint = codes[0]
    for more in codes[1:]:
        joint = renumber(joint * (more.max(initial=0) + 1) + more)
    return joint
