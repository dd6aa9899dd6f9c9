"""A document as plain text."""

import textwrap

from rocwise._report.document import Document, Table, printable

_WIDTH = 100


def render(document: Document, most_rows: int | None = None) -> str:
    """`most_rows` cuts long tables short."""
    blocks = ["\n".join([printable(document.title), *map(_wrapped, document.facts)])]
    blocks += [_table(table, most_rows) for table in document.tables if table.rows]
    if notes := [*document.warnings, *document.notes]:
        blocks.append("\n".join(_wrapped(f"Note: {note}") for note in notes))
    return "\n\n".join(blocks)


def _wrapped(text: str) -> str:
    return textwrap.fill(printable(text), _WIDTH, subsequent_indent="  ", break_on_hyphens=False)


def _table(table: Table, most_rows: int | None) -> str:
    shown = table.rows[:most_rows]
    rows = [[printable(cell) for cell in row] for row in (table.header, *shown)]
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, ["-" * width for width in widths])
    lines = [printable(table.caption)]
    for row in rows:
        cells = []
        for cell, width, right in zip(row, widths, table.numeric, strict=True):
            gap = " " * (width - _width(cell))
            cells.append(gap + cell if right else cell + gap)
        lines.append("  ".join(cells).rstrip())
    if len(shown) < len(table.rows):
        lines.append(f"... and {len(table.rows) - len(shown):,} more rows")
    return "\n".join(lines)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
