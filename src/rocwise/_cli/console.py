"""What the command prints and saves."""

import io
import re
import sys
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rocwise._cli.options import Output
from rocwise._output.summary import printable

if TYPE_CHECKING:
    from rocwise._results.base import Result

Verdict = dict[str, Any]

# The library's messages quote arguments in backticks, and users' values in quotes.
_ARGUMENT = re.compile(r"""(?<!\w)'[^']*'|"[^"]*"|`([a-z_]+)(?:\[1\])?`""")
_COMPUTE = re.compile(r"([Pp])ass `data=frame\.compute\(\)`")
_NOT_OPTIONS = {"data", "client", "table", "predict_proba"}


def in_command_terms(message: str) -> str:
    """Spell the library's arguments as options."""

    def option(match: re.Match[str]) -> str:
        if not match[1] or match[1] in _NOT_OPTIONS:
            return match[0]
        return "--label" if match[1] == "labels" else "--" + match[1].replace("_", "-")

    message = _COMPUTE.sub(
        lambda match: f"{'L' if match[1] == 'P' else 'l'}eave out --scheduler", message
    )
    return printable(_ARGUMENT.sub(option, " ".join(message.splitlines())))


def tell(messages: Iterable[str]) -> None:
    for message in messages:
        print(f"rocwise: {in_command_terms(message)}", file=sys.stderr)


def write(text: str, *, for_programs: bool = False) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = "utf-8" if for_programs else None
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    print(text, end="", flush=True)


def check_outputs(output: Output, file: str | None = None) -> None:
    """Before any work is done."""
    if output.output:
        from rocwise._files import parquet_files
        from rocwise._output.save import check_destination

        inputs = (
            []
            if file is None
            else parquet_files(file) or [Path("/dev/stdin" if file == "-" else file)]
        )
        for path in output.output:
            check_destination(path, inputs)


def deliver(
    result: "Result", output: Output, origin: tuple[str, ...] = (), verdict: Verdict | None = None
) -> None:
    """Save the files, and then print. A gate's `verdict` leads the JSON, and is all of the text."""
    from rocwise._output import data, text

    cohort = getattr(result, "_cohort", None)
    changes: dict[str, Any] = {"_cohort": replace(cohort, origin=origin)} if cohort else {}
    saved = replace(result, **changes)
    for path in output.output:
        saved.save(path)
        tell([f"Wrote {str(path)!r}."])
    if verdict or output.format != "text":
        tell(f"warning: {warning}" for warning in result.warnings)
    if output.format == "json":
        write(data.to_json((verdict or {}) | result._record()), for_programs=True)
    elif output.format == "csv":
        write(data.to_csv(result._tables()), for_programs=True)
    elif verdict:
        write(printable(verdict["sentence"]) + "\n")
    else:
        summary = result._summary()
        notes = [in_command_terms(note) for note in summary.notes]
        write(text.render(replace(summary, notes=notes)) + "\n")
