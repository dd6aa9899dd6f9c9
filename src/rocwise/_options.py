"""Checks of the options that the public functions share, and the names of their choices."""

import math
import numbers
import os
import secrets
from collections.abc import Iterable
from typing import Any, Literal, get_args

from rocwise._messages import InputError, InputTypeError, arg, listing

Alternative = Literal["two-sided", "less", "greater"]
Focus = Literal["specificity", "sensitivity"]
SharedRows = Literal["drop", "raise", "worst", "best"]
Missing = Literal[SharedRows, "pairwise"]
BestMethod = Literal["youden", "closest-topleft"]
ProportionMethod = Literal["exact", "wilson", "jeffreys"]
Adjust = Literal["holm", "fdr"]
CurveKind = Literal["roc", "pr", "calibration", "decision"]
PlotKind = Literal[CurveKind, "forest", "differences", "distribution", "scores", "thresholds"]
BandKind = Literal["pointwise", "simultaneous"]
Method = Literal["auto", "influence", "bootstrap"]
Interval = Literal["auto", "score", "published", "wald", "logit", "percentile", "bca"]
CutoffInterval = Literal["auto", "published"]
#: The intervals that only the bootstrap can give.
FROM_REPLICATES = "percentile", "bca"

MAX_BOOT_N = 1_000_000


def check_choice(name: str, value: object, choices: Any) -> None:
    """Require one of the strings of a `Literal` type."""
    if not isinstance(value, str) or value not in get_args(choices):
        raise InputError(f"{arg(name)} is {value!r}. Choose from {listing(get_args(choices))}.")


def check_flag(name: str, value: object) -> bool:
    if type(value).__name__ not in ("bool", "bool_"):  # NumPy's, without importing it
        raise InputTypeError(f"{arg(name)} is {value!r}. Pass True or False.")
    return bool(value)


def check_number(name: str, value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise InputTypeError(f"{arg(name)} is {value!r}. Pass a number.")
    try:
        number = float(value)
    except OverflowError:
        raise InputError(f"{arg(name)} is too large. Pass a number below 1e308.") from None
    if math.isnan(number):
        raise InputError(f"{arg(name)} is NaN. Pass a number.")
    return number


def check_fraction(name: str, value: object, *, closed: bool = False) -> float:
    """Require a number between 0 and 1, the ends included only if `closed`."""
    number = check_number(name, value)
    if not (0 <= number <= 1 if closed else 0 < number < 1):
        span = "from 0 to 1" if closed else "above 0 and below 1"
        hint = f": {number / 100:g} for {number:g}%" if 1 < number < 100 else ""
        raise InputError(f"{arg(name)} is {value!r}. Pass a proportion {span}{hint}.")
    return number


def check_integer(name: str, value: object, lowest: int, highest: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise InputTypeError(f"{arg(name)} is {value!r}. Pass a whole number.")
    if not lowest <= int(value) <= highest:
        raise InputError(f"{arg(name)} is {int(value):,}. Pass from {lowest:,} to {highest:,}.")
    return int(value)


def check_pair(name: str, value: object, meaning: str) -> tuple[float, float]:
    pair = list(value) if isinstance(value, Iterable) and not isinstance(value, str) else []
    if len(pair) != 2:
        raise InputError(f"{arg(name)} is {value!r}. Pass two numbers: {meaning}.")
    return check_number(name, pair[0]), check_number(name, pair[1])


def check_boot_n(boot_n: object) -> int:
    return check_integer("boot_n", boot_n, 2, MAX_BOOT_N)


def check_seed(seed: object) -> int:
    """The given seed, or a fresh one that R's `set.seed` would take too."""
    if seed is None:
        return secrets.randbelow(2**31 - 1)
    return check_integer("seed", seed, -(2**63), 2**64 - 1)


def check_threads(threads: object) -> int:
    """The given number of threads, or that of the cores that this process may use."""
    if threads is not None:
        return check_integer("threads", threads, 1, 1024)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
