"""Errors and warnings, and how they name what the user can change."""

import sys
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FrameType

_LISTED = 12


class BadInputError(Exception):
    """A fault that the user can mend. Any other exception is a fault of rocwise."""


class InputError(BadInputError, ValueError):
    pass


class InputTypeError(BadInputError, TypeError):
    pass


class RocwiseWarning(UserWarning):
    """Something about the data or the result that its reader should know."""


def warn(texts: Iterable[str]) -> tuple[str, ...]:
    """Warn of each distinct text at the caller's own line, and return them for the result."""
    distinct = tuple(dict.fromkeys(texts))
    for text in distinct:
        level = 1
        frame: FrameType | None = sys._getframe()
        while frame and frame.f_globals.get("__name__", "").startswith("rocwise."):
            level, frame = level + 1, frame.f_back
        warnings.warn(text, RocwiseWarning, stacklevel=level)
    return distinct


def listing(values: Iterable[object], most: int = _LISTED) -> str:
    """Quote the first few values for a message."""
    values = list(values)
    shown = ", ".join(repr(value) for value in values[:most])
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"


def _in_python(name: str) -> str:
    return "pass `data=frame.compute()`" if name == "leave_dask" else f"`{name}`"


_spelling: ContextVar[Callable[[str], str]] = ContextVar("spelling", default=_in_python)


@contextmanager
def spelling_arguments(spell: Callable[[str], str]) -> Iterator[None]:
    """Have the messages that are made within the block use another interface's names."""
    token = _spelling.set(spell)
    try:
        yield
    finally:
        _spelling.reset(token)


class _ArgumentNames:
    """`arg.boot_n` and `arg("boot_n")` are that argument's name in the interface in use.

    `arg.leave_dask` is the advice to work in memory instead.
    """

    def __call__(self, name: str) -> str:
        return _spelling.get()(name)

    def __getattr__(self, name: str) -> str:
        if name.startswith("_"):
            raise AttributeError(name)
        return self(name)


arg = _ArgumentNames()
