"""Opens a path and hands it to the reader of its format."""

import os
import re
from pathlib import Path

from rocwise._files._cells import DecimalMark
from rocwise._files._csv import read_csv
from rocwise._files._excel import WORKBOOK_SIGNATURES, read_excel
from rocwise._files._json import read_json
from rocwise._files._parquet import PARQUET_SIGNATURE, parquet_files, read_parquet
from rocwise._files._source import as_utf8, open_source
from rocwise._files._stats import STATS_READERS, read_stats
from rocwise._files._table import Table
from rocwise._messages import InputError
from rocwise._options import check_choice

_JSON_START = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"')
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")


def read_table(
    path: str,
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: DecimalMark | None = None,
) -> Table:
    """Read a file, or standard input if `path` is "-". Any fault in it is a `ValueError`."""
    if decimal is not None:
        check_choice("--decimal", decimal, DecimalMark)
    name = "standard input" if path == "-" else repr(path)

    def refuse(kind: str, **options: str | None) -> None:
        for option, value in options.items():
            if value is not None:
                raise InputError(f"--{option} does not apply: {name} is {kind}. Leave it out.")

    suffix = Path(path).suffix.lower()
    if suffix in STATS_READERS and os.path.isfile(path):  # noqa: PTH113
        refuse("an SPSS, Stata or SAS file", sheet=sheet, decimal=decimal)
        return read_stats(Path(path), name, encoding)

    # Content decides the rest: exports are often misnamed, and standard input has no name.
    source = parquet_files(path) or open_source(path, name)
    if isinstance(source, list) or source.head.startswith(PARQUET_SIGNATURE):
        refuse("Parquet", sheet=sheet, encoding=encoding, decimal=decimal)
        if isinstance(source, list):
            return read_parquet(source, name, partitioned=source != [Path(path)])
        return read_parquet(source.read(), name, partitioned=False)
    if source.head.startswith(WORKBOOK_SIGNATURES):
        refuse("a workbook", encoding=encoding, decimal=decimal)
        return read_excel(source.read(), name, sheet)

    refuse("not a workbook", sheet=sheet)
    try:
        text, notes = as_utf8(source, name, encoding)
        if suffix in _JSON_SUFFIXES or _JSON_START.match(text.head):
            refuse("JSON", decimal=decimal)
            table = read_json(text.read(), name)
        else:
            table = read_csv(text, name, decimal)
    except UnicodeDecodeError as error:
        raise InputError(
            f"{name} is not valid {encoding or error.encoding} ({error.reason}). Pass --encoding "
            "with the one that it was saved in, such as cp1252."
        ) from None
    table.notes[:0] = notes
    return table
