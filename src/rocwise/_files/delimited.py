"""Delimited text. Polars splits it into a grid of text, once its quotation marks are regular."""

import itertools
import re
from collections.abc import Iterator
from statistics import mode

import numpy as np
import polars as pl

from rocwise._arrays import Bools, Indices
from rocwise._files.cells import DecimalMark, NumberStyle, look_numeric, number_text, shown_mark
from rocwise._files.layout import HEAD_ROWS, Grid, filled
from rocwise._files.table import Table
from rocwise._messages import InputError

# In order of preference: a comma may also be a decimal mark.
_SEPARATORS = [b"\t", b";", b",", b"|"]
_NEWLINE, _QUOTE = b'\n"'
_HEAD_BYTES, _BLOCK_BYTES = 2**17, 2**19
# Within quotes, a quotation mark is doubled or, by R's write.table, follows a backslash.
_QUOTED = rb'"((?:[^"\\]++|\\"|""|\\)*)"'


def read_delimited(data: bytes, name: str, label: str, decimal: DecimalMark | None) -> Table:
    """Read UTF-8 text with any of the usual separators."""
    if b"\r" in data and _count(data, b"\r") != _count(data, b"\n"):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    separator = _separator(data[:_HEAD_BYTES])
    if separator == b" ":
        lines = re.sub(rb'("(?:[^"\\]|\\.)*")| +', lambda found: found[1] or b" ", data)
        data = re.sub(rb"(?m)^ | \r?$", b"", lines)
    data = _with_regular_quotes(data, separator)
    counts = _first_widths(data, separator)
    if max(counts) == 1:
        raise InputError(f"{name} has one column. Separate labels and scores with commas or tabs.")
    n_lines, width = _count(data, b"\n") + (not data.endswith(b"\n")), max(counts)
    even = counts[0] == width and _count(data, separator) == (width - 1) * n_lines
    cells = pl.read_csv(
        data if even else _padded(data, separator, width),
        separator=separator.decode(),
        has_header=False,
        infer_schema=False,
        truncate_ragged_lines=True,
    )[0 if even else 1 :]
    if b'"' in data:
        cells = cells.select(pl.when(pl.all().str.len_bytes() > 0).then(pl.all()))
    if n_lines > cells.height:
        _check_long_cells(data, separator, mode(n for n in counts if n > 1), name)
    grid = Grid(cells, name, label)
    if _has_row_names(grid, counts, separator, data):
        grid = Grid(cells, name, label, row_names=True)
    # Polars fills short rows with nulls and cuts long ones, in silence.
    if not even or n_lines > cells.height or cells.to_series(-1).has_nulls():
        _check_widths(grid, data, separator)
    return grid.table(NumberStyle(decimal, stated=True) if decimal else _style(grid, separator))


def _first_widths(data: bytes, separator: bytes) -> list[int]:
    rows = itertools.islice(re.finditer(rb'(?:"[^"]*"|[^\n"]+)*+\n?', data), HEAD_ROWS)
    return [re.sub(rb'"[^"]*"', b"", row[0]).count(separator) + 1 for row in rows]


def _separator(start: bytes) -> bytes:
    """The one that gives the longest run of rows of one width, or else a space."""
    head = re.sub(rb"(?<![^\s,;|])%b(?![^\s,;|])" % _QUOTED, b"x", start).split(b"\n")[:HEAD_ROWS]

    def longest_run(separator: bytes) -> int:
        runs = itertools.groupby(line.count(separator) for line in head if line.strip())
        return max((len(list(run)) for count, run in runs if count), default=0)

    text, best = b"\n".join(head), max(_SEPARATORS, key=longest_run)
    spaced = longest_run(b" ") > 2 * longest_run(best)
    return b" " if spaced or (b" " in text and not re.search(rb"[\t;|]|\D,|,\D", text)) else best


def _with_regular_quotes(data: bytes, separator: bytes) -> bytes:
    """Quote as RFC 4180 does. A quotation mark that does not enclose its cell is just text."""
    if b'"' not in data:
        return data
    codes, quotes = np.frombuffer(data, np.uint8), _find(data, _QUOTE)
    outside = (codes.take(at, mode="clip").tobytes() for at in (quotes[::2] - 1, quotes[1::2] + 1))
    if quotes.size % 2 or b"".join(outside).translate(None, separator + b'\r\n"'):
        ends = re.escape(separator) + b"\r\n"
        space = b"" if separator == b" " else b" *"
        cell = rb'(?<![^%b])(?:%b(?![^%b])|[^"%b]*+"[^%b]*)'
        data = re.sub(cell % (ends, space + _QUOTED + space, ends, ends, ends), _requote, data)
    return data


def _padded(data: bytes, separator: bytes, width: int) -> bytes:
    """Polars takes the width from the first line, and 1.31 fails on short ones that are quoted."""
    codes, after = np.frombuffer(data + b"\n", np.uint8), _find(data, _QUOTE)[1::2] + 1
    codes = np.insert(codes, after[np.isin(codes[after], list(b"\r\n"))], separator[0])
    return separator * (width - 1) + b"\n" + codes[:-1].tobytes()


def _check_long_cells(data: bytes, separator: bytes, width: int, name: str) -> None:
    """Two stray quotation marks can pass for a cell of several lines, and swallow rows."""
    newlines = _find(data, _NEWLINE)
    quoted = np.flatnonzero(_find(data, _QUOTE).searchsorted(newlines) % 2)
    starts = np.concatenate([[0], newlines + 1, [len(data)]])
    number = re.compile(rb"(^|%b) *-?[\d.,]+ *(%b|$)" % ((re.escape(separator),) * 2))
    for run in np.split(quoted, np.flatnonzero(np.diff(quoted) > 1) + 1) if quoted.size else []:
        lines = filter(None, data[starts[run[0]] : starts[run[-1] + 2]].splitlines())
        if all(line.count(separator) >= width - 1 and number.search(line) for line in lines):
            raise InputError(
                f"A quotation mark in line {run[0] + 1} of {name} is closed in line {run[-1] + 2}, "
                "which would make one cell of the rows between. Remove or double the two marks."
            )


def _requote(cell: re.Match[bytes]) -> bytes:
    text = cell[0] if cell[1] is None else re.sub(rb'\\"(?!"(?!"))|""', b'"', cell[1])
    return b'"' + text.replace(b'"', b'""') + b'"'


def _check_widths(grid: Grid, data: bytes, separator: bytes) -> None:
    """Refuse rows whose cells may stand in the wrong columns."""
    quotes = _find(data, _QUOTE)
    found = _find(data, _NEWLINE), _find(data, separator[0])
    ends, marks = (at[quotes.searchsorted(at) % 2 == 0] if quotes.size else at for at in found)
    starts = np.concatenate([[0], ends + 1, [len(data) + 1]])
    all_widths = np.diff(marks.searchsorted(starts)) + 1
    rows = grid.rows.to_numpy() - 1
    widths, width = all_widths[rows], int(all_widths[grid.header_row - 1]) + grid.row_names
    needed = max((i for i, name in enumerate(grid.header, 1) if filled([name])), default=0)
    if (widths == needed - 1).sum() > 1 and not look_numeric(grid.body[:, needed - 1]).any():
        needed -= 1  # People who type leave out a last column of remarks.
        grid.notes.append(f"Took {grid.header[needed]!r} as empty in the rows that end before it.")
    # Separators at the end of a row, with nothing between them, hold no data.
    last = marks.take(marks.searchsorted(starts[rows]) + width - 1, mode="clip")
    surplus = starts[rows + 1] - 1 - last
    for i in np.flatnonzero((widths < needed) | ((widths > width) & (surplus > widths - width))):
        line = data[starts[rows[i]] : starts[rows[i] + 1] - 1]
        if widths[i] >= needed and not line[-surplus[i] :].strip(separator + b' "\r'):
            continue
        remedy = f"Quote cells that hold {separator.decode()!r}, or name every column."
        if widths[i] < needed:
            remedy = "Complete or delete it. If it is the last, the file may have been cut short."
        raise InputError(
            f"Row {rows[i] + 1} of {grid.name} has {widths[i]} cells, but the header (row "
            f"{grid.header_row}) has {width}: {line.decode().strip()[:80]!r}. {remedy}"
        )


def _has_row_names(grid: Grid, counts: list[int], separator: bytes, data: bytes) -> bool:
    """R's write.table gives the names of the rows no cell in the header."""
    width, body = counts[grid.header_row - 1], grid.body
    if {counts[row - 1] for row in grid.rows.filter(grid.rows < len(counts))} != {width + 1}:
        return False
    # Among commas, the extra cell may be the decimals of a number such as 0,5.
    points = any("." in cell for row in body.head(HEAD_ROWS).rows() for cell in filled(row))
    if separator == b"," and not points and not re.match(rb'".*\n"', data):
        return False
    return body.to_series(width).count() > 0 and body.to_series().n_unique() == body.height


def _style(grid: Grid, separator: bytes) -> NumberStyle:
    if separator == b",":
        return NumberStyle()
    mark = shown_mark(number_text(pl.concat(grid.body.head(HEAD_ROWS).get_columns())))
    # Semicolons come from the countries where "1.234" is above a thousand.
    return NumberStyle(mark or (None if separator == b";" else "point"))


def _matches(data: bytes, code: int) -> Iterator[tuple[int, Bools]]:
    """In blocks that fit the cache, which is five times as fast as `bytes.count`."""
    codes = np.frombuffer(data, np.uint8)
    return ((at, codes[at : at + _BLOCK_BYTES] == code) for at in range(0, len(data), _BLOCK_BYTES))


def _find(data: bytes, code: int) -> Indices:
    return np.concatenate([at + np.flatnonzero(found) for at, found in _matches(data, code)])


def _count(data: bytes, byte: bytes) -> int:
    return sum(int(np.count_nonzero(found)) for _, found in _matches(data, byte[0]))
