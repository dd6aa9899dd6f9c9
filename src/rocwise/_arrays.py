"""The kinds of array that pass between modules."""

import functools
from collections.abc import Callable
from itertools import accumulate, pairwise, starmap
from typing import Any, ParamSpec, TypeVar

import numpy as np
from numpy.typing import NDArray

from rocwise._lazy import lazy

Array = NDArray[Any]
Bools = NDArray[np.bool_]
Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
#: The lower and the upper limits.
Limits = tuple[Floats, Floats]
#: The least and the greatest value that something can take.
Bounds = tuple[float, float]

#: Spreads and differences below this are rounding errors.
NOISE = 1e-13

#: Up to this many runs, a loop over them is faster than an array as long as all of them.
_FEW_RUNS = 4


Given = ParamSpec("Given")
Outcome = TypeVar("Outcome")


def quietly(function: Callable[Given, Outcome]) -> Callable[Given, Outcome]:
    """Let NaN and infinity arise without NumPy's warnings, in whichever thread it is called."""

    @functools.wraps(function)
    def quiet(*arguments: Given.args, **options: Given.kwargs) -> Outcome:
        with np.errstate(all="ignore"):
            return function(*arguments, **options)

    return quiet


class Runs:
    """Consecutive stretches of an array's last axis, such as each segment's rows."""

    def __init__(self, lengths: Indices) -> None:
        self.lengths = lengths

    def __len__(self) -> int:
        return self.lengths.size

    @lazy
    def ends(self) -> Indices:
        return self.lengths.cumsum()

    @lazy
    def starts(self) -> Indices:
        return self.ends - self.lengths

    @lazy
    def slices(self) -> list[slice]:
        return list(starmap(slice, pairwise(accumulate(self.lengths.tolist(), initial=0))))

    def sums(self, values: Array) -> Floats:
        if len(self) == 1 and values.dtype == np.float64:
            return np.add.reduce(values, -1, keepdims=True)
        sums = np.zeros((*values.shape[:-1], len(self)))
        if len(self) > _FEW_RUNS:
            filled = self.lengths > 0
            sums[..., filled] = np.add.reduceat(values, self.starts[filled], -1, np.float64)
            return sums
        flags = values.ndim == 1 and values.dtype == bool
        for place, run in enumerate(self.slices):
            sums[..., place] = np.count_nonzero(values[run]) if flags else values[..., run].sum(-1)
        return sums

    def sums_of_squares(self, lines: Floats) -> Floats:
        if len(self) > _FEW_RUNS:
            return self.sums(lines * lines)
        return np.array(
            [np.einsum("ij,ij->i", lines[:, run], lines[:, run]) for run in self.slices]
        ).T

    def spread(self, of_runs: Array) -> Array:
        """Each run's value at all its places. That of a lone run is left to broadcast."""
        return of_runs if len(self) == 1 else of_runs.repeat(self.lengths, axis=-1)

    def update(self, values: Floats, operation: np.ufunc, of_runs: Floats) -> None:
        """Combine each run of `values` with its own operand, in place."""
        if len(self) > _FEW_RUNS:
            operation(values, self.spread(of_runs), out=values)
            return
        for place, run in enumerate(self.slices):
            operation(values[..., run], of_runs[..., place, None], out=values[..., run])
