"""How kernels are compiled."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from rocwise._ranking import formulas
from rocwise._resampling.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they can do without reference counts in their inner loops.
OPTIONS = {"error_model": "numpy", "_nrt": False}

# Numba notices a change only in a kernel's own file, and kernels use code from several.
# Two versions of Numba would share file names, and could each read the other's code.
_SOURCES = [*sorted(Path(__file__).parent.glob("*.py")), Path(formulas.__file__)]
_STAMP = zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES) + numba.__version__.encode())


def inline(function: Function) -> Function:
    """Let kernels call a function, at no cost."""
    register_jitable(forceinline=True, no_cfunc_wrapper=True, **OPTIONS)(function)
    return function


def kernel(function: Function) -> Function:
    """Compile a function on first use, to run without the GIL, and keep it on disk.

    Call each kernel with one set of argument types: processes that start together then write the
    same cache files.
    """
    function.__qualname__ += f"_{_STAMP:08x}"
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **OPTIONS)(function)
    dispatcher._cache = KernelCache(function)
    return cast(Function, dispatcher)
