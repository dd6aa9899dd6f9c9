"""Delimited text, as a grid of cells."""

import csv
import io
import itertools
from collections import Counter
from collections.abc import Iterator

import polars as pl

from rocwise._files._cells import DecimalMark, NumberStyle, number_text, shown_mark
from rocwise._files._csv_regular import read_regular
from rocwise._files._layout import HEAD_ROWS, filled, find_header, grid_table, is_remark
from rocwise._files._source import Source
from rocwise._files._table import Table
from rocwise._messages import InputError

# In order of preference: a comma may also be a decimal mark.
_SEPARATORS = "\t;,|"


def read_csv(source: Source, name: str, decimal: DecimalMark | None) -> Table:
    """Read UTF-8 text with any of the usual separators."""
    heads = {separator: _head(source, separator, name) for separator in _SEPARATORS}
    separator = max(heads, key=lambda separator: _regularity(heads[separator]))
    head = heads[separator]
    if not _regularity(head):
        raise InputError(
            f"{name} has one column, or none, but labels and scores need two. Separate the columns "
            "with commas, semicolons or tabs."
        )
    top = head[: find_header(head) + 1]
    sample = head[len(top) :]
    style = NumberStyle(decimal, stated=True) if decimal else _style(sample, separator)
    body = read_regular(source, separator, top, sample if style.mark == "point" else [])
    if body is None:
        body = _read_irregular(source.read(), separator, top, name)
    return grid_table(top, body, name, style)


def _rows(data: bytes, separator: str, *, strict: bool) -> Iterator[list[str]]:
    lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8-sig", newline="")
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def _head(source: Source, separator: str, name: str) -> list[list[str]]:
    # The start of a file may end inside a character.
    data = source.head[: source.head.rfind(b"\n") + 1] if source.path else source.head
    try:
        return list(
            itertools.islice(_rows(data or source.read(), separator, strict=False), HEAD_ROWS)
        )
    except csv.Error as error:
        raise InputError(
            f"{name} is not valid CSV ({error}). Look for a quotation mark that is never closed."
        ) from None


def _regularity(head: list[list[str]]) -> int:
    """The number of rows that a separator splits into the commonest number of cells."""
    return max(Counter(len(row) for row in head if len(row) > 1).values(), default=0)


def _style(rows: list[list[str]], separator: str) -> NumberStyle:
    if separator == ",":
        return NumberStyle()
    mark = shown_mark(number_text(pl.Series(itertools.chain(*rows), dtype=pl.String)))
    # Semicolons come from the countries where "1.234" is above a thousand.
    return NumberStyle(mark or (None if separator == ";" else "point"))


def _read_irregular(data: bytes, separator: str, top: list[list[str]], name: str) -> pl.DataFrame:
    """Read row by row, to skip what is harmless and to name the row that is not."""
    header = top[-1]
    # Separators at the end of a row, with nothing between them, hold no data.
    width = max(i for i, cell in enumerate(header, 1) if i == 1 or cell.strip())
    rows: list[list[str | None]] = []
    try:
        for row in itertools.islice(_rows(data, separator, strict=True), len(top), None):
            too_short = len(row) < width and filled(row) and not is_remark(row)
            if too_short or filled(row[len(header) :]):
                raise InputError(
                    f"Row {len(top) + len(rows) + 1} of {name} has {len(row)} cells, but the "
                    f"header (row {len(top)}) has {len(header)}: {separator.join(row)[:80]!r}. "
                    + (
                        "Fill in the missing cells, or delete the row if it is not data. If it is "
                        "the last, the file may have been cut short."
                        if too_short
                        else f"Quote cells that hold {separator!r}, or name every column."
                    )
                )
            cells = [cell.strip() or None for cell in row[: len(header)]]
            rows.append(cells + [None] * (len(header) - len(cells)))
    except csv.Error as error:
        raise InputError(
            f"Row {len(top) + len(rows) + 1} of {name} is not valid CSV ({error}). Look for a "
            "stray quotation mark. If it is the last row, the file may have been cut short."
        ) from None
    return pl.DataFrame(rows, {str(i): pl.String for i in range(len(header))}, orient="row")
