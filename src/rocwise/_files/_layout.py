"""Finds the table in a grid of text: below any titles, and above any totals and footnotes."""

import re
from collections.abc import Sequence

import polars as pl

from rocwise._files._cells import NumberStyle, look_numeric
from rocwise._files._table import Table
from rocwise._messages import InputError, listing

Row = Sequence[str | None]

# How far from each end of the grid the table is looked for.
HEAD_ROWS = 200
_FOOT_ROWS = 20
_SUMMARY = re.compile(
    r"((grand |sub)?totals?|sum|mean|average|median|sd|std\.? ?dev|min|max|count|summe|gesamt)"
    r"( ?\(.*\))?:?",
    re.IGNORECASE,
)


def filled(row: Row) -> list[str]:
    """The cells of a row that hold something."""
    return [cell.strip() for cell in row if cell and not cell.isspace()]


def is_remark(row: Row) -> bool:
    """Whether a row is one phrase, or a line of decoration, and nothing else."""
    cells = filled(row)
    return len(cells) == 1 and bool(re.search(r"[^\W\d]\S* +\S|^[#*`=-]{3}", cells[0]))


def find_header(head: Sequence[Row]) -> int:
    """The position of the header: the fullest row above the first full row of values."""
    sizes = [len(filled(row)) for row in head]
    usual = sorted(size for size in sizes if size)[sum(map(bool, sizes)) // 2] if any(sizes) else 0
    wide = [i for i, size in enumerate(sizes) if size > usual / 2 or 2 * size == usual == 2]
    start = next((i for i in wide if sizes[i] >= usual and _has_values(head[i])), None)
    if start is None:
        return max(wide, key=sizes.__getitem__, default=0)
    # Of equally full rows, one that opens a block is the header and not its units. The last block
    # is the table, and those above it are details of the export.
    above = [i for i in reversed(wide) if i < start]
    return max(above, key=lambda i: (sizes[i], i == 0 or not sizes[i - 1]), default=start)


def grid_table(top: Sequence[Row], body: pl.DataFrame, name: str, style: NumberStyle) -> Table:
    """Make a table of the rows down to the header and the cells below it."""
    notes = []
    if titles := [" ".join(filled(row)) for row in top[:-1] if filled(row)]:
        notes.append(f"Took row {len(top)} as the header, and skipped {_quote(titles)} above it.")

    rows = pl.int_range(len(top) + 1, len(top) + 1 + body.height, dtype=pl.UInt32, eager=True)
    if body.width and all(column.has_nulls() for column in body):
        used = body.select(pl.any_horizontal(pl.all().is_not_null())).to_series()
        body, rows = body.filter(used), rows.filter(used)

    end = body.height
    while end > max(1, body.height - _FOOT_ROWS) and _is_footer(body, end - 1):
        end -= 1
    if footers := [filled(row)[0] for row in body[end:].cast(pl.String).rows()]:
        notes.append(f"Skipped the totals or notes from row {rows[end]} on: {_quote(footers)}.")
    if end == 0:
        raise InputError(f"{name} has no rows of data below a header. Export the data again.")

    headers = [*top[-1], *[""] * body.width]
    kept = [
        (header or "", column)
        for header, column in zip(headers, body[:end], strict=False)
        if filled([header]) or column.count()
    ]
    return Table(
        [header for header, _ in kept],
        lambda position: kept[position][1],
        row_numbers=rows,
        notes=notes,
        style=style,
        spells_missing=True,
    )


def _has_values(row: Row) -> bool:
    # A null is a word for missing, such as "NA", which no header holds either.
    return look_numeric(pl.Series(filled(row), dtype=pl.String)).fill_null(True).any()


def _is_footer(body: pl.DataFrame, index: int) -> bool:
    row = body[index].cast(pl.String).row(0)
    cells = filled(row)
    if not cells or not (is_remark(row) or _SUMMARY.fullmatch(cells[0])):
        return False
    # A word that other rows hold too, such as the grade "average", is data.
    position = next(i for i, cell in enumerate(row) if filled([cell]))
    return (body.to_series(position) == row[position]).sum() == 1


def _quote(lines: list[str]) -> str:
    return listing((line[:60] for line in lines), 3)
