"""From a file and the names that the user typed to the library's arguments."""

import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, replace
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

from rocwise._cli.console import tell
from rocwise._cli.options import Areas, Classes, Columns, Cutoff, File
from rocwise._cli.score_choice import score_columns
from rocwise._cli.scores import Score, read_grades, read_score
from rocwise._files import parquet_files, read_table
from rocwise._messages import InputError, listing
from rocwise._options import FROM_REPLICATES
from rocwise._results.base import CohortResult
from rocwise._study.cohort import Dropped
from rocwise._study.labels import loosely

R = TypeVar("R", bound=CohortResult)

# What an analysis in memory needs at its peak.
_BYTES_PER_CELL = 60
_BYTES_PER_ROW = 100


class Input:
    """A file's columns in their roles. `more` names those of roles that not every command has."""

    def __init__(
        self, path: str, file: File, columns: Columns, classes: Classes, **more: str | None
    ) -> None:
        self._path, self._classes, self._levels = path, classes, columns.score_levels
        self._table = table = read_table(
            path, columns.label, sheet=file.sheet, encoding=file.encoding, decimal=file.decimal
        )
        self._scores: dict[str, Score] = {}
        table.missing_codes = file.missing_codes or ()
        if any(re.search(r"\d,-?\d", code) for code in table.missing_codes):
            raise InputError("Separate --missing-codes with spaces, and write decimals as in 9.9.")
        table.spells_missing &= not file.keep_na
        typed = {"labels": columns.label, "weights": columns.weights, "cluster": columns.cluster}
        self._roles = {
            role: table.find(name) for role, name in (typed | more).items() if name is not None
        }

    @property
    def origin(self) -> tuple[str, ...]:
        """For a saved result, which may be read far from the command that made it."""
        source = "standard input" if self._path == "-" else repr(Path(self._path).name)
        roles = ", ".join(f"{role} {name!r}" for role, name in self._roles.items())
        return (f"Data: {source}, with {roles}.",)

    def accounted(self, result: R) -> R:
        """The result, with what was skipped or reinterpreted in reading."""
        table, cohort = self._table, result._cohort
        skipped = [Dropped("totals or notes", n_other=table.n_skipped)] if table.n_skipped else []
        cohort = replace(cohort, origin=tuple(table.notes), dropped=(*skipped, *cohort.dropped))
        return replace(result, _cohort=cohort)

    def in_memory(self, scores: list[str] | None) -> dict[str, Any]:
        """The library's arguments, with each column read for its role."""
        table = self._table
        self._check_memory(len(scores) + len(self._roles) if scores else len(table.columns))
        names = self._score_names(scores)
        columns: dict[str, Any] = {role: self._read(role) for role in self._roles}
        graded = {name: read_grades(table, name, self._levels) for name in names if self._levels}
        if graded and all(grades is None for grades in graded.values()):
            raise InputError("No score holds the words of --score-levels. Name one with --scores.")
        for name in names:
            grades = graded.get(name)
            self._scores[name] = read_score(table, name) if grades is None else Score(grades)
        columns["scores"] = {name: score.values for name, score in self._scores.items()}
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
            from rocwise._dask import connect, read_parquet
        except ImportError as error:
            raise InputError(str(error)) from None
        resampling = areas.method == "bootstrap" or areas.interval in FROM_REPLICATES
        if resampling or not parquet_files(self._path):
            arguments = self.in_memory(scores)
        elif self._levels or self._table.missing_codes:
            raise InputError(
                "--score-levels and --missing-codes cannot go with --scheduler. Store numbers and "
                "missing values instead, or leave out --scheduler."
            )
        else:
            frame = read_parquet(self._path, len(scores or self._table.columns) + len(self._roles))
            numeric = [name for name, dtype in frame.dtypes.items() if dtype.kind in "biuf"]
            # Arrow may show periods and the like as the integers that store them.
            stored = zip(self._table.columns, self._table.dtypes, strict=False)
            coded = {name for name, dtype in stored if hasattr(dtype, "ext_storage")}
            names = self._score_names(scores, [name for name in numeric if name not in coded])
            for position in self._table.orders.keys() & map(self._table.position, names):
                self._table.orders[position]()  # Refuses categories whose order is lost.
            arguments = self._class_arguments() | self._roles | {"scores": names, "data": frame}
        with connect(areas.scheduler) as client:
            yield arguments | {"client": client}

    def cutoff_arguments(self, cutoff: Cutoff, arguments: dict[str, Any]) -> dict[str, Any]:
        given, names = cutoff.threshold, list(arguments["scores"])
        if not given:
            return asdict(cutoff)
        values = list(map(_number_or_name, given))
        paired = len(values) == len(names)
        lower = arguments["lower_is_positive"]
        for name, score in self._scores.items():
            for at in [values[names.index(name)]] if paired else values:
                if not isinstance(at, str):
                    score.check_threshold(at, lower is True or name in (lower or ()))
        thresholds = (
            dict(zip(names, values, strict=True)) if paired else values if values[1:] else values[0]
        )
        return asdict(cutoff) | {"threshold": thresholds}

    def _read(self, role: str) -> object:
        table, name = self._table, self._roles[role]
        if role == "weights":
            return table.numbers(name)
        return table.categories(
            name, "label" if role == "labels" else "group" if role == "by" else "id"
        )

    def _check_memory(self, n_columns: int) -> None:
        """Refuse Parquet data whose row count shows that the analysis would run out of memory."""
        n_rows, memory = self._table.n_unloaded, _memory()
        needed = n_rows * (n_columns * _BYTES_PER_CELL + _BYTES_PER_ROW)
        if needed > memory:
            raise InputError(
                f"{self._path!r} has {n_rows:,} rows, which need about {needed / 2**30:,.1f} GiB "
                f"of memory, and there are {memory / 2**30:,.1f} GiB. Pass --scheduler local to "
                "work through them in parts."
            )

    def _score_names(self, typed: list[str] | None, numeric: list[str] | None = None) -> list[str]:
        if typed:
            names = [self._table.find(name) for name in typed]
            if self._roles["labels"] in names:
                raise InputError(
                    f"{self._roles['labels']!r} is both the label and a score. Name another column."
                )
            return names
        taken, left_out = score_columns(self._table, list(self._roles.values()), numeric)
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


def _number_or_name(text: str) -> float | str:
    try:
        number = float(text)
    except ValueError:
        return text
    if math.isinf(number) and "inf" not in text.lower():
        raise InputError(f"--threshold is {text[:20]}..., which is too large. Check it.")
    # Integers stay exact.
    return int(Decimal(text)) if text.strip().lstrip("+-").isdecimal() else number


def _memory() -> float:
    if not hasattr(os, "sysconf"):
        return math.inf
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
