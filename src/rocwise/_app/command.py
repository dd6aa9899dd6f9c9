"""Runs the command for its result, and spells the same analysis for a shell and for Python."""

import inspect
import io
import os
import shlex
import subprocess
from contextlib import suppress
from contextvars import copy_context
from dataclasses import asdict
from pathlib import Path
from typing import Any

import polars as pl

import rocwise
from rocwise._app.choices import Choices
from rocwise._cli import commands, console
from rocwise._cli.inputs import Input
from rocwise._results.base import Result


def result_of(arguments: list[str]) -> Result:
    received: list[Result] = []
    context = copy_context()
    context.run(console.receiver.set, received.append)
    context.run(commands.run, arguments)
    return received[0]


def for_shell(choices: Choices, path: str) -> str:
    name = Path(path).name
    words = ["rocwise", *choices.arguments(f"./{name}" if name.startswith("-") else name)]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


class Call:
    """The call that the command makes, with its columns gathered in a table."""

    def __init__(self, choices: Choices, path: str) -> None:
        self._path = Path(path)
        self._columns: dict[str, pl.Series] = {}
        bound = commands.app.parse_args(choices.arguments(path))[1]
        bound.apply_defaults()
        given = bound.arguments
        if "files" in given:
            groups = (given[name] for name in ("files", "reading", "columns", "models", "classes"))
            source = Input(*groups)
            data = source.in_memory(given["models"].scores)
            given |= source.cutoff_arguments(given["cutoff"], data) | asdict(given["uncertainty"])
            given |= asdict(given["areas"]) if "areas" in given else {}
            given = {name: self._named(value) for name, value in data.items()} | given
        self._function = {"table": "diagnostic_tests"}.get(choices.command, choices.command)
        known = inspect.signature(getattr(rocwise, self._function)).parameters
        self._options = {
            name: given[name]
            for name, parameter in known.items()
            if name in given and given[name] != parameter.default
        }

    def _named(self, value: Any) -> Any:
        """The argument with names in place of columns."""
        if isinstance(value, pl.Series):
            self._columns[value.name] = value
            return value.name
        if not isinstance(value, dict):
            return value
        named = {key: self._named(own) for key, own in value.items()}
        return named if any(isinstance(own, dict) for own in value.values()) else list(named)

    def columns_as_read(self) -> bytes:
        file = io.BytesIO()
        pl.DataFrame(self._columns).write_parquet(file)
        return file.getvalue()

    def needs_columns_as_read(self) -> bool:
        """The library takes tables, not files, and Polars reads only a tidy file as we do."""
        with suppress(pl.exceptions.PolarsError):
            plain = pl.read_csv(self._path, columns=list(self._columns), glob=False)
            return not all(
                plain[name].equals(own, check_dtypes=True) for name, own in self._columns.items()
            )
        return bool(self._columns)

    def for_python(self, data_file: str) -> str:
        lines = ["import rocwise as rw", ""]
        options = [f"    {name}={value!r}," for name, value in self._options.items()]
        if self._columns:
            reader = "read_parquet" if data_file.endswith(".parquet") else "read_csv"
            lines = ["import polars as pl", *lines, f"data = pl.{reader}({data_file!r})"]
            options.append("    data=data,")
        return "\n".join([*lines, f"result = rw.{self._function}(", *options, ")", "print(result)"])
