"""A workbook with a sheet for each table, at full precision, and one that says what they are."""

import io
import math
from collections.abc import Mapping
from typing import Any

from xlsxwriter import Workbook

from rocwise._messages import InputError
from rocwise._report.document import Document, printable

_MOST_ROWS = 2**20 - 1
#: A spreadsheet keeps 15 digits.
_LARGEST_EXACT = 10**15


def workbook(tables: Mapping[str, list[dict[str, Any]]], document: Document) -> bytes:
    file = io.BytesIO()
    with Workbook(file, {"in_memory": True}) as book:
        for name, rows in tables.items():
            if len(rows) > _MOST_ROWS:
                raise InputError(
                    f"The table {name!r} has {len(rows):,} rows, which is too many for Excel. "
                    "Save it as CSV."
                )
            if rows:
                _fill(book, name, rows)
        about = book.add_worksheet("about")
        about.set_column(0, 0, 120, book.add_format({"text_wrap": True}))
        texts = [
            document.title,
            *document.facts,
            *document.warnings,
            *document.notes,
            document.methods,
            *document.references,
        ]
        for row, text in enumerate(filter(None, texts)):
            about.write_string(row, 0, text)
    return file.getvalue()


def _fill(book: Any, title: str, rows: list[dict[str, Any]]) -> None:
    """Text is always written as text, so none of it can be a formula or a link."""
    sheet = book.add_worksheet(title)
    sheet.freeze_panes(1, 0)
    for column, name in enumerate(rows[0]):
        align = "left" if any(isinstance(own[name], str) for own in rows) else "right"
        look = book.add_format({"bold": True, "bottom": 1, "align": align})
        sheet.write_string(0, column, printable(name), look)
        width = max(len(name), 10)
        for row, cell in enumerate((own[name] for own in rows), 1):
            if isinstance(cell, bool):
                sheet.write_boolean(row, column, cell)
            elif (isinstance(cell, float) and math.isfinite(cell)) or (
                isinstance(cell, int) and abs(cell) < _LARGEST_EXACT
            ):
                sheet.write_number(row, column, cell)
            elif cell is not None and cell == cell:
                sheet.write_string(row, column, text := printable(str(cell)))
                width = max(width, len(text))
        sheet.set_column(column, column, min(width, 50) + 2)
