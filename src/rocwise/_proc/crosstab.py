"""A 2x2 table of counts, put in the order [[tp, fp], [fn, tn]] by whatever labels it has."""

import re
from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from rocwise._arrays import Array
from rocwise._messages import InputError, arg, listing
from rocwise._study.columns import library_of, read_column
from rocwise._study.frames import columns_of
from rocwise._study.labels import loosely, plain_positive

_MARGINS = "all", "total", "totals", "sum", "overall"
_POLARS_DEFAULTS = ["column_0", "column_1"]
#: Words that say an axis is the test (above 0) or the disease (below). The first match counts.
_CUES = [
    (2, r"\b(y?preds?|predict\w+|y ?hat|index test)\b"),
    (-2, r"\b(y?true|truth|actuals?|ref|reference|gold|observed|y (test|val|valid|train))\b"),
    (1, r"\b(test|screen|screening|assay|marker|model|classifier)\b|^t$"),
    (-1, r"\b(dis|diseased?|outcome|condition|labels?|target|cases?|sick|healthy)\b|^[dy]$"),
]
_WORD = re.compile(r"[^\W\d_]+|\d+(?:\.\d+)?|[-+<>]")
_DASHES = str.maketrans("\N{MINUS SIGN}\N{EN DASH}", "--")


class _Axis(NamedTuple):
    #: None where the rows or columns are only numbered.
    labels: list[Any] | None
    name: str = ""


def read_crosstab(table: Any) -> Array:
    """The cells, with the test in the rows, the disease in the columns, and positives first."""
    if not hasattr(table, "columns"):
        return _two_by_two(np.array(table, object))
    cells, rows, columns = _without_margins(*_take_apart(table))
    cells = _two_by_two(cells)
    steps = _step(rows, "rows"), _step(columns, "columns")
    if -1 in steps and None in (rows.labels, columns.labels):
        raise _refusal(
            f"has the negative first in {listing(rows.labels or columns.labels or [])}, and no "
            "labels on its other axis",
            "Label both",
        )
    cells = cells[:: steps[0], :: steps[1]]
    of_rows, of_columns = _role(rows), _role(columns)
    if of_rows >= of_columns:
        return cells
    if of_rows < 0 < of_columns:
        return cells.T
    raise _refusal(
        "seems by its names to have the disease in its rows or the test in its columns",
        "Put the test in the rows and the disease in the columns, and name them so",
    )


def _refusal(fault: str, remedy: str) -> InputError:
    return InputError(
        f"`table` {fault}. {remedy}, or pass the counts as {arg.tp}, {arg.fp}, {arg.fn} and "
        f"{arg.tn}."
    )


def _two_by_two(cells: Array) -> Array:
    if cells.shape != (2, 2):
        raise _refusal(
            f"has the shape {cells.shape}", "Pass [[tp, fp], [fn, tn]] or a labelled 2x2 frame"
        )
    return cells


def _take_apart(frame: Any) -> tuple[Array, _Axis, _Axis]:
    if library_of(frame) == "pandas":
        cells, rows, columns = frame.to_numpy(object), _axis(frame.index), _axis(frame.columns)
    else:
        named = columns_of(frame)
        lists = [read_column("`table`", column).tolist() for column in named.values()]
        cells, rows = np.array(lists, object).T, _Axis(None)
        columns = _Axis(None if list(named) == _POLARS_DEFAULTS else list(named))
    if rows.labels is not None or columns.labels is None or len(columns.labels) < 3:
        return cells, rows, columns
    # The rows' labels are in a column: the one with words, or with the codes of two classes.
    found = [i for i, values in enumerate(cells.T.tolist()) if _are_labels(values)]
    if len(found) > 1:
        found = [i for i in found if _sign(columns.labels[:i] + columns.labels[i + 1 :])]
    if len(found) != 1:
        return cells, rows, columns
    rows = _Axis(cells[:, found[0]].tolist(), str(columns.labels.pop(found[0])))
    return np.delete(cells, found[0], axis=1), rows, columns


def _axis(index: Any) -> _Axis:
    name = " ".join(str(name) for name in index.names if name is not None)
    numbered = type(index).__name__ == "RangeIndex" and not name
    return _Axis(None if numbered else index.tolist(), name)


def _are_labels(values: list[Any]) -> bool:
    if any(isinstance(value, str) for value in values):
        return True
    return {value for value in values if isinstance(value, Real)} in ({0, 1}, {-1, 1})


def _without_margins(cells: Array, rows: _Axis, columns: _Axis) -> tuple[Array, _Axis, _Axis]:
    """Margins are sums that are called totals, or that have one name on both axes."""
    ends = [(axis.labels or [None])[-1] for axis in (rows, columns)]
    paired = isinstance(ends[0], str) and ends[0] == ends[1]
    paired = paired and _ends_in_sums(cells) and _ends_in_sums(cells.T)
    axes = []
    for axis, end in zip((rows, columns), ends, strict=True):
        if axis.labels and (paired or str(loosely(end)) in _MARGINS) and _ends_in_sums(cells):
            cells, axis = cells[:2], axis._replace(labels=axis.labels[:2])
        axes.append(axis)
        cells = cells.T
    return cells, axes[0], axes[1]


def _ends_in_sums(cells: Array) -> bool:
    if len(cells) != 3 or not all(isinstance(cell, Real) for cell in cells.flat):
        return False
    return bool((cells[0] + cells[1] == cells[2]).all())


def _step(axis: _Axis, what: str) -> int:
    """1 if the positive comes first, as it does without labels, and -1 if it comes second."""
    if axis.labels is None:
        return 1
    if sign := _sign(axis.labels):
        return sign
    raise _refusal(
        f"has the {what} {listing(axis.labels)}, and either could be the positive one",
        "Rename them 'positive' and 'negative'",
    )


def _sign(labels: Sequence[Any]) -> int:
    """As `_step`, or 0 if the labels do not tell. They may differ in one word, as 'Test +' does."""
    first, second = labels[:2]
    pairs = [(first, second)]
    a, b = _words(first), _words(second)
    if len(a) == len(b):
        unlike = [(x, y) for x, y in zip(a, b, strict=True) if x != y]
        pairs += unlike if len(unlike) == 1 else []
    for pair in pairs:
        if (positive := plain_positive(*pair)) is not None:
            return 1 if positive is pair[0] else -1
    return 0


def _words(label: Any) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(label))
    return _WORD.findall(loosely(spaced).translate(_DASHES))


def _role(axis: _Axis) -> int:
    """What the axis' name says, or else the words that its labels share, or else the others."""
    a, b = map(_words, axis.labels or ["", ""])
    shared = [word for word in a if word in b]
    others = [word for word in a + b if word != "true"]
    for words in _words(axis.name), shared, others:
        for role, cue in _CUES:
            if re.search(cue, " ".join(words)):
                return role
    return 0
