"""A progress bar that appears once a run proves long, and only where a person is watching."""

import sys
import time
from types import TracebackType

_QUIET_SECONDS = 1.0
_REDRAW_SECONDS = 0.2
_WIDTH = 30


class Progress:
    """Drawn with a carriage return alone, which terminals and notebooks both understand."""

    def __init__(self, label: str, total: int) -> None:
        self._label, self._total, self._done = label, total, 0
        self._started = time.monotonic()
        self._due = self._started + _QUIET_SECONDS
        self._drawn = 0

    def advance(self, steps: int = 1) -> None:
        self._done += steps
        now = time.monotonic()
        if now < self._due:
            return
        self._due = now + _REDRAW_SECONDS
        in_notebook = type(sys.stderr).__module__.startswith("ipykernel")
        if in_notebook or (sys.stderr and sys.stderr.isatty()):
            share = self._done / self._total
            bar = ("#" * round(share * _WIDTH)).ljust(_WIDTH, "-")
            left = (now - self._started) * (1 - share) / share
            self._draw(f"{self._label} [{bar}] {share:4.0%}, {left:.0f} s left")

    def _draw(self, line: str) -> None:
        print(f"\r{line:{self._drawn}}\r", end="", file=sys.stderr, flush=True)
        self._drawn = len(line)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if self._drawn:
            self._draw("")
