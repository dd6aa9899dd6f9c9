"""Reads the user's file into a `Table`, whose columns are checked when they are asked for.

`_source` opens the file, `_read` picks the format, and each format has a module. CSV files and
workbooks are grids, in which `_layout` finds the table. `_cells` says what their text means.
"""

from rocwise._files._parquet import check_fits_memory, parquet_files
from rocwise._files._read import read_table
from rocwise._files._table import Table

__all__ = ["Table", "check_fits_memory", "parquet_files", "read_table"]
