"""The one category of warning."""

import sys
import warnings
from collections.abc import Iterable
from types import FrameType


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
