"""Keeps compiled kernels on disk. Whatever goes wrong there only means compiling again."""

import pickle
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba.core import caching, serialize

_COMPILING = (
    "compiling the resampling code for this machine, which takes a few seconds. Once it is kept, "
    "runs start at once."
)
_told: set[str] = set()


class _CheckedCode(caching.CompileResultCacheImpl):  # type: ignore[misc]
    """Adds zlib's checksum. Garbled machine code would otherwise be loaded and run."""

    def reduce(self, compiled: Any) -> bytes:
        return zlib.compress(serialize.dumps(super().reduce(compiled)))

    def rebuild(self, context: Any, stored: bytes) -> Any:
        return super().rebuild(context, pickle.loads(zlib.decompress(stored)))


class _Files(caching.FunctionCache):  # type: ignore[misc]
    _impl_class = _CheckedCode


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """Stands in for a dispatcher's cache, which raises whatever a bad file or disk causes."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    def load_overload(self, signature: Any, context: Any) -> Any:
        compiled = None
        try:
            compiled = _Files(self._function).load_overload(signature, context)
        except Exception:  # Unpickling a damaged file can raise anything.
            self._forget()
        if compiled is None:
            _tell_once(_COMPILING)
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        try:
            _Files(self._function).save_overload(signature, compiled)
        except Exception:
            self._forget()
            _tell_once(
                "the compiled code could not be kept. Set NUMBA_CACHE_DIR to a folder that can be "
                "written and has room."
            )

    def _forget(self) -> None:
        """Empty the index, so that the next save starts afresh."""
        with suppress(OSError, RuntimeError):  # The latter if no folder can be written.
            _Files(self._function).flush()


def announce_next_pause() -> None:
    """Called when a job is done, since the next one may need other kernels."""
    _told.discard(_COMPILING)


def _tell_once(message: str) -> None:
    if message not in _told and sys.stderr:
        _told.add(message)
        with suppress(OSError):  # Standard error may be a file on the same full disk.
            print(f"rocwise: {message}", file=sys.stderr, flush=True)
