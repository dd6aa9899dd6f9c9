"""A table of any library, as its columns by name."""

import difflib
from collections.abc import Mapping, Sequence
from typing import Any

from rocwise._messages import InputError, InputTypeError, arg, listing
from rocwise._study.columns import library_of


def check_column(argument: str, name: Any, columns: Sequence[Any]) -> None:
    if name not in columns:
        close = difflib.get_close_matches(str(name), [str(column) for column in columns], 1)
        hint = f" Did you mean {close[0]!r}?" if close else ""
        raise InputError(
            f"{arg(argument)} names the column {name!r}, which is not in the data. The columns are "
            f"{listing(columns, 40)}.{hint}"
        )


class _Frame(Mapping[Any, Any]):
    """Any library's data frame, as its native columns by name."""

    def __init__(self, frame: Any) -> None:
        self._frame = frame

    def __getitem__(self, name: Any) -> Any:
        return self._frame.get_column(name).to_native()

    def __iter__(self) -> Any:
        return iter(self._frame.columns)

    def __len__(self) -> int:
        return len(self._frame.columns)


def is_table(value: Any) -> bool:
    return isinstance(value, Mapping) or hasattr(type(value), "columns")


def columns_of(data: Any) -> Mapping[Any, Any]:
    if isinstance(data, Mapping):
        return data
    if library_of(data) == "dask":
        raise InputTypeError(
            "Only `compare` takes a Dask data frame, as `data=`. If its columns fit in memory, "
            "pass `frame.compute()`."
        )
    import narwhals as nw

    frame = nw.from_native(data, pass_through=True)
    if not isinstance(frame, nw.DataFrame | nw.LazyFrame):
        raise InputTypeError(
            f"`data` is of type {type(data).__name__}. Pass a pandas, Polars or Arrow table, or a "
            "dict of columns."
        )
    # A query runs once for all columns: another run may give its rows in another order.
    return _Frame(frame.collect() if isinstance(frame, nw.LazyFrame) else frame)
