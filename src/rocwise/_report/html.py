"""A report as one self-contained page, and a document as a fragment for notebooks."""

import base64
from functools import cache

import jinja2

from rocwise._report.document import Document
from rocwise._report.report import Report, group_starts

IMAGE_KIND = "svg"


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rocwise._report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["base64"] = lambda data: base64.b64encode(data).decode()
    environment.filters["group_starts"] = group_starts
    return environment


def page(report: Report) -> str:
    return _templates().get_template("report.html").render(report=report)


def fragment(document: Document) -> str:
    """Of a finished document."""
    return _templates().get_template("fragment.html").render(document=document)
