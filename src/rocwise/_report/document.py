"""What a result has to say, in plain strings that each kind of output lays out in its own way."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    #: For each column, whether it holds numbers, which are set to the right.
    numeric: Sequence[bool]


@dataclass(frozen=True)
class Document:
    title: str
    #: The classes, the rows, the method and the seed.
    facts: Sequence[str]
    tables: Sequence[Table] = ()
    warnings: Sequence[str] = ()
    notes: Sequence[str] = ()
    #: A paragraph for a paper, if the result has one.
    methods: str = ""


def table(caption: str, rows: Iterable[Mapping[str, str]], texts: Iterable[str] = ()) -> Table:
    """From rows by heading. `texts` names the columns of words. Empty columns are left out."""
    rows, words = list(rows), set(texts)
    headings = dict.fromkeys(heading for row in rows for heading in row)
    header = [heading for heading in headings if any(row.get(heading) for row in rows)]
    cells = [[row.get(heading, "") for heading in header] for row in rows]
    return Table(caption, header, cells, [heading not in words for heading in header])


def number(value: Any, digits: int = 4) -> str:
    """Fixed decimals, except where they would hide a small number's digits."""
    if value is None:
        return ""
    if math.isnan(value):
        return "undefined"
    if value and math.isfinite(value) and not 10.0**-digits <= abs(value) < 1e6:
        return f"{value:.2g}" if abs(value) < 1 else f"{value:.6g}"
    return f"{value + 0.0:.{digits}f}"


def span(lower: Any, upper: Any, digits: int = 4) -> str:
    return "" if lower is None else f"{number(lower, digits)} to {number(upper, digits)}"


def p_text(value: float | None) -> str:
    return "" if value is None else "<0.0001" if value < 1e-4 else f"{value:.4f}"


def level_text(conf_level: float) -> str:
    return f"{100 * conf_level:.10g}%"


def count_text(count: float | None) -> str:
    return "" if count is None else f"{count:,.15g}"


def printable(text: str) -> str:
    """Spell out the characters that a terminal would obey, or that XML cannot hold."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in _HARMLESS else ascii(c)[1:-1] for c in text)


#: Spaces and joiners that ordinary writing uses.
_HARMLESS = "\u00a0\u202f\u3000\u200c\u200d"


def with_span(estimate: float | None, lower: float | None, upper: float | None) -> str:
    """To three decimals, as in "0.812 (0.750 to 0.861)"."""
    text, limits = "undefined" if estimate is None else number(estimate, 3), span(lower, upper, 3)
    return f"{text} ({limits})" if limits else text
