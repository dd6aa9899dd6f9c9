"""Clusters, groups and folds: values that differ in the source stay apart, and print apart."""

from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np

from rocwise._arrays import Indices
from rocwise._messages import InputError, arg
from rocwise._study.columns import Column, as_numbers, decoded, identity
from rocwise._study.labels import merge_spellings, trimmed
from rocwise._study.study import Grouping, renumber

MAX_GROUPS = 20_000


def id_key(level: Any) -> Any:
    """Stray spaces do not matter in an id. Letter case does, as in the genotypes AA and Aa."""
    return level.strip() if isinstance(level, str) else identity(level)


def number_clusters(column: Column, rows: Indices) -> Indices:
    ids = column.coded()
    if column.levels and len(set(map(trimmed, column.levels))) < len(column.levels):
        ids = merge_spellings(ids, id_key)
    return renumber(ids.values.take(rows))


def make_grouping(argument: str, column: Column, rows: Indices, most: int = MAX_GROUPS) -> Grouping:
    used = merge_spellings(column.take(rows).coded(), id_key)
    levels, codes = used.levels or [], used.values.astype(np.intp)
    if not levels:
        raise InputError(f"{arg(argument)} is missing in every row. Pass a column that has values.")
    if len(levels) > most:
        raise InputError(
            f"{arg(argument)} has {len(levels):,} different values. Pass from 1 to {most:,}: "
            "cut a continuous variable into bands first."
        )
    if column.levels is None and column.values.dtype.kind == "f":
        # The float32 nearest to 0.1 is called 0.1, and not 0.10000000149011612.
        levels = [float(str(level)) for level in np.array(levels, column.values.dtype)]
    names = _names(levels)
    if used.kind == "text":
        order = sorted(range(len(names)), key=lambda code: str(names[code]).casefold())
        if not isinstance(levels[0], str):
            with suppress(TypeError):  # Values of several types have no order of their own.
                order = sorted(order, key=levels.__getitem__)
        names, codes = [names[code] for code in order], np.argsort(order).take(codes)
    return Grouping(codes if used.missing is None else np.where(used.missing, -1, codes), names)


def _names(levels: list[Any]) -> list[Any]:
    """Distinct values of one type, which a table's column can hold: numbers if possible."""
    numbers = as_numbers(Column(np.arange(len(levels)), None, levels, "text"))
    if numbers.levels is None:
        held = numbers.values.tolist()
        # An integer keeps all its digits, and a boolean is not named as a number.
        pairs = zip(levels, held, strict=True)
        if all(identity(old) == identity(new) for old, new in pairs if isinstance(old, int)):
            return held
    texts = [str(decoded(level)) for level in levels]
    counts = Counter(map(trimmed, texts))
    if len(counts) == len(levels) and "" not in counts:
        return texts
    return [repr(level) for level in levels]
