"""The arguments as one wide table: a row for each case and outcome, a column for each score."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from rocwise._arrays import Indices
from rocwise._messages import InputError, InputTypeError, arg
from rocwise._study.arguments import Arguments
from rocwise._study.columns import Column
from rocwise._study.identifiers import number_clusters
from rocwise._study.score import Run
from rocwise._study.stacking import number_together, stack

#: Rows that `counts` may stand for.
MAX_COUNTED = 100_000_000


@dataclass(frozen=True)
class Table:
    labels: Column
    #: By name. Each run of a model has a column.
    scores: dict[str, Column]
    #: By the argument's name.
    design: dict[str, Column]
    runs: dict[str, Run] = field(default_factory=dict)
    #: Whether the scores came as the columns of one matrix or data frame.
    one_table: bool = False
    #: For each column of scores, some of the ids for which it had no row, and how many there were.
    absent: dict[str, tuple[list[Any], int]] = field(default_factory=dict)
    #: If several tables were joined: from a model's name to its table and its column there.
    sources: dict[str, tuple[str, str]] = field(default_factory=dict)

    def model_of(self, score: str) -> str:
        return self.runs[score].model if score in self.runs else score

    @property
    def models(self) -> list[str]:
        return list(dict.fromkeys(map(self.model_of, self.scores)))

    def only(self, models: Collection[str]) -> "Table":
        def kept(by_score: dict[str, Any]) -> dict[str, Any]:
            return {name: own for name, own in by_score.items() if self.model_of(name) in models}

        names = "scores", "runs", "absent", "sources"
        parts: dict[str, Any] = {name: kept(getattr(self, name)) for name in names}
        return replace(self, **parts, one_table=self.one_table and len(self.scores) == 2)

    def take(self, rows: Indices) -> "Table":
        scores, design = (
            {name: column.take(rows) for name, column in own.items()}
            for own in (self.scores, self.design)
        )
        return replace(self, labels=self.labels.take(rows), scores=scores, design=design)


def read_wide(labels: Any, scores: Any, data: Any, runs: Any, given: Mapping[str, Any]) -> Table:
    """Several outcomes, as the columns of `labels`, are put end to end."""
    arguments = Arguments(data)
    outcomes = arguments.several("labels", labels)
    if not outcomes:
        label_column = arguments.column("labels", labels)
        models, members = arguments.models_and_runs(scores, runs)
        design = {name: arguments.column(name, value) for name, value in given.items()}
        _check_folds(arguments, given)
        return Table(label_column, models, design, members, arguments.one_table)
    if "outcome" in given:
        raise InputError(
            f"{arg.outcome} is for long data, and {arg.labels} has several columns. Leave it out."
        )
    label_column = stack([arguments.column("labels", own) for own in outcomes.values()]).named(
        "labels"
    )
    arguments.outcomes = list(outcomes)
    models, members = arguments.models_and_runs(scores, runs)
    n_rows = len(label_column) // len(outcomes)
    rows = np.tile(np.arange(n_rows), len(outcomes))
    design = {name: arguments.column(name, value).take(rows) for name, value in given.items()}
    _check_folds(arguments, given)
    places = np.arange(len(outcomes)).repeat(n_rows)
    design["outcome"] = Column(places, None, list(outcomes), "category", "outcome")
    design.setdefault("id", Column(rows, name="row"))
    return Table(label_column, models, design, members)


def _check_folds(arguments: Arguments, given: Mapping[str, Any]) -> None:
    if "fold" in arguments.crossed and not {"id", "cluster"} & given.keys():
        raise InputError(
            f"{arg.fold} has several columns, as in repeated cross-validation, where a case stands "
            f"in several rows. Give {arg.id}, or else {arg.cluster}, so that each counts once."
        )


def repeated(table: Table) -> Table:
    """Each row as often as it is counted. Each copy is a case of its own."""
    counts = table.design["counts"]
    if counts.kind != "number":
        raise InputTypeError(f"{arg.counts} holds text or categories. Pass whole numbers.")
    values = counts.values.astype(np.float64)
    if counts.missing is not None or not ((values >= 0) & (values == np.floor(values))).all():
        raise InputError(
            f"{arg.counts} must be a whole number from 0 up in every row. For sampling weights, "
            f"use {arg.weights}."
        )
    if not 0 < values.sum() <= MAX_COUNTED:
        raise InputError(
            f"{arg.counts} adds up to {values.sum():,.0f} rows, and must add up to from 1 to "
            f"{MAX_COUNTED:,}. Check the column, or count a sample."
        )
    times = values.astype(np.intp)
    table = table.take(np.arange(times.size).repeat(times))
    if (ids := table.design.get("id")) is None:
        return table
    rows = np.arange(len(ids))
    copies = rows - (times.cumsum() - times).repeat(times)
    own = Column(number_together(number_clusters(ids, rows), copies), name=ids.name)
    return replace(table, design=table.design | {"id": own})
