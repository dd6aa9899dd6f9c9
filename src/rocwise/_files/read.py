"""Opens a path and hands it to the reader of its format."""

import gzip
import math
import re
import sys
import zlib
from codecs import BOM_UTF8
from pathlib import Path

from rocwise._files.cells import DecimalMark
from rocwise._files.delimited import read_delimited
from rocwise._files.excel import WORKBOOK_SIGNATURES, read_excel
from rocwise._files.json import read_json
from rocwise._files.parquet import PARQUET_SIGNATURE, Dataset, parquet_files
from rocwise._files.stats import STATS_KINDS, read_stats
from rocwise._files.table import Table
from rocwise._messages import InputError

_JSON_START = re.compile(rb'\s*(\[\s*)?\{\s*"')
# Tables hold too few words to tell other code pages apart, so those need --encoding.
_CODECS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]


def read_table(
    path: str,
    label: str = "",
    *,
    sheet: str | None = None,
    encoding: str | None = None,
    decimal: DecimalMark | None = None,
) -> Table:
    """Read a file, or standard input if `path` is "-". The header is the row that names `label`."""
    name = "standard input" if path == "-" else repr(path)

    def refuse(kind: str, **options: str | None) -> None:
        for option, value in options.items():
            if value is not None:
                raise InputError(f"--{option} does not apply: {name} is {kind}. Leave it out.")

    suffix = Path(path).suffix[1:].lower()
    if suffix in STATS_KINDS:
        refuse("an SPSS, Stata or SAS file", sheet=sheet, decimal=decimal)
        return read_stats(Path(path), name, encoding)

    # Content decides the rest: exports are often misnamed, and standard input has no name.
    source = parquet_files(path) or _read_bytes(path, name)
    if isinstance(source, list) or source.startswith(PARQUET_SIGNATURE):
        refuse("Parquet", sheet=sheet, encoding=encoding, decimal=decimal)
        return Dataset(source, path, name).table()
    if source.startswith(WORKBOOK_SIGNATURES):
        refuse("a workbook", encoding=encoding, decimal=decimal)
        return read_excel(source, name, label, sheet)

    refuse("not a workbook", sheet=sheet)
    text, notes = _as_utf8(source, name, encoding)
    text = text.removeprefix(BOM_UTF8).rstrip(b"\0\x1a")  # Old programs pad a file with these.
    if suffix in ("json", "jsonl", "ndjson") or _JSON_START.match(text):
        refuse("JSON", decimal=decimal)
        table = read_json(text.decode(), name)
    else:
        table = read_delimited(text, name, label, decimal)
    table.notes[:0] = notes
    return table


def _read_bytes(path: str, name: str) -> bytes:
    try:
        if path != "-" and Path(path).is_dir():
            raise InputError(f"{name} is a folder without Parquet files. Name a file in it.")
        data = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
        if data.startswith(b"\x1f\x8b"):
            data = gzip.decompress(data)
    except FileNotFoundError:
        raise InputError(f"There is no file {name}. Check its name and folder.") from None
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{name} is damaged or cut short ({error}). Copy it again.") from None
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Check the path.") from None
    if not data or data.isspace():
        raise InputError(f"{name} is empty. Export the data again.")
    return data


def _as_utf8(data: bytes, name: str, encoding: str | None) -> tuple[bytes, list[str]]:
    """The text, and a note if its encoding is a guess."""
    if encoding is not None:
        try:
            return data.decode(encoding).encode(), []
        except (LookupError, UnicodeError) as error:
            raise InputError(
                f"--encoding is {encoding!r}, which does not fit {name} ({error}). Pass the one "
                "that it was saved in, such as utf-8, cp1252 or utf-16."
            ) from None
    from charset_normalizer import from_bytes

    # The threshold for odd characters is meant for prose, and would reject a table's punctuation.
    found = from_bytes(data, threshold=math.inf, cp_isolation=_CODECS, preemptive_behaviour=False)
    # Take its first choice, unless the bytes hold accents in UTF-8, which is never an accident.
    best = max(found, key=lambda m: m.encoding == "utf_8" and m.multi_byte_usage, default=None)
    if best is None:
        raise InputError(f"{name} is not text of a known kind. Save it as CSV, or pass --encoding.")
    note = f"Read the text as {best.encoding}. If names look wrong, pass --encoding."
    text = data if best.encoding == "utf_8" else str(best).encode()
    return text, [] if best.encoding.startswith("utf") else [note]
