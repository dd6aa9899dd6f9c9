"""Which rows are positive."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocwise._arrays import Array
from rocwise._messages import InputError, arg, listing
from rocwise._study.columns import Column

#: Words for a positive and for a negative. A pair decides itself only within one family.
_FAMILIES = [
    (set(positive.split()), set(negative.split()))
    for positive, negative in [
        ("yes y", "no n"),
        ("true t", "false f"),
        ("positive pos p +", "negative neg n -"),
        ("present", "absent"),
        ("detected", "undetected"),
        ("event", "nonevent"),
        ("fraud fraudulent", "legit legitimate genuine normal"),
        ("spam", "ham"),
        (
            "case cases disease diseased sick ill patient patients abnormal unhealthy affected "
            "infected malignant cancer tumor tumour",
            "control controls ctrl healthy normal benign unaffected uninfected",
        ),
    ]
]
_NEGATION = re.compile(r"(?:not|non|no)[ _-]?(.+)")


@dataclass(frozen=True)
class Classes:
    """The labels that make up each class."""

    positive: Any
    negatives: tuple[Any, ...]

    def of(self, labels: Column) -> Array:
        """For each row of coded labels: 1 if positive, 0 if negative, else 2."""
        assert labels.levels is not None
        classes = {loosely(label): 0 for label in self.negatives} | {loosely(self.positive): 1}
        table = [classes.get(loosely(level), 2) for level in labels.levels]
        if table == [0, 1] and labels.missing is None:
            return labels.values
        rows = np.array([*table, 2], np.uint8).take(labels.values)
        return rows if labels.missing is None else np.where(labels.missing, np.uint8(2), rows)


def loosely(label: Any) -> Any:
    """A label or name without its stray spaces and letter case."""
    if not isinstance(label, str):
        return label
    return " ".join(unicodedata.normalize("NFKC", label).split()).casefold()


def trimmed(value: Any) -> Any:
    return value.strip() if isinstance(value, str) else value


def spelt_alike(levels: Sequence[Any]) -> list[Any]:
    counts = Counter(map(loosely, levels))
    return [level for level in levels if counts[loosely(level)] > 1]


def merge_spellings(column: Column, key: Callable[[Any], Any] = loosely) -> Column:
    """Make one level of those with the same key, spelt as it most often is."""
    assert column.levels is not None
    spellings: dict[Any, list[int]] = {}
    for code, level in enumerate(column.levels):
        spellings.setdefault(key(level), []).append(code)
    codes, chosen = column.values, column.levels
    if len(spellings) < len(chosen):
        counts, table = np.bincount(column.present()), np.empty(len(chosen), np.intp)
        for merged, members in enumerate(spellings.values()):
            table[members] = merged
        codes = table.take(codes, mode="clip")
        chosen = [chosen[max(members, key=counts.__getitem__)] for members in spellings.values()]
    return Column(codes, column.missing, list(map(trimmed, chosen)), column.kind, column.name)


def choose_classes(
    labels: Sequence[Any], positive: Any, negative: Any, one_vs_rest: bool
) -> Classes:
    """Settle the classes from the distinct labels, and from what the user named."""
    if not labels:
        raise InputError(
            f"{arg.labels} has no rows with a value. Pass labelled rows of both classes."
        )
    if len(labels) == 1:
        raise InputError(
            f"{arg.labels} has only one class, {labels[0]!r}. Pass rows of both classes: positives "
            "and negatives."
        )
    if one_vs_rest and (positive is None or negative is not None):
        raise InputError(f"{arg.one_vs_rest} needs {arg.positive} and no {arg.negative}.")
    if positive is not None:
        positive = find_label("positive", positive, labels)
    if negative is not None:
        negative = find_label("negative", negative, labels)
    if positive is not None and negative is not None:
        if positive == negative:
            raise InputError(
                f"{arg.positive} and {arg.negative} are both {positive!r}. Name two labels."
            )
        return Classes(positive, (negative,))
    if len(labels) > 2 and not one_vs_rest:
        swapped = " (Are the scores in the labels' place?)" if len(labels) > 12 else ""
        raise InputError(
            f"{arg.labels} has {len(labels):,} different values: {listing(labels)}.{swapped} Name "
            f"two with {arg.positive} and {arg.negative}, or one with {arg.positive} and "
            f"{arg.one_vs_rest}."
        )
    if positive is None:
        others = [label for label in labels if label != negative]
        positive = others[0] if negative is not None else plain_positive(*labels)
    if positive is None:
        raise InputError(
            f"{arg.labels} has the values {listing(labels)}, and either could be the positive "
            f"class. Name it with {arg.positive}."
        )
    return Classes(positive, tuple(label for label in labels if label != positive))


def find_label(argument: str, wanted: Any, labels: Sequence[Any], kind: str = "label") -> Any:
    """The label that the user means: "1" finds 1.0, and "poor" finds "Poor"."""
    if np.ndim(wanted) == 0:
        if wanted in labels:
            return labels[labels.index(wanted)]
        for same in loosely, as_number:
            found = [label for label in labels if same(label) == same(wanted)]
            if len(found) == 1:
                return found[0]
    raise InputError(
        f"{arg(argument)} names {wanted!r}, which is not a {kind}. Choose from {listing(labels)}."
    )


def plain_positive(first: Any, second: Any) -> Any:
    """Of two labels, the one that is plainly positive, or None.

    Numbers are plain only as 0 or -1 against a positive number: 1 and 2 often code yes and no.
    """
    a, b = as_number(first), as_number(second)
    if not isinstance(a, str) and not isinstance(b, str):
        return first if a > 0 and b in (0, -1) else second if b > 0 and a in (0, -1) else None
    a, b = str(loosely(first)), str(loosely(second))
    for positives, negatives in _FAMILIES:
        sides = _side(a, positives, negatives), _side(b, positives, negatives)
        if sides[0] * sides[1] < 0:
            return first if sides[0] > 0 else second
    return None


def _side(word: str, positives: set[str], negatives: set[str]) -> int:
    side = (word in positives) - (word in negatives)
    negated = _NEGATION.fullmatch(word)
    return side or ((negated[1] in negatives) - (negated[1] in positives) if negated else 0)


def as_number(label: Any) -> Any:
    """The label as a number if it reads as one, else as loose text."""
    if isinstance(label, int | float):
        return label
    text = loosely(str(label))
    try:
        return float({"true": "1", "false": "0"}.get(text, text))
    except ValueError:
        return text
