"""JSON Lines, or one JSON array of records."""

import codecs
import json

import polars as pl

from rocwise._files._table import Table
from rocwise._messages import InputError

# Numbers stay text, to be parsed like any other cell. Polars' own reader refuses the NaN that
# Python writes, and cannot name a line.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)


def read_json(data: bytes, name: str) -> Table:
    """Read UTF-8 records. A key that a record lacks is a missing value."""
    data = data.removeprefix(codecs.BOM_UTF8)
    is_array = data.lstrip().startswith(b"[")
    records, numbers = [], []
    for number, line in enumerate([data] if is_array else data.splitlines(), 1):
        if not line.strip():
            continue
        try:
            records.append(_DECODER.decode(line.decode()))
        except json.JSONDecodeError as error:
            raise InputError(
                f"Line {number + error.lineno - 1} of {name} is not valid JSON ({error.msg}). "
                "Write one whole record on each line. If it is the last, the file may have been "
                "cut short."
            ) from None
        numbers.append(number)
    if is_array:
        records = records[0]
        numbers = list(range(1, len(records) + 1))
    for number, record in zip(numbers, records, strict=True):
        if not isinstance(record, dict):
            raise InputError(f'Row {number} of {name} is not a record such as {{"label": 1}}.')

    keys = list(dict.fromkeys(key for record in records for key in record))
    if not keys:
        raise InputError(f"{name} has no records. Export the data again.")

    def load(position: int) -> pl.Series:
        cells = (record.get(keys[position]) for record in records)
        return pl.Series([None if cell is None else str(cell) for cell in cells], dtype=pl.String)

    return Table(keys, load, row_numbers=pl.Series(numbers))
