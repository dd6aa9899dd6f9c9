"""Which of a model's named columns belongs to which outcome."""

from collections.abc import Sequence
from typing import Any

from rocwise._messages import InputError, listing


def in_order_of(outcomes: Sequence[Any], columns: Sequence[Any], model: str) -> list[Any]:
    """By name, if the columns have the outcomes' names. Else as they are, if that may be right."""
    if set(columns) == set(outcomes):
        return list(outcomes)
    pairs = zip(columns, outcomes, strict=True)
    misplaced = any(column != outcome and column in outcomes for column, outcome in pairs)
    own, wanted = _stems(columns), _stems(outcomes)
    if misplaced or (set(own) == set(wanted) and own != wanted):
        raise InputError(
            f"The columns of the score {model!r} are {listing(columns)}, and the outcomes are "
            f"{listing(outcomes)}, which looks like another order. Give them the same order, or "
            "the same names."
        )
    return list(columns)


def _stems(names: Sequence[Any]) -> list[str]:
    """Without what they all begin and end with, as in y_flu and p_flu."""
    texts = [str(name).casefold() for name in names]
    for _ in ("beginnings", "ends"):
        letters = enumerate(zip(*texts, strict=False))
        start = next((at for at, own in letters if len(set(own)) > 1), min(map(len, texts)))
        texts = [text[start:][::-1] for text in texts]
    return texts
