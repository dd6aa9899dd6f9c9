"""A table as Word's XML, ruled as journals do: above, under the header and below.

It is written as text and parsed once, since python-docx takes seconds for a thousand rows.
"""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from typing import Any
from unicodedata import east_asian_width
from xml.sax.saxutils import escape

from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from rocwise._report.document import Table
from rocwise._report.report import group_starts

TEXT_STYLE, NUMBER_STYLE = "TableText", "TableNumber"
FONT_SIZE = 8.5

#: In points: a cell's padding on each side, and the gap that parts words from numbers before them.
_PADDING, _GAP = 3.5, 5
#: In ems. A longer heading, such as a model's name, wraps.
_WIDEST_HEADING = 11
#: Word measures in twentieths of a point.
_TWIPS = 20
#: A table of up to this many rows is kept on one page.
_SHORT = 20


def element(table: Table, room: float) -> Any:
    """`room` is the width of the text, in points."""
    widths = [round(width * _TWIPS) for width in _widths(table, room)]
    starts, last = group_starts(table), len(table.rows) - 1
    rows = [_row(table.header, table.numeric, widths, _rule("bottom", 4), True, header=True)]
    for index, row in enumerate(table.rows):
        rule = _rule("top", 2, "BFBFBF") if index in starts else ""
        keep = bool(table.footnotes) if index == last else last < _SHORT
        rows.append(_row(row, table.numeric, widths, rule, keep))
    padding = "".join(
        f'<w:{s} w:w="{_PADDING * _TWIPS:.0f}" w:type="dxa"/>' for s in ("left", "right")
    )
    grid = "".join(f'<w:gridCol w:w="{width}"/>' for width in widths)
    return parse_xml(
        f'<w:tbl {nsdecls("w")}><w:tblPr><w:tblW w:w="{sum(widths)}" w:type="dxa"/>'
        f"<w:tblBorders>{_rule('top', 8)}{_rule('bottom', 8)}</w:tblBorders>"
        f'<w:tblLayout w:type="fixed"/><w:tblCellMar>{padding}</w:tblCellMar></w:tblPr>'
        f"<w:tblGrid>{grid}</w:tblGrid>{''.join(rows)}</w:tbl>"
    )


def _widths(table: Table, room: float) -> list[float]:
    """Where the page is too narrow, the widest columns of words give way, and numbers last."""
    headings = (min(_ems(heading), _WIDEST_HEADING) for heading in table.header)
    columns = zip(headings, zip(*table.rows, strict=True), _gaps(table.numeric), strict=True)
    widths = [
        FONT_SIZE * (0.4 + max(heading, *map(_ems, set(cells)))) + 2 * _PADDING + gap
        for heading, cells, gap in columns
    ]
    for most in range(int(room), 40, -2):
        capped = [w if n else min(w, most) for w, n in zip(widths, table.numeric, strict=True)]
        if sum(capped) <= room:
            break
    return [width * min(1.25, room / sum(capped)) for width in capped]


def _gaps(numeric: Sequence[bool]) -> list[int]:
    return [_GAP * (before and not number) for before, number in pairwise([False, *numeric])]


def _ems(text: str) -> float:
    """About how wide Arial sets a text."""
    return sum(map(_letter_ems, text))


@cache
def _letter_ems(letter: str) -> float:
    if east_asian_width(letter) in "WF":
        return 1.0
    return (
        0.32
        if letter in " .,:-()'fijlrt"
        else 0.76
        if letter.isupper() or letter in "mw%"
        else 0.57
    )


def _rule(side: str, eighths: int, colour: str = "000000") -> str:
    return f'<w:{side} w:val="single" w:sz="{eighths}" w:space="0" w:color="{colour}"/>'


def _row(
    cells: Sequence[str],
    numeric: Sequence[bool],
    widths: Sequence[int],
    rule: str,
    keep_with_next: bool,
    header: bool = False,
) -> str:
    borders = f"<w:tcBorders>{rule}</w:tcBorders>" if rule else ""
    keep = "<w:keepNext/>" if keep_with_next else ""
    bold, repeated = ("<w:rPr><w:b/></w:rPr>", "<w:tblHeader/>") if header else ("", "")
    parts = [
        f'<w:tc><w:tcPr><w:tcW w:w="{width}" w:type="dxa"/>{borders}</w:tcPr><w:p><w:pPr>'
        f'<w:pStyle w:val="{NUMBER_STYLE if number else TEXT_STYLE}"/>{keep}'
        f'<w:ind w:left="{gap * _TWIPS}"/></w:pPr>'
        f'<w:r>{bold}<w:t xml:space="preserve">{escape(cell)}</w:t></w:r></w:p></w:tc>'
        for cell, number, width, gap in zip(cells, numeric, widths, _gaps(numeric), strict=True)
    ]
    return f"<w:tr><w:trPr><w:cantSplit/>{repeated}</w:trPr>{''.join(parts)}</w:tr>"
