"""Numbers as people read them."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from rocwise._messages import InputError, arg

_DIGITS: ContextVar[int | None] = ContextVar("digits", default=None)
_MOST_DIGITS = 12


def check_digits(digits: int | None) -> None:
    if digits is not None and digits not in range(1, _MOST_DIGITS + 1):
        raise InputError(
            f"{arg.digits} is {digits!r}. Pass a whole number from 1 to {_MOST_DIGITS}."
        )


@contextmanager
def rounding(digits: int | None) -> Iterator[None]:
    """Within it, estimates have so many decimals, and percentages two fewer."""
    check_digits(digits)
    token = _DIGITS.set(digits and int(digits))
    try:
        yield
    finally:
        _DIGITS.reset(token)


def _fixed(value: Any, digits: int) -> str:
    """A value that rounds to zero keeps its sign, which may be the verdict."""
    if value is None or math.isnan(value):
        return "undefined"
    return f"{value + 0.0:.{digits}f}" if abs(value) < 1e6 else f"{value:.4g}"


def number(value: Any, digits: int = 4) -> str:
    """With more decimals, where so few would hide a small number's digits."""
    if value is None:
        return ""
    return _fixed(value, _DIGITS.get() or max(digits, _decimals_to_show(value)))


def _decimals_to_show(size: float) -> int:
    """The first digit of a size that is no rounding error."""
    return -math.floor(math.log10(abs(size))) if 1e-10 < abs(size) < 1 else 0


def span(lower: Any, upper: Any, digits: int = 4) -> str:
    if lower is None or upper is None:
        return ""
    return (
        "undefined"
        if math.isnan(lower + 0.0) or math.isnan(upper)
        else f"{number(lower, digits)} to {number(upper, digits)}"
    )


def with_span(estimate: Any, lower: Any = None, upper: Any = None, *, percent: bool = False) -> str:
    """As in "0.812 (0.750 to 0.861)" or "81.2% (75.0 to 86.1)". Narrow limits get more digits."""
    limited = lower is not None and upper is not None and not math.isnan(upper - lower)
    digits = _DIGITS.get() or max(3, _decimals_to_show((upper - lower) / 4) if limited else 0)
    if not _DIGITS.get() and not percent and 10 <= abs(estimate or 0) < math.inf:
        digits -= 2
    scale, digits, unit = (100, max(digits - 2, 0), "%") if percent else (1, digits, "")
    if estimate is None or math.isnan(estimate):
        return "undefined"
    text = _fixed(estimate * scale, digits) + unit
    return (
        f"{text} ({_fixed(lower * scale, digits)} to {_fixed(upper * scale, digits)})"
        if limited
        else text
    )


def p_text(value: float | None) -> str:
    """Three decimals; or four if it is small, or if three would hide its side of 0.05."""
    if value is None:
        return ""
    return (
        "<0.0001"
        if value < 1e-4
        else f"{value:.{4 if value < 0.01 or round(value, 3) == 0.05 else 3}f}"
    )


def level_text(conf_level: float) -> str:
    return f"{100 * conf_level:.10g}%"


def count_text(count: float | None) -> str:
    return "" if count is None else f"{count:,.15g}"
