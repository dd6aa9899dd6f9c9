"""Workbooks (xlsx, xlsm, xlsb, xls and ods), as a grid of cells."""

import re
from typing import TYPE_CHECKING

import polars as pl

from rocwise._files._cells import NumberStyle, look_numeric
from rocwise._files._layout import HEAD_ROWS, find_header, grid_table
from rocwise._files._table import Table
from rocwise._messages import InputError, listing
from rocwise._sample.labels import loosely

if TYPE_CHECKING:
    from fastexcel import ExcelReader

# A zip archive, and the container of xls and of encrypted workbooks.
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
# Where Excel's spelling is not the reader's name in capitals with "#" and "!".
_ERROR_SPELLINGS = {"Div0": "#DIV/0!", "NA": "#N/A", "Name": "#NAME?"}


def read_excel(data: bytes, name: str, sheet: str | None) -> Table:
    """Read the given sheet, or else the first visible one that holds a table."""
    import fastexcel

    try:
        book = fastexcel.read_excel(data)
        chosen = _first_table(book) if sheet is None else _find_sheet(book.sheet_names, sheet)
        grid = _grid(book, chosen)
    except fastexcel.FastExcelError as error:
        raise InputError(
            f"{name} is not a readable workbook ({str(error).splitlines()[0]}). If it is a zip "
            "archive, unpack it. Otherwise save it again, without a password."
        ) from None
    head = grid.head(HEAD_ROWS).rows()
    top = head[: find_header(head) + 1]
    table = grid_table(top, grid[len(top) :], f"Sheet {chosen!r} of {name}", NumberStyle())
    if sheet is None and (others := [other for other in book.sheet_names if other != chosen]):
        table.notes.insert(0, f"Read sheet {chosen!r}. Pass --sheet for {listing(others)}.")
    return table


def _find_sheet(names: list[str], sheet: str) -> str:
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    choices = by_number | {loosely(name): name for name in names}
    if sheet in names:
        return sheet
    if loosely(sheet) not in choices:
        raise InputError(f"--sheet is {sheet!r}. The workbook's sheets are {listing(names)}.")
    return choices[loosely(sheet)]


def _first_table(book: "ExcelReader") -> str:
    """Pass over covers and notes: a table of scores has two columns and several numbers."""
    for name in book.sheet_names:
        sheet = book.load_sheet(name, header_row=None, n_rows=HEAD_ROWS, dtypes="string")
        if sheet.visible == "visible" and sheet.width > 1:
            columns = sheet.to_polars()
            if any(look_numeric(column).sum() > max(1, column.count() / 2) for column in columns):
                return name
    return book.sheet_names[0]


def _grid(book: "ExcelReader", name: str) -> pl.DataFrame:
    """Every cell as text, from the sheet's first row on."""
    as_text, errors = book.load_sheet(
        name, header_row=None, skip_rows=0, dtypes="string", whitespace_as_null=True
    ).to_arrow_with_errors()
    as_numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()

    columns = []
    for text, numbers in zip(pl.DataFrame(as_text), as_numbers, strict=True):
        # The reader rounds a number's text to nine decimals, which would tie small scores.
        rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
        columns.append(numbers.cast(pl.String).zip_with(rounded, text))

    # It also turns error cells into nulls, where they would pass for missing values.
    found: dict[int, dict[int, str]] = {}
    for error in errors.errors if errors else []:
        if kind := re.search(r"Error\((\w+)\)", error.detail):
            row, column = error.position
            spelling = _ERROR_SPELLINGS.get(kind[1], f"#{kind[1].upper()}!")
            found.setdefault(column, {})[row] = spelling
    for column, cells in found.items():
        columns[column].scatter(list(cells), list(cells.values()))
    return pl.DataFrame(columns)
