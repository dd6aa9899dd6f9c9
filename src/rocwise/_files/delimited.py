"""Delimited text, which Polars splits into a grid of text."""

import itertools
import re
from statistics import mode

import numpy as np
import polars as pl

from rocwise._files.cells import DecimalMark, NumberStyle, look_numeric, number_text, shown_mark
from rocwise._files.layout import HEAD_ROWS, Grid, filled
from rocwise._files.quotes import QUOTED_TEXT, ROW, check_long_cells, positions, regular_quotes
from rocwise._files.table import Table
from rocwise._messages import InputError

# In order of preference: a comma may also be a decimal mark.
_SEPARATORS = [b"\t", b";", b",", b"|"]
_HEAD_BYTES, _BLOCK_BYTES = 2**17, 2**19


def read_delimited(data: bytes, name: str, label: str, decimal: DecimalMark | None) -> Table:
    """Read UTF-8 text with any of the usual separators."""
    if b"\r" in data and _count(data, b"\r") != _count(data, b"\n"):
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    separator = _separator(data[:_HEAD_BYTES])
    data = _single_spaced(data) if separator == b" " else data
    if quoted := b'"' in data:
        data = regular_quotes(data, separator)
    head = itertools.islice(ROW.finditer(data), HEAD_ROWS)
    widths = [re.sub(rb'"[^"]*"', b"", row[0]).count(separator) + 1 for row in head]
    if (width := max(widths)) == 1:
        raise InputError(f"{name} has one column. Separate labels and scores with commas or tabs.")
    n_separators = _count(data, separator)
    n_lines = _count(data, b"\n") + (not data.endswith(b"\n")) if quoted else 0
    padded = widths[0] < width or (quoted and n_separators != (width - 1) * n_lines)
    cells = pl.read_csv(
        _padded(data, separator, width) if padded else data,
        separator=separator.decode(),
        has_header=False,
        infer_schema=False,
        null_values="",
        truncate_ragged_lines=True,
    )[1 if padded else 0 :]
    # Polars fills short rows with nulls and cuts long ones, in silence.
    ragged = cells[:, -1].has_nulls() or n_separators != (width - 1) * cells.height
    if n_lines > cells.height:
        check_long_cells(data, separator, mode(n for n in widths if n > 1), name)
    grid = Grid(cells, name, label)
    if _has_row_names(grid, widths, separator, data):
        grid = Grid(cells, name, label, row_names=True)
    if ragged:
        _check_widths(grid, data, separator)
    return grid.table(NumberStyle(decimal, stated=True) if decimal else _style(grid, separator))


def _separator(start: bytes) -> bytes:
    """The one that gives the longest run of rows of one width, or else a space."""
    quoted_cell = rb'(?<![^\s,;|])"%b(?:"(?![^\s,;|])|\Z)' % QUOTED_TEXT
    head = re.sub(quoted_cell, b"x", start).split(b"\n")[:HEAD_ROWS]

    def longest_run(separator: bytes) -> int:
        runs = itertools.groupby(line.count(separator) for line in head if line.strip())
        return max((len(list(run)) for count, run in runs if count), default=0)

    best = max(_SEPARATORS, key=longest_run)
    # A comma between digits may be a decimal mark.
    others = re.search(rb"[\t;|]|\D,|,\D", b"\n".join(head))
    return b" " if longest_run(b" ") > (2 * longest_run(best) if others else 0) else best


def _single_spaced(data: bytes) -> bytes:
    """One space between cells, and none in a cell without quotes."""
    quoted = rb'("(?:[^"\\]|\\.)*")'
    if re.match(rb'"[^"]*"( "[^"]*")+\r?\n', data):
        # R's write.table puts no quotes around a date and time, and may leave a cell empty.
        time = rb"\d{4}-\d\d-\d\d \d\d:[\d:.]+"
        return re.sub(b"%b|%b" % (quoted, time), lambda x: x[1] or b'"%b"' % x[0], data)
    # NumPy's savetxt starts the header with "# ".
    lines = re.sub(quoted + b"| +", lambda found: found[1] or b" ", data.removeprefix(b"# "))
    return re.sub(rb"(?m)^ | \r?$", b"", lines)


def _padded(data: bytes, separator: bytes, width: int) -> bytes:
    """Put a full row first, as Polars takes the width from it. 1.31 also fails on a short row that
    ends in a quoted cell, so those get another separator."""
    codes, after_quotes = np.frombuffer(data + b"\n", np.uint8), positions(data, b'"')[1::2] + 1
    row_ends = after_quotes[np.isin(codes[after_quotes], list(b"\r\n"))]
    return separator * (width - 1) + b"\n" + np.insert(codes, row_ends, ord(separator))[:-1].data


def _check_widths(grid: Grid, data: bytes, separator: bytes) -> None:
    """Refuse rows whose cells may stand in the wrong columns."""
    quotes, found = positions(data, b'"'), (positions(data, b"\n"), positions(data, separator))
    breaks, separators = (at[quotes.searchsorted(at) % 2 == 0] for at in found)
    rows = np.append(grid.header_row, grid.rows) - 1
    starts, ends = np.append(0, breaks + 1)[rows], np.append(breaks, len(data))[rows]
    first_separator = separators.searchsorted(starts)
    widths = separators.searchsorted(ends) - first_separator + 1
    width = widths[0] = widths[0] + grid.row_names
    needed = max((i for i, name in enumerate(grid.header, 1) if filled([name])), default=0)
    if (widths == needed - 1).sum() > 1 and not look_numeric(grid.body[:, needed - 1]).any():
        needed -= 1  # People who type leave out a last column of remarks.
        grid.notes.append(f"Took {grid.header[needed]!r} as empty in the rows that end before it.")
    # A long row does no harm if its tail, after the header's last column, is only separators.
    tails = separators.take(first_separator + width - 1, mode="clip")
    short, long = widths < needed, (widths > width) & (ends - tails > widths - width)
    for i in np.flatnonzero(short | long):
        if short[i]:
            remedy = "Complete or delete it. If it is the last, the file may have been cut short."
        elif data[tails[i] : ends[i]].strip(separator + b' "\r'):
            remedy = f"Quote cells that hold {separator.decode()!r}, or name every column."
        else:
            continue
        raise InputError(
            f"Row {rows[i] + 1} of {grid.name} has {widths[i]} cells, but the header (row "
            f"{grid.header_row}) has {width}: {data[starts[i] : ends[i]].decode().strip()[:80]!r}. "
            + remedy
        )


def _has_row_names(grid: Grid, widths: list[int], separator: bytes, data: bytes) -> bool:
    """R's write.table gives the names of the rows no cell in the header."""
    width, body = widths[grid.header_row - 1], grid.body
    if {widths[row - 1] for row in grid.rows.filter(grid.rows < len(widths))} != {width + 1}:
        return False
    # The extra cell may instead follow a last separator, or be the decimals of 0,5.
    like_r = re.match(rb'".*"\r?\n"', data) is not None
    points = any("." in cell for row in body.head(HEAD_ROWS).rows() for cell in filled(row))
    used = body[:, width].count() > 0 or (like_r and separator.isspace() and body[0, 0] == "1")
    return used and (like_r or points or separator != b",") and body[:, 0].is_unique().all()


def _style(grid: Grid, separator: bytes) -> NumberStyle:
    if separator == b",":
        return NumberStyle()
    mark = shown_mark(number_text(pl.concat(grid.body.head(HEAD_ROWS).get_columns())))
    # Semicolons come from the countries where "1.234" is above a thousand.
    return NumberStyle(mark or (None if separator == b";" else "point"))


def _count(data: bytes, byte: bytes) -> int:
    """In blocks that fit the cache, which is five times as fast as `bytes.count`."""
    blocks = np.array_split(np.frombuffer(data, np.uint8), len(data) // _BLOCK_BYTES + 1)
    return sum(int(np.count_nonzero(block == ord(byte))) for block in blocks)
