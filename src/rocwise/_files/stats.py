"""SPSS, Stata and SAS files."""

from pathlib import Path

import polars as pl

from rocwise._files.table import Table
from rocwise._messages import InputError

STATS_KINDS = {"sav": "sav", "zsav": "sav", "dta": "dta", "sas7bdat": "sas7bdat", "xpt": "xport"}


def read_stats(path: Path, name: str, encoding: str | None) -> Table:
    """Read codes and their value labels. Values that the file declares missing become null."""
    try:
        import pyreadstat
    except ImportError:
        raise InputError(
            f"{name} is an SPSS, Stata or SAS file, which needs an extra. Run: "
            "pip install 'rocwise[stats-files]'"
        ) from None

    read = getattr(pyreadstat, f"read_{STATS_KINDS[path.suffix[1:].lower()]}")
    try:
        frame, metadata = read(str(path), encoding=encoding, output_format="polars")
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise InputError(
            f"Cannot read {name} ({error}). Save it again or, if its text is at fault, pass "
            "--encoding."
        ) from None
    if frame.is_empty():
        raise InputError(f"{name} has no rows. Export the data again.")
    # The reader widens floats, so that 0.7 would fall below a threshold of 0.7.
    narrow = [name for name, kind in metadata.readstat_variable_types.items() if kind == "float"]
    frame = frame.cast({name: pl.Float32 for name in narrow if frame[name].dtype.is_float()})
    labels = {frame.columns.index(k): v for k, v in metadata.variable_value_labels.items()}
    return Table(frame.columns, frame.to_series, value_labels=labels)
