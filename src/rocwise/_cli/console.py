"""What the command prints and saves."""

import io
import sys
from collections.abc import Callable, Iterable
from contextvars import ContextVar
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rocwise._cli.options import Output
from rocwise._messages import InputError, arg
from rocwise._report.document import printable
from rocwise._report.numbers import check_digits, rounding
from rocwise._report.save import ILLUSTRATED, IMAGES, check_destination, write_whole

if TYPE_CHECKING:
    from rocwise._results.base import Result

#: Takes the result in place of the terminal, as the page of `rocwise app` does.
receiver: ContextVar[Callable[["Result"], None] | None] = ContextVar("receiver", default=None)

_TERMS = {
    "labels": "--label",
    "leave_dask": "leave out --scheduler",
    "kind": "--plot",
    "metric": "--plot-metric",
    "models": "--plot-models",
}
#: These choose the figure of an image file. A report keeps all of its own.
_OF_ONE_FIGURE = "kind", "metric"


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
    check_digits(output.digits)
    _check_figure(output)
    if output.output:
        from rocwise._files import parquet_files

        inputs = [
            own
            for file in files
            for own in parquet_files(file) or [Path("/dev/stdin" if file == "-" else file)]
        ]
        for path in output.output:
            check_destination(path, inputs)


def _check_figure(output: Output) -> None:
    if not (options := _figure_options(output)):
        return
    from rocwise._report.plots.canvas import check_colors
    from rocwise._results.charts import check_band
    from rocwise._results.pictures import check_options_apply

    extensions = {path.suffix.lower() for path in output.output}
    for name in options:
        if not extensions.intersection(IMAGES if name in _OF_ONE_FIGURE else ILLUSTRATED):
            raise InputError(
                f"{arg(name)} is for a figure. Add one to {arg.output}, such as figure.png."
            )
    check_colors(output.colors)
    if output.plot:
        check_options_apply(output.plot, filter(options.get, options))
        check_band(options.get("band"), output.plot)
    elif output.plot_metric:
        raise InputError(f"{arg.metric} is for one picture. Give {arg.kind} too.")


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


def _contents(result: "Result", output: Output, extension: str) -> bytes:
    options = _figure_options(output) if extension in ILLUSTRATED else {}
    if extension not in IMAGES:
        options = {name: own for name, own in options.items() if name not in _OF_ONE_FIGURE}
    return result._rendered(extension, output.digits, **options)


def _save(result: "Result", output: Output) -> None:
    """All the files are made before any is written, so that a refusal leaves none."""
    contents = [_contents(result, output, path.suffix.lower()) for path in output.output]
    for path, own in zip(output.output, contents, strict=True):
        write_whole(check_destination(path), own)
        tell([f"Wrote {str(path)!r}."])


def deliver(result: "Result", output: Output, origin: tuple[str, ...] = ()) -> None:
    """Save the files, and then print. Of a gate, the text is only its verdict."""
    from rocwise._report import data, text
    from rocwise._report.report import REPORT_ROWS
    from rocwise._results.base import CohortResult

    notes: tuple[str, ...] = ()
    saved, brief = result, hasattr(result, "sentence")
    if isinstance(result, CohortResult):
        notes = result._cohort.origin
        saved = result._with_cohort(replace(result._cohort, origin=origin + notes))
    if receive := receiver.get():
        receive(saved)
        return
    _save(saved, output)
    if output.format != "text":
        tell(notes)
    if brief or output.format != "text":
        tell(f"warning: {warning}" for warning in result.warnings)
    if output.format == "json":
        write(data.to_json(result._record()), for_programs=True)
    elif output.format == "csv":
        write(data.to_csv(result._tables()), for_programs=True)
    elif output.format == "markdown":
        write(saved.to_markdown(digits=output.digits), for_programs=True)
    else:
        with rounding(output.digits):
            if sentence := getattr(result, "sentence", None):
                write(printable(" ".join([sentence, *notes])) + "\n")
            else:
                write(text.render(result._finished(REPORT_ROWS)) + "\n")
