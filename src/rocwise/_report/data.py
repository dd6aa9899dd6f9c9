"""A result as JSON or CSV, for programs and spreadsheets."""

import csv
import hashlib
import io
import json
import math
import re
from collections.abc import Mapping
from typing import Any

from rocwise._report.document import printable

_FLAT = (
    "estimate",
    "difference",
    "std_error",
    "lower",
    "upper",
    "p_value",
    "p_adjusted",
    "non_inferior",
)
_SIGNS = {"<": "lt", ">": "gt", "≤": "le", "≥": "ge", "+": "plus", "%": "pct"}
#: MLflow takes 250 characters in all.
_LONGEST_NAME = 220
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


def flat(tables: Mapping[str, list[dict[str, Any]]]) -> dict[str, float]:
    """The estimates and differences. A name says the metric, the model, the rows and the number."""
    rows: dict[str, dict[str, dict[str, Any]]] = {}
    for table in "estimates", "differences", "cutoffs":
        prefix = [table] if table == "cutoffs" else []
        for row in tables.get(table, ()):
            model = f"{row['model_a']} - {row['model_b']}" if "model_a" in row else row.get("model")
            places = (row.get(key) for key in ("run", "cutoff", "outcome", "group"))
            parts = [*prefix, row.get("metric", row.get("measure", "auc")), model, *places]
            name = _trackable("/".join(str(part) for part in parts if part is not None))
            rows.setdefault(name, {})[repr([table, row.get("model_a"), *parts])] = row
    found: dict[str, float] = {}
    for name, alike in rows.items():
        for identity, row in alike.items():
            own = name
            if len(alike) > 1 or len(name) > _LONGEST_NAME:
                own = f"{name[:_LONGEST_NAME]}_{hashlib.sha256(identity.encode()).hexdigest()[:8]}"
            numbers = ((key, row[key]) for key in _FLAT if row.get(key) is not None)
            found |= {
                f"{own}/{key}": float(value) for key, value in numbers if math.isfinite(value)
            }
    return found


def _trackable(name: str) -> str:
    """As MLflow wants it: letters, digits, "_-. " and "/", as a path that needs no tidying."""
    spelt = re.sub(
        r"[^\w\-. /]",
        lambda sign: _SIGNS.get(sign[0], "_"),
        name.replace("<=", "≤").replace(">=", "≥"),
    )
    return "/".join(
        part if part.strip(".") and not part.startswith("..") else f"_{part}"
        for part in spelt.split("/")
    )
