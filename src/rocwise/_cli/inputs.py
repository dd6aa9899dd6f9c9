"""From a file and the names that the user typed to the library's arguments."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rocwise._cli.console import tell
from rocwise._cli.options import Areas, Classes, Columns, Cutoff, File
from rocwise._files import check_fits_memory, parquet_files, read_table
from rocwise._messages import InputError, listing
from rocwise._options import FROM_REPLICATES
from rocwise._sample.labels import loosely


class Input:
    """A file's columns in their roles. `more` names those of roles that not every command has."""

    def __init__(
        self, path: str, file: File, columns: Columns, classes: Classes, **more: str | None
    ) -> None:
        self._path, self._classes, self._levels = path, classes, columns.score_levels
        self._table = table = read_table(path, **asdict(file))
        typed = {"labels": columns.label, "weights": columns.weights, "cluster": columns.cluster}
        self._roles = {
            role: table.find(name) for role, name in (typed | more).items() if name is not None
        }

    @property
    def origin(self) -> tuple[str, ...]:
        """For a saved result, which may be read far from the command that made it."""
        source = "standard input" if self._path == "-" else repr(Path(self._path).name)
        roles = ", ".join(f"{role} {name!r}" for role, name in self._roles.items())
        return f"Data: {source}, with {roles}.", *self._table.notes

    def in_memory(self, scores: list[str] | None) -> dict[str, Any]:
        """The library's arguments, with each column read for its role."""
        table = self._table
        check_fits_memory(
            self._path, len(scores) + len(self._roles) if scores else len(table.columns)
        )
        names = self._score_names(scores)
        columns: dict[str, Any] = {
            role: table.numbers(name) if role == "weights" else table.categories(name)
            for role, name in self._roles.items()
        }
        graded = {name: table.grades(name, self._levels) for name in names if self._levels}
        if graded and all(grades is None for grades in graded.values()):
            raise InputError("No score holds the words of --score-levels. Name one with --scores.")
        columns["scores"] = {
            name: table.numbers(name) if graded.get(name) is None else graded[name]
            for name in names
        }
        tell(table.notes)
        return self._class_arguments() | columns

    @contextmanager
    def placed(self, scores: list[str] | None, areas: Areas) -> Iterator[dict[str, Any]]:
        """The library's arguments, and any cluster that they need while they are in use.

        A cluster reads Parquet files itself, unless it is wanted for resampling.
        """
        if areas.scheduler is None:
            yield self.in_memory(scores)
            return
        try:
            from rocwise._distributed import connect, read_parquet
        except ImportError as error:
            raise InputError(str(error)) from None
        resampling = areas.method == "bootstrap" or areas.interval in FROM_REPLICATES
        if resampling or not parquet_files(self._path):
            arguments = self.in_memory(scores)
        elif self._levels:
            raise InputError("--score-levels cannot go with --scheduler. Store numbers instead.")
        else:
            frame = read_parquet(self._path, len(scores or self._table.columns) + len(self._roles))
            numeric = [name for name, dtype in frame.dtypes.items() if dtype.kind in "biuf"]
            names = {**self._roles, "scores": self._score_names(scores, numeric)}
            arguments = self._class_arguments() | names | {"data": frame}
        with connect(areas.scheduler) as client:
            yield arguments | {"client": client}

    def _score_names(self, typed: list[str] | None, numeric: list[str] | None = None) -> list[str]:
        if typed:
            names = [self._table.find(name) for name in typed]
            if self._roles["labels"] in names:
                raise InputError(
                    f"{self._roles['labels']!r} is both the label and a score. Name another column."
                )
            return names
        taken, left_out = self._table.score_columns(list(self._roles.values()), numeric)
        passed = "; ".join(f"{name!r} ({reason})" for name, reason in left_out.items())
        passed = passed and f" Left out: {passed}."
        if not taken:
            raise InputError(f"No column looks like scores.{passed} Name them with --scores.")
        tell([f"Took {listing(taken, 40)} as scores; --scores chooses others.{passed}"])
        return taken

    def _class_arguments(self) -> dict[str, Any]:
        named = self._classes.lower_is_positive
        lower = named is not None and ([self._table.find(name) for name in named] or True)
        return asdict(self._classes) | {"lower_is_positive": lower}


def find_model(name: str, arguments: dict[str, Any]) -> str:
    """The score that the user means, whatever its spaces and letter case."""
    close = [score for score in arguments["scores"] if loosely(score) == loosely(name)]
    return close[0] if len(close) == 1 else name


def cutoff_arguments(cutoff: Cutoff, arguments: dict[str, Any]) -> dict[str, Any]:
    given, names = cutoff.threshold, list(arguments["scores"])
    if not given:
        return asdict(cutoff)
    if len(given) not in (1, len(names)):
        raise InputError(f"--threshold has {len(given)} values. Give one, or one for each score.")
    values = map(_number_or_name, given * (len(names) // len(given)))
    return asdict(cutoff) | {"threshold": dict(zip(names, values, strict=True))}


def _number_or_name(text: str) -> float | str:
    for kind in int, float:
        try:
            return kind(text)
        except ValueError:
            pass
    return text
