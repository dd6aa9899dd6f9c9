"""The fast way through a CSV file that is just a header and rows of its width."""

import re
from collections.abc import Sequence

import polars as pl

from rocwise._files._source import Source

_PROBED_BYTES = 100_000
_PLAIN_NUMBER = re.compile(r"(-?\d+(\.\d+)?([eE][+-]?\d+)?|NA|NaN|nan)?")
# Ids such as "1.10" do not look like this, and must keep their text.
_MEASUREMENT = re.compile(r"^-?0\.\d*[1-9]|\.\d{3}")


def read_regular(
    source: Source, separator: str, top: list[list[str]], sample: list[list[str]]
) -> pl.DataFrame | None:
    """The cells below the header, or None if the file is not regular.

    Cells are text. But text takes a second pass, so in a large file the columns that are plainly
    numbers in the `sample` rows are parsed at once.
    """
    start = source.head[:_PROBED_BYTES]
    # Polars ends no line at a bare carriage return, and keeps quotes that follow a space.
    if len(top) > 1 or re.search(rb"\r[^\n]", start) or f'{separator} "'.encode() in start:
        return None
    width = len(top[0])
    body = None
    if len(source.head) > _PROBED_BYTES and {len(row) for row in sample} == {width}:
        body = _parse(source, separator, [_dtype(cells) for cells in zip(*sample, strict=True)])
    if body is None:
        body = _parse(source, separator, [pl.String] * width)
    if body is None or _has_short_rows(source, separator, top[0], body):
        return None
    return body.with_columns(pl.col(pl.String).replace("", None)) if b'""' in start else body


def _dtype(cells: Sequence[str]) -> type[pl.DataType]:
    if set(cells) <= {"0", "1"}:
        return pl.Int64
    if all(map(_PLAIN_NUMBER.fullmatch, cells)) and any(map(_MEASUREMENT.search, cells)):
        return pl.Float64
    return pl.String


def _parse(source: Source, separator: str, dtypes: list[type[pl.DataType]]) -> pl.DataFrame | None:
    schema = {str(i): dtype for i, dtype in enumerate(dtypes)}
    try:
        body = pl.read_csv(
            source.path or source.head,
            separator=separator,
            has_header=False,
            skip_rows=1,
            schema=schema,
            null_values={name: "NA" for name in schema if schema[name] == pl.Float64} or None,
            glob=False,
        )
    except pl.exceptions.PolarsError:
        return None
    # What began like labels may go on as ids, where "7" and "007" differ.
    return None if any(c.dtype == pl.Int64 and (c > 1).any() for c in body) else body


def _has_short_rows(source: Source, separator: str, header: list[str], body: pl.DataFrame) -> bool:
    """Polars pads short rows with nulls: only a count of separators tells them from empty cells."""
    if not body.to_series(-1).has_nulls():
        return False
    import numpy as np

    data = np.memmap(source.path, mode="r") if source.path else np.frombuffer(source.head, np.uint8)
    found = sum(
        np.count_nonzero(block == ord(separator))
        for block in np.array_split(np.asarray(data), len(data) // 2**19 + 1)
    )
    ending = data[-_PROBED_BYTES:].tobytes()
    blank_lines = max(0, ending[len(ending.rstrip(b"\r\n")) :].count(b"\n") - 1)
    in_cells = "".join(header).count(separator) + sum(
        int(column.str.count_matches(separator, literal=True).sum())
        for column in body.select(pl.col(pl.String))
    )
    return bool(found - in_cells != (body.width - 1) * (1 + body.height - blank_lines))
