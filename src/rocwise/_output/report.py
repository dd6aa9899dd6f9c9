"""What a report says, and in what order. The HTML page and the Word document only lay it out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

from rocwise._output.summary import Table, printable
from rocwise._version import __version__

if TYPE_CHECKING:
    from rocwise._results.base import Result
    from rocwise._results.cutoffs import Cutoffs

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


def build(result: "Result", image_kind: str) -> Report:
    from rocwise._output.plots import canvas, gallery

    summary = result._summary()
    tables, notes, warnings = list(summary.tables), list(summary.notes), list(result.warnings)
    methods = [getattr(result, "methods", "")]
    cutoffs = _best_cutoffs(result)
    if cutoffs:
        tables += cutoffs._shown()
        notes += [*cutoffs.warnings, *cutoffs._notes()]
        methods += cutoffs._how_chosen()
    numbered = [
        printable_table(replace(table, caption=f"Table {number}. {table.caption}"))
        for number, table in enumerate((table for table in tables if table.rows), 1)
    ]
    figures = [
        Figure(
            printable(f"Figure {number}. {picture.caption}"), *canvas.render(picture, image_kind)
        )
        for number, picture in enumerate(gallery.pictures(result, cutoffs), 1)
    ]
    return Report(
        title=summary.title,
        facts=_distinct(summary.facts),
        warnings=_distinct(warnings),
        leading_tables=numbered[:_LEADING_TABLES],
        figures=figures,
        further_tables=numbered[_LEADING_TABLES:],
        notes=_distinct(note for note in notes if note not in warnings),
        methods=printable(" ".join(methods)),
    )


def _best_cutoffs(result: Any) -> "Cutoffs | None":
    """A reviewer asks for a cut-off and its 2x2 table, whether or not the user did."""
    from rocwise._uncertainty.bands import affordable

    find = getattr(result, "_find_cutoffs", None)
    if find is None:
        return None
    # After an analysis that resampled nothing, these extras must not take many times as long.
    source = result._source
    return find(how=source.how if result.boot_n else affordable(source.sample, source.how))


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
