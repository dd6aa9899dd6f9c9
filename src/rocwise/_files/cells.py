"""What the text of a cell means: a number, a truth value, a category or a missing value."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Context, Decimal
from typing import Literal

import polars as pl

DecimalMark = Literal["point", "comma"]

# In lower case. "#N/A" is the one spreadsheet error that people enter on purpose.
_MISSING = ["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "null", "\\n", "."]
# These can be a category, but never a number.
_MISSING_NUMBER = [*_MISSING, "none", "missing", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "?"]
_TRUTH = ["true", "false"]

# "#DIV/0!", "#NAME?", their translations, and the "####" of a narrow column.
SPREADSHEET_ERROR = r"^(#[\p{Lu}/0_¡¿]+[!?]|#{3,}|Err:[0-9]{3})$"
# Could be a decimal or a whole number with its thousands marked.
AMBIGUOUS = r"^[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}$"
# A number in any style, or a limit such as "<0.05".
_NUMBER_LIKE = (
    r"(?i)^[<>≤≥]?=? ?[+-]?(([0-9]*|[1-9][0-9]{0,2}([., '][0-9]{3})+)[.,]?[0-9]+\.?"
    r"(e[+-]?[0-9]+)?|inf(inity)?) ?%?$"
)
_EXACT_INTEGERS = 2**53
_TEXT, _VALUE = pl.col("text"), pl.col("value")


@dataclass(frozen=True)
class NumberStyle:
    #: The decimal mark of a column that does not show its own; None if that is in doubt.
    mark: DecimalMark | None = "point"
    #: Only a mark that the user stated holds for every column, and makes "1,234" over a thousand.
    stated: bool = False


def tidy(cells: pl.Series) -> pl.Series:
    """Remove stray spaces and invisible padding, and spell accented letters one way."""
    padding = r"[\s\x00\u200b\ufeff]+"
    return cells.str.replace_all(f"^{padding}|{padding}$", "").str.normalize("NFC")


def number_text(cells: pl.Series) -> pl.Series:
    """Tidy cells with plain minus signs and spaces, and null for every spelling of missing."""
    text = tidy(cells).str.replace_many(["\u2212", "\u00a0", "\u202f"], ["-", " ", " "])
    return _without(text, _MISSING_NUMBER)


def look_numeric(cells: pl.Series) -> pl.Series:
    """Whether each cell seems meant as a number or truth value; null where it is missing."""
    text = number_text(cells)
    return text.str.contains(_NUMBER_LIKE) | text.str.to_lowercase().is_in(_TRUTH)


def shown_mark(text: pl.Series) -> DecimalMark | None:
    """The decimal mark that most of the unambiguous cells use."""
    clear = text.filter(~text.str.contains(AMBIGUOUS))
    number = r"^[+-]?[0-9]*([%s '][0-9]{3})*[%s][0-9]+([eE][+-]?[0-9]+)? ?%%?$"
    points, commas = (clear.str.contains(number % tuple(marks)).sum() for marks in (",.", ".,"))
    return "comma" if commas > points else "point" if points else None


def to_numbers(cells: pl.Series, style: NumberStyle) -> tuple[pl.Series, int | None]:
    """The cells as numbers or booleans, and the first that is neither, or would be falsely tied."""
    text, (values, doubtful) = cells, _cast(cells)
    unread = cells.filter(values.is_null()).unique() if values.has_nulls() else None
    if style.mark != "point" or (unread is not None and number_text(unread).count()):
        text = number_text(cells)
        words = text.str.to_lowercase()
        truths = words.is_in(_TRUTH)
        if truths.sum() > text.count() / 2:
            return words == "true", truths.index_of(False)
        text = _plain_notation(text, style)
        values, doubtful = _cast(text)
        if (stray := (values.is_null() & text.is_not_null()).index_of(True)) is not None:
            return values, stray
    if not doubtful.any():
        return values, None
    values = values.fill_nan(None)
    if (values.abs() >= _EXACT_INTEGERS).any():
        for dtype in (pl.Int64, pl.UInt64):
            integers = text.cast(dtype, strict=False)
            if integers.null_count() == values.null_count():
                return integers, None
    alike = pl.DataFrame({"text": text, "value": values})
    alike = alike.filter(values.is_in(values.filter(doubtful).implode()))
    exact: dict[float, Decimal] = {}
    for cell, value in alike.unique(maintain_order=True).filter(_VALUE.is_duplicated()).rows():
        number = Decimal(cell, Context(traps=[]))
        if exact.setdefault(value, number) != number:
            return values, text.index_of(cell)
    return values, None


def to_categories(
    distinct: pl.Series, style: NumberStyle, *, spells_missing: bool, are_labels: bool
) -> pl.Series:
    """The category of each of a column's distinct cells."""
    values, stray = to_numbers(distinct, style)
    text, spellings = tidy(distinct), number_text(distinct)
    values = whole_numbers(values)
    if are_labels and not values.dtype.is_float():
        # "1" and "1.0" are one class, though they are two ids. "7" and "007" always stay apart.
        spellings = spellings.zip_with(spellings.str.contains("^0[0-9]"), values.cast(pl.String))
    n_values = values.drop_nulls().n_unique()
    # Beside one number, "None" is the other class.
    one_left = n_values < 2 and _without(text, _MISSING).count() > values.count()
    padded = not are_labels and text.str.contains(r"^0[0-9]|[.,][0-9]*[1-9]0+$").any()
    if stray is None and n_values == spellings.drop_nulls().n_unique() and not (one_left or padded):
        return values
    return _without(text, _MISSING if spells_missing else [""])


def are_codes(cells: pl.Series, codes: Sequence[str], style: NumberStyle) -> pl.Series:
    """Whether each cell is one of the codes, as a word or as a number: "999" finds "999.0"."""
    wanted = tidy(pl.Series(codes, dtype=pl.String)).str.to_lowercase()
    numbers = _cast(wanted)[0].drop_nulls().implode()
    same = _cast(_plain_notation(number_text(cells), style))[0].is_in(numbers)
    return (same | tidy(cells).str.to_lowercase().is_in(wanted.implode())).fill_null(False)


def is_text(cells: pl.Series) -> bool:
    # Decimals go through their text, which keeps long integers exact.
    return cells.dtype in (pl.String, pl.Categorical, pl.Decimal, pl.Null)


def as_text(cells: pl.Series) -> pl.Series:
    """Text that differs wherever the values do."""
    if hasattr(cells.dtype, "ext_storage"):  # Such as pandas' periods.
        return as_text(cells.ext.storage())
    if cells.dtype == pl.Datetime and ":" in (getattr(cells.dtype, "time_zone", None) or ""):
        cells = cells.dt.convert_time_zone("UTC")
    return cells.dt.to_string() if cells.dtype.is_temporal() else cells.cast(pl.String)


def whole_numbers(values: pl.Series) -> pl.Series:
    """Floats as integers if they all are, so that a label prints as 1 and not 1.0."""
    if not values.dtype.is_float():
        return values
    values = values.fill_nan(None)
    integers = values.cast(pl.Int64, strict=False)
    return integers if integers.eq_missing(values).all() else values


def _cast(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Doubles, and whether each cell is out of their range or has more than their 17 digits."""
    long = _TEXT.str.len_bytes() > len("0.") + 17 + (_VALUE < 0) + (_VALUE.abs() < 0.1)
    extreme = ~_VALUE.abs().is_between(1e-307, _EXACT_INTEGERS, "left")
    query = text.to_frame("text").lazy().with_columns(value=_TEXT.cast(pl.Float64, strict=False))
    found = query.select(_VALUE, long=long, extreme=extreme).collect(engine="streaming")
    at = found["long"].arg_true()  # Leading zeros and exponents are no digits.
    precise = at.filter(text[at].str.contains(r"[1-9](\.?[0-9]){17}"))
    return found["value"], found["extreme"].scatter(precise, True)


def _without(text: pl.Series, words: list[str]) -> pl.Series:
    return text.set(text.str.to_lowercase().is_in(words).fill_null(False), None)


def _plain_notation(text: pl.Series, style: NumberStyle) -> pl.Series:
    """Rewrite numbers with a decimal point. Cells in another style are left unreadable."""
    mark = style.mark if style.stated else shown_mark(text) or style.mark
    if mark is not None:
        thousands, point = ("[, ']", r"\.") if mark == "point" else ("[. ']", ",")
        pattern = rf"^[+-]?[1-9][0-9]{{0,2}}({thousands}[0-9]{{3}})+({point}[0-9]*)?$"
        grouped = text.str.contains(pattern) & (~text.str.contains(AMBIGUOUS) | style.stated)
        text = text.str.replace_all(thousands, "").zip_with(grouped, text)
    if mark != "point":
        text = text.str.replace_many([".", ","], [",", "." if mark == "comma" else ","])
    if text.str.ends_with("%").all():
        # A spreadsheet saves 0.12 as "12%" if it shows it so.
        text = text.str.replace(" ?%$", "e-2")
    return text
