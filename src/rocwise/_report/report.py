"""What a report says, and in what order. The HTML page and the Word document only lay it out."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from rocwise._report.document import MARK, Document, Table, printable
from rocwise._version import __version__

if TYPE_CHECKING:
    from rocwise._report.plots.canvas import Picture

#: Of a table, in a file and on a screen.
REPORT_ROWS, SCREEN_ROWS = 240, 60
_SIGN = re.compile(r"(?:^|(?<= and ))[<>]=(?= )|(?<=[\df]\))\^|\^(?= Widened by rocwise)")
_SIGNS = {">=": "≥", "<=": "≤", MARK: "†"}


class Figure(NamedTuple):
    caption: str
    image: bytes
    #: In inches.
    width: float
    height: float


@dataclass(frozen=True)
class Report:
    """Every text is printable, and every caption numbered."""

    document: Document
    leading_tables: Sequence[Table]
    figures: Sequence[Figure]
    further_tables: Sequence[Table]
    colophon: str = f"Made with rocwise {__version__}."


def build(document: Document, pictures: Iterable["Picture"], image_kind: str) -> Report:
    from rocwise._report.plots.canvas import render

    pictures = list(pictures)
    notes = [*document.notes, *(note for picture in pictures for note in picture.notes)]
    document = replace(document, notes=notes).finished(REPORT_ROWS)
    numbered = [
        replace(table, caption=f"Table {number}. {table.caption}")
        for number, table in enumerate(document.tables, 1)
    ]
    figures = [
        Figure(printable(f"Figure {number}. {picture.caption}"), *render(picture, image_kind))
        for number, picture in enumerate(pictures, 1)
    ]
    return Report(document, numbered[: document.n_leading], figures, numbered[document.n_leading :])


def with_signs(document: Document) -> Document:
    """With conditions such as ">= 4", and marks, as a journal prints them."""

    def row(cells: Sequence[str]) -> list[str]:
        return [_SIGN.sub(lambda sign: _SIGNS[sign[0]], cell) for cell in cells]

    tables = [
        replace(table, rows=list(map(row, table.rows)), footnotes=row(table.footnotes))
        for table in document.tables
    ]
    return replace(document, tables=tables)


def group_starts(table: Table) -> set[int]:
    """The rows to set off from the one above: where the first columns end a run of repeats."""
    for depth in (2, 1):
        keys = [row[:depth] for row in table.rows]
        starts = {row for row in range(1, len(keys)) if keys[row] != keys[row - 1]}
        if 2 * len(starts) < len(keys):
            return starts
    return set()
