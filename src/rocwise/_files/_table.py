"""The columns of a file, found by name and checked for the role that they are asked to play."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NoReturn

import polars as pl

from rocwise._files import _cells
from rocwise._messages import InputError, listing
from rocwise._sample.labels import loosely

_SAMPLED_CELLS = 1000
_LISTED_COLUMNS = 40
# Fewer consecutive integers than this may well be scores.
_SHORTEST_ROW_COUNT = 10
_INDEX_NAME = re.compile(r"\(column \d+\)|Unnamed: \d+|__index_level_\d+__|__null_dask_index__")
_ID_NAME = re.compile(
    r"(?i:(.*[\W_])?id|id[\W_].*|(patient|subject|user|record|sample|case|row)[\W_]?(id|no\.?|nr"
    r"|number)?|index|idx|mrn|no\.?|nr\.?|#)|.*[a-z](ID|Id)"
)
_ROLE_NAME = re.compile(
    r"(?i)(?P<fold>(cv|k)?[\W_]?folds?)|(?P<weights>(sampl(e|ing)[\W_]?)?weights?)"
    r"|(?P<cluster>clusters?)"
)


@dataclass
class Table:
    """A file's columns. Text is parsed on request, so a fault in an unused column does no harm."""

    columns: list[str]
    # The cells of the column at a position.
    load: Callable[[int], pl.Series]
    # The number under which the user finds each row in the file, unless they count from 1.
    row_numbers: pl.Series | None = None
    notes: list[str] = field(default_factory=list)
    style: _cells.NumberStyle = field(default_factory=_cells.NumberStyle)
    # Whether "NA" and the like may stand for a missing category.
    spells_missing: bool = False
    # SPSS's and Stata's names of codes, by the column's position.
    value_labels: Mapping[int, Mapping[object, str]] = field(default_factory=dict)
    _numbers: dict[int, pl.Series] = field(default_factory=dict, init=False, repr=False)

    def __post_init__(self) -> None:
        headers = _cells.tidy(pl.Series(self.columns, dtype=pl.String))
        self.columns = [header or f"(column {i})" for i, header in enumerate(headers, 1)]

    def find(self, name: str) -> str:
        """The header that `name` stands for."""
        matches = [header for header in self.columns if header == name] or [
            header for header in self.columns if loosely(header) == loosely(name)
        ]
        if not matches:
            raise InputError(
                f"There is no column {name!r}. The file's columns are "
                f"{listing(self.columns, _LISTED_COLUMNS)}."
            )
        if len(matches) > 1:
            remedy = "Spell it exactly" if len(set(matches)) > 1 else "Rename all but one"
            raise InputError(
                f"{name!r} is ambiguous: the file has the columns {listing(matches)}. {remedy}."
            )
        return matches[0]

    def numbers(self, name: str) -> pl.Series:
        """A score or weight column: numbers, booleans or ordered categories; null if missing."""
        position = self._position(name)
        if position not in self._numbers:
            self._numbers[position] = self._to_numbers(self._column(position))
        return self._numbers[position]

    def categories(self, name: str) -> pl.Series:
        """A label, group, fold or cluster column: numbers, booleans or text; null if missing."""
        position = self._position(name)
        cells = self._column(position)
        if cells.dtype.is_nested() or cells.dtype == pl.Binary:
            self._refuse_type(cells)
        if cells.dtype.is_float():
            cells = _whole_numbers(cells.fill_nan(None))
        if labels := self.value_labels.get(position):
            codes = cells.drop_nulls().unique()
            names = [labels.get(code, str(code)) for code in codes]
            cells = cells.replace_strict(codes, names, return_dtype=pl.String)
        if cells.dtype.is_integer() or cells.dtype.is_float() or cells.dtype == pl.Boolean:
            return cells
        return self._to_categories(cells.cast(pl.String))

    def grades(self, name: str, levels: Sequence[str]) -> pl.Series | None:
        """A score column as ordered categories, or None if it holds none of their words."""
        cells = self._column(self._position(name))
        known = {loosely(level): level for level in levels}
        distinct = cells.cast(pl.String).drop_nulls().unique()
        spelt = {cell: known.get(loosely(cell)) for cell in distinct}
        words = distinct.filter(~_cells.look_numeric(distinct).fill_null(False))
        if not any(spelt[word] for word in words):
            return None
        filled = distinct.filter(_cells.number_text(distinct).is_not_null())
        if unknown := sorted(cell.strip() for cell in filled if spelt[cell] is None):
            raise InputError(
                f"Column {name!r} holds {listing(unknown)}. Add every category to --score-levels."
            )
        order = pl.Enum(list(known.values()))
        return cells.cast(pl.String).replace_strict(spelt, return_dtype=order)

    def score_columns(
        self, exclude: Collection[str], numeric: Collection[str] | None = None
    ) -> tuple[list[str], dict[str, str]]:
        """The columns to take as scores when none is named, and why each other one is left out.

        Given which columns are `numeric`, no cells are loaded.
        """
        excluded = {self.find(name) for name in exclude}
        reasons = [
            (name, self._why_no_score(position, numeric))
            for position, name in enumerate(self.columns)
            if name not in excluded
        ]
        taken = list(dict.fromkeys(name for name, reason in reasons if reason is None))
        return taken, {name: reason for name, reason in reasons if reason and name not in taken}

    def _position(self, name: str) -> int:
        return self.columns.index(self.find(name))

    def _column(self, position: int) -> pl.Series:
        return self.load(position).alias(self.columns[position])

    def _to_numbers(self, cells: pl.Series) -> pl.Series:
        if cells.dtype.is_float():
            return cells.fill_nan(None)
        if cells.dtype.is_integer() or cells.dtype in (pl.Boolean, pl.Enum):
            return cells
        if not _is_text(cells):
            self._refuse_type(cells)
        cells = cells.cast(pl.String)
        values, stray = _cells.to_numbers(cells, self.style)
        if stray is not None:
            self._refuse_cell(cells, stray)
        return values

    def _to_categories(self, cells: pl.Series) -> pl.Series:
        # Categories are few, so their distinct cells are quick to work on.
        distinct = _cells.in_parallel(cells, pl.all().unique()).drop_nulls()
        text = _cells.tidy(distinct)
        errors = distinct.filter(text.str.contains(_cells.SPREADSHEET_ERROR))
        if errors.len():
            self._refuse_cell(cells, cells.is_in(errors.implode()).arg_true()[0])
        values = _whole_numbers(
            _cells.to_categories(distinct, self.style, spells_missing=self.spells_missing)
        )
        words = sorted(set(text.filter(values.is_null())) - {""})
        note = f"Read {listing(words)} in column {cells.name!r} as missing."
        if words and note not in self.notes:
            self.notes.append(note)
        if values.dtype == pl.String and values.equals(distinct):
            return cells
        if values.dtype == pl.Int64 and values.equals(distinct.cast(pl.Int64, strict=False)):
            return _cells.in_parallel(cells, pl.all().cast(pl.Int64, strict=False))
        return cells.replace_strict(distinct, values, default=None, return_dtype=values.dtype)

    def _why_no_score(self, position: int, numeric: Collection[str] | None) -> str | None:
        name = self.columns[position]
        if _INDEX_NAME.fullmatch(name):
            return "has no name"
        if _ID_NAME.fullmatch(name):
            return "named like an id"
        if role := _ROLE_NAME.fullmatch(name):
            return f"named as for --{role.lastgroup}"
        if numeric is not None:
            return None if name in numeric else "not numbers"
        cells = self._column(position)
        if cells.dtype.is_temporal():
            return "dates or times"
        if _is_text(cells):
            share = _numeric_share(cells.cast(pl.String))
            if share is None or share < 0.5:
                return "empty" if share is None else "text"
        elif not cells.dtype.is_numeric() and cells.dtype not in (pl.Boolean, pl.Enum):
            return "not numbers"
        try:
            values = self._numbers[position] = self._to_numbers(cells)
        except ValueError:
            return None  # Taken, so that `numbers` names the stray cell.
        if values.count() == 0:
            return "empty"
        labels = self.value_labels.get(position)
        if values.dtype == pl.Enum or (labels and set(values.drop_nulls()) <= set(labels)):
            # Sex and site are stored like grades, and their order means nothing.
            return "categories"
        return "looks like a row number" if _counts_rows(values) else None

    def _refuse_type(self, cells: pl.Series) -> NoReturn:
        raise InputError(
            f"Column {cells.name!r} holds values of type {cells.dtype}. Name another column, or "
            "save it with one plain number or word in each row."
        )

    def _refuse_cell(self, cells: pl.Series, index: int) -> NoReturn:
        row = index + 1 if self.row_numbers is None else self.row_numbers[index]
        value = cells[index].strip()
        raise InputError(
            f"Row {row} of column {cells.name!r} holds {value[:80]!r}, "
            + _diagnosis(_cells.tidy(cells[index : index + 1]), self.style)
        )


def _diagnosis(cell: pl.Series, style: _cells.NumberStyle) -> str:
    """What is wrong with a stray cell, and the remedy."""
    repair = "Correct the cell, or empty it if the value is missing."
    value = cell.item()
    if loosely(value) == loosely(cell.name):
        return "which repeats the header. Delete that row."
    if cell.str.contains(_cells.SPREADSHEET_ERROR).item():
        return f"a spreadsheet error. {repair}"
    if re.fullmatch(r"[+-]?[0-9]{16,}", value):
        return "which has too many digits to keep apart from its neighbours. Save ranks instead."
    if re.fullmatch(r"[+-]?[0-9]*([., '][0-9]+)+", value):
        if style.stated:
            return f"which is not a number with --decimal {style.mark}. {repair}"
        return (
            "whose decimal mark is ambiguous. Correct the cell or, for a CSV file, pass "
            "--decimal point (1,234.5) or --decimal comma (1.234,5)."
        )
    return f"which is not a number. {repair} Delete a row of units, totals or notes."


def _is_text(cells: pl.Series) -> bool:
    # Decimals go through their text, which keeps long integers exact.
    return cells.dtype in (pl.String, pl.Categorical, pl.Decimal, pl.Null)


def _numeric_share(cells: pl.Series) -> float | None:
    """The share of a column's values that look like numbers; None if it has no values."""
    for sample in (cells.gather_every(cells.len() // _SAMPLED_CELLS + 1), cells):
        # An error cell stands where a number was meant.
        numeric = _cells.look_numeric(sample) | sample.str.contains(_cells.SPREADSHEET_ERROR)
        if numeric.count():
            return float(numeric.sum()) / numeric.count()
    return None


def _counts_rows(values: pl.Series) -> bool:
    if values.dtype == pl.Boolean or values.len() < _SHORTEST_ROW_COUNT or values.has_nulls():
        return False
    if values[0] not in (0, 1) or values[-1] - values[0] != values.len() - 1:
        return False
    return (values.diff() == 1).all()


def _whole_numbers(values: pl.Series) -> pl.Series:
    """Floats as integers if they all are, so that a label prints as 1 and not 1.0."""
    if not values.dtype.is_float():
        return values
    integers = values.cast(pl.Int64, strict=False)
    return integers if integers.eq_missing(values).all() else values
