"""What the text of a cell means: a number, a truth value, a category or a missing value."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

DecimalMark = Literal["point", "comma"]

# In lower case. "#N/A" is the one spreadsheet error that people enter on purpose.
_MISSING = ["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "-nan", "null", "\\n", "."]
# These can be a category, but never a number.
_MISSING_NUMBER = [*_MISSING, "none", "missing", "-", "--", "\N{EN DASH}", "\N{EM DASH}", "?"]
_TRUTH = ["true", "false"]
# Beside one of these, "NA" is North America.
_REGIONS = ["EU", "EMEA", "APAC", "LATAM"]

# "#DIV/0!", "#NAME?", their translations, and the "####" of a narrow column.
SPREADSHEET_ERROR = r"^(#[\p{Lu}/0_¡¿]+[!?]|#{3,}|Err:\d{3})$"
# Could be a decimal or a whole number with its thousands marked.
AMBIGUOUS = r"^[+-]?[1-9]\d{0,2}[.,]\d{3}$"
# A number in any style, or a limit such as "<0.05".
_NUMBER_LIKE = (
    r"(?i)^[<>≤≥]?=? ?[+-]?((\d*|[1-9]\d{0,2}([., ']\d{3})+)[.,]?\d+\.?(e[+-]?\d+)?|inf(inity)?)"
    r" ?%?$"
)
_EXACT_INTEGERS = 2**53


@dataclass(frozen=True)
class NumberStyle:
    """How a file writes numbers.

    `mark` is the decimal mark of a column that does not show its own; None if that is in doubt.
    Only a mark that the user `stated` holds for every column and allows thousands separators, as
    otherwise a mistyped "1,234" among decimal points would be read as a thousand times too much.
    """

    mark: DecimalMark | None = "point"
    stated: bool = False


def tidy(cells: pl.Series) -> pl.Series:
    """Remove stray spaces and invisible padding, and spell accented letters one way."""
    padding = r"[\s\x00\u200b\ufeff]+"
    return cells.str.replace_all(f"^{padding}|{padding}$", "").str.normalize("NFC")


def number_text(cells: pl.Series) -> pl.Series:
    """Tidy cells with plain minus signs and spaces, and null for every spelling of missing."""
    text = tidy(cells).str.replace_many(
        ["\N{MINUS SIGN}", "\N{NO-BREAK SPACE}", "\N{NARROW NO-BREAK SPACE}"], ["-", " ", " "]
    )
    return _without(text, _MISSING_NUMBER)


def look_numeric(cells: pl.Series) -> pl.Series:
    """Whether each cell seems meant as a number or truth value; null where it is missing."""
    text = number_text(cells)
    return text.str.contains(_NUMBER_LIKE) | text.str.to_lowercase().is_in(_TRUTH)


def shown_mark(text: pl.Series) -> DecimalMark | None:
    """The decimal mark that most of the unambiguous cells use."""
    clear = text.filter(~text.str.contains(AMBIGUOUS))
    points, commas = (
        clear.str.contains(rf"^[+-]?\d*[{mark}]\d+([eE][+-]?\d+)? ?%?$").sum() for mark in ".,"
    )
    if points == commas == 0:
        return None
    return "comma" if commas > points else "point"


def to_numbers(cells: pl.Series, style: NumberStyle) -> tuple[pl.Series, int | None]:
    """The cells as numbers or booleans, and the position of the first that is neither."""
    text = cells
    values = _cast(text)
    unread = cells.filter(values.is_null()).unique()
    if style.mark != "point" or number_text(unread).count():
        text = number_text(cells)
        words = text.str.to_lowercase()
        truths = words.is_in(_TRUTH)
        if truths.sum() > text.count() / 2:
            return words == "true", first(~truths)
        text = _plain_notation(text, style)
        values = _cast(text)
        if (stray := first(values.is_null() & text.is_not_null())) is not None:
            return values, stray
    values = values.fill_nan(None)
    large = values.abs() >= _EXACT_INTEGERS
    if not large.any():
        return values, None
    for dtype in (pl.Int64, pl.UInt64):
        integers = text.cast(dtype, strict=False)
        if integers.null_count() == values.null_count():
            return integers, None
    # Floats are all that is left, and they must not tie integers that differ.
    exact = text.cast(pl.Int128, strict=False)
    tied = exact.is_not_null() & exact.is_first_distinct() & ~values.is_first_distinct()
    return values, first(large & tied)


def to_categories(distinct: pl.Series, style: NumberStyle, *, spells_missing: bool) -> pl.Series:
    """The category of each of a column's distinct cells.

    `spells_missing` says that the format has no null of its own, so that "NA" may stand for one.
    """
    values, stray = to_numbers(distinct, style)
    if stray is None:
        # "1" and "1.0" are one label, but "7" and "007", or "1.1" and "1.10", are two ids.
        spellings = number_text(distinct).str.to_lowercase().str.replace(r"[.,]0+(e\+?0+)?$", "")
        n_values = values.drop_nulls().n_unique()
        # A label that is "None" or 1 has two classes.
        one_class_left = (
            n_values < 2 and _without(tidy(distinct), _MISSING).count() > values.count()
        )
        if n_values == spellings.drop_nulls().n_unique() and not one_class_left:
            return values
    text = tidy(distinct)
    if not spells_missing:
        return _without(text, [""])
    has_regions = text.is_in(_REGIONS).any()
    return _without(text, [word for word in _MISSING if word != "na" or not has_regions])


def first(flags: pl.Series) -> int | None:
    """The position of the first true flag."""
    return flags.arg_true()[0] if flags.any() else None


def in_parallel(cells: pl.Series, expression: pl.Expr) -> pl.Series:
    """Apply an expression as a lazy query, which uses every core where a method would use one."""
    return cells.to_frame("cells").lazy().select(expression).collect().to_series().alias(cells.name)


def _cast(text: pl.Series) -> pl.Series:
    return in_parallel(text, pl.all().cast(pl.Float64, strict=False))


def _without(text: pl.Series, words: list[str]) -> pl.Series:
    return text.set(text.str.to_lowercase().is_in(words).fill_null(False), None)


def _plain_notation(text: pl.Series, style: NumberStyle) -> pl.Series:
    """Rewrite numbers with a decimal point. Cells in another style are left unreadable."""
    mark = style.mark if style.stated else shown_mark(text) or style.mark
    if style.stated:
        thousands, decimal = ("[, ']", r"\.") if mark == "point" else ("[. ']", ",")
        grouped = text.str.contains(rf"^[+-]?[1-9]\d{{0,2}}({thousands}\d{{3}})+({decimal}\d*)?$")
        text = text.str.replace_all(thousands, "").zip_with(grouped, text)
    if mark != "point":
        text = text.str.replace_many([".", ","], [",", "." if mark == "comma" else ","])
    if text.str.ends_with("%").all():
        # A spreadsheet saves 0.12 as "12%" if it shows it so.
        text = text.str.replace(" ?%$", "e-2")
    return text
