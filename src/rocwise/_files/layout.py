"""Finds the table in a grid of text. Each row below the header is data, or is counted as not."""

import math
import re
from collections.abc import Sequence

import polars as pl

from rocwise._files.cells import NumberStyle, look_numeric, number_text, to_numbers
from rocwise._files.table import Table
from rocwise._messages import InputError, listing
from rocwise._study.labels import loosely

# How far from each end of the grid the table's ends are looked for.
HEAD_ROWS = 200
_FOOT_ROWS = 20
_SUMMARY = re.compile(
    r"(?i)((grand |sub-?)?total[es]*|sum|mean|average|median|sd|std\.? ?dev|min|max|count|n|summe"
    r"|gesamt)( ?\(.*\))?:?"
)
# A phrase, a unit or a line of decoration, as opposed to an id or a category.
_PROSE = r"\S\s+\S|[:/%(\[]|^[#*`=-]|(?i)^(notes?|legend|end)$"
_RULE = "^[#*`=-]{2}"


def filled(row: Sequence[str | None]) -> list[str]:
    """The cells of a row that hold something."""
    return [cell.strip() for cell in row if cell and not cell.isspace()]


class Grid:
    """A header, and the `body` of data below it, whose `rows` are numbered as in the file."""

    def __init__(self, cells: pl.DataFrame, name: str, label: str, row_names: bool = False) -> None:
        self.name, self.row_names = name, row_names
        head = cells.head(HEAD_ROWS).rows() or [()]
        self.header_row = top = _find_header(head, label) + 1
        self.header = (None, *head[top - 1][:-1]) if row_names else head[top - 1]
        self.body = cells[top:]
        self.rows = pl.int_range(top + 1, cells.height + 1, dtype=pl.UInt32, eager=True)
        self.notes = ["Took the first cell of each row as its name."] if row_names else []
        self._skipped = 0
        if titles := [row for row in head[: top - 1] if filled(row)]:
            self.notes.append(f"Took row {top} as the header, and skipped {_quote(titles)} above.")

        lone, last = self._drop_empty_rows(), self.body.height
        self._skip(self._remarks([0, *lone, *range(max(0, last - _FOOT_ROWS), last)]), "notes")
        names = [loosely(cell or "") for cell in self.header]
        if label and loosely(label) in names and self.body.height:
            self._skip(self._totals(self.body.to_series(names.index(loosely(label)))), "totals")
        if self.body.is_empty():
            raise InputError(f"{name} has no rows of data below a header. Export the data again.")

    def table(self, style: NumberStyle) -> Table:
        pairs = zip(self.header, self.body, strict=True)
        kept = [(name or "", cells) for name, cells in pairs if filled([name]) or cells.count()]
        names, load = [name for name, _ in kept], lambda position: kept[position][1]
        return Table(names, load, self.rows, self.notes, self._skipped, style, spells_missing=True)

    def _keep(self, used: pl.Series) -> None:
        self.body, self.rows = self.body.filter(used), self.rows.filter(used)

    def _skip(self, indices: list[int], kind: str) -> None:
        if indices:
            rows, lines = self.rows[indices], _quote(self.body[indices].rows())
            self.notes.append(f"Dropped row {listing(rows, 3)} as {kind}: {lines}.")
            self._skipped += len(indices)
            self._keep(~self.rows.is_in(rows.implode()))

    def _drop_empty_rows(self) -> list[int]:
        """Return which of the other rows hold only one cell, as a heading or a footnote does."""
        full = sum(not cells.has_nulls() for cells in self.body)
        if self.body.is_empty() or (full > 1 and filled(self.body.row(-1))):
            return []
        sizes = self.body.select(pl.sum_horizontal(pl.all().str.strip_chars() != "")).to_series()
        self._keep(sizes > 0)
        return (sizes.filter(sizes > 0) == 1).arg_true().to_list()

    def _remarks(self, indices: list[int]) -> list[int]:
        """Those rows that hold prose, no number, and no word that another row holds too."""
        at = pl.Series([i for i in sorted(set(indices)) if i < self.body.height], dtype=pl.UInt32)
        for cells in self.body:
            at = at.filter(~look_numeric(cells[at]).fill_null(False)) if at.len() else at
        prose = shared = pl.repeat(False, at.len(), eager=True)
        for cells in self.body if at.len() else []:
            words = cells[at].set(number_text(cells[at]).is_null(), None)
            same = cells.filter(cells.is_in(words.implode()) & ~cells.str.contains(_RULE))
            shared |= words.is_in(same.filter(same.is_duplicated()).implode()).fill_null(False)
            prose |= words.str.contains(_PROSE).fill_null(False)
        return at.filter(prose & ~shared).to_list()

    def _totals(self, labels: pl.Series) -> list[int]:
        """The rows at the foot that sum up the others. A name alone is no proof: Max is a name."""
        body, named = self.body, {}
        for index in range(max(1, body.height - _FOOT_ROWS), body.height):
            for cells, cell in zip(body, body.row(index), strict=True):
                if cell and _SUMMARY.fullmatch(cell.strip()) and (cells == cell).sum() == 1:
                    named[index] = cells
        above = body[: min(named, default=body.height - 1)]
        classes, found = labels[: above.height].drop_nulls(), []
        if not named and (labels[-1] in classes.head(HEAD_ROWS) or labels[-1] in classes):
            return []
        for index in named or [body.height - 1]:
            foreign = labels[index] not in classes and classes.n_unique() > 1
            sums_up = _sums_up(body[index], above, extremes=len(named) > 1)
            row = f"Row {self.rows[index]}, {_quote([body.row(index)])},"
            if (foreign and (named or sums_up)) or (sums_up and len(named) > 1):
                found.append(index)
            elif named and sums_up:
                raise InputError(f"{row} may sum up the others. Delete it, or rename it if not.")
            elif named:
                self.notes.append(f"{row} was used as data. If it is a summary, delete it.")
        for cells in [named[index] for index in found if named]:
            if (more := cells[: above.height].str.contains(r"(?i)\b(sub-?)?total\b")).any():
                row = f"Row {self.rows[more.arg_true()[0]]} of {self.name}"
                raise InputError(f"{row} seems to be a subtotal. Delete all rows of totals.")
        return found


def _find_header(head: Sequence[Sequence[str | None]], label: str) -> int:
    """The first row that names the label or, failing that, is full and free of numbers."""
    rows = [filled(row) for row in head]
    cells = look_numeric(pl.Series([cell for row in rows for cell in row], dtype=pl.String))
    flags = iter(cells.fill_null(False))
    numeric = {i: sum(next(flags) for _ in row) > 0 for i, row in enumerate(rows) if row}
    usual = sorted(len(rows[i]) for i in numeric)[len(numeric) // 2] if numeric else 0
    # Details of an export can name the label too, but no data follow them.
    before_data = dict(zip(numeric, [*numeric.values(), False][1:], strict=True))

    def merit(i: int) -> tuple[bool, bool, int, bool]:
        named = loosely(label) in map(loosely, rows[i])
        return named, not numeric[i], min(len(rows[i]), usual), before_data[i]

    return rows.index(rows[max(numeric, key=merit, default=0)])


def _sums_up(row: pl.DataFrame, above: pl.DataFrame, extremes: bool) -> bool:
    """Whether one statistic of the rows above gives every number in the row."""
    left, n_numbers = {"sum", "mean", "median", *(["min", "max"] if extremes else [])}, 0
    for cell, cells in zip(row, above, strict=True):
        values = to_numbers(pl.concat([cell, cells]), NumberStyle())[0].cast(pl.Float64)
        if (own := values[0]) is not None and values[1:].count():
            n_numbers += 1
            left = {s for s in left if math.isclose(getattr(values[1:], s)(), own, rel_tol=1e-6)}
    return bool(left and n_numbers)


def _quote(rows: Sequence[Sequence[str | None]]) -> str:
    return listing((" ".join(filled(row))[:60] for row in rows), 3)
