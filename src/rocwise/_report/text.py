"""A finished document as plain text."""

import textwrap
from collections.abc import Sequence

from rocwise._report.document import Document, Table

_WIDTH = 100


def render(document: Document) -> str:
    blocks = ["\n".join([document.title, *map(_wrapped, document.facts)])]
    blocks += map(_table, document.tables)
    if notes := [*document.warnings, *document.notes]:
        blocks.append("\n".join(_wrapped(f"Note: {note}") for note in notes))
    return "\n\n".join(blocks)


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH, subsequent_indent="  ", break_on_hyphens=False)


def _table(table: Table) -> str:
    header, *rows = aligned([table.header, *table.rows], table.numeric)
    rule = ["-" * _width(heading) for heading in header]
    lines = ("  ".join(row).rstrip() for row in (header, rule, *rows))
    return "\n".join(
        [table.caption, *lines, *([_wrapped(" ".join(table.footnotes))] if table.footnotes else [])]
    )


def aligned(rows: Sequence[Sequence[str]], numeric: Sequence[bool]) -> list[list[str]]:
    """Each column's cells padded to one width, with numbers to the right."""
    widths = [max(map(_width, column)) for column in zip(*rows, strict=True)]

    def padded(cell: str, width: int, right: bool) -> str:
        gap = " " * (width - _width(cell))
        return gap + cell if right else cell + gap

    return [list(map(padded, row, widths, numeric)) for row in rows]


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)
