"""Which columns are the scores, when the user names none."""

import re
from collections.abc import Collection

import polars as pl

from rocwise._cli.scores import read_score
from rocwise._files import Table
from rocwise._files.cells import SPREADSHEET_ERROR, is_text, look_numeric
from rocwise._messages import InputError

#: The reasons to leave out a column that only tells the rows apart.
NO_DATA = UNNAMED, LIKE_AN_ID = "has no name", "named like an id"
_SAMPLED_CELLS = 1000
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


def score_columns(
    table: Table, exclude: Collection[str], numeric: Collection[str] | None = None
) -> tuple[list[str], dict[str, str]]:
    """The columns to take, and why each other one is left out.

    Given which columns are `numeric`, no cells are loaded.
    """
    excluded = {table.find(name) for name in exclude}
    reasons = [
        (name, _why_no_score(table, position, numeric))
        for position, name in enumerate(table.columns)
        if name not in excluded
    ]
    taken = list(dict.fromkeys(name for name, reason in reasons if reason is None))
    # Beside numbers, a column of "yes" and "no" is more likely a trait than a test.
    taken = taken or [name for name, why in reasons if why == "text" and _is_score(table, name)]
    return taken, {name: reason for name, reason in reasons if reason and name not in taken}


def _why_no_score(table: Table, position: int, numeric: Collection[str] | None) -> str | None:
    name = table.columns[position]
    if _INDEX_NAME.fullmatch(name):
        return UNNAMED
    if _ID_NAME.fullmatch(name):
        return LIKE_AN_ID
    if role := _ROLE_NAME.fullmatch(name):
        return f"named as for --{role.lastgroup}"
    # Sex and site are stored like grades, and their order means nothing.
    if position in table.orders:
        return "categories"
    if numeric is not None:
        return None if name in numeric else "not numbers"
    cells = table.load(position).alias("")
    if cells.dtype.is_temporal():
        return "dates or times"
    if is_text(cells):
        share = _numeric_share(cells.cast(pl.String))
        if share is None or share < 0.5:
            return "empty" if share is None else "text"
    elif cells.dtype == pl.Enum:
        return "categories"
    elif not cells.dtype.is_numeric() and cells.dtype != pl.Boolean:
        return "not numbers"
    elif not cells.cast(pl.Float64).fill_nan(None).count():
        return "empty"
    if (labels := table.value_labels.get(position)) and set(cells.drop_nulls()) <= set(labels):
        return "categories"
    return "looks like a row number" if _counts_rows(cells) else None


def _is_score(table: Table, name: str) -> bool:
    try:
        read_score(table, name)
    except InputError:
        return False
    return True


def _numeric_share(cells: pl.Series) -> float | None:
    """The share of a column's values that look like numbers; None if it has no values."""
    for sample in (cells.gather_every(cells.len() // _SAMPLED_CELLS + 1), cells):
        # An error cell stands where a number was meant.
        numeric = look_numeric(sample) | sample.str.contains(SPREADSHEET_ERROR)
        if numeric.count():
            return float(numeric.sum()) / numeric.count()
    return None


def _counts_rows(cells: pl.Series) -> bool:
    def numbers(part: pl.Series) -> pl.Series:
        return part.cast(pl.String).str.strip_chars().cast(pl.Float64, strict=False)

    if cells.len() < _SHORTEST_ROW_COUNT:
        return False
    first, last = numbers(cells[[0, -1]])
    if first not in (0, 1) or last != first + cells.len() - 1:
        return False
    return (numbers(cells).diff()[1:] == 1).fill_null(False).all()
