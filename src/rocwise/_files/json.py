"""JSON Lines, or one JSON array of records."""

import json
import re
from typing import Any

import polars as pl

from rocwise._files.table import Table
from rocwise._messages import InputError

# Numbers stay text, to be parsed like any other cell. Polars' own reader refuses the NaN that
# Python writes, and cannot name a line.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
_CONTENT = re.compile(r"\S")


def read_json(text: str, name: str) -> Table:
    """Read records. A key that a record lacks is a missing value."""
    records, numbers, line, start, end = [], [], 1, 0, 0
    try:
        while found := _CONTENT.search(text, end):
            line, start = line + text.count("\n", start, found.start()), found.start()
            record, end = _DECODER.raw_decode(text, start)
            records.append(record)
            numbers.append(line)
        if len(records) == 1 and isinstance(records[0], list):
            records, numbers = records[0], list(range(1, len(records[0]) + 1))
        for number, record in zip(numbers, records, strict=True):
            if not isinstance(record, dict):
                raise InputError(f'Row {number} of {name} is not a record such as {{"label": 1}}.')
        records = [_flat(record) for record in records]
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(
            f"Line {line} of {name} does not start a valid JSON record ({error}). Correct it. If "
            "it is the last, the file may have been cut short."
        ) from None
    keys = list(dict.fromkeys(key for record in records for key in record))
    if not keys:
        raise InputError(f"{name} has no records. Export the data again.")

    def load(position: int) -> pl.Series:
        cells = (record.get(keys[position]) for record in records)
        return pl.Series([None if cell is None else _text(cell) for cell in cells], dtype=pl.String)

    return Table([_text(key) for key in keys], load, pl.Series(numbers))


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    """Give nested fields dotted names. A key that is spelt with that dot comes first."""
    for key in [key for key, value in record.items() if isinstance(value, dict)]:
        for inner, value in _flat(record.pop(key)).items():
            record.setdefault(f"{key}.{inner}", value)
    return record


def _text(value: object) -> str:
    # JSON can spell half of an emoji, which UTF-8 cannot.
    return str(value).encode(errors="backslashreplace").decode()
