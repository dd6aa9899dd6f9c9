"""Quotation marks in delimited text, which people and programs use in several ways."""

import re
from statistics import fmean

import numpy as np

from rocwise._arrays import Indices
from rocwise._messages import InputError

# Within quotes, a quotation mark is doubled or, by R's write.table, follows a backslash.
QUOTED_TEXT = rb'((?:[^"\\]++|\\"|""|\\)*)'
# Once quotes are regular, a row ends at the first line break outside them.
ROW = re.compile(rb'(?:"[^"]*"|[^\n"]+)*+\n?')


def positions(data: bytes, byte: bytes) -> Indices:
    return np.flatnonzero(np.frombuffer(data, np.uint8) == ord(byte))


def regular_quotes(data: bytes, separator: bytes) -> bytes:
    """Quote as RFC 4180 does. A quotation mark that does not enclose its cell is just text."""
    codes, quotes = np.frombuffer(data, np.uint8), positions(data, b'"')
    neighbours = codes.take(np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]), mode="clip")
    if quotes.size % 2 == 0 and np.isin(neighbours, list(separator + b'\r\n"')).all():
        return data
    ends, spaces = re.escape(separator) + b"\r\n", b"" if separator == b" " else b" *"
    enclosed = rb'%b"%b"%b(?![^%b])' % (spaces, QUOTED_TEXT, spaces, ends)
    with_stray_mark = rb'[^"%b]*+"[^%b]*' % (ends, ends)
    return re.sub(rb"(?<![^%b])(?:%b|%b)" % (ends, enclosed, with_stray_mark), _requote, data)


def _requote(cell: re.Match[bytes]) -> bytes:
    text = cell[0] if cell[1] is None else re.sub(rb'\\"(?!"(?!"))|""', b'"', cell[1])
    return b'"' + text.replace(b'"', b'""') + b'"'


def check_long_cells(data: bytes, separator: bytes, width: int, name: str) -> None:
    """Two stray quotation marks can pass for a cell of several lines, and swallow rows."""

    def like_row(line: bytes) -> bool:
        cells = line.split(separator)
        if any(re.fullmatch(rb" *-?[\d.,]+([eE]\S+)? *", cell) for cell in cells):
            return len(cells) >= width
        # Prose has commas too, but with a space after them.
        n_words = sum(cell[:1].isalpha() for cell in cells)
        return len(cells) == width and n_words > 1 and separator + b" " not in line

    long_rows = [row for row in ROW.finditer(data) if b"\n" in row[0].rstrip()]
    lines = re.compile(rb"[^\r\n]+").findall
    suspects = [row for row in long_rows if fmean(map(like_row, lines(row[0]))) > 2 / 3]
    # Among many true cells of several lines, a few will look like rows by chance.
    if len(suspects) > len(long_rows) / 10:
        first = data.count(b"\n", 0, suspects[0].start()) + 1
        last = first + suspects[0][0].rstrip().count(b"\n")
        raise InputError(
            f"A quotation mark in line {first} of {name} is closed in line {last}, which would "
            "make one cell of the rows between. Remove or double the two marks."
        )
