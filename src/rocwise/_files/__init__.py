"""Reads the user's file into a `Table`, whose columns are cast when their role is known."""

from rocwise._files.parquet import Dataset, parquet_files
from rocwise._files.read import read_table
from rocwise._files.table import Table

__all__ = ["Dataset", "Table", "parquet_files", "read_table"]
