"""Parquet: a file, a folder or a pattern, of which only the columns asked for are loaded."""

import glob
import io
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import polars as pl

from rocwise._files._table import Table
from rocwise._messages import InputError

PARQUET_SIGNATURE = b"PAR1"
_SUFFIXES = (".parquet", ".parq", ".pq")
# What an analysis in memory needs at its peak.
_BYTES_PER_CELL = 60
_BYTES_PER_ROW = 100
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def parquet_files(path: str) -> list[Path]:
    """The Parquet files that a file name, folder or pattern stands for, in order; maybe none."""
    if path == "-":
        return []
    root = Path(path)
    # `os.path` answers False where `Path` raises, as for a name that is too long.
    if os.path.isdir(root):  # noqa: PTH112
        # Writers keep their summaries and unfinished parts under names with "_" or ".".
        found = [
            file
            for file in root.rglob("*")
            if not any(part.startswith(("_", ".")) for part in file.relative_to(root).parts)
        ]
    elif os.path.exists(root):  # noqa: PTH110
        found = [root]  # A name such as "scores[1].parquet" is no pattern.
    else:
        found = [Path(file) for file in glob.glob(path, recursive=True)]  # noqa: PTH207
    return sorted(filter(_is_parquet, found), key=_natural_order)


def check_fits_memory(path: str, n_columns: int) -> None:
    """Refuse Parquet data whose row count shows that the analysis would run out of memory."""
    files, memory = parquet_files(path), _memory()
    if not files or memory is None:
        return
    with _explained(repr(path)):
        n_rows = _scan(files).select(pl.len()).collect().item()
    needed = n_rows * (n_columns * _BYTES_PER_CELL + _BYTES_PER_ROW)
    if needed > memory:
        raise InputError(
            f"{path!r} has {n_rows:,} rows, which need about {needed / 2**30:,.1f} GiB of memory, "
            f"and there are {memory / 2**30:,.1f} GiB. Pass --scheduler local to work through "
            "them in parts."
        )


def read_parquet(source: list[Path] | bytes, name: str, *, partitioned: bool) -> Table:
    """Read the names of the columns now, and their values on request."""
    with _explained(name):
        frame = _scan(source, partitioned=partitioned)
        schema = frame.collect_schema()
        if frame.select(pl.len()).collect().item() == 0:
            raise InputError(f"{name} has no rows. Export the data again.")

    def load(position: int) -> pl.Series:
        with _explained(name):
            cells = frame.select(pl.nth(position)).collect().to_series()
            if cells.dtype == pl.Categorical:
                return _with_order(cells, source)
            return cells

    return Table(schema.names(), load)


def _with_order(cells: pl.Series, source: list[Path] | bytes) -> pl.Series:
    """Restore the order of pandas' and R's ordered categories, which Polars does not read."""
    import pyarrow.parquet as pq

    with pq.ParquetFile(source[0] if isinstance(source, list) else io.BytesIO(source)) as file:
        if not getattr(file.schema_arrow.field(cells.name).type, "ordered", False):
            return cells
        column = file.read([cells.name]).column(0).combine_chunks()
    return cells.cast(pl.String).cast(pl.Enum(column.dictionary.to_pylist()))


def _scan(source: list[Path] | bytes, *, partitioned: bool = False) -> pl.LazyFrame:
    # In a data set, folders such as "site=A" hold a column's values.
    return pl.scan_parquet(source, glob=False, hive_partitioning=partitioned)


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(
            f"Cannot read {name} as Parquet ({str(error).splitlines()[0]}). Check that every file "
            "is whole and readable, and has the same columns."
        ) from None


def _is_parquet(file: Path) -> bool:
    # A pipe must not be opened, as that would use up its first bytes.
    if not file.is_file():
        return False
    # The suffix counts by itself, so that a damaged part is reported and not passed over.
    if file.suffix.lower() in _SUFFIXES:
        return True
    with suppress(OSError), file.open("rb") as stream:
        return stream.read(len(PARQUET_SIGNATURE)) == PARQUET_SIGNATURE
    return False


def _natural_order(file: Path) -> list[str | int]:
    """Put part 2 before part 10, as they were written."""
    pieces = re.split(r"([0-9]+)", str(file))
    return [int(piece) if i % 2 else piece for i, piece in enumerate(pieces)]


def _memory() -> int | None:
    """The bytes of memory of the machine or its container, where the system tells."""
    limits = []
    if hasattr(os, "sysconf"):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for file in _CGROUP_LIMITS:
        with suppress(OSError, ValueError):  # Absent, or "max".
            limits.append(int(Path(file).read_text()))
    return min(limits, default=None)
