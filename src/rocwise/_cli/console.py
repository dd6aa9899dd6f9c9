"""What the command prints and saves."""

import io
import sys
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rocwise._cli.options import Output
from rocwise._report.document import printable

if TYPE_CHECKING:
    from rocwise._results.base import Result

Verdict = dict[str, Any]

#: Takes the result in place of the terminal, as the page of `rocwise app` does.
receiver: ContextVar[Callable[["Result"], None] | None] = ContextVar("receiver", default=None)

_TERMS = {
    "labels": "--label",
    "leave_dask": "leave out --scheduler",
    "kind": "--plot",
    "metric": "--plot-metric",
    "models": "--plot-models",
}


def as_option(argument: str) -> str:
    """The command's name for an argument of the library."""
    return _TERMS.get(argument) or "--" + argument.replace("_", "-")


def one_line(message: str) -> str:
    return printable(" ".join(message.splitlines()))


def tell(messages: Iterable[str]) -> None:
    for message in messages:
        print(f"rocwise: {one_line(message)}", file=sys.stderr)


def write(text: str, *, for_programs: bool = False) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = "utf-8" if for_programs else None
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    print(text, end="", flush=True)


def check_outputs(output: Output, files: Iterable[str] = ()) -> None:
    """Before any work is done."""
    if output.output:
        from rocwise._files import parquet_files
        from rocwise._report.save import check_destination

        inputs = [
            own
            for file in files
            for own in parquet_files(file) or [Path("/dev/stdin" if file == "-" else file)]
        ]
        for path in output.output:
            check_destination(path, inputs)


def _figure_options(output: Output) -> dict[str, Any]:
    """As `plot` names them."""
    options = {
        name: getattr(output, name) for name in ("title", "colors", "band", "by_group", "log_x")
    }
    options |= {"kind": output.plot, "metric": output.plot_metric, "models": output.plot_models}
    return {
        name: None if own == "none" and name == "band" else own
        for name, own in options.items()
        if own
    }


def deliver(
    result: "Result", output: Output, origin: tuple[str, ...] = (), verdict: Verdict | None = None
) -> None:
    """Save the files, and then print. A gate's `verdict` leads the JSON, and is all of the text."""
    from rocwise._report import data, markdown, text
    from rocwise._report.numbers import rounding
    from rocwise._report.report import REPORT_ROWS

    cohort = getattr(result, "_cohort", None)
    notes = cohort.origin if cohort else ()
    saved = copy(result)  # It keeps the tables that were found already.
    if cohort:
        vars(saved)["_cohort"] = replace(cohort, origin=origin + notes)
    if receive := receiver.get():
        receive(saved)
        return
    for path in output.output:
        saved.save(path, digits=output.digits, **_figure_options(output))
        tell([f"Wrote {str(path)!r}."])
    if output.format != "text":
        tell(notes)
    if verdict or output.format != "text":
        tell(f"warning: {warning}" for warning in result.warnings)
    if output.format == "json":
        write(data.to_json((verdict or {}) | result._record()), for_programs=True)
    elif output.format == "csv":
        write(data.to_csv(result._tables()), for_programs=True)
    elif output.format == "markdown":
        lead = f"**{markdown.escape(printable(verdict['sentence']))}**\n\n" if verdict else ""
        write(lead + saved.to_markdown(digits=output.digits), for_programs=True)
    elif verdict:
        write(printable(" ".join([verdict["sentence"], *notes])) + "\n")
    else:
        with rounding(output.digits):
            write(text.render(result._finished(REPORT_ROWS)) + "\n")
