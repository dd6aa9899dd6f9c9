"""The columns of a file, found by name and cast for the role that they are asked to play."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NoReturn

import polars as pl

from rocwise._files import cells as _cells
from rocwise._messages import InputError, listing
from rocwise._study.labels import loosely


@dataclass
class Table:
    """A file's columns. Text is cast on request, so a fault in an unused column does no harm."""

    columns: list[str]
    #: The cells of the column at a position.
    load: Callable[[int], pl.Series]
    #: The number under which the user finds each row in the file, unless they count from 1.
    row_numbers: pl.Series | None = None
    #: What was skipped or reinterpreted. Casting a column can add to them.
    notes: list[str] = field(default_factory=list)
    #: How many rows of totals and notes were left out.
    n_skipped: int = 0
    style: _cells.NumberStyle = field(default_factory=_cells.NumberStyle)
    #: Whether "NA" and the like may stand for a missing category.
    spells_missing: bool = False
    missing_codes: Sequence[str] = ()
    #: The number of rows and the stored columns' types, if the cells are still on disk.
    n_unloaded: int = 0
    dtypes: Sequence[pl.DataType] = ()
    #: By position: SPSS's and Stata's names of codes, and the levels of ordered categories.
    value_labels: Mapping[int, Mapping[object, str]] = field(default_factory=dict)
    orders: Mapping[int, Callable[[], list[str]]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        headers = _cells.tidy(pl.Series(self.columns, dtype=pl.String))
        self.columns = [header or f"(column {i})" for i, header in enumerate(headers, 1)]

    def position(self, name: str) -> int:
        """Where the column stands that `name` means. Equal columns of one name count as one."""
        places = [i for i, header in enumerate(self.columns) if header == name] or [
            i for i, header in enumerate(self.columns) if loosely(header) == loosely(name)
        ]
        if not places:
            known = listing(self.columns, most=40)
            raise InputError(f"There is no column {name!r}. The file's columns are {known}.")
        if not all(self.load(i).equals(self.load(places[0])) for i in places[1:]):
            matches = [self.columns[i] for i in places]
            remedy = "Spell it exactly" if len(set(matches)) > 1 else "Rename all but one"
            raise InputError(
                f"{name!r} is ambiguous: the file has the columns {listing(matches)}. {remedy}."
            )
        return places[0]

    def find(self, name: str) -> str:
        return self.columns[self.position(name)]

    def cells(self, name: str) -> pl.Series:
        """The column, less its missing codes. Unnamed, as Polars takes some names for patterns."""
        position = self.position(name)
        cells = self.load(position).alias("")
        if not self.missing_codes or not (cells.dtype.is_numeric() or _cells.is_text(cells)):
            return cells
        distinct = cells.unique()
        found = _cells.are_codes(distinct.cast(pl.String), self.missing_codes, self.style)
        if labels := self.value_labels.get(position):
            words = pl.Series([labels.get(code) for code in distinct], dtype=pl.String)
            found |= _cells.are_codes(words, self.missing_codes, self.style)
        coded = cells.is_in(distinct.filter(found).implode()).fill_null(False)
        self._note_missing(_cells.whole_numbers(cells.filter(coded)), self.columns[position])
        return pl.select(pl.when(~coded).then(cells)).to_series().alias("")

    def numbers(self, name: str) -> pl.Series:
        """A score or weight column: numbers, booleans or ordered categories; null if missing."""
        name, cells = self.find(name), self.cells(name)
        if (order := self.orders.get(self.position(name))) and cells.dtype != pl.Enum:
            cells = cells.cast(pl.String).cast(pl.Enum(order()))
        elif _cells.is_text(cells):
            cells = self.parse(cells.cast(pl.String), name)
        elif cells.dtype.is_float():
            cells = cells.fill_nan(None)
        elif not cells.dtype.is_integer() and cells.dtype not in (pl.Boolean, pl.Enum):
            _refuse_type(cells, name)
        return cells.alias(name)

    def counts(self, name: str) -> pl.Series:
        """As `numbers`. Beside plain whole numbers, "1.000" is more likely a thousand than one."""
        values, cells = self.numbers(name), self.cells(name)
        if _cells.is_text(cells) and not self.style.stated:
            text = _cells.tidy(cells.cast(pl.String))
            doubtful = text.str.contains(_cells.AMBIGUOUS).index_of(True)
            if doubtful is not None and text.str.contains(r"^[0-9]+$").any():
                self._refuse_cell(text, self.find(name), doubtful)
        return values

    def categories(self, name: str, role: Literal["label", "group", "id"] = "group") -> pl.Series:
        """Numbers, booleans or text; null if missing. Any id is valid, so no code is missing."""
        name, position = self.find(name), self.position(name)
        cells = self.load(position).alias("") if role == "id" else self.cells(name)
        if cells.dtype.is_nested() or cells.dtype == pl.Binary:
            _refuse_type(cells, name)
        zone = getattr(cells.dtype, "time_zone", None) or ""
        if role == "group" and cells.dtype == pl.Datetime and ":" not in zone:
            return cells.alias(name)  # The library names times, and keeps them in order.
        cells = _cells.whole_numbers(cells)
        if labels := self.value_labels.get(position):
            words = {code: labels.get(code, str(code)) for code in cells.drop_nulls().unique()}
            uses = Counter(word.strip() for word in words.values())
            if role != "label":
                words |= {c: f"{w} ({c})" for c, w in words.items() if uses[w.strip()] > 1}
            cells = cells.replace_strict(words, default=None, return_dtype=pl.String)
        if not (cells.dtype.is_integer() or cells.dtype.is_float() or cells.dtype == pl.Boolean):
            cells = self._to_categories(_cells.as_text(cells), name, role == "label")
        return cells.alias(name)

    def parse(self, text: pl.Series, name: str) -> pl.Series:
        """A column's text as numbers or booleans."""
        values, stray = _cells.to_numbers(text, self.style)
        if stray is not None:
            tied = values.dtype.is_float() and values[stray] is not None
            self._refuse_cell(text, name, stray, tied)
        return values

    def note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _note_missing(self, cells: pl.Series, name: str, advice: str = "") -> None:
        counts = cells.cast(pl.String).str.strip_chars().alias("cell").value_counts().sort("cell")
        if found := [f"{n:,} of {cell!r}" for cell, n in counts.rows() if cell]:
            self.note(f"Read as missing in column {name!r}: {', '.join(found)}.{advice}")

    def _to_categories(self, cells: pl.Series, name: str, are_labels: bool) -> pl.Series:
        # Categories are few, so their distinct cells are quick to work on. Lazy uses every core.
        distinct = cells.to_frame().lazy().select(pl.all().unique().drop_nulls()).collect()[:, 0]
        errors = distinct.filter(_cells.tidy(distinct).str.contains(_cells.SPREADSHEET_ERROR))
        if errors.len():
            self._refuse_cell(cells, name, cells.is_in(errors.implode()).arg_true()[0])
        values = _cells.to_categories(
            distinct, self.style, spells_missing=self.spells_missing, are_labels=are_labels
        )
        if (missing := distinct.filter(values.is_null())).len():
            advice = " If these are names, pass --keep-na." if values.dtype == pl.String else ""
            self._note_missing(cells.filter(cells.is_in(missing.implode())), name, advice)
        if values.dtype == pl.String and values.equals(distinct):
            return cells
        if values.dtype == pl.Int64 and values.equals(distinct.cast(pl.Int64, strict=False)):
            return cells.to_frame().lazy().cast(pl.Int64, strict=False).collect().to_series()
        return cells.replace_strict(distinct, values, default=None, return_dtype=values.dtype)

    def _refuse_cell(self, cells: pl.Series, name: str, index: int, tied: bool = False) -> NoReturn:
        row = index + 1 if self.row_numbers is None else self.row_numbers[index]
        value = _cells.tidy(cells[index : index + 1]).item()
        repair = "Correct the cell or, if it means missing, pass it to --missing-codes."
        if tied:
            fault = "which a double cannot keep apart from another. Save logarithms or ranks."
        elif loosely(value) == loosely(name):
            fault = "which repeats the header. Delete that row."
        elif pl.Series([value]).str.contains(_cells.SPREADSHEET_ERROR).item():
            fault = f"a spreadsheet error. {repair}"
        elif not re.fullmatch(r"[+-]?[0-9]*([., '][0-9]+)+", value):
            fault = f"which is not a number. {repair} For grades, pass --score-levels."
        elif self.style.stated:
            fault = f"which is not a number with --decimal {self.style.mark}. {repair}"
        else:
            fault = (
                "whose decimal mark is ambiguous. Correct the cell or, for a CSV file, pass "
                "--decimal point (1,234.5) or --decimal comma (1.234,5)."
            )
        raise InputError(f"Row {row} of column {name!r} holds {value[:80]!r}, {fault}")


def _refuse_type(cells: pl.Series, name: str) -> NoReturn:
    remedy = "Name another column, or save it with one plain number or word in each row."
    raise InputError(f"Column {name!r} holds values of type {cells.dtype}. {remedy}")
