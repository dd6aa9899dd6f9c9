"""What a report says, and in what order. The HTML page and the Word document only lay it out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, NamedTuple

from rocwise._report.document import Document, Table, printable
from rocwise._version import __version__

if TYPE_CHECKING:
    from rocwise._report.plots.canvas import Picture

#: The estimates and their differences come before the figures, and the details after.
_LEADING_TABLES = 2


class Figure(NamedTuple):
    caption: str
    image: bytes
    #: In inches.
    width: float
    height: float


@dataclass(frozen=True)
class Report:
    """Every text is printable, and every caption numbered."""

    title: str
    facts: Sequence[str]
    warnings: Sequence[str]
    leading_tables: Sequence[Table]
    figures: Sequence[Figure]
    further_tables: Sequence[Table]
    notes: Sequence[str]
    #: Empty for a result that has no such paragraph.
    methods: str
    colophon: str = f"Made with rocwise {__version__}."


def build(document: Document, pictures: Iterable["Picture"], image_kind: str) -> Report:
    from rocwise._report.plots.canvas import render

    numbered = [
        printable_table(replace(table, caption=f"Table {number}. {table.caption}"))
        for number, table in enumerate((table for table in document.tables if table.rows), 1)
    ]
    figures = [
        Figure(printable(f"Figure {number}. {picture.caption}"), *render(picture, image_kind))
        for number, picture in enumerate(pictures, 1)
    ]
    return Report(
        title=document.title,
        facts=_distinct(document.facts),
        warnings=_distinct(document.warnings),
        leading_tables=numbered[:_LEADING_TABLES],
        figures=figures,
        further_tables=numbered[_LEADING_TABLES:],
        notes=_distinct(document.notes),
        methods=printable(document.methods),
    )


def _distinct(texts: Iterable[str]) -> list[str]:
    return [printable(text) for text in dict.fromkeys(texts)]


def printable_table(table: Table) -> Table:
    header, *rows = ([printable(cell) for cell in row] for row in (table.header, *table.rows))
    return Table(printable(table.caption), header, rows, table.numeric)


def group_starts(table: Table) -> set[int]:
    """The rows to set off from the one above: where the first columns end a run of repeats."""
    for depth in (2, 1):
        keys = [row[:depth] for row in table.rows]
        starts = {row for row in range(1, len(keys)) if keys[row] != keys[row - 1]}
        if 2 * len(starts) < len(keys):
            return starts
    return set()
