"""Two curves, and whether they describe the same subjects, by pROC's rules."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rocwise._messages import InputError
from rocwise._proc.curve import RocCurve
from rocwise._proc.response import OTHER, read_vectors
from rocwise._proc.roc import Direction, build_curve, check_curve
from rocwise._study.arguments import name_of
from rocwise._study.study import Study


def two_curves(
    first: Any, second: Any, third: Any, data: Any, levels: Any, direction: Direction, threads: int
) -> tuple[tuple[RocCurve, RocCurve], list[str]]:
    if third is None:
        check_curve("curve1", first)
        check_curve("curve2", second)
        if data is not None or levels is not None or direction != "auto":
            raise InputError("Curves have their levels and direction already. Give these to `roc`.")
        return (first, second), []
    response, (a, b), warnings = read_vectors(first, [second, third], data, levels, na_rm=True)
    one = build_curve(response, a, direction, name_of(second, "m1"), threads)
    return (one, build_curve(response, b, direction, name_of(third, "m2"), threads)), warnings


def pair(a: RocCurve, b: RocCurve, threads: int) -> tuple[RocCurve, RocCurve] | None:
    """The two curves on the same rows, or None if they do not have the same subjects."""
    mine, theirs = a._response, b._response
    if a.levels != b.levels:
        return None
    if np.array_equal(mine.status, theirs.status) and not (a._by_class or b._by_class):
        gaps = [r.unscored for r in (mine, theirs) if r.unscored is not None]
        if not gaps or mine is theirs:
            return a, b
        shared = replace(
            mine, unscored=np.logical_or.reduce(gaps), causes=mine.causes + theirs.causes
        )
        a, b = (build_curve(shared, c._values, c.direction, c._name, threads) for c in (a, b))
        return a, b
    same = np.array_equal(mine.kept(), theirs.kept()) and _gaps_seen(a) == _gaps_seen(b)
    return (a, b) if same else None


def _gaps_seen(curve: RocCurve) -> list[int]:
    """Where rows were missing, as far as pROC remembers it when it decides on pairing."""
    forgotten = curve._by_class or curve._response.rows(OTHER).any()
    return [] if forgotten else np.flatnonzero(curve._response.gaps()).tolist()


def together(curves: Sequence[RocCurve], threads: int) -> Study:
    """The study of paired curves."""
    scores = tuple(curve._study.scores[0] for curve in curves)
    return Study(curves[0]._study.counts, scores, threads=threads)
