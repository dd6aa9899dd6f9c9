"""Which columns of a Dask data frame are used, and how one partition of them is read."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import dask.dataframe as dd
import numpy as np

from rocwise._messages import InputTypeError, arg
from rocwise._study.arguments import Arguments
from rocwise._study.checks import Reading
from rocwise._study.columns import Column

Name = str | int


class Columns(NamedTuple):
    labels: Column
    models: dict[str, Column]
    design: dict[str, Column]


@dataclass(frozen=True)
class Request:
    labels: Name
    #: Each model's column.
    scores: dict[str, Name]
    #: The columns of "weights" and "cluster", if given.
    design: dict[str, Name]
    reading: Reading

    @property
    def columns(self) -> list[Name]:
        return list(dict.fromkeys([self.labels, *self.scores.values(), *self.design.values()]))

    def read(self, partition: Any) -> Columns:
        arguments = Arguments({name: partition[name] for name in partition})
        return Columns(
            arguments.column("labels", self.labels).coded(),
            arguments.models(self.scores),
            {role: arguments.column(role, name) for role, name in self.design.items()},
        )


def make_request(data: Any, labels: Any, scores: Any, reading: Reading, **design: Any) -> Request:
    if not isinstance(data, dd.DataFrame):
        raise InputTypeError(f"`data` is a Dask {type(data).__name__}. Pass a Dask data frame.")
    request = Request(
        _name("labels", labels),
        _score_columns(scores),
        {role: _name(role, name) for role, name in design.items() if name is not None},
        reading,
    )
    request.read(_no_rows(data.columns))
    return request


def _score_columns(scores: Any) -> dict[str, Name]:
    if isinstance(scores, Mapping):
        given = list(scores.values())
    elif isinstance(scores, list | tuple) and all(isinstance(name, str) for name in scores):
        given, scores = list(scores), scores or {}
    else:
        given = [scores]
    columns = [_name("scores", name) for name in given]
    return dict(zip(Arguments(_no_rows(columns)).models(scores), columns, strict=True))


def _name(argument: str, given: Any) -> Name:
    if not isinstance(given, str | int):
        raise InputTypeError(
            f"{arg(argument)} holds values (of type {type(given).__name__}), and a Dask data frame "
            "takes only the names of its columns. Add the values with `frame.assign`, and pass "
            "the name."
        )
    return given


def _no_rows(columns: Iterable[Name]) -> dict[Name, Any]:
    """An empty table, on which names meet the same checks as in memory."""
    return dict.fromkeys(columns, np.empty(0))
