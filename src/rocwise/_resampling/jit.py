"""How kernels are compiled and cached."""

import functools
import sys
import threading
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

from rocwise._metrics import formulas

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they can do without reference counts in their inner loops.
OPTIONS = {"error_model": "numpy", "_nrt": False}

# Numba notices a change only in a kernel's own file, and kernels use code from several.
_SOURCES = [*sorted(Path(__file__).parent.glob("*.py")), Path(formulas.__file__)]
_STAMP = zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES))

_told = threading.Lock()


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
    compile_with = functools.partial(numba.njit, nogil=True, no_cfunc_wrapper=True, **OPTIONS)
    try:
        dispatcher = compile_with(cache=True)(function)
    except RuntimeError:  # Neither the package's folder nor the user's cache is writable.
        dispatcher = compile_with()(function)
    numba.core.event.register("numba:compile", _Announcer(dispatcher))
    return cast(Function, dispatcher)


class _Announcer(numba.core.event.Listener):  # type: ignore[misc]
    """Says why the first run pauses. Loading from the cache raises no event."""

    def __init__(self, dispatcher: Any) -> None:
        self.dispatcher = dispatcher

    def on_start(self, event: Any) -> None:
        if event.data["dispatcher"] is self.dispatcher and _told.acquire(blocking=False):
            kept = self.dispatcher.stats.cache_path is not None
            later = "Later runs start at once" if kept else "Set NUMBA_CACHE_DIR to keep it"
            print(
                f"rocwise: compiling the resampling code for this machine, which takes a few "
                f"seconds. {later}.",
                file=sys.stderr,
                flush=True,
            )

    def on_end(self, event: Any) -> None:
        pass
