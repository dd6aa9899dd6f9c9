"""Parquet: a file, a folder or a pattern, of which only the columns asked for are loaded."""

import base64
import glob
import io
import itertools
import json
import os
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from rocwise._files.table import Table
from rocwise._messages import InputError

PARQUET_SIGNATURE = b"PAR1"
_SUFFIXES = (".parquet", ".parq", ".pq")
# These keep deleted rows on disk, and list the live files in a log.
_TABLE_LOGS = "_delta_log metadata/*.metadata.json .hoodie snapshot/snapshot-* _spark_metadata"


def parquet_files(path: str) -> list[Path]:
    """The Parquet files that a file name, folder or pattern stands for, in order; maybe none."""
    # `os.path` answers False where `Path` raises, as for a name that is too long.
    if path == "-" or os.path.isfile(path):  # noqa: PTH113
        return [Path(path)] if path != "-" and _is_parquet(Path(path)) else []
    root = _root(path)
    found = root.rglob("*") if os.path.isdir(path) else glob.glob(path, recursive=True)  # noqa: PTH112, PTH207
    # Writers keep their summaries and unfinished parts under names with "_" or ".".
    hidden = re.compile(r"\..*|_[^=]*").fullmatch
    files = (f for f in map(Path, found) if not any(map(hidden, f.relative_to(root).parts)))
    return sorted(filter(_is_parquet, files), key=_natural_order)


class Dataset:
    """The files that `path` stands for, or the bytes of one. Both memory and Dask read from it."""

    def __init__(self, source: list[Path] | bytes, path: str, name: str) -> None:
        # Otherwise a time zone such as +05:30, in any column, makes Polars panic.
        os.environ.setdefault("POLARS_IGNORE_TIMEZONE_PARSE_ERROR", "1")
        self._name = name
        self._parts: list[Any] = source if isinstance(source, list) else [io.BytesIO(source)]
        files = source if isinstance(source, list) and source != [Path(path)] else []
        for folder in {folder for file in files for folder in file.resolve().parents}:
            if any(any(folder.glob(log)) for log in _TABLE_LOGS.split()):
                raise InputError(
                    f"{name} belongs to a table of Delta Lake, Iceberg or the like, whose files "
                    "may hold deleted rows. Export its live rows to plain Parquet files."
                )
        with self._explained():
            scan = partial(pl.scan_parquet, glob=False, hive_partitioning=False)
            scans = [scan(part) for part in self._parts]
            self.stored = scans[0].collect_schema()
            for file, one in zip(files, scans, strict=False):
                if set(one.collect_schema().names()) != set(self.stored):
                    raise InputError(f"{str(file)!r} and {str(files[0])!r} have different columns.")
            self._sizes = [n.item() for n in pl.collect_all(s.select(pl.len()) for s in scans)]
            # By position, since Polars would take a name such as "^s.*$" for a pattern.
            self._frame = scan(source).rename({old: str(i) for i, old in enumerate(self.stored)})
        if not any(self._sizes):
            raise InputError(f"{name} has no rows. Export the data again.")
        named = [_partition(file.relative_to(_root(path))) for file in files]
        #: The columns that folders such as "site=A" hold, with one cell of text for each file.
        self.folders = {
            key: pl.Series([values.get(key) for values in named], dtype=pl.String)
            for key in dict.fromkeys(itertools.chain(*named))
            if key not in self.stored
        }

    def table(self) -> Table:
        with self._explained():
            ordered = _ordered_columns(pl.read_parquet_metadata(self._parts[0]))
        names, dtypes = [*self.stored, *self.folders], self.stored.dtypes()
        orders = {i: partial(self._order, x) for i, x in enumerate(self.stored) if x in ordered}
        return Table(names, self._load, n_unloaded=sum(self._sizes), dtypes=dtypes, orders=orders)

    def _load(self, position: int) -> pl.Series:
        if position >= len(self.stored):
            cells = list(self.folders.values())[position - len(self.stored)]
            runs = zip(cells, self._sizes, strict=True)
            return pl.concat([pl.repeat(x, n, dtype=pl.String, eager=True) for x, n in runs])
        with self._explained():
            return self._frame.select(str(position)).collect().to_series()

    def _order(self, name: str) -> list[str]:
        """The levels of ordered categories, which Polars does not read."""
        refusal = f"Column {name!r} holds ordered categories. List them, lowest first, with "
        try:
            import pyarrow.parquet as pq
        except ImportError:
            raise InputError(f"{refusal}--score-levels, or run: pip install pyarrow") from None
        orders = set()
        for part in itertools.compress(self._parts, self._sizes):
            with pq.ParquetFile(part) as file:
                cells = next(file.iter_batches(1, columns=[name])).column(0)
            # Writers keep the order of words. Numbers give the same bytes in any order.
            orders.add(tuple(cells.dictionary.to_pylist()) if hasattr(cells, "dictionary") else ())
        if len(orders) > 1 or () in orders:
            raise InputError(f"{refusal}--score-levels, as the file has not kept their order.")
        return list(orders.pop())

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
            raise InputError(
                f"Cannot read {self._name} as Parquet ({str(error).splitlines()[0]}). Check that "
                "every file is whole, with the same columns. An unknown type needs a newer Polars."
            ) from None


def _ordered_columns(metadata: dict[str, str]) -> set[str]:
    """Which columns pandas' notes or the Arrow schema (a FlatBuffer) mark as ordered categories."""
    described = json.loads(metadata.get("pandas", "{}")).get("columns", [])
    names = {c["name"] for c in described if (c.get("metadata") or {}).get("ordered")}
    schema = base64.b64decode(metadata.get("ARROW:schema", "")).removeprefix(b"\xff" * 4)[4:]

    def number(at: int, code: str = "<i") -> int:
        return struct.unpack_from(code, schema, at)[0]

    def follow(at: int) -> int:
        return at + number(at)

    def field(table: int, index: int) -> int:
        slots, slot = table - number(table), 4 + 2 * index
        offset = number(slots + slot, "<H") if slot < number(slots, "<H") else 0
        return offset and table + offset

    if schema:  # Message.header, Schema.fields, Field.dictionary, DictionaryEncoding.isOrdered
        fields = follow(field(follow(field(follow(0), 2)), 1))
        for column in (follow(fields + 4 + 4 * i) for i in range(number(fields))):
            if (at := field(column, 4)) and (flag := field(follow(at), 2)) and schema[flag]:
                name = follow(field(column, 0))
                names.add(schema[name + 4 : name + 4 + number(name)].decode())
    return names


def _root(path: str) -> Path:
    """The named folder: for a pattern, the part before its first wildcard."""
    fixed = itertools.takewhile(lambda part: not glob.has_magic(part), Path(path).parts)
    return Path(path) if os.path.isdir(path) else Path(*fixed)  # noqa: PTH112


def _partition(file: Path) -> dict[str, str | None]:
    pairs = (map(unquote, part.split("=", 1)) for part in file.parent.parts if "=" in part)
    return {key: None if text == "__HIVE_DEFAULT_PARTITION__" else text for key, text in pairs}


def _is_parquet(file: Path) -> bool:
    # A pipe must not be opened, as that would use up its first bytes.
    if not file.is_file():
        return False
    with suppress(OSError), file.open("rb") as stream:
        if stream.read(len(PARQUET_SIGNATURE)) == PARQUET_SIGNATURE:
            return True
    # The suffix counts by itself, so that a damaged part is reported and not passed over.
    return file.suffix.lower() in _SUFFIXES


def _natural_order(file: Path) -> list[str | int]:
    """Put part 2 before part 10, as they were written."""
    return [int(x) if i % 2 else x for i, x in enumerate(re.split(r"([0-9]+)", str(file)))]
