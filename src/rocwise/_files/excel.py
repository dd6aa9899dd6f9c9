"""Workbooks (xlsx, xlsm, xlsb, xls and ods), as a grid of cells."""

import io
import re
import zipfile
import zlib
from functools import partial

import polars as pl

from rocwise._files.cells import NumberStyle, look_numeric
from rocwise._files.layout import HEAD_ROWS, Grid
from rocwise._files.table import Table
from rocwise._messages import InputError, listing
from rocwise._study.labels import loosely

# A zip archive, and the container of xls and of encrypted workbooks.
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_MOST_EMPTY_CELLS = 50_000_000


def read_excel(data: bytes, name: str, label: str, sheet: str | None) -> Table:
    """Read the given sheet, or else the first visible one that holds a table."""
    import fastexcel

    try:
        book = fastexcel.read_excel(_prepared(data, name) if data.startswith(b"PK") else data)
        names, load = book.sheet_names, partial(book.load_sheet, header_row=None, skip_rows=0)
        heads = (load(each, n_rows=HEAD_ROWS, dtypes="string") for each in names)
        tables = (x.name for x in heads if x.visible == "visible" and _has_scores(x.to_polars()))
        chosen = next(tables, names[0]) if sheet is None else _find_sheet(names, sheet)
        text = load(chosen, dtypes="string").to_polars()
        exact = load(chosen, dtypes="float").to_polars()
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        raise InputError(
            f"{name} is not a readable workbook ({str(error).splitlines()[0]}). If it is a zip "
            "archive, unpack it. Otherwise save it again, without a password."
        ) from None
    columns = []
    for cells, numbers in zip(text, exact, strict=True):
        # The reader rounds a number's text to nine decimals, which would tie small scores.
        rounded = (cells.cast(pl.Float64, strict=False) != numbers).fill_null(False)
        cells = cells.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")  # A date has no time.
        columns.append(numbers.cast(pl.String).zip_with(rounded, cells).replace("", None))
    table = Grid(pl.DataFrame(columns), f"Sheet {chosen!r} of {name}", label).table(NumberStyle())
    if sheet is None and (others := [other for other in names if other != chosen]):
        table.notes.insert(0, f"Read sheet {chosen!r}. Pass --sheet for {listing(others)}.")
    return table


def _prepared(data: bytes, name: str) -> bytes:
    """The workbook with its error cells as text. The reader would blank them, or fail on them."""
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(copy, "w") as target:
        for part in dict.fromkeys(source.namelist()):
            content = source.read(part)
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", part):
                _check_extent(content, name)
                content = re.sub(rb' t="e"(?=[^<>]*>)', b' t="str"', content)
            elif part == "content.xml":  # An error cell of ods has the value 0 or "".
                error = rb'type="\w+" office:[\w-]+="0?"(?=[^<>]*>\s*<text:p>(#[A-Z]|Err:))'
                content = re.sub(error, b'type="string"', content)
            target.writestr(part, content)
    return copy.getvalue()


def _check_extent(sheet: bytes, name: str) -> None:
    """The reader allocates the whole rectangle, and aborts the process if it cannot."""
    cells = re.findall(rb' r="([A-Z]{1,3})(\d{1,9})"[^<>]*(?<!/)>', sheet)
    column = max({letters for letters, _ in cells}, key=lambda x: (len(x), x), default=b"")
    width = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(column)))
    height = max((int(row) for _, row in cells), default=0)
    if width * height - len(cells) > _MOST_EMPTY_CELLS:
        raise InputError(
            f"A sheet of {name} is nearly empty, but reaches to {column.decode()}{height}. Delete "
            "the stray cells outside its table."
        )


def _find_sheet(names: list[str], sheet: str) -> str:
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    choices = by_number | {loosely(name): name for name in names}
    if loosely(sheet) not in choices:
        raise InputError(f"--sheet is {sheet!r}. The workbook's sheets are {listing(names)}.")
    return sheet if sheet in names else choices[loosely(sheet)]


def _has_scores(head: pl.DataFrame) -> bool:
    """Unlike covers and notes, a table of scores has two columns and several numbers."""
    return head.width > 1 and any(look_numeric(x).sum() > max(1, x.count() / 2) for x in head)
