"""One column of any library, as NumPy arrays. The caller's data is never written to."""

import numbers
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
from decimal import Decimal
from typing import Any, Literal

import numpy as np

from rocwise._arrays import Array, Bools
from rocwise._messages import InputError, InputTypeError
from rocwise._ranking.ranking import last_of_run
from rocwise._ranking.sort import order_keys, to_keys

_EXACT_INTEGERS = 2.0**53
_FEW = 4


@dataclass(frozen=True)
class Column:
    """Numbers, or codes into `levels`. Where `missing` is set, `values` mean nothing.

    Levels are in the order of a "category" or an "ordered" one, and in no order for "text". Numbers
    that no NumPy type holds exactly are "ordered" levels.
    """

    values: Array
    missing: Bools | None = None
    levels: list[Any] | None = None
    kind: Literal["number", "text", "category", "ordered"] = "number"

    def __len__(self) -> int:
        return self.values.size

    def present(self) -> Array:
        return self.values if self.missing is None else self.values[~self.missing]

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
        return Column(codes, self.missing, levels, self.kind)


def library_of(value: object) -> str:
    """The package that defines the value's class, or the nearest known one that it extends."""
    for kind in type(value).__mro__:
        if (package := kind.__module__.partition(".")[0]) in ("pandas", "polars", "pyarrow"):
            return package
    return type(value).__module__.partition(".")[0]


def to_column(what: str, given: Any) -> Column:
    """Convert a vector. `what` names it in messages."""
    if type(given) is np.ndarray:
        return _from_numpy(what, given)
    if isinstance(given, str | bytes | Mapping | Set) or not isinstance(given, Iterable):
        raise InputTypeError(
            f"{what} is of type {type(given).__name__}. Pass a vector with one value a row, or a "
            "column's name together with `data=`."
        )
    if isinstance(given, np.ma.MaskedArray):
        column = _from_numpy(what, np.asarray(given.data))
        hidden = np.ma.getmaskarray(given).ravel()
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
        return _from_list(what, np.where(np.isnat(array), "", array.astype(str)).tolist())
    if kind in "US":
        return _from_fixed_text(what, array)
    return _from_list(what, array.tolist())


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
    return _from_levels(what, codes, levels)


def _from_list(what: str, items: list[Any]) -> Column:
    if not items or not isinstance(items[0], str):
        kinds = set(map(type, items))
        if kinds == {bool} or kinds == {int} or kinds == {float}:
            try:
                return _from_numpy(what, np.fromiter(items, kinds.pop(), len(items)))
            except OverflowError:
                pass
        elif kinds <= {float, int, type(None), np.float64, np.float32, np.int64}:
            try:
                array = np.array(items, np.float64)
                if not (np.abs(array) >= _EXACT_INTEGERS).any():
                    return _from_numpy(what, array)
            except OverflowError:
                pass
    try:
        places = {item: code for code, item in enumerate(dict.fromkeys(items))}
    except TypeError:
        raise InputError(f"{what} holds lists or arrays. Pass one value a row.") from None
    codes = np.fromiter(map(places.__getitem__, items), np.intp, len(items))
    return _from_levels(what, codes, list(places))


def _is_missing(value: Any) -> bool:
    if isinstance(value, str):
        return not value.strip()
    return value is None or type(value).__name__ == "NAType" or bool(value != value)


def _plain(value: Any) -> Any:
    value = value.item() if isinstance(value, np.generic) else value
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else value


def _from_levels(what: str, codes: Array, levels: list[Any], kind: Any = "text") -> Column:
    """Finish a coded column: find its missing levels, and see whether the rest are numbers."""
    if not all(type(level) is str for level in levels):
        levels = [_plain(level) for level in levels]
    absent = np.fromiter(map(_is_missing, levels), bool, len(levels))
    missing = _if_any(absent[codes]) if absent.any() else None
    real = [level for level, gone in zip(levels, absent.tolist(), strict=True) if not gone]
    if kind != "text" or not all(isinstance(level, numbers.Real | Decimal) for level in real):
        if len(real) < len(levels):
            codes = np.maximum((~absent).cumsum() - 1, 0).take(codes)
        return Column(codes, missing, real, kind)
    for dtype in (bool, np.int64, np.float64)[0 if set(map(type, real)) == {bool} else 1 :]:
        table = np.zeros(len(levels), dtype)
        try:
            with np.errstate(over="ignore"):
                table[~absent] = real
        except OverflowError:
            continue
        held = table[~absent].tolist()
        # Decimals such as 0.1 are not doubles, but rank the same if they stay distinct.
        if held == real or (dtype is np.float64 and len(set(held)) == len(real)):
            return Column(table[codes], missing)
    ascending = sorted(real)
    ranks = np.zeros(len(levels), np.intp)
    ranks[np.flatnonzero(~absent)[sorted(range(len(real)), key=real.__getitem__)]] = range(
        len(real)
    )
    return Column(ranks[codes], missing, ascending, "ordered")


def _from_pandas(what: str, series: Any) -> Column:
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        return _from_numpy(what, series.to_numpy())
    if dtype.name == "category":
        codes = np.asarray(getattr(series, "cat", series).codes)
        kind = "ordered" if dtype.ordered else "category"
        # A missing value's code is -1.
        return _from_levels(what, codes + np.intp(1), [None, *dtype.categories.tolist()], kind)
    if hasattr(dtype, "pyarrow_dtype"):
        return _from_arrow(what, getattr(series, "array", series).__arrow_array__())
    if dtype.kind in "biuf" and hasattr(dtype, "numpy_dtype"):
        values = series.to_numpy(dtype=dtype.numpy_dtype, na_value=0)
        return to_column(what, np.ma.MaskedArray(values, np.asarray(series.isna())))
    codes, levels = series.factorize()
    return _from_levels(what, codes + 1, [None, *levels.tolist()])


def _from_arrow(what: str, array: Any) -> Column:
    import polars as pl

    if not hasattr(array.type, "ordered"):
        return _from_polars(what, pl.Series(array))
    whole = array.unify_dictionaries().combine_chunks() if hasattr(array, "chunks") else array
    codes = whole.indices.cast("int64").fill_null(-1).to_numpy() + 1
    kind = "ordered" if array.type.ordered else "category"
    return _from_levels(what, codes, [None, *whole.dictionary.to_pylist()], kind)


def _from_polars(what: str, series: Any) -> Column:
    import polars as pl

    dtype = series.dtype
    if dtype.is_float() or (dtype in (pl.Boolean, *_narrow_integers()) and not series.has_nulls()):
        return _from_numpy(what, series.to_numpy())
    if dtype == pl.Categorical or dtype.is_temporal():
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
    names = [*series.dtype.categories.to_list(), None]
    codes = values if missing is None else np.where(missing, np.intp(len(names) - 1), values)
    return _from_levels(what, codes, names, "text" if dtype == pl.String else "ordered")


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
    order, keys = order_keys(to_keys(values, lower=True))
    last = last_of_run(keys)
    codes = np.empty(values.size, np.intp)
    codes[order] = last.cumsum() - last
    return codes, values[order[last]].tolist()
