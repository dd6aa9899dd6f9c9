"""What the browser can ask for."""

import json
import threading
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import jinja2
from flask import Blueprint, Response, request
from werkzeug.exceptions import NotFound

from rocwise._app import command, upload
from rocwise._app.choices import QUESTIONS, Choices
from rocwise._app.terms import LABELS, fields_of, reworded
from rocwise._app.upload import Upload
from rocwise._cli.commands import _DEMO as DEMO
from rocwise._messages import BadInputError
from rocwise._report import html, report
from rocwise._report.document import printable
from rocwise._results.base import Result

Json = dict[str, Any]

routes = Blueprint("pages", __name__)

_REPORTS = {"docx": "Word report", "xlsx": "Excel tables", "html": "Web page"}
_IMAGES = "png", "svg", "pdf", "tiff"
_TEMPLATES = html._templates().overlay(
    loader=jinja2.ChoiceLoader([jinja2.PackageLoader(f"rocwise.{p}") for p in ("_app", "_report")])
)
#: One analysis or figure at a time: each uses every core, and Matplotlib is not for threads.
_TURN = threading.Lock()


def _render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(**values)


def _received() -> tuple[Upload, Choices]:
    file = request.files.get("file")
    return Upload(request.form.get("name", ""), file.read() if file else b""), Choices(request.form)


def _fault(error: BadInputError, choices: Choices) -> Json:
    fields = [*fields_of(str(error), choices.columns()), "scores"]
    return {"error": printable(reworded(str(error))), "fields": fields}


def warm_up() -> None:
    """Load and compile while the user looks for their file."""
    with _TURN:
        command.result_of(["compare", str(DEMO), "--label", "diagnosis", "--scores", "size"])


@routes.get("/")
def page() -> str:
    limits = {"most_bytes": upload.MOST_BYTES, "most_megabytes": upload.MOST_MEGABYTES}
    return _render("page.html", labels=LABELS, questions=QUESTIONS, **limits)


@routes.get("/report.css")
def report_style() -> Response:
    return Response(_render("report.css"), mimetype="text/css")


@routes.get("/demo")
def demo() -> Response:
    return Response(DEMO.read_bytes(), mimetype="text/csv")


@routes.post("/describe")
def describe() -> Json:
    """As much as can be read of the file and its outcome."""
    file, choices = _received()
    found: Json = {"sheets": file.sheets()}
    try:
        with file.on_disk() as path:
            table = upload.read(path, choices)
            found |= upload.preview(table)
            found["notes"] = [reworded(note) for note in table.notes]
            if (label := choices.one("label")) and label in table.columns:
                found |= upload.classes(table, label)
    except BadInputError as error:
        found |= _fault(error, choices)
        found["fields"].insert(0, "label" if "columns" in found else "file")
    return found


@routes.post("/answer")
def answer() -> Response:
    """A line of JSON for each part as it is ready: the tables, and then each figure."""
    file, choices = _received()
    abandoned = request.environ["waitress.client_disconnected"]

    def lines() -> Iterator[str]:
        parts = _parts(file, choices)
        while True:
            with _TURN:
                if abandoned() or (part := next(parts, None)) is None:
                    return
            yield json.dumps(part) + "\n"

    return Response(lines(), mimetype="application/x-ndjson")


def _parts(file: Upload, choices: Choices) -> Iterator[Json]:
    try:
        with file.on_disk() as path:
            result = command.result_of(choices.arguments(path))
            call, shell = command.Call(choices, path), command.for_shell(choices, path)
            as_read = call.needs_columns_as_read() and f"{Path(path).stem}-as-read.parquet"
        yield {
            "answer": _render(
                "answer.html",
                report=_tables_of(result),
                reports=_REPORTS,
                stem=f"{Path(file.name).stem}-results" if file.data else "2x2-results",
                shell=shell,
                python=call.for_python(as_read or file.name),
                as_read=as_read,
            )
        }
        yield from _figures_of(result)
    except BadInputError as error:
        yield _fault(error, choices)
    yield {"done": True}


def _tables_of(result: Result) -> report.Report:
    document = result._document()
    texts: Json = {
        part: [reworded(text) for text in getattr(document, part)]
        for part in ("facts", "warnings", "notes")
    }
    return report.build(replace(document, **texts), [], html.IMAGE_KIND)


def _figures_of(result: Result) -> Iterator[Json]:
    from rocwise._report.plots.canvas import render

    for number, picture in enumerate(result._pictures(), 1):
        image = render(picture, "svg")
        caption = printable(picture.caption)
        values = {"number": number, "caption": caption, "image": image, "kinds": _IMAGES}
        yield {"figure": _render("figure.html", **values)}


@routes.post("/download/<kind>")
def download(kind: str) -> Response | tuple[Json, int]:
    """Worked out anew, from the same file, choices and seed as the answer."""
    from rocwise._report.plots.canvas import render

    file, choices = _received()
    try:
        with _TURN:
            with file.on_disk() as path:
                if kind == "parquet":
                    return _bytes(command.Call(choices, path).columns_as_read())
                result = command.result_of(choices.arguments(path))
            if kind in _REPORTS:
                return _bytes(result._rendered(f".{kind}"))
            for number, picture in enumerate(result._pictures(), 1):
                if kind in _IMAGES and str(number) == request.args.get("figure"):
                    return _bytes(render(picture, kind).data)
    except BadInputError as error:
        return _fault(error, choices), 422
    raise NotFound


def _bytes(data: bytes) -> Response:
    return Response(data, mimetype="application/octet-stream")
