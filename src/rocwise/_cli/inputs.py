"""From files and the names that the user typed to the library's arguments."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from decimal import Decimal
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from rocwise._cli.options import Areas, Classes, Columns, Cutoff, File, Models
from rocwise._cli.score_files import scoring_sources
from rocwise._cli.source import Source
from rocwise._files import parquet_files
from rocwise._messages import InputError, listing
from rocwise._options import FROM_REPLICATES
from rocwise._results.base import CohortResult
from rocwise._study.cohort import Dropped
from rocwise._study.frames import check_column
from rocwise._study.labels import loosely

R = TypeVar("R", bound=CohortResult)

_ROLES = "labels", "weights", "cluster", "counts", "by", "fold", "id", "model", "run", "outcome"


class Input:
    """The columns of one file, or of several that `--id` joins."""

    def __init__(
        self,
        paths: Sequence[str],
        file: File,
        columns: Columns,
        models: Models,
        classes: Classes,
        fold: list[str] | None = None,
    ) -> None:
        self._classes, self._levels = classes, columns.score_levels
        self._runs = _parse_runs(models.runs or [])
        named = asdict(columns) | asdict(models) | {"labels": columns.label, "fold": fold}
        self._roles = {
            role: [own] if isinstance(own, str) else own
            for role in _ROLES
            if (own := named[role]) is not None
        }
        if (several := len(paths) > 1) and not models.id:
            raise InputError(
                "Several files need --id, by which their rows are matched. For the parts of one "
                "table, pass their folder, or quote the pattern."
            )
        if len(set(paths)) < len(paths):
            raise InputError(f"A file is given twice in {listing(paths)}. Name each once.")
        stems = [Path(path.removesuffix(".gz")).stem for path in paths]
        names = stems if len(set(stems)) == len(stems) else paths
        self._sources = {
            name: Source(path, file, self._roles, several)
            for name, path in zip(names, paths, strict=True)
        }
        self._first = self._sources[names[0]]
        for role, typed in self._roles.items():
            self._check_columns(role, typed)

    def _check_columns(self, role: str, typed: Sequence[str]) -> None:
        """Of several files, at least one must have each."""
        sources = self._sources.values()
        for name in typed:
            if not any(source.find([name]) for source in sources):
                columns = (column for source in sources for column in source.table.columns)
                check_column(role, name, list(dict.fromkeys(columns)))

    @property
    def is_wide(self) -> bool:
        """Whether models are called as columns are, or as in --runs."""
        return len(self._sources) == 1 and "model" not in self._roles

    @property
    def scoring_files(self) -> list[str]:
        """Those that name their models, if each holds just one."""
        counts = {name: len(own.scores) for name, own in self._sources.items() if own.scores}
        plain = "model" not in self._roles and not self._runs and set(counts.values()) == {1}
        return list(counts) if plain else []

    @property
    def origin(self) -> tuple[str, ...]:
        """For a saved result, which may be read far from the command that made it."""
        paths = [source.path for source in self._sources.values()]
        files = ", ".join(
            "standard input" if path == "-" else repr(Path(path).name) for path in paths
        )
        own = {
            role: self._first.roles[role].values() or typed for role, typed in self._roles.items()
        }
        return (
            f"Data: {files}, with "
            f"{', '.join(f'{role} {listing(names)}' for role, names in own.items())}.",
        )

    def accounted(self, result: R) -> R:
        """The result, with what was skipped or reinterpreted in reading."""
        sources, cohort = self._sources.values(), result._cohort
        n_skipped = sum(source.table.n_skipped for source in sources)
        skipped = [Dropped("totals or notes", n_other=n_skipped)] if n_skipped else []
        notes = tuple(
            f"In {source.path!r}: {note}" if len(sources) > 1 else note
            for source in sources
            for note in source.table.notes
        )
        files = {
            model: (self._sources[table].path, self._sources[table].table.find(column))
            for model, (table, column) in cohort.sources.items()
        }
        dropped = *skipped, *cohort.dropped
        return result._with_cohort(replace(cohort, origin=notes, dropped=dropped, sources=files))

    def model_called(self, name: str | None) -> str | None:
        """A file's model has the name of its stem, and may be called by its path too."""
        paths = {own.path: model for model, own in self._sources.items() if len(self._sources) > 1}
        return paths.get(name or "", name)

    def columns_named(self, *models: str | None) -> list[str] | None:
        """Of several files, the models' own names if those are of columns or runs, not of files."""
        names = [name for name in models if name is not None]
        if "model" in self._roles or set(map(loosely, names)) & set(map(loosely, self._sources)):
            return None
        sources = self._sources.values()
        held = (name in self._runs or any(own.find([name]) for own in sources) for name in names)
        return names if len(names) == len(models) and all(held) else None

    def in_memory(self, scores: list[str] | None, only_named: bool = False) -> dict[str, Any]:
        """The library's arguments. Unless `only_named`, every model of --runs is taken."""
        models = list(scores or ())
        if not only_named:
            models += [name for name in self._runs if name not in models]
        typed = [column for name in models for column in self._runs.get(name, [name])]
        if len(self._sources) > 1:
            self._check_columns("scores", typed)
        sources = list(self._sources.values())
        if sources[1:] and not typed:
            sources = scoring_sources(sources)
        graded = [own.read_scores(typed, self._levels) for own in sources]
        if self._levels and not any(graded):
            raise InputError("No score holds the words of --score-levels. Name one with --scores.")
        if len(self._sources) > 1:
            return self._class_arguments() | self._of_several(models)
        source, arguments = self._first, self._class_arguments()
        for role, names in source.roles.items():
            columns = {name: source.read(role, name) for name in names.values()}
            arguments[role] = columns if len(columns) > 1 else columns.popitem()[1]
        values = {name: score.values for name, score in source.scores.items()}
        runs = {
            model: {name: values[name] for name in source.find(self._runs[model]).values()}
            for model in models
            if model in self._runs
        }
        if runs:
            called = [name if name in runs else source.table.find(name) for name in models]
            values = {name: values.get(name) for name in called}  # type: ignore[misc]
        return arguments | {"scores": values, "runs": runs or None}

    def _of_several(self, models: list[str]) -> dict[str, Any]:
        tables = {
            table: {
                key: source.read(role, name)
                for role, own in source.roles.items()
                for key, name in own.items()
            }
            | {key: score.values for key, score in source.scores.items()}
            for table, source in self._sources.items()
        }
        found = [key for source in self._sources.values() for key in source.scores]
        if not found:
            raise InputError("No column looks like scores. Name them with --scores.")
        roles = {role: names if names[1:] else names[0] for role, names in self._roles.items()}
        return roles | {
            "scores": models or list(dict.fromkeys(found)),
            "data": tables,
            "runs": {name: own for name, own in self._runs.items() if name in models} or None,
        }

    @contextmanager
    def placed(
        self, scores: list[str] | None, areas: Areas, only_named: bool = False
    ) -> Iterator[dict[str, Any]]:
        """The library's arguments, and any cluster that they need while they are in use.

        A cluster reads Parquet files itself, unless it is wanted for resampling.
        """
        if areas.scheduler is None:
            yield self.in_memory(scores, only_named)
            return
        try:
            from rocwise._dask import connect
        except ImportError as error:
            raise InputError(str(error)) from None
        resampling = areas.method == "bootstrap" or areas.interval in FROM_REPLICATES
        in_memory = (
            resampling
            or len(self._sources) > 1
            or self._runs
            or not parquet_files(self._first.path)
        )
        arguments = self.in_memory(scores, only_named) if in_memory else self._on_cluster(scores)
        with connect(areas.scheduler) as client:
            yield arguments | {"client": client}

    def _on_cluster(self, scores: list[str] | None) -> dict[str, Any]:
        from rocwise._dask import read_parquet

        source, table = self._first, self._first.table
        if self._levels or table.missing_codes:
            raise InputError(
                "--score-levels and --missing-codes cannot go with --scheduler. Store numbers and "
                "missing values instead, or leave out --scheduler."
            )
        frame = read_parquet(source.path, len(scores or table.columns) + len(self._roles))
        numeric = [name for name, dtype in frame.dtypes.items() if dtype.kind in "biuf"]
        # Arrow may show periods and the like as the integers that store them.
        stored = zip(table.columns, table.dtypes, strict=False)
        coded = {name for name, dtype in stored if hasattr(dtype, "ext_storage")}
        names = list(
            source.score_names(scores, [name for name in numeric if name not in coded]).values()
        )
        for position in table.orders.keys() & map(table.position, names):
            table.orders[position]()  # Refuses categories whose order is lost.
        roles = {role: next(iter(own.values())) for role, own in source.roles.items()}
        return self._class_arguments() | roles | {"scores": names, "data": frame}

    def cutoff_arguments(self, cutoff: Cutoff, arguments: dict[str, Any]) -> dict[str, Any]:
        if not (given := cutoff.threshold):
            return asdict(cutoff)
        models = list(arguments["scores"]) if self.is_wide else self.scoring_files
        named = [text.rpartition("=") for text in given]
        threshold: Any = given
        if all(name.strip("<>") for name, _, _ in named):
            threshold = {name: value for name, _, value in named}
        elif len(given) in (1, len(models)):
            threshold = dict(zip(models, given, strict=True)) if given[1:] else given[0]
        if isinstance(threshold, dict):
            lower = arguments["lower_is_positive"]
            threshold = {name: self._threshold(own, lower, name) for name, own in threshold.items()}
        else:
            several = [self._threshold(own, arguments["lower_is_positive"]) for own in given]
            threshold = several if given[1:] else several[0]
        return asdict(cutoff) | {"threshold": threshold}

    def _threshold(self, text: str, lower: Any, model: str | None = None) -> float | str:
        """Checked against the model's cells or, if it is not known by its column, all scores'."""
        scores = [
            (name if len(self._sources) == 1 else table, score)
            for table, source in self._sources.items()
            for name, score in source.scores.items()
        ]
        runs = self._runs.get(model or "", [model])
        scores = [(name, own) for name, own in scores if name in runs] or scores
        graded = any(own.values.dtype == pl.Enum for _, own in scores)
        threshold = _number_or_name(text if graded else re.sub(r"(?<=\d) ?%$", "e-2", text))
        if isinstance(threshold, str):
            return text
        for name, score in scores:
            score.check_unit(threshold, text)
            score.check_threshold(
                threshold, lower is True or loosely(name) in map(loosely, lower or ())
            )
        return threshold

    def _class_arguments(self) -> dict[str, Any]:
        named = self._classes.lower_is_positive
        return asdict(self._classes) | {"lower_is_positive": named is not None and (named or True)}


def _parse_runs(texts: list[str]) -> dict[str, list[str]]:
    if bad := [text for text in texts if not all(text.partition("="))]:
        raise InputError(
            f"--runs is {bad[0]!r}. Name a model and its columns, as in readers=r1,r2,r3."
        )
    return {
        model: columns.split(",") for model, _, columns in (text.partition("=") for text in texts)
    }


def _number_or_name(text: str) -> float | str:
    try:
        number = float(text)
    except ValueError:
        return text
    if math.isinf(number) and "inf" not in text.lower():
        raise InputError(f"--threshold is {text[:20]}..., which is too large. Check it.")
    # Integers stay exact.
    return int(Decimal(text)) if text.strip().lstrip("+-").isdecimal() else number
