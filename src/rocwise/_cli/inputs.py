"""From a file and the names that the user typed to the library's arguments."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

import polars as pl

from rocwise._cli.console import tell
from rocwise._cli.options import Classes, Columns, Cutoff, File
from rocwise._files import Table, check_fits_memory, parquet_files, read_table
from rocwise._options import listing
from rocwise._sample.labels import loosely

#: Rows of a distributed table that decide which columns look like scores.
_GLANCE = 10_000


class Input:
    """A file's columns in their roles."""

    def __init__(
        self, table: Table, columns: Columns, scores: list[str] | None, **more: str | None
    ) -> None:
        self.table, self._levels = table, columns.score_levels
        typed = {"labels": columns.label, "weights": columns.weights, "cluster": columns.cluster}
        self.roles = {
            role: table.find(name) for role, name in (typed | more).items() if name is not None
        }
        self.scores = [table.find(name) for name in scores] if scores else self._find_scores()
        if self.roles["labels"] in self.scores:
            raise ValueError(
                f"{self.roles['labels']!r} is both the label and a score. Name another column."
            )

    def _find_scores(self) -> list[str]:
        taken, left_out = self.table.score_columns(list(self.roles.values()))
        passed = "; ".join(f"{name!r} ({reason})" for name, reason in left_out.items())
        passed = passed and f" Left out: {passed}."
        if not taken:
            raise ValueError(f"No column looks like scores.{passed} Name them with `scores`.")
        tell([f"Took {listing(taken, 40)} as scores; `scores` chooses others.{passed}"])
        return taken

    def arguments(self, classes: Classes) -> dict[str, Any]:
        """With columns by name."""
        named = classes.lower_is_positive
        lower = named is not None and ([self.table.find(name) for name in named] or True)
        return {**self.roles, "scores": self.scores, **asdict(classes), "lower_is_positive": lower}

    def loaded(self) -> dict[str, Any]:
        """The columns themselves, each read for its role."""
        columns: dict[str, Any] = {
            role: self.table.numbers(name) if role == "weights" else self.table.categories(name)
            for role, name in self.roles.items()
        }
        return columns | {"scores": {name: self._score(name) for name in self.scores}}

    def _score(self, name: str) -> pl.Series:
        if not self._levels:
            return self.table.numbers(name)
        levels = {loosely(level): level for level in self._levels}
        cells = self.table.categories(name).cast(pl.String)
        spelt = {cell: levels.get(loosely(cell)) for cell in cells.drop_nulls().unique()}
        if not any(spelt.values()):
            return self.table.numbers(name)
        if unknown := sorted(cell for cell, level in spelt.items() if level is None):
            raise ValueError(
                f"Column {name!r} holds {listing(unknown)}. Add every category to `score_levels`."
            )
        return cells.replace_strict(spelt, return_dtype=pl.Enum(list(levels.values())))


@contextmanager
def opened(
    path: str,
    file: File,
    columns: Columns,
    classes: Classes,
    scores: list[str] | None,
    *,
    scheduler: str | None = None,
    resampling: bool = False,
    **more: str | None,
) -> Iterator[dict[str, Any]]:
    """The library's arguments for the data, and the cluster to work on while they are in use.

    A cluster reads Parquet files itself, unless it is wanted for resampling.
    """
    table = read_table(path, **asdict(file))
    if not scheduler:
        yield _in_memory(path, table, columns, classes, scores, more)
        return
    try:
        from rocwise._distributed import connect, read_parquet
    except ImportError as error:
        raise ValueError(str(error)) from None
    if resampling or not parquet_files(path):
        arguments = _in_memory(path, table, columns, classes, scores, more)
        with connect(scheduler) as client:
            yield arguments | {"client": client}
        return
    if columns.score_levels:
        raise ValueError("`score_levels` cannot go with `scheduler`. Store numbers instead.")
    if not scores:
        first = read_parquet(path, len(table.columns)).head(_GLANCE, compute=False)
        head = first.compute(scheduler="synchronous")
        table = Table(table.columns, lambda place: pl.Series(head.iloc[:, place]))
    found = Input(table, columns, scores, **more)
    frame = read_parquet(path, len(found.scores) + len(found.roles))
    with connect(scheduler):
        yield found.arguments(classes) | {"data": frame}


def _in_memory(
    path: str,
    table: Table,
    columns: Columns,
    classes: Classes,
    scores: list[str] | None,
    more: dict[str, str | None],
) -> dict[str, Any]:
    if not scores:
        check_fits_memory(path, len(table.columns))
    found = Input(table, columns, scores, **more)
    check_fits_memory(path, len(found.scores) + len(found.roles))
    arguments = found.arguments(classes) | found.loaded()
    tell(table.notes)
    return arguments


def find_model(name: str, arguments: dict[str, Any]) -> str:
    """The score that the user means, whatever its spaces and letter case."""
    close = [score for score in arguments["scores"] if loosely(score) == loosely(name)]
    return close[0] if len(close) == 1 else name


def cutoff_arguments(cutoff: Cutoff, arguments: dict[str, Any]) -> dict[str, Any]:
    given, names = cutoff.threshold, list(arguments["scores"])
    if not given:
        return asdict(cutoff)
    if len(given) not in (1, len(names)):
        raise ValueError(f"`threshold` has {len(given)} values. Give one, or one for each score.")
    values = map(_number_or_name, given * (len(names) // len(given)))
    return asdict(cutoff) | {"threshold": dict(zip(names, values, strict=True))}


def _number_or_name(text: str) -> float | str:
    for kind in int, float:
        try:
            return kind(text)
        except ValueError:
            pass
    return text
