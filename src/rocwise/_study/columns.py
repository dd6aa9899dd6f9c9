"""One column of any library, as NumPy arrays. The caller's data is never written to."""

import numbers
from collections.abc import Callable, Iterable, Mapping, Set
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, time, timedelta
from decimal import Decimal
from functools import partial
from typing import Any, Literal
from zoneinfo import ZoneInfo

import numpy as np

from rocwise._arrays import Array, Bools, Indices
from rocwise._messages import InputError, InputTypeError
from rocwise._ranking.ranking import last_of_run
from rocwise._ranking.sort import order_keys, to_keys
from rocwise._study.times import clock_names, time_names, zoned_names

_EXACT_INTEGERS = 2.0**53
_FEW = 4
_TIMES = datetime, time
_ARROW_TEXT = "string", "large_string", "string_view"

Kind = Literal["number", "text", "category", "ordered"]


@dataclass(frozen=True)
class Column:
    """Numbers, or codes into `levels`. Where `missing` is set, `values` mean nothing.

    Levels are in the order of a "category" or an "ordered" one, and in no order for "text". Numbers
    that no NumPy type holds exactly are "ordered" levels.
    """

    values: Array
    missing: Bools | None = None
    levels: list[Any] | None = None
    kind: Kind = "number"
    #: What the user calls it.
    name: str = ""

    def __len__(self) -> int:
        return self.values.size

    def present(self) -> Array:
        return self.values if self.missing is None else self.values[~self.missing]

    def named(self, name: str) -> "Column":
        return Column(self.values, self.missing, self.levels, self.kind, name)

    def take(self, rows: Indices) -> "Column":
        missing = None if self.missing is None else self.missing.take(rows)
        return replace(self, values=self.values.take(rows), missing=missing)

    def tolist(self) -> list[Any]:
        """Each row's number or level, or None."""
        gaps = [False] * len(self) if self.missing is None else self.missing.tolist()
        return [
            None if gap else value if self.levels is None else self.levels[value]
            for value, gap in zip(self.values.tolist(), gaps, strict=True)
        ]

    def to_numpy(self) -> Array:
        """Numbers, with NaN for a missing one; or else objects, with None."""
        if self.levels is None:
            missing = self.missing
            return self.values if missing is None else np.where(missing, np.nan, self.values)
        return np.array(self.tolist(), object)

    def coded(self) -> "Column":
        """The same column as codes, into only the levels that occur. Numbers ascend."""
        present = self.present()
        if self.levels is None:
            codes, levels = _code_numbers(present)
        else:
            used = np.flatnonzero(np.bincount(present, minlength=len(self.levels)))
            if used.size == len(self.levels):
                return self
            codes, levels = used.searchsorted(present), [self.levels[code] for code in used]
        if self.missing is not None:
            spread = np.zeros(len(self), codes.dtype)
            spread[~self.missing] = codes
            codes = spread
        return Column(codes, self.missing, levels, self.kind, self.name)


def library_of(value: object) -> str:
    """The package that defines the value's class, or the nearest known one that it extends."""
    for kind in type(value).__mro__:
        if (package := kind.__module__.partition(".")[0]) in ("pandas", "polars", "pyarrow"):
            return package
    return type(value).__module__.partition(".")[0]


def to_column(what: str, given: Any) -> Column:
    """Convert a vector of labels, scores or weights. `what` names it in messages."""
    column = read_column(what, given)
    if column.levels is None:
        return column
    if bytes in set(map(type, column.levels)):
        column = _from_levels(
            column.values, list(map(decoded, column.levels)), column.kind, column.missing
        )
    return as_numbers(column)


def read_column(what: str, given: Any) -> Column:
    """Convert a vector, and keep apart all the values that differ in it, as ids need."""
    if type(given) is np.ndarray:
        return _from_numpy(what, given)
    if isinstance(given, str | bytes | Mapping | Set) or not isinstance(given, Iterable):
        raise InputTypeError(
            f"{what} is of type {type(given).__name__}. Pass a vector with one value a row, or a "
            "column's name together with `data=`."
        )
    if isinstance(given, np.ma.MaskedArray):
        column = _from_numpy(what, np.asarray(given.data))
        hidden = np.ma.getmaskarray(given).flatten()
        hidden = hidden if column.missing is None else hidden | column.missing
        return Column(column.values, _if_any(hidden), column.levels, column.kind)
    if not hasattr(given, "columns"):
        reader = _READERS.get(library_of(given))
        if reader:
            return reader(what, given)
    if hasattr(given, "__array__"):
        return _from_numpy(what, np.asarray(given))
    return _from_list(what, given if isinstance(given, list) else list(given))


def _if_any(missing: Bools) -> Bools | None:
    return missing if missing.any() else None


def _from_numpy(what: str, array: Array) -> Column:
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.ndim != 1:
        raise InputError(f"{what} has the shape {array.shape}. Pass a vector, one value a row.")
    kind = array.dtype.kind
    if kind in "biu":
        return Column(array if array.dtype.isnative else array.astype(array.dtype.newbyteorder()))
    if kind == "f" and array.itemsize <= 8:
        return Column(array, _if_any(np.isnan(array)))
    if kind in "mM":
        return _from_times(array)
    if kind in "US":
        return _from_fixed_text(what, array)
    return _from_list(what, array.tolist())


def _from_times(array: Array, name: Callable[[Array], list[str]] = time_names) -> Column:
    ticks = Column(array.astype(np.int64), _if_any(np.isnat(array))).coded()
    names = name(np.array(ticks.levels, np.int64).astype(array.dtype.newbyteorder("=")))
    return Column(ticks.values, ticks.missing, names, "category")


def _from_fixed_text(what: str, array: Array) -> Column:
    """Labels have few values, and comparing with each is much faster than hashing every row."""
    codes, left = np.zeros(array.size, np.uint8), np.ones(array.size, bool)
    levels: list[Any] = []
    while left.any():
        if len(levels) == _FEW:
            return _from_list(what, array.tolist())
        level = array[left.argmax()]
        codes += left if levels else False
        left &= array != level
        levels.append(level.item())
    return _from_levels(codes, levels)


def _from_list(what: str, items: list[Any]) -> Column:
    kinds = set(map(type, items))
    with suppress(OverflowError):
        if kinds == {bool} or kinds == {int} or kinds == {float}:
            return _from_numpy(what, np.fromiter(items, type(items[0]), len(items)))
        if kinds <= {float, int, type(None), np.float64, np.float32, np.int64}:
            array = np.array(items, np.float64)
            if not (np.abs(array) >= _EXACT_INTEGERS).any():
                return _from_numpy(what, array)
    if {kind.__name__ for kind in kinds} == {"Timestamp"} and not any(x.tzinfo for x in items):
        return _from_times(np.array([item.to_datetime64() for item in items]))
    if times := kinds & {datetime, timedelta}:
        naive = not any(getattr(item, "tzinfo", None) for item in items)
        if naive and len(kinds - {type(None)}) == 1:
            return _from_times(np.array(items, "M8[us]" if datetime in times else "m8[us]"))
    if any(issubclass(kind, np.generic) for kind in kinds):
        items = list(map(_plain, items))
    keys = items
    if any(issubclass(kind, bool | np.bool_ | datetime | time) for kind in kinds):
        keys = list(map(identity, items))
    try:
        places = {key: code for code, key in enumerate(dict.fromkeys(keys))}
    except TypeError:
        raise InputError(f"{what} holds lists or arrays. Pass one value a row.") from None
    codes = np.fromiter(map(places.__getitem__, keys), np.intp, len(keys))
    levels = places if keys is items else dict(zip(keys, items, strict=True)).values()
    return _from_levels(codes, list(levels))


def identity(value: Any) -> Any:
    """A key that keeps True from 1, and apart the two times of 1:30 when the clocks go back."""
    if isinstance(value, bool):
        return "bool", value
    if isinstance(value, _TIMES) and value.tzinfo:
        return "time", value.isoformat()
    return value


def _is_missing(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    if isinstance(value, bytes):
        return not value
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def _plain(value: Any) -> Any:
    if isinstance(value, np.datetime64 | np.timedelta64):
        return None if np.isnat(value) else time_names(np.array([value]))[0]
    return value.item() if isinstance(value, np.generic) else value


def decoded(value: Any) -> Any:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else value


def _from_levels(
    codes: Array, levels: list[Any], kind: Kind = "text", missing: Bools | None = None
) -> Column:
    """Finish a coded column: the rows of a level such as None or "" are missing too."""
    absent = np.fromiter(map(_is_missing, levels), bool, len(levels))
    if not absent.any():
        return Column(codes, missing, levels, kind)
    missing = absent[codes] if missing is None else absent[codes] | missing
    real = [level for level, gone in zip(levels, absent.tolist(), strict=True) if not gone]
    return Column(np.maximum((~absent).cumsum() - 1, 0).take(codes), _if_any(missing), real, kind)


def as_numbers(column: Column) -> Column:
    """The column's numbers, if its levels are all numbers and are not categories."""
    levels = column.levels or []
    if column.kind != "text" or not all(isinstance(x, numbers.Real | Decimal) for x in levels):
        return column
    if not levels:
        return Column(np.zeros(len(column), np.int64), column.missing)
    for dtype in (bool, np.int64, np.float64)[0 if set(map(type, levels)) == {bool} else 1 :]:
        try:
            with np.errstate(over="ignore", invalid="ignore"):
                table = np.array(levels, dtype)
        except OverflowError:
            continue
        held = table.tolist()
        # Decimals such as 0.1 are not doubles, but rank the same if they stay distinct.
        if held == levels or (dtype is np.float64 and len(set(held)) == len(set(levels))):
            return Column(table[column.values], column.missing)
    places = {level: place for place, level in enumerate(sorted(set(levels)))}
    ranks = np.array([places[level] for level in levels], np.intp)
    return Column(ranks[column.values], column.missing, list(places), "ordered")


def _from_dictionary(what: str, codes: Array, entries: Any, kind: Kind) -> Column:
    """`codes` are positions in the vector `entries`, or -1 where a value is missing."""
    levels = read_column(what, entries).tolist()
    return _from_levels(codes.astype(np.intp) + 1, [None, *levels], kind)


def _from_pandas(what: str, series: Any) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype) or getattr(dtype, "storage", None) == "python":
        return _from_numpy(what, series.to_numpy())
    if dtype.name == "category":
        codes = np.asarray(getattr(series, "cat", series).codes)
        kind: Kind = "ordered" if dtype.ordered else "category"
        return _from_dictionary(what, codes, dtype.categories, kind)
    if hasattr(dtype, "pyarrow_dtype"):
        return _from_arrow(what, getattr(series, "array", series).__arrow_array__())
    if hasattr(dtype, "tz"):
        return _from_times(series.to_numpy(f"M8[{dtype.unit}]"), partial(zoned_names, dtype.tz))
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        values = series.to_numpy(dtype=dtype.numpy_dtype, na_value=0)
        return read_column(what, np.ma.MaskedArray(values, np.asarray(series.isna())))
    codes, levels = series.factorize()
    return _from_dictionary(what, codes, levels.tolist(), "text")


def _from_arrow(what: str, array: Any) -> Column:
    import polars as pl
    from pyarrow import scalar, timestamp, types

    dtype = array.type
    if types.is_dictionary(dtype):
        whole = array.unify_dictionaries().combine_chunks() if hasattr(array, "chunks") else array
        codes = whole.indices.cast("int64").fill_null(-1).to_numpy()
        kind: Kind = "ordered" if dtype.ordered else "category"
        return _from_dictionary(what, codes, whole.dictionary, kind)
    if getattr(dtype, "extension_name", "").startswith("pandas."):  # periods and intervals
        return _from_pandas(what, array.to_pandas())
    if types.is_time(dtype):
        ticks = array.cast("time64[ns]").cast("int64").cast("duration[ns]")
        return _from_times(np.asarray(ticks), clock_names)
    if getattr(dtype, "tz", None):
        zone = scalar(0, timestamp("s", dtype.tz)).as_py().tzinfo
        return _from_times(np.asarray(array), partial(zoned_names, zone))
    if types.is_timestamp(dtype) or types.is_date(dtype) or types.is_duration(dtype):
        return _from_times(np.asarray(array))
    plain = types.is_integer, types.is_floating, types.is_boolean
    if any(is_plain(dtype) for is_plain in plain) or str(dtype) in _ARROW_TEXT:
        return _from_polars(what, pl.Series(array))
    return _from_list(what, array.to_pylist())


def _from_polars(what: str, series: Any) -> Column:
    import polars as pl

    series = series.alias("")  # Polars takes a name such as "^s.*$" for a pattern.
    dtype = series.dtype
    if dtype.is_float() or (dtype in (pl.Boolean, *_narrow_integers()) and not series.has_nulls()):
        return _from_numpy(what, series.to_numpy())
    if dtype == pl.Time:
        return _from_times(series.to_physical().cast(pl.Duration("ns")).to_numpy(), clock_names)
    if zone := getattr(dtype, "time_zone", None):
        return _from_times(series.to_numpy(), partial(zoned_names, ZoneInfo(zone)))
    if dtype.is_temporal():
        return _from_times(series.to_numpy())
    if dtype == pl.Categorical:
        series, dtype = series.cast(pl.String), pl.String
    if dtype == pl.String:
        levels = series.unique(maintain_order=True).drop_nulls()
        series = series.cast(pl.Enum(levels))
    elif dtype not in (pl.Enum, *_narrow_integers()):
        return _from_list(what, series.to_list())
    physical, missing = series.to_physical(), None
    if physical.has_nulls():
        missing = physical.is_null().to_numpy()
        physical = physical.clone().scatter(np.flatnonzero(missing), 0)
    values = physical.to_numpy()
    if series.dtype != pl.Enum:
        return Column(values, missing)
    kind: Kind = "text" if dtype == pl.String else "ordered"
    return _from_levels(values, series.dtype.categories.to_list(), kind, missing)


def _narrow_integers() -> tuple[Any, ...]:
    import polars as pl

    return pl.Int8, pl.Int16, pl.Int32, pl.Int64, pl.UInt8, pl.UInt16, pl.UInt32, pl.UInt64


_READERS = {"pandas": _from_pandas, "polars": _from_polars, "pyarrow": _from_arrow}


def _code_numbers(values: Array) -> tuple[Array, list[Any]]:
    if not values.size:
        return np.empty(0, np.intp), []
    if values.dtype == bool and 0 < np.count_nonzero(values) < values.size:
        return values.astype(np.uint8), [False, True]
    low, high = values.min(), values.max()
    if low == high:
        return np.zeros(values.size, np.uint8), [low.item()]
    is_high = values == high
    if np.count_nonzero(is_high) + np.count_nonzero(values == low) == values.size:
        return is_high.view(np.uint8), [low.item(), high.item()]
    if values.dtype.kind == "i" and int(high) - int(low) < values.size:
        offsets = values.astype(np.intp) - low
        used = np.bincount(offsets) > 0
        return (used.cumsum() - 1).take(offsets), (np.flatnonzero(used) + int(low)).tolist()
    order, keys = order_keys(to_keys(values, lower=True))
    last = last_of_run(keys)
    codes = np.empty(values.size, np.intp)
    codes[order] = last.cumsum() - last
    return codes, values[order[last]].tolist()
