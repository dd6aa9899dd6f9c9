"""Parquet files as a Dask data frame, with the columns that the in-memory reader finds."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import dask.dataframe as dd
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from rocwise._messages import InputError

_PARTITION_ROWS = 1_000_000
_PARTITION_CELLS = 16_000_000
_BATCH_ROWS = 65_536
_BUFFER_BYTES = 2**20


@dataclass(frozen=True)
class _Piece:
    """Some of the rows of a run of row groups."""

    file: str
    groups: range
    start: int
    stop: int
    #: The columns that the file's folders hold, as one row.
    folders: Any


def read_parquet(path: str, n_columns: int = 1) -> dd.DataFrame:
    """A file, a folder or a pattern. `n_columns`, if many will be used, makes partitions shorter.

    Dask's own reader turns integers into doubles if any is missing, and never splits a row group.
    """
    # It needs Polars, which is slow to import, and workers have no need of it.
    from rocwise._files import Dataset, Table, parquet_files

    files = parquet_files(path)
    if not files:
        raise InputError(
            f"There are no Parquet files at {path!r}, and --scheduler reads nothing else. Pass a "
            "Parquet file, folder or quoted pattern, or leave --scheduler out."
        )
    dataset = Dataset(files, path, repr(path))
    headers = dataset.table().columns
    by_file = Table(list(dataset.folders), list(dataset.folders.values()).__getitem__)
    folders = pa.table(
        [by_file.categories(name).to_arrow() for name in by_file.columns], list(dataset.folders)
    )
    most = min(_PARTITION_ROWS, _PARTITION_CELLS // n_columns)

    pieces = []
    for number, file in enumerate(files):
        metadata = pq.read_metadata(file)
        sizes = [metadata.row_group(i).num_rows for i in range(metadata.num_row_groups)]
        values = folders.take([number]) if dataset.folders else None
        # Workers may have another working directory.
        pieces += [_Piece(str(file.absolute()), *run, values) for run in _runs(sizes, most)]

    reader = _Reader(dict(zip(headers, [*dataset.stored, *dataset.folders], strict=True)))
    meta = reader.frame(pieces[0], pq.read_schema(files[0]).empty_table(), headers)
    return dd.from_map(reader, pieces, meta=meta, label="read-parquet", enforce_metadata=False)


def _runs(sizes: list[int], most: int) -> Iterator[tuple[range, int, int]]:
    """Join small row groups, and cut up those of more than twice `most` rows."""
    first = 0
    while first < len(sizes):
        last, size = first + 1, sizes[first]
        while last < len(sizes) and size + sizes[last] <= most:
            last, size = last + 1, size + sizes[last]
        step = most if size > 2 * most else max(size, 1)
        for start in range(0, size, step):
            yield range(first, last), start, min(start + step, size)
        first = last


class _Reader:
    def __init__(self, names: dict[str, str]) -> None:
        #: For each tidied header, the name in the files.
        self._names = names

    def __call__(self, piece: _Piece, columns: list[str] | None = None) -> pd.DataFrame:
        headers = list(self._names) if columns is None else columns
        try:
            return self.frame(piece, self._read(piece, headers), headers)
        except (OSError, pa.ArrowException) as error:
            raise InputError(
                f"Cannot read {piece.file!r} as Parquet ({str(error).splitlines()[0]}). Check that "
                "the file is whole, and that every worker finds it at this path."
            ) from None

    def _read(self, piece: _Piece, headers: list[str]) -> Any:
        with pq.ParquetFile(piece.file, buffer_size=_BUFFER_BYTES, pre_buffer=False) as file:
            schema = file.schema_arrow
            # Rows are counted by a stored column, even if only a folder's is wanted.
            wanted = [self._names[h] for h in headers if self._names[h] in schema.names]
            batches, position = [], 0
            for batch in file.iter_batches(
                _BATCH_ROWS, list(piece.groups), wanted or schema.names[:1], use_threads=False
            ):
                if position + len(batch) > piece.start:
                    batches.append(batch[max(0, piece.start - position) : piece.stop - position])
                position += len(batch)
                if position >= piece.stop:
                    break
        return pa.Table.from_batches(batches)

    def frame(self, piece: _Piece, table: Any, headers: list[str]) -> pd.DataFrame:
        def column(name: str) -> Any:
            if name in table.column_names:
                return table[name]
            return piece.folders[name].take(pa.repeat(0, len(table)))

        return pd.DataFrame(
            {h: pd.arrays.ArrowExtensionArray(column(self._names[h])) for h in headers}
        )
