"""`--margin`: one number, or words such as sensitivity=0.02."""

import re
from collections.abc import Sequence
from pathlib import Path

from cyclopts import Parameter

from rocwise._messages import InputError

Margins = Parameter(json_list=False)
_NAMED = re.compile(r"\w+=[-+.\deE]+")


def spread_margins(arguments: Sequence[str]) -> list[str]:
    """Give each named margin its own option. One that took any words would swallow the file."""
    words: list[str] = []
    for word in arguments:
        follows = words[-2:-1] == ["--margin"] or "".join(words[-1:]).startswith("--margin=")
        words += (
            ["--margin", word]
            if follows and _NAMED.fullmatch(word) and not Path(word).exists()
            else [word]
        )
    return words


def read_margin(words: Sequence[str]) -> float | dict[str, float]:
    parts = [word.rpartition("=") for word in words]
    try:
        margins = {name: float(value) for name, _, value in parts}
    except ValueError:
        margins = {}
    if len(margins) < len(parts) or ("" in margins and len(margins) > 1):
        raise InputError(
            f"--margin is {' '.join(words)!r}. Pass one number, such as 0.01, or one for each "
            "metric, as in sensitivity=0.02 specificity=0.002."
        )
    return margins.get("", margins)
