"""A result as JSON or CSV, for programs and spreadsheets."""

import csv
import io
import json
import math
from collections.abc import Mapping
from typing import Any

from rocwise._report.document import printable

_FORMULA_STARTS = ("=", "+", "-", "@")


def to_json(record: Mapping[str, Any]) -> str:
    """Strict JSON: an undefined value is null, and an infinite one is the text "Infinity"."""
    return json.dumps(_strict(record), indent=2, allow_nan=False, default=str) + "\n"


def _strict(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _strict(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else "Infinity" if value > 0 else "-Infinity"
    return value


def to_csv(tables: Mapping[str, list[dict[str, Any]]]) -> str:
    """All the tables' rows under one header. The column `table` says whose each row is."""
    rows = [{"table": name, **row} for name, table in tables.items() for row in table]
    text = io.StringIO()
    header = dict.fromkeys(column for row in rows for column in row)
    writer = csv.DictWriter(text, header, lineterminator="\n")
    writer.writeheader()
    writer.writerows({column: _inert(cell) for column, cell in row.items()} for row in rows)
    return text.getvalue()


def _inert(cell: Any) -> Any:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    if not isinstance(cell, str):
        return cell
    text = printable(cell)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text
