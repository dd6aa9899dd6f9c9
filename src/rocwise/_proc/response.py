"""pROC's way into a curve: its three forms of input, its levels and its rows."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from rocwise._arrays import Array, Bools
from rocwise._messages import InputError, InputTypeError, listing
from rocwise._study.arguments import Arguments
from rocwise._study.cohort import MISSING_VALUE, OTHER_LABEL, Dropped, count_dropped
from rocwise._study.columns import Column, to_column
from rocwise._study.labels import find_label, plain_positive

MANY_LEVELS = (
    "'response' has more than two levels. Consider setting 'levels' explicitly or using "
    "'multiclass.roc' instead"
)
ORDERED_PREDICTOR = (
    "Ordered predictor converted to numeric vector. Threshold values will not correspond to "
    "values in predictor."
)
CONTROL, CASE, OTHER, UNLABELLED = range(4)

_NAME = r"\s*(?:`([^`]+)`|([^`~]*[^`~\s]))\s*"
_FORMULA = re.compile(f"{_NAME}~{_NAME}")


@dataclass(frozen=True)
class Response:
    """Each input row's class, and whether its score was missing."""

    levels: tuple[Any, Any]
    status: Array
    unscored: Bools | None = None
    #: The columns that make up `unscored`, by name.
    causes: tuple[tuple[str, Bools], ...] = ()
    labels_name: str = "labels"

    def rows(self, status: int) -> Bools:
        chosen = self.status == status
        return chosen if self.unscored is None else chosen & ~self.unscored

    def kept(self) -> Array:
        """The status of the rows that the curve uses."""
        return self.status[self.rows(CONTROL) | self.rows(CASE)]

    def gaps(self) -> Bools:
        unlabelled = self.status == UNLABELLED
        return unlabelled if self.unscored is None else unlabelled | self.unscored

    def dropped(self) -> tuple[Dropped, ...]:
        if self.unscored is None and self.status.max() <= CASE:
            return ()
        other = self.status == OTHER
        causes = (self.labels_name, self.status == UNLABELLED), *self.causes
        reasons = (
            count_dropped(MISSING_VALUE, self.status, self.gaps() & ~other, causes),
            count_dropped(OTHER_LABEL, self.status, other, [(self.labels_name, other)]),
        )
        return tuple(reason for reason in reasons if reason.count)


def parse_formula(formula: str) -> tuple[str, str]:
    match = _FORMULA.fullmatch(formula)
    if not match:
        raise InputError(
            f"The formula {formula!r} cannot be read. Write 'labels ~ score', with `back quotes` "
            "around odd names."
        )
    return match[1] or match[2], match[3] or match[4]


def read_vectors(
    labels: Any, scores: list[Any], data: Any, levels: Any, na_rm: bool
) -> tuple[Response, list[Array], list[str]]:
    """The response, each vector of scores in input order, and pROC's warnings."""
    arguments = Arguments(data)
    classes = arguments.column("labels", labels).coded()
    chosen, warnings = _choose_levels(classes, levels)
    columns = [arguments.column("scores", given) for given in scores]
    _check_missing([classes, *columns], na_rm)
    values = [_numbers(column, warnings) for column in columns]

    assert classes.levels is not None
    table = [chosen.index(level) if level in chosen else OTHER for level in classes.levels]
    if table == [CONTROL, CASE]:
        status = classes.values.astype(np.uint8)
    else:
        status = np.array(table, np.uint8).take(classes.values)
    if classes.missing is not None:
        status[classes.missing] = UNLABELLED
    defaults = ["score"] if len(scores) == 1 else ["m1", "m2"]
    names = arguments.sources(list(zip(defaults, scores, strict=True)))
    causes = tuple(
        (name, column.missing)
        for name, column in zip(names, columns, strict=True)
        if column.missing is not None
    )
    unscored = np.logical_or.reduce([gaps for _, gaps in causes]) if causes else None
    return Response(chosen, status, unscored, causes, classes.name), values, warnings


def read_classes(controls: Any, cases: Any, na_rm: bool) -> tuple[Response, Array, list[str]]:
    columns = [to_column("`controls`", controls), to_column("`cases`", cases)]
    _check_missing(columns, na_rm)
    if columns[0].levels != columns[1].levels and all(c.kind == "ordered" for c in columns):
        raise InputError("`controls` and `cases` have different categories. Give both the same.")
    warnings: list[str] = []
    parts = [_numbers(column, warnings) for column in columns]
    values = np.concatenate(parts)
    whole = [part for part in parts if part.dtype.kind in "iu" and part.size]
    if values.dtype.kind == "f" and any(
        np.abs(part.astype(float)).max() >= 2**53 for part in whole
    ):
        raise InputError(
            "`controls` and `cases` have types that no one type holds exactly. Give both the same."
        )
    status = np.repeat(np.array([CONTROL, CASE], np.uint8), [part.size for part in parts])
    gaps = [np.zeros(len(c), bool) if c.missing is None else c.missing for c in columns]
    unscored = np.concatenate(gaps)
    if not unscored.any():
        return Response((0, 1), status), values, warnings
    causes = ("controls", unscored & (status == CONTROL)), ("cases", unscored & (status == CASE))
    return Response((0, 1), status, unscored, causes), values, warnings


def _choose_levels(classes: Column, levels: Any) -> tuple[tuple[Any, Any], list[str]]:
    present = classes.levels or []
    if levels is not None:
        given = list(levels) if isinstance(levels, Iterable) and not isinstance(levels, str) else []
        if len(given) != 2:
            raise InputError(
                f"'levels' argument must have length 2, and is {levels!r}. Pass the controls' "
                "label, then the cases'."
            )
        control, case = (find_label("levels", level, present) for level in given)
        if control == case:
            raise InputError(f"`levels` names {case!r} twice. Pass two different labels.")
        return (control, case), []
    if len(present) < 2:
        raise InputError(
            f"'response' must have two levels, and `labels` has {listing(present) or 'no rows'}. "
            "Pass rows of both classes."
        )
    if classes.kind == "text":
        present = sorted(present, key=lambda level: (str(level).casefold(), str(level).swapcase()))
    first, second = present[:2]
    # Between numbers, the order is already the categories' or the ascending one.
    if isinstance(first, str) and _is_word(first) and plain_positive(first, second) == first:
        first, second = second, first
    return (first, second), [MANY_LEVELS] if len(present) > 2 else []


def _is_word(label: str) -> bool:
    return not any(character.isdigit() for character in label)


def _check_missing(columns: list[Column], na_rm: bool) -> None:
    if not na_rm and any(column.missing is not None for column in columns):
        raise InputError("There are missing values, and `na_rm` is False. Set it, or fill them in.")


def _numbers(column: Column, warnings: list[str]) -> Array:
    if column.kind == "number":
        return column.values
    levels = column.levels or []
    if column.kind != "ordered":
        raise InputTypeError(
            f"Predictor must be numeric or ordered. The scores hold {listing(levels[:3])}: convert "
            "them to numbers, or to ordered categories."
        )
    try:
        numbers = np.array(levels, np.float64)
        if (numbers[1:] > numbers[:-1]).all():
            return numbers.take(column.values)
    except (TypeError, ValueError, OverflowError):
        pass
    warnings.append(ORDERED_PREDICTOR)
    return column.values.astype(np.intp) + 1
